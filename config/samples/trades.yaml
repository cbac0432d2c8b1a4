# Loads one day's trades into PostgreSQL. On a cluster it needs the Secret
# "warehouse" and the claim "trades". Without one, give both as flags:
#
#   tranche run -f config/samples/trades.yaml --connection warehouse=postgres://... --volume data=DIR
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: load-trades
spec:
  schedule:
    cron: "0 2 * * *"
    timeZone: Europe/Berlin
  parameters:
    # Each day is an instance, and an instance is loaded once.
    - name: day
      type: date
      default: $(run.date)
  connections:
    - name: warehouse
      urlFrom:
        secretKeyRef:
          name: warehouse
          key: uri
  pod:
    volumes:
      - name: data
        persistentVolumeClaim:
          claimName: trades
    volumeMounts:
      - name: data
        mountPath: /data
  steps:
    - name: prepare
      sql:
        connection: warehouse
        statements:
          - text: |
              CREATE TABLE IF NOT EXISTS trades (
                id        bigint PRIMARY KEY,
                symbol    text,
                name      text,
                total     numeric(18,2) CHECK (total < 1e9),
                traded_on date
              )
    - name: load
      reader:
        csv:
          path: /data/trades-$(params.day).csv
          # The header says which column is which. A row that does not fit is a read skip.
          fields:
            - {name: id, type: int, required: true}
            - {name: symbol}
            - {name: name}
            - {name: price, type: decimal}
            - {name: quantity, type: int}
            - {name: traded_on, type: date}
      processors:
        - keep: item.quantity > 0
        # A trade that breaks the rule is a process skip.
        - validate:
            rule: item.price > 0
            message: price must be positive
        - set:
            - name: symbol
              expr: item.symbol.upperAscii()
            - name: total
              expr: item.price * item.quantity
      writers:
        # A row that the table refuses is a write skip.
        - sql:
            connection: warehouse
            table: trades
            fields: [id, symbol, name, total, traded_on]
      skip:
        limit: 100
        rejects:
          path: /data/rejects-$(params.day).jsonl
---
apiVersion: tranche.dev/v1alpha1
kind: BatchJobRun
metadata:
  name: load-trades-2026-12-30
spec:
  jobName: load-trades
  parameters:
    day: "2026-12-30"
