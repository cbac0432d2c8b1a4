# Reads an API's open orders page by page, and posts a shipment for each.
#
#   tranche run -f config/samples/http.yaml --connection shop=https://shop.example.com/api
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: http
spec:
  connections:
    - {name: shop, urlFrom: {secretKeyRef: {name: shop, key: url}}}
  steps:
    - name: ship
      reader:
        http:
          connection: shop
          path: orders
          query: [{name: status, value: open}]
          at: data.orders
          paging: {next: cursor, cursor: from}
          fields: [{name: id, type: int}]
      writers:
        - http:
            connection: shop
            path: shipments
            json: [{name: order, expr: item.id}]
            id: shipment-$(item.id)
            requestsPerMinute: 600
