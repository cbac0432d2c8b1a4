package sql

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/partition"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// copier copies tables, each as a part of its step. A table shows when its part ends, but those that foreign keys link
// change together in the step's last transaction, for which the copier is the writer of the whole.
type copier struct {
	stateless
	from, to *DB
	opts     options.CopyTables
	patterns []sqldriver.TableName

	// These are what Prepare has found for Finish.
	linked []*swap
	cyclic bool
}

// NewCopy returns the action of a step that copies tables from one database to another.
// Owner is as for [NewChangesReader], and matters only in the mode Changes.
func NewCopy(from, to *DB, opts options.CopyTables, owner string) (runner.Action, error) {
	if err := CheckCopy(opts); err != nil {
		return nil, err
	}
	if from == to {
		return nil, errors.New("from and to are the same database")
	}
	c := &copier{stateless: stateless{to}, from: from, to: to, opts: opts, patterns: patternsOf(opts.Tables...)}
	if len(opts.Tables) == 0 {
		c.patterns = patternsOf("*")
	}
	if opts.Mode == options.Changes {
		return newMirror(c, owner)
	}
	if syntaxOf(to).OneWriter {
		opts.Parallelism = 1
	}
	return runner.Partition(runner.Partitioning{Plan: c.plan, Work: c.work, Verify: c.verify, Parallelism: int(opts.Parallelism)}), nil
}

func (c *copier) work(part runner.Part) (runner.PartWork, error) {
	reader := &tableReader{Reader: &Reader{db: c.from}}
	if part.Name == "" {
		return runner.PartWork{Do: runner.Copy[record.Record](reader, c)}, nil
	}
	err := json.Unmarshal([]byte(part.Data), &reader.table)
	if sqldriver.IsDry(c.to) {
		return runner.PartWork{Do: runner.Copy(reader, c.trialOf(&reader.table, reader))}, err
	}
	return runner.PartWork{Do: runner.Copy[record.Record](reader, c.writerOf(&reader.table, reader)).Overlap()}, err
}

// verify refuses to resume once a table that was filled has been emptied or dropped.
func (c *copier) verify(ctx context.Context, part runner.Part, _ []byte) error {
	var table plannedTable
	if err := json.Unmarshal([]byte(part.Data), &table); err != nil {
		return err
	}
	empty, err := sqldriver.Of(c.to).Empty(ctx, table.To)
	if empty {
		return errCopyGone(table.To)
	}
	return err
}

func errCopyGone(table sqldriver.TableName) error {
	return failure.Errorf(failure.CheckpointLost, "the table %s has been emptied or dropped since the copy began; "+
		"copy again with restartFrom", table)
}

// upserts is false for a table without a key, whose rows can only be replaced.
func (c *copier) upserts(table *plannedTable) bool {
	return c.opts.Mode == options.Upsert && len(table.Key) > 0
}

func (c *copier) writerOf(table *plannedTable, source record.Source) *copyWriter {
	opts := options.SQLWriter{Table: table.To.String(), Mode: options.Replace}
	if c.upserts(table) {
		opts.Mode, opts.Keys = options.Upsert, mapping.Each(table.Key, func(name string) options.FieldName { return options.FieldName(name) })
	}
	w := &tableWriter{stateless: c.stateless, name: table.To, opts: opts, source: source}
	return &copyWriter{replacer: &replacer{tableWriter: w}, linked: table.Linked}
}

func (*copier) Staging() string { return "linked tables" }
func (*copier) Replaces() bool  { return true }

func (*copier) Write(context.Context, []record.Record) error {
	return errors.New("only the parts of a copy write")
}

func (c *copier) Prepare(ctx context.Context, parts []runner.Part) error {
	all, err := stagers(ctx, c.to, parts)
	if err != nil {
		return err
	}
	c.linked, c.cyclic = nil, false
	for i, part := range parts {
		var table plannedTable
		if err := json.Unmarshal([]byte(part.Data), &table); err != nil {
			return err
		}
		note := part.Name + ": " + humanize.Comma(all[i].written) + " " + english.PluralWord(int(all[i].written), "row", "")
		if c.opts.Mode == options.Upsert && !c.upserts(&table) {
			note += ", in the place of the old ones, as it has no primary key"
		}
		if table.Linked && sqldriver.IsDry(c.to) {
			note += ", which are not tried, as foreign keys link the table to others"
		}
		runner.Note(ctx, note)
		if !table.Linked || sqldriver.IsDry(c.to) {
			continue
		}
		s, err := c.writerOf(&table, nil).swapOf(ctx, all[i:i+1])
		if err != nil {
			return err
		}
		s.copies, c.linked, c.cyclic = true, append(c.linked, s), c.cyclic || table.Cyclic
	}
	return nil
}

