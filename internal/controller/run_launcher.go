package controller

import (
	"cmp"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/excerpt"
)

const maxLauncherText = 256

// launcher says who created the run. Without a webhook, the API server's only record of that is the field manager.
// A copy of a run that was put in Git has another manager, whatever its annotations say.
func (p *planner) launcher() string {
	var manager string
	for _, entry := range p.run.ManagedFields {
		if entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.GetRawString(), `"f:jobName"`) {
			manager = cmp.Or(manager, entry.Manager)
		}
	}
	said := p.run.Annotations[v1alpha1.AnnotationLaunchedBy]
	switch {
	case p.job != nil && scheduledBy(p.job, p.run):
		return "the schedule"
	case p.job != nil && followedLedgers(p.run) != nil:
		return excerpt.Clip("the completion of "+strings.Join(followed(p.job), " and "), maxLauncherText)
	case manager == v1alpha1.CommandLine && strings.HasPrefix(said, manager+" "):
		return excerpt.Clip(said, maxLauncherText)
	}
	return manager
}

// launchedByCommand holds for a run that no manifest stands behind, so that nothing would create it again.
func launchedByCommand(run *v1alpha1.BatchJobRun) bool {
	return strings.HasPrefix(run.Status.LaunchedBy, v1alpha1.CommandLine+" ")
}

// resumes names the other run whose unfinished work is in the ledger that this one takes, if there is one.
func (p *planner) resumes() string {
	switch {
	case p.ledger == nil || !p.run.Spec.Runs() || undone(p.ledger) || p.ledger.Spec.Holder.UID == p.run.UID:
		return ""
	case !p.ledger.Spec.Execution.Corrects():
		return p.ledger.Spec.Holder.Name
	case p.ledger.Spec.Origin.Name != p.run.Name:
		return p.ledger.Spec.Origin.Name
	}
	return ""
}
