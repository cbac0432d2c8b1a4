package view

import (
	"cmp"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// LedgerReport describes the ledger's latest execution. An ending that the runner recorded
// overrides one that the operator did. The pod's exit code is ignored.
func LedgerReport(ledger *v1alpha1.BatchLedger) v1alpha1.Report {
	execution, status := &ledger.Spec.Execution, &ledger.Status
	report := *status.Report.DeepCopy()
	switch {
	case ledger.Reported() && report.BatchStatus.Ended():
		return report
	case ledger.Reported():
		report.BatchStatus = v1alpha1.Started
	default:
		MarkStarting(&report)
	}
	switch {
	case ledger.Claimed() && status.Refusal != nil:
		MarkEnded(&report, v1alpha1.Ending{BatchStatus: v1alpha1.Failed, Failure: cmp.Or(execution.Fail, status.Refusal)})
	case execution.Ending != nil:
		MarkEnded(&report, *execution.Ending)
	case execution.Stop || execution.Fail != nil:
		report.BatchStatus = v1alpha1.Stopping
	}
	return report
}

// InstanceStatus is the state of the instance, as opposed to that of a run. It has not ended while a correction is at work.
func InstanceStatus(ledger *v1alpha1.BatchLedger) v1alpha1.BatchStatus {
	corrects, recorded := ledger.Spec.Execution.Corrects(), cmp.Or(ledger.Status.Standing, ledger.Status.Report.BatchStatus)
	switch {
	case corrects && !LedgerReport(ledger).BatchStatus.Ended():
	case recorded == v1alpha1.Completed:
		return recorded
	case ledger.Spec.Abandoned:
		return v1alpha1.Abandoned
	case corrects && recorded.Ended():
		return recorded
	case corrects:
		return v1alpha1.Stopped
	}
	return LedgerReport(ledger).BatchStatus
}

// MarkStarting keeps the counts and steps, which belong to the instance.
func MarkStarting(report *v1alpha1.Report) {
	report.BatchStatus = v1alpha1.Starting
	report.ExitStatus, report.Failure, report.StartTime, report.EndTime = nil, nil, nil, nil
	report.Counts, report.Skipped = cmp.Or(report.Counts, &v1alpha1.Counts{}), cmp.Or(report.Skipped, new(int64(0)))
}

// MarkEnded records an ending that the engine did not, leaving no step running.
func MarkEnded(report *v1alpha1.Report, ending v1alpha1.Ending) {
	exit := v1alpha1.ExitStatus{Code: string(ending.BatchStatus)}
	report.BatchStatus, report.ExitStatus, report.Failure = ending.BatchStatus, &exit, ending.Failure.DeepCopy()
	if !ending.Time.IsZero() {
		report.EndTime = &ending.Time
	}
	if report.Progress == waiting {
		report.Progress = ""
	}
	for i := range report.Steps {
		if step := &report.Steps[i]; !step.BatchStatus.Ended() {
			step.BatchStatus, step.ExitStatus, step.Waiting = ending.BatchStatus, exit, nil
		}
	}
}
