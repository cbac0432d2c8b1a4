package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner"
)

var errAltered = runner.Transient(errors.New("a table was altered just as the step began to read it"))

// Follow keeps one rule: the rows that have been given are as of the place's LSN. So where some are still to be copied, it takes a
// snapshot at a known LSN, gives the changes to the others up to there, and only then goes on copying. That joins a first copy to the
// log exactly, however often it is interrupted.
func (d *driver) Follow(ctx context.Context, what sqldriver.Following, from sqldriver.Place) (sqldriver.Feed, error) {
	f := &feed{driver: d, Following: what, at: from, tableOf: map[uint32]int{}, present: map[uint32]*member{}}
	f.Tables = slices.Clone(f.Tables)
	if err := f.open(ctx); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *feed) open(ctx context.Context) (err error) {
	slot, err := f.driver.slotState(ctx, f.at.Slot)
	if err == nil {
		err = cmp.Or(f.describe(ctx), slot.check(f.at))
	}
	if err != nil {
		return err
	}
	f.held, f.user = slot.held(), slot.User
	if f.conn, err = f.driver.replicationConn(ctx, f.user); err != nil { // A missing right shows before anything is made.
		return err
	}
	if f.session, err = f.driver.connect(ctx); err != nil {
		return err
	}
	if !f.Dry {
		if err := f.prepareSource(ctx, slot); err != nil {
			return err
		}
	}
	if err := f.reconcile(ctx); err != nil {
		return err
	}
	described := f.members
	if err := cmp.Or(f.findEnd(ctx), f.describe(ctx)); err != nil {
		return err
	}
	if !reflect.DeepEqual(described, f.members) { // The log before the end could hold columns that are not known.
		return errAltered
	}
	return f.beginStream(ctx)
}

// describe finds the tables' members, and refuses those that cannot be followed.
func (f *feed) describe(ctx context.Context) (err error) {
	tables := make([]sqldriver.Table, len(f.Tables))
	for i, followed := range f.Tables {
		tables[i] = followed.Table
	}
	f.members, err = f.driver.members(ctx, f.at.Slot, tables...)
	for i := range f.members {
		m := &f.members[i]
		f.present[m.OID] = m
		if !m.fits(tables[m.Root].(*table)) {
			return errAltered
		}
		err = errors.Join(err, m.check(f.Tables[m.Root], f.Mirrors))
	}
	if err != nil && !f.Dry {
		return errors.Join(err, f.driver.withdraw(ctx, f.at.Slot, f.members))
	}
	return err
}

// prepareSource makes the publication before the slot, which would find no log that it could read otherwise.
func (f *feed) prepareSource(ctx context.Context, slot slotState) (err error) {
	if err := f.driver.publish(ctx, f.at.Slot, slot.Published, f.members); err != nil {
		return err
	}
	if slot, err = f.driver.awaitFree(ctx, f.at.Slot, true); err != nil {
		return err
	}
	if err := slot.check(f.at); err != nil {
		return err
	}
	if slot.Lost {
		_, err = ask[oneText](ctx, f.driver, "SELECT pg_drop_replication_slot($1)::text", f.at.Slot)
	}
	if err == nil && (slot.Lost || !slot.Exists) {
		if _, err = createSlot(ctx, f.conn, f.at.Slot, false); err == nil {
			runner.Note(ctx, "created the slot "+f.at.Slot+", which makes the source keep its log until this step reads it")
		}
	}
	return cmp.Or(err, f.describe(ctx))
}

// reconcile compares the tables with what the place knows of them.
func (f *feed) reconcile(ctx context.Context) error {
	known := f.at.Tables
	f.at.Tables = map[string]map[uint32]*sqldriver.Member{}
	for i, followed := range f.Tables {
		if known[followed.Label] != nil {
			f.at.Tables[followed.Label] = maps.Clone(known[followed.Label])
		}
		for oid := range known[followed.Label] {
			f.tableOf[oid] = i
		}
	}
	for i, followed := range f.Tables {
		why, err := f.reconcileTable(ctx, i)
		switch {
		case err != nil:
			return err
		case why == "":
		case !f.Mirrors:
			return &sqldriver.LostError{Why: fmt.Sprintf("%s %s", followed.Name(), why)}
		default:
			f.copyAgain(ctx, i, why)
		}
	}
	for _, m := range f.members { // The log may have rows that refer to those which are yet to be copied.
		if mark := f.markOf(m.OID); mark == nil || mark.Pass == sqldriver.Insert {
			f.copyChildrenAgain(ctx, m.Root)
		}
	}
	return nil
}

