package compile

import (
	"context"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/files"
	"github.com/tranche-dev/tranche/runner/connector/sql"
)

func (b *builder) wait(field string, spec *options.WaitFor) runner.Action {
	awaited, things := files.NewAwaited(spec.Connection, spec.Path, b.env()), dryrun.Files
	if spec.Query != "" {
		row, err := using(b, spec.Connection, database, func(db *sql.DB) (runner.Awaited, error) {
			return sql.NewAwaited(db, options.Select{Query: spec.Query, Args: spec.Args}, b.env())
		})
		b.problems.Check(field, err)
		awaited, things = row, dryrun.Tables
	}
	if b.DryRun != nil {
		return lookOnce(awaited, things)
	}
	return runner.Wait{For: awaited, Timeout: spec.Timeout.Or(0), Interval: spec.Interval.Or(0)}
}

// lookOnce stands for a wait in a dry run. The later steps may lack what has not come yet.
func lookOnce(awaited runner.Awaited, things dryrun.Things) runner.Action {
	return runner.Do(func(ctx context.Context) error {
		what, err := awaited.Describe(ctx)
		if err != nil {
			return err
		}
		there, err := awaited.Look(ctx)
		switch {
		case there:
			return nil
		case runner.IsTransient(err), err != nil && notThere.MatchString(err.Error()) && dryrun.From(ctx).MayLack(things):
			what += " (" + err.Error() + ")"
		case err != nil:
			return err
		}
		dryrun.From(ctx).Withhold(things)
		runner.Note(ctx, "passed over: waiting for "+what)
		return nil
	})
}
