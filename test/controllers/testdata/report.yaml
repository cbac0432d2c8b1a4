apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: report}
spec:
  after: [{job: load}]
  history: {completed: 10}
  parameters: [{name: day, type: date}]
  connections: [{name: db, url: "sqlite:/data/shop.db"}]
  pod:
    volumes: [{name: data, hostPath: {path: VOLUME}}]
    volumeMounts: [{name: data, mountPath: /data}]
  steps:
    - name: report
      sql:
        connection: db
        statements:
          - {text: "INSERT INTO reports SELECT day, sum(amount) FROM sales WHERE day = ? GROUP BY day", args: [string(params.day)]}
