package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner"
)

const (
	// A slot that is still being created has no position.
	findSlot = `SELECT current_setting('wal_level'), pg_is_in_recovery(), current_user::text,
  CASE WHEN pg_is_in_recovery() THEN 0 ELSE (pg_current_wal_flush_lsn() - '0/0')::int8 END,
  EXISTS (SELECT FROM pg_catalog.pg_publication WHERE pubname = $1), slot_name IS NOT NULL, coalesce(wal_status = 'lost', false),
  coalesce(active_pid, 0), coalesce(confirmed_flush_lsn - '0/0', 0)::int8, coalesce(restart_lsn - '0/0', 0)::int8,
  coalesce((SELECT database::text FROM pg_catalog.pg_replication_slots WHERE slot_name = $1 AND database <> current_database()), '')
FROM (SELECT) one LEFT JOIN pg_catalog.pg_replication_slots ON slot_name = $1 AND database = current_database()`

	findPublished = `SELECT prrelid, prrelid::regclass::text FROM pg_catalog.pg_publication_rel
JOIN pg_catalog.pg_publication p ON p.oid = prpubid WHERE pubname = $1`

	objectInUse                = "55006"
	duplicateObject            = "42710"
	configurationLimitExceeded = "53400"

	// slotPatience is how long a server may take to let go of a slot.
	slotPatience = 5 * time.Second
)

// slotState is a slot, with what the server says of its log.
type slotState struct {
	Level   string
	Standby bool
	User    string
	// End is where the log ends.
	End uint64
	// Published says that the publication of that name exists.
	Published, Exists, Lost bool
	// Reader is the process that has the slot.
	Reader int32
	// Confirmed is the earliest place that it can be read from, and Restart that from which it holds the log.
	Confirmed, Restart uint64
	// Elsewhere is another database of the server that has a slot of that name, which they cannot both have.
	Elsewhere string
}

func (d *driver) slotState(ctx context.Context, name string) (slotState, error) {
	found, err := ask[slotState](ctx, d, findSlot, name)
	if err != nil {
		return slotState{}, err
	}
	return found[0], nil
}

func (s slotState) held() int64 {
	if s.Restart == 0 {
		return 0
	}
	return int64(s.End - min(s.Restart, s.End))
}

// check fails unless the log can be read from a place.
func (s slotState) check(at sqldriver.Place) error {
	lost := func(format string) error { return &sqldriver.LostError{Why: fmt.Sprintf(format, at.Slot)} }
	switch {
	case s.Standby:
		return errors.New("the source is a standby; connect to its primary")
	case s.Level != "logical":
		return fmt.Errorf("the source has wal_level = %s; have an administrator run ALTER SYSTEM SET wal_level = logical, and restart it", s.Level)
	case at.LSN == 0 && s.Elsewhere != "":
		return fmt.Errorf("the step's slot is that of the database %s, which was its source; drop it there with tranche slots --drop %s", s.Elsewhere, at.Slot)
	case at.LSN == 0:
		return nil
	case !s.Exists:
		return lost("the source no longer has the slot %s, as after a drop, a failover or a restore")
	case s.Lost:
		return lost("the source has removed log that the slot %s needs, as max_slot_wal_keep_size allows")
	case s.Confirmed > at.LSN:
		return lost("the slot %s is ahead of the target, as when that was restored or another program has read the slot")
	case s.End < at.LSN:
		return lost("the log behind the slot %s is shorter than what has been read of it, as when the source was restored")
	}
	return nil
}

// replicationConn connects in the protocol that makes and reads slots.
func (d *driver) replicationConn(ctx context.Context, user string) (*pgconn.PgConn, error) {
	config := d.pool.Config().ConnConfig.Config.Copy()
	maps.Copy(config.RuntimeParams, map[string]string{
		"replication": "database", "extra_float_digits": "3", "bytea_output": "hex", "statement_timeout": "0",
		"idle_in_transaction_session_timeout": "0", "wal_sender_timeout": "5min",
	})
	conn, err := pgconn.ConnectConfig(ctx, config)
	switch {
	case err == nil:
		return conn, nil
	case hasCode(err, insufficientPrivilege):
		return nil, fmt.Errorf("%w; have an administrator run: ALTER ROLE %s REPLICATION", err, sqldriver.Quote(user))
	case hasCode(err, protocolViolation):
		return nil, fmt.Errorf("%w; the log is read from the server itself, not through a pooler", err)
	}
	return nil, classifyConnect(ctx, err)
}

func classifyReplication(ctx context.Context, conn *pgconn.PgConn, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case hasCode(err, configurationLimitExceeded):
		return fmt.Errorf("%w; a step needs one slot, and a second while it copies a table; "+
			"raise max_replication_slots, or drop those that tranche slots shows to be of no use", err)
	case hasCode(err, objectInUse), hasCode(err, duplicateObject):
		return runner.Transient(err)
	}
	return classify(err, conn.IsClosed())
}

