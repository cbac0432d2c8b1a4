package files

import (
	"context"
	"fmt"
	"io"

	"github.com/tranche-dev/tranche/internal/file/delivery"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

type action = func(ctx context.Context, from, to storage.Place) error

// sender is nil unless the destination is someone else's server, to which no file may go twice.
func (p planner) sender(ctx context.Context) *delivery.Sender {
	return delivery.To(ctx, p.destination, fmt.Sprint(runner.ClaimFrom(ctx).Key.Hash(), " ", p.index))
}

func (p planner) copier(ctx context.Context) action {
	sender := p.sender(ctx)
	if sender == nil {
		return storage.Copy
	}
	return func(ctx context.Context, from, to storage.Place) error {
		_, err := send(ctx, sender, from, to)
		return err
	}
}

func (p planner) mover(ctx context.Context) action {
	sender := p.sender(ctx)
	if sender == nil {
		return storage.Move
	}
	return func(ctx context.Context, from, to storage.Place) error {
		return storage.MoveBy(ctx, from, to, func() (storage.File, error) { return send(ctx, sender, from, to) })
	}
}

func send(ctx context.Context, sender *delivery.Sender, from, to storage.Place) (storage.File, error) {
	return storage.Stream(ctx, from, to, func(file storage.File, write func(io.Writer) error) error {
		return sender.Put(ctx, to.Name, file.Stamp(), write)
	})
}

// arrived reports whether a file has reached its destination, from where a server's owner may have taken it.
func (p planner) arrived(ctx context.Context, target storage.Place) bool {
	sender := p.sender(ctx)
	return sender != nil && sender.Sent(target.Name) || look(ctx, target).file.Name != ""
}

// checkCount refuses more files than a ledger can keep track of. Moving them within the server needs no such record.
func (p planner) checkCount(pattern storage.Path, changes []change, moves bool) error {
	if _, remote := p.destination.(*storage.Server); !remote || len(changes) <= delivery.MaxFiles || moves && p.source == p.destination {
		return nil
	}
	return fmt.Errorf("%s matches %d files, and the limit for an SFTP server is %d; narrow the pattern", pattern, len(changes), delivery.MaxFiles)
}
