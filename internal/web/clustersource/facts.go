package clustersource

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/cluster"
	"github.com/tranche-dev/tranche/internal/instance"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/internal/web/page"
	"github.com/tranche-dev/tranche/runner"
)

// ledgerFacts and runFacts are the little that is kept of each object.
type ledgerFacts struct {
	job       page.Ref
	entry     page.Entry
	holder    string
	rehearsal bool
}

type runFacts struct {
	job               page.Ref
	entry             page.Entry
	instance, purpose string
	created           time.Time
	attempts          []page.Attempt
}

func factsOfLedger(ledger *v1alpha1.BatchLedger) ledgerFacts {
	entry, _ := describe(ledger)
	return ledgerFacts{page.Ref{Namespace: ledger.Namespace, Job: ledger.Spec.JobName}, entry, ledger.Spec.Holder.Name, ledger.Spec.Execution.DryRun != nil}
}

func describe(ledger *v1alpha1.BatchLedger) (page.Entry, v1alpha1.Report) {
	// Looking at rejects changes nothing, so the instance stands as it did.
	if execution := &ledger.Spec.Execution; execution.Rejects && !view.InstanceStatus(ledger).Ended() {
		ledger = ledger.DeepCopy()
		ledger.Spec.Execution.Ending = &v1alpha1.Ending{BatchStatus: v1alpha1.Stopped}
	}
	d := cluster.Describe(ledger)
	entry := page.NewEntry(d.Instance, d.Run, ledger.Spec.Origin.Time.Time, instance.Parameters(&ledger.Spec.Execution), d.InstanceKey, &d.Report)
	entry.Instance = true
	return entry, d.Report
}

func factsOfRun(run *v1alpha1.BatchJobRun) runFacts {
	status, values := &run.Status, run.Status.Parameters
	if values == nil {
		values = run.Spec.Parameters
	}
	var parameters runner.Parameters
	for _, name := range slices.Sorted(maps.Keys(values)) {
		parameters = append(parameters, runner.Parameter{Name: name, Value: values[name]})
	}
	at := cmp.Or(run.Spec.ScheduledTime, &run.CreationTimestamp).Time
	f := runFacts{
		job: page.Ref{Namespace: run.Namespace, Job: run.Spec.JobName}, instance: status.Instance, purpose: view.Purpose(run.Spec.Purpose),
		entry: page.NewEntry(run.Name, run.Name, at, parameters, run.Spec.InstanceKey, &status.Report), created: run.CreationTimestamp.Time,
	}
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	switch {
	case status.ObservedGeneration != run.Generation && status.BatchStatus.Ended() && !f.entry.Result.Completed(), ready == nil:
		f.entry.Result, f.entry.Message = page.Waiting, "waiting for the operator"
	case status.NextRestartTime != nil && !status.BatchStatus.Ended():
		f.entry.Result, f.entry.Message = page.Waiting, ready.Message
	case !f.entry.Result.Active():
	case ready.Reason == "PodCannotStart" || ready.Reason == "LedgerRefused" || meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionStalled):
		f.entry.Result, f.entry.Message = page.Stuck, ready.Message
	case ready.Reason != "Running":
		f.entry.Message = ready.Message
	}
	for _, e := range status.Executions {
		label := "restart"
		switch {
		case f.purpose != "":
			label = f.purpose
		case e.Abandon:
			label = "abandon"
		case e.AutoRestarts > 0:
			label = "automatic restart"
		case e.Number == 1 && run.Spec.Instance == "":
			label = "launch"
		}
		attempt := page.Attempt{
			Label: label, Result: page.ResultOf(&v1alpha1.Report{BatchStatus: e.BatchStatus}), Reason: e.Reason,
			Started: e.StartTime.Time, Recoveries: max(e.Attempts-1, 0),
		}
		if e.EndTime != nil {
			attempt.Ended = e.EndTime.Time
		}
		f.attempts = append(f.attempts, attempt)
	}
	return f
}

// explain adds to the entry of an instance what only the run that holds it knows: that it waits or is stuck, and why.
func (r runFacts) explain(entry *page.Entry) {
	if own := r.entry.Result; !entry.Result.Completed() && (own == page.Waiting || own == page.Stuck) {
		entry.Result, entry.Message = own, r.entry.Message
	} else if entry.Result.Active() {
		entry.Message = r.entry.Message
	}
}
