---
metadata:
  labels:
    tranche.dev/job: load
    tranche.dev/run: load-1
  name: load-1-e516e6f8
  namespace: batch
  ownerReferences:
  - apiVersion: tranche.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: BatchJobRun
    name: load-1
    uid: run-uid
---
metadata:
  labels:
    tranche.dev/job: load
    tranche.dev/run: load-1
  name: load-1-e516e6f8
  namespace: batch
  ownerReferences:
  - apiVersion: tranche.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: BatchJobRun
    name: load-1
    uid: run-uid
rules:
- apiGroups:
  - tranche.dev
  resourceNames:
  - load-0123456789
  resources:
  - batchledgers
  verbs:
  - get
  - watch
- apiGroups:
  - tranche.dev
  resourceNames:
  - load-0123456789
  resources:
  - batchledgers/status
  verbs:
  - patch
---
metadata:
  labels:
    tranche.dev/job: load
    tranche.dev/run: load-1
  name: load-1-e516e6f8
  namespace: batch
  ownerReferences:
  - apiVersion: tranche.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: BatchJobRun
    name: load-1
    uid: run-uid
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: load-1-e516e6f8
subjects:
- kind: ServiceAccount
  name: load-1-e516e6f8
  namespace: batch
---
metadata:
  labels:
    team: payments
    tranche.dev/job: load
    tranche.dev/run: load-1
  name: load-1-e516e6f8-2
  namespace: batch
  ownerReferences:
  - apiVersion: tranche.dev/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: BatchJobRun
    name: load-1
    uid: run-uid
spec:
  backoffLimit: 0
  template:
    metadata:
      annotations:
        kubectl.kubernetes.io/default-container: runner
      labels:
        team: payments
        tranche.dev/job: load
        tranche.dev/run: load-1
    spec:
      automountServiceAccountToken: true
      containers:
      - args:
        - pod
        - --namespace=batch
        - --ledger=load-0123456789
        - --uid=ledger-uid
        - --attempt=3
        - --grace=30s
        env:
        - name: TRANCHE_SECRET_03D2DAE98618353A
          valueFrom:
            secretKeyRef:
              key: uri
              name: warehouse
        - name: TRANCHE_SCRATCH_BYTES
          valueFrom:
            resourceFieldRef:
              divisor: "0"
              resource: limits.ephemeral-storage
        image: tranche:v1
        name: runner
        resources:
          requests:
            cpu: 100m
            memory: 192Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - mountPath: /data
          name: data
        - mountPath: /tmp
          name: tranche-tmp
      enableServiceLinks: false
      restartPolicy: Never
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: load-1-e516e6f8
      terminationGracePeriodSeconds: 30
      volumes:
      - name: data
        persistentVolumeClaim:
          claimName: trades
      - emptyDir: {}
        name: tranche-tmp
status: {}
