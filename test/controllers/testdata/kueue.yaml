apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: any}
---
# It has room for one pod.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: night}
spec:
  namespaceSelector: {}
  resourceGroups:
    - coveredResources: [pods, cpu, memory]
      flavors:
        - name: any
          resources: [{name: pods, nominalQuota: 1}, {name: cpu, nominalQuota: 1}, {name: memory, nominalQuota: 1Gi}]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata: {name: night}
spec: {clusterQueue: night}
---
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: queued}
spec:
  concurrencyPolicy: Allow
  parameters: [{name: day, type: date}]
  connections: [{name: db, url: "sqlite:/data/shop.db"}]
  pod:
    labels: {kueue.x-k8s.io/queue-name: night}
    startDeadlineSeconds: 40
    image: busybox:local
    injectRunner: true
    volumes: [{name: data, hostPath: {path: VOLUME}}]
    volumeMounts: [{name: data, mountPath: /data}]
  steps:
    - name: load
      reader: {csv: {path: "/data/$(params.day).csv", fields: [{name: amount, type: int}]}}
      writers: [{sql: {connection: db, table: sales, create: true}}]
    - name: hold
      exec: {command: [sh, -c, "until [ -e /data/go-on ]; do sleep 1; done"]}
---
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: container}
spec:
  parameters: [{name: day, type: date}]
  pod:
    labels: {kueue.x-k8s.io/queue-name: night}
    volumes: [{name: data, hostPath: {path: VOLUME}}]
    volumeMounts: [{name: data, mountPath: /data}]
  steps:
    - name: work
      container: {image: "busybox:local", command: [sh, -c, "echo ran >>/data/container.log"]}
---
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: parts}
spec:
  parameters: [{name: day, type: date}]
  connections: [{name: db, url: "sqlite:/data/shop.db"}]
  pod:
    labels: {kueue.x-k8s.io/queue-name: night}
    volumes: [{name: data, hostPath: {path: VOLUME}}]
    volumeMounts: [{name: data, mountPath: /data}]
  steps:
    - name: copy
      partition: {files: {}, parallelism: 3, mode: Pods}
      reader: {csv: {path: "/data/*.csv", fields: [{name: amount, type: int}]}}
      writers: [{sql: {connection: db, table: copies, create: true}}]
