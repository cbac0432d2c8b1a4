package resume

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// Rows are deleted in three moves, after each of which the process may die. The visits that wrote them are fenced.
// The decision is stored, in the ledger and in the summary. Then each store deletes its rows in the transaction
// that finishes the erasure's own row, so that no attempt can delete the rows of the load that follows.

// marksOf returns the marks that a step's rows were given, and that the job still has.
func (p *Plan) marksOf(record ledger.StepRecord) (marks []graph.Mark) {
	if record.Load == nil {
		return nil
	}
	for _, name := range record.Load.Marks {
		if mark, ok := p.Graph.Mark(name); ok {
			marks = append(marks, mark)
		}
	}
	return marks
}

// newErasure deletes the rows of later writers first, as they may refer to those of earlier ones.
func newErasure(records []ledger.StepRecord, marksOf func(ledger.StepRecord) []graph.Mark) *ledger.Erasure {
	erasure := &ledger.Erasure{Visits: map[string]int{}}
	for _, record := range records {
		erasure.Visits[record.Name] = record.Visit
		for _, mark := range marksOf(record) {
			if !slices.Contains(erasure.Marks, mark.Name) {
				erasure.Marks = slices.Insert(erasure.Marks, 0, mark.Name)
			}
		}
	}
	return erasure
}

// fence ends the transactions of the steps and their replays, and brings the counts of those up to date.
func (p *Plan) fence(ctx context.Context, records []ledger.StepRecord) error {
	for i := range records {
		record := &records[i]
		n := p.Graph.ByName[record.Name]
		if n == nil || n.Store == nil {
			continue
		}
		if _, err := checkpoint.Acquire(ctx, p.Process(n.Retry), n.Store, p.StepKey(n.Name, record.Visit)); err != nil {
			return err
		}
		if record.Counts.Skipped() == 0 {
			continue
		}
		held, err := checkpoint.Acquire(ctx, p.Process(n.Retry), n.Store, p.StepKey(n.Name+ledger.ReplaySuffix, record.Visit))
		if err != nil {
			return err
		}
		last, _, err := checkpoint.Decode[ledger.Position](held.Row)
		if err != nil {
			return err
		}
		replay := record.Replays()
		last.Follow(&replay, held.Sequence)
		record.Replay = &replay
	}
	return nil
}

// mostRows returns how many rows the steps can have marked in a table, however they spell it, if that is known.
func (p *Plan) mostRows(records []ledger.StepRecord, target string) (most int64, known bool) {
	for _, record := range records {
		for _, mark := range p.marksOf(record) {
			if mark.Target != target {
				continue
			}
			if record.Status != ledger.Completed || record.Guarantee != ledger.ExactlyOnce || mark.Multiplies || record.Earlier.Write > 0 {
				return 0, false
			}
			most += record.Counts.Write + record.Replays().Mended
		}
	}
	return most, true
}

var errOnlyTried = errors.New("the rows were only counted")

// tryErasure deletes the rows and takes that back. It fails if the erasure would, and returns
// what it would change beside the rows that the steps wrote.
func (p *Plan) tryErasure(ctx context.Context, erasure *ledger.Erasure, records []ledger.StepRecord) ([]string, error) {
	if err := p.fence(ctx, records); err != nil {
		return nil, err
	}
	harms, err := p.look(ctx, erasure)
	if err != nil {
		return nil, err
	}
	deleted, err := p.deleteRows(ctx, erasure, errOnlyTried)
	for _, name := range erasure.Marks {
		mark, _ := p.Graph.Mark(name)
		if most, known := p.mostRows(records, mark.Target); known && deleted[name] > most {
			harms = append(harms, fmt.Sprintf("%d rows of %s have this instance's loadId, but it wrote at most %d; the others, "+
				"perhaps of the same job in another namespace, would be deleted too", deleted[name], mark.Target, most))
		}
	}
	return harms, err
}

// look finds the erasure's tables, and returns what deleting from them does to others.
func (p *Plan) look(ctx context.Context, erasure *ledger.Erasure) (harms []string, _ error) {
	for _, name := range erasure.Marks {
		mark, ok := p.Graph.Mark(name)
		if !ok {
			return nil, failure.Errorf(failure.DefinitionChanged,
				"the rows of this instance in %s have yet to be deleted, and the job no longer has that writer; put it back", name)
		}
		var dependent string
		err := p.Process(p.Graph.Main.First.Retry).Do(ctx, func() (err error) { dependent, err = mark.Look(ctx); return err })
		if err != nil {
			return nil, err
		}
		if dependent != "" {
			harms = append(harms, fmt.Sprintf("deleting rows of %s also changes those of %s that refer to them, whoever wrote those",
				mark.Target, dependent))
		}
	}
	return harms, nil
}

