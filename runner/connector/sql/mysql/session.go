package mysql

import (
	"context"
	"crypto/rand"
	dbsql "database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/tranche-dev/tranche/internal/connect/sqlbase"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

type session struct {
	sqlbase.Session
	driver *driver
	// temporary says that a user's SQL may have made or dropped a temporary table.
	temporary bool
	// readOnly says that we asked for a transaction that cannot write.
	readOnly bool
	// xid is the quoted name of a dry run's XA transaction.
	xid string
	// prepared is the last query, and text what it was made from.
	prepared *dbsql.Stmt
	text     string
	// tokens are those of lexed, the last statement that had arguments.
	lexed  string
	tokens []sqldriver.Token
}

func (d *driver) connect(ctx context.Context) (*session, error) {
	conn, err := d.pool.Conn(ctx)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, runner.Transient(err)
	} else if err != nil {
		return nil, classify(err)
	}
	s := &session{driver: d}
	s.Dialect, s.Conn, s.Handle, s.Classify = &d.dialect, conn, conn, s.classify
	return s, nil
}

func (d *driver) Connect(ctx context.Context) (sqldriver.Session, error) { return d.connect(ctx) }

// startDry begins an XA transaction, in which the server refuses a procedure's COMMIT and any statement that implies one.
func (s *session) startDry(ctx context.Context) error {
	s.Dirty.Store(true)
	// MySQL allows temporary tables only without the first. The second holds back what follows a deadlock.
	if err := s.Run(ctx, "SET /*!80029 xa_detach_on_prepare = OFF, */ autocommit = 0"); err != nil {
		return err
	}
	xid := "'tranche-dry-" + rand.Text() + "'"
	err := s.Run(ctx, "XA START "+xid)
	if hasNumber(err, notSupportedYet) { // Galera has none.
		return s.Run(ctx, "START TRANSACTION")
	} else if err == nil {
		s.xid = xid
	}
	return err
}

func (s *session) classify(err error) error {
	if s.xid != "" && hasNumber(err, xaerRmfail) {
		return fmt.Errorf("a dry run cannot try SQL that commits, as some procedures do: %w", err)
	}
	if s.readOnly && hasNumber(err, readOnlyTransaction) {
		return fmt.Errorf("%w: %w", err, sqldriver.ErrReadOnly)
	}
	if hasNumber(err, optionPreventsStatement, readOnlyMode) {
		s.Dirty.Store(true) // Another connection may reach the new primary.
	}
	return classify(err)
}

func (s *session) Close(ctx context.Context) {
	s.unprepare()
	s.Session.Close(ctx)
}

func (s *session) unprepare() {
	if s.prepared != nil {
		_ = s.prepared.Close() // The server does not answer.
		s.prepared = nil
	}
}

func (s *session) Exec(
	ctx context.Context, statement string, args []record.Value, row func([]record.Value) error,
) (sqldriver.Result, error) {
	s.Dirty.Store(true)
	s.temporary = s.temporary || strings.Contains(strings.ToUpper(statement), "TEMPORARY")
	if row != nil {
		return sqldriver.Result{}, s.Query(ctx, statement, args, sqldriver.Receiver{Row: row})
	}
	statement, bound, err := s.bind(statement, args)
	if err != nil {
		return sqldriver.Result{}, err
	}
	changed, err := s.Change(ctx, statement, bound...)
	return sqldriver.Result{Changed: changed, Counted: true}, err
}

// Query prepares the statement, as only then does the server send every digit of a FLOAT.
func (s *session) Query(ctx context.Context, query string, args []record.Value, to sqldriver.Receiver) error {
	query, bound, err := s.bind(query, args)
	if err != nil {
		return err
	}
	if s.prepared == nil || s.text != query {
		s.unprepare()
		s.prepared, err = s.Conn.PrepareContext(ctx, query)
		if err != nil {
			return s.Classify(err)
		}
		s.text = query
	}
	return s.Receive(to, func() (*dbsql.Rows, error) { return s.prepared.QueryContext(ctx, bound...) })
}

// Stream reads a procedure's first result. Dropping the connection rolls back.
func (d *driver) Stream(ctx context.Context, query string, args []record.Value, to sqldriver.Receiver) error {
	s, err := d.connect(ctx)
	if err != nil {
		return err
	}
	defer s.Close(ctx)
	s.Dirty.Store(true)
	// It lasts as long as its step, so it is exempt from the limit that is meant for statements.
	if err := s.Run(ctx, "SET /*!50708 max_execution_time */ /*M! max_statement_time */ = 0"); err != nil {
		return err
	}
	if dryrun.On(ctx) {
		err = s.startDry(ctx)
	} else {
		err = s.Run(ctx, "START TRANSACTION")
	}
	if err != nil {
		return err
	}
	return s.Query(ctx, query, args, to)
}
