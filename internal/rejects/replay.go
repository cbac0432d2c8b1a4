package rejects

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// Replay returns the correction that sends mended rejects through their steps.
func Replay(steps Steps, edits *Edits) *runner.Correction {
	return &runner.Correction{Mend: func(ctx context.Context, mending runner.Mending) (runner.ExitStatus, error) {
		all, err := mending.Steps(ctx)
		if err != nil {
			return runner.ExitStatus{}, err
		}
		r := &replay{mending: mending, again: again{}, byID: map[runner.RejectID]*edit{}}
		if err := r.plan(ctx, steps, all, edits.all); err != nil {
			return runner.ExitStatus{}, err
		}
		for _, step := range r.steps {
			if err := r.run(ctx, step); err != nil {
				return runner.ExitStatus{}, err
			}
		}
		all, err = mending.Steps(ctx)
		return runner.ExitStatus{Code: runner.ExitCompleted, Description: r.describe() + "; " + describe(all)}, err
	}}
}

type replay struct {
	mending runner.Mending
	steps   []*replayedStep
	byID    map[runner.RejectID]*edit
	again   again
	// counts are those of this replay, and before counts the edits that an earlier one has mended.
	counts runner.Counts
	before int64
}

// replayedStep is a step with its files and its edits, both by part.
type replayedStep struct {
	*Step
	runner.Rejected
	files map[string]stored
	edits map[string][]*edit
}

func (r *replay) describe() string {
	texts := []string{"written " + humanize.Comma(r.counts.Write)}
	for i, count := range []int64{r.counts.Filter, int64(len(r.again)), r.before} {
		if count > 0 {
			texts = append(texts, []string{"filtered ", "still bad ", "mended before "}[i]+humanize.Comma(count))
		}
	}
	return strings.Join(texts, ", ")
}

