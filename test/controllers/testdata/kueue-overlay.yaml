resources: [config/default]
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: kueue-controller-manager, namespace: kueue-system}
      spec:
        template:
          spec:
            securityContext: {runAsUser: 65532}
            volumes: [{name: program, hostPath: {path: PROGRAM, type: File}}]
            containers:
              - name: manager
                image: busybox:local
                imagePullPolicy: Never
                livenessProbe: null
                volumeMounts: [{name: program, mountPath: /manager}]
