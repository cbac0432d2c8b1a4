# Writes each day's payments to a data lake, as one Parquet file in a folder named after the day.
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: export-to-lake
spec:
  parameters: [{name: day, type: date, default: "$(run.date)"}]
  connections:
    - {name: db, urlFrom: {secretKeyRef: {name: shop, key: uri}}}
    - {name: lake, url: "s3://lake", envFrom: [{secretRef: {name: s3}}]}
  steps:
    - name: export
      reader:
        sql:
          connection: db
          query: SELECT id, amount, amount * 0.0145 AS fee, tags FROM payments WHERE booked_on = $1
          args: [params.day]
          keys: [id]
      writers:
        - parquet:
            connection: lake
            path: payments/day=$(params.day)/payments.parquet
            compression: Zstd
            types: [{name: fee, precision: 18, scale: 6}]