// plan finds each edit's step, and refuses the whole copy if one cannot be replayed.
func (r *replay) plan(ctx context.Context, steps Steps, all []runner.Rejected, edits []*edit) error {
	for _, rejected := range all {
		step, err := steps(rejected.Name)
		if err != nil {
			return err
		}
		if step == nil || rejected.Counts.Skipped() == 0 {
			continue
		}
		files, err := step.find(ctx, rejected)
		if err != nil {
			return err
		}
		r.steps = append(r.steps, &replayedStep{step, rejected, files, map[string][]*edit{}})
	}
	edits, err := r.name(ctx, edits)
	if err != nil {
		return err
	}
	for _, e := range edits {
		at := slices.IndexFunc(r.steps, func(s *replayedStep) bool { return e.ID.Of(s.Key) })
		if at < 0 {
			return e.refuse("%s is no reject of this instance's own steps as they last ran; name the instance that the copy is from, "+
				"or take a new copy if it was undone or a step was done again", e.ID)
		}
		if twin := r.byID[e.ID]; twin != nil {
			return e.refuse("line %d has the same reject, %s; keep one of them", twin.at.Line, e.ID)
		}
		r.byID[e.ID], r.steps[at].edits[e.ID.Part] = e, append(r.steps[at].edits[e.ID.Part], e)
	}
	for _, step := range r.steps {
		if err := r.prepare(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

// name gives ids to the edits of rejects that format 1 has written, by their places in the input. It leaves out those that are mended.
func (r *replay) name(ctx context.Context, edits []*edit) ([]*edit, error) {
	unnamed := func(e *edit) bool { return e.ID.Number == 0 }
	if !slices.ContainsFunc(edits, unnamed) {
		return edits, nil
	}
	byPlace, mended := map[runner.Location][]Line{}, int64(0)
	for _, step := range r.steps {
		mended += step.Replayed.Mended.Count()
		for _, file := range step.files {
			err := file.each(ctx, func(reject Line) error {
				if string(reject.Types) == unknownTypes {
					byPlace[reject.Location] = append(byPlace[reject.Location], Line{ID: reject.ID})
				}
				return nil
			})
			if err != nil {
				return nil, err
			}
		}
	}
	for _, e := range edits {
		switch matches := byPlace[e.Location]; {
		case !unnamed(e):
		case len(matches) == 1:
			e.ID = matches[0].ID
		case len(matches) == 0 && r.before < mended:
			r.before++
		default:
			return nil, e.refuse("the reject has no id, and its source and line do not single out one of this instance's; " +
				"print the rejects, which gives each its id, and edit that copy")
		}
	}
	return slices.DeleteFunc(slices.Clone(edits), unnamed), nil
}

// prepare reads a step's edits. Only their records count, as long as the step's file has the rest.
func (r *replay) prepare(ctx context.Context, step *replayedStep) error {
	for part, edits := range step.edits {
		slices.SortFunc(edits, func(a, b *edit) int { return cmp.Compare(a.ID.Number, b.ID.Number) })
		if file, found := step.files[part]; found {
			err := file.each(ctx, func(reject Line) error {
				if e := r.byID[reject.ID]; e != nil {
					reject.Record, reject.Header = e.Record, cmp.Or(e.Header, reject.Header)
					if e.Types != nil && string(reject.Types) != unknownTypes {
						reject.Types = e.Types
					}
					e.Line = reject
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		for _, e := range edits {
			e.item, e.err = step.Form.read(e.Line)
			if step.Replayed.Mended.Has(e.ID) {
				r.before++
			} else if why := cmp.Or(step.Refusal(e.Phase), step.Form.lacks(e)); why != "" {
				return e.refuse("%s cannot be replayed: %s", e.ID, why)
			}
		}
	}
	return nil
}

func (r *replay) run(ctx context.Context, step *replayedStep) error {
	parts := slices.Sorted(maps.Keys(step.edits))
	if step.Unfinished && len(parts) > 0 {
		parts = slices.Insert(slices.DeleteFunc(parts, func(part string) bool { return part == step.Replayed.Part }), 0, step.Replayed.Part)
	}
	for _, part := range parts {
		file, found := step.files[part]
		if found && file.unnamed { // Its lines give the ids, and some are about to go.
			if err := file.rewrite(ctx, func(*Line) bool { return true }); err != nil {
				return err
			}
		}
		mended, err := r.runPart(ctx, step, part)
		if err == nil && found {
			err = file.rewrite(ctx, func(reject *Line) bool {
				if now, stillBad := r.again[reject.ID]; stillBad {
					e := r.byID[reject.ID]
					reject.Record, reject.Header, reject.Types, reject.Error = e.Record, e.Header, e.Types, now.Error
					if reject.Phase != runner.PhaseRead && now.Phase != runner.PhaseRead {
						reject.Phase = now.Phase
					}
				}
				return !mended.Has(reject.ID)
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// runPart returns all that has been mended in the step.
func (r *replay) runPart(ctx context.Context, step *replayedStep, part string) (ledger.Mended, error) {
	var items []record.Record
	for _, e := range step.edits[part] {
		if e.err == nil {
			items = append(items, e.item)
		}
	}
	schema := step.Form.schemaOf(items)
	if schema.Len() == 0 && (!step.Unfinished || step.Replayed.Part != part) { // There are no fields to open the writers with.
		for _, e := range step.edits[part] {
			if !step.Replayed.Mended.Has(e.ID) {
				r.again[e.ID] = runner.Reject{Phase: runner.PhaseRead, Error: fmt.Sprint(e.err)}
			}
		}
		return step.Replayed.Mended, nil
	}
	counts, now, err := r.mending.Replay(ctx, step.Name, part, func(round runner.Replayed) (work runner.PartWork, err error) {
		open := slices.DeleteFunc(slices.Clone(step.edits[part]), func(e *edit) bool { return round.Mended.Has(e.ID) })
		work.Do, err = step.Work(&Reader{schema: schema, edits: open}, fmt.Sprintf("replay-%.8s-%d", step.Key.Instance, round.Round))
		work.Rejects = r.again
		return work, err
	})
	r.counts = r.counts.Plus(counts)
	maps.DeleteFunc(r.again, func(id runner.RejectID, _ runner.Reject) bool { return id.Step == step.Name && now.Mended.Has(id) })
	return now.Mended, err
}
