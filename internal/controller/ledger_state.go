package controller

import (
	"context"
	"fmt"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/view"
)

// resumable reports whether the instance has failed or stopped.
func resumable(ledger *v1alpha1.BatchLedger) bool {
	status := view.InstanceStatus(ledger)
	return status == v1alpha1.Failed || status == v1alpha1.Stopped
}

// mayHaveWritten reports whether starting afresh could repeat records. A runner
// that died may have committed more than it recorded.
func mayHaveWritten(ledger *v1alpha1.BatchLedger) bool {
	status := &ledger.Status
	return status.Visible || status.Report.BatchStatus != "" && !status.Report.BatchStatus.Ended()
}

func hasCommitted(ledger *v1alpha1.BatchLedger) bool {
	counts := ledger.Status.Report.Counts
	return counts != nil && counts.Commit > 0
}

// workDone changes whenever the instance gets further.
func workDone(ledger *v1alpha1.BatchLedger) string {
	var commits, ended int64
	var waits strings.Builder
	for _, step := range ledger.Status.Report.Steps {
		if step.Waiting != nil { // A pod that got as far as waiting has done all that it could.
			fmt.Fprint(&waits, ", waiting since ", step.Waiting.Since.Unix())
		}
		commits += step.Counts.Commit
		if step.BatchStatus == v1alpha1.Completed {
			ended++
		}
	}
	return fmt.Sprintf("%d commits, %d steps", commits, ended) + waits.String()
}

// held reports whether the ledger's holder is there and has yet to show how its execution ended.
func held(ctx context.Context, reader client.Reader, ledger *v1alpha1.BatchLedger) (bool, error) {
	run, err := find[v1alpha1.BatchJobRun](ctx, reader, ledger.Namespace, ledger.Spec.Holder.Name, client.UnsafeDisableDeepCopy)
	if run == nil || run.DeletionTimestamp != nil {
		return false, err
	}
	return holds(run, ledger), nil
}

// holds reports whether the ledger serves the run's open execution.
func holds(run *v1alpha1.BatchJobRun, ledger *v1alpha1.BatchLedger) bool {
	execution := openExecution(&run.Status)
	return execution != nil && ledger != nil && ledger.Spec.Execution.Token == token(run, execution.Number)
}

// undone reports whether the instance has not run since its work was taken back.
func undone(ledger *v1alpha1.BatchLedger) bool {
	return ledger.Status.Standing != "" && len(ledger.Status.Report.Steps) == 0 && !ledger.Status.Visible
}
