package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// Finished reports whether a run has ended since the last change of its spec.
func Finished(run *v1alpha1.BatchJobRun) bool {
	return run.Status.ObservedGeneration == run.Generation && meta.IsStatusConditionTrue(run.Status.Conditions, v1alpha1.ConditionFinished)
}

// overError says that a run can do no more.
type overError struct{ error }

// isOver reports whether an error says that a run is gone, or can do no more. Its instance may yet be unfinished.
func isOver(err error) bool {
	_, over := errors.AsType[overError](err)
	return over || apierrors.IsNotFound(err)
}

// Stop asks a run to stop at its next commit.
func (c *Client) Stop(ctx context.Context, name string) error {
	return c.steer(ctx, name, func(run *v1alpha1.BatchJobRun) (specChange, error) {
		if Finished(run) && run.Status.BatchStatus != v1alpha1.Stopped {
			return specChange{}, fmt.Errorf("run %s has already ended as %s", run.Name, run.Status.BatchStatus)
		}
		return specChange{Suspend: new(true)}, nil
	})
}

func abandoning(run *v1alpha1.BatchJobRun) (specChange, error) {
	if run.Status.BatchStatus == v1alpha1.Completed || run.Spec.Corrects() && Finished(run) {
		return specChange{}, overError{fmt.Errorf("run %s has completed, and leaves nothing to give up", run.Name)}
	}
	return specChange{Abandon: new(true)}, nil
}

func restarting(run *v1alpha1.BatchJobRun, from, confirm string) (specChange, error) {
	status, executions := run.Status.BatchStatus, run.Status.Executions
	switch {
	case run.Spec.Abandon && status == v1alpha1.Failed && Finished(run): // Abandoning failed, and is tried again.
		return specChange{Restart: new(run.Spec.Restart + 1)}, nil
	case status == v1alpha1.Completed || run.Spec.Abandon:
		return specChange{}, overError{fmt.Errorf("run %s is %s; to do the work again, start the job with a new --instance-key", run.Name, status)}
	case run.Status.NextRestartTime != nil: // It need not wait for that.
	case !Finished(run) && (from != "" || !run.Spec.Suspend):
		return specChange{}, fmt.Errorf("run %s has not ended; stop it first, or watch it", run.Name)
	case from == "" && confirm == "" && run.Spec.Suspend &&
		(!Finished(run) || executions[len(executions)-1].Reason == v1alpha1.ReasonSuspended):
		return specChange{Suspend: new(false)}, nil
	}
	change := specChange{Suspend: new(false), Restart: new(run.Spec.Restart + 1), RestartFrom: new(stepName(from))}
	// The operator takes a restartFrom beside an old code for a leftover, so a typed one drops the code.
	if from != "" && confirm == run.Spec.Confirm && ptr.Deref(run.Status.Failure, v1alpha1.Failure{}).Confirm == "" {
		confirm = ""
	}
	if confirm != run.Spec.Confirm {
		change.Confirm = &confirm
	}
	return change, nil
}

// specChange is a change to a run's spec. What is nil stays as it is.
type specChange struct {
	Suspend     *bool     `json:"suspend,omitempty"`
	Restart     *int32    `json:"restart,omitempty"`
	Abandon     *bool     `json:"abandon,omitempty"`
	RestartFrom *stepName `json:"restartFrom,omitempty"`
	Confirm     *string   `json:"confirm,omitempty"`
}

// stepName names a step. An empty one clears the field.
type stepName string

// MarshalJSON implements [json.Marshaler].
func (s stepName) MarshalJSON() ([]byte, error) {
	if s == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(s))
}

// steer applies the change that decide makes of a run, provided that the run is still as decide saw it.
func (c *Client) steer(ctx context.Context, name string, decide func(*v1alpha1.BatchJobRun) (specChange, error)) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		run, err := c.Run(ctx, name)
		if err != nil {
			return err
		}
		patch := struct {
			Metadata map[string]string `json:"metadata"`
			Spec     specChange        `json:"spec"`
		}{Metadata: map[string]string{"resourceVersion": run.ResourceVersion}}
		patch.Spec, err = decide(run)
		if err != nil {
			return err
		}
		body, err := json.Marshal(patch)
		if err != nil {
			return err
		}
		return c.rest.Patch(types.MergePatchType).Namespace(c.namespace).Resource(runs).Name(name).
			Param("fieldManager", v1alpha1.CommandLine).Body(body).Do(ctx).Error()
	})
}
