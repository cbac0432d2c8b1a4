# Writes a day's payments as a bank wants them, sends them signed and encrypted to its SFTP server,
# and keeps a workbook of the same payments for finance.
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: bank-file
spec:
  parameters:
    - {name: day, type: date, default: "$(run.date)"}
  connections:
    - {name: db, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}
    - {name: bank, url: "sftp://payments@sftp.example.com/incoming", envFrom: [{secretRef: {name: bank-sftp}}]}
  pod:
    volumes: [{name: data, persistentVolumeClaim: {claimName: payments}}, {name: keys, secret: {secretName: pgp}}]
    volumeMounts: [{name: data, mountPath: /data}, {name: keys, mountPath: /keys}]
  steps:
    - name: pay
      reader:
        sql:
          connection: db
          query: SELECT id, iban, payee, amount FROM payments WHERE due = $1
          args: [params.day]
          keys: [id]
      totals: [{name: cents, sum: int(item.amount * 100)}]
      writers:
        - fixed:
            connection: bank
            path: pay-$(params.day).txt.pgp
            pgp: {encryptTo: [/keys/bank.asc], signWith: /keys/ours.asc}
            encoding: windows-1252
            lineEnd: CRLF
            recordLength: 50
            header: H$(params.day.format('yyyyMMdd'))$(string(step.counts.write).padLeft(6, '0'))$(string(step.totals.cents).padLeft(12, '0'))
            fields:
              - {name: iban, width: 22}
              - {name: payee, width: 18}
              - {name: amount, width: 10, scale: 2, sign: None, pad: "0"}
        - xlsx: {path: /data/pay-$(params.day).xlsx, sheet: All}
        - when: item.amount > 10000
          xlsx:
            path: /data/pay-$(params.day).xlsx
            sheet: Large
            formats: [{name: amount, format: '#,##0.00 "€"'}]
      skip: {limit: 10, rejects: {path: /data/unpaid-$(params.day).jsonl}}
