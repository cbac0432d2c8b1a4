# Sends payments to the RabbitMQ queue "payments", which must exist, and drains it again.
#
#   tranche run -f config/samples/amqp.yaml --connection broker=amqp://USER:PASSWORD@localhost
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: amqp
spec:
  connections:
    - {name: broker, urlFrom: {secretKeyRef: {name: broker, key: url}}}
  steps:
    - name: send
      reader:
        list:
          items: [{id: 1, amount: "12.50"}, {id: 2, amount: "99.90"}]
      writers:
        - amqp: {connection: broker, routingKey: payments}
    - name: drain
      reader:
        amqp:
          connection: broker
          queue: payments
          idleTimeout: 1s
          fields: [{name: id, type: int}, {name: amount, type: decimal}]
      writers:
        - log: {message: "payment $(item.id) of $(item.amount)"}
