apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: load
spec:
  connections:
    - {name: db, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}
  pod:
    volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
    volumeMounts: [{name: data, mountPath: /data}]
  listeners:
    - events: [afterJob]
      sql:
        connection: db
        statements: [{text: "INSERT INTO endings (status) VALUES ($1)", args: [run.batchStatus]}]
  steps:
    - name: load
      chunkSize: 500
      reader:
        csv:
          path: /data/in.csv
          fields: [{name: id, type: int}, {name: amount, type: decimal}]
      processors:
        - keep: item.amount > 0
      writers:
        - sql: {connection: db, table: payments}
        - csv: {path: /data/out.csv}
      skip:
        limit: 20
        rejects: {path: /data/rejects.jsonl}
