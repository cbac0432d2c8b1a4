package resume

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// StillApplied returns the RestartFrom that a launch need not apply again, and its confirmation.
func (p *Plan) StillApplied(i *ledger.Instance) (step, confirmation string) {
	step, confirmation = i.Flow.Applied, i.Flow.AppliedBy
	if step == "" && i.Flow.Rewound { // Format 1 has no more than this.
		step = i.Flow.RestartFrom
	}
	// Whoever had to remove rows the first time, and asks again after a failure, may have removed them again.
	askedAgain := confirmation != "" && (!p.Standing || p.Confirm != confirmation)
	if i.Status == ledger.Failed && (p.RestartFrom == "" || failure.NeedsRestartFrom(i.Failure) || askedAgain) {
		return "", ""
	}
	return step, confirmation
}

// restartFrom drops the records that the execution's RestartFrom covers, unless an earlier execution has.
// It returns them, for giveUp once nothing else stands in the way.
func (p *Plan) restartFrom(ctx context.Context, instance *ledger.Instance) (discarded []ledger.StepRecord, err error) {
	flow := &instance.Flow
	if flow.RestartFrom == "" || flow.Rewound {
		return nil, nil
	}
	flow.Rewound = true
	onward := p.Graph.OnwardFrom(p.Graph.ByName[flow.RestartFrom])
	for _, record := range instance.Steps {
		if n := p.Graph.ByName[record.Name]; n == nil || slices.Contains(onward, n) {
			discarded = append(discarded, record)
		}
	}
	var visits []string
	for _, record := range discarded {
		visits = append(visits, fmt.Sprint(record.Name, record.Visit, record.Status == ledger.Completed))
	}
	slices.Sort(visits)
	code := attempt.Code("restartFrom", p.Key.Instance, visits)
	confirmed := p.Confirmed(code) || p.Afresh

	stale := func(n *graph.Node) bool {
		record := instance.Step(n.Name)
		return n.Load != nil && record != nil && record.Sequence > 0 && record.Load != nil && edited(instance, n)
	}
	if flow.Applied == flow.RestartFrom && !confirmed && !slices.ContainsFunc(onward, stale) {
		p.Log.Warn("restartFrom has been applied before, so the run resumes; to apply it again, give confirm: "+code,
			"step", flow.RestartFrom)
		return nil, nil
	}
	erasable := func(record ledger.StepRecord) []graph.Mark { return p.erasable(instance, discarded, record) }
	var harms []string
	erasure := newErasure(discarded, erasable)
	if erasure.Marks != nil {
		harms, err = p.tryErasure(ctx, erasure, discarded)
		if err != nil {
			return nil, err
		}
	}
	if discarded != nil {
		flow.Erasure = erasure
	}
	if err := p.checkRestartFrom(ctx, instance, onward, discarded, code, confirmed); err != nil {
		return nil, err
	}
	if harms != nil && !confirmed {
		return nil, failure.InStep(flow.RestartFrom, failure.Unconfirmed(code, failure.NotUndoable,
			"restartFrom deletes the rows that have the instance's loadId, but %s; to do that all the same, add confirm: %s",
			strings.Join(harms, "; "), code))
	}
	flow.Applied, flow.AppliedBy, flow.Pending = flow.RestartFrom, "", ""
	if p.Confirmed(code) {
		flow.AppliedBy = code
		p.Journal.Update(func(i *ledger.Instance) { i.Flow.Pending = flow.RestartFrom }) // Another check may yet refuse this launch.
	}
	for _, n := range onward {
		delete(flow.Stops, n.Name)
		if n.Kind == graph.ChildJob && instance.Step(n.Name) == nil {
			// The child may have rows that this ledger never knew. A later visit discards them.
			instance.DropStep(n.Name, max(1, flow.Discarded[n.Name]))
		}
	}
	for _, record := range discarded {
		instance.DropStep(record.Name, record.Visit)
	}
	return discarded, nil
}

// erasable returns the marks under which restartFrom deletes a step's rows: those in tables that no step which stays
// has marked too. Tables go by their loose names, since two steps may spell one differently.
func (p *Plan) erasable(instance *ledger.Instance, discarded []ledger.StepRecord, record ledger.StepRecord) []graph.Mark {
	if n := p.Graph.ByName[record.Name]; p.Afresh || !record.Visible || n != nil && n.Load != nil && n.Load.ReadsOnce {
		return nil
	}
	return slices.DeleteFunc(p.marksOf(record), func(mark graph.Mark) bool {
		return slices.ContainsFunc(instance.Steps, func(other ledger.StepRecord) bool {
			n := p.Graph.ByName[other.Name]
			stays := !slices.ContainsFunc(discarded, func(r ledger.StepRecord) bool { return r.Name == other.Name })
			return (stays || n != nil && n.Load != nil && n.Load.ReadsOnce) && other.Load != nil && other.Load.Marks != nil &&
				(slices.Contains(other.Load.Marks, mark.Name) || slices.Contains(other.Load.Targets, mark.Target))
		})
	})
}

