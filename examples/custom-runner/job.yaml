apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: tax
spec:
  pod: {image: "localhost/custom-runner:dev"}
  steps:
    - name: add-tax
      reader:
        list: {items: [{product: kettle, net: "30.00"}, {product: mug, net: "4.00"}]}
      processors:
        - custom: {name: tax, config: {rate: "0.19"}}
      writers:
        - log: {message: "$(item.product): tax $(item.tax)"}
