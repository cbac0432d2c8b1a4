package postgres

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner/record"
)

// exactSnapshot returns a session that sees just the transactions which committed before an LSN.
func (d *driver) exactSnapshot(ctx context.Context, user string) (*session, uint64, error) {
	conn, err := d.replicationConn(ctx, user)
	if err != nil {
		return nil, 0, err
	}
	defer conn.Close(context.WithoutCancel(ctx)) // The slot ends with the connection, however that ends.
	created, err := createSlot(ctx, conn, "tranche_snapshot_"+checkpoint.RandomName(), true)
	if err != nil {
		return nil, 0, err
	}
	at, err := pglogrepl.ParseLSN(created.ConsistentPoint)
	if err != nil {
		return nil, 0, err
	}
	snapshot, err := d.snapshot(ctx, "SET TRANSACTION SNAPSHOT '"+created.SnapshotName+"'; ")
	return snapshot, uint64(at), err
}

func (d *driver) snapshot(ctx context.Context, imported string) (*session, error) {
	s, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	// With row_security off, a policy that would hide rows is an error.
	err = s.script(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "+imported+
		"SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL row_security = off; "+untimed)
	if err != nil {
		s.Close(ctx)
		return nil, err
	}
	return s, nil
}

func quotedList(names []string) string {
	return strings.Join(mapping.Each(names, sqldriver.Quote), ", ")
}

func placeholders(count int) string {
	list := make([]string, count)
	for i := range list {
		list[i] = "$" + strconv.Itoa(i+1)
	}
	return strings.Join(list, ", ")
}

// keyPlaceholders names their types, which the server cannot infer for a composite one.
func keyPlaceholders(of *sqldriver.Followed, from int) string {
	list := make([]string, len(of.Key))
	for i, name := range of.Key {
		list[i] = fmt.Sprintf("CAST($%d AS %s)", from+i, columnOf(of, name).Declared)
	}
	return strings.Join(list, ", ")
}

// keyTexts spells the key among a row's values, so that the server takes it for the columns' types.
func keyTexts(of *sqldriver.Followed, values []record.Value) ([][]byte, error) {
	return mapping.Try(of.Key, func(name string) ([]byte, error) { return encodeArgument(values[slices.Index(of.Fields, name)]) })
}

// pass reads a member's rows from a snapshot, in the order of their keys.
type pass struct {
	*member
	mark *sqldriver.Member
	rows *pgconn.ResultReader
	// last is the latest row, and cancel ends the query.
	last   []record.Value
	cancel func()
}

func (s *session) beginPass(ctx context.Context, of *sqldriver.Followed, m *member, mark *sqldriver.Member) (*pass, error) {
	from := " FROM ONLY " + m.name().Quoted()
	// A table that was rewritten since the snapshot looks empty. The first statement keeps that from happening any more.
	if err := s.script(ctx, "SELECT"+from+" LIMIT 0"); err != nil {
		return nil, err
	}
	same, err := s.query(ctx, fmt.Sprintf("SELECT WHERE pg_relation_filenode(%d) = %d", m.OID, m.File))
	if err != nil {
		return nil, err
	} else if len(same) == 0 {
		return nil, errAltered
	}
	query := "SELECT " + quotedList(of.Fields) + from
	if mark.After != nil {
		query += " WHERE (" + quotedList(of.Key) + ") > (" + keyPlaceholders(of, 1) + ")"
	}
	if len(of.Key) > 0 {
		query += " ORDER BY " + quotedList(of.Key)
	}
	formats := mapping.Each(of.Fields, func(name string) int16 {
		if slices.Contains(readInBinary, columnOf(of, name).Base) {
			return pgtype.BinaryFormatCode
		}
		return pgtype.TextFormatCode
	})
	ctx, cancel := context.WithCancel(ctx)
	return &pass{member: m, mark: mark, rows: s.wire().ExecParams(ctx, query, params(mark.After...), nil, nil, formats), cancel: cancel}, nil
}

func columnOf(of *sqldriver.Followed, name string) *columnEntry {
	columns := of.Table.(*table).columns
	return &columns[slices.IndexFunc(columns, func(c columnEntry) bool { return c.Name == name })]
}

// isCopied reports whether a row's key is among those that a first copy has come to. Only the server knows their order.
func (s *session) isCopied(ctx context.Context, of *sqldriver.Followed, after []string, values []record.Value) (bool, error) {
	key, err := keyTexts(of, values)
	if err != nil {
		return false, err
	}
	query := "SELECT FROM " + typedRow(of, of.Key) + " WHERE (" + quotedList(of.Key) + ") <= (" + keyPlaceholders(of, len(key)+1) + ")"
	rows, err := s.query(ctx, query, append(key, params(after...)...)...)
	return len(rows) > 0, err
}

// typedRow is a table of one row, in which the first arguments have the types and collations of some columns.
func typedRow(of *sqldriver.Followed, columns []string) string {
	return "(SELECT " + quotedList(columns) + " FROM " + of.OwnRows() + " WHERE false UNION ALL SELECT " + placeholders(len(columns)) + ") given"
}
