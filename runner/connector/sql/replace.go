package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/connect/templates"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// replacer gathers the rows in a staging table, chunk by chunk, and moves them
// in the step's last transaction. The target stays the same table, so its
// grants, views and triggers do too, and no reader waits or sees it empty.
type replacer struct {
	*tableWriter
	// given is the user's staging table, if any.
	given sqldriver.TableName
	where string
	args  arguments
	// swap is what Prepare has found for Finish to do.
	swap *swap
}

func newReplacer(w *tableWriter, given sqldriver.TableName) (_ *replacer, err error) {
	r := &replacer{tableWriter: w, given: given}
	if where := w.opts.Where; where != nil {
		commands := syntaxOf(w.db).Split(where.Text)
		if len(commands) != 1 || commands[0].Words[0] == "WHERE" || !balanced(commands[0].Words) {
			return nil, errors.New("where: give one condition, without the word WHERE")
		}
		r.where = commands[0].Text
		r.args, err = compileArgs(where.Args, nil, w.env)
	}
	return r, err
}

func balanced(words []string) bool {
	depth := 0
	for i := 0; i < len(words) && depth >= 0; i++ {
		depth += strings.Count(words[i], "(") - strings.Count(words[i], ")")
	}
	return depth == 0
}

// Staging implements [runner.Finisher]. It is also the key of the count of staged rows
// in the step's context, which commits and rolls back with them.
func (r *replacer) Staging() string { return "staged:" + r.name.String() }

// columnsKey is that of the positions of the staging table's columns that are written.
func (r *replacer) columnsKey() string { return "columns:" + r.name.String() }

// Replaces implements [runner.Finisher].
func (*replacer) Replaces() bool { return true }

func (r *replacer) staged(ctx context.Context) (int64, error) {
	return runner.Get[int64](runner.StepContext(ctx), r.Staging())
}

// stagingName is the same in every attempt and visit, so each finds what the last one left.
func (r *replacer) stagingName(key runner.Key, target sqldriver.TableName) sqldriver.TableName {
	key.Visit = 0
	hash := shortHash(key.Hash()+r.name.String(), 8)
	switch {
	case r.given.Name != "":
		return r.given
	case key.Partition != "":
		return sqldriver.TableName{Schema: target.Schema, Name: partsPrefix(key) + hash}
	}
	return sqldriver.TableName{Schema: target.Schema, Name: stagingPrefix + hash}
}

func (r *replacer) Open(ctx context.Context, _ runner.State) error {
	if inPart(ctx) && r.given.Name != "" {
		return errors.New("parts cannot share a staging table; remove staging or partition")
	}
	if err := r.tableWriter.Open(ctx, nil); err != nil || r.table == nil {
		return err
	}
	s, err := r.newSwap(ctx, r.table)
	if err == nil {
		err = sqldriver.ReadOnly(ctx, r.db, func(session sqldriver.Session) error { return checkSwaps(ctx, session, s) })
	}
	if err != nil || r.bound == nil {
		return err
	}
	if err := r.openStaging(ctx); err != nil || r.where == "" {
		return err
	}
	// A mistake in the condition shows now, and not after the whole input.
	return sqldriver.ReadOnly(ctx, r.db, func(session sqldriver.Session) error { return s.checkWithin(ctx, session, r.bound.table.Name()) })
}

// openStaging turns the writer from its target to the staging table, which it makes anew unless that holds committed rows.
func (r *replacer) openStaging(ctx context.Context) error {
	name := r.stagingName(runner.ClaimFrom(ctx).Key, r.table.Name())
	rows, err := r.staged(ctx)
	if err == nil && rows == 0 && r.given.Name == "" {
		err = r.createStaging(ctx, name)
	}
	if err != nil {
		return err
	}
	staging, err := sqldriver.Of(r.db).Table(ctx, name)
	if err == nil {
		err = staging.CheckWrite()
	}
	switch {
	case sqldriver.IsNoTable(err) && r.given.Name == "":
		return errStagingGone(name)
	case err != nil:
		return fmt.Errorf("staging: %w", err)
	case sameAs(r.table.Name())(staging.Name()):
		return errors.New("staging must be another table than the target")
	}
	return r.stageIn(ctx, staging, rows)
}

