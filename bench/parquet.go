package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/tranche-dev/tranche/bench/harness"
	"github.com/tranche-dev/tranche/internal/testenv/trades"
)

const (
	writtenParquet = "written.parquet"
	// lakeMemory is the target for work with Parquet, which holds a row group or its pages.
	lakeMemory = 150
)

// parquetJob gives the price the type that DuckDB is told.
func parquetJob(file string) string {
	return `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: export-trades}
spec:
  steps:
    - name: export
      reader:
        csv: {path: ` + file + `, fields: ` + trades.Fields + `}
      writers:
        - parquet: {path: ` + writtenParquet + `, types: [{name: price, precision: 12, scale: 2}]}
`
}

func parquetQuery(from, to string) string {
	return `COPY (FROM ` + readTrades(from) + `) TO '` + to + `' (FORMAT parquet)`
}

func (l *lab) askDuckDB(ctx context.Context, query string) (string, error) {
	cmd := exec.CommandContext(ctx, "duckdb", "-init", os.DevNull, "-bail", "-csv", "-noheader", "-c", query)
	cmd.Dir = l.Root
	return harness.Output(cmd)
}

// parquetWorks returns a work for the trades, and the same for ten times as many.
func (l *lab) parquetWorks(of func(file string, rows int) work) []work {
	small, large := of(tradesFile, l.rows), of(tenfoldFile, 10*l.rows)
	large.key, large.title, large.needs = small.key+"-10x", small.title+", ten times the rows", small.key
	for i, c := range large.contenders {
		large.contenders[i] = c.atMost(1)
	}
	return []work{small, large}
}

func (l *lab) toParquet(file string, rows int) work {
	return work{
		key: "to-parquet", title: "CSV to Parquet",
		prepare: func(context.Context) error { return l.generate(file, rows) },
		reset:   l.removing(writtenParquet), cleanUp: l.removing(writtenParquet),
		// The digest covers every value, and its row's place.
		digest: func(ctx context.Context) (string, error) {
			digest, err := l.askDuckDB(ctx, `SELECT count(*), sum(hash(concat_ws('|', file_row_number, id, account, symbol, name, side,
				price, quantity, traded_on))) FROM read_parquet('`+writtenParquet+`', file_row_number = true)`)
			if err == nil && !strings.HasPrefix(digest, fmt.Sprint(rows, ",")) {
				err = fmt.Errorf("the file does not have %d rows: %s", rows, digest)
			}
			return digest, err
		},
		contenders: []contender{duckDBQuery(parquetQuery(file, writtenParquet)), l.tranche(parquetJob(file))},
	}
}

// fromParquet has DuckDB feed psql, since its own extension for PostgreSQL is a separate download.
func (l *lab) fromParquet(file string, rows int) work {
	const source = "source.parquet"
	peer := l.psql(`\copy trades FROM PROGRAM 'duckdb -init /dev/null -bail -c "COPY (FROM ''` + source +
		`'') TO ''/dev/stdout'' (FORMAT csv, HEADER)"' WITH (FORMAT csv, HEADER)`)
	peer.name = duckDB
	job := strings.Replace(loadJob(file), "csv: {path: "+file+", fields: "+trades.Fields+"}", "parquet: {path: "+source+"}", 1)
	return work{
		key: "from-parquet", title: "Parquet to PostgreSQL",
		prepare: func(ctx context.Context) error {
			if err := l.generate(file, rows); err != nil {
				return err
			}
			_, err := l.askDuckDB(ctx, parquetQuery(file, source))
			return err
		},
		reset: l.emptyTrades, digest: l.tradesDigest(rows), cleanUp: l.removing(source),
		contenders: []contender{peer, l.tranche(job)},
	}
}

func parquetTargets(base string) (all []target) {
	for _, work := range []string{base, base + "-10x"} {
		peak := memory(work)
		peak.bound = under(lakeMemory)
		all = append(all, timeBeside(work, duckDB, atMost(1.5)), peak)
	}
	return append(all, memoryGrowth(base+"-10x", base))
}
