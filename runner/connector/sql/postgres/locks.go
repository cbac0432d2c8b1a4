package postgres

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/tranche-dev/tranche/runner"
)

// tag names an attempt's transactions on one key in pg_stat_activity, as
// "tranche KEY ATTEMPT HOLDER SCHEMA". That fits application_name's 63 bytes.
type tag struct {
	key     string
	attempt int64
	holder  string
}

// schemaTag keeps apart the same job in two schemas of one database.
const schemaTag = `' ' || left(encode(sha256(convert_to(coalesce(current_schema(), ''), 'UTF8')), 'hex'), 6)`

func tagOf(claim runner.Claim) tag {
	if claim.Attempt.Holder == "" {
		claim.Attempt.Holder = rand.Text()
	}
	holder := sha256.Sum256([]byte(claim.Attempt.Holder))
	return tag{key: claim.Key.Hash(), attempt: claim.Attempt.Number, holder: fmt.Sprintf("%x", holder[:3])}
}

func (t tag) working() string { return fmt.Sprintf("tranche %s %d %s", t.key, t.attempt, t.holder) }

// claiming names a claim, which no eviction matches.
func (t tag) claiming() string { return fmt.Sprintf("tranche %s claim %s", t.key, t.holder) }

// The settings last for one transaction. A commit that the server may forget
// would leave the ledger ahead of the data, so commits always reach the disk.
const configure = `SELECT set_config('lock_timeout', $1, true),
  CASE WHEN $2 <> '' THEN set_config('application_name', $2 || ` + schemaTag + `, true) END,
  CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'local', true) END`

func (s *session) configure(batch *pipeline, name string) {
	s.addRepeated(batch, configure, params(strconv.FormatInt(s.driver.lockTimeout.Milliseconds(), 10), name)...)
}

func (s *session) limitWaits(batch *pipeline, timeout time.Duration) {
	s.addRepeated(batch, "SELECT set_config('lock_timeout', $1, true)", strconv.AppendInt(nil, timeout.Milliseconds(), 10))
}

const evict = `SELECT pg_terminate_backend(pid) FROM pg_catalog.pg_stat_activity
WHERE datname = current_database()
  AND (substring(application_name FROM '^tranche ' || $1 || ' (\d+) \w+' || ` + schemaTag + ` || '$')::numeric < $2
    OR application_name = $3 || ` + schemaTag + `)`

// evict ends the sessions in which older attempts, and perhaps this one, have a
// transaction open on the key. No timeout frees the locks of one in mid-COPY.
func (s *session) evict(ctx context.Context, t tag, ownToo bool) error {
	own := ""
	if ownToo {
		own = t.working()
	}
	_, err := s.query(ctx, evict, params(t.key, strconv.FormatInt(t.attempt, 10), own)...)
	if hasCode(err, insufficientPrivilege) {
		return nil // It is another user's, so the wait for its lock will name it.
	}
	return err
}

// The blocker's statement is left out: it may hold someone else's secrets.
const findBlockers = `SELECT string_agg(DISTINCT format('process %s (%s)', blocker, concat_ws(', ',
    'user ' || b.usename, 'application "' || nullif(b.application_name, '') || '"', 'from ' || host(b.client_addr), b.state)), ' and ')
FROM pg_catalog.pg_stat_activity w, unnest(pg_blocking_pids(w.pid)) blocker LEFT JOIN pg_catalog.pg_stat_activity b ON b.pid = blocker
WHERE w.wait_event_type = 'Lock' AND w.application_name = $1 || ` + schemaTag

// watch looks at a slow transaction from another connection. It evicts the
// attempts that the transaction has replaced, and notes whom it waits for,
// which the server no longer knows once the wait has timed out.
type watch struct {
	stop     func()
	blockers atomic.Pointer[string]
}

func (d *driver) startWatch(ctx context.Context, t tag, name string) *watch {
	ctx, cancel := context.WithCancel(ctx)
	interval := min(time.Second, d.lockTimeout/4)
	w := &watch{}
	timer := time.AfterFunc(interval, func() {
		for ticks := time.Tick(interval); ctx.Err() == nil; {
			w.look(ctx, d, t, name)
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	})
	w.stop = func() {
		timer.Stop()
		cancel()
	}
	return w
}

// look ignores errors: the lock timeout bounds the wait in any case.
func (w *watch) look(ctx context.Context, d *driver, t tag, name string) {
	s, err := d.connect(ctx)
	if err != nil {
		return
	}
	defer s.Close(ctx)
	rows, err := s.query(ctx, findBlockers, []byte(name))
	if err != nil || rows[0][0] == nil {
		return
	}
	w.blockers.Store(new(string(rows[0][0])))
	// Never this attempt's own: the eviction could land on its next transaction.
	_ = s.evict(ctx, t, false)
}

// explain adds the blockers to a lock timeout.
func (w *watch) explain(err error) error {
	if w == nil || !hasCode(err, lockNotAvailable) {
		return err
	}
	if blockers := w.blockers.Load(); blockers != nil {
		return fmt.Errorf("%w: blocked by %s", err, *blockers)
	}
	return err
}
