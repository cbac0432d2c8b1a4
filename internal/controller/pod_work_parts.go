package controller

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/view"
)

// partsPerPlan bounds the ledgers that one plan creates or deletes. Their events bring the next.
const partsPerPlan = 200

// partTally is what the ledgers of some pod work's parts say.
type partTally struct {
	counts  v1alpha1.Counts
	percent int64
	// work grows whenever any part gets further.
	work int64
	// missing have no ledger. Left have yet to end in this start of the step, and include them.
	missing, left []int
}

func (e *podWorkPlanner) tallyParts() (tally partTally) {
	token := v1alpha1.PartToken(e.execution.Token, e.work.Start)
	for i := range int(e.work.Parts) {
		part := e.parts[v1alpha1.PartLedgerName(e.work.ID, i)]
		if part == nil {
			tally.missing, tally.left = append(tally.missing, i), append(tally.left, i)
			continue
		}
		report := &part.Status.Report
		percent, _ := v1alpha1.Percent(report.Progress)
		switch {
		case report.BatchStatus == v1alpha1.Completed:
			percent = 100
			fallthrough
		case report.BatchStatus.Ended() && part.Status.Token == token:
			tally.work++
		default:
			tally.left = append(tally.left, i)
		}
		tally.percent += percent
		if report.Counts != nil {
			tally.counts, tally.work = tally.counts.Plus(*report.Counts), tally.work+report.Counts.Commit
		}
	}
	return tally
}

func (e *podWorkPlanner) advanceParts() {
	tally := e.tallyParts()
	switch {
	case len(tally.left) == 0:
		e.state.Result = &v1alpha1.PodWorkResult{}
	case e.stopping():
		e.stop()
	case len(tally.missing) > 0 && e.rejected == nil:
		e.createParts(tally.missing)
	case e.job == nil && e.anyAlive(): // Their Job was deleted, and they are on their way out.
	case e.job == nil:
		e.launch(e.buildPartsJob(tally.left))
	case !jobEnded(e.job) && !e.blockedBySidecars() && !e.blockedByOwnPods(tally):
		e.awaitStart()
	case tally.work != e.state.Baseline, !jobEnded(e.job) && e.state.Round <= e.recoveryLimit():
		e.nextRound(tally)
	default:
		e.fail(reasonRecoveryLimit, "the pods of %d parts were lost more often without progress than spec.pod.recoveryLimit allows%s",
			len(tally.left), e.lastLoss())
	}
	changed := tally.counts != e.state.Counts || tally.percent != e.state.Percent
	if changed && (e.state.Result != nil || e.due(e.state.Updated.Add(countsEvery*time.Duration(1+e.work.Parts/250)))) {
		e.state.Counts, e.state.Percent, e.state.Updated = tally.counts, tally.percent, apiTime(e.now)
	}
}

// blockedBySidecars holds if no part is at work, and sidecars keep the Job from starting the next.
func (e *podWorkPlanner) blockedBySidecars() bool {
	return !e.anyAlive() && slices.ContainsFunc(e.pods, func(pod *corev1.Pod) bool {
		exit := runnerState(pod).Terminated
		return exit != nil && !podEnded(pod) && e.due(exit.FinishedAt.Add(lingerTime))
	})
}

func (e *podWorkPlanner) lastLoss() string {
	for _, pod := range slices.Backward(e.pods) {
		if loss := lossOf(pod, e.now); loss != "" && pod.Status.Phase != corev1.PodSucceeded {
			return "; pod " + pod.Name + " " + loss
		}
	}
	return ""
}

// sweepParts deletes the ledgers of parts that the runner has summed, or given up.
func (p *planner) sweepParts() {
	removed := 0
	for _, part := range p.parts {
		needed := slices.ContainsFunc(p.ledger.Status.PodWork, func(e v1alpha1.PodWork) bool { return e.ID == part.Spec.Instance })
		if (!needed || instanceIsFinal(p.ledger)) && part.DeletionTimestamp == nil && removed < partsPerPlan {
			p.remove, removed = append(p.remove, part), removed+1
		}
	}
}

func instanceIsFinal(ledger *v1alpha1.BatchLedger) bool {
	return view.InstanceStatus(ledger) == v1alpha1.Completed || ledger.Spec.Abandoned
}
