package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/tranche-dev/tranche/internal/testenv/trades"
)

// The job has no parameters, so each run is a new instance.
const loadJob = `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: load-trades}
spec:
  connections: [{name: db, urlFrom: {secretKeyRef: {name: db, key: uri}}}]
  steps:
    - name: load
      reader:
        csv: {path: trades.csv, fields: ` + trades.Fields + `}
      writers:
        - sql: {connection: db, table: trades}
      skip: {limit: 100, rejects: {path: rejects.jsonl}}
`

func csvToPostgres(l *lab) work {
	return work{
		name:   "CSV to PostgreSQL",
		reset:  func(ctx context.Context) error { return l.createTrades(ctx, "") },
		digest: l.tradesDigest,
		contenders: []contender{
			{`psql \copy`, func(ctx context.Context) *exec.Cmd {
				return psql(ctx, l.postgres.url, copyTrades)
			}},
			{"Tranche", func(ctx context.Context) *exec.Cmd { return l.job(ctx, loadJob) }},
		},
	}
}

// job runs a manifest whose connection is called db.
func (l *lab) job(ctx context.Context, manifest string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, l.tranche, "run", "-f", "-", "--connection", "db="+l.postgres.url)
	cmd.Stdin = strings.NewReader(manifest)
	return cmd
}

// tradesDigest covers every value of every row, in any order.
func (l *lab) tradesDigest(ctx context.Context) (string, error) {
	digest, err := l.postgres.query(ctx, "SELECT count(*), sum(hashtextextended(t::text, 0)) FROM trades t")
	if rows, _, _ := strings.Cut(digest, "|"); err == nil && rows != fmt.Sprint(l.rows) {
		err = fmt.Errorf("the table has %s rows of %d", rows, l.rows)
	}
	return digest, err
}