func (c *copier) Finish(ctx context.Context) error {
	return applySwaps(ctx, c.to, c.cyclic, c.linked...)
}

func (c *copier) Tidy(ctx context.Context) error {
	if sqldriver.IsDry(c.to) {
		return nil
	}
	schemas := map[string]bool{"": true}
	for _, pattern := range c.patterns {
		if syntaxOf(c.to).Schemas {
			schemas[pattern.Schema] = true
		}
	}
	for schema := range schemas {
		if err := dropPartsStagings(ctx, c.to, schema); err != nil {
			return err
		}
	}
	return nil
}

// tableReader reads all the columns that a table has when it is opened.
type tableReader struct {
	*Reader
	table plannedTable
}

func (r *tableReader) Open(ctx context.Context, state runner.State) error {
	source, err := sqldriver.Of(r.db).Table(ctx, r.table.From)
	if err != nil {
		return err
	}
	if err := source.CheckCopy(ctx); err != nil {
		return err
	}
	r.query = selectOf(r.db, source, r.table.fields(source))
	if r.table.Paged {
		r.keys = r.table.Key
	}
	if err := r.Reader.Open(ctx, state); err != nil {
		return err
	}
	if paged, ok := r.rows.(*pages); ok {
		paged.bytes /= copyShare
	}
	return nil
}

// copyShare divides the memory for each table's pages and chunks, since several tables are under way at once.
const copyShare = 3

// Weight implements [runner.Weigher].
func (r *tableReader) Weight() int { return copyShare * r.Reader.Weight() }

// copyWriter writes one table of a copy. A target that is empty, and is linked to no other, has nothing
// to lose and is its own staging table.
type copyWriter struct {
	*replacer
	linked bool
}

// directKey is set in the context of a part that writes straight to its target.
const directKey = "direct"

func isDirect(ctx context.Context) bool {
	_, direct := runner.StepContext(ctx).Lookup(directKey)
	return direct
}

func (w *copyWriter) Open(ctx context.Context, _ runner.State) error {
	rows, err := w.staged(ctx)
	if err == nil {
		err = w.tableWriter.Open(ctx, nil)
	}
	if sqldriver.IsNoTable(err) {
		return errCopyGone(w.name)
	}
	direct := isDirect(ctx)
	if err == nil && rows == 0 && !w.linked {
		direct, err = sqldriver.Of(w.db).Empty(ctx, w.table.Name())
	}
	if err != nil {
		return err
	}
	if !direct {
		return cmp.Or(runner.Put[*bool](runner.StepContext(ctx), directKey, nil), w.openStaging(ctx))
	}
	if rows > 0 { // Another run may have filled the table since.
		if err := w.db.Do(ctx, func(session sqldriver.Session) error { return w.countDirect(ctx, session) }); err != nil {
			return err
		}
	}
	return cmp.Or(runner.Put(runner.StepContext(ctx), directKey, true), w.stageIn(ctx, w.table, rows))
}

// Write marks a table that will have rows once its part has completed, for [copier.verify].
func (w *copyWriter) Write(ctx context.Context, items []record.Record) error {
	if err := w.replacer.Write(ctx, items); err != nil || w.linked || len(items) == 0 {
		return err
	}
	return runner.Put(runner.StepContext(ctx), partition.MarkKey, []byte{1})
}

func (w *copyWriter) countDirect(ctx context.Context, session sqldriver.Session) error {
	rows, err := w.staged(ctx)
	if err != nil {
		return err
	}
	return expectRows(ctx, session, w.table.OwnRows(), rows)
}

func (w *copyWriter) Prepare(ctx context.Context, _ []runner.Part) (err error) {
	if w.linked || isDirect(ctx) {
		return nil
	}
	own, err := stagers(ctx, w.db, nil)
	if err == nil {
		w.swap, err = w.swapOf(ctx, own)
	}
	if err == nil {
		w.swap.copies = true
	}
	return err
}

func (w *copyWriter) Finish(ctx context.Context) error {
	if !isDirect(ctx) {
		return w.replacer.Finish(ctx)
	}
	return w.db.Do(ctx, func(session sqldriver.Session) error {
		if err := w.countDirect(ctx, session); err != nil {
			return err
		}
		return w.table.AdvanceCounters(ctx, session)
	})
}

func (w *copyWriter) Tidy(ctx context.Context) error {
	if w.linked || isDirect(ctx) {
		return nil
	}
	_, err := w.dropStaging(ctx)
	return err
}
