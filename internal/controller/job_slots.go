package controller

import (
	"cmp"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/definition"
)

const (
	maxJobSlots = 128
	// orphanWatch is how long after its last report a slot is kept that no step reads any more.
	// It goes on growing, but nothing would tell the operator once it has been dropped.
	orphanWatch = 7 * 24 * time.Hour
	// unscheduledGap is how often a job without a schedule is expected to read its slots.
	unscheduledGap = 24 * time.Hour
)

// slotsOf returns the reports in a ledger.
func slotsOf(object client.Object) (all []v1alpha1.JobSlot) {
	ledger, ok := object.(*v1alpha1.BatchLedger)
	if !ok {
		return nil
	}
	for _, step := range ledger.Status.Report.Steps {
		for _, slot := range step.Slots {
			after := max(slot.Time.Sub(ledger.Spec.Execution.StartTime.Time), 0)
			all = append(all, v1alpha1.JobSlot{Slot: slot, Step: step.Name, AfterSeconds: int64(after.Seconds())})
		}
	}
	return all
}

func sameSlot(a v1alpha1.JobSlot) func(v1alpha1.JobSlot) bool {
	return func(b v1alpha1.JobSlot) bool { return a.Step == b.Step && a.Name == b.Name }
}

// recordSlots only moves forward, so the reports outlive their ledgers.
func (p *jobPlanner) recordSlots() {
	reports := p.status.Slots
	for _, ledger := range p.ledgers {
		reports = append(reports, slotsOf(ledger)...)
	}
	// Of two reports within a second, the lower is the one after the step caught up.
	slices.SortFunc(reports, func(a, b v1alpha1.JobSlot) int {
		return cmp.Or(b.Time.Compare(a.Time.Time), cmp.Compare(a.HeldBytes, b.HeldBytes),
			cmp.Compare(a.Step, b.Step), cmp.Compare(a.Name, b.Name), cmp.Compare(b.AfterSeconds, a.AfterSeconds))
	})
	p.status.Slots = nil
	newer := map[string]int{}
	for _, report := range reports {
		if len(p.status.Slots) == maxJobSlots || slices.ContainsFunc(p.status.Slots, sameSlot(report)) {
			continue
		}
		if p.whole != nil && newer[report.Step] >= slotsRead(p.whole, p.job, report.Step) {
			expiry := report.Time.Add(orphanWatch)
			if !p.now.Before(expiry) {
				continue
			}
			p.wakeAt(expiry)
		}
		newer[report.Step]++
		p.status.Slots = append(p.status.Slots, report)
	}
}

// slotsRead counts the slots that a step reads as it is defined now.
func slotsRead(whole *definition.Definition, job *v1alpha1.BatchJob, name string) (count int) {
	switch step := first(job.Spec.Steps, func(s *v1alpha1.Step) bool { return string(s.Name) == name }); {
	case step == nil:
	case step.Reader != nil && step.Reader.Changes != nil, step.CopyTables != nil && step.CopyTables.Mode == options.Changes:
		return 1
	case step.Job != nil:
		child := whole.Child(step.Job.Name)
		for i := range child.Spec.Steps {
			count += slotsRead(whole, child, string(child.Spec.Steps[i].Name))
		}
	}
	return count
}

// nextReport is when a slot should be read again. A schedule counts even if it is suspended, as the log grows all the same.
func nextReport(job *v1alpha1.BatchJob, slot v1alpha1.JobSlot) time.Time {
	if job.Spec.Schedule != nil {
		if ticks, err := definition.Schedule(job.Spec.Schedule); err == nil {
			return ticks.Next(slot.Time.Time).Add(time.Duration(slot.AfterSeconds) * time.Second)
		}
	}
	return slot.Time.Add(unscheduledGap)
}
