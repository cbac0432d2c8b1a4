package main

import "context"

const (
	writtenParquet = "written.parquet"
	// lakeMemory is the target for work with Parquet, which holds a row group or its pages.
	lakeMemory = 150
)

// parquetJob gives the price the type that DuckDB is told.
func parquetJob(d dataSet) string {
	return `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: export-trades}
spec:
  steps:
    - name: export
      reader:
        ` + d.reader() + `
      writers:
        - parquet: {path: ` + writtenParquet + `, types: [{name: price, precision: 12, scale: 2}]}
`
}

func parquetQuery(from, to string) string {
	return `COPY (FROM ` + tradeColumns.readCSV(from) + `) TO '` + to + `' (FORMAT parquet)`
}

func (l *lab) toParquet(d dataSet) work {
	return work{
		key: "to-parquet", title: "CSV to Parquet",
		reset: l.removing(writtenParquet), cleanUp: l.removing(writtenParquet),
		// The digest covers every value, and its row's place.
		digest: func(ctx context.Context) (string, error) {
			return d.counted(l.askDuckDB(ctx, `SELECT count(*), sum(hash(concat_ws('|', file_row_number, `+d.columns.names()+`)))
				FROM read_parquet('`+writtenParquet+`', file_row_number = true)`))
		},
		contenders: []contender{duckDBQuery(parquetQuery(d.file, writtenParquet)), l.tranche(parquetJob(d))},
	}
}

// fromParquet has DuckDB feed psql, since its own extension for PostgreSQL is a separate download.
func (l *lab) fromParquet(d dataSet) work {
	const source = "source.parquet"
	peer := l.psql(`\copy trades FROM PROGRAM 'duckdb -init /dev/null -bail -c "COPY (FROM ''` + source +
		`'') TO ''/dev/stdout'' (FORMAT csv, HEADER)"' WITH (FORMAT csv, HEADER)`)
	peer.name = duckDB
	return work{
		key: "from-parquet", title: "Parquet to PostgreSQL", server: postgresServer,
		prepare: func(ctx context.Context) error {
			_, err := l.askDuckDB(ctx, parquetQuery(d.file, source))
			return err
		},
		reset: l.emptying(d), digest: l.tableDigest(d), cleanUp: l.removing(source),
		contenders: []contender{peer, l.tranche(loadJob("parquet: {path: "+source+"}", d.name))},
	}
}

func parquetTargets(base string) (all []target) {
	for _, work := range []string{base, base + "-10x"} {
		all = append(all, timeBeside(work, duckDB, atMost(1.5)), memory(work, lakeMemory))
	}
	return append(all, memoryGrowth(base+"-10x", base))
}
