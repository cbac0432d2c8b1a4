# Logs the rows of a headerless file that lives in a ConfigMap.
#
#   tranche run -f config/samples/domains.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: domains
data:
  domains.csv: |
    100,example.com
    200,example.org
    300,example.net
---
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: domains
spec:
  schedule:
    cron: "*/10 * * * * *"
  pod:
    volumes: [{name: input, configMap: {name: domains}}]
    volumeMounts: [{name: input, mountPath: /input}]
  steps:
    - name: print
      chunkSize: 10
      reader:
        csv:
          path: /input/domains.csv
          header: false
          fields: [{name: id, type: int}, {name: domain}]
      writers:
        - log: {}
