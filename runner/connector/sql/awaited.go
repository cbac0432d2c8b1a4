package sql

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/connect/templates"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// awaitedRow asks a query in a read-only transaction that lasts for one look.
type awaitedRow struct {
	db    *DB
	query string
	args  arguments
}

// NewAwaited returns the first row of a query, for a [runner.Wait]. A row of nothing but
// NULL, false and zero does not count, as count(*) and EXISTS give one when they find nothing.
func NewAwaited(db *DB, opts options.Select, env connector.Env) (runner.Awaited, error) {
	query, err := parseAwaited(syntaxOf(db), opts.Query)
	if err != nil {
		return nil, err
	}
	args, err := compileArgs(opts.Args, nil, env)
	return &awaitedRow{db, query, args}, err
}

// CheckAwaited finds the mistakes in a query for [NewAwaited] that show without its database.
func CheckAwaited(query string) error {
	commands := anyDialect.Split(query)
	if len(commands) > 0 && !slices.Contains([]string{"SELECT", "WITH", "("}, commands[0].Words[0]) {
		return errNotAQuery
	}
	return nil
}

var errNotAQuery = errors.New("a wait's query must be one SELECT that neither changes nor locks rows")

func parseAwaited(syntax sqldriver.Syntax, text string) (string, error) {
	commands := syntax.Split(text)
	if len(commands) != 1 || !onlyReads(commands[0]) {
		return "", errNotAQuery
	}
	return commands[0].Text, nil
}

func (a *awaitedRow) Describe(context.Context) (string, error) {
	return "a row of " + excerpt.Clip(strings.Join(strings.Fields(a.query), " "), 120), nil
}

var errRowFound = errors.New("a row was found")

func (a *awaitedRow) Look(ctx context.Context) (found bool, _ error) {
	args, err := templates.Evaluate(ctx, a.args, record.Record{})
	if err != nil {
		return false, err
	}
	err = sqldriver.ReadOnly(ctx, a.db, func(session sqldriver.Session) error {
		return session.Query(ctx, a.query, args, sqldriver.Receiver{Row: func(row []record.Value) error {
			if found = slices.ContainsFunc(row, isSomething); found {
				return errRowFound
			}
			return nil
		}})
	})
	if found {
		return true, nil
	}
	return false, err
}

func isSomething(value record.Value) bool {
	switch {
	case value.IsNull():
		return false
	case value.Type() == record.Bool:
		return value.Text() == "true"
	case value.Type() == record.Int, value.Type() == record.Decimal, value.Type() == record.Float:
		return strings.Trim(value.Text(), "-0.") != ""
	}
	return true
}
