# Keeps prices in Redis or Valkey for a day, as hashes, and reads them back.
#
#   tranche run -f config/samples/redis.yaml --connection cache=redis://localhost:6379
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: redis
spec:
  connections:
    - {name: cache, urlFrom: {secretKeyRef: {name: cache, key: url}}}
  steps:
    - name: warm
      reader:
        list:
          fields: [{name: sku}, {name: price, type: decimal}, {name: withdrawn, type: bool}]
          items:
            - {sku: sku-1, price: "34.90", withdrawn: false}
            - {sku: sku-2, price: "55.00", withdrawn: true}
      writers:
        - redis:
            connection: cache
            key: "price:$(item.sku)"
            type: Hash
            fields: [sku, price]
            expireAfter: 24h
            deleteWhen: item.withdrawn
    - name: show
      reader:
        redis: {connection: cache, pattern: "price:*", type: Hash, fields: [{name: price, type: decimal}]}
      writers:
        - log: {}
