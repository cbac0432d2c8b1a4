//go:build proof

package proof_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/runner"
)

// item is a record, with the attempt that read it. Two copies of a record therefore differ.
type item struct{ Number, By int }

var errConnection = runner.Transient(errors.New("the connection was lost"))

// client is one attempt's way to the world. It is that attempt's [runner.Store] and table writer.
type client struct {
	*process
	world *world
}

// fails reports whether the connection breaks at this point.
func (c *client) fails() bool {
	if c.world.lostConnections == 0 || !c.oneIn(6) {
		return false
	}
	c.world.lostConnections--
	c.note("attempt %d loses its connection", c.id)
	return true
}

func (c *client) Load(ctx context.Context, key runner.Key) (runner.Row, error) {
	c.pause("load")
	return c.world.database.Load(ctx, key)
}

func (c *client) Claim(ctx context.Context, key runner.Key, attempt runner.Attempt) (runner.Row, error) {
	c.pause(fmt.Sprintf("claim %s as number %d", rowName(key), attempt.Number))
	row, err := c.world.database.Claim(ctx, key, attempt)
	if c.fails() {
		return runner.Row{}, errConnection
	}
	return row, err
}

func (c *client) Begin(ctx context.Context, key runner.Key, attempt runner.Attempt, sequence int64) (runner.Tx, error) {
	c.pause(fmt.Sprintf("begin %s at sequence %d", rowName(key), sequence))
	tx, err := c.world.database.Begin(ctx, key, attempt, sequence)
	return &transaction{Tx: tx, client: c}, err
}

func (c *client) Store() runner.Store { return c }

func (c *client) Write(ctx context.Context, items []item) error {
	tx, _ := runner.TxFrom(ctx, c).(*transaction)
	return c.world.table.Write(runner.WithTx(ctx, c.world.database, tx.Tx), items)
}

type transaction struct {
	runner.Tx
	client *client
}

// Rollback has nothing to do, since the database applies nothing before a commit.
func (*transaction) Rollback(context.Context) {}

func (t *transaction) Commit(ctx context.Context, data []byte) (err error) {
	c, landed := t.client, false
	land := func() {
		if !landed {
			landed, err = true, t.Tx.Commit(ctx, data)
			c.note("the commit of attempt %d ends with error %v", c.id, err)
		}
	}
	c.pause("send commit")
	c.inFlight = append(c.inFlight, land)
	c.pause("await commit")
	if c.fails() {
		return errConnection
	}
	land()
	return err
}

// ledgerClient is one attempt's [runner.Ledger].
type ledgerClient struct {
	*client
	own *runner.MemoryLedger
}

func (l ledgerClient) Claim(ctx context.Context) (runner.Instance, error) { return l.own.Claim(ctx) }

func (l ledgerClient) Save(ctx context.Context, instance runner.Instance) error {
	l.pause("save the ledger")
	if l.own != l.world.ledger {
		return &runner.SupersededError{}
	}
	if step := instance.Step("load"); step != nil && step.Status == runner.Failed {
		l.world.failureRecorded = true
	}
	fails := l.world.ledgerMayFail && l.fails()
	if fails && l.oneIn(2) {
		return errConnection
	}
	if err := l.own.Save(ctx, instance); err != nil || !fails {
		return err
	}
	return errConnection
}

// reader reads the input, which is archived once it has landed.
type reader struct {
	*client
	read int
}

func (r *reader) Open(_ context.Context, state runner.State) error {
	r.pause("open the input")
	if r.world.archived {
		return errors.New("the input is gone")
	}
	r.read = 0
	if state == nil {
		return nil
	}
	return json.Unmarshal(state, &r.read)
}

func (r *reader) Read(context.Context) (item, error) {
	if r.read == r.world.records {
		return item{}, io.EOF
	}
	r.read++
	return item{r.read, r.id}, nil
}

func (r *reader) Save(context.Context) (runner.State, error) { return json.Marshal(r.read) }
func (*reader) Close() error                                 { return nil }

func (r *reader) Archive(context.Context, runner.State) error {
	r.pause("archive the input")
	r.world.archived = r.world.archives
	return nil
}

// segment is a staged piece of the file. An attempt starts a new one each time that it opens the file.
type segment struct {
	ID      int
	Attempt int64
}

type piece struct {
	segment
	Length int
}

type fileState struct {
	Pieces []piece
	Sealed bool
}

// fileWriter stages and publishes by the rules of package storage.
type fileWriter struct {
	*client
	earlier []piece
	own     segment
	mark    int
}

func decodeFile(state runner.State) (file fileState, err error) {
	if state != nil {
		err = json.Unmarshal(state, &file)
	}
	return file, err
}

func (w *fileWriter) Open(ctx context.Context, state runner.State) error {
	file, err := decodeFile(state)
	w.world.opened++
	w.earlier, w.own = file.Pieces, segment{w.world.opened, runner.ClaimFrom(ctx).Attempt.Number}
	return err
}

func (w *fileWriter) Write(_ context.Context, items []item) error {
	w.world.segments[w.own] = append(w.world.segments[w.own], items...)
	return nil
}

func (w *fileWriter) Mark(context.Context) error {
	w.mark = len(w.world.segments[w.own])
	return nil
}

func (w *fileWriter) Rewind(context.Context) error {
	w.pause("rewind the file")
	staged := w.world.segments[w.own]
	w.world.segments[w.own] = staged[:min(w.mark, len(staged))]
	return nil
}

func (w *fileWriter) state(sealed bool) (runner.State, error) {
	return json.Marshal(fileState{append(slices.Clone(w.earlier), piece{w.own, len(w.world.segments[w.own])}), sealed})
}

func (w *fileWriter) Save(context.Context) (runner.State, error) { return w.state(false) }
func (w *fileWriter) Seal(context.Context) (runner.State, error) { return w.state(true) }
func (*fileWriter) Close() error                                 { return nil }

func (w *fileWriter) Publish(_ context.Context, state runner.State) error {
	file, err := decodeFile(state)
	if err != nil {
		return err
	}
	w.pause("join the segments")
	var whole []item
	for _, piece := range file.Pieces {
		staged := w.world.segments[piece.segment]
		if len(staged) < piece.Length {
			if w.world.publishedState == string(state) {
				return nil // Published and discarded before.
			}
			return errors.New("a staged segment is missing or short")
		}
		whole = append(whole, staged[:piece.Length]...)
	}
	w.pause("rename the file into place")
	w.world.published, w.world.publishedState = append(w.world.published, whole), string(state)
	return nil
}

func (w *fileWriter) Discard(ctx context.Context, state runner.State) error {
	file, err := decodeFile(state)
	w.pause("discard the segments")
	own := runner.ClaimFrom(ctx).Attempt.Number
	maps.DeleteFunc(w.world.segments, func(s segment, _ []item) bool { return file.Sealed || s.Attempt <= own })
	return err
}

func rowName(key runner.Key) string {
	return fmt.Sprintf("%q", strings.TrimSpace(fmt.Sprint(key.Step, " ", key.Partition, " ", key.Visit)))
}
