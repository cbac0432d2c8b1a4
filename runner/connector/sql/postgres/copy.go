package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner/record"
)

const (
	binaryHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	binaryTrailer = "\xff\xff"

	retyped assertion = "tranche: a column changed its type during the load"
)

// copier loads with COPY: in the binary format if we can encode every column,
// and otherwise as text.
type copier struct {
	table     sqldriver.TableName
	statement string
	// typeCheck follows the statement, unless the transaction has passed it.
	typeCheck string
	fields    []field
	binary    bool
	// These are reused from chunk to chunk.
	buffer, scratch []byte
}

func newCopier(table sqldriver.TableName, target string, fields []field) *copier {
	c := &copier{table: table, statement: "COPY " + target + " FROM STDIN", fields: fields}
	c.binary = !slices.ContainsFunc(fields, func(f field) bool { return f.binary == nil })
	if c.binary {
		// Binary data names no types: a bigint would pass for a double precision.
		// The check follows the COPY, whose lock keeps the answer true.
		same := make([]string, len(fields))
		for i, f := range fields {
			same[i] = fmt.Sprintf("pg_typeof((NULL::%s).%s)::oid = %d", table.Quoted(), sqldriver.Quote(f.Name), f.oid)
		}
		c.statement, c.typeCheck = c.statement+" (FORMAT binary)", "; "+retyped.unless(strings.Join(same, " AND "))
	}
	return c
}

func (c *copier) Load(ctx context.Context, session sqldriver.Session, items []record.Record) error {
	tx := session.(*transaction)
	stream := &copyStream{copier: c, items: items}
	c.buffer = c.buffer[:0]
	if c.binary {
		c.buffer = append(c.buffer, binaryHeader...)
	}
	statement := c.statement
	if tx.used || tx.typesChecked != c {
		statement += c.typeCheck
	}
	_, err := tx.wire().CopyFrom(ctx, stream, statement)
	if err == nil {
		tx.typesChecked = c
	}
	refused := stream.close()
	switch {
	case refused != nil && hasCode(err, queryCanceled): // The server's echo of our own error.
		return refused
	case retyped.caused(err):
		return fmt.Errorf("table %s: a column changed its type during the load; restart the run to continue", c.table)
	}
	return c.locate(tx.Classify(err), items)
}

// copyContext reads the last line of an error's context, such as "COPY trades,
// line 3, column total", after the table's name. The words may be translated.
var copyContext = regexp.MustCompile(`^, \pL+ (\d+)(?:, \pL+ (.*))?`)

// locate adds the item and the column to a row that the server refused.
func (c *copier) locate(err error, items []record.Record) error {
	refused, isData := errors.AsType[*sqldriver.DataError](err)
	server, isServer := errors.AsType[*pgconn.PgError](err)
	if !isData || !isServer {
		return err
	}
	_, place, _ := strings.Cut(server.Where, "COPY "+c.table.Name)
	parts := copyContext.FindStringSubmatch(place)
	if parts == nil {
		return err
	}
	line, _ := strconv.Atoi(parts[1])
	if line < 1 || line > len(items) {
		return err
	}
	refused.Index = line - 1
	for _, f := range c.fields {
		if parts[2] == f.Name || strings.HasPrefix(parts[2], f.Name+": ") {
			return f.Refuse(line-1, items[line-1], refused.Err)
		}
	}
	return refused
}

func (c *copier) appendBinaryRow(b []byte, items []record.Record, index int) (_ []byte, err error) {
	b = wire.AppendUint16(b, uint16(len(c.fields)))
	for i := range c.fields {
		b, err = c.fields[i].appendSized(b, items, index)
		if err != nil {
			return b, err
		}
	}
	return b, nil
}

func (c *copier) appendTextRow(b []byte, items []record.Record, index int) (_ []byte, err error) {
	for i := range c.fields {
		var null bool
		f := &c.fields[i]
		c.scratch, null, err = f.encode(c.scratch[:0], f.text, items, index)
		if err != nil {
			return b, err
		}
		if null {
			b = append(b, `\N`...)
		}
		b = append(appendEscaped(b, c.scratch), '\t')
	}
	b[len(b)-1] = '\n'
	return b, nil
}

// copyStream encodes rows as the connection asks for them, so the server works
// on one block while the next is being encoded.
type copyStream struct {
	// mu is needed because pgx reads from a goroutine that can outlive a failed COPY.
	mu     sync.Mutex
	copier *copier
	items  []record.Record
	// next is the item to encode, and sent the part of the buffer that has been read.
	next, sent int
	err        error
}

func (s *copyStream) Read(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.copier
	if c == nil {
		return 0, io.ErrClosedPipe
	}
	if len(c.buffer)-s.sent < len(p) {
		c.buffer, s.sent = slices.Delete(c.buffer, 0, s.sent), 0
		s.err = s.fill(len(p))
		if s.err != nil {
			// Its text stays here: the protocol cannot carry every character.
			return 0, errors.New("a record does not fit its columns")
		}
	}
	if s.sent == len(c.buffer) {
		return 0, io.EOF
	}
	n := copy(p, c.buffer[s.sent:])
	s.sent += n
	return n, nil
}

func (s *copyStream) fill(size int) (err error) {
	c := s.copier
	appendRow := c.appendTextRow
	if c.binary {
		appendRow = c.appendBinaryRow
	}
	for ; s.next < len(s.items) && len(c.buffer) < size; s.next++ {
		c.buffer, err = appendRow(c.buffer, s.items, s.next)
		if err != nil {
			return err
		}
		if c.binary && s.next == len(s.items)-1 {
			c.buffer = append(c.buffer, binaryTrailer...)
		}
	}
	return nil
}

// close lets go of the items and returns the error of the one that could not be encoded.
func (s *copyStream) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.copier, s.items = nil, nil
	return s.err
}
