package sql

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/connect/templates"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// Reader reads the rows of a query: page by page if it has keys, and otherwise
// as one stream.
type Reader struct {
	db       *DB
	query    string
	args     arguments
	keys     []string
	pageSize int
	within   Range

	rows   rows
	schema *record.Schema
	at     position
	noted  position
	weight int
}

// rows is one way to read a query. It keeps the reader's position up to date.
type rows interface {
	next(ctx context.Context) ([]record.Value, error)
	close()
}

// position is a reader's state.
type position struct {
	// Args are those of the first open, so that a resumed step asks the same question.
	Args record.Stored `json:"args,omitempty"`
	Rows int64         `json:"rows"`
	// Last is the key of the last row read, and End the highest one at first open.
	Last record.Stored `json:"last,omitempty"`
	End  record.Stored `json:"end,omitempty"`
	// Digest covers the rows read so far, where there are no keys.
	Digest uint64 `json:"digest,omitempty,string"`
}

// Range is the rows whose Key is at least From and less than To. A null bound is open.
type Range struct {
	Key      string
	From, To record.Value
	// Empty is a range of nothing, which only learns the columns.
	Empty bool
}

// NewReader returns a reader. Its schema is that of the query's result.
func NewReader(db *DB, opts options.SQLReader, env connector.Env) (*Reader, error) {
	query, err := parseQuery(syntaxOf(db), opts.Query)
	switch {
	case err != nil:
		return nil, err
	case opts.Incremental != nil:
		return nil, errors.New("incremental: only a step's own reader has a position; in Go, use NewIncrementalReader")
	case query.Words[0] == "CALL" && len(opts.Keys) > 0:
		return nil, errors.New("a procedure's rows cannot be paged; remove keys")
	}
	r := &Reader{db: db, query: query.Text, keys: fieldspec.Names(opts.Keys), pageSize: int(opts.PageSize)}
	r.args, err = compileArgs(opts.Args, nil, env)
	return r, err
}

// Within confines the reader to a range, before it is opened. The range that has
// no lower bound fails if any row of the whole query has a NULL there.
func (r *Reader) Within(within Range) *Reader {
	r.within = within
	return r
}

// Bounds returns the least and the greatest value of a column in the whole
// query, both null if it has no rows. The reader need not be open.
func (r *Reader) Bounds(ctx context.Context, key string) (least, greatest record.Value, err error) {
	args, err := templates.Evaluate(ctx, r.args, record.Record{})
	if err != nil {
		return least, greatest, err
	}
	all := selectFrom(r.db, r.query, args)
	column, err := all.keyColumn(ctx, key)
	if err != nil {
		return least, greatest, err
	}
	var bounds [2]record.Value
	for i, direction := range []string{" ASC", " DESC"} { // Not every type has min and max.
		row, err := all.where(column+" IS NOT NULL").first(ctx, all.stored([]string{column}), "ORDER BY "+column+direction)
		if err != nil || row == nil {
			return least, greatest, err
		}
		bounds[i] = row[0]
	}
	return bounds[0], bounds[1], nil
}

func (s selection) keyColumn(ctx context.Context, key string) (string, error) {
	columns, err := s.columns(ctx, false)
	if err != nil {
		return "", err
	}
	position, err := findKey(columns, key)
	if err != nil {
		return "", err
	}
	return s.column(columns[position].Name), nil
}

// Open implements [runner.Stream].
func (r *Reader) Open(ctx context.Context, state runner.State) (err error) {
	r.at = position{}
	if state != nil {
		err = json.Unmarshal(state, &r.at)
	} else {
		r.at.Args, err = templates.Evaluate(ctx, r.args, record.Record{})
	}
	if err != nil {
		return err
	}
	wanted, err := r.confine(ctx, state == nil)
	if err != nil {
		return err
	}
	var schema *record.Schema
	if len(r.keys) > 0 {
		r.rows, schema, err = openPages(ctx, wanted, r.keys, r.pageSize, &r.at, state == nil)
	} else {
		r.rows, schema, err = openCursor(ctx, wanted, &r.at)
	}
	if err != nil {
		return err
	}
	if r.schema == nil {
		r.schema = schema
	} else if !schema.Equal(r.schema) { // The writers are bound to the first.
		r.rows.close()
		return errColumnsChanged
	}
	return nil
}

