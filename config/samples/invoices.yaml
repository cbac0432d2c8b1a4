# Bills a month: one invoice a customer, priced from a table and scored by examples/python/score.py.
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: invoices
spec:
  parameters: [{name: month}]
  connections:
    - {name: db, urlFrom: {secretKeyRef: {name: shop, key: uri}}}
  pod:
    image: "example.com/scoring:3" # It needs Python and the script, and nothing of Tranche.
    injectRunner: true
    volumes: [{name: out, persistentVolumeClaim: {claimName: invoices}}]
    volumeMounts: [{name: out, mountPath: /out}]
  steps:
    - name: bill
      reader:
        sql:
          connection: db
          query: SELECT customer, id, amount FROM usage WHERE month = $1
          args: [params.month]
          keys: [customer, id]
      groupBy: {keys: [customer], into: lines}
      processors:
        - lookup: {connection: db, query: "SELECT rate FROM rates WHERE customer = $1", args: [item.customer]}
        - set: [{name: total, expr: "(item.lines.map(l, l.amount).sum() * item.rate).round(2)"}]
        - exec: {command: [python, score.py], timeout: 30s, fields: [{name: risk, type: float}]}
      totals: [{name: amount, sum: item.total}]
      writers:
        - sql:
            connection: db
            statement: {text: "UPDATE accounts SET due = due + $1 WHERE customer = $2", args: [item.total, item.customer]}
        - forEach: item.lines
          sql: {connection: db, table: invoice_lines}
        - when: "item.total > 0"
          text: {path: "/out/$(params.month).txt", line: "H;$(item.customer);$(item.total)", footer: "T;$(step.totals.amount)"}
