package neo4j

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/document"
	"github.com/tranche-dev/tranche/internal/connect/endpoint"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// Reader yields a query's rows in the order of their keys. It is a
// [runner.Stream], [runner.Weigher] and [record.Source].
type Reader struct {
	db      *DB
	options options.Neo4jReader
	env     connector.Env
	schema  *record.Schema
	keys    []int

	session neo4j.SessionWithContext
	result  neo4j.ResultWithContext
	at      position
	weight  int
}

type position struct {
	After record.Stored `json:"after,omitempty"`
	// Zones are the keys' named time zones, which Neo4j sorts equal instants by.
	Zones []string `json:"zones,omitempty"`
}

// NewReader returns a reader of a query.
func NewReader(db *DB, o options.Neo4jReader, env connector.Env) *Reader {
	return &Reader{db: db, options: o, env: env}
}

// Schema implements [record.Source].
func (r *Reader) Schema() *record.Schema { return r.schema }

// Weight implements [runner.Weigher].
func (r *Reader) Weight() int { return r.weight }

// Open implements [runner.Stream].
func (r *Reader) Open(ctx context.Context, state runner.State) error {
	r.at = position{}
	if state != nil {
		if err := json.Unmarshal(state, &r.at); err != nil {
			return runner.WithReason(runner.ReasonCheckpointLost, err)
		}
	}
	params, err := document.Params(ctx, r.env, r.options.Params, encode)
	if err != nil {
		return err
	}
	columns, err := r.db.explain(ctx, neo4j.AccessModeRead, r.options.Cypher.Cypher, params)
	if err != nil {
		return err
	}
	fields := make([]record.Field, len(columns))
	for i, column := range columns {
		fields[i], columns[i] = record.Field{Name: column, Type: record.Dynamic}, quote(column)
	}
	r.schema = record.NewSchema(fields...)
	_, r.keys, err = fieldspec.Select(r.schema, r.options.Keys)
	if err != nil {
		return fmt.Errorf("keys: %w", err)
	}
	params["trancheAfter"], err = r.at.values()
	if err != nil {
		return err
	}
	r.session = r.db.session(ctx, neo4j.AccessModeRead)
	r.result, err = r.session.Run(ctx, r.query(columns), params)
	if err != nil {
		_ = r.Close()
	}
	return classify(err)
}

func (p position) values() (values []any, err error) {
	values = make([]any, len(p.After))
	for i, key := range p.After {
		if p.Zones[i] == "" {
			values[i], err = encode(key)
		} else if zone, unknown := time.LoadLocation(p.Zones[i]); unknown == nil {
			values[i] = key.Time().In(zone)
		} else {
			err = unknown
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (r *Reader) query(columns []string) string {
	var order []string
	var later string
	for i, slot := range slices.Backward(r.keys) {
		greater := fmt.Sprintf("%s > $trancheAfter[%d]", columns[slot], i)
		order = slices.Insert(order, 0, columns[slot])
		if later != "" {
			greater += fmt.Sprintf(" OR %s = $trancheAfter[%d] AND (%s)", columns[slot], i, later)
		}
		later = greater
	}
	query := "CALL {\n" + trim(r.options.Cypher.Cypher) + "\n}\n"
	if len(r.at.After) > 0 {
		// Keys that cannot be compared must come too, for Read to refuse.
		query += "WITH * WHERE coalesce(" + later + ", true)\n"
	}
	return query + "RETURN " + strings.Join(columns, ", ") + " ORDER BY " + strings.Join(order, ", ")
}

// Read implements [runner.Reader].
func (r *Reader) Read(ctx context.Context) (record.Record, error) {
	var row, next *neo4j.Record
	if !r.result.NextRecord(ctx, &row) {
		if err := r.result.Err(); err != nil {
			return record.Record{}, classify(err)
		}
		return record.Record{}, io.EOF
	}
	at, err := r.positionOf(row)
	if err != nil {
		return record.Record{}, err
	}
	// A checkpoint between two rows that do not sort apart would lose the second.
	if r.result.PeekRecord(ctx, &next) {
		err = r.checkApart(at, next)
	} else {
		err = classify(r.result.Err())
	}
	if err != nil {
		return record.Record{}, err
	}
	item := record.Record{Schema: r.schema, Values: mapping.Each(row.Values, decode)}
	r.at, r.weight = at, item.Weight()
	return item, nil
}

func (r *Reader) positionOf(row *neo4j.Record) (position, error) {
	at := position{After: make(record.Stored, len(r.keys)), Zones: make([]string, len(r.keys))}
	for i, slot := range r.keys {
		switch key := row.Values[slot].(type) {
		case string, int64, float64, bool, neo4j.Date, neo4j.LocalDateTime:
		case time.Time:
			if name, _ := key.Zone(); name != offsetZone {
				at.Zones[i] = key.Location().String()
			}
		default:
			return at, failure.BadKey("keys: %q is null or not a string, number, boolean, date or datetime in the row %s",
				r.options.Keys[i], decode(row.Values))
		}
		at.After[i] = decode(row.Values[slot])
	}
	return at, nil
}

func (r *Reader) checkApart(at position, row *neo4j.Record) error {
	next, err := r.positionOf(row)
	if err != nil {
		return err
	}
	for i, key := range at.After {
		if other := next.After[i]; key.Type() != other.Type() || key.Type() == record.Timestamp && key.HasZone() != other.HasZone() {
			return failure.BadKey("keys: %q has values of different types, such as %s and %s; convert them in the query", r.options.Keys[i], key, other)
		}
	}
	if slices.EqualFunc(at.After, next.After, record.Value.Equal) {
		return failure.BadKey("keys: two rows have %s; add a column that tells them apart", record.ListValue(at.After))
	}
	return nil
}

// Save implements [runner.Stream].
func (r *Reader) Save(context.Context) (runner.State, error) { return json.Marshal(r.at) }

// Close implements [runner.Stream].
func (r *Reader) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), endpoint.ConnectTimeout)
	defer cancel()
	_ = r.session.Close(ctx) // It has written nothing.
	return nil
}
