# Each minute, books the messages that have come to the topic payments into a table, each exactly once.
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: book-payments
spec:
  schedule: {cron: "* * * * *"}
  connections:
    - {name: events, url: "kafka://kafka:9092"}
    - {name: db, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}
  steps:
    - name: book
      reader:
        kafka:
          connection: events
          topic: payments
          fields: [{name: id, type: int, required: true}, {name: amount, type: decimal, required: true}]
          timeField: sent_at
      writers:
        - sql: {connection: db, table: payments, create: true}
