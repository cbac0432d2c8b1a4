# Loads a few orders into ./quickstart.db, and sets the bad ones aside in
# ./quickstart-rejects.jsonl:
#
#   tranche run -f config/samples/quickstart.yaml
#
# The job has no parameters, so each run is a new instance. That is why its
# first step empties the table.
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: quickstart
spec:
  connections:
    - {name: shop, url: "sqlite:quickstart.db"}
  pod:
    volumes:
      - {name: input, configMap: {name: quickstart-orders}}
    volumeMounts:
      - {name: input, mountPath: /input}
  steps:
    - name: prepare
      sql:
        connection: shop
        statements:
          - text: >-
              CREATE TABLE IF NOT EXISTS orders
              (id INTEGER PRIMARY KEY, product TEXT, quantity INTEGER, total TEXT, ordered_on TEXT)
          - text: DELETE FROM orders
    - name: load
      reader:
        csv:
          path: /input/orders.csv
          fields:
            - {name: id, type: int, required: true}
            - {name: product}
            - {name: quantity, type: int}
            - {name: price, type: decimal}
            - {name: ordered_on, type: date}
      processors:
        - keep: item.quantity > 0 # order 5 is filtered
        - validate: {rule: item.price > 0, message: the price must be positive} # order 7 is rejected
        - set:
            - {name: total, expr: item.price * item.quantity}
      writers:
        - sql: # the table refuses the second order 2
            connection: shop
            table: orders
            fields: [id, product, quantity, total, ordered_on]
      skip: # and order 4 cannot be read
        limit: 10
        rejects: {path: quickstart-rejects.jsonl}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: quickstart-orders
data:
  orders.csv: |
    id,product,quantity,price,ordered_on
    1,Kettle,1,34.90,2026-03-02
    2,"Mug, blue",6,4.35,2026-03-02
    3,Crêpe pan,2,27.50,2026-03-03
    4,Whisk,two,6.10,2026-03-03
    5,Ladle,0,8.25,2026-03-04
    6,Tea towel,3,0.10,2026-03-04
    7,Colander,1,-12.00,2026-03-05
    2,"Mug, green",4,4.35,2026-03-05
    8,"Baking tin, 9""",1,11.75,2026-03-06
    9,Pepper mill,2,19.99,2026-03-06
