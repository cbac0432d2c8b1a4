package kubeledger

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/runner"
)

// watchAfter spares the API server the watch of a run that is over by then. A longer one misses nothing by it.
const watchAfter = time.Second

// Watch follows the spec until ctx ends, calling stop whenever it asks for a
// stop. It returns [*runner.SupersededError] as soon as the ticket is out of
// date, and otherwise nil. It may run beside the other methods.
func (l *Ledger) Watch(ctx context.Context, stop func()) error {
	l.heed(&l.opened.Spec.Execution, stop)
	select {
	case <-ctx.Done():
		return nil
	case <-time.After(watchAfter):
	}
	// Starting from a read means that no event is older than the ticket.
	for current, err := l.opened, error(nil); ; current, err = l.read(ctx) {
		if err == nil {
			err = l.watchFrom(ctx, current, stop)
		}
		if _, superseded := errors.AsType[*runner.SupersededError](err); superseded {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait.Jitter(time.Second, 1)):
		}
	}
}

func (l *Ledger) watchFrom(ctx context.Context, current *v1alpha1.BatchLedger, stop func()) error {
	l.heed(&current.Spec.Execution, stop)
	events, err := l.client.Get().Namespace(l.ticket.Namespace).Resource(resource).
		Param("watch", "true").Param("resourceVersion", current.ResourceVersion).
		Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", l.ticket.Name).String()).Watch(ctx)
	if err != nil {
		return err
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		current, ok := event.Object.(*v1alpha1.BatchLedger)
		switch {
		case !ok:
			return nil
		case event.Type == watch.Deleted || !l.admits(current):
			return &runner.SupersededError{}
		}
		l.heed(&current.Spec.Execution, stop)
	}
	return nil
}

func (l *Ledger) heed(execution *v1alpha1.Execution, stop func()) {
	if execution.Stop {
		stop()
	}
	l.answers.set(execution.PodWork)
}
