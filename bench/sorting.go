package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/cespare/xxhash/v2"

	"github.com/tranche-dev/tranche/bench/harness"
	"github.com/tranche-dev/tranche/internal/testenv/trades"
)

const (
	shapedFile = "shaped.csv"
	// sortMemory is in MB. It is the peers' limit, and the target for all of Tranche's memory.
	sortMemory = 150
)

func (l *lab) shaping(file, fields, stages string) contender {
	return l.tranche(`
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: shape-trades}
spec:
  steps:
    - name: shape
      reader:
        csv: {path: ` + file + `, fields: ` + fields + `}
      writers:
        - csv: {path: ` + shapedFile + `}
      ` + stages)
}

// duckDBWithin reads in smaller blocks than by default, without which the join runs out of memory.
func duckDBWithin(query string) contender {
	query = strings.ReplaceAll(query, "header = true", "header = true, buffer_size = 2097152")
	return duckDBQuery(fmt.Sprintf(`SET memory_limit = '%dMB'; SET temp_directory = 'duckdb-scratch'; SET preserve_insertion_order = false;
		COPY (%s) TO '%s' (HEADER)`, sortMemory, query, shapedFile))
}

// sort is by the account, and keeps each account's trades in their order, which is that of their ids.
func (l *lab) sort(d dataSet) work {
	script := fmt.Sprintf(`{ head -n 1 %[1]s; tail -n +2 %[1]s | LC_ALL=C sort -S %dM -s -t , -k 2,2n; } >%s`, d.file, sortMemory, shapedFile)
	return work{
		key: "sort", title: "Sort",
		reset: l.removing(shapedFile), digest: l.checksum(shapedFile),
		contenders: []contender{
			duckDBWithin(`FROM ` + d.columns.readCSV(d.file) + ` ORDER BY account, id`),
			{name: gnuSort, command: func(ctx context.Context) *exec.Cmd { return exec.CommandContext(ctx, "sh", "-ec", script) }},
			l.shaping(d.file, trades.Fields, `sort: [{field: account}]`),
		},
	}
}

// join gives each trade its settlement, from a file of about as many rows in another order.
func (l *lab) join(d dataSet) work {
	settled := "settled-" + d.file
	return work{
		key: "join", title: "Join",
		prepare: func(context.Context) error { return l.writeSettlements(settled, d.rows) },
		reset:   l.removing(shapedFile), digest: l.linesInAnyOrder(shapedFile),
		contenders: []contender{
			duckDBWithin(`SELECT t.*, paid FROM ` + d.columns.readCSV(d.file) + ` t LEFT JOIN read_csv('` + settled +
				`', header = true, auto_detect = false, columns = {id: 'BIGINT', paid: 'DECIMAL(12,2)'}) USING (id)`),
			l.shaping(d.file, trades.Fields, `join:
        keys: [id]
        into: settled
        reader: {csv: {path: `+settled+`, fields: [{name: id, type: int}, {name: paid, type: decimal}]}}
      processors: [{set: [{name: paid, expr: "item.settled.?paid"}]}, {drop: [settled]}]`),
		},
	}
}

// writeSettlements leaves out one trade in twenty.
func (l *lab) writeSettlements(name string, rows int) error {
	const stride = 2_654_435_761 // A prime, so that its multiples meet every id once.
	if _, err := os.Stat(l.Path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.Create(l.Path(name))
	if err != nil {
		return err
	}
	defer syscall.Sync()
	out := bufio.NewWriterSize(file, 1<<20)
	fmt.Fprintln(out, "id,paid")
	for i := range rows {
		if id := i*stride%rows + 1; id%20 != 0 {
			fmt.Fprintf(out, "%d,%d.%02d\n", id, i%100_000, i%97)
		}
	}
	return errors.Join(out.Flush(), file.Close())
}

// aggregate has 90,000 groups. Both programs convert only the columns that they need.
func (l *lab) aggregate(d dataSet) work {
	return work{
		key: "aggregate", title: "Aggregate",
		reset: l.removing(shapedFile), digest: l.checksum(shapedFile),
		contenders: []contender{
			duckDBWithin(`SELECT account, sum(price * quantity) AS amount, count(*) AS trades, max(price) AS highest
				FROM ` + d.columns.readCSV(d.file) + ` GROUP BY account ORDER BY account`),
			l.shaping(d.file, `[{name: account, type: int}, {name: price, type: decimal}, {name: quantity, type: int}]`, `groupBy:
        keys: [account]
        totals: [{name: amount, sum: item.price * item.quantity}, {name: trades, sum: "1"}, {name: highest, max: item.price}]`),
		},
	}
}

// linesInAnyOrder is the digest of a work whose programs each write the lines in an order of their own.
func (l *lab) linesInAnyOrder(name string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) {
		file, err := os.Open(l.Path(name))
		if err != nil {
			return "", err
		}
		defer file.Close()
		var count, sum uint64
		lines := bufio.NewScanner(file)
		for lines.Scan() {
			count, sum = count+1, sum+xxhash.Sum64(lines.Bytes())
		}
		return fmt.Sprint(count, " lines, ", sum), lines.Err()
	}
}

func gnuSortVersion(ctx context.Context) (string, error) {
	version, err := harness.Output(exec.CommandContext(ctx, "sort", "--version"))
	version, _, _ = strings.Cut(version, "\n")
	return version[strings.LastIndex(version, " ")+1:], err
}
