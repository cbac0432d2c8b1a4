package resume

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// AdoptToCorrect makes the ledger of an instance that is to be corrected agree with the stores, which may know more.
func (p *Plan) AdoptToCorrect(ctx context.Context) error {
	instance := p.Journal.Snapshot()
	earlier, err := p.LoadSummary(ctx, p.Key.Instance)
	if err != nil {
		return err
	}
	if instance.Flow.Reconciled && !p.outdated(&instance, earlier) {
		return nil
	}
	completed, err := p.completedBefore(ctx, earlier)
	if err == nil {
		err = p.adoptAll(ctx, &instance, earlier)
	}
	switch {
	case err != nil:
		return err
	case len(instance.Steps) == 0 && earlier == nil:
		return failure.Errorf(failure.InvalidParameters, "no instance with these parameters and targets has run")
	case completed:
		instance.Status = ledger.Completed
	case earlier != nil && earlier.Status == ledger.Abandoned:
		instance.Status = ledger.Abandoned
	default:
		instance.Status = ledger.Stopped
	}
	instance.Flow.Reconciled = true
	p.keep(&instance)
	p.Journal.Update(func(i *ledger.Instance) {
		i.Status, i.Exit, i.Failure = instance.Status, ledger.ExitStatus{Code: string(instance.Status)}, nil
	})
	return p.Persist(ctx)
}

// Persist stores the instance. The summary goes first, so that the ledger never counts on one that is not there.
// An erasure is in the ledger even before that, or a later attempt could resume a visit that the summary has dropped.
func (p *Plan) Persist(ctx context.Context) error {
	if p.Journal.Snapshot().Flow.Erasure != nil {
		if err := p.Journal.Save(ctx); err != nil {
			return err
		}
	}
	if err := p.Record(ctx, nil, p.Journal.Snapshot().Status); err != nil {
		return err
	}
	return p.Journal.Save(ctx)
}

// Undo deletes the rows that the instance has marked, and forgets that it ran. A request of one name acts once.
func (p *Plan) Undo(ctx context.Context, name string) (ledger.ExitStatus, error) {
	if pending := p.Journal.Snapshot().Flow.Erasure; pending != nil && !pending.Undoes { // A restartFrom has left it.
		if _, err := p.erase(ctx); err != nil {
			return ledger.ExitStatus{}, err
		}
	}
	instance := p.Journal.Snapshot()
	switch repeated := name != "" && slices.Contains(instance.Flow.UndoneBy, name); {
	case instance.Flow.Erasure != nil:
	case repeated:
		return ledger.ExitStatus{Code: ledger.ExitNoop, Description: "a run of this name has undone the instance before"}, nil
	case len(instance.Steps) == 0:
		return ledger.ExitStatus{Code: ledger.ExitNoop, Description: "the instance has no work to take back"}, nil
	default:
		if err := p.decideUndo(ctx, instance.Steps, name); err != nil {
			return ledger.ExitStatus{}, err
		}
	}
	deleted, err := p.erase(ctx)
	if err == nil {
		err = p.Persist(ctx)
	}
	exit := ledger.ExitStatus{Code: ledger.ExitUndone, Description: "no rows were deleted"}
	if deleted != nil {
		exit.Description = "rows deleted: " + strings.Join(deleted, ", ")
	}
	return exit, err
}

// reopen takes back what says, outside the instance's own record, that it has completed.
func (p *Plan) reopen(ctx context.Context) error {
	if err := p.ForgetCompleted(ctx); err != nil {
		return err
	}
	return p.TakeBackCarried(ctx)
}

// decideUndo makes every check, and then drops the records.
func (p *Plan) decideUndo(ctx context.Context, records []ledger.StepRecord, name string) error {
	objections, err := p.lasting(ctx, records)
	if err != nil {
		return err
	}
	erasure := newErasure(records, p.marksOf)
	harms, err := p.tryErasure(ctx, erasure, records)
	if err != nil {
		return err
	}
	objections = append(objections, harms...)
	if code := attempt.Code("undo", p.Key.Instance, erasure.Visits, objections); objections != nil && p.Confirm != code {
		return failure.Unconfirmed(code, failure.NotUndoable, "nothing was changed, because %s; "+
			"to take back the rest all the same, and let the instance run again, go on with confirm: %s", strings.Join(objections, "; "), code)
	}
	if err := p.giveUp(ctx, records); err != nil {
		return err
	}
	p.Journal.Update(func(i *ledger.Instance) {
		const mostKept = 16
		for _, record := range records {
			i.DropStep(record.Name, record.Visit)
		}
		i.Flow = i.Flow.Kept()
		erasure.Undoes = true
		i.Flow.Erasure, i.Flow.Stops, i.Flow.Pending, i.Context, i.Confirmed = erasure, nil, "", nil, nil
		if name != "" {
			i.Flow.UndoneBy = append(slices.Clone(i.Flow.UndoneBy[max(0, len(i.Flow.UndoneBy)+1-mostKept):]), name)
		}
		if i.Status != ledger.Abandoned {
			i.Status = ledger.Stopped
		}
		i.Exit, i.Failure = ledger.ExitStatus{Code: ledger.ExitUndone}, nil
	})
	return nil
}

// lasting describes what the steps have done that cannot be taken back. It fails if deleting their rows would lose the only copy.
func (p *Plan) lasting(ctx context.Context, records []ledger.StepRecord) (all []string, _ error) {
	for _, record := range records {
		n := p.Graph.ByName[record.Name]
		if n != nil && record.Visible && (n.Drains || n.Load != nil && n.Load.Drains) {
			return nil, failure.InStep(n.Name, failure.Errorf(failure.NotUndoable,
				"step %q has taken its records from a queue, so what it wrote is their only copy", n.Name))
		}
		if !record.Visible || n != nil && n.WritesItems && record.Status == ledger.Completed && record.Total().Write+record.Replays().Mended == 0 &&
			record.Load != nil && record.Load.Overwrites == nil {
			continue
		}
		for _, effect := range p.effectsOf(n, record) {
			all = append(all, fmt.Sprintf("step %q %s", record.Name, effect))
		}
	}
	if last, err := p.LeftLastCarried(ctx); err != nil {
		return nil, err
	} else if !last {
		all = append(all, "later runs have moved the job's state on, so running again would not read the same input")
	}
	return all, nil
}

func (p *Plan) effectsOf(n *graph.Node, record ledger.StepRecord) (effects []string) {
	var marked []string
	if record.Load != nil {
		effects, marked = slices.Clone(record.Load.Lasting), record.Load.Marks
	}
	for _, name := range marked {
		if _, ok := p.Graph.Mark(name); !ok {
			effects = append(effects, "has added rows to "+name+", which the job no longer names")
		}
	}
	if n == nil || n.Load == nil {
		if record.Load == nil {
			effects = append(effects, "may have written something, of which nothing is recorded")
		}
		return effects
	}
	if record.Load == nil {
		effects = slices.Clone(n.Load.Lasting)
	}
	for _, mark := range n.Load.Marks {
		said := slices.ContainsFunc(effects, func(effect string) bool { return strings.Contains(effect, mark.Target+" ") })
		if !said && !slices.Contains(marked, mark.Name) {
			effects = append(effects, "has added rows to "+mark.Target+" before it had that loadId")
		}
	}
	if n.Load.ReadsOnce && marked != nil {
		effects = append(effects, "reads only new input, and may not be given the deleted records again")
	}
	return effects
}
