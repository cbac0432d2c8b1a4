// Command bench times Tranche beside its peers, on the same data in one run.
// docs/performance.md describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/bench/harness"
)

type options struct {
	rows, rounds  int
	only, without string
	chart         string
}

func main() {
	var o options
	flag.IntVar(&o.rows, "rows", 2_000_000, "the number of trades")
	flag.IntVar(&o.rounds, "rounds", 5, "timed runs of each program; slow ones get fewer")
	flag.StringVar(&o.only, "only", "", "run these `works`, parted by commas, and those that they are compared with: "+keys(new(lab).works()))
	flag.StringVar(&o.without, "without", "", "leave out the peer whose `name` begins so, such as Spring")
	flag.StringVar(&o.chart, "chart", "", "write a bar chart to this SVG `file`")
	flag.Parse()
	harness.Main(o.run)
}

// works are in the order in which they run.
func (l *lab) works() []work {
	return slices.Concat([]work{
		l.load(), l.transform(), l.export(), l.smallChunks(), l.upsert(), l.refusedRows(), l.copyFromPostgres(), l.copyFromMariaDB(),
		l.loadTenfold(), l.transformTenfold(), l.resume(), l.toKafka(), l.changes(),
	}, l.parquetWorks(l.toParquet), l.parquetWorks(l.fromParquet), l.wholeInput(l.sort), l.wholeInput(l.join), l.wholeInput(l.aggregate))
}

func (o options) run(ctx context.Context, dir harness.Dir) (err error) {
	if o.rows < 1 || o.rounds < 1 {
		return errors.New("-rows and -rounds must be at least 1")
	}
	l := &lab{Dir: dir, rows: o.rows}
	works, err := choose(l.works(), o.only, o.without)
	if err != nil {
		return err
	}
	l.postgres, err = createDatabase(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.postgres.drop(context.WithoutCancel(ctx))) }()
	setting, err := l.setUp(ctx, works)
	if err != nil {
		return err
	}
	fmt.Print(setting, "\n\n", tableHeader)
	all := results{}
	for _, w := range works {
		all[w.key], err = l.do(ctx, w, o.rounds, all[w.needs])
		if err != nil {
			return fmt.Errorf("%s: %w", w.title, err)
		}
		fmt.Print(tableRows(all[w.key]))
	}
	fmt.Print("\n", verdicts(targets, all))
	if o.chart == "" {
		return nil
	}
	return writeChart(o.chart, all)
}

func (l *lab) do(ctx context.Context, w work, rounds int, needed result) (_ result, err error) {
	if w.cleanUp != nil {
		defer func() { err = errors.Join(err, w.cleanUp(context.WithoutCancel(ctx))) }()
	}
	if w.prepare != nil {
		if err := w.prepare(ctx); err != nil {
			return result{}, err
		}
	}
	if w.run == nil {
		return l.race(ctx, w, rounds)
	}
	rows, err := w.run(ctx, needed)
	return result{key: w.key, title: w.title, rows: rows}, err
}

// choose applies -only and -without.
func choose(works []work, only, without string) ([]work, error) {
	wanted := strings.FieldsFunc(only, func(r rune) bool { return r == ',' || r == ' ' })
	for _, key := range wanted {
		if !slices.ContainsFunc(works, func(w work) bool { return w.key == key }) {
			return nil, fmt.Errorf("no work is called %q; there are: %s", key, keys(works))
		}
	}
	var chosen []work
	for _, w := range slices.Backward(works) {
		if only != "" && !slices.Contains(wanted, w.key) {
			continue
		}
		wanted = append(wanted, w.needs)
		w.contenders = slices.DeleteFunc(w.contenders, func(c contender) bool {
			return without != "" && c.name != tranche && strings.HasPrefix(strings.ToLower(c.name), strings.ToLower(without))
		})
		chosen = slices.Insert(chosen, 0, w)
	}
	return chosen, nil
}

func keys(works []work) string {
	names := make([]string, len(works))
	for i, w := range works {
		names[i] = w.key
	}
	return strings.Join(names, ", ")
}
