# Loads a day's payments. On the first of a month it then exports them from four
# pods, while an old program makes its report. It needs the Secret "warehouse",
# the claim "payments", and the tables payments (id, amount) and reviews (run).
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: settle
spec:
  connections:
    - {name: db, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}
  pod:
    volumes: [{name: data, persistentVolumeClaim: {claimName: payments}}]
    volumeMounts: [{name: data, mountPath: /data}]
  steps:
    - name: import
      reader:
        csv: {path: "/data/in/$(run.date)/*.csv"}
      writers:
        - sql: {connection: db, table: payments}
      skip: {limit: 10}
      assert:
        - {rule: "step.counts.write > 0", message: no payments}
      listeners:
        - events: [afterStep]
          when: "step.batchStatus == 'COMPLETED' && step.counts.readSkip + step.counts.writeSkip > 0"
          setExitCode: COMPLETED WITH SKIPS
      transitions:
        - {exitCode: COMPLETED, to: month-end}
        - {exitCode: COMPLETED WITH SKIPS, to: flag}
        - {exitCode: "*", end: Fail}
    - name: flag
      allowStartIfComplete: true
      sql:
        connection: db
        statements:
          - {text: "INSERT INTO reviews (run) VALUES ($1)", args: [run.name]}
    - name: month-end
      decide: "string(run.date).endsWith('-01') ? 'YES' : 'NO'"
      transitions:
        - {exitCode: "YES", to: reports}
        - {exitCode: "NO", end: Complete}
    - name: reports
      split:
        - steps: [export]
        - steps: [legacy]
    - name: export
      partition:
        range: {key: id, count: 4}
        parallelism: 2
        mode: Pods
      reader:
        sql:
          connection: db
          query: SELECT id, amount FROM payments
          keys: [id]
      writers:
        - jsonl: {path: "/data/out/payments-$(step.partition).jsonl"}
    - name: legacy
      container: {image: "example.com/old-report:7", command: [java, -jar, report.jar]}
