package main

import "github.com/tranche-dev/tranche/internal/testenv/trades"

const valuedFile = "valued.csv"

// transformJob keeps nine trades in ten.
func transformJob(file string) string {
	return `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: value-trades}
spec:
  steps:
    - name: value
      reader:
        csv: {path: ` + file + `, fields: ` + trades.Fields + `}
      processors:
        - keep: item.quantity > 500
        - set:
            - {name: symbol, expr: item.symbol.upper()}
            - {name: amount, expr: item.price * item.quantity}
      writers:
        - csv: {path: ` + valuedFile + `}
`
}

// transformQuery declares the columns, which spares DuckDB the guessing and keeps prices exact.
func transformQuery(file string) string {
	return `COPY (
		SELECT * REPLACE (upper(symbol) AS symbol), price * quantity AS amount
		FROM read_csv('` + file + `', header = true, auto_detect = false, quote = '"', escape = '"', columns = {
			id: 'BIGINT', account: 'INTEGER', symbol: 'VARCHAR', name: 'VARCHAR', side: 'VARCHAR',
			price: 'DECIMAL(12,2)', quantity: 'INTEGER', traded_on: 'DATE'})
		WHERE quantity > 500
	) TO '` + valuedFile + `' (HEADER)`
}

func (l *lab) transform() work {
	return work{
		key: "transform", title: "CSV to CSV",
		reset: l.removing(valuedFile), digest: l.checksum(valuedFile),
		contenders: []contender{
			duckDBQuery(transformQuery(tradesFile)), l.spring("transform", springChunk).atMost(3), l.tranche(transformJob(tradesFile)),
		},
	}
}

func (l *lab) transformTenfold() work {
	return work{
		key: "transform-10x", title: "CSV to CSV, ten times the rows", needs: "transform",
		prepare: l.generateTenfold, reset: l.removing(valuedFile), digest: l.checksum(valuedFile),
		contenders: []contender{duckDBQuery(transformQuery(tenfoldFile)).atMost(1), l.tranche(transformJob(tenfoldFile)).atMost(1)},
	}
}