// deleteRows follows look. It takes one transaction in each store, which ends with the given error, if any. It returns the counts by mark.
func (p *Plan) deleteRows(ctx context.Context, erasure *ledger.Erasure, ending error) (map[string]int64, error) {
	var stores []checkpoint.Store
	marks, deleted := map[checkpoint.Store][]graph.Mark{}, map[string]int64{}
	for _, name := range erasure.Marks {
		mark, _ := p.Graph.Mark(name)
		if marks[mark.Store] == nil {
			stores = append(stores, mark.Store)
		}
		marks[mark.Store] = append(marks[mark.Store], mark)
	}
	process, key := p.Process(p.Graph.Main.First.Retry), checkpoint.ErasureRow(p.Key, ledger.Digest(fmt.Sprint(erasure.Visits)))
	for _, store := range stores {
		row := checkpoint.New[erased](process, store, key)
		err := row.Open(ctx, 0)
		if err == nil && row.Stage() == checkpoint.Working {
			err = process.Do(ctx, func() error {
				return row.Commit(ctx, func(ctx context.Context, tx checkpoint.Tx) (erased, bool, error) {
					err := tx.Try(ctx, func() error { return p.deleteMarked(ctx, marks[store], deleted) })
					if err == nil {
						err = ending
					}
					return erased{deleted}, true, err
				})
			})
		}
		if err != nil && !errors.Is(err, errOnlyTried) {
			return nil, err
		}
		maps.Copy(deleted, row.Data.Rows)
	}
	return deleted, nil
}

// erased is the data of an erasure's row.
type erased struct {
	Rows map[string]int64 `json:"deleted"`
}

func (p *Plan) deleteMarked(ctx context.Context, marks []graph.Mark, deleted map[string]int64) (err error) {
	for _, mark := range marks {
		deleted[mark.Name], err = mark.Delete(ctx, p.Key.Instance)
		if err != nil {
			return fmt.Errorf("the rows of this instance in %s cannot be deleted: %w", mark.Target, err)
		}
	}
	return nil
}

// erase stores the instance's erasure, if it has one, carries it out, and says what it deleted.
func (p *Plan) erase(ctx context.Context) (done []string, _ error) {
	erasure := p.Journal.Snapshot().Flow.Erasure
	if erasure == nil {
		return nil, nil
	}
	if err := p.Persist(ctx); err != nil {
		return nil, err
	}
	if erasure.Undoes {
		if err := p.reopen(ctx); err != nil {
			return nil, err
		}
	}
	if err := p.hide(ctx, erasure.Visits); err != nil {
		return nil, err
	}
	if _, err := p.look(ctx, erasure); err != nil {
		return nil, err
	}
	deleted, err := p.deleteRows(ctx, erasure, nil)
	if err != nil {
		return nil, err
	}
	for _, name := range erasure.Marks {
		mark, _ := p.Graph.Mark(name)
		done = append(done, fmt.Sprintf("%d from %s", deleted[name], mark.Target))
		p.Log.Info("deleted the instance's rows", "from", mark.Target, "rows", deleted[name])
	}
	p.Journal.Update(func(i *ledger.Instance) { i.Flow.Erasure = nil })
	return done, nil
}

// hide makes an empty row for each step's next visit, which hides the old one from a fresh ledger and from other instances.
// It fences the old one again, which the attempt of another ledger may have taken up.
func (p *Plan) hide(ctx context.Context, visits map[string]int) error {
	return graph.EachWorker(p.Graph.Nodes, func(n *graph.Node) error {
		visit, dropped := visits[n.Name]
		if !dropped || n.Store == nil {
			return nil
		}
		_, err := checkpoint.Acquire(ctx, p.Process(n.Retry), n.Store, p.StepKey(n.Name, visit+1))
		if err == nil {
			_, err = checkpoint.Acquire(ctx, p.Process(n.Retry), n.Store, p.StepKey(n.Name, visit))
		}
		return err
	})
}
