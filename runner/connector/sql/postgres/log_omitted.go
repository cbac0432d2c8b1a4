package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/jackc/pglogrepl"

	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner/record"
)

// The log omits generated columns, and the large values that an update did not touch. This file finds them.

// errRewound says that the stream begins again at the feed's place.
var errRewound = errors.New("the log is read again")

// complete adds the omitted values. A mirror has the large ones already, unless the row is new to it.
func (f *feed) complete(ctx context.Context, l *layout, change sqldriver.Change, logged sqldriver.Operation) (_ sqldriver.Change, err error) {
	if !slices.ContainsFunc(change.Values, record.Value.IsAbsent) {
		return change, nil
	}
	var untouched, generated []int
	for i, field := range l.fields {
		switch {
		case !change.Values[i].IsAbsent():
		case field.at >= 0:
			untouched = append(untouched, i)
		case field.Generated:
			generated = append(generated, i)
		}
	}
	of, found := &f.Tables[change.Table], true
	if untouched != nil && (!f.Mirrors || change.Operation != logged || generated != nil) {
		if f.Doubt != nil && f.vouched == nil {
			return change, f.vouch(ctx, of)
		}
		found, err = cmp.Or(f.vouched, f.session).fillIn(ctx, of, change.Values, untouched)
	}
	switch {
	case err != nil:
	case !found && f.Mirrors:
		f.copyAgain(ctx, change.Table, "has lost a row of which the log has only a part")
		change = sqldriver.Change{}
	case !found && f.Doubt == nil && slices.ContainsFunc(untouched, func(i int) bool { return l.fields[i].NotNull }):
		change = sqldriver.Change{} // A target may refuse it, and the change that takes the row away is yet to come.
	case found && generated != nil:
		err = f.session.generate(ctx, of, change.Values, generated)
	}
	return change, err
}

// fillIn sets a row's values at some places to those that the session sees, unless the row is gone.
func (s *session) fillIn(ctx context.Context, of *sqldriver.Followed, values []record.Value, places []int) (found bool, _ error) {
	key, err := keyTexts(of, values)
	if err != nil {
		return false, err
	}
	wanted := quotedList(mapping.Each(places, func(place int) string { return of.Fields[place] }))
	query := "SELECT " + wanted + " FROM " + of.OwnRows() + " WHERE (" + quotedList(of.Key) + ") = (" + keyPlaceholders(of, 1) + ")"
	return s.selectInto(ctx, query, key, values, places)
}

// generate has the server compute a row's generated columns from its others.
func (s *session) generate(ctx context.Context, of *sqldriver.Followed, values []record.Value, places []int) error {
	var names []string
	var given []record.Value
	for i, name := range of.Fields {
		if !columnOf(of, name).Generated {
			names, given = append(names, name), append(given, values[i])
		}
	}
	args, err := mapping.Try(given, encodeArgument)
	if err != nil {
		return err
	}
	expressions := mapping.Each(places, func(place int) string {
		column := columnOf(of, of.Fields[place])
		return "CAST(" + column.Expression + " AS " + column.Declared + ")"
	})
	_, err = s.selectInto(ctx, "SELECT "+strings.Join(expressions, ", ")+" FROM "+typedRow(of, names), args, values, places)
	return err
}

func (s *session) selectInto(ctx context.Context, query string, args [][]byte, values []record.Value, places []int) (found bool, err error) {
	_, err = s.receive(s.wire().ExecParams(ctx, query, args, nil, nil, nil), func(row []record.Value) error {
		for i, place := range places {
			values[place], found = row[i], true
		}
		return nil
	})
	return found, err
}

// vouch takes a snapshot to look up untouched values in, and reads ahead in the log to make sure that it has them as they were.
func (f *feed) vouch(ctx context.Context, of *sqldriver.Followed) (err error) {
	if f.vouched, err = f.driver.snapshot(ctx, ""); err != nil {
		return err
	}
	slot, err := f.driver.slotState(ctx, f.at.Slot)
	if err == nil {
		err = f.restream(ctx, max(slot.End, f.end))
	}
	if err != nil {
		return err
	}
	outdated, err := f.findOutdated(ctx)
	if outdated && err == nil {
		err = f.Doubt(ctx, fmt.Sprintf("the log omits a large value that an update of %s did not touch, and the table no longer has it; "+
			"to have such values logged, run ALTER TABLE %s REPLICA IDENTITY FULL", of.Name(), of.Name().Quoted()))
	}
	if err == nil {
		err = f.restream(ctx, f.end)
	}
	return cmp.Or(err, errRewound)
}

func (f *feed) restream(ctx context.Context, end uint64) (err error) {
	f.hangUp()
	if _, err = f.driver.awaitFree(ctx, f.at.Slot, false); err == nil {
		f.conn, err = f.driver.replicationConn(ctx, f.user)
	}
	if err != nil {
		return err
	}
	return f.startStream(ctx, end)
}

// maxVouched bounds the memory for the rows whose values are vouched for.
const maxVouched = 500_000

// findOutdated reports whether a value that one of the feed's changes omits is replaced or removed later in the stream.
func (f *feed) findOutdated(ctx context.Context) (bool, error) {
	omitted, seed := map[uint64][]uint16{}, maphash.MakeSeed()
	var commit uint64
	var step int64
	for len(omitted) <= maxVouched {
		message, err := f.stream.next(ctx)
		switch message := message.(type) {
		case nil:
			return false, err
		case *pglogrepl.BeginMessage:
			commit, step = uint64(message.FinalLSN), 0
		case *pglogrepl.RelationMessage:
			f.layOut(message)
		case *pglogrepl.TruncateMessage:
			if step += 2; len(omitted) > 0 {
				return true, nil
			}
		case *pglogrepl.InsertMessage, *pglogrepl.UpdateMessage, *pglogrepl.DeleteMessage:
			m := rowMessageOf(message)
			l := f.layouts[m.oid]
			if step += 2; l == nil || !l.keyed || m.operation == sqldriver.Insert {
				continue
			}
			moved, lacks := m.inherit(l), m.omits()
			key := l.hashKey(seed, cmp.Or(m.old, m.row))
			if earlier := omitted[key]; earlier != nil && (moved || slices.ContainsFunc(earlier, func(at uint16) bool { return !slices.Contains(lacks, at) })) {
				return true, nil
			}
			if lacks != nil && commit < f.end && (commit != f.at.LSN || step > f.at.Given) {
				omitted[l.hashKey(seed, m.row)] = lacks
			}
		}
	}
	return true, nil
}

// omits returns the places in the new row of the values that the log leaves out.
func (m rowMessage) omits() (places []uint16) {
	for at := 0; m.row != nil && at < len(m.row.Columns); at++ {
		if m.row.Columns[at].DataType == pglogrepl.TupleDataTypeToast {
			places = append(places, uint16(at))
		}
	}
	return places
}

func (l *layout) hashKey(seed maphash.Seed, row *pglogrepl.TupleData) (sum uint64) {
	for _, field := range l.fields {
		if field.key {
			sum = 31*sum + maphash.Bytes(seed, row.Columns[field.at].Data)
		}
	}
	return sum
}
