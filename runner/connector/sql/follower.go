package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tranche-dev/tranche/internal/connect/bookmark"
	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/runner"
)

// follower is what the readers of a database's log share: a place in it that each run hands to the next, and the slot that keeps it.
type follower struct {
	*bookmark.Keeper[sqldriver.Place]
	log sqldriver.Logged
	// owner tells apart the slots of jobs that have one name.
	owner string
	// plan describes the tables, and recover decides whether to begin again after changes were lost.
	plan    func(context.Context) (sqldriver.Following, error)
	recover func(context.Context, *sqldriver.LostError) error

	following sqldriver.Following
	at        sqldriver.Place
	// feed begins at the first read, so that a step whose writers cannot be opened leaves no slot.
	feed sqldriver.Feed
}

func logOf(db *DB) (sqldriver.Logged, error) {
	log, ok := sqldriver.Of(db).(sqldriver.Logged)
	if !ok {
		return nil, errors.New("changes can be read only from PostgreSQL; for another source, use mode: Upsert or an incremental reader")
	}
	return log, nil
}

var notInSlotName = regexp.MustCompile(`[^a-z0-9]+`)

func (f *follower) slotName(ctx context.Context) string {
	key := runner.ClaimFrom(ctx).Key
	short := func(name string) string {
		return fmt.Sprintf("%.20s", notInSlotName.ReplaceAllString(strings.ToLower(name), "_"))
	}
	return "tranche_" + short(key.Job) + "_" + short(key.Step) + "_" +
		shortHash(fmt.Sprintf("%q", []string{key.Namespace, key.Job, key.Step, f.owner}), 5)
}

// Open implements [runner.Stream].
func (f *follower) Open(ctx context.Context, state runner.State) (err error) {
	if f.at, err = f.Restore(ctx, state); err != nil {
		return err
	}
	f.at.Slot = cmp.Or(f.at.Slot, f.Forgotten.Slot, f.slotName(ctx))
	f.following, err = f.plan(ctx)
	return err
}

func (f *follower) next(ctx context.Context) (change sqldriver.Change, err error) {
	for {
		if f.feed == nil {
			err = f.follow(ctx)
		}
		if err == nil {
			change, err = f.feed.Next(ctx)
		}
		lost, isLost := errors.AsType[*sqldriver.LostError](err)
		switch {
		case isLost:
			err, f.at = f.recover(ctx, lost), sqldriver.Place{Slot: f.at.Slot}
		case errors.Is(err, sqldriver.ErrFollowAgain):
			f.at, err = f.feed.Place()
		default:
			return change, err
		}
		_ = f.Close() // It cannot fail.
		if err == nil {
			f.following, err = f.plan(ctx)
		}
		if err != nil {
			return change, err
		}
	}
}

func (f *follower) follow(ctx context.Context) (err error) {
	f.following.Dry = dryrun.On(ctx)
	if f.feed, err = f.log.Follow(ctx, f.following, f.at); err == nil && !f.following.Dry {
		runner.HoldsBack(ctx, f.at.Slot, f.feed.Held())
	}
	return err
}

// InTransaction keeps a chunk from ending within one of the source's transactions.
func (f *follower) InTransaction() bool { return f.feed != nil && f.feed.InTransaction() }

// Save implements [runner.Stream].
func (f *follower) Save(context.Context) (_ runner.State, err error) {
	if f.feed != nil {
		if f.at, err = f.feed.Place(); err != nil {
			return nil, err
		}
	}
	return f.State(f.at)
}

// Close implements [runner.Stream].
func (f *follower) Close() error {
	if f.feed != nil {
		f.feed.Close()
		f.feed = nil
	}
	return nil
}

// Archive implements [runner.Archiver]. Only now may the source forget what was read.
func (f *follower) Archive(ctx context.Context, state runner.State) error {
	at, err := f.Landed(ctx, state)
	if err != nil {
		return err
	}
	held, err := f.log.Release(ctx, at)
	if err != nil {
		return fmt.Errorf("all changes have landed, but the slot %s was not told so: %w", at.Slot, err)
	}
	runner.HoldsBack(ctx, at.Slot, held)
	return nil
}

// selectOf returns the query for all rows of some of a table's columns.
func selectOf(db *DB, table sqldriver.Table, columns []string) string {
	return "SELECT " + strings.Join(mapping.Each(columns, syntaxOf(db).Quote), ", ") + " FROM " + table.OwnRows()
}
