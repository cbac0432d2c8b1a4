// Package kubeledger keeps an instance in the status of a BatchLedger, for runner pods.
package kubeledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/cluster"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner"
)

// SaveEvery is how often progress alone is written to the API server.
const SaveEvery = 3 * time.Second

// Ticket names a BatchLedger and the attempt that a pod was started for.
type Ticket struct {
	Namespace string
	Name      string
	UID       types.UID
	Attempt   int64
}

// Ledger is one process's view of a BatchLedger. It implements [runner.Ledger].
// Its calls wait, for as long as their context allows, while the API server is away.
type Ledger struct {
	client  *rest.RESTClient
	log     *slog.Logger
	ticket  Ticket
	process string
	spec    v1alpha1.BatchLedgerSpec
	// opened is the ledger as Open read it, which spares the first claim and the first watch a read.
	opened *v1alpha1.BatchLedger
	// status is what this process wrote last.
	status v1alpha1.BatchLedgerStatus
	// unclaimed is the version at which it found no claim of its attempt, until it has written its own.
	unclaimed string
	answers   answers
}

// Open reads the ledger. It returns [*runner.SupersededError] if the ticket is out of date.
func Open(ctx context.Context, config *rest.Config, ticket Ticket, log *slog.Logger) (*Ledger, error) {
	client, err := cluster.REST(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the API server: %w", err)
	}
	l := &Ledger{client: client, log: log, ticket: ticket, process: rand.Text()}
	current, err := l.read(ctx)
	if err != nil {
		return nil, err
	}
	if format := max(current.Spec.Format, current.Status.Format); format > v1alpha1.LedgerFormat {
		return nil, fmt.Errorf("BatchLedger %s has format %d and this runner knows %d; rebuild the image with a newer Tranche",
			ticket.Name, format, v1alpha1.LedgerFormat)
	}
	if current.Spec.Execution.Ending != nil {
		return nil, &runner.SupersededError{}
	}
	l.opened, l.spec = current, current.Spec
	if current.Status.Token == l.spec.Execution.Token {
		l.spec.Execution.RestartFrom = ""
	}
	return l, nil
}

// Spec returns what the operator asked for when the ledger was opened. Only
// the pod that begins an execution gets its RestartFrom; a recovery does not.
func (l *Ledger) Spec() v1alpha1.BatchLedgerSpec { return l.spec }

// Owner returns the UID of the ledger's BatchJob.
func (l *Ledger) Owner() types.UID {
	for _, owner := range l.opened.OwnerReferences {
		return owner.UID
	}
	return ""
}

// Claim implements [runner.Ledger]. Of two pods with one ticket, the later claim wins.
// The first claim of an attempt has nobody to fence, so it is written with the first save.
func (l *Ledger) Claim(ctx context.Context) (runner.Instance, error) {
	var instance runner.Instance
	if err := l.claim(ctx); err != nil || l.status.State == "" {
		return instance, err
	}
	if err := json.Unmarshal([]byte(l.status.State), &instance); err != nil {
		return instance, &runner.Failure{Reason: runner.ReasonLedgerLost, Message: fmt.Sprintf(
			"the state in BatchLedger %s is damaged (%v); delete it and restart the run", l.ticket.Name, err)}
	}
	return instance, nil
}

func (l *Ledger) claim(ctx context.Context) (err error) {
	current := l.opened
	if l.status.Process != "" {
		current, err = l.read(ctx)
		if err != nil {
			return err
		}
	}
	for current.Status.Process != l.process {
		if l.status.Process != "" && (l.unclaimed == "" || current.Claimed()) {
			return &runner.SupersededError{}
		}
		status, version := current.Status, current.ResourceVersion
		status.Format, status.Attempt, status.Process = v1alpha1.RunFormat, l.ticket.Attempt, l.process
		status.Sequence, status.Refusal = 0, nil
		if !current.Claimed() {
			l.status, l.unclaimed = status, version
			return nil
		}
		err = l.patch(ctx, status, test("/metadata/resourceVersion", version))
		if err == nil {
			l.status = status
			return nil
		}
		changed := func(now *v1alpha1.BatchLedger) bool { current = now; return now.ResourceVersion != version }
		if err := l.explain(ctx, err, changed); err != nil {
			return err
		}
	}
	l.status, l.unclaimed = current.Status, ""
	return nil
}

