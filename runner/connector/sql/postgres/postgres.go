// Package postgres is the PostgreSQL driver of package sql. It loads with COPY
// and needs no session state, so it works behind PgBouncer in transaction mode.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/sql"
)

const (
	connectTimeout = 10 * time.Second
	// silenceTimeout is how long a server may leave packets unacknowledged, on
	// top of a lock wait, during which it reads nothing.
	silenceTimeout = 30 * time.Second
	// The job bounds how many connections are in use. A full pool would make a
	// transaction wait for one that waits for it.
	maxConnections = 10_000
)

// Open returns the database at a libpq connection URL, without connecting.
// The parameter lock_timeout replaces [sqldriver.LockTimeout].
func Open(url string) (*sql.DB, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	params := config.ConnConfig.RuntimeParams
	lockTimeout, err := sqldriver.ParseLockTimeout(params["lock_timeout"])
	if err != nil {
		return nil, err
	}
	delete(params, "lock_timeout") // PgBouncer refuses it at start-up.
	params["client_encoding"] = "UTF8"
	params["application_name"] = cmp.Or(params["application_name"], "tranche")
	params["datestyle"] = cmp.Or(params["datestyle"], "ISO")

	dialer := net.Dialer{
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: 15 * time.Second, Interval: 5 * time.Second, Count: 6},
		Control:         limitSilence(lockTimeout + silenceTimeout),
	}
	config.ConnConfig.DialFunc = inBursts(dialer.DialContext)
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // A pooler loses named statements.
	config.PingTimeout = connectTimeout
	config.MaxConns, config.MinConns, config.MinIdleConns = maxConnections, 0, 0

	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, err
	}
	return sqldriver.New(&driver{pool: pool, lockTimeout: lockTimeout}), nil
}

var errInvalidURL = errors.New("invalid PostgreSQL URL: expected postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=MODE " +
	"with libpq's parameters, and any @ : / ? # % in the password percent-encoded")

// parseURL quotes nothing from a malformed URL, where any part may be the password.
func parseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("the PostgreSQL URL names a file that cannot be read: %w", file)
	}
	if err != nil {
		return nil, errInvalidURL
	}
	// An unescaped password spills into parts that connection errors print.
	printed := []string{config.ConnConfig.Host, config.ConnConfig.Database}
	for _, fallback := range config.ConnConfig.Fallbacks {
		printed = append(printed, fallback.Host)
	}
	for name := range config.ConnConfig.RuntimeParams {
		printed = append(printed, name)
	}
	for _, part := range printed {
		if strings.Contains(part, "@") && strings.Contains(url, part) {
			return nil, errInvalidURL
		}
	}
	secure(&config.ConnConfig.Config, url)
	return config, nil
}

type driver struct {
	pool        *pgxpool.Pool
	lockTimeout time.Duration
	// checkpoints is the table's name with its schema, so that a statement
	// which changes search_path cannot redirect a commit.
	checkpoints atomic.Pointer[string]
}

func (d *driver) Connect(ctx context.Context) (sqldriver.Session, error) { return d.connect(ctx) }

func (d *driver) Close() error {
	d.pool.Close()
	return nil
}

// Tx is the part of [pgx.Tx] that works inside a transaction, which the engine
// ends. It must not be kept after the function that received it returns.
type Tx interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
	CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error)
}

// Writer returns a writer whose work commits with the step's checkpoint. The
// database's errors are classified, so retry and skip apply to them.
func Writer[T any](db *sql.DB, write func(ctx context.Context, tx Tx, items []T) error) runner.Writer[T] {
	return sqldriver.WriterFunc[*transaction](db, "PostgreSQL", write)
}

// Tasklet returns a tasklet whose work commits with the step's checkpoint.
func Tasklet(db *sql.DB, run func(ctx context.Context, tx Tx) (done bool, err error)) runner.Tasklet {
	return sqldriver.TaskletFunc[*transaction](db, "PostgreSQL", run)
}

func (tx *transaction) Use(work func(Tx) error) error {
	if tx.conn == nil {
		return errClosed
	}
	tx.used = true
	return tx.Classify(work(tx.conn.Conn()))
}
