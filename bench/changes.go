package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/tranche-dev/tranche/bench/harness"
	"github.com/tranche-dev/tranche/internal/testenv/trades"
)

const subscription = "Subscription"

// Each transaction inserts four trades, updates four and deletes two. The last leaves a trade to wait for.
const changeTrades = `DO $$ BEGIN
	FOR n IN 0 .. %[1]d / 10 - 1 LOOP
		INSERT INTO trades SELECT id + %[1]d, account, symbol, name, side, price, quantity, traded_on FROM trades WHERE id BETWEEN 10*n + 1 AND 10*n + 4;
		UPDATE trades SET price = price + 1 WHERE id BETWEEN 10*n + 5 AND 10*n + 8;
		DELETE FROM trades WHERE id BETWEEN 10*n + 9 AND 10*n + 10;
		COMMIT;
	END LOOP;
	INSERT INTO trades (id) VALUES (0);
END $$`

const awaitLastTrade = `DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM trades WHERE id = 0) LOOP PERFORM pg_sleep(0.01); COMMIT; END LOOP; END $$`

// backlog is a table with as many changes as rows in its log, and a copy that has yet to get them.
type backlog struct {
	*lab
	source, target database
}

func (l *lab) changes() work {
	b := &backlog{lab: l}
	native := func(ctx context.Context) *exec.Cmd {
		return psql(ctx, b.target.url, "ALTER SUBSCRIPTION native ENABLE", awaitLastTrade)
	}
	return work{
		key: "changes", title: "Changes, PostgreSQL to PostgreSQL", reset: b.build, digest: b.digest,
		contenders: []contender{{name: subscription, command: native, maxRounds: 3}, {name: tranche, command: b.tranche, maxRounds: 3}},
	}
}

func (b *backlog) tranche(ctx context.Context) *exec.Cmd {
	return b.runJob(ctx, strings.Replace(copyJob, "to: target", "to: target, mode: Changes", 1), "--state", b.Path(b.source.name),
		"--connection", "source="+b.source.url, "--connection", "target="+b.target.url)
}

// build has Tranche make the first copy, and gives the subscription a slot at the same point.
func (b *backlog) build(ctx context.Context) (err error) {
	if b.source, err = createDatabase(ctx); err != nil {
		return err
	}
	if b.target, err = createDatabase(ctx); err != nil {
		return err
	}
	rows := b.rows / 2
	_, err = b.source.query(ctx, "CREATE TABLE trades ("+trades.Columns+")", `\cd `+b.Root,
		copyFrom("trades", tradesFile)+fmt.Sprint(" WHERE id <= ", rows), "ALTER TABLE trades ADD PRIMARY KEY (id)", "VACUUM ANALYZE")
	if err == nil {
		_, err = harness.Output(b.tranche(ctx))
	}
	if err == nil {
		_, err = b.source.query(ctx, "CREATE PUBLICATION native FOR TABLE trades")
	}
	if err == nil {
		_, err = b.target.query(ctx, "VACUUM ANALYZE", "CREATE SUBSCRIPTION native CONNECTION '"+b.source.url+"' PUBLICATION native "+
			"WITH (enabled = false, create_slot = false, copy_data = false, slot_name = "+b.source.name+")")
	}
	if err == nil {
		_, err = b.source.query(ctx, "SET synchronous_commit = off",
			"SELECT pg_create_logical_replication_slot('"+b.source.name+"', 'pgoutput')", fmt.Sprintf(changeTrades, rows), "VACUUM", "CHECKPOINT")
	}
	return err
}

// digest also drops both databases, and with them the slots.
func (b *backlog) digest(ctx context.Context) (string, error) {
	const describe = "SELECT count(*), sum(hash_record_extended(t, 0)) FROM trades t"
	want, sourceErr := b.source.query(ctx, describe)
	got, err := b.target.query(ctx, describe, "DROP SUBSCRIPTION native")
	if err == nil && got != want {
		err = fmt.Errorf("the copy is %s, and its source %s", got, want)
	}
	return got, errors.Join(sourceErr, err, b.target.drop(ctx), b.source.drop(ctx))
}
