apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: migrate}
spec:
  pools: [{name: warehouse, size: 1}]
  connections: [{name: db, url: "sqlite:/data/shop.db"}]
  pod:
    volumes: [{name: data, hostPath: {path: VOLUME}}]
    volumeMounts: [{name: data, mountPath: /data}]
  steps:
    - name: hold
      container: {image: "busybox:local", command: [sh, -c, "until [ -e /data/migrated ]; do sleep 1; done"]}
    - name: tables
      sql:
        connection: db
        statements:
          - text: CREATE TABLE sales (day text, amount int)
          - text: CREATE TABLE reports (day text, total int)
