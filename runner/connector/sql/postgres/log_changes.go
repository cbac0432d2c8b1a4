package postgres

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner/record"
)

// layout says where the log has a member's fields, as the member was at that point.
type layout struct {
	fields []loggedField
	// retyped says that a column had another type, and keyed that the log has the old key of each row that changes it.
	retyped, keyed bool
	// renamed says that the columns had other names, which the catalog need not show any more.
	renamed bool
}

type loggedField struct {
	*columnEntry
	// at is its place in a row of the log, or -1.
	at  int
	key bool
	// labels are set for an enum.
	labels map[string]bool
}

func (f *feed) layOut(relation *pglogrepl.RelationMessage) {
	index, known := f.tableOf[relation.RelationID]
	if !known {
		return
	}
	of, l := &f.Tables[index], &layout{keyed: true}
	for _, name := range of.Fields {
		field := loggedField{columnEntry: columnOf(of, name), key: slices.Contains(of.Key, name)}
		field.at = slices.IndexFunc(relation.Columns, func(c *pglogrepl.RelationMessageColumn) bool { return c.Name == name })
		l.retyped = l.retyped || field.at >= 0 && relation.Columns[field.at].DataType != field.OID
		l.keyed = l.keyed && (!field.key || field.at >= 0 && relation.Columns[field.at].Flags&1 != 0)
		l.fields = append(l.fields, field)
	}
	if m := f.present[relation.RelationID]; m != nil {
		l.renamed = !m.logs(mapping.Each(relation.Columns, func(c *pglogrepl.RelationMessageColumn) string { return c.Name }))
		for i := range l.fields {
			l.fields[i].labels = m.plainLabels(l.fields[i].OID)
		}
	}
	if f.layouts == nil {
		f.layouts = map[uint32]*layout{}
	}
	f.layouts[relation.RelationID] = l
}

// rowMessage is an insert, update or delete. The old row is whole, only its key, or nil.
type rowMessage struct {
	operation sqldriver.Operation
	oid       uint32
	old, row  *pglogrepl.TupleData
	oldIsKey  bool
}

func rowMessageOf(message pglogrepl.Message) rowMessage {
	switch message := message.(type) {
	case *pglogrepl.UpdateMessage:
		return rowMessage{sqldriver.Update, message.RelationID, message.OldTuple, message.NewTuple, message.OldTupleType == 'K'}
	case *pglogrepl.DeleteMessage:
		return rowMessage{sqldriver.Delete, message.RelationID, message.OldTuple, nil, message.OldTupleType == 'K'}
	case *pglogrepl.InsertMessage:
		return rowMessage{operation: sqldriver.Insert, oid: message.RelationID, row: message.Tuple}
	}
	return rowMessage{}
}

// inherit gives the new row the untouched values that the old one has, and reports whether their keys differ.
func (m rowMessage) inherit(l *layout) (moved bool) {
	for _, field := range l.fields {
		if m.old == nil || m.row == nil || field.at < 0 || m.oldIsKey && !field.key {
			continue
		}
		was, is := m.old.Columns[field.at], m.row.Columns[field.at]
		if is.DataType == pglogrepl.TupleDataTypeToast {
			*is = *was
		}
		moved = moved || field.key && !bytes.Equal(was.Data, is.Data)
	}
	return moved
}

