package output

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"

	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/file/delivery"
	"github.com/tranche-dev/tranche/internal/file/filename"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// Output for someone else's server is staged in this process, and each of its files is sent only once.

// IsVolatile implements [runner.Volatile].
func (w *Writer[T]) IsVolatile() bool {
	backend, _ := w.env.Storage(w.target.Connection) // Open reports what is wrong with it.
	_, remote := backend.(*storage.Server)
	return remote
}

// sender is nil unless the backend is a server. Rejects are published again and again, as they grow.
func (w *Writer[T]) sender(ctx context.Context, backend storage.Backend, staged storage.Staged) *delivery.Sender {
	if w.target.Rejects {
		return nil
	}
	staged = staged.Placed(runner.ClaimFrom(ctx))
	return delivery.To(ctx, backend, fmt.Sprint(staged.Area, " ", staged.Visit))
}

// explainLoss has the step begin again, if what it staged has gone with an earlier process.
func (w *Writer[T]) explainLoss(err error) error {
	if failure.ReasonOf(err) == runner.ReasonCheckpointLost && w.IsVolatile() {
		return runner.ErrStagingLost
	}
	return err
}

// names returns those of the output's files.
func (w *Writer[T]) names(saved writerState) []string {
	if w.target.MaxItems == 0 {
		return []string{saved.Target}
	}
	names := make([]string, len(saved.Lengths)+1)
	for i := range names {
		names[i] = filename.Numbered(saved.Target, i+1)
	}
	return names
}

// content tells output from any other of the same step.
func (s writerState) content() string {
	var header uint32
	if s.FinalHeader != nil {
		header = crc32.ChecksumIEEE(*s.FinalHeader)
	}
	return fmt.Sprint(s.Length(), s.CRC, header)
}

// send publishes to a server. It needs what is staged only if a file is yet to be sent.
func (w *Writer[T]) send(ctx context.Context, sender *delivery.Sender, backend storage.Backend, saved writerState) error {
	names := w.names(saved)
	if len(names) > delivery.MaxFiles {
		return fmt.Errorf("the items fill more than the limit of %d files for an SFTP server; raise maxItems, and set restartFrom to this step",
			delivery.MaxFiles)
	}
	if !sender.IsOwn() {
		if sent, err := sender.SentByOther(ctx, names); sent || err != nil {
			return err
		}
		return runner.ErrStagingLost
	}
	content := saved.content() + w.pieces
	for _, name := range names {
		if sent, err := sender.Settle(ctx, name, content); err != nil {
			return err
		} else if !sent {
			return w.publishWith(ctx, backend, saved, func(ctx context.Context, name string, write func(io.Writer) error) error {
				return sender.Put(ctx, name, content, write)
			})
		}
	}
	return nil
}

// unlessHidden passes over a server's refusal to show what it has been sent.
func unlessHidden(backend storage.Backend, err error) error {
	if _, remote := backend.(*storage.Server); remote && (errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported)) {
		return nil
	}
	return err
}

// withoutSent leaves out the files that the step has itself sent before it began again.
func (w *Writer[T]) withoutSent(ctx context.Context, backend storage.Backend, saved writerState, existing []storage.Place) []storage.Place {
	sender := w.sender(ctx, backend, saved.Staged)
	return slices.DeleteFunc(existing, func(file storage.Place) bool { return sender != nil && sender.Sent(file.Name) })
}
