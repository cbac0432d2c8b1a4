# Upserts products into MongoDB, and reports the dear ones.
#
#   tranche run -f config/samples/mongo.yaml --connection shop=mongodb://localhost/shop
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: mongo
spec:
  connections:
    - {name: shop, urlFrom: {secretKeyRef: {name: shop, key: url}}}
  steps:
    - name: load
      reader:
        list:
          fields: [{name: sku}, {name: name}, {name: price, type: decimal}]
          items:
            - {sku: sku-1, name: Kettle, price: "34.90"}
            - {sku: sku-2, name: Crêpe pan, price: "55.00"}
      writers:
        - mongo: {connection: shop, collection: products, mode: Upsert, keys: [sku]}
    - name: report
      reader:
        mongo:
          connection: shop
          collection: products
          filter: {price: {$gte: {$param: least}}}
          params: [{name: least, expr: "50"}]
          fields: [{name: name}, {name: price, type: decimal}]
      writers:
        - log: {message: "$(item.name) costs $(item.price)"}
