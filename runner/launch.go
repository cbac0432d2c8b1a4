package runner

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/resume"
)

func (l *Launch) setDefaults(job string) {
	if l.Name == "" {
		l.Name = job + "-" + checkpoint.RandomName()
	}
	if l.Instance == "" {
		l.Instance = InstanceID(job, l.Parameters, "", l.Name)
	}
	if l.Ledger == nil {
		l.Ledger = &MemoryLedger{}
	}
	if l.Redact == nil {
		l.Redact = func(text string) string { return text }
	}
	if l.AtBoundary == nil {
		l.AtBoundary = func(Boundary) {}
	}
	l.Logger = cmp.Or(l.Logger, slog.Default())
	l.SaveEvery = cmp.Or(l.SaveEvery, time.Second)
	l.CheckpointEvery = cmp.Or(l.CheckpointEvery, l.SaveEvery)
}

var alreadyComplete = ExitStatus{
	Code:        ExitNoop,
	Description: "this instance has already completed; to run it again, give other parameters or a new instanceKey",
}

// answerAtOnce answers the launches that need no work.
func (j *Job) answerAtOnce(instance Instance, launch *Launch) (result Instance, answered bool, err error) {
	refuse := func(format string, args ...any) (Instance, bool, error) {
		return Instance{}, true, &Failure{Reason: ReasonNotRestartable, Message: fmt.Sprintf(format, args...)}
	}
	switch {
	case instance.Format > checkpoint.Format:
		return refuse("the ledger has format %d and this runner reads up to %d; use a newer runner", instance.Format, checkpoint.Format)
	case launch.Correction != nil:
		latest := instance.Latest()
		return latest, instance.Correction != nil && launch.Token != "" && launch.Token == latest.Token && !latest.Status.Running(), nil
	case instance.Status == "" || instance.Status.Running():
		return Instance{}, false, nil
	case launch.Token != "" && launch.Token == instance.Token:
		instance.Correction = nil
		return instance, true, nil
	case instance.Status == Completed:
		now := time.Now()
		return Instance{Format: checkpoint.Format, Status: Completed, Exit: alreadyComplete, Started: now, Ended: now}, true, nil
	case launch.Abandon && instance.Status == Abandoned:
		return instance, true, nil
	case launch.Abandon:
	case instance.Status == Abandoned:
		return Instance{}, true, resume.ErrAbandoned
	case j.NotRestartable && instance.Exit.Code != ExitUndone:
		return refuse("job %q is not restartable and this instance is %s; give other parameters or a new instanceKey",
			j.Name, instance.Status)
	}
	return Instance{}, false, nil
}

// begin makes the instance this attempt's: a recovery keeps its place in the
// flow, and anything else is a new execution that walks from the first step.
func (e *execution) begin(i *Instance) {
	launch := &e.launch
	sameRequest := launch.RestartFrom == "" || launch.RestartFrom == i.Flow.RestartFrom && launch.Token == i.Token
	recovering := i.Status.Running() && sameRequest && e.CursorsValid(&i.Flow)

	e.plan.Stuck = failure.NeedsRestartFrom(i.Failure)
	i.Format, i.Token, i.Correction = checkpoint.Format, launch.Token, nil
	i.LedgerID = cmp.Or(i.LedgerID, checkpoint.RandomName())
	noteConfirmation(i, launch.Confirm)
	i.Attempt++
	if recovering {
		e.recovered = len(i.Flow.Cursors) > 0
		return
	}
	i.Execution++
	flow := i.Flow.Kept()
	flow.RestartFrom, flow.Shape = launch.RestartFrom, e.Shape()
	pending := e.ByName[flow.Pending]
	if pending != nil && (flow.RestartFrom == "" || slices.Contains(e.OnwardFrom(pending), e.ByName[flow.RestartFrom])) {
		flow.RestartFrom = flow.Pending
	}
	flow.Applied, flow.AppliedBy = e.plan.StillApplied(i)
	i.Status, i.Exit, i.Failure = Started, ExitStatus{Code: ExitExecuting}, nil
	i.Started, i.Ended = time.Now(), time.Time{}
	i.Flow = flow
	for s := range i.Steps {
		if record := &i.Steps[s]; record.Status.Running() {
			record.Status, record.Exit = Failed, ExitStatus{Code: ExitFailed, Description: "its process was lost"}
		}
	}
}

// noteConfirmation is called as an attempt begins, while the instance still shows how the last one ended.
func noteConfirmation(i *Instance, code string) {
	const mostKept = 8
	if !i.Status.Running() && (i.Failure == nil || i.Failure.Confirm == "") {
		i.Confirmed = nil
	}
	if code != "" && !slices.Contains(i.Confirmed, code) {
		i.Confirmed = append(slices.Clone(i.Confirmed[max(0, len(i.Confirmed)+1-mostKept):]), code)
	}
}
