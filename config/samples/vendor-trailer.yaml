# Loads a vendor's invoices, but only from a file that agrees with the count and the total in its last line.
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: vendor-trailer
spec:
  connections:
    - {name: db, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}
  pod:
    volumes: [{name: data, persistentVolumeClaim: {claimName: invoices}}]
    volumeMounts: [{name: data, mountPath: /data}]
  steps:
    - name: load
      reader:
        csv:
          path: /data/invoices.csv
          fields: [{name: id, type: int}, {name: due, type: date}, {name: amount, type: decimal}]
          trailer: {prefix: TOTAL, count: "#2", sums: [{field: amount}]}
      writers:
        - sql: {connection: db, table: invoices, create: true}
      skip: {limit: 10, rejects: {path: /data/rejects.jsonl}}
