package sql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/connect/bookmark"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/inherit"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// mirror is the reader of a copy that follows its source's log. All tables share one order, so the copy is not split into parts.
type mirror struct {
	follower
	copier *copier
	tables []*mirrored
	// begun is set once a change was read, which may be on its way to a table that looks empty.
	begun bool
}

// mirrored is a table of the target, as one plan has found it.
type mirrored struct {
	*plannedTable
	schema *record.Schema
	// keys are the slots of the key. A table without one, or that a dry run has not made, has no upserts or no inserts either.
	keys             []int
	inserts, upserts *boundTable
	// ordered says that constraints tie its rows to others, so changes must come in the source's order.
	ordered bool
}

// change is an item of a mirror.
type change struct {
	sqldriver.Change
	tables []*mirrored
}

// Weight implements [runner.Weigher].
func (c change) Weight() int {
	const own = 250 // With its entry in a batch.
	return own + record.Record{Values: c.Values}.Weight() + record.Record{Values: c.Was}.Weight()
}

func newMirror(c *copier, owner string) (_ runner.Action, err error) {
	m := &mirror{copier: c}
	m.follower = follower{
		Keeper: bookmark.New[sqldriver.Place](nil, connector.Ends{}, connector.Env{}), owner: owner, plan: m.describe, recover: refuseLoss,
	}
	m.log, err = logOf(c.from)
	return runner.Copy[change](m, &mirrorWriter{stateless: c.stateless}).Overlap(), err
}

func refuseLoss(ctx context.Context, lost *sqldriver.LostError) error {
	return failure.Errorf(failure.CheckpointLost, "%v, so changes may be missing; copy the tables again with restartFrom: %s",
		lost, runner.StepFrom(ctx).Name)
}

// Inherit implements [runner.Heir]. The target may hold the changes of a visit that restartFrom has discarded,
// so after that only the slot's name still counts.
func (m *mirror) Inherit(ctx context.Context, memory, last runner.State) (runner.State, error) {
	inherited, err := m.Keeper.Inherit(ctx, memory, last)
	if err != nil || !inherit.Restarted(ctx) && (runner.StepFrom(ctx).Visit == 1 || last != nil) {
		return inherited, err
	}
	was, err := m.Restore(ctx, nil)
	if err == nil {
		inherited, err = m.State(sqldriver.Place{Slot: was.Slot})
	}
	if err != nil {
		return nil, err
	}
	return m.Keeper.Inherit(ctx, inherited, nil)
}

// describe finds the tables, and creates and widens their copies.
func (m *mirror) describe(ctx context.Context) (following sqldriver.Following, _ error) {
	planned, err := m.copier.ordered(ctx)
	if err != nil {
		return following, err
	}
	following.Mirrors = true
	tables, places := make([]*mirrored, len(planned)), map[string]int{}
	for i, table := range planned {
		followed := sqldriver.Followed{Table: table.source, Label: table.To.String(), Fields: table.fields(table.source), Key: table.Key}
		if tables[i], err = m.bind(table, followed.Fields); err != nil {
			return following, err
		}
		if followed.Empty = table.created || table.Absent; !followed.Empty && !m.begun {
			followed.Empty, err = sqldriver.Of(m.copier.to).Empty(ctx, table.To)
		}
		if table.Linked && err == nil {
			places[strings.ToLower(table.target.Name().Quoted())] = i
			followed.Parents, err = parentsAmong(ctx, table.target, places)
		}
		if err != nil {
			return following, err
		}
		following.Tables = append(following.Tables, followed)
	}
	m.tables = tables
	return following, nil
}

func parentsAmong(ctx context.Context, table sqldriver.Table, places map[string]int) (parents []int, _ error) {
	names, err := table.References(ctx)
	for _, name := range names {
		if at, copied := places[strings.ToLower(name.Quoted())]; copied {
			parents = append(parents, at)
		}
	}
	return parents, err
}

func (m *mirror) bind(table *plannedTable, fields []string) (t *mirrored, err error) {
	if table.Cyclic {
		return nil, fmt.Errorf("the foreign keys of %s lead back to it in the target, so no order of its rows satisfies them while it is copied; "+
			"drop one of them there, as the source enforces it", table.To)
	}
	t = &mirrored{plannedTable: table}
	columns, slots := make([]record.Field, len(fields)), []int{}
	how := writing{Table: table.To.String(), Keys: table.Key}
	for slot, name := range fields {
		columns[slot].Name = name
		if slices.Contains(table.Key, name) {
			t.keys = append(t.keys, slot)
		}
		if !table.Absent && len(absentFrom(table.target, []sqldriver.Column{{Name: name}})) == 0 { // A dry run adds none.
			how.Fields, slots = append(how.Fields, name), append(slots, slot)
		}
	}
	t.schema = record.NewSchema(columns...)
	switch {
	case len(t.keys) < len(table.Key):
		return nil, fmt.Errorf("the target generates a column of the key of %s, so it cannot be given the source's", table.To)
	case table.Absent:
		return t, nil
	}
	t.ordered = table.Linked || len(table.target.Keys()) > 1
	t.inserts, err = how.bindTo(m.copier.to, table.target, slots)
	if how.Upsert = true; err == nil && len(t.keys) > 0 {
		t.upserts, err = how.bindTo(m.copier.to, table.target, slots)
	}
	return t, err
}

func (m *mirror) Read(ctx context.Context) (change, error) {
	next, err := m.next(ctx)
	m.begun = m.begun || err == nil
	return change{next, m.tables}, err
}

// Archive also moves the target's sequences on, so that the copy can take over.
func (m *mirror) Archive(ctx context.Context, state runner.State) error {
	err := m.copier.to.Do(ctx, func(session sqldriver.Session) error {
		for _, table := range m.tables {
			if err := table.target.AdvanceCounters(ctx, session); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return m.follower.Archive(ctx, state)
}
