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
	all           bool
	only, without string
	chart         string
	archive       *harness.Archive[run]
}

var trancheProgram = harness.Tranche()

func main() {
	o := options{archive: harness.NewArchive[run]("data")}
	flag.IntVar(&o.rows, "rows", 1_500_000, "the number of trades; the tickets take about as many bytes")
	flag.IntVar(&o.rounds, "rounds", 5, "timed runs of each program; with -all, slow ones get fewer")
	flag.BoolVar(&o.all, "all", false, "also run these: "+keys(new(lab).furtherWorks()))
	flag.StringVar(&o.only, "only", "", "run these `works`, parted by commas, and those that they are compared with. "+
		"Either half of a name will do: "+keys(new(lab).mainWorks())+", and those of -all")
	flag.StringVar(&o.without, "without", "", "leave out the peer whose `name` begins so, such as Spring")
	flag.StringVar(&o.chart, "chart", "", "write a bar chart to this SVG `file`")
	flag.Parse()
	harness.Main(o.report)
}

// mainWorks are the loads, exports and conversions, on each data set.
func (l *lab) mainWorks() (works []work) {
	for _, of := range []func(dataSet) work{
		l.load, l.refusedRows, l.export, l.transform, l.transformTenfold, l.loadMariaDB,
		l.loadBesideTools, l.exportBesideTools, l.loadMariaDBBesideTools,
	} {
		for _, d := range l.dataSets() {
			works = append(works, of(d))
		}
	}
	return works
}

// furtherWorks are on the trades.
func (l *lab) furtherWorks() []work {
	d := l.trades()
	works := []work{
		l.smallChunks(d), l.upsert(d), l.copyFromPostgres(), l.copyFromMariaDB(), l.loadTenfold(d), l.resume(), l.toKafka(), l.changes(),
	}
	for _, of := range []func(dataSet) work{l.toParquet, l.fromParquet, l.sort, l.join, l.aggregate} {
		tenfold := d.tenfold()
		small, large := of(d), of(tenfold)
		large.key, large.title, large.needs, large.data = small.key+"-10x", small.title+", "+tenfold.label, small.key, &tenfold
		for i, c := range large.contenders {
			large.contenders[i] = c.atMost(1)
		}
		works = append(works, small, large)
	}
	return works
}

// works are in the order in which they run.
func (l *lab) works() []work { return append(l.mainWorks(), l.furtherWorks()...) }

func (o options) report(ctx context.Context, dir harness.Dir) error {
	setting, all, err := o.archive.Runs(func() (harness.Run[run], error) { return o.measure(ctx, dir) })
	if setting == "" {
		return err
	}
	fmt.Print(setting, "\n\n", table(all), "\n", method, "\n", verdicts(targets(), all))
	if err != nil || o.chart == "" {
		return err
	}
	return writeChart(o.chart, all)
}

func (o options) measure(ctx context.Context, dir harness.Dir) (measured harness.Run[run], err error) {
	if o.rows < 1 || o.rounds < 1 {
		return measured, errors.New("-rows and -rounds must be at least 1")
	}
	l := &lab{Dir: dir, rows: o.rows}
	works := l.mainWorks()
	if o.all || o.only != "" {
		works = l.works()
	}
	works, err = choose(works, o.only, o.without)
	if err != nil {
		return measured, err
	}
	l.postgres, err = createDatabase(ctx)
	if err != nil {
		return measured, err
	}
	defer func() { err = errors.Join(err, l.postgres.drop(context.WithoutCancel(ctx))) }()
	measured.Setting, err = l.setUp(ctx, works)
	if err != nil {
		return measured, err
	}
	for _, w := range works {
		r, err := l.do(ctx, w, o.rounds, measured.Results.of(w.needs))
		if err != nil {
			return measured, fmt.Errorf("%s: %w", w.title, err)
		}
		measured.Results = append(measured.Results, r)
	}
	return measured, nil
}

func (l *lab) do(ctx context.Context, w work, rounds int, needed result) (_ result, err error) {
	if w.cleanUp != nil {
		defer func() { err = errors.Join(err, w.cleanUp(context.WithoutCancel(ctx))) }()
	}
	if w.data != nil {
		if err := l.generate(*w.data); err != nil {
			return result{}, err
		}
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
	return result{Key: w.key, Title: w.title, Rows: rows}, err
}

// choose applies -only and -without.
func choose(works []work, only, without string) ([]work, error) {
	wanted := strings.FieldsFunc(only, func(r rune) bool { return r == ',' || r == ' ' })
	for _, key := range wanted {
		if !slices.ContainsFunc(works, func(w work) bool { return w.isCalled(key) }) {
			return nil, fmt.Errorf("no work is called %q; there are: %s", key, keys(works))
		}
	}
	var chosen []work
	for _, w := range slices.Backward(works) {
		if only != "" && !slices.ContainsFunc(wanted, w.isCalled) {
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

func (w work) isCalled(name string) bool {
	return w.key == name || slices.Contains(strings.Split(w.key, "/"), name)
}

func keys(works []work) string {
	names := make([]string, len(works))
	for i, w := range works {
		names[i] = w.key
	}
	return strings.Join(names, ", ")
}
