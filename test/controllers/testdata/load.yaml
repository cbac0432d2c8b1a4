apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: load}
spec:
  pools: [{name: warehouse, size: 1}]
  autoRestart: {limit: 10, backoff: 1s}
  dueWithin: 1s
  schedule: {cron: "@yearly", suspend: true}
  parameters:
    - {name: day, type: date, default: "$(run.date)"}
  connections: [{name: db, url: "sqlite:/data/shop.db"}]
  pod:
    resources: {requests: {cpu: "0.05"}} # It would drift if the operator wrote it back, as 50m.
    volumes: [{name: data, hostPath: {path: VOLUME}}]
    volumeMounts: [{name: data, mountPath: /data}]
  steps:
    - name: load
      chunkSize: 1
      reader: {csv: {path: "/data/$(params.day).csv", fields: [{name: amount, type: int}]}}
      processors: [{set: [{name: day, expr: string(params.day)}]}]
      writers: [{sql: {connection: db, table: sales}}]
