package sql

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// maxTables is the most parts that a step can have.
const maxTables = 1000

// plannedTable is a part of a copy. It is fixed when the step begins.
type plannedTable struct {
	From sqldriver.TableName `json:"from"`
	To   sqldriver.TableName `json:"to"`
	// Key is the source's primary key, and Paged says that the table can be read in its order.
	Key   []string `json:"key,omitempty"`
	Paged bool     `json:"paged,omitempty"`
	// Omit are the columns that the target generates.
	Omit []string `json:"omit,omitempty"`
	// Linked says that a foreign key of the target ties it to a table of the copy, and Cyclic that no order satisfies its keys.
	Linked bool `json:"linked,omitempty"`
	Cyclic bool `json:"cyclic,omitempty"`
	// Absent says that a dry run has not created the target.
	Absent bool `json:"absent,omitempty"`

	source, target sqldriver.Table
	created        bool
}

// fields names the columns of the source that are copied.
func (t *plannedTable) fields(source sqldriver.Table) []string {
	return slices.DeleteFunc(namesOf(source.Columns()), func(name string) bool {
		return slices.ContainsFunc(t.Omit, func(omitted string) bool { return strings.EqualFold(omitted, name) })
	})
}

// CheckCopy finds the mistakes that show without a database.
func CheckCopy(opts options.CopyTables) error {
	if opts.From == opts.To {
		return errors.New("from and to must be different connections")
	}
	if opts.Mode == options.Changes && opts.Parallelism != 0 {
		return errors.New("parallelism does nothing with mode: Changes, which keeps the order of the source's log")
	}
	for _, text := range slices.Concat(opts.Tables, opts.Except) {
		pattern, err := sqldriver.ParseTableName(text)
		if err != nil {
			return err
		}
		if strings.ContainsAny(pattern.Schema, "*?") {
			return fmt.Errorf("%q: only a table's name can be a pattern; list each schema", text)
		}
	}
	return nil
}

func patternsOf(texts ...string) []sqldriver.TableName {
	return mapping.Each(texts, func(text string) sqldriver.TableName {
		pattern, _ := sqldriver.ParseTableName(text) // CheckCopy has passed it.
		return pattern
	})
}

func matches(pattern, name sqldriver.TableName) bool {
	return (pattern.Schema == "" || name.Schema == "" || strings.EqualFold(pattern.Schema, name.Schema)) &&
		graph.Matches(strings.ToLower(pattern.Name), strings.ToLower(name.Name))
}

// isOwn tells Tranche's tables, which belong to the database that they are in.
func isOwn(name sqldriver.TableName) bool {
	return name.Name == "tranche_checkpoints" || strings.HasPrefix(name.Name+"_", stagingPrefix)
}

// ordered lists the tables, creates those that are absent, and orders them by the target's foreign keys.
func (c *copier) ordered(ctx context.Context) ([]*plannedTable, error) {
	tables, err := c.list(ctx)
	if err == nil {
		err = c.describe(ctx, tables)
	}
	if err != nil {
		return nil, err
	}
	return order(ctx, tables)
}

func (c *copier) plan(ctx context.Context) ([]runner.Part, error) {
	tables, err := c.ordered(ctx)
	if err != nil {
		return nil, err
	}
	var linked []*swap
	for _, table := range tables {
		if table.Linked {
			linked = append(linked, &swap{target: table.target, upsert: c.upserts(table)})
		}
	}
	if err := sqldriver.ReadOnly(ctx, c.to, func(session sqldriver.Session) error { return checkSwaps(ctx, session, linked...) }); err != nil {
		return nil, err
	}
	return mapping.Try(tables, func(table *plannedTable) (runner.Part, error) {
		data, err := json.Marshal(table)
		return runner.Part{Name: table.To.String(), Data: string(data)}, err
	})
}

