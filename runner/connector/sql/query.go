package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/runner/record"
)

// parseQuery returns the one statement in a text.
func parseQuery(s sqldriver.Syntax, text string) (sqldriver.Command, error) {
	commands := s.Split(text)
	if len(commands) != 1 {
		return sqldriver.Command{}, errors.New("query: give exactly one statement")
	}
	switch verb := commands[0].Words[0]; verb {
	case "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE":
		return sqldriver.Command{}, fmt.Errorf("query: %s would change rows outside the chunk's transaction; "+
			"select them here, and change them with a writer's statement", verb)
	}
	return commands[0], checkCommands(commands, false)
}

// selection builds a statement around a user's query. Conditions must be added
// in the order in which they are to appear, as placeholders may be positional.
type selection struct {
	db         *DB
	syntax     sqldriver.Syntax
	query      string
	args       []record.Value
	conditions []string
}

func selectFrom(db *DB, query string, args []record.Value) selection {
	return selection{db: db, syntax: syntaxOf(db), query: query, args: args}
}

func (s selection) where(condition string) selection {
	s.conditions = append(slices.Clip(s.conditions), condition)
	return s
}

// comparing keeps the rows that sort before or after a key. The operator is one of < <= > >=.
func (s selection) comparing(columns []string, operator string, key []record.Value) selection {
	s.args = slices.Clip(s.args)
	bind := func(value record.Value) string {
		s.args = append(s.args, value)
		return s.syntax.Placeholder(len(s.args))
	}
	terms := make([]string, len(key))
	if s.syntax.ComparesRows {
		for i := range key {
			terms[i] = bind(key[i])
		}
		return s.where("(" + strings.Join(columns, ", ") + ") " + operator + " (" + strings.Join(terms, ", ") + ")")
	}
	for i := range key {
		for j, equal := range key[:i] {
			terms[i] += columns[j] + " = " + bind(equal) + " AND "
		}
		strict := operator[:1]
		if i == len(key)-1 {
			strict = operator
		}
		terms[i] += columns[i] + " " + strict + " " + bind(key[i])
	}
	return s.where("(" + strings.Join(terms, " OR ") + ")")
}

// upTo is comparing with <=, in a form that an index serves but that PostgreSQL does not pair with a lower bound. It
// takes such a range in a table without statistics for a few rows, and would sort all the rest of it for each page.
func (s selection) upTo(columns []string, key []record.Value) selection {
	if len(columns) == 1 && s.syntax.ComparesRows {
		columns, key = []string{columns[0], "0"}, []record.Value{key[0], record.IntValue(0)}
	}
	return s.comparing(columns, "<=", key)
}

func (s selection) column(name string) string { return "q." + s.syntax.Quote(name) }

// stored lists columns so that their values can be bound again.
func (s selection) stored(columns []string) string {
	if s.syntax.Stored != nil {
		columns = mapping.Each(columns, s.syntax.Stored)
	}
	return strings.Join(columns, ", ")
}

// text puts the query on lines of its own, as it may end in a comment.
func (s selection) text(list, ending string) string {
	verb := "SELECT"
	if s.syntax.Sorting != "" && strings.Contains(ending, " BY ") {
		verb = s.syntax.Sorting
	}
	text := verb + " " + list + " FROM (\n" + s.query + "\n) q"
	if len(s.conditions) > 0 {
		text += " WHERE " + strings.Join(s.conditions, " AND ")
	}
	return text + " " + ending
}

func (s selection) run(ctx context.Context, list, ending string, to sqldriver.Receiver) error {
	query := s.text(list, ending)
	return sqldriver.Autocommit(ctx, s.db, func(session sqldriver.Session) error { return session.Query(ctx, query, s.args, to) })
}

// first returns the first row, or nil.
func (s selection) first(ctx context.Context, list, ending string) (row []record.Value, err error) {
	err = s.run(ctx, list, ending+" LIMIT 1", sqldriver.Receiver{Row: func(values []record.Value) error {
		row = values
		return nil
	}})
	return row, err
}

// columns costs no query on the catalog unless it is to find their origins.
func (s selection) columns(ctx context.Context, origins bool) (columns []sqldriver.Column, err error) {
	err = s.run(ctx, "*", "LIMIT 0", sqldriver.Receiver{Origins: origins, Columns: func(found []sqldriver.Column) error {
		columns = found
		return nil
	}})
	return columns, err
}

// describe returns the columns with all that a schema tells of them.
func (s selection) describe(ctx context.Context) ([]sqldriver.Column, error) {
	columns, err := s.columns(ctx, true)
	if err != nil {
		return nil, err
	}
	return columns, s.traceOrigins(ctx, columns)
}

// traceOrigins completes the origins of the query's columns, where a result tells too little.
func (s selection) traceOrigins(ctx context.Context, columns []sqldriver.Column) error {
	if tracer, ok := sqldriver.Of(s.db).(sqldriver.Tracer); ok {
		return tracer.Origins(ctx, s.query, columns)
	}
	return nil
}

// refuseNull fails if a row has NULL in one of the columns: no comparison would ever select it.
func (s selection) refuseNull(ctx context.Context, columns []string, names string) error {
	row, err := s.where("("+strings.Join(columns, " IS NULL OR ")+" IS NULL)").first(ctx, "1", "")
	if err == nil && row != nil {
		return nullKey(names)
	}
	return err
}

func nullKey(names string) error {
	return failure.BadKey("a row has NULL in the key (%s); leave such rows out of the query, or choose columns that are never NULL", names)
}

func schemaOf(columns []sqldriver.Column) (*record.Schema, error) {
	if len(columns) == 0 {
		return nil, errors.New("the query returns no columns")
	}
	fields := make([]record.Field, len(columns))
	for i, column := range columns {
		if slices.ContainsFunc(columns[:i], func(c sqldriver.Column) bool { return c.Name == column.Name }) {
			return nil, fmt.Errorf("the query has two columns named %q; rename one with AS", column.Name)
		}
		fields[i] = record.Field{Name: column.Name, Type: column.Type, Declared: column.Origin}
	}
	return record.NewSchema(fields...), nil
}

// findKey returns the position of a column by which rows can be paged.
func findKey(columns []sqldriver.Column, name string) (int, error) {
	names := namesOf(columns)
	position, err := findColumn(names, name)
	if err != nil {
		return 0, fmt.Errorf("the query has no column %q%s", name, record.Suggest(name, names))
	}
	if c := columns[position]; c.Unordered || c.Type == record.Float || c.Type == record.JSON || c.Type == record.List {
		return 0, fmt.Errorf("column %q cannot be a key, as values of its type do not compare reliably; "+
			"cast it in the query, or choose another", name)
	}
	return position, nil
}

func namesOf(columns []sqldriver.Column) []string {
	return mapping.Each(columns, func(c sqldriver.Column) string { return c.Name })
}
