package sqlite

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

const (
	findDefinition = `SELECT sql FROM sqlite_schema WHERE type = 'table' AND name = ?1 COLLATE NOCASE AND sql LIKE 'CREATE TABLE%'`
	findDependent  = `SELECT s.name FROM sqlite_schema s, pragma_foreign_key_list(s.name) k
WHERE s.type = 'table' AND k."table" = ?1 COLLATE NOCASE
  AND k.on_delete IN ('CASCADE', 'SET NULL', 'SET DEFAULT')`
)

func (t *table) CheckReplace(ctx context.Context, session sqldriver.Session, emptied []sqldriver.Table) error {
	if _, err := t.definition(ctx, session); err != nil {
		return err
	}
	rows, err := sqldriver.Rows(ctx, session, findDependent, record.StringValue(t.name.Name))
	for _, row := range rows {
		if !slices.ContainsFunc(emptied, func(other sqldriver.Table) bool { return strings.EqualFold(other.Name().Name, row[0].Text()) }) {
			return &sqldriver.CascadeError{Target: t.name, Dependent: row[0].Text()}
		}
	}
	return err
}

func (t *table) definition(ctx context.Context, session sqldriver.Session) (string, error) {
	rows, err := sqldriver.Rows(ctx, session, findDefinition, record.StringValue(t.name.Name))
	if err != nil {
		return "", err
	}
	if len(rows) == 0 {
		return "", fmt.Errorf("%s is not an ordinary table, so its rows cannot be replaced", t.name)
	}
	return rows[0][0].Text(), nil
}

func (*table) Replacement(_ sqldriver.TableName, bindings []sqldriver.Binding, _ sqldriver.Slice) sqldriver.Replacement {
	return sqldriver.Replacement{OnConflict: sqldriver.OnConflict(bindings)}
}

func (*table) Conceal(context.Context, sqldriver.TableName) error       { return nil }
func (*table) AdvanceCounters(context.Context, sqldriver.Session) error { return nil }

const deferForeignKeys = "PRAGMA defer_foreign_keys = ON"

// Together leaves the foreign keys to the commit.
func (*driver) Together(ctx context.Context, session sqldriver.Session, _ []sqldriver.Table, deletes, inserts []string) error {
	return sqldriver.ExecAll(ctx, session, slices.Concat([]string{deferForeignKeys}, deletes, inserts)...)
}

const (
	quotedName = `"(?:[^"]|"")*"|'(?:[^']|'')*'|\[[^\]]*\]|` + "`(?:[^`]|``)*`"
	comment    = `--[^\n]*|/\*.*?\*/`
	nameList   = `\((?:` + quotedName + `|[^)])*\)`
)

var (
	// createTable is a stored definition up to its list of columns.
	createTable   = regexp.MustCompile(`^CREATE TABLE (?:` + quotedName + `|[^(])+`)
	quotedOrNoted = regexp.MustCompile(`(?s)` + quotedName + `|` + comment)
	// foreignKey captures the parent's name. It also matches quoted text, so as to pass over it.
	foreignKey = regexp.MustCompile(`(?is)` + quotedName + `|(?:\bFOREIGN\s+KEY\s*` + nameList + `\s*)?` +
		`\bREFERENCES\b\s*(` + quotedName + `|[^\s(),]+)(?:\s*` + nameList + `)?` +
		`(?:\s*ON\s+\w+\s+(?:SET\s+|NO\s+)?\w+|\s*MATCH\s+\w+)*(?:\s*(?:NOT\s+)?DEFERRABLE(?:\s+INITIALLY\s+\w+)?)?`)
)

// stagingDefinition renames a table's definition, and drops its foreign keys: they would tie the new rows to
// old ones that may be replaced with them.
func stagingDefinition(definition string, staging sqldriver.TableName) string {
	definition = quotedOrNoted.ReplaceAllStringFunc(definition, func(text string) string {
		if text[0] == '-' || text[0] == '/' {
			return " "
		}
		return text
	})
	definition = foreignKey.ReplaceAllStringFunc(definition, func(text string) string {
		if parent := foreignKey.FindStringSubmatch(text)[1]; parent != "" {
			return "CONSTRAINT dropped " // A name alone is a constraint wherever one may stand.
		}
		return text
	})
	return createTable.ReplaceAllLiteralString(definition, "CREATE TABLE "+staging.Quoted()+" ")
}

// CreateStaging repeats the table's own definition, as SQLite has no LIKE.
func (t *table) CreateStaging(ctx context.Context, name sqldriver.TableName) error {
	tx, err := t.driver.begin(ctx, runner.Claim{}, false)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)
	definition, err := t.definition(ctx, tx)
	if err != nil {
		return err
	}
	statements := []string{stagingDefinition(definition, name)}
	for i, key := range t.keys {
		if !key.Primary {
			columns := strings.Join(mapping.Each(key.Columns, sqldriver.Quote), ", ")
			statements = append(statements, fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s)",
				sqldriver.Quote(name.Name+"_"+strconv.Itoa(i)), sqldriver.Quote(name.Name), columns))
		}
	}
	if err := sqldriver.ExecAll(ctx, tx, statements...); err != nil {
		return err
	}
	return tx.Commit(ctx, nil)
}
