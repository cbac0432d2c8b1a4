package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// The job has no parameters, so each run is a new instance.
func loadJob(reader, table string) string {
	return `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: load-` + table + `}
spec:
  connections: [{name: db, urlFrom: {secretKeyRef: {name: db, key: uri}}}]
  steps:
    - name: load
      reader:
        ` + reader + `
      writers:
        - sql: {connection: db, table: ` + table + `}
      skip: {limit: 100, rejects: {path: rejects.jsonl}}
`
}

func (d dataSet) loadJob() string { return loadJob(d.reader(), d.name) }

func copyFrom(table, file string) string {
	return `\copy ` + table + ` FROM ` + file + ` WITH (FORMAT csv, HEADER)`
}

// loading is a race to fill a data set's table in PostgreSQL.
func (l *lab) loading(d dataSet, key, title string, contenders ...contender) work {
	w := workOn(d, key, title, contenders...)
	w.server, w.reset, w.digest = postgresServer, l.emptying(d), l.tableDigest(d)
	return w
}

// load has a floor: the same rows in the server's binary form, which nobody has to parse.
func (l *lab) load(d dataSet) work {
	floor := l.psql(`\copy ` + d.name + ` FROM rows.binary WITH (FORMAT binary)`)
	floor.name = `Floor: \copy of binary rows`
	w := l.loading(d, "load", "CSV to PostgreSQL",
		l.psql(copyFrom(d.name, d.file)), floor, l.spring("load", d, springChunk), l.tranche(d.loadJob()))
	w.prepare = func(ctx context.Context) error {
		return l.fill(ctx, d, `\copy `+d.name+` TO rows.binary WITH (FORMAT binary)`)
	}
	return w
}

func (l *lab) loadBesideTools(d dataSet) work {
	d = d.share(10)
	return l.loading(d, "load-tools", "CSV to PostgreSQL", l.psql(copyFrom(d.name, d.file)), l.pgloaderLoad(d),
		l.slingLoad(d, func() (string, string) { return l.postgres.url, "public" }), l.tranche(d.loadJob()))
}

func (l *lab) smallChunks(d dataSet) work {
	return l.loading(d, "chunks", "CSV to PostgreSQL in chunks of 100",
		l.spring("load", d, 100).atMost(1), l.tranche(d.loadJob()+"      chunkSize: 100\n").atMost(1))
}

// loadTenfold has psql too, which shows how much of the growth in time is the server's.
func (l *lab) loadTenfold(d dataSet) work {
	d = d.tenfold()
	w := l.loading(d, "load-10x", "CSV to PostgreSQL", l.psql(copyFrom(d.name, d.file)).atMost(1), l.tranche(d.loadJob()).atMost(1))
	w.needs = "load/" + d.name
	return w
}

// upsert meets a table that has an older version of every second row.
func (l *lab) upsert(d dataSet) work {
	updates := d.columns[1:].list(func(c column) string { return c.name + " = excluded." + c.name })
	peer := l.psql("CREATE TEMPORARY TABLE incoming (LIKE "+d.name+")", copyFrom("incoming", d.file),
		"INSERT INTO "+d.name+" SELECT * FROM incoming ON CONFLICT ("+d.key()+") DO UPDATE SET "+updates)
	peer.name += ", INSERT ON CONFLICT"
	job := strings.Replace(d.loadJob(), "table: "+d.name, "mode: Upsert, table: "+d.name, 1)
	w := l.loading(d, "upsert", "Upsert", peer.atMost(1), l.tranche(job).atMost(1))
	w.reset = l.emptying(d, fmt.Sprintf("INSERT INTO %s SELECT generate_series(1, %d, 2)", d.name, d.rows), "VACUUM ANALYZE "+d.name)
	return w
}

const withoutRefusals = tranche + ", without them"

// refusedRows loads a data set, and the same with 100 rows among them that a constraint refuses.
func (l *lab) refusedRows(d dataSet) work {
	clean, spoiled := l.tranche(d.loadJob()), d
	clean.name, spoiled.file = withoutRefusals, "spoiled.csv"
	w := l.loading(d, "refused", "Load with 100 refused rows", clean.cold(), l.tranche(spoiled.loadJob()).cold())
	w.prepare = func(context.Context) error { return l.spoil(d, spoiled.file, 100) }
	w.reset = l.emptying(d, "ALTER TABLE "+d.name+" ADD CHECK ("+d.positive+" > 0)")
	return w
}

// spoil copies a data set's file, and adds bad rows. They are spread evenly, since that spoils the most chunks.
func (l *lab) spoil(d dataSet, name string, bad int) error {
	clean, err := os.Open(l.Path(d.file))
	if err != nil {
		return err
	}
	defer clean.Close()
	file, err := os.Create(l.Path(name))
	if err != nil {
		return err
	}
	lines, spoiled, every := bufio.NewReader(clean), bufio.NewWriter(file), max(1, d.rows/bad)
	for number, quotes := 0, 0; err == nil; {
		var line string
		line, err = lines.ReadString('\n')
		fmt.Fprint(spoiled, line)
		if quotes += strings.Count(line, `"`); quotes%2 == 1 {
			continue
		}
		if number%every == every/2 && bad > 0 {
			fmt.Fprint(spoiled, d.badRow(bad))
			bad--
		}
		number++
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, spoiled.Flush(), file.Sync(), file.Close())
}

// badRow has a key of its own, and a zero where there must be more.
func (d dataSet) badRow(number int) string {
	cells := make([]string, len(d.columns))
	cells[0] = fmt.Sprint(-number)
	for i, c := range d.columns {
		if c.name == d.positive {
			cells[i] = "0"
		}
	}
	return strings.Join(cells, ",") + d.lineEnd
}

// emptying makes the table anew, and runs any statements. The checkpoint keeps one run's unwritten pages out of the next one's time.
func (l *lab) emptying(d dataSet, then ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		create := d.createTable(func(k kind) string { return k.postgres })
		_, err := l.postgres.query(ctx, append(append(create, then...), "CHECKPOINT")...)
		return err
	}
}

// fill makes the table anew with all its rows, and runs a statement.
func (l *lab) fill(ctx context.Context, d dataSet, then string) error {
	return l.emptying(d, `\cd `+l.Root, copyFrom(d.name, d.file), then)(ctx)
}

// tableDigest covers every value of every row, in any order.
// It drops the table, so that autovacuum does not work on it during a later run.
func (l *lab) tableDigest(d dataSet) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		return d.counted(l.postgres.query(ctx, "SELECT count(*), sum(hash_record_extended(t, 0)) FROM "+d.name+" t", "DROP TABLE "+d.name))
	}
}
