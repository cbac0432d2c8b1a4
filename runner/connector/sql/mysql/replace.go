package mysql

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner/record"
)

const (
	// These take the schema and the table's name.
	isView = `SELECT 1 FROM information_schema.tables WHERE table_schema = ? AND table_name = ? AND table_type = 'VIEW'`
	// To a user who may only read a table, MariaDB shows its keys but not their rules.
	findRules = `SELECT constraint_schema, table_name, constraint_name, delete_rule FROM information_schema.referential_constraints
WHERE unique_constraint_schema = ? AND referenced_table_name = ?`
	findReferences = `SELECT table_schema, table_name, constraint_name FROM information_schema.key_column_usage
WHERE referenced_table_schema = ? AND referenced_table_name = ?`
)

func (t *table) CheckReplace(ctx context.Context, session sqldriver.Session, emptied []sqldriver.Table) error {
	tx := session.(*transaction)
	views, err := tx.Rows(ctx, isView, t.name.Schema, t.name.Name)
	if err != nil {
		return err
	}
	if len(views) > 0 {
		return fmt.Errorf("%s is a view, so what deleting its rows would change is not known; name the table behind it", t.name)
	}
	// Only a user with a right on the whole database is told that a table is absent, and is shown the keys of all its tables.
	_, err = tx.Rows(ctx, "SHOW CREATE TABLE "+quote(t.name.Schema)+".tranche_no_such_table")
	if hasNumber(err, tableaccessDenied) {
		return t.hiddenKeys(ctx, tx, t.name.Schema)
	} else if err != nil && !hasNumber(err, noSuchTable) {
		return err
	}
	return t.checkKeys(ctx, tx, emptied)
}

func (t *table) checkKeys(ctx context.Context, tx *transaction, emptied []sqldriver.Table) error {
	rules, err := tx.Rows(ctx, findRules, t.name.Schema, t.name.Name)
	if err != nil {
		return err
	}
	references, err := tx.Rows(ctx, findReferences, t.name.Schema, t.name.Name)
	for _, key := range slices.Concat(rules, references) {
		dependent := nameOf(key)
		at := slices.IndexFunc(rules, func(rule []record.Value) bool {
			return slices.EqualFunc(rule[:3], key[:3], func(a, b record.Value) bool { return textOf(a) == textOf(b) })
		})
		switch {
		case slices.ContainsFunc(emptied, func(other sqldriver.Table) bool { return other.Name() == dependent }):
		case at < 0:
			return t.hiddenKeys(ctx, tx, dependent.Schema)
		case textOf(rules[at][3]) != "RESTRICT" && textOf(rules[at][3]) != "NO ACTION":
			return &sqldriver.CascadeError{Target: t.name, Dependent: dependent.String()}
		}
	}
	return err
}

func (t *table) hiddenKeys(ctx context.Context, tx *transaction, schema string) error {
	account, err := tx.account(ctx)
	if err != nil {
		return err
	}
	return fmt.Errorf("the user may not see whether a foreign key would pass the deletion of the rows of %s on to another table; "+
		"use mode: Upsert, or have an administrator run: GRANT REFERENCES ON %s.* TO %s", t.name, quote(schema), account)
}

func (t *table) CreateStaging(ctx context.Context, name sqldriver.TableName) error {
	s, err := t.driver.connect(ctx)
	if err != nil {
		return err
	}
	defer s.Close(ctx)
	// A grant on the target alone does not reach this table, and one on the database reaches both.
	return s.Run(ctx, "CREATE TABLE "+name.QuotedBy(quote)+" LIKE "+t.name.QuotedBy(quote))
}

func (*table) Conceal(context.Context, sqldriver.TableName) error       { return nil }
func (*table) AdvanceCounters(context.Context, sqldriver.Session) error { return nil }

// Replacement guards the tables of databases that the user cannot see. A row that is about to come back with the same
// keys is deleted behind the back of foreign keys, so that whatever refers to it stays.
func (t *table) Replacement(staging sqldriver.TableName, bindings []sqldriver.Binding, slice sqldriver.Slice) sqldriver.Replacement {
	how, target := sqldriver.Replacement{Latest: " LOCK IN SHARE MODE", OnConflict: t.onDuplicate(bindings)}, t.name.QuotedBy(quote)
	// The staged columns get other names, so that those in the slice's condition are the target's.
	var renamed, same []string
	for i, name := range t.indexed {
		if !slices.ContainsFunc(bindings, func(b sqldriver.Binding) bool { return strings.EqualFold(b.Name, name) }) {
			return how
		}
		renamed = append(renamed, fmt.Sprintf("%s AS tranche_%d", quote(name), i))
		same = append(same, fmt.Sprintf("tranche_%d <=> %s.%s", i, target, quote(name)))
	}
	if len(t.keys) == 0 || !t.keys[0].Primary || len(same) == 0 { // Only then is the join sure to be quick.
		return how
	}
	returning := "DELETE " + target + " FROM (SELECT " + strings.Join(renamed, ", ") + " FROM " + staging.QuotedBy(quote) +
		") staged STRAIGHT_JOIN " + target + " ON " + strings.Join(same, " AND ") + slice.Where()
	how.BeforeDelete = func(ctx context.Context, session sqldriver.Session) error {
		if err := sqldriver.ExecAll(ctx, session, suspendForeignKeys); err != nil {
			return err
		}
		_, err := session.Exec(ctx, returning, slice.Args, nil)
		return cmp.Or(err, sqldriver.ExecAll(ctx, session, resumeForeignKeys))
	}
	return how
}
