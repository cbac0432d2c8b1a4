// Package sqlite is the SQLite driver of package sql, in pure Go.
package sqlite

import (
	"context"
	dbsql "database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	_ "modernc.org/sqlite" // The database/sql driver.

	"github.com/tranche-dev/tranche/internal/connect/sqlbase"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/sql"
)

// Open returns the database in the file at path, without touching it. The file
// and its directory are created when first written to.
func Open(path string) *sql.DB { return open(path, sqldriver.LockTimeout) }

func open(path string, lockTimeout time.Duration) *sql.DB {
	return sqldriver.New(&driver{path: path, lockTimeout: lockTimeout, turn: make(chan struct{}, 1)})
}

type driver struct {
	path        string
	lockTimeout time.Duration
	// turn queues this process's writers, which SQLite would leave to poll and starve.
	turn chan struct{}

	mu   sync.Mutex
	pool *dbsql.DB
	// writing is the transaction whose turn it is.
	writing *transaction
}

func (d *driver) connect(ctx context.Context) (*session, error) {
	pool, err := d.openPool()
	if err != nil {
		return nil, d.classify(err)
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, d.classify(err)
	}
	s := &session{driver: d}
	s.Dialect, s.Conn, s.Handle, s.Classify = &dialect, conn, conn, s.classify
	return s, nil
}

func (d *driver) openPool() (*dbsql.DB, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pool != nil {
		return d.pool, nil
	}
	path, err := filepath.Abs(d.path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	// The journal mode is the file's own. Only EXTRA makes a commit durable in all of them, and on macOS only with fullfsync.
	settings := url.Values{"_txlock": {"immediate"}, "_pragma": {
		fmt.Sprintf("busy_timeout(%d)", d.lockTimeout.Milliseconds()), "foreign_keys(ON)", "synchronous(EXTRA)", "fullfsync(ON)",
	}}
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: settings.Encode()}
	d.pool, err = dbsql.Open("sqlite", address.String())
	return d.pool, err
}

func (d *driver) Connect(ctx context.Context) (sqldriver.Session, error) { return d.connect(ctx) }

func (d *driver) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pool == nil {
		return nil
	}
	return d.pool.Close()
}

var opaque = regexp.MustCompile(`^(?s:--[^\n]*|/\*.*?(?:\*/|$)|'[^']*'?|"[^"]*"?|\[[^\]]*\]?|` + "`[^`]*`?)")

func (*driver) Syntax() sqldriver.Syntax {
	return sqldriver.Syntax{
		Quote: sqldriver.Quote, Marks: "?$", ComparesRows: true, OneWriter: true,
		SuspendForeignKeys: deferForeignKeys, ResumeForeignKeys: "PRAGMA defer_foreign_keys = OFF",
		Placeholder: func(n int) string { return "?" + strconv.Itoa(n) },
		Stored:      func(column string) string { return "+" + column },
		Opaque:      func(text string) int { return len(opaque.FindString(text)) },
		OpensBody: func(tokens []string) bool {
			return tokens[0] == "CREATE" && tokens[len(tokens)-1] == "BEGIN" && slices.Contains(tokens[:min(3, len(tokens))], "TRIGGER")
		},
	}
}

// Tx is what a function may do in the engine's transaction.
type Tx = sqlbase.Tx

// Writer returns a writer whose work commits with the step's checkpoint. The
// database's errors are classified, so retry and skip apply to them.
func Writer[T any](db *sql.DB, write func(ctx context.Context, tx Tx, items []T) error) runner.Writer[T] {
	return sqldriver.WriterFunc[*transaction](db, "SQLite", write)
}

// Tasklet returns a tasklet whose work commits with the step's checkpoint.
func Tasklet(db *sql.DB, run func(ctx context.Context, tx Tx) (done bool, err error)) runner.Tasklet {
	return sqldriver.TaskletFunc[*transaction](db, "SQLite", run)
}

// absent reports whether the file does not exist. Connecting would create it.
func (d *driver) absent() bool {
	_, err := os.Stat(d.path)
	return errors.Is(err, fs.ErrNotExist)
}
