# Every minute, applies the inserts, updates and deletes in the shop's tables to their copies in the warehouse.
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: mirror-shop
spec:
  schedule: {cron: "* * * * *"}
  connections:
    - {name: shop, urlFrom: {secretKeyRef: {name: shop, key: uri}}}
    - {name: db, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}
  steps:
    - name: mirror
      copyTables: {from: shop, to: db, mode: Changes}
