package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// walk runs a flow from its cursor to an ending. An error means that the
// attempt must leave.
func (e *execution) walk(ctx context.Context, f *graph.Flow) (cursor, error) {
	at := cursor{Step: f.First.Name}
	e.Journal.Read(func(i *Instance) {
		if saved, ok := i.Flow.Cursors[f.ID]; ok {
			at = saved
		}
	})
	for !at.Ended {
		n := e.nodes[at.Step]
		if at.Status == "" {
			var err error
			at, err = e.visit(ctx, n, at)
			if err != nil {
				if !errors.Is(err, ErrInterrupted) { // Other branches reach their own boundary.
					e.Halt(err)
				}
				return at, err
			}
		}
		e.Journal.Update(func(i *Instance) {
			var next *graph.Node
			next, at = e.route(i, n, at)
			if next != nil {
				at = cursor{Step: next.Name, Last: at.Last}
			}
			at.Ended = next == nil
			moveCursor(i, f, at)
		})
	}
	return at, nil
}

func moveCursor(i *Instance, f *graph.Flow, to cursor) {
	if i.Flow.Cursors == nil {
		i.Flow.Cursors = map[string]cursor{}
	}
	i.Flow.Cursors[f.ID] = to
}

// withResult returns the cursor holding a result.
func withResult(c, result cursor) cursor {
	c.Status, c.Exit, c.Failure, c.Final = result.Status, result.Exit, result.Failure, result.Final
	return c
}

// visit gives the cursor its step's result.
func (e *execution) visit(ctx context.Context, n *node, at cursor) (cursor, error) {
	if err := e.Pause(ctx); err != nil && !at.Entered {
		return withResult(at, e.unsuccessful(ctx, "", err)), e.Halted(ctx, err)
	}
	switch action := n.Do.(type) {
	case decider:
		started := time.Now()
		at, err := e.decide(ctx, n, action, at)
		if err == nil {
			e.traceStep(StepRecord{Name: n.Name, Started: started, Ended: time.Now(), Status: at.Status, Exit: at.Exit, Failure: at.Failure})
		}
		return at, err
	case split:
		return e.fork(ctx, n, at)
	}
	wasVisible := e.Journal.Step(n.Name).Visible
	if !at.Entered {
		e.Journal.Update(func(i *Instance) {
			at = e.enter(ctx, i, n, at)
			moveCursor(i, n.Flow, at)
		})
		if at.Status != "" {
			return at, nil
		}
		if err := e.Journal.Save(e.WithGrace(ctx)); err != nil {
			return at, err
		}
	}
	record := e.Journal.Step(n.Name)
	return newStepRun(e, n, e.StepKey(n.Name, record.Visit), record).run(ctx, at, wasVisible)
}

// enter starts a step's record, or gives the cursor a result if the step is not
// to run.
func (e *execution) enter(ctx context.Context, i *Instance, n *node, at cursor) cursor {
	movePast(i, at.Last, n.Name)
	at.Last = n.Name
	record := i.Step(n.Name)
	if record == nil {
		i.Steps = append(i.Steps, StepRecord{Name: n.Name, Visit: i.Flow.Discarded[n.Name] + 1})
		record = i.Step(n.Name)
	}
	looped := record.Execution == i.Execution
	record.Execution = i.Execution
	if !looped && (record.Status == Abandoned || record.Status == Completed && !n.AllowStartIfComplete) {
		return withResult(at, cursor{Status: record.Status, Exit: record.Exit, Failure: record.Failure})
	}
	if n.StartLimit > 0 && record.Starts >= n.StartLimit {
		at = withResult(at, e.unsuccessful(ctx, n.Name,
			WithReason(ReasonStartLimitReached, fmt.Errorf("step %q has reached its startLimit of %d", n.Name, n.StartLimit))))
		at.Final = true
		return at
	}

	if record.Status == Completed {
		*record = StepRecord{
			Name: n.Name, Visit: record.Visit + 1, Starts: record.Starts, Execution: i.Execution,
			Earlier: record.Total(), Files: record.Files, Slots: record.Slots,
		}
	} else if looped {
		i.Attempt++ // It resumes, and must not share staged files with its failed try.
	}
	record.Starts++
	record.Visible, record.Wait = record.Visible || !n.OnlyLooks, nil
	record.Status, record.Exit, record.Failure = Started, ExitStatus{Code: ExitExecuting}, nil
	record.Started, record.Ended, record.Guarantee = time.Now(), time.Time{}, n.Guarantee
	if record.Sequence == 0 {
		record.Load = n.LoadRecord(e.launch.Parameters)
	}
	i.Flow.Worked, at.Entered, at.Ran = true, true, true
	return at
}

// movePast gives up a failed step that the flow is moving past.
func movePast(i *Instance, step, movingTo string) {
	if record := i.Step(step); record != nil && record.Status == Failed && step != movingTo {
		record.Status = Abandoned
	}
}

func givenUp(step string) string {
	return fmt.Sprintf("step %q failed and a transition moved past it, so it is abandoned and no restart resumes it; "+
		"to do it again, restart with restartFrom: %s", step, step)
}

func (e *execution) retrier(n *node) attempt.Retrier {
	return attempt.Retrier{Attempt: e.Attempt, Policy: n.Node.Retry}
}

