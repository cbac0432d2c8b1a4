package controller

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/excerpt"
)

const maxWaitingText = 512

// waits holds for a run that is held back on purpose, and not merely slow to start.
func waits(run *v1alpha1.BatchJobRun) bool {
	reason := readyReason(run)
	return reason == v1alpha1.ReasonWaitingForQuota || run.Status.BatchStatus != v1alpha1.Started && !finished(run) &&
		(strings.HasPrefix(reason, "Waiting") || reason == reasonJobNotFound || reason == "Queued")
}

// countRuns sums up what the job is doing.
func (p *jobPlanner) countRuns() {
	var active int32
	var waiting []*v1alpha1.BatchJobRun
	for _, run := range p.runs {
		switch {
		case run.DeletionTimestamp != nil:
		case waits(run):
			waiting = append(waiting, run)
		case openExecution(&run.Status) != nil:
			active++
		}
	}
	why := cmp.Or(ptr.Deref(p.status.Schedule, v1alpha1.ScheduleStatus{}).Message, p.awaited)
	if len(waiting) > 0 {
		// One that waits for its turn says less than the one that has the turn and waits for something else.
		next := slices.MinFunc(waiting, func(a, b *v1alpha1.BatchJobRun) int {
			return cmp.Or(falseFirst(awaitsTurn(a), awaitsTurn(b)), inOrder(a, b))
		})
		why = fmt.Sprintf("%s: %s", next.Name, meta.FindStatusCondition(next.Status.Conditions, v1alpha1.ConditionReady).Message)
	}
	p.status.Active, p.status.Waiting, p.status.WaitingFor = &active, new(int32(len(waiting))), excerpt.Clip(why, maxWaitingText)
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
