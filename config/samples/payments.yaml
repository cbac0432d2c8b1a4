# Loads a day's payments so that bad rows can be mended, and the whole load undone.
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: payments
spec:
  parameters:
    - {name: day, type: date}
  connections:
    - {name: db, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}
  pod:
    volumes:
      - {name: in, configMap: {name: payments}}
      - {name: rejects, persistentVolumeClaim: {claimName: rejects}}
    volumeMounts:
      - {name: in, mountPath: /in}
      - {name: rejects, mountPath: /rejects}
  steps:
    - name: load
      reader:
        csv:
          path: /in/payments-$(params.day).csv
          fields: [{name: id, type: int}, {name: payee}, {name: amount, type: decimal}]
      processors:
        - validate: {rule: item.amount > 0, message: the amount must be positive}
      writers:
        - sql: {connection: db, table: payments, loadId: load_id}
      skip: {limit: 10, rejects: {path: /rejects/rejects-$(params.day).jsonl}}
