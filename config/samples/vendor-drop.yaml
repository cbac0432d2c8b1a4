# Fetches a vendor's signed and encrypted zip from their SFTP server each night, loads its CSV files, and moves it out of the way.
# On a cluster it needs the Secrets "vendor-sftp" (SFTP_HOST_KEY, SFTP_PRIVATE_KEY), "pgp" (ours.asc, vendor.asc) and "warehouse".
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: vendor-drop
spec:
  schedule: {cron: "30 2 * * *"}
  connections:
    - {name: vendor, url: "sftp://acme@sftp.example.com/outgoing", envFrom: [{secretRef: {name: vendor-sftp}}]}
    - {name: db, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}
  pod:
    volumes: [{name: keys, secret: {secretName: pgp}}]
    volumeMounts: [{name: keys, mountPath: /keys}]
  steps:
    - name: load
      reader:
        csv:
          connection: vendor
          path: sales-*.zip.pgp
          files: {onlyNew: true, moveTo: done/}
          pgp: {decryptWith: /keys/ours.asc, signedBy: [/keys/vendor.asc]}
          entries: "*.csv"
          fields: [{name: shop, required: true}, {name: revenue, type: decimal}]
      writers:
        - sql: {connection: db, table: sales, create: true}
