package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// tableFor returns the writer's table, once it exists and has the columns that the options ask for.
// It is nil if there are no fields to create it from, and if a dry run would have to create it.
func (w *tableWriter) tableFor(ctx context.Context, schema *record.Schema) (sqldriver.Table, error) {
	columns := mapping.Each(schema.Fields(), func(field record.Field) sqldriver.Column {
		return sqldriver.Column{Name: field.Name, Type: field.Type, Origin: field.Declared}
	})
	table, err := sqldriver.Of(w.db).Table(ctx, w.name)
	if sqldriver.IsNoTable(err) && w.opts.Create {
		if len(columns) == 0 {
			return nil, nil
		}
		table, err = w.create(ctx, columns)
	}
	if err != nil || table == nil {
		return nil, err
	}
	err = table.CheckWrite()
	if err != nil || w.opts.NewFields != options.AddFields {
		return table, err
	}
	return widen(ctx, w.db, table, columns)
}

func (w *tableWriter) create(ctx context.Context, columns []sqldriver.Column) (sqldriver.Table, error) {
	if w.Overwrites() && len(w.opts.Keys) == 0 {
		return nil, fmt.Errorf("table %s does not exist, and an upsert needs a key; name the fields of its primary key in keys", w.name)
	}
	names := namesOf(columns)
	key, err := mapping.Try(fieldspec.Names(w.opts.Keys), func(name string) (string, error) {
		position, err := findColumn(names, name)
		if err != nil {
			return "", fmt.Errorf("table %s: the key %q is not among the fields that are written%s", w.name, name, record.Suggest(name, names))
		}
		return names[position], nil
	})
	if err != nil {
		return nil, err
	}
	table, err := createTable(ctx, w.db, w.name, columns, key)
	if table != nil && err == nil {
		runner.Note(ctx, "created the table "+w.name.String())
	}
	return table, err
}

// createTable returns the table, whoever has won the race to create it.
func createTable(ctx context.Context, db *DB, name sqldriver.TableName, columns []sqldriver.Column, key []string) (sqldriver.Table, error) {
	statements, err := sqldriver.Of(db).CreateTable(ctx, name, columns, key)
	if err != nil {
		return nil, fmt.Errorf("table %s: %w", name, err)
	}
	if dry := dryrun.From(ctx); dry != nil {
		dry.Withhold(dryrun.Tables)
		dry.Statements(ctx, statements...)
		runner.Note(ctx, "would create the table "+name.String())
		return nil, nil
	}
	// Each statement can lose a race with another run, and then does nothing at the next try.
	var refused error
	for range statements {
		refused = runDDL(ctx, db, statements...)
		table, err := sqldriver.Of(db).Table(ctx, name)
		if refused == nil || !sqldriver.IsNoTable(err) {
			return table, err
		}
	}
	return nil, askAdministrator(ctx, db, "create the table "+name.String(), refused, name, statements)
}

// widen adds the columns that a table lacks.
func widen(ctx context.Context, db *DB, table sqldriver.Table, columns []sqldriver.Column) (sqldriver.Table, error) {
	name, driver := table.Name(), sqldriver.Of(db)
	columns = mapping.Each(columns, func(column sqldriver.Column) sqldriver.Column {
		column.Counter = false // It would make up numbers for the rows that are there.
		return column
	})
	for missing := absentFrom(table, columns); len(missing) > 0; {
		statements, err := driver.AddColumns(ctx, name, missing)
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", name, err)
		}
		if dry := dryrun.From(ctx); dry != nil {
			dry.Statements(ctx, statements...)
			runner.Note(ctx, fmt.Sprintf("would add %q to %s", namesOf(missing), name.Name))
			break
		}
		refused := runDDL(ctx, db, statements...)
		for i := 0; refused == nil && i < len(missing); i++ {
			runner.Note(ctx, fmt.Sprintf("added the column %q to %s", missing[i].Name, name.Name))
		}
		table, err = driver.Table(ctx, name)
		if err != nil {
			return nil, err
		}
		// Another run may have added some of them meanwhile.
		left := absentFrom(table, columns)
		if len(left) == len(missing) {
			what := fmt.Sprintf("add %q to the table %s", namesOf(missing), name)
			return nil, askAdministrator(ctx, db, what, cmp.Or(refused, errors.New("the database gave it another name")), name, statements)
		}
		missing = left
	}
	return table, nil
}

func absentFrom(table sqldriver.Table, columns []sqldriver.Column) []sqldriver.Column {
	present := map[string]bool{}
	for _, column := range table.Columns() {
		present[strings.ToLower(column.Name)] = true
	}
	return slices.DeleteFunc(slices.Clone(columns), func(column sqldriver.Column) bool { return present[strings.ToLower(column.Name)] })
}

// runDDL must not be called within a step's transaction, which MySQL would commit.
func runDDL(ctx context.Context, db *DB, statements ...string) error {
	return db.Do(ctx, func(session sqldriver.Session) error { return sqldriver.ExecAll(ctx, session, statements...) })
}

// rightsError says that the user may not run some DDL.
type rightsError struct {
	what  string
	cause error
	// script is what an administrator can run instead.
	script []string
}

func (e *rightsError) Unwrap() error { return e.cause }

func (e *rightsError) Error() string {
	return fmt.Sprintf("cannot %s: %v; have an administrator run:\n%s;", e.what, e.cause, strings.Join(e.script, ";\n"))
}

// askAdministrator explains why statements about a table were refused and, if the user lacks the right, what to ask for.
func askAdministrator(ctx context.Context, db *DB, what string, refused error, name sqldriver.TableName, statements []string) error {
	if !sqldriver.Of(db).Denied(refused) {
		return fmt.Errorf("cannot %s: %w", what, refused)
	}
	grants, err := sqldriver.Of(db).Grants(ctx, name)
	if err != nil {
		return err
	}
	return (&rightsError{what, refused, append(statements, grants.Write)}).logged(ctx)
}

// logged puts a script that a status would cut short in the log, statement by statement.
func (e *rightsError) logged(ctx context.Context) error {
	if text := e.Error(); failure.Clip(text) != text {
		for _, statement := range e.script {
			runner.Logger(ctx).ErrorContext(ctx, "for an administrator to run", "sql", strings.ReplaceAll(statement, "\n", "")+";")
		}
		return fmt.Errorf("the log has all of this script: %w", e)
	}
	return e
}
