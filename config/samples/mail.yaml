# Mails each customer a statement, as text and HTML with an attachment.
#
#   tranche run -f config/samples/mail.yaml --connection smtp=smtp://localhost:1025
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: mail
spec:
  connections:
    - {name: smtp, urlFrom: {secretKeyRef: {name: smtp, key: url}}}
  steps:
    - name: send
      chunkSize: 1 # After a crash, at most one mail is sent again.
      reader:
        list:
          items:
            - {name: Ada, email: ada@example.com, balance: "12.50"}
            - {name: Ben & Sons, email: ben@example.com, balance: "99.90"}
      writers:
        - mail:
            connection: smtp
            from: Accounts <accounts@example.com>
            to: ["$(item.name) <$(item.email)>"]
            subject: Your statement
            text: "Dear $(item.name), your balance is $(item.balance)."
            html: "<p>Dear $(item.name), your balance is <b>$(item.balance)</b>.</p>"
            attachments:
              - {name: balance.txt, content: item.balance}
