package controller

import (
	"fmt"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/view"
)

// abandon gives the instance up, once no run is working on it. If it has staged
// anything, an execution of its own first clears that away.
func (p *planner) abandon() {
	description := "the instance was given up, and no run will resume it"
	last := lastExecution(&p.status)
	tried := last != nil && last.Abandon && p.run.Spec.Restart <= last.Restart
	switch {
	case p.ledger == nil || view.InstanceStatus(p.ledger) == v1alpha1.Abandoned:
	case view.InstanceStatus(p.ledger) == v1alpha1.Completed:
		description = fmt.Sprintf("run %s had already completed the instance", p.ledger.Spec.Holder.Name)
	case p.taken:
		p.note = note{"Abandoning", fmt.Sprintf("waiting for run %s, which is working on this instance", p.ledger.Spec.Holder.Name)}
		p.poll(p.ledger.Spec.Execution.StartTime.Time)
		return
	case !tried && mayHaveStaged(p.ledger):
		p.begin(0)
		openExecution(&p.status).Abandon = true
		return
	case tried && mayHoldMessages(p.ledger):
		if p.status.Failure == nil || p.status.Failure.Reason != reasonMessagesStaged {
			p.status.Failure = &v1alpha1.Failure{Reason: reasonMessagesStaged, Message: "the run's files may hold the only copy of its messages, " +
				"and no pod could publish them; see to it that the job's pod can start, and raise spec.restart"}
		}
		p.status.BatchStatus, last.Reason = v1alpha1.Failed, reasonMessagesStaged
		return
	default:
		p.editLedger().Abandoned = true
		p.editLedger().Attempt++
	}
	if tried && last.BatchStatus == v1alpha1.Failed {
		description += "; no pod could remove what it had staged"
	}
	p.status.BatchStatus, p.status.Failure = v1alpha1.Abandoned, nil
	p.status.ExitStatus = &v1alpha1.ExitStatus{Code: string(v1alpha1.Abandoned), Description: description}
}

func mayHaveStaged(ledger *v1alpha1.BatchLedger) bool {
	return mayHaveWritten(ledger) || hasCommitted(ledger)
}

func mayHoldMessages(ledger *v1alpha1.BatchLedger) bool {
	frozen, err := frozenDefinition(ledger)
	return err == nil && slices.ContainsFunc(frozen.Jobs(), func(job *v1alpha1.BatchJob) bool {
		return slices.ContainsFunc(job.Spec.Steps, func(step v1alpha1.Step) bool { return definition.StagesMessages(&step) })
	})
}

// takeToAbandon starts a last pod with the definition that the instance last ran with, which names what it staged.
// The request is passed as a failure, so that an older runner that cannot abandon does no work either.
func (p *planner) takeToAbandon(execution *v1alpha1.ExecutionStatus) {
	if p.ledger == nil || p.taken || !resumable(p.ledger) || p.ledger.DeletionTimestamp != nil {
		p.end(v1alpha1.Ending{BatchStatus: v1alpha1.Stopped})
		return
	}
	spec, last := p.editLedger(), p.ledger.Spec.Execution
	p.hold(p.update, execution)
	spec.Execution.Definition, spec.Execution.Parameters, spec.Execution.InstanceKey = last.Definition, last.Parameters, last.InstanceKey
	spec.Execution.Fail = &v1alpha1.Failure{Reason: v1alpha1.ReasonAbandoned, Message: "the instance is being given up"}
	p.copyReport(p.update)
}
