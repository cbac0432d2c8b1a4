package expr_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/expr"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// trades returns the processors of the trades sample.
func trades(t testing.TB, schema *record.Schema) runner.Processor[record.Record, record.Record] {
	c := compiler(t)
	keep, err := c.Keep("item.quantity > 0", schema)
	require.NoError(t, err)
	validate, err := c.Validate("item.price > 0", "price must be positive, not $(item.price)", schema)
	require.NoError(t, err)
	set, _, err := c.Set([]options.NamedExpression{
		{Name: "symbol", Expr: "item.symbol.upperAscii()"}, {Name: "total", Expr: "item.price * item.quantity"},
	}, schema)
	require.NoError(t, err)
	return expr.Chain(keep, validate, set)
}

func trade(t testing.TB, quantity int, price string) record.Record {
	return row(t, "id int 1", "symbol string acme", fmt.Sprint("quantity int ", quantity), "price decimal "+price, "day date 2024-01-31")
}

func TestKeepValidateAndSet(t *testing.T) {
	item := trade(t, 3, "19.90")
	process := trades(t, item.Schema)
	out, keep, err := process(t.Context(), item)
	require.NoError(t, err)
	assert.True(t, keep)
	assert.Equal(t, "[1 ACME 3 19.90 2024-01-31 59.70]", fmt.Sprint(out.Values))
	assert.Equal(t, record.Field{Name: "total", Type: record.Decimal}, out.Schema.Fields()[5])
	assert.Equal(t, item.Origin, out.Origin)
	assert.Equal(t, trade(t, 3, "19.90"), item, "a retry passes the input again")

	_, keep, err = process(t.Context(), trade(t, 0, "1"))
	require.NoError(t, err)
	assert.False(t, keep)

	_, _, err = process(t.Context(), trade(t, 1, "-1.0"))
	require.EqualError(t, err, "price must be positive, not -1.0")
	assert.True(t, runner.IsBadItem(err))
}

func TestAssignmentsSeeThoseBeforeThem(t *testing.T) {
	item := row(t, "n string 2")
	set, _, err := compiler(t).Set([]options.NamedExpression{
		{Name: "n", Expr: "int(item.n)"}, {Name: "was", Expr: "item"}, {Name: "n", Expr: "item.n * 1.5"},
	}, item.Schema)
	require.NoError(t, err)
	out, _, err := expr.Chain(set)(t.Context(), item)
	require.NoError(t, err)
	assert.Equal(t, `[3.0 {"n":2}]`, fmt.Sprint(out.Values))
}

func TestOpenItemsMayEachHaveTheirOwnFields(t *testing.T) {
	total := options.NamedExpression{Name: "total", Expr: "item.a + item.?b.orValue(0)"}
	set, _, err := compiler(t).Open().Set([]options.NamedExpression{total}, row(t, "a int").Schema)
	require.NoError(t, err)
	var all sync.WaitGroup
	for want, item := range map[string]record.Record{
		`{"a":1,"total":1}`:             row(t, "a int 1"),
		`{"b":2,"a":0.5,"total":2.5}`:   row(t, "b int 2", "a decimal 0.5"),
		`{"total":4,"a":4,"c":"other"}`: row(t, "total string", "a int 4", "c string other"),
	} {
		all.Go(func() {
			for range 1000 {
				out, _, err := expr.Chain(set)(t.Context(), item)
				if !assert.NoError(t, err) || !assert.Equal(t, want, out.String()) {
					return
				}
			}
		})
	}
	all.Wait()
	_, _, err = expr.Chain(set)(t.Context(), row(t, "A int 1"))
	require.ErrorContains(t, err, `set total: item has no field "a" (did you mean "A"?)`)
	assert.True(t, runner.IsBadItem(err))
}

func TestListenersSeeTheEvent(t *testing.T) {
	f, err := compiler(t).Listening().Template(
		"$(event) $(items.map(i, i.quantity).sum()) $(has(error) ? error : '-') $(source) $(item.?symbol)", record.NewSchema(), nil)
	require.NoError(t, err)
	text, err := f(expr.WithEvent(t.Context(), expr.Event{
		Name: "onWriteError", Items: []record.Record{order(t), order(t)}, Error: "full", Source: runner.Location{Source: "a", Line: 2},
	}), order(t))
	require.NoError(t, err)
	assert.Equal(t, "onWriteError 6 full a:2 acme", text)
	text, err = f(t.Context(), record.Record{})
	require.NoError(t, err)
	assert.Equal(t, " 0 -  ", text)
}

func TestExpressionsSeeARunningJob(t *testing.T) {
	var seen []string
	see := func(source string) func(context.Context) (runner.ExitStatus, error) {
		f, err := compiler(t).Template(source, nil, nil)
		require.NoError(t, err)
		return func(ctx context.Context) (runner.ExitStatus, error) {
			text, err := f(ctx, record.Record{})
			seen = append(seen, text)
			return runner.ExitStatus{}, err
		}
	}
	prepare := func(ctx context.Context) error {
		return errors.Join(
			record.Put(runner.JobContext(ctx), "until", record.DaysValue(1)),
			runner.Put(runner.JobContext(ctx), "who", "job"), runner.Put(runner.StepContext(ctx), "who", "step"))
	}
	discard := runner.WriterFunc[int](func(context.Context, []int) error { return nil })
	job := runner.Job{
		Name: "job",
		Steps: []runner.Step{
			{Name: "prepare", Do: runner.Do(prepare), Listeners: []runner.Listener{{AfterStep: see("$(context.who) $(context)")}}},
			{
				Name: "copy", Do: runner.Copy(runner.Slice([]int{1, 2, 3}), discard),
				Listeners: []runner.Listener{{AfterStep: see("$(step.name) $(step.exitCode) $(step.counts.write) $(context.who) $(context.until.addDays(1))")}},
			},
			{Name: "fail", Do: runner.Do(func(context.Context) error { return errors.New("boom") })},
		},
		Listeners: []runner.Listener{{AfterJob: see("$(run.batchStatus) $(run.exitStatus.code) $(run.failure.step) $(run.failure.message) $(run.counts.read)")}},
	}
	_, err := job.Run(t.Context(), runner.Launch{Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	assert.Equal(t, []string{`step {"until":"1970-01-02","who":"step"}`, "copy COMPLETED 3 job 1970-01-03", "FAILED FAILED fail boom 3"}, seen)
}

func BenchmarkTrades(b *testing.B) {
	item, ctx := trade(b, 3, "19.90"), b.Context()
	process := trades(b, item.Schema)
	b.ReportAllocs()
	for b.Loop() {
		if _, _, err := process(ctx, item); err != nil {
			b.Fatal(err)
		}
	}
}
