package clustersource

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/cluster"
	"github.com/tranche-dev/tranche/internal/launch"
	"github.com/tranche-dev/tranche/internal/web/page"
)

// Launch implements [web.Source].
func (s *Source) Launch(ctx context.Context, job page.Ref, runs []launch.Planned) (string, error) {
	client := s.client.In(job.Namespace)
	for _, planned := range runs {
		// A backfill can be repeated.
		if err := client.Create(ctx, planned.Run); err != nil && (planned.Run.Spec.ScheduledTime == nil || !apierrors.IsAlreadyExists(err)) {
			return "", err
		}
	}
	return runs[0].Run.Name, nil
}

// Act implements [web.Source].
func (s *Source) Act(ctx context.Context, job page.Ref, id string, action page.Action) (string, error) {
	f, err := s.find(ctx, job, id)
	if err != nil {
		return "", err
	}
	// A correction that has ended says nothing of its instance, which the ledger's name stands for.
	instance, run := id, id
	if f.ledger != nil {
		instance, run = f.ledger.Name, f.ledger.Name
		if f.holder != nil && (f.holder.Spec.Runs() || !cluster.Finished(f.holder)) {
			run = f.holder.Name
		}
	}
	switch action.Verb {
	case page.Stop:
		return run, f.Stop(ctx, run)
	case page.Restart:
		return f.Restart(ctx, run, action.From, action.Confirm)
	case page.Abandon:
		return f.Abandon(ctx, run)
	case page.Undo:
		return f.Undo(ctx, instance, action.Confirm)
	}
	mended, err := page.Copy(action.Mends)
	if err != nil {
		return "", err
	}
	if len(mended) > v1alpha1.MaxReplayBytes {
		return "", fmt.Errorf("these records are more than the %d KiB that a run can hold; replay fewer at a time", v1alpha1.MaxReplayBytes>>10)
	}
	return f.Replay(ctx, instance, v1alpha1.Replay{Records: mended})
}

// Rejects implements [web.Source].
func (s *Source) Rejects(ctx context.Context, job page.Ref, id string) (*page.Rejects, error) {
	// The run holds the instance, so a second one would be refused. It is seen to its end even if the browser goes away.
	s.reading.Lock()
	defer s.reading.Unlock()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	const longestWait = 5 * time.Minute
	ctx, cancel := context.WithTimeout(s.life, longestWait)
	defer cancel()
	f, err := s.find(ctx, job, id)
	if err != nil {
		return nil, err
	}
	if f.ledger != nil {
		id = f.ledger.Name
	}
	name, err := f.AskForRejects(ctx, id)
	if err != nil {
		return nil, err
	}
	// Its pod's log holds the records, so it is not kept.
	defer func() { _ = f.Delete(context.WithoutCancel(ctx), name) }()
	run, err := f.Follow(ctx, name, cluster.Finished)
	if err != nil {
		return nil, fmt.Errorf("waiting for run %s, which reads the rejects: %w", name, err)
	}
	if status := &run.Status; status.BatchStatus != v1alpha1.Completed {
		return nil, errors.New(cmp.Or(status.Failure, &v1alpha1.Failure{Message: "the run that reads the rejects is " + string(status.BatchStatus)}).Message)
	}
	var lines bytes.Buffer
	if err := f.Answer(ctx, name, &lines, io.Discard); err != nil {
		return nil, err
	}
	_, note, _ := strings.Cut(cmp.Or(run.Status.ExitStatus, &v1alpha1.ExitStatus{}).Description, "; ")
	return page.NewRejects(lines.Bytes(), note)
}