func (e *execution) decide(ctx context.Context, n *node, decide decider, at cursor) (cursor, error) {
	if err := e.Journal.Save(e.WithGrace(ctx)); err != nil {
		return at, err
	}
	var code string
	var changes entries
	err := e.retrier(n).Do(e.jobScope(at.Last).within(ctx), func() (err error) {
		changes, err = e.inJobScope(ctx, at.Last, func(ctx context.Context) (err error) { code, err = decide(ctx); return err })
		return err
	})
	if err != nil {
		at = withResult(at, e.unsuccessful(ctx, n.Name, err))
		at.Final = true
		return at, e.Halted(ctx, err)
	}
	code = failure.Clip(code)
	e.Log.Info("decided", "step", n.Name, "exitCode", code)
	at = withResult(at, cursor{Status: Completed, Exit: ExitStatus{Code: code}})
	return at, e.Journal.Commit(e.WithGrace(ctx), func(i *Instance) {
		i.Context = ledger.Merged(i.Context, changes)
		moveCursor(i, n.Flow, at)
	})
}

// fork runs a split's branches. A failed one does not cancel the others.
func (e *execution) fork(ctx context.Context, n *node, at cursor) (cursor, error) {
	if !at.Entered {
		e.Journal.Update(func(i *Instance) {
			movePast(i, at.Last, "")
			at.Entered = true
			moveCursor(i, n.Flow, at)
			for _, branch := range n.Branches {
				delete(i.Flow.Cursors, branch.ID)
			}
		})
	}
	results, errs := make([]cursor, len(n.Branches)), make([]error, len(n.Branches))
	var branches sync.WaitGroup
	for b, branch := range n.Branches {
		errs[b] = ErrInterrupted // Stands if the goroutine exits without returning.
		branches.Go(func() { results[b], errs[b] = e.walkBranch(ctx, branch) })
		if dryrun.On(ctx) { // They share each database's one transaction, and the order of their items can be compared.
			branches.Wait()
		}
	}
	branches.Wait()
	if err := cmp.Or(errs...); err != nil {
		return at, err
	}
	at.Status = Completed
	for _, result := range results {
		at.Status, at.Exit = ledger.Worst(at.Status, result.Status), at.Exit.And(result.Exit)
		at.Failure, at.Final = cmp.Or(at.Failure, result.Failure), at.Final || result.Final
	}
	at.Exit.Description = failure.Clip(at.Exit.Description)
	e.Journal.Update(func(i *Instance) { moveCursor(i, n.Flow, at) })
	return at, nil
}

// walkBranch saves the result, as the other branches may take long.
func (e *execution) walkBranch(ctx context.Context, branch *graph.Flow) (cursor, error) {
	result, err := e.walk(ctx, branch)
	if err != nil {
		return result, err
	}
	if err = e.Journal.Save(e.WithGrace(ctx)); err != nil {
		e.Halt(err)
	}
	return result, err
}

// route returns the step that follows a result, or nil and the flow's ending.
func (e *execution) route(i *Instance, n *node, at cursor) (*graph.Node, cursor) {
	switch {
	case at.Final, at.Status == Stopped, len(n.Transitions) == 0 && at.Status == Failed:
		return nil, at
	case len(n.Transitions) == 0:
		if at.Status == Abandoned { // It has lost the transition that led past it.
			return nil, withResult(at, failed(&Failure{Step: n.Name, Reason: ReasonDefinitionChanged, Message: givenUp(n.Name)}, ""))
		}
		return n.Next, at
	}

	code := at.Exit.Code
	if n.Branches != nil {
		code = string(at.Status)
	}
	t, ok := graph.Best(n.Transitions, code)
	switch {
	case !ok && at.Failure != nil:
		return nil, withResult(at, failed(at.Failure, ""))
	case !ok:
		message := fmt.Sprintf("no transition of step %q matches its exit code %q; add one for it, or for \"*\"", n.Name, code)
		at = withResult(at, failed(&Failure{Step: n.Name, Reason: ReasonNoTransition, Message: failure.Clip(message)}, ""))
		at.Final = true // A gap in the definition is not a result for a split to route on.
		return nil, at
	case t.End == EndComplete:
		return nil, withResult(at, ended(Completed, t.JobExitCode))
	case t.End == EndFail:
		message := fmt.Sprintf("step %q ended with exit code %q, on which the job fails", n.Name, code)
		if first := slices.IndexFunc(i.Steps, func(r StepRecord) bool { return r.Status == Abandoned }); first >= 0 {
			message += "; " + givenUp(i.Steps[first].Name)
		}
		why := cmp.Or(at.Failure, &Failure{Step: n.Name, Reason: ReasonEndedByTransition, Message: message})
		return nil, withResult(at, failed(why, t.JobExitCode))
	case t.End == EndStop && !passesStop(i, n.Name, at.Ran):
		movePast(i, at.Last, t.To)
		return nil, withResult(at, ended(Stopped, t.JobExitCode))
	}
	return e.Target(n.Node, t), withResult(at, ended(Completed, ""))
}

// passesStop reports whether a restart is passing the place where an earlier
// execution stopped, which it does once and only if the step did not run again.
func passesStop(i *Instance, step string, ran bool) bool {
	stoppedIn, stopped := i.Flow.Stops[step]
	if i.Flow.Stops == nil {
		i.Flow.Stops = map[string]int{}
	}
	i.Flow.Stops[step] = i.Execution
	return stopped && stoppedIn < i.Execution && !ran
}

func ended(status BatchStatus, code string) cursor {
	return cursor{Status: status, Exit: ExitStatus{Code: cmp.Or(code, string(status))}}
}

func failed(why *Failure, code string) cursor {
	return cursor{Status: Failed, Exit: ExitStatus{Code: cmp.Or(code, ExitFailed), Description: why.Message}, Failure: why}
}