// changesOf returns the change that a message gives, if any, and a deletion that must come first, if any.
func (f *feed) changesOf(ctx context.Context, message pglogrepl.Message) (first *sqldriver.Change, change sqldriver.Change, err error) {
	if truncate, ok := message.(*pglogrepl.TruncateMessage); ok {
		return nil, f.truncation(ctx, truncate.RelationIDs), nil
	}
	m := rowMessageOf(message)
	mark := f.markOf(m.oid)
	if mark == nil || mark.Pass == sqldriver.Insert && mark.After == nil {
		return nil, change, nil
	}
	index, l := f.tableOf[m.oid], f.layouts[m.oid]
	relabeled, inKey := l.staleLabels(m.row)
	switch of := &f.Tables[index]; {
	case inKey && !f.Mirrors:
		return nil, change, &sqldriver.LostError{Why: fmt.Sprint(of.Name(), " ", keyRelabeled)}
	case inKey:
		f.copyAgain(ctx, index, keyRelabeled)
		return nil, change, nil
	case !l.keyed && !f.Mirrors:
		return nil, change, &sqldriver.LostError{Why: fmt.Sprintf("the log has changes to %s without their key", of.Name())}
	case !l.keyed, l.retyped && f.Mirrors:
		f.copyAgain(ctx, index, "has changes from when it had other columns")
		return nil, change, nil
	case len(of.Key) == 0 && m.operation != sqldriver.Insert:
		f.copyAgain(ctx, index, "has no key to find a changed row by")
		return nil, change, nil
	case (l.renamed || relabeled) && (mark.Pass != sqldriver.Update || mark.After != nil):
		mark.Shape, f.again = "", true // The next feed takes it for altered.
	}
	change = f.decode(l, m)
	change.Table = index
	if mark.Pass == sqldriver.Insert {
		if change, err = f.confine(ctx, change, mark.After); err != nil || change.Operation == "" {
			return nil, change, err
		}
	}
	if change.Was != nil && !f.Mirrors {
		first = &sqldriver.Change{Operation: sqldriver.Delete, Table: index, Values: change.Was}
		change.Operation, change.Was = sqldriver.Insert, nil
	}
	if change.Operation != sqldriver.Delete {
		change, err = f.complete(ctx, l, change, m.operation)
	}
	return first, change, err
}

func (f *feed) decode(l *layout, m rowMessage) sqldriver.Change {
	if m.operation == sqldriver.Delete {
		return sqldriver.Change{Operation: m.operation, Values: f.values(l, m.old, m.oldIsKey)}
	}
	moved := m.inherit(l)
	change := sqldriver.Change{Operation: m.operation, Values: f.values(l, m.row, false)}
	if moved {
		change.Was = f.values(l, m.old, m.oldIsKey)
	}
	return change
}

func (f *feed) values(l *layout, row *pglogrepl.TupleData, onlyKey bool) []record.Value {
	values := f.session.slab.Take(len(l.fields))
	for i, field := range l.fields {
		switch {
		case field.at < 0 || onlyKey && !field.key || row.Columns[field.at].DataType == pglogrepl.TupleDataTypeToast:
			values[i] = record.AbsentValue()
		case row.Columns[field.at].DataType == pglogrepl.TupleDataTypeText:
			values[i] = f.session.decodeField(field.Base, false, row.Columns[field.at].Data)
		}
	}
	return values
}

// confine returns what a change does to the rows that a first copy has come to. The others will come from the snapshot.
func (f *feed) confine(ctx context.Context, change sqldriver.Change, after []string) (_ sqldriver.Change, err error) {
	of := &f.Tables[change.Table]
	is, err := f.session.isCopied(ctx, of, after, change.Values)
	was := is
	if change.Was != nil && err == nil {
		was, err = f.session.isCopied(ctx, of, after, change.Was)
	}
	switch {
	case is && !was:
		change.Operation, change.Was = sqldriver.Insert, nil
	case was && !is:
		change.Operation, change.Values, change.Was = sqldriver.Delete, change.Was, nil
	case !is:
		change = sqldriver.Change{}
	}
	return change, err
}

// truncation returns the change for the tables that have lost all their members' rows.
func (f *feed) truncation(ctx context.Context, oids []uint32) (change sqldriver.Change) {
	for i, followed := range f.Tables {
		marks, count := f.at.Tables[followed.Label], 0
		for _, oid := range oids {
			if marks[oid] != nil {
				count++
			}
		}
		switch {
		case count == 0:
		case count == len(marks):
			change.Operation, change.Tables = sqldriver.Truncate, append(change.Tables, i)
		case f.Mirrors:
			f.copyAgain(ctx, i, "has had a partition truncated")
		default:
			return sqldriver.Change{Operation: sqldriver.TruncatePart, Table: i}
		}
	}
	return change
}
