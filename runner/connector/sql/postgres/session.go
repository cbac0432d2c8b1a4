package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
)

// cleanupTimeout bounds a rollback, after which the connection is dropped instead.
const cleanupTimeout = 5 * time.Second

// Transaction states, as the server reports them after each exchange.
const (
	stateIdle   = 'I'
	stateActive = 'T'
)

var errClosed = errors.New("the transaction is over")

type session struct {
	driver *driver
	conn   *pgxpool.Conn // Nil once closed.
	watch  *watch
	// used says that a user's SQL ran, which may have left settings or temporary tables.
	used bool
	// readOnly says that we asked for that, so it is no sign of a demoted server.
	readOnly bool

	decoder
}

func (d *driver) connect(ctx context.Context) (*session, error) {
	conn, err := d.pool.Acquire(ctx)
	if err != nil {
		return nil, classifyConnect(ctx, err)
	}
	return &session{driver: d, conn: conn}, nil
}

func (s *session) wire() *pgconn.PgConn { return s.conn.Conn().PgConn() }

func (s *session) Classify(err error) error {
	if err == nil {
		return nil
	}
	if s.readOnly && hasCode(err, readOnlySQLTransaction) {
		return fmt.Errorf("%w: %w", err, sqldriver.ErrReadOnly)
	}
	cancelled := errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
	lost := s.wire().IsClosed() && !cancelled
	if lost || hasCode(err, readOnlySQLTransaction) {
		// The idle connections lead to the same dead or demoted server.
		s.driver.pool.Reset()
	}
	return classify(s.watch.explain(err), lost)
}

func (s *session) Close(ctx context.Context) {
	if s.conn == nil {
		return
	}
	if s.watch != nil {
		s.watch.stop()
	}
	s.rollback(ctx)
	if s.used {
		// What a later step finds must not depend on whether the process was restarted.
		s.cleanUp(ctx, "DISCARD ALL")
		delete(s.wire().CustomData(), preparedKey)
	}
	s.conn.Release()
	s.conn = nil
}

func (s *session) rollback(ctx context.Context) {
	if s.wire().TxStatus() != stateIdle {
		s.cleanUp(ctx, "ROLLBACK")
	}
}

func (s *session) cleanUp(ctx context.Context, statement string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	if err := s.wire().Exec(ctx, statement).Close(); err != nil {
		_ = s.wire().Close(ctx)
	}
}

// script runs statements that have no parameters, in one round trip.
func (s *session) script(ctx context.Context, statements string) error {
	if s.conn == nil {
		return errClosed
	}
	return s.Classify(s.wire().Exec(ctx, statements).Close())
}

// query runs one statement and returns its rows as text.
func (s *session) query(ctx context.Context, statement string, params ...[]byte) ([][][]byte, error) {
	result := s.wire().ExecParams(ctx, statement, params, nil, nil, nil).Read()
	return result.Rows, s.Classify(result.Err)
}

// pipeline is statements that are sent together. An error skips the rest.
type pipeline struct {
	pgconn.Batch
	prepares prepared
}

func (p *pipeline) add(statement string, params ...[]byte) {
	p.ExecParams(statement, params, nil, nil, nil)
}

func (s *session) send(ctx context.Context, batch *pipeline) ([]*pgconn.Result, error) {
	results, err := s.wire().ExecBatch(ctx, &batch.Batch).ReadAll()
	if err == nil {
		maps.Copy(s.prepared(), batch.prepares)
	}
	return results, s.Classify(err)
}

func params(texts ...string) [][]byte {
	return mapping.Each(texts, func(text string) []byte { return []byte(text) })
}

// prepared holds the names of a connection's prepared statements, by their text.
// Planning the statements around a small chunk takes a quarter of its time.
type prepared map[string]string

const preparedKey = "tranche.prepared"

// allowPrepared takes the number of the server process that answers. A pooler tells
// its clients a number of its own, and may give each transaction another process.
func (s *session) allowPrepared(process []byte) {
	if s.prepared() == nil && string(process) == strconv.FormatUint(uint64(s.wire().PID()), 10) {
		s.wire().CustomData()[preparedKey] = prepared{}
	}
}

// prepared returns nil unless the connection keeps statements. A user's SQL may drop them.
func (s *session) prepared() prepared {
	if s.used {
		return nil
	}
	names, _ := s.wire().CustomData()[preparedKey].(prepared)
	return names
}

// addRepeated adds a statement that every chunk needs.
func (s *session) addRepeated(batch *pipeline, statement string, params ...[]byte) {
	names := s.prepared()
	if names == nil {
		batch.add(statement, params...)
		return
	}
	name, known := names[statement]
	if !known {
		// A batch that fails may or may not have prepared it, so no name is tried twice.
		name = "tranche_" + strings.ToLower(rand.Text())
		batch.add("PREPARE " + name + " AS " + statement)
		if batch.prepares == nil {
			batch.prepares = prepared{}
		}
		batch.prepares[statement] = name
	}
	batch.ExecPrepared(name, params, nil, nil)
}
