package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tranche-dev/tranche/internal/testenv/trades"
)

const copyTrades = `\copy trades FROM trades.csv WITH (FORMAT csv, HEADER)`

// createTrades makes the table anew. The checkpoint keeps one run's unwritten pages out of the next one's time.
func (l *lab) createTrades(ctx context.Context, constraints string, fill ...string) error {
	statements := append([]string{"DROP TABLE IF EXISTS trades", "CREATE TABLE trades (" + trades.Columns + ", PRIMARY KEY (id)" + constraints + ")"}, fill...)
	_, err := l.postgres.query(ctx, append(statements, "CHECKPOINT")...)
	return err
}

// upsert meets a table that has an older version of every second row.
func upsert(l *lab) work {
	const merge = `INSERT INTO trades SELECT * FROM incoming ON CONFLICT (id) DO UPDATE SET account = excluded.account, symbol = excluded.symbol,
		name = excluded.name, side = excluded.side, price = excluded.price, quantity = excluded.quantity, traded_on = excluded.traded_on`
	return work{
		name: "Upsert",
		reset: func(ctx context.Context) error {
			return l.createTrades(ctx, "", fmt.Sprintf("INSERT INTO trades (id) SELECT generate_series(1, %d, 2)", l.rows), "VACUUM ANALYZE trades")
		},
		digest: l.tradesDigest,
		contenders: []contender{
			{`psql \copy, INSERT ON CONFLICT`, func(ctx context.Context) *exec.Cmd {
				return psql(ctx, l.postgres.url, "CREATE TEMPORARY TABLE incoming (LIKE trades)", strings.Replace(copyTrades, "trades", "incoming", 1), merge)
			}},
			{"Tranche", func(ctx context.Context) *exec.Cmd {
				return l.job(ctx, strings.Replace(loadJob, "table: trades", "table: trades, mode: Upsert", 1))
			}},
		},
	}
}

// badRows loads the trades, and then the same with 100 rows among them that a constraint refuses.
func badRows(l *lab) work {
	const bad = 100
	return work{
		name: "Load with 100 refused rows",
		reset: func(ctx context.Context) error {
			if err := l.spoil(bad); err != nil {
				return err
			}
			return l.createTrades(ctx, ", CHECK (quantity > 0)")
		},
		digest: l.tradesDigest,
		contenders: []contender{
			{"Tranche, without them", func(ctx context.Context) *exec.Cmd { return l.job(ctx, loadJob) }},
			{"Tranche", func(ctx context.Context) *exec.Cmd {
				return l.job(ctx, strings.Replace(loadJob, "trades.csv", "spoiled.csv", 1))
			}},
		},
	}
}

// spoil writes spoiled.csv, with its bad rows spread evenly: that spoils the most chunks.
func (l *lab) spoil(bad int) error {
	clean, err := os.Open(filepath.Join(l.dir, "trades.csv"))
	if err != nil {
		return err
	}
	defer clean.Close()
	file, err := os.Create(filepath.Join(l.dir, "spoiled.csv"))
	if err != nil {
		return err
	}
	lines, spoiled, every := bufio.NewScanner(clean), bufio.NewWriter(file), max(1, l.rows/bad)
	for number := 0; lines.Scan(); number++ {
		fmt.Fprintln(spoiled, lines.Text())
		if number%every == every/2 && bad > 0 {
			fmt.Fprintf(spoiled, "%d,1,none,none,BUY,1.00,0,2026-01-01\n", -number)
			bad--
		}
	}
	return errors.Join(lines.Err(), spoiled.Flush(), file.Sync(), file.Close())
}

const exportJob = `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: export-trades}
spec:
  connections: [{name: db, urlFrom: {secretKeyRef: {name: db, key: uri}}}]
  steps:
    - name: export
      reader:
        sql: {connection: db, query: SELECT * FROM trades, keys: [id]}
      writers:
        - csv: {path: exported.csv}
`

func postgresToCSV(l *lab) work {
	exported, loaded := filepath.Join(l.dir, "exported.csv"), false
	return work{
		name: "PostgreSQL to CSV",
		reset: func(ctx context.Context) error {
			if !loaded {
				loaded = true
				return l.createTrades(ctx, "", `\cd `+l.dir, copyTrades, "VACUUM ANALYZE trades")
			}
			return os.Remove(exported)
		},
		digest: func(ctx context.Context) (string, error) { return output(exec.CommandContext(ctx, "cksum", exported)) },
		contenders: []contender{
			{`psql \copy`, func(ctx context.Context) *exec.Cmd {
				return psql(ctx, l.postgres.url, `\copy (SELECT * FROM trades ORDER BY id) TO exported.csv WITH (FORMAT csv, HEADER)`)
			}},
			{"Tranche", func(ctx context.Context) *exec.Cmd { return l.job(ctx, exportJob) }},
		},
	}
}