// checkRestartFrom refuses to discard work that would then be repeated or lost.
func (p *Plan) checkRestartFrom(
	ctx context.Context, instance *ledger.Instance, onward []*graph.Node, discarded []ledger.StepRecord, code string, confirmed bool,
) error {
	for _, n := range onward {
		record := instance.Step(n.Name)
		if record != nil && n.HoldsMessages(*record) && !p.Afresh {
			return failure.InStep(n.Name, failure.Errorf(failure.NotRestartable, "step %q has moved messages from their queue "+
				"to its files, and restartFrom would lose them; restart without it, or abandon the run, which publishes those files", n.Name))
		}
		if record == nil && n.Kind == graph.ChildJob && !instance.Flow.Reconciled && instance.Flow.Recorded == 0 {
			discarded = append(slices.Clip(discarded), ledger.StepRecord{Name: n.Name, Visible: true}) // Only the child can find its rows.
		}
	}
	if confirmed {
		return nil
	}
	var repeated []string
	for _, record := range discarded {
		if marks := p.erasable(instance, discarded, record); marks != nil {
			stays := *record.Load
			stays.Targets = slices.DeleteFunc(slices.Clone(stays.Targets), func(target string) bool {
				return slices.ContainsFunc(marks, func(mark graph.Mark) bool { return mark.Target == target })
			})
			if record.Load = &stays; len(stays.Targets) == 0 {
				continue
			}
		}
		repeats, err := p.wouldRepeat(ctx, instance, onward, record)
		if err != nil {
			return err
		}
		if repeats {
			repeated = append(repeated, describeWrites(record))
		}
	}
	if repeated == nil {
		return nil
	}
	way := "restart without it to resume; or"
	if instance.Flow.Pending != "" {
		way = "it was confirmed before, so the run cannot resume;"
	}
	return failure.InStep(instance.Flow.RestartFrom, failure.Unconfirmed(code, failure.AlreadyLoaded,
		"restartFrom takes back only rows that have a loadId, so this would be written again: %s; %s remove that, and add confirm: %s",
		strings.Join(repeated, "; "), way, code))
}

// wouldRepeat reports whether any step that is yet to run could write again what a discarded one has.
func (p *Plan) wouldRepeat(ctx context.Context, instance *ledger.Instance, onward []*graph.Node, record ledger.StepRecord) (bool, error) {
	own := p.Graph.ByName[record.Name]
	if record.Offered() {
		return true, nil
	}
	if !record.Visible || record.Status == ledger.Completed && own != nil && own.WritesItems && record.Total().Write == 0 {
		return false, nil
	}
	if hidden, err := p.onlyStaged(ctx, own, record); hidden || err != nil {
		return false, err
	}
	for _, n := range p.Graph.Nodes {
		if other := instance.Step(n.Name); other != nil && other.Done() && !slices.Contains(onward, n) {
			continue
		}
		// A step's own targets count whatever their names were, since an edit may only have respelled them.
		related := n == own || own == nil && (record.Load == nil || n.Load == nil) ||
			record.Load != nil && n.Load != nil && record.Load.WroteTo(n.Load.Targets)
		if !related {
			continue
		}
		if repeats, err := n.MayRepeat(ctx, p.Attempt); repeats || err != nil {
			return repeats, err
		}
	}
	return false, nil
}

// onlyStaged reports whether nothing shows of what a step wrote. It claims the row, so that this stays true.
func (p *Plan) onlyStaged(ctx context.Context, n *graph.Node, record ledger.StepRecord) (bool, error) {
	if n == nil || n.Store == nil || !record.InStore || record.Status == ledger.Completed || record.Earlier.Write > 0 {
		return false, nil
	}
	held, err := checkpoint.Acquire(ctx, p.Process(n.Retry), n.Store, p.StepKey(n.Name, record.Visit))
	if err != nil {
		return false, err
	}
	last, stage, err := checkpoint.Decode[ledger.Position](held.Row)
	return err == nil && last.Withheld && stage == checkpoint.Working, nil
}

func describeWrites(r ledger.StepRecord) string {
	text := fmt.Sprintf("what step %q wrote", r.Name)
	if r.Load != nil && len(r.Load.Targets) > 0 {
		text += " to " + strings.Join(r.Load.Targets, " and ")
	}
	if r.Offered() {
		text += ", with the files that it sent to an SFTP server"
	}
	if written := r.Total().Write; written > 0 {
		text += fmt.Sprintf(" (at least %d records)", written)
	}
	return text
}

// giveUp fences the visits, and removes what they staged.
func (p *Plan) giveUp(ctx context.Context, records []ledger.StepRecord) error {
	return graph.EachWorker(p.Graph.Nodes, func(n *graph.Node) error {
		at := slices.IndexFunc(records, func(r ledger.StepRecord) bool { return r.Name == n.Name })
		if at < 0 {
			return nil
		}
		return p.GiveUp(ctx, n, records[at])
	})
}