// createSlot returns once every transaction that was writing has ended. A temporary slot ends with the connection, and exports a snapshot.
func createSlot(ctx context.Context, conn *pgconn.PgConn, name string, temporary bool) (pglogrepl.CreateReplicationSlotResult, error) {
	defer time.AfterFunc(slotPatience, func() {
		runner.Logger(ctx).InfoContext(ctx, "the copy waits for the source's open transactions to end")
	}).Stop()
	ctx, cancel := runner.Stoppable(ctx)
	defer cancel()
	how := pglogrepl.CreateReplicationSlotOptions{Temporary: temporary, SnapshotAction: "NOEXPORT_SNAPSHOT"}
	if temporary {
		how.SnapshotAction = "EXPORT_SNAPSHOT"
	}
	created, err := pglogrepl.CreateReplicationSlot(ctx, conn, name, "pgoutput", how)
	if ctx.Err() != nil {
		_ = conn.CancelRequest(context.WithoutCancel(ctx)) // The server would go on waiting, with the slot taken.
	}
	return created, classifyReplication(ctx, conn, err)
}

// awaitFree returns a slot that nobody reads, or the slot as it is if that takes too long. With force it ends the reader, which is
// an attempt that was replaced. If it is the caller that was replaced, it cannot commit, and the reader connects again.
func (d *driver) awaitFree(ctx context.Context, name string, force bool) (slotState, error) {
	for deadline := time.Now().Add(slotPatience); ; time.Sleep(5 * time.Millisecond) {
		slot, err := d.slotState(ctx, name)
		if err != nil || slot.Reader == 0 || time.Now().After(deadline) {
			return slot, err
		}
		if !force {
			continue
		}
		if _, err := ask[struct{ Done bool }](ctx, d, "SELECT pg_terminate_backend($1)", slot.Reader); err != nil {
			return slot, fmt.Errorf("process %d reads the slot %s: %w", slot.Reader, name, err)
		}
	}
}

// publish makes the publication hold just these members.
func (d *driver) publish(ctx context.Context, name string, exists bool, members []member) error {
	type entry struct {
		OID  uint32
		Name string
	}
	published, err := ask[entry](ctx, d, findPublished, name)
	if err != nil {
		return err
	}
	var statements, added, dropped []string
	wanted := map[uint32]bool{}
	for _, m := range members {
		if wanted[m.OID] = true; m.Entry == 0 {
			added = append(added, "ONLY "+m.name().Quoted())
		}
	}
	for _, e := range published {
		if !wanted[e.OID] {
			dropped = append(dropped, "ONLY "+e.Name)
		}
	}
	if !exists {
		// From version 18, a table with REPLICA IDENTITY FULL cannot be updated while its generated columns are not published.
		with, err := ask[oneText](ctx, d, "SELECT CASE WHEN current_setting('server_version_num')::int >= 180000 "+
			"THEN ' WITH (publish_generated_columns = stored)' ELSE '' END")
		if err != nil {
			return err
		}
		statements = append(statements, "CREATE PUBLICATION "+name+with[0].Text)
	}
	for verb, tables := range map[string][]string{"ADD": added, "DROP": dropped} {
		if tables != nil {
			statements = append(statements, "ALTER PUBLICATION "+name+" "+verb+" TABLE "+strings.Join(tables, ", "))
		}
	}
	if statements == nil {
		return nil
	}
	tx, err := d.begin(ctx, sqldriver.Mode{})
	if err != nil {
		return err
	}
	defer tx.Close(ctx)
	script := strings.Join(statements, ";\n") + ";"
	switch err := tx.script(ctx, script); {
	case hasCode(err, insufficientPrivilege):
		return fmt.Errorf("cannot publish the tables: %w; have an administrator run:\n%s", err, script)
	case hasCode(err, duplicateObject), hasCode(err, classIntegrityViolation): // Another attempt was quicker.
		return runner.Transient(errors.New(err.Error()))
	case err != nil:
		return err
	}
	return tx.Commit(ctx, nil)
}

// withdraw takes the members that have lost their key out of the publication, which makes their updates fail.
func (d *driver) withdraw(ctx context.Context, name string, members []member) error {
	if !slices.ContainsFunc(members, func(m member) bool { return m.Entry != 0 && m.unfit() != nil }) {
		return nil
	}
	return d.publish(ctx, name, true, slices.DeleteFunc(slices.Clone(members), func(m member) bool { return m.Entry == 0 || m.unfit() != nil }))
}

func (d *driver) Release(ctx context.Context, to sqldriver.Place) (int64, error) {
	slot, err := d.awaitFree(ctx, to.Slot, false)
	if err != nil || slot.Reader != 0 || slot.check(to) != nil || to.LSN == 0 { // A later run has the slot.
		return slot.held(), err
	}
	// The first call moves the position, and only the second gives up the log before it.
	for range 2 {
		_, err = ask[oneText](ctx, d, "SELECT pg_replication_slot_advance(slot_name, $2::text::pg_lsn)::text "+
			"FROM pg_catalog.pg_replication_slots WHERE slot_name = $1 AND confirmed_flush_lsn <= $2::text::pg_lsn",
			to.Slot, pglogrepl.LSN(to.LSN).String())
		if hasCode(err, objectInUse) {
			return slot.held(), nil
		} else if err != nil {
			break
		}
	}
	slot, readErr := d.slotState(ctx, to.Slot)
	return slot.held(), cmp.Or(err, readErr)
}
