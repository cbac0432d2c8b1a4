# A shop's nightly jobs, on files and SQLite. `go run ./examples/week` runs them for a week, and opens the web view.
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: load-orders
spec:
  schedule: {cron: "0 0 * * *"}
  parameters: [{name: day, type: date, default: "$(run.date)"}]
  connections: [{name: shop, url: "sqlite:shop.db"}]
  steps:
    - name: load
      reader:
        csv:
          path: in/orders-$(params.day).csv
          fields: [{name: id, type: int}, {name: product}, {name: quantity, type: int}, {name: price, type: decimal}]
      processors:
        - keep: item.quantity > 0
        - validate: {rule: item.price > 0, message: the price must be positive}
      writers:
        - sql: {connection: shop, table: orders, create: true, loadId: load_id}
      skip: {limit: 20, rejects: {path: "rejects/orders-$(params.day).jsonl"}}
    - name: tidy
      sql: {connection: shop, statements: [{text: ANALYZE orders}]}
---
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: load-payments
spec:
  schedule: {cron: "0 0 * * *"}
  parameters: [{name: day, type: date, default: "$(run.date)"}]
  connections: [{name: bank, url: "sqlite:bank.db"}]
  steps:
    - name: load
      reader:
        csv:
          path: in/payments-$(params.day).csv
          fields: [{name: id, type: int}, {name: payer}, {name: amount, type: decimal}]
      writers:
        - sql: {connection: bank, table: payments, create: true, loadId: load_id}
---
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: load-stock
spec:
  schedule: {cron: "0 0 * * *"}
  parameters: [{name: day, type: date, default: "$(run.date)"}]
  steps:
    - name: count
      partition: {lines: {count: 6}}
      reader:
        csv:
          path: in/stock-$(params.day).csv
          fields: [{name: shelf, type: int}, {name: product}, {name: quantity, type: int}]
      processors:
        - keep: item.quantity < 10
      writers:
        - csv: {path: "out/low-stock-$(params.day)-$(step.partition).csv"}
---
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: report-sales
spec:
  after: [{job: load-orders}]
  parameters:
    - {name: day, type: date}
    - {name: closed, type: bool, default: "false", identifying: false}
  steps:
    - name: is-open
      decide: "params.closed ? 'CLOSED' : 'OPEN'"
      transitions:
        - {exitCode: OPEN, to: report}
        - {exitCode: CLOSED, end: Complete, jobExitCode: NOOP}
    - name: report
      split: [{steps: [large-orders]}, {steps: [cancelled]}]
    - name: large-orders
      reader: {csv: {path: "in/orders-$(params.day).csv"}}
      processors: [{keep: "item.quantity in ['6', '7', '8']"}]
      writers: [{csv: {path: "out/large-$(params.day).csv"}}]
    - name: cancelled
      reader: {csv: {path: "in/orders-$(params.day).csv"}}
      processors: [{keep: "item.quantity == '0'"}]
      writers: [{csv: {path: "out/cancelled-$(params.day).csv"}}]
