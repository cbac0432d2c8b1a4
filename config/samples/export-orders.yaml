# Exports the orders that changed since the last completed run, one compressed file a run.
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: export-orders
spec:
  state:
    - {name: mark, type: timestamp, initial: "1970-01-01T00:00:00Z", next: context.until}
  connections:
    - {name: db, urlFrom: {secretKeyRef: {name: shop, key: uri}}}
    - {name: lake, url: "s3://lake", envFrom: [{secretRef: {name: s3}}]}
  steps:
    # The window ends in the past, so that transactions which are still open fall into a later one.
    - name: window
      sql:
        connection: db
        statements:
          - {text: "SELECT now() - interval '5 minutes'", into: [until]}
    - name: export
      reader:
        sql:
          connection: db
          query: SELECT * FROM orders WHERE updated_at > $1 AND updated_at <= $2
          args: [state.mark, context.until]
          keys: [id]
      writers:
        - csv: {connection: lake, path: "orders/$(run.name).csv.gz"}
