# Writes a sentence for each line of stocks.csv, and sends a mail for each large Infosys order.
# The file's columns are stockName, stockPrice, quantity and market.
#
#   tranche run -f config/samples/stock-prices.yaml --volume data=. --connection smtp=smtp://localhost:1025
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: stock-prices
spec:
  connections:
    - {name: smtp, url: "smtp://mail:25"}
  pod:
    volumes: [{name: data, persistentVolumeClaim: {claimName: stocks}}]
    volumeMounts: [{name: data, mountPath: /data}]
  steps:
    - name: report
      chunkSize: 10
      retry: {maxAttempts: 3, errors: All}
      reader:
        csv:
          path: /data/stocks.csv
          fields: [{name: stockName}, {name: stockPrice, type: decimal}, {name: quantity, type: int}, {name: market}]
      writers:
        - text:
            path: /data/output.txt
            line: "$(item.stockName) is trading at $(item.stockPrice) on $(item.market) at $(now())!"
      listeners:
        - events: [beforeProcess]
          when: "item.stockName == 'Infosys' && item.quantity > 5000"
          mail:
            connection: smtp
            from: batch@example.com
            to: [desk@example.com]
            subject: "Large order: $(item.quantity) $(item.stockName)"
