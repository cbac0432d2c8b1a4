package redis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gomodule/redigo/redis"

	"github.com/tranche-dev/tranche/internal/filenotes"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/runner"
)

// fence is a key that keeps a frozen runner from writing once it wakes. A writer watches it, then makes sure that it
// still holds the run, and writes only in transactions. Each writer that opens touches it, which voids those of any other.
// The key never holds a value that anyone could see.
type fence string

// newFence begins as the step's keys do, since an ACL user may have no others.
func newFence(ctx context.Context, prefix string) fence {
	key := runner.ClaimFrom(ctx).Key
	return fence(prefix + "tranche-fence-" + ledger.Digest(fmt.Sprintf("%q", []string{key.Namespace, key.Job, key.Step, key.Partition})))
}

var errFenced = errors.New("another writer has opened")

func (f fence) touch(ctx context.Context, l *link) error {
	// If the user may not begin a transaction, the commands that are sent behind it take effect one by one.
	err := l.use(ctx, func() error {
		return l.exchange([]command{{name: "MULTI"}, {"SET", redis.Args{f, "", "PX", 1}}, {"DEL", redis.Args{f}}, {name: "EXEC"}})
	})
	if code(err) == "NOPERM" {
		return fmt.Errorf("%w; a writer needs +multi +exec +watch +set +del, also for the key %s", err, f)
	}
	return err
}

func (f fence) watch(ctx context.Context, l *link) error {
	if err := l.use(ctx, func() error { return l.exchange([]command{{"WATCH", redis.Args{f}}}) }); err != nil {
		return err
	}
	return filenotes.From(ctx).Confirm(ctx)
}

// commit applies commands as one transaction, unless the runner has been replaced.
func (f fence) commit(ctx context.Context, l *link, commands []command) error {
	for {
		// EXEC ends the watch, so the next one goes in the same packet.
		err := l.use(ctx, func() error {
			return l.exchange(slices.Concat([]command{{name: "MULTI"}}, commands), []command{{name: "EXEC"}, {"WATCH", redis.Args{f}}})
		})
		if !errors.Is(err, errFenced) {
			return err
		}
		if err := filenotes.From(ctx).Confirm(ctx); err != nil { // The other may belong to another instance.
			return err
		}
	}
}