// list returns the tables that match. One outside the source's default schema keeps its schema, if the target has such.
func (c *copier) list(ctx context.Context) (tables []*plannedTable, _ error) {
	inDefault, err := sqldriver.Of(c.from).Tables(ctx, "")
	if err != nil {
		return nil, err
	}
	listed, taken, except := map[string][]sqldriver.TableName{"": inDefault}, map[string]sqldriver.TableName{}, patternsOf(c.opts.Except...)
	for _, pattern := range c.patterns {
		if listed[pattern.Schema] == nil {
			listed[pattern.Schema], err = sqldriver.Of(c.from).Tables(ctx, pattern.Schema)
			if err != nil {
				return nil, err
			}
		}
		all := slices.DeleteFunc(slices.Clone(listed[pattern.Schema]), isOwn)
		found := slices.DeleteFunc(slices.Clone(all), func(name sqldriver.TableName) bool { return !matches(pattern, name) })
		if len(found) == 0 {
			names := mapping.Each(all, func(name sqldriver.TableName) string { return name.Name })
			return nil, fmt.Errorf("no table of the source matches %q%s", pattern, record.Suggest(pattern.Name, names))
		}
		for _, from := range found {
			to := sqldriver.TableName{Name: from.Name}
			if syntaxOf(c.to).Schemas && !slices.Contains(inDefault, from) {
				to = from
			}
			folded := strings.ToLower(to.Quoted())
			switch other, isTaken := taken[folded]; {
			case other == from || slices.ContainsFunc(except, func(pattern sqldriver.TableName) bool { return matches(pattern, from) }):
			case isTaken:
				return nil, fmt.Errorf("%s and %s would both be copied to %s; list one of them in except", other, from, to)
			default:
				taken[folded], tables = from, append(tables, &plannedTable{From: from, To: to})
			}
		}
	}
	switch {
	case len(tables) == 0:
		return nil, errors.New("except leaves no table to copy")
	case len(tables) > maxTables:
		return nil, fmt.Errorf("%d tables match, and a step copies at most %d; share them among several steps", len(tables), maxTables)
	}
	return tables, nil
}

// describe finds each table at both ends. If the user may not create or widen some, it asks for all of them at once.
func (c *copier) describe(ctx context.Context, tables []*plannedTable) error {
	var lacking *rightsError
	created := 0
	for _, table := range tables {
		err := c.describeOne(ctx, table)
		denied, isDenied := errors.AsType[*rightsError](err)
		switch {
		case isDenied && lacking == nil:
			lacking = denied
		case isDenied:
			lacking.script = append(lacking.script, denied.script...)
		case err != nil:
			return err
		case table.created:
			created++
		}
	}
	if created > 0 {
		runner.Note(ctx, "created "+english.Plural(created, "table", ""))
	}
	if lacking != nil {
		return lacking.logged(ctx)
	}
	return nil
}

func (c *copier) describeOne(ctx context.Context, t *plannedTable) (err error) {
	t.source, err = sqldriver.Of(c.from).Table(ctx, t.From)
	if err != nil {
		return err
	}
	if err := t.source.CheckCopy(ctx); err != nil {
		return err
	}
	columns := t.source.Columns()
	if keys := t.source.Keys(); len(keys) > 0 && keys[0].Primary {
		t.Paged = !slices.ContainsFunc(keys[0].Columns, func(name string) bool { _, err := findKey(columns, name); return err != nil })
		t.Key = mapping.Each(keys[0].Columns, func(name string) string { return strings.TrimSuffix(name, sqldriver.PrefixMark) })
	}
	if log, ok := sqldriver.Of(c.from).(sqldriver.Logged); ok && c.opts.Mode == options.Changes {
		if t.Key, err = log.RowKey(ctx, t.source); err != nil {
			return err
		}
	}
	t.target, err = sqldriver.Of(c.to).Table(ctx, t.To)
	t.created = sqldriver.IsNoTable(err)
	if t.created {
		t.target, err = createTable(ctx, c.to, t.To, columns, t.Key)
	}
	if t.Absent = t.target == nil; t.Absent {
		return err
	}
	if err == nil && !t.created && !c.upserts(t) { // Rows that are hidden would stay.
		err = t.target.CheckCopy(ctx)
	}
	if err == nil {
		t.target, err = widen(ctx, c.to, t.target, columns)
	}
	if err != nil {
		return err
	}
	for _, column := range t.target.Columns() {
		if column.Generated {
			t.Omit = append(t.Omit, column.Name)
		}
	}
	return t.target.CheckWrite()
}

// order puts each table after those that it refers to, as far as that is possible.
func order(ctx context.Context, tables []*plannedTable) (ordered []*plannedTable, _ error) {
	const visiting, visited = 1, 2
	state, byName := map[*plannedTable]int{}, map[string]*plannedTable{}
	for _, table := range tables {
		if table.Absent {
			state[table], ordered = visited, append(ordered, table)
			continue
		}
		byName[strings.ToLower(table.target.Name().Quoted())] = table
	}
	var visit func(*plannedTable) error
	visit = func(table *plannedTable) error {
		if state[table] != 0 {
			table.Cyclic = table.Cyclic || state[table] == visiting
			return nil
		}
		state[table] = visiting
		parents, err := table.target.References(ctx)
		for _, name := range parents {
			if parent := byName[strings.ToLower(name.Quoted())]; parent != nil && err == nil {
				table.Linked, parent.Linked = true, true
				err = visit(parent)
			}
		}
		state[table], ordered = visited, append(ordered, table)
		return err
	}
	for _, table := range tables {
		if err := visit(table); err != nil {
			return nil, err
		}
	}
	return ordered, nil
}