// Save implements [runner.Ledger].
func (l *Ledger) Save(ctx context.Context, instance runner.Instance) error {
	state, err := json.Marshal(instance)
	if err != nil {
		return fmt.Errorf("encoding the instance: %w", err)
	}
	status, latest := l.status, instance.Latest()
	status.Token, status.Report, status.Visible, status.State = latest.Token, view.Report(&latest), instance.Visible(), string(state)
	if status.Standing = ""; instance.Correction != nil {
		status.Standing = v1alpha1.BatchStatus(cmp.Or(instance.Status, runner.Stopped))
	}
	status.PodWork = podWorkOf(&instance)
	return l.write(ctx, status)
}

// Refuse ends the execution with a failure and leaves the instance as it was.
func (l *Ledger) Refuse(ctx context.Context, failure *runner.Failure) error {
	if err := l.claim(ctx); err != nil {
		return err
	}
	status := l.status
	status.Refusal = view.Failure(failure)
	return l.write(ctx, status)
}

// write replaces the status if this process still holds the ledger.
func (l *Ledger) write(ctx context.Context, status v1alpha1.BatchLedgerStatus) error {
	for {
		status.Sequence = l.status.Sequence + 1
		tests, moved := l.expected()
		err := l.patch(ctx, status, tests...)
		if err == nil {
			l.status, l.unclaimed = status, ""
			return nil
		}
		if err := l.explain(ctx, err, moved); err != nil {
			return err
		}
		// A write landed whose answer was lost, a twin has claimed the ledger, or the spec changed before the first write.
		if err := l.claim(ctx); err != nil {
			return err
		}
	}
}

// expected returns the tests for the next write, and a function that tells whether a ledger fails them.
func (l *Ledger) expected() (tests []operation, moved func(*v1alpha1.BatchLedger) bool) {
	if l.unclaimed != "" {
		return []operation{test("/metadata/resourceVersion", l.unclaimed)},
			func(now *v1alpha1.BatchLedger) bool { return now.ResourceVersion != l.unclaimed }
	}
	tests = []operation{
		test("/metadata/uid", string(l.ticket.UID)), test("/spec/attempt", l.ticket.Attempt),
		test("/status/process", l.process), test("/status/sequence", l.status.Sequence),
	}
	return tests, func(now *v1alpha1.BatchLedger) bool {
		return now.Status.Process != l.process || now.Status.Sequence != l.status.Sequence
	}
}

// explain returns nil if a patch failed only because the ledger has moved on.
// The API server gives a failed test and an invalid status the same code.
func (l *Ledger) explain(ctx context.Context, refusal error, moved func(*v1alpha1.BatchLedger) bool) error {
	if apierrors.IsInvalid(refusal) || apierrors.IsNotFound(refusal) {
		current, err := l.read(ctx)
		if err != nil || moved(current) {
			return err
		}
	}
	return fmt.Errorf("saving BatchLedger %s: %w", l.ticket.Name, refusal)
}

// read returns the ledger if the ticket is still good for it.
func (l *Ledger) read(ctx context.Context) (*v1alpha1.BatchLedger, error) {
	current, err := l.get(ctx, l.ticket.Name)
	switch {
	case apierrors.IsNotFound(err), err == nil && !l.admits(current):
		return nil, &runner.SupersededError{}
	case err != nil:
		return nil, fmt.Errorf("reading BatchLedger %s: %w", l.ticket.Name, err)
	}
	return current, nil
}

func (l *Ledger) admits(current *v1alpha1.BatchLedger) bool {
	return current.UID == l.ticket.UID && current.Spec.Attempt == l.ticket.Attempt
}
