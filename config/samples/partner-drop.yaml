# Loads each new file that a partner drops into a bucket once, archives it, and
# pages on failure. On a cluster it needs the Secrets "s3", "warehouse" and
# "pager". Without one, a directory can stand in for the bucket:
#
#   tranche run -f config/samples/partner-drop.yaml --connection inbox=file:DIR \
#     --connection db=postgres://... --connection pager=https://...
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: partner-drop
spec:
  schedule: {cron: "*/15 * * * *"}
  activeDeadlineSeconds: 600
  connections:
    - {name: inbox, url: "s3://partner", envFrom: [{secretRef: {name: s3}}]}
    - {name: db, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}
    - {name: pager, urlFrom: {secretKeyRef: {name: pager, key: url}}}
  listeners:
    - events: [afterJob]
      when: "run.batchStatus == 'FAILED'"
      http: {connection: pager, json: [{name: text, expr: run.failure.message}]}
  steps:
    - name: load
      reader:
        csv:
          connection: inbox
          path: "in/*.csv"
          files: {onlyNew: true, minAge: 2m, ifNone: Complete, moveTo: archive/} # ifNone defaults to Fail
          delimiter: ";"
          encoding: windows-1252
          skipLines: 2 # physical lines, blank ones included
          numbers: {decimal: ",", thousands: "."}
          fields:
            - {name: shop, column: Filiale}
            - {name: revenue, column: Umsatz (€), type: decimal, default: "0"}
            - {name: day, column: Datum, type: date, format: dd.MM.yyyy}
      writers:
        - sql: {connection: db, table: revenue, mode: Upsert, keys: [shop, day]} # or Insert (default), Replace
