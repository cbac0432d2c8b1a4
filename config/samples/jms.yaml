# Sends payments to the JMS queue "payments" and drains it again.
#
#   tranche run -f config/samples/jms.yaml --connection broker=amqp://USER:PASSWORD@localhost
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: jms
spec:
  connections:
    - {name: broker, urlFrom: {secretKeyRef: {name: broker, key: url}}}
  steps:
    - name: send
      reader:
        list:
          items: [{id: 1, amount: "12.50"}, {id: 2, amount: "99.90"}]
      writers:
        - jms: {connection: broker, destination: payments}
    - name: drain
      reader:
        jms:
          connection: broker
          queue: payments
          idleTimeout: 1s
          fields: [{name: id, type: int}, {name: amount, type: decimal}]
      writers:
        - log: {message: "payment $(item.id) of $(item.amount)"}
