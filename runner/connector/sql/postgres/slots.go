package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Slot is the replication slot of a step that reads changes. Its publication has the same name.
type Slot struct {
	Name string
	// HeldBytes is how much log the server keeps for it.
	HeldBytes int64
	InUse     bool
	// Lost says that the server has removed log which the slot needed.
	Lost bool
	// Missing says that only the publication is there.
	Missing bool
}

// A step's names end in a digest, which tells them from a user's own that begin alike.
const selectOwnSlots = `SELECT name::text,
	coalesce(CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - restart_lsn, 0)::bigint,
	coalesce(active, false), coalesce(wal_status = 'lost', false), plugin IS NULL
FROM (SELECT slot_name AS name, * FROM pg_replication_slots WHERE database = current_database()) slots
FULL JOIN (SELECT pubname AS name FROM pg_publication) publications USING (name)
WHERE name ~ '^tranche_.+_[0-9a-f]{10}$' AND (plugin IS NULL OR plugin = 'pgoutput' AND NOT temporary) ORDER BY 1`

// Slots lists Tranche's slots in the database at a URL.
func Slots(ctx context.Context, url string) (slots []Slot, err error) {
	err = administer(ctx, url, func(tx pgx.Tx) error {
		slots, err = ownSlots(ctx, tx)
		return err
	})
	return slots, err
}

// DropSlot drops one of [Slots] with its publication, and returns it as it was.
func DropSlot(ctx context.Context, url, name string) (dropped Slot, err error) {
	err = administer(ctx, url, func(tx pgx.Tx) error {
		slots, err := ownSlots(ctx, tx)
		if err != nil {
			return err
		}
		for _, dropped = range slots {
			if dropped.Name == name {
				return dropOwnSlot(ctx, tx, dropped)
			}
		}
		return errors.New("this database has no slot of Tranche's by that name, and nothing was dropped")
	})
	return dropped, err
}

func ownSlots(ctx context.Context, tx pgx.Tx) ([]Slot, error) {
	rows, _ := tx.Query(ctx, selectOwnSlots) // The rows have its error.
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Slot])
}

// dropOwnSlot takes the slot last, as only the publication would come back with a rollback.
func dropOwnSlot(ctx context.Context, tx pgx.Tx, slot Slot) error {
	const objectInUse = "55006"
	_, err := tx.Exec(ctx, "DROP PUBLICATION IF EXISTS "+pgx.Identifier{slot.Name}.Sanitize())
	if err == nil && !slot.Missing {
		_, err = tx.Exec(ctx, "SELECT pg_drop_replication_slot($1)", slot.Name)
	}
	if hasCode(err, objectInUse) {
		return fmt.Errorf("the slot %s is in use, and nothing was dropped; suspend its job, and stop the run or let it end", slot.Name)
	}
	return err
}

func administer(ctx context.Context, url string, work func(pgx.Tx) error) error {
	config, err := parseURL(url)
	if err != nil {
		return err
	}
	delete(config.ConnConfig.RuntimeParams, "lock_timeout") // PgBouncer refuses it at start-up.
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, connectTimeout)
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return explainTLS(err)
	}
	defer conn.Close(ctx)
	return pgx.BeginFunc(ctx, conn, work)
}
