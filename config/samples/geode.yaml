# Puts products into the Geode region "items", and deletes one that is withdrawn.
#
#   tranche run -f config/samples/geode.yaml --connection grid=http://localhost:7070
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: geode
spec:
  connections:
    - {name: grid, urlFrom: {secretKeyRef: {name: grid, key: url}}}
  steps:
    - name: put
      reader:
        list:
          fields: [{name: sku}, {name: name}, {name: price, type: decimal}]
          items:
            - {sku: sku-1, name: Kettle, price: "34.90"}
            - {sku: sku-2, name: Crêpe pan, price: "55.00"}
      writers:
        - geode: {connection: grid, region: items, key: item.sku}
    - name: withdraw
      reader:
        list: {items: [{sku: sku-2}]}
      writers:
        - geode: {connection: grid, region: items, key: item.sku, mode: Delete}