// reconcileTable says why what has been given of a table no longer holds, if so.
func (f *feed) reconcileTable(ctx context.Context, index int) (why string, _ error) {
	followed := f.Tables[index]
	marks := f.at.Tables[followed.Label]
	for oid, was := range marks {
		m := f.present[oid]
		if m == nil || m.Root != index {
			if f.Mirrors || !followed.Table.(*table).Partitioned {
				return "has been replaced or has lost a partition", nil
			}
			continue
		}
		now, altered := m.mark(was.Pass, was.After), m.altered(was, f.Mirrors)
		switch {
		case now.Identity != was.Identity:
			return "has another key or has been out of the publication", nil
		case now.KeyStamp != was.KeyStamp && (now.File != was.File || was.After != nil):
			return "has had its key's columns altered", nil
		case m.labelDigest(was.Columns, was.LastLabel, true) != was.KeyLabels:
			return keyRelabeled, nil
		case len(m.Key) == 0 && (altered || was.Pass != ""):
			return "has no key by which to go on", nil
		case altered && was.Pass == sqldriver.Insert && f.Mirrors:
			return "was altered during its copy", nil
		case altered && was.Pass == sqldriver.Insert && was.After != nil:
			now = was // It is noticed again once the copy is whole.
			f.again = true
		case altered && was.Pass != sqldriver.Insert:
			runner.Note(ctx, fmt.Sprintf("the columns of %s have been altered, so each of its rows comes as an update", m.name()))
			now.Pass, now.After = sqldriver.Update, nil
		}
		marks[oid] = now
	}
	begun := slices.ContainsFunc(slices.Collect(maps.Values(marks)), func(m *sqldriver.Member) bool { return m.Pass == "" || m.After != nil })
	if !begun || !followed.Empty {
		return "", nil
	}
	rows, err := f.session.query(ctx, "SELECT 1 FROM "+followed.OwnRows()+" LIMIT 1")
	if len(rows) > 0 {
		why = "is empty in the target"
	}
	return why, err
}

// copyAgain forgets a mirrored table, and those that refer to it. They are truncated by the time their copies begin.
func (f *feed) copyAgain(ctx context.Context, index int, why string) {
	followed := f.Tables[index]
	if f.at.Tables[followed.Label] == nil {
		return
	}
	if !followed.Empty {
		runner.Note(ctx, fmt.Sprintf("%s %s, so it is copied again", followed.Name(), why))
	}
	delete(f.at.Tables, followed.Label)
	f.tidy = false
	f.copyChildrenAgain(ctx, index)
}

func (f *feed) copyChildrenAgain(ctx context.Context, index int) {
	for child := range f.Tables {
		if slices.Contains(f.Tables[child].Parents, index) {
			f.copyAgain(ctx, child, "refers to "+f.Tables[index].Name().String())
		}
	}
}

// markOf returns nil for a member of which nothing has been given.
func (f *feed) markOf(oid uint32) *sqldriver.Member {
	index, known := f.tableOf[oid]
	if !known {
		return nil
	}
	return f.at.Tables[f.Tables[index].Label][oid]
}

// mustCopy reports whether any rows are to come from a snapshot.
func (f *feed) mustCopy() bool {
	return f.at.LSN == 0 || slices.ContainsFunc(f.members, func(m member) bool {
		mark := f.at.Tables[f.Tables[m.Root].Label][m.OID]
		return mark == nil || mark.Pass != ""
	})
}

func (f *feed) findEnd(ctx context.Context) (err error) {
	if f.mustCopy() && !f.Dry {
		f.snapshot, f.end, err = f.driver.exactSnapshot(ctx, f.user)
		return err
	}
	slot, err := f.driver.slotState(ctx, f.at.Slot)
	if f.end = slot.End; err == nil && f.mustCopy() { // An exact snapshot could wait for the dry run's own transaction.
		f.snapshot, err = f.driver.snapshot(ctx, "")
	}
	return err
}

// beginStream asks for the log, unless there is none that matters.
func (f *feed) beginStream(ctx context.Context) error {
	if len(f.at.Tables) == 0 || f.at.LSN >= f.end {
		if f.endStream(); len(f.at.Tables) == 0 {
			f.at.Last, f.at.LastTime = f.at.LSN, 0
		}
		return nil
	}
	return f.startStream(ctx, f.end)
}

func (f *feed) startStream(ctx context.Context, end uint64) (err error) {
	if f.stream, err = startStream(ctx, f.conn, f.at.Slot, cmp.Or(f.at.Last, f.at.LSN), end); err != nil {
		return err
	}
	// The server passes over what the slot has been moved beyond, without a word. Now nobody else can move it.
	slot, err := f.driver.slotState(ctx, f.at.Slot)
	if err = cmp.Or(err, slot.check(f.at)); err != nil {
		return err
	}
	return f.reread(ctx, f.at.LastTime != 0 && slot.Confirmed <= f.at.Last)
}

// reread takes the stream to the place. If the slot is behind that, the log must have the last commit that was read and no other.
// Otherwise the source was restored with its slot, and has written another log since.
func (f *feed) reread(ctx context.Context, wantsLast bool) error {
	for {
		message, err := f.stream.peek(ctx)
		if err != nil {
			return err
		}
		var commit uint64
		switch message := message.(type) {
		case nil:
			commit = math.MaxUint64
		case *pglogrepl.BeginMessage:
			commit = uint64(message.FinalLSN)
			if wantsLast && commit == f.at.Last && message.CommitTime.UnixMicro() == f.at.LastTime {
				wantsLast = false
			} else if commit < f.at.LSN {
				wantsLast, commit = true, math.MaxUint64
			}
		case *pglogrepl.RelationMessage:
			f.layOut(message)
		}
		switch {
		case commit < f.at.LSN:
			_, _ = f.stream.next(ctx) // It was peeked at.
		case wantsLast:
			return &sqldriver.LostError{Why: "the log behind the slot " + f.at.Slot + " is not what has been read of it, as when the source was restored"}
		default:
			return nil
		}
	}
}
