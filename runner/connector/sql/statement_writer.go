package sql

import (
	"context"
	"errors"
	"fmt"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// statementWriter runs a statement for each item.
type statementWriter struct {
	stateless
	opts   options.ItemStatement
	source record.Source
	env    connector.Env
	text   string
	args   arguments
	// mustChange makes an item that changes no row a bad one.
	mustChange bool
}

func newStatementWriter(db *DB, opts options.ItemStatement, source record.Source, env connector.Env) (Writer, error) {
	commands := db.driver.Syntax().split(opts.Text)
	if len(commands) > 1 {
		return nil, errors.New("statement: give one statement, and add a writer for each further one")
	}
	if err := errors.Join(checkCommands(commands, true), statements{{commands: commands}}.checkAtomic()); err != nil {
		return nil, fmt.Errorf("statement: %w", err)
	}
	return &statementWriter{
		stateless: stateless{db}, opts: opts, source: source, env: env, text: commands[0].text,
		mustChange: opts.IfNone == "Reject" || opts.IfNone == "" && commands[0].tokens[0] == "UPDATE",
	}, nil
}

func (w *statementWriter) Open(context.Context, runner.State) (err error) {
	if w.args, err = compileArgs(w.opts.Args, w.source.Schema(), w.env); err != nil {
		return fmt.Errorf("statement.%w", err)
	}
	return nil
}

var errNoChange = errors.New("the statement changed no row; if that is fine, set ifNone: Ignore")

func (w *statementWriter) Write(ctx context.Context, items []record.Record) (err error) {
	if len(items) == 0 {
		return nil
	}
	args := make([][]record.Value, len(items))
	for i, item := range items {
		if args[i], err = w.args.evaluate(ctx, item); runner.IsBadItem(err) {
			return runner.BadItemAt(i, err)
		} else if err != nil {
			return err
		}
	}
	return w.db.Write(ctx, func(session Session) error {
		results, err := batch(ctx, session, w.text, args, nil)
		if refused, ok := errors.AsType[*DataError](err); ok {
			refused.Index = len(results)
		}
		for i, result := range results {
			if err == nil && w.mustChange && result.Counted && result.Changed == 0 {
				return &DataError{Index: i, Err: errNoChange}
			}
		}
		return err
	})
}

// batch is [Batcher.Batch] for any session.
func batch(ctx context.Context, session Session, statement string, args [][]record.Value, row func(int, []record.Value) error) ([]Result, error) {
	if batcher, ok := session.(Batcher); ok {
		return batcher.Batch(ctx, statement, args, row)
	}
	results := make([]Result, 0, len(args))
	var each func([]record.Value) error
	if row != nil {
		each = func(values []record.Value) error { return row(len(results), values) }
	}
	for _, one := range args {
		result, err := session.Exec(ctx, statement, one, each)
		if err != nil {
			return results, err
		}
		results = append(results, result)
	}
	return results, nil
}
