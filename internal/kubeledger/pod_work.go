package kubeledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/cluster"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/internal/podwork"
	"github.com/tranche-dev/tranche/runner"
)

// answers holds what the operator last said of the pod work.
type answers struct {
	mu      sync.Mutex
	states  []v1alpha1.PodWorkState
	changed chan struct{}
}

func (a *answers) set(states []v1alpha1.PodWorkState) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.changed != nil {
		close(a.changed)
	}
	a.states, a.changed = states, nil
}

func (a *answers) get() ([]v1alpha1.PodWorkState, <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.changed == nil {
		a.changed = make(chan struct{})
	}
	return a.states, a.changed
}

func podWorkOf(instance *runner.Instance) (all []v1alpha1.PodWork) {
	instance.EachPodWork(func(e *ledger.PodWork, awaited bool) {
		work := v1alpha1.PodWork{
			ID: e.ID, Start: int32(e.Start), Awaited: awaited, Job: e.Job, Step: e.Step,
			Parts: int32(e.Parts), Parallelism: int32(e.Parallelism),
		}
		if e.Invocation != nil {
			work.Command, work.Args, work.Env = e.Invocation.Command, e.Invocation.Args, e.Invocation.Env
		}
		all = append(all, work)
	})
	return all
}

// Await implements [podwork.Cluster]. It needs [Ledger.Watch] to be running.
func (l *Ledger) Await(ctx context.Context, work ledger.PodWork, progress func(runner.Counts, runner.Progress)) (podwork.Result, error) {
	var shown v1alpha1.PodWorkState
	for {
		states, changed := l.answers.get()
		for _, state := range states {
			if state.ID != work.ID || int(state.Start) != work.Start {
				continue
			}
			// Showing what has not changed would save the ledger, which wakes this again.
			if state.Counts != shown.Counts || state.Percent != shown.Percent {
				shown = state
				progress(runner.Counts(state.Counts), runner.Progress{Done: state.Percent, Total: 100 * int64(work.Parts)})
			}
			if state.Result != nil {
				return l.resultOf(ctx, state.Result), ctx.Err()
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return podwork.Result{}, ctx.Err()
		}
	}
}

func (l *Ledger) resultOf(ctx context.Context, given *v1alpha1.PodWorkResult) podwork.Result {
	result := podwork.Result{Stopped: given.Stopped, ExitCode: int(given.ExitCode), Message: given.Message}
	if given.Pod != "" {
		result.Output = l.lastOutput(ctx, given.Pod)
	}
	if failure := given.Failure; failure != nil {
		result.Failure = &runner.Failure{Reason: runner.Reason(failure.Reason), Message: failure.Message}
	}
	return result
}

// Part implements [podwork.Cluster].
func (l *Ledger) Part(ctx context.Context, work ledger.PodWork, index int) (instance runner.Instance, err error) {
	part, err := l.get(ctx, v1alpha1.PartLedgerName(work.ID, index))
	if apierrors.IsNotFound(err) || err == nil && part.Status.State == "" {
		return instance, nil
	}
	if err == nil {
		err = json.Unmarshal([]byte(part.Status.State), &instance)
	}
	return instance, err
}

// Assignment is one part of some pod work, as its pod finds it.
type Assignment struct {
	// Spec is that of the instance's ledger.
	Spec    v1alpha1.BatchLedgerSpec
	PodWork ledger.PodWork
	// Run is the instance that holds the pod work.
	Run *runner.Instance
	// Skipped is what the other parts are known to have skipped.
	Skipped int64
	// Ledger is the part's own.
	Ledger *Ledger
}

// ErrWithdrawn says that nobody waits for a part any more.
var ErrWithdrawn = errors.New("the step that asked for this part is no longer waiting for it")

// OpenPart reads some pod work from the instance's ledger, whatever its attempt: a
// part works on while the runner that waits for it is replaced.
func OpenPart(
	ctx context.Context, config *rest.Config, instance Ticket, token, work string, index int, log *slog.Logger,
) (*Assignment, error) {
	client, err := cluster.REST(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the API server: %w", err)
	}
	reader := &Ledger{client: client, log: log, ticket: instance}
	var state runner.Instance
	whole, err := reader.get(ctx, instance.Name)
	if err == nil {
		err = json.Unmarshal([]byte(whole.Status.State), &state)
	}
	if err != nil {
		return nil, fmt.Errorf("reading BatchLedger %s: %w", instance.Name, err)
	}
	a, execution := &Assignment{Spec: whole.Spec, Run: &state}, &whole.Spec.Execution
	state.EachPodWork(func(e *ledger.PodWork, awaited bool) {
		if awaited && e.ID == work && v1alpha1.PartToken(execution.Token, int32(e.Start)) == token {
			a.PodWork = *e
		}
	})
	if a.PodWork.ID == "" || whole.UID != instance.UID || execution.Stop || execution.Fail != nil || execution.Ending != nil {
		return nil, ErrWithdrawn
	}

	name := v1alpha1.PartLedgerName(work, index)
	own, err := reader.get(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("reading BatchLedger %s: %w", name, err)
	}
	for _, answer := range execution.PodWork {
		if answer.ID == work && int(answer.Start) == a.PodWork.Start {
			a.Skipped = max(0, runner.Counts(answer.Counts).Skipped()-ptr.Deref(own.Status.Report.Skipped, 0))
		}
	}
	a.Ledger, err = Open(ctx, config, Ticket{Namespace: instance.Namespace, Name: name, UID: own.UID, Attempt: v1alpha1.PartAttempt}, log)
	return a, err
}