var errColumnsChanged = errors.New("the query's columns changed while it was being read; restart the run to continue")

func (r *Reader) confine(ctx context.Context, first bool) (selection, error) {
	wanted := selectFrom(r.db, r.query, r.at.Args)
	if r.within.Key == "" {
		return wanted, nil
	}
	column, err := wanted.keyColumn(ctx, r.within.Key)
	switch {
	case err != nil:
	case r.within.Empty: // Nothing is less than NULL.
		return wanted.comparing([]string{column}, "<", []record.Value{{}}), nil
	case !r.within.From.IsNull():
		wanted = wanted.comparing([]string{column}, ">=", []record.Value{r.within.From})
	case first:
		err = wanted.refuseNull(ctx, []string{column}, r.within.Key)
	}
	if !r.within.To.IsNull() {
		wanted = wanted.comparing([]string{column}, "<", []record.Value{r.within.To})
	}
	return wanted, err
}

// Schema implements [record.Source].
func (r *Reader) Schema() *record.Schema { return r.schema }

// Read implements [runner.Reader].
func (r *Reader) Read(ctx context.Context) (record.Record, error) {
	values, err := r.rows.next(ctx)
	if err != nil {
		return record.Record{}, err
	}
	r.at.Rows++
	item := record.Record{Schema: r.schema, Values: values, Origin: r.Location()}
	r.weight = item.Weight()
	return item, nil
}

// Location implements [runner.Locator] with the row's number.
func (r *Reader) Location() runner.Location { return runner.Location{Line: r.at.Rows} }

// Weight implements [runner.Weigher].
func (r *Reader) Weight() int { return r.weight }

// Save implements [runner.Stream].
func (r *Reader) Save(context.Context) (runner.State, error) { return json.Marshal(&r.at) }

// Note remembers the reader's place, cheaply enough to do so at every row.
func (r *Reader) Note() {
	own := r.noted.Last[:0]
	r.noted = r.at
	r.noted.Last = append(own, r.at.Last...) //nolint:gocritic // The reader goes on changing its own.
}

// Noted returns what [Reader.Save] would have at the last [Reader.Note].
func (r *Reader) Noted() (runner.State, error) { return json.Marshal(&r.noted) }

// Close implements [runner.Stream]. The database stays open.
func (r *Reader) Close() error {
	r.rows.close()
	return nil
}

// Gathers reports whether the open reader's keys prove that rows with equal fields come together.
// Text proves nothing: a collation that takes "a" for "A" mixes their rows.
func (r *Reader) Gathers(names []options.FieldName) bool {
	fields := fieldspec.Names(names)
	if len(fields) > len(r.keys) {
		return false
	}
	exact := []record.Type{record.Int, record.Decimal, record.Bool, record.Date, record.Timestamp}
	if syntaxOf(r.db).Stored != nil { // Such a database may hold several spellings of the others.
		exact = exact[:1]
	}
	return !slices.ContainsFunc(fields, func(name string) bool {
		slot, known := r.schema.Index(name)
		return !known || !slices.Contains(r.keys[:len(fields)], name) || !slices.Contains(exact, r.schema.Fields()[slot].Type)
	})
}

// Last returns those of its keys that the last row read had, or nothing before the first row.
func (r *Reader) Last(names []options.FieldName) (values []record.Value) {
	for _, name := range names {
		if at := slices.Index(r.keys, string(name)); at >= 0 && at < len(r.at.Last) {
			values = append(values, r.at.Last[at])
		}
	}
	return values
}

// Beginning returns the state before the first row of the open reader's query, with the same arguments and end.
func (r *Reader) Beginning() (runner.State, error) {
	return json.Marshal(&position{Args: r.at.Args, End: r.at.End})
}