func errStagingGone(name sqldriver.TableName) error {
	return failure.Errorf(failure.CheckpointLost, "the staging table %s is gone; load again with restartFrom", name)
}

// stageIn binds the writer to a table that holds some of its rows already.
func (r *replacer) stageIn(ctx context.Context, staging sqldriver.Table, rows int64) error {
	how := r.bound.writing
	how.Upsert = false
	bound, err := how.bindTo(r.db, staging, r.slots)
	var positions []int
	if err == nil {
		positions = slices.Sorted(slices.Values(mapping.Each(bound.bindings, func(b sqldriver.Binding) int { return b.Position })))
	}
	earlier, _ := runner.Get[[]int](runner.StepContext(ctx), r.columnsKey()) // Format 1 has none.
	if rows > 0 && earlier != nil && !slices.Equal(earlier, positions) {
		return failure.Errorf(failure.InputChanged, "the fields are not those of the %d rows that were loaded for %s; "+
			"load again with restartFrom", rows, r.name)
	}
	if err != nil {
		return err
	}
	r.bound = bound
	return runner.Put(runner.StepContext(ctx), r.columnsKey(), positions)
}

func (r *replacer) createStaging(ctx context.Context, name sqldriver.TableName) error {
	refused := dropTable(ctx, r.db, name)
	if refused == nil {
		refused = r.table.CreateStaging(ctx, name)
	}
	if refused == nil {
		return nil
	}
	what, syntax := "create a staging table for "+r.name.String(), syntaxOf(r.db)
	if inPart(ctx) && sqldriver.Of(r.db).Denied(refused) {
		grants, err := sqldriver.Of(r.db).Grants(ctx, name)
		return cmp.Or[error](err, &rightsError{what, refused, []string{grants.Create}})
	}
	name.Name = r.table.Name().Name + "_staging"
	create := "CREATE TABLE " + name.QuotedBy(syntax.Quote) + " " + fmt.Sprintf(syntax.Like, r.table.Name().QuotedBy(syntax.Quote))
	return nameInStaging(askAdministrator(ctx, r.db, what, refused, name, []string{create}), name)
}

// nameInStaging adds what the user must do once an administrator has made a staging table.
func nameInStaging(err error, name sqldriver.TableName) error {
	if failure.Is[*rightsError](err) {
		return fmt.Errorf("%w\nand then set staging: %s", err, name)
	}
	return err
}

func (r *replacer) Write(ctx context.Context, items []record.Record) error {
	rows, err := r.staged(ctx)
	if err == nil && rows == 0 && r.given.Name != "" && r.bound != nil {
		// Rows in a shared staging table may be another run's, which could not tell them from ours.
		staging := r.bound.table.Name().QuotedBy(r.bound.syntax.Quote)
		err = r.db.Do(ctx, func(session sqldriver.Session) error { return expectRows(ctx, session, staging, 0) })
	}
	if err == nil {
		err = r.tableWriter.Write(ctx, items)
	}
	if err != nil {
		return err
	}
	return runner.Put(runner.StepContext(ctx), r.Staging(), rows+int64(len(items)))
}

func (r *replacer) newSwap(ctx context.Context, target sqldriver.Table) (*swap, error) {
	args, err := templates.Evaluate(ctx, r.args, record.Record{})
	return &swap{
		syntax: syntaxOf(r.db), target: target, slice: sqldriver.Slice{Condition: r.where, Args: args},
		upsert: r.Overwrites(), emptiesStaging: r.given.Name != "",
	}, err
}

// swapOf returns the swap that applies what some stagers have gathered.
func (r *replacer) swapOf(ctx context.Context, all []stager) (*swap, error) {
	target, err := sqldriver.Of(r.db).Table(ctx, r.name)
	if err != nil {
		return nil, err
	}
	s, err := r.newSwap(ctx, target)
	for i := 0; i < len(all) && err == nil; i++ {
		err = r.addStaged(ctx, s, all[i], r.stagingName(all[i].key, target.Name()))
	}
	return s, err
}

