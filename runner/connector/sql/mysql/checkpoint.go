package mysql

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/sql"
)

// The key is binary, so that no collation makes two names one.
const createCheckpoints = `CREATE TABLE IF NOT EXISTS tranche_checkpoints (
  namespace   VARBINARY(255)  NOT NULL,
  job         VARBINARY(512)  NOT NULL,
  instance    VARBINARY(512)  NOT NULL,
  step        VARBINARY(512)  NOT NULL,
  visit       INT             NOT NULL,
  ` + "`partition`" + ` VARBINARY(1024) NOT NULL,
  attempt     BIGINT          NOT NULL,
  holder      VARCHAR(255)    NOT NULL,
  sequence    BIGINT          NOT NULL,
  data        LONGTEXT,
  updated_at  DATETIME(6)     NOT NULL,
  PRIMARY KEY (namespace, job, instance, step, ` + "`partition`" + `, visit)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC CHARSET=utf8mb4 COLLATE=utf8mb4_bin`

// These take the table's name, and a prefix of [sql.ClaimArgs].
const (
	anyVisit = "namespace = ? AND job = ? AND instance = ? AND step = ? AND `partition` = ?"
	readRow  = "SELECT visit, sequence, data, attempt, holder FROM %s WHERE " + anyVisit
	lastRow  = readRow + " ORDER BY visit DESC LIMIT 1"
	visitRow = readRow + " AND visit = ?"
	claimRow = "INSERT INTO %s (namespace, job, instance, step, `partition`, visit, attempt, holder, sequence, updated_at) " +
		"VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, UTC_TIMESTAMP(6)) " +
		"ON DUPLICATE KEY UPDATE attempt = VALUES(attempt), holder = VALUES(holder), updated_at = VALUES(updated_at)"
	saveRow = "UPDATE %s SET sequence = sequence + 1, data = ?, updated_at = UTC_TIMESTAMP(6) WHERE " +
		anyVisit + " AND visit = ? AND attempt = ? AND holder = ? AND sequence = ?"
)

// onCheckpoints names the table in full, so that a USE cannot redirect a commit.
func (d *driver) onCheckpoints(statement string) string {
	return fmt.Sprintf(statement, quote(d.database)+".tranche_checkpoints")
}

func (s *session) hasCheckpoints(ctx context.Context) (bool, error) {
	rows, err := s.rows(ctx, "SELECT 1 FROM information_schema.tables WHERE table_schema = ? AND table_name = 'tranche_checkpoints'", s.driver.database)
	return len(rows) > 0, err
}

func (s *session) read(ctx context.Context, query string, claim runner.Claim) (sql.HeldRow, error) {
	rows, err := s.rows(ctx, s.driver.onCheckpoints(query), sql.ClaimArgs(claim)[:strings.Count(query, "?")]...)
	if hasNumber(err, noSuchTable) {
		err = nil
	}
	if err != nil || len(rows) == 0 {
		return sql.HeldRow{}, err
	}
	row := sql.HeldRow{Row: runner.Row{Visit: int(rows[0][0].Int()), Sequence: rows[0][1].Int()}, By: runner.Attempt{Number: rows[0][3].Int(), Holder: rows[0][4].Text()}}
	if !rows[0][2].IsNull() {
		row.Data = rows[0][2].Bytes()
	}
	return row, nil
}

func (d *driver) Load(ctx context.Context, key runner.Key) (runner.Row, error) {
	s, err := d.connect(ctx)
	if err != nil {
		return runner.Row{}, err
	}
	defer s.Close(ctx)
	if exists, err := s.hasCheckpoints(ctx); !exists {
		return runner.Row{}, err
	}
	row, err := s.read(ctx, lastRow, runner.Claim{Key: key})
	return row.Row, err
}

func (d *driver) Claim(ctx context.Context, claim runner.Claim) (runner.Row, error) {
	s, err := d.connect(ctx)
	if err != nil {
		return runner.Row{}, err
	}
	tx := &transaction{session: s}
	defer tx.Close(ctx)
	if err := s.ensureCheckpoints(ctx); err != nil {
		return runner.Row{}, err
	}
	if err := tx.acquire(ctx, claim, 0); err != nil {
		return runner.Row{}, err
	}
	if err := s.checkRival(ctx, claim); err != nil {
		return runner.Row{}, err
	}
	// Writing waits for any commit in flight, which the read after it then sees.
	if _, err := s.exec(ctx, d.onCheckpoints(claimRow), sql.ClaimArgs(claim)...); err != nil {
		return runner.Row{}, err
	}
	row, err := s.read(ctx, visitRow, claim)
	return row.Row, err
}

func (s *session) checkRival(ctx context.Context, claim runner.Claim) error {
	row, err := s.read(ctx, visitRow, claim)
	if err == nil && !row.YieldsTo(claim.Attempt) {
		return &runner.SupersededError{By: row.By.Number}
	}
	return err
}

// acquire takes the named lock that every claim of a key and every transaction
// on it holds. Its holder is thus known, and is ended unless it outranks us:
// no timeout frees the locks of a frozen process. Patience is in seconds.
func (tx *transaction) acquire(ctx context.Context, claim runner.Claim, patience int) error {
	sum := sha256.Sum256([]byte(tx.driver.database + " " + claim.Key.Hash()))
	name := fmt.Sprintf("tranche %x", sum[:16])
	for deadline := time.Now().Add(tx.driver.lockTimeout); ; patience = 1 {
		rows, err := tx.rows(ctx, "SELECT GET_LOCK(?, ?), IS_USED_LOCK(?)", name, patience, name)
		if err != nil {
			tx.used = true // It may have the lock.
			return err
		}
		if rows[0][0].Int() == 1 {
			tx.lock = name
			return nil
		}
		if err := tx.checkRival(ctx, claim); err != nil {
			return err
		}
		holder := rows[0][1]
		if time.Now().After(deadline) {
			return runner.Transient(fmt.Errorf("the checkpoint is still locked by connection %s after %s", holder, tx.driver.lockTimeout))
		}
		if !holder.IsNull() {
			_, _ = tx.exec(ctx, "KILL CONNECTION "+holder.Text()) // It may be gone, or another user's.
		}
	}
}

func (tx *transaction) save(ctx context.Context, checkpoint []byte) error {
	args := append(append([]any{string(checkpoint)}, sql.ClaimArgs(tx.fence.Claim)...), tx.fence.Sequence)
	saved, err := tx.exec(ctx, tx.driver.onCheckpoints(saveRow), args...)
	if err == nil && saved != 1 {
		return &runner.SupersededError{}
	}
	return err
}

// ensureCheckpoints looks before it creates, as even IF NOT EXISTS needs the right to.
func (s *session) ensureCheckpoints(ctx context.Context) error {
	if exists, err := s.hasCheckpoints(ctx); exists || err != nil {
		return err
	}
	_, err := s.exec(ctx, createCheckpoints)
	if hasNumber(err, tableaccessDenied) || hasNumber(err, dbaccessDenied) {
		return fmt.Errorf("cannot create the checkpoint table: %w; have an administrator run this in the database %s:\n"+
			"%s;\nGRANT SELECT, INSERT, UPDATE, DELETE ON tranche_checkpoints TO %s;", err, s.driver.database, createCheckpoints, quote(s.driver.user))
	}
	return err
}
