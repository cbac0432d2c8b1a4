package checkpoint

import (
	"context"
	"errors"

	"github.com/tranche-dev/tranche/internal/failure"
)

// Checkpoint is one attempt's hold on a row, whose data is a D. It is not safe for concurrent use.
type Checkpoint[D any] struct {
	Claim
	// Data is what was last committed.
	Data D
	// OnCommit, if set, is called once a commit is known to have happened.
	OnCommit func()

	process  Process
	store    Store
	sequence int64
	stage    Stage
	inDoubt  bool
}

// New returns a checkpoint that is in doubt until it is opened.
func New[D any](p Process, store Store, key Key) *Checkpoint[D] {
	return &Checkpoint[D]{Claim: Claim{key, p.ID()}, process: p, store: store, inDoubt: true}
}

// Sequence counts the row's commits.
func (c *Checkpoint[D]) Sequence() int64 { return c.sequence }

// Stage is how far the row has come.
func (c *Checkpoint[D]) Stage() Stage { return c.stage }

// InDoubt reports whether the row may be ahead of Data. Nothing that is staged may then be cut, removed or published.
func (c *Checkpoint[D]) InDoubt() bool { return c.inDoubt }

// Open claims the row and takes it as the truth, unless it has fewer commits than are known to have happened.
func (c *Checkpoint[D]) Open(ctx context.Context, known int64) error {
	held, err := Acquire(ctx, c.process, c.store, c.Key)
	if err != nil {
		return err
	}
	if held.Sequence < known {
		return failure.CheckpointBehind(c.Key.Step, held.Sequence, known)
	}
	if err := c.resume(held); err != nil {
		return err
	}
	c.process.Reach(AfterClaim)
	return nil
}

func (c *Checkpoint[D]) resume(held Held) (err error) {
	c.Data, c.stage, err = Decode[D](held.Row)
	c.Attempt, c.sequence, c.inDoubt = held.By, held.Sequence, err != nil
	return err
}

// Work writes data in a transaction, and returns the checkpoint that is to commit with it. The last such work seals the row.
type Work[D any] func(ctx context.Context, tx Tx) (next D, last bool, err error)

// Commit does work in one transaction, and does not retry. After an error
// nothing was committed, unless the checkpoint is in doubt.
func (c *Checkpoint[D]) Commit(ctx context.Context, work Work[D]) error {
	return c.commit(ctx, Working, nil, work)
}

// Early is a transaction that has begun before its turn.
type Early struct {
	Tx EarlyTx
	// EndLater rolls back those that have begun after it, as they may hold the connection that a claim needs.
	EndLater func()
}

// CommitIn is [Checkpoint.Commit] in a transaction that has begun early, unless that is nil.
func (c *Checkpoint[D]) CommitIn(ctx context.Context, early *Early, work Work[D]) error {
	return c.commit(ctx, Working, early, work)
}

// Save commits a checkpoint that comes with no data. A sealed row is working again afterwards.
func (c *Checkpoint[D]) Save(ctx context.Context, next D) error {
	return c.put(ctx, Working, next, nil)
}

// Seal commits what is to be published, together with any last writes.
func (c *Checkpoint[D]) Seal(ctx context.Context, next D, write func(context.Context) error) error {
	return c.put(ctx, Sealed, next, write)
}

// Publish calls show with the sealed checkpoint. Any attempt may do that any number of times.
func (c *Checkpoint[D]) Publish(show func(sealed D) error) error {
	if c.inDoubt || c.stage == Working {
		return errors.New("only a sealed checkpoint may be published")
	}
	return show(c.Data)
}

// Finish commits that nothing is left to publish.
func (c *Checkpoint[D]) Finish(ctx context.Context, last D) error {
	return c.put(ctx, Finished, last, nil)
}

func (c *Checkpoint[D]) put(ctx context.Context, stage Stage, next D, write func(context.Context) error) error {
	return c.process.Do(ctx, func() error {
		return c.commit(ctx, stage, nil, func(ctx context.Context, _ Tx) (D, bool, error) {
			if write == nil {
				return next, false, nil
			}
			return next, false, write(ctx)
		})
	})
}

func (c *Checkpoint[D]) commit(ctx context.Context, stage Stage, early *Early, work Work[D]) error {
	if c.inDoubt {
		return failure.Final(errors.New("the checkpoint is out of reach, and the outcome of its last commit is unknown"))
	}
	var next D
	err := failure.Guard(func() error {
		tx, err := c.begin(ctx, early)
		if err != nil {
			return err
		}
		defer tx.Rollback(c.process.WithGrace(ctx))
		var last bool
		next, last, err = work(WithTx(ctx, c.store, tx), tx)
		if err != nil {
			return err
		}
		if last {
			stage = Sealed
		}
		data, err := encode(next, stage)
		if err != nil {
			return err
		}
		c.process.Reach(BeforeCommit)
		c.inDoubt = true
		return tx.Commit(ctx, data)
	})
	if err != nil && early != nil {
		early.EndLater()
	}
	if err == nil {
		c.process.Reach(AfterCommit)
	} else if err := c.reclaim(ctx, err); err != nil {
		return err
	}
	c.Data, c.stage, c.sequence, c.inDoubt = next, stage, c.sequence+1, false
	if c.OnCommit != nil {
		c.OnCommit()
	}
	return nil
}

func (c *Checkpoint[D]) begin(ctx context.Context, early *Early) (Tx, error) {
	if early == nil {
		return c.store.Begin(ctx, c.Key, c.Attempt, c.sequence)
	}
	if err := early.Tx.Fence(ctx, c.sequence); err != nil {
		early.Tx.Rollback(c.process.WithGrace(ctx))
		return nil, err
	}
	return early.Tx, nil
}

// reclaim finds out what became of a transaction that ended in an error, and returns
// nil if it committed. The new claim also frees the locks of a connection that was lost.
func (c *Checkpoint[D]) reclaim(ctx context.Context, cause error) error {
	lostConnection := failure.Is[*failure.TransientError](cause) && !failure.Is[*failure.ItemError](cause)
	if !c.inDoubt && !lostConnection && !failure.Is[*SupersededError](cause) {
		return cause
	}
	held, err := claim(c.process.WithGrace(ctx), c.process, c.store, c.Key, c.Attempt)
	switch {
	case err != nil:
		return failure.Final(err)
	case held.Sequence == c.sequence:
		c.inDoubt = false
		return cause
	case held.Sequence == c.sequence+1 && c.inDoubt:
		return nil
	}
	c.inDoubt = true
	return failure.Final(failure.CheckpointBehind(c.Key.Step, held.Sequence, c.sequence))
}

// Confirm fails unless the attempt still holds the row.
func (c *Checkpoint[D]) Confirm(ctx context.Context) error {
	_, err := claim(ctx, c.process, c.store, c.Key, c.Attempt)
	return err
}