func (r *replacer) addStaged(ctx context.Context, s *swap, from stager, name sqldriver.TableName) error {
	rows, err := valueIn[int64](from, r.Staging())
	if err != nil || rows == 0 {
		return err
	}
	positions, err := valueIn[[]int](from, r.columnsKey())
	if err != nil {
		return err
	}
	staging, err := sqldriver.Of(r.db).Table(ctx, name)
	if sqldriver.IsNoTable(err) {
		return errStagingGone(name)
	} else if err != nil {
		return err
	}
	how := writing{Table: r.opts.Table, Upsert: s.upsert, Keys: fieldspec.Names(r.opts.Keys)}
	for position, column := range staging.Columns() {
		if slices.Contains(positions, position) {
			how.Fields = append(how.Fields, column.Name)
		}
	}
	bound, err := how.bindTo(r.db, s.target, positions)
	if err == nil {
		s.staged = append(s.staged, stagedRows{staging.Name(), bound.bindings, rows})
	}
	return err
}

// Prepare implements [runner.Finisher].
func (r *replacer) Prepare(ctx context.Context, parts []runner.Part) error {
	if inPart(ctx) {
		return nil
	}
	all, err := stagers(ctx, r.db, parts)
	if err != nil {
		return err
	}
	rows := r.rowsOf(all)
	if err := r.checkSome(rows); err != nil {
		return err
	}
	r.swap, err = r.swapOf(ctx, all)
	if rows == 0 && r.opts.Create && sqldriver.IsNoTable(err) {
		return nil
	}
	return err
}

func (r *replacer) rowsOf(all []stager) (total int64) {
	for _, s := range all {
		rows, _ := valueIn[int64](s, r.Staging()) // Building the swap reports a count that is damaged.
		total += rows
	}
	return total
}

func (r *replacer) checkSome(rows int64) error {
	if rows == 0 && r.opts.IfNone != options.DeleteRows {
		return fmt.Errorf("there are no rows to replace those of %s with, so it was left as it is; if that is meant, set ifNone: Delete", r.name)
	}
	return nil
}

// Finish implements [runner.Finisher].
func (r *replacer) Finish(ctx context.Context) error {
	if r.swap == nil {
		return nil
	}
	return applySwaps(ctx, r.db, false, r.swap)
}

// Tidy implements [runner.Finisher]. It needs no Open, and also clears away the rows of a step that will not be finished.
func (r *replacer) Tidy(ctx context.Context) error {
	if inPart(ctx) {
		return nil
	}
	if r.given.Name != "" {
		return r.emptyGiven(ctx)
	}
	schema, err := r.dropStaging(ctx)
	if err != nil {
		return err
	}
	return dropPartsStagings(ctx, r.db, schema)
}

// dropStaging returns the schema that the table was in.
func (r *replacer) dropStaging(ctx context.Context) (string, error) {
	name := r.name
	if target, err := sqldriver.Of(r.db).Table(ctx, r.name); err == nil {
		name = target.Name()
	} else if !sqldriver.IsNoTable(err) {
		return "", err
	}
	return name.Schema, dropTable(ctx, r.db, r.stagingName(runner.ClaimFrom(ctx).Key, name))
}

// emptyGiven deletes the rows of the user's staging table only if the step's latest checkpoint accounts for them all:
// the table may have been named by mistake, or be in another run's use.
func (r *replacer) emptyGiven(ctx context.Context) error {
	row, err := r.db.Load(ctx, runner.ClaimFrom(ctx).Key)
	if err != nil {
		return err
	}
	last, stage, err := checkpoint.Decode[ledger.Position](row)
	if err != nil || stage != checkpoint.Working {
		return err
	}
	rows, err := valueIn[int64](stager{context: last.Context}, r.Staging())
	if err != nil || rows == 0 {
		return err
	}
	staging, err := sqldriver.Of(r.db).Table(ctx, r.given)
	if err != nil {
		return err
	}
	return r.db.Do(ctx, func(session sqldriver.Session) error {
		result, err := session.Exec(ctx, "DELETE FROM "+staging.Name().QuotedBy(syntaxOf(r.db).Quote), nil, nil)
		if err == nil && result.Changed != 0 && result.Changed != rows {
			return fmt.Errorf("the staging table %s has %d rows, but this step wrote %d, so it was left as it is", r.given, result.Changed, rows)
		}
		return err
	})
}
