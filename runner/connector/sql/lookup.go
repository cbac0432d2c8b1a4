package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/connect/templates"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// maxCacheBytes bounds a lookup's cache, whatever the number of entries.
const maxCacheBytes = 64 << 20

// Lookup adds what a query returns to each item. It asks once for each distinct
// set of arguments in a chunk, outside the chunk's transaction.
type Lookup struct {
	db    *DB
	opts  options.Lookup
	query string
	args  arguments
	// row is the schema of the query's result, and added that of the new fields.
	row, added *record.Schema
	extension  *record.Extension

	cache      map[string]*answer
	cacheBytes int
}

// answer is the result for one set of arguments.
type answer struct {
	args []record.Value
	rows [][]record.Value
	err  error
}

// NewLookup returns a lookup, which [Lookup.Bind] makes ready.
func NewLookup(db *DB, opts options.Lookup) (*Lookup, error) {
	query, err := parseQuery(syntaxOf(db), opts.Query)
	return &Lookup{db: db, opts: opts, query: query.Text}, err
}

// Bind describes the query, and returns the schema of the items that it enriches.
func (l *Lookup) Bind(ctx context.Context, item *record.Schema, env connector.Env) (_ *record.Schema, err error) {
	l.args, err = compileArgs(l.opts.Args, item, env)
	if err != nil {
		return nil, err
	}
	columns, err := selectFrom(l.db, l.query, make([]record.Value, len(l.args))).describe(ctx)
	if err != nil {
		return nil, err
	}
	l.row, err = schemaOf(columns)
	if err != nil {
		return nil, err
	}
	l.added = l.row
	if l.opts.Into != "" {
		l.added = record.NewSchema(record.Field{Name: string(l.opts.Into), Type: record.List, Elements: l.row})
	}
	l.extension, l.cache, l.cacheBytes = record.Extend(item, l.added), map[string]*answer{}, 0
	return l.extension.Schema(), nil
}

// Process is a [runner.BatchProcessor].
func (l *Lookup) Process(ctx context.Context, items []record.Record) ([]runner.Outcome[record.Record], error) {
	outcomes, answers := make([]runner.Outcome[record.Record], len(items)), make([]*answer, len(items))
	fresh := map[string]*answer{}
	var questions []*answer
	var key []byte
	for i, item := range items {
		args, err := templates.Evaluate(ctx, l.args, item)
		outcomes[i].Err = err
		if err != nil {
			continue
		}
		key = appendIdentity(key[:0], args)
		answers[i] = cmp.Or(l.cache[string(key)], fresh[string(key)])
		if answers[i] == nil {
			answers[i] = &answer{args: args}
			fresh[string(key)], questions = answers[i], append(questions, answers[i])
		}
	}
	for len(questions) > 0 {
		answered, err := l.ask(ctx, questions)
		if err != nil {
			return nil, fmt.Errorf("lookup: %w", err)
		}
		questions = questions[answered:]
	}
	l.remember(fresh)
	for i, item := range items {
		if answers[i] != nil {
			outcomes[i] = l.apply(item, answers[i])
		}
	}
	return outcomes, nil
}

// ask returns how many questions it answered. One whose arguments the database refuses ends the round.
func (l *Lookup) ask(ctx context.Context, questions []*answer) (answered int, err error) {
	const round = 1024
	args := mapping.Each(questions[:min(len(questions), round)], func(q *answer) []record.Value { return q.args })
	on := func(ctx context.Context, work func(sqldriver.Session) error) error {
		return sqldriver.Autocommit(ctx, l.db, work)
	}
	if sqldriver.IsDry(l.db) { // It then sees the rows of earlier steps, and whatever it changes is rolled back.
		on = l.db.Do
	}
	err = on(ctx, func(session sqldriver.Session) error {
		results, err := batch(ctx, session, l.query, args, func(i int, values []record.Value) error {
			if len(values) != l.row.Len() {
				return errColumnsChanged
			}
			if l.opts.Into != "" || len(questions[i].rows) < 2 { // The second shows that there are too many.
				questions[i].rows = append(questions[i].rows, values)
			}
			return nil
		})
		answered = len(results)
		return err
	})
	if _, refused := errors.AsType[*sqldriver.DataError](err); refused && answered < len(args) {
		questions[answered].err = err
		return answered + 1, nil
	}
	return answered, err
}

// remember fills the cache, and starts it afresh when it is full.
func (l *Lookup) remember(answers map[string]*answer) {
	if l.opts.Cache == 0 {
		return
	}
	for key, answer := range answers {
		if answer.err != nil {
			continue
		}
		if len(l.cache) >= int(l.opts.Cache) || l.cacheBytes > maxCacheBytes {
			clear(l.cache)
			l.cacheBytes = 0
		}
		for i, arg := range answer.args {
			answer.args[i] = arg.Detach()
		}
		l.cache[key] = answer
		l.cacheBytes += len(key) + record.Record{Values: answer.args}.Weight()
		for _, row := range answer.rows {
			l.cacheBytes += record.Record{Values: row}.Weight()
		}
	}
}

func (l *Lookup) apply(item record.Record, a *answer) (outcome runner.Outcome[record.Record]) {
	bad := func(problem string) error {
		return runner.BadItem(fmt.Errorf("the lookup of %s %s", record.ListValue(a.args), problem))
	}
	var added []record.Value
	switch none := len(a.rows) == 0; {
	case a.err != nil:
		outcome.Err = bad("failed: " + a.err.Error())
	case none && l.opts.IfNone == "Filter":
	case none && (l.opts.IfNone == "Reject" || l.opts.IfNone == "" && l.opts.Into == ""):
		outcome.Err = bad("found no row")
	case l.opts.Into != "":
		object := func(row []record.Value) record.Value {
			return record.ObjectValue(record.Record{Schema: l.row, Values: row})
		}
		added = []record.Value{record.ListValue(mapping.Each(a.rows, object))}
	case none: // A field that the item already has keeps its value.
		for _, field := range l.added.Fields() {
			own, _ := item.Get(field.Name)
			added = append(added, own)
		}
	case len(a.rows) > 1:
		outcome.Err = bad("found several rows; narrow the query, or gather them with into")
	default:
		added = a.rows[0]
	}
	outcome.Keep = added != nil
	if outcome.Keep {
		outcome.Item = l.extension.Apply(item, added)
	}
	return outcome
}
