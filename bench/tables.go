package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	"github.com/tranche-dev/tranche/internal/testenv/trades"
)

const (
	tableCount = 20
	// tablesAtOnce is Tranche's default, and what the peers are given.
	tablesAtOnce = 4
)

const copyJob = `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: copy-trades}
spec:
  connections:
    - {name: source, urlFrom: {secretKeyRef: {name: source, key: uri}}}
    - {name: target, urlFrom: {secretKeyRef: {name: target, key: uri}}}
  steps:
    - name: copy
      copyTables: {from: source, to: target}
`

// tableCopy copies a database of twenty tables into an empty one in PostgreSQL.
type tableCopy struct {
	*lab
	// source is a URL.
	source string
	target database
	// want is the digest of a right copy.
	want  string
	drops []func(context.Context) error
}

func (l *lab) copyFromPostgres() work {
	return l.copyTables("tables", "20 tables, PostgreSQL to PostgreSQL", (*tableCopy).fillPostgres)
}

func (l *lab) copyFromMariaDB() work {
	return l.copyTables("tables-mariadb", "20 tables, MariaDB to PostgreSQL", (*tableCopy).fillMariaDB)
}

func (l *lab) copyTables(key, title string, fill func(*tableCopy, context.Context) error) work {
	c := &tableCopy{lab: l}
	return work{
		key: key, title: title,
		prepare: func(ctx context.Context) error {
			if err := c.makeTarget(ctx); err != nil {
				return err
			}
			return fill(c, ctx)
		},
		reset: c.emptyTarget, digest: c.digest, cleanUp: c.cleanUp,
		contenders: []contender{c.pgloader().atMost(3), c.sling().atMost(3), {name: tranche, command: c.tranche}},
	}
}

func (c *tableCopy) tranche(ctx context.Context) *exec.Cmd {
	return c.runJob(ctx, copyJob, "--connection", "source="+c.source, "--connection", "target="+c.target.url)
}

func tableName(number int) string { return fmt.Sprintf("trades_%02d", number) }

// split returns the statements that share the rows of the table called trades among the twenty, and drop it.
func (c *tableCopy) split() (statements []string) {
	for i := range tableCount {
		statements = append(statements,
			fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (id))", tableName(i), trades.Columns),
			fmt.Sprintf("INSERT INTO %s SELECT * FROM trades WHERE id > %d AND id <= %d",
				tableName(i), i*c.rows/tableCount, (i+1)*c.rows/tableCount))
	}
	return append(statements, "DROP TABLE trades")
}

// newDatabase returns one that has the twenty tables, and lasts as long as the work.
func (c *tableCopy) newDatabase(ctx context.Context) (database, error) {
	d, err := createDatabase(ctx)
	if err != nil {
		return d, err
	}
	c.drops = append(c.drops, d.drop)
	load := []string{"CREATE UNLOGGED TABLE trades (" + trades.Columns + ")", `\cd ` + c.Root, copyFrom("trades", tradesFile)}
	_, err = d.query(ctx, append(load, c.split()...)...)
	return d, err
}

// makeTarget has psql fill it once, to learn what a right copy is.
func (c *tableCopy) makeTarget(ctx context.Context) (err error) {
	c.target, err = c.newDatabase(ctx)
	if err == nil {
		c.want, err = c.describeTarget(ctx)
	}
	return err
}

func (c *tableCopy) fillPostgres(ctx context.Context) error {
	source, err := c.newDatabase(ctx)
	if err == nil {
		c.source = source.url
		_, err = source.query(ctx, "VACUUM ANALYZE")
	}
	return err
}

func (c *tableCopy) fillMariaDB(ctx context.Context) error {
	source, err := createMariaDB(ctx)
	if err != nil {
		return err
	}
	c.source, c.drops = source.url, append(c.drops, source.drop)
	load := []string{"CREATE TABLE trades (" + trades.Columns + ", PRIMARY KEY (id))", c.trades().loadData(c.Path(tradesFile))}
	_, err = source.query(ctx, append(load, c.split()...)...)
	return err
}

func (c *tableCopy) emptyTarget(ctx context.Context) error {
	_, err := c.target.query(ctx, "DROP SCHEMA public CASCADE", "CREATE SCHEMA public", "CHECKPOINT")
	return err
}

// describeTarget covers every value and primary key. It goes by the values' text, as each program chooses its own types.
func (c *tableCopy) describeTarget(ctx context.Context) (string, error) {
	var queries []string
	for i := range tableCount {
		queries = append(queries, fmt.Sprintf(`SELECT count(*),
			sum(hashtextextended((id, account, symbol, name, side, trim_scale(price), quantity, traded_on)::text, 0)),
			(SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = '%[1]s'::regclass AND contype = 'p') FROM %[1]s`, tableName(i)))
	}
	return c.target.query(ctx, queries...)
}

// digest empties the target, so that autovacuum does not work on it during a later run.
func (c *tableCopy) digest(ctx context.Context) (string, error) {
	got, err := c.describeTarget(ctx)
	if err == nil && got != c.want {
		err = fmt.Errorf("the copy's tables are\n%s\nand should be\n%s", got, c.want)
	}
	return got, errors.Join(err, c.emptyTarget(ctx))
}

func (c *tableCopy) cleanUp(ctx context.Context) (err error) {
	for _, drop := range c.drops {
		err = errors.Join(err, drop(ctx))
	}
	return err
}
