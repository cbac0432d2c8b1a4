package page

import (
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/runner"
)

// Verb is something that a person can do to a run. Each is a command too.
type Verb string

// The values of Verb.
const (
	Stop    Verb = "stop"
	Restart Verb = "restart"
	Abandon Verb = "abandon"
	Undo    Verb = "undo"
	Replay  Verb = "replay"
)

// Verbs lists them all.
func Verbs() []Verb { return []Verb{Stop, Restart, Abandon, Undo, Replay} }

// Offer is a verb that fits a run, with what it will do to the data.
type Offer struct {
	Verb    Verb     `json:"verb"`
	Effects []string `json:"effects"`
}

// Action is a person's answer to an offer.
type Action struct {
	Verb Verb `json:"verb"`
	// From and Confirm are --restart-from and --confirm.
	From    string `json:"from,omitempty"`
	Confirm string `json:"confirm,omitempty"`
	Mends   []Mend `json:"mends,omitempty"`
}

// offer leaves out what would plainly be refused. The commands' own code decides the rest.
func (r *Run) offer(job *v1alpha1.BatchJob, rights Rights) {
	if !rights.Steer {
		return
	}
	stays := "Nothing has been written so far."
	if r.Written > 0 {
		stays = "What is committed stays where it is: " + records(r.Written) + "."
	}
	add := func(verb Verb, effects ...string) { r.Offers = append(r.Offers, Offer{verb, effects}) }
	atWork := r.Result.Active() || r.Result == Stuck && !r.Report.BatchStatus.Ended()
	if atWork {
		add(Stop, "It stops at its next commit, so no chunk is left half written.", stays, "A restart goes on from there.")
	}
	if r.Rehearsal || atWork {
		return
	}
	switch {
	case r.Result == Undone:
		add(Restart, "It runs again from the beginning, with the input and the job as they are now.")
	case r.Result.needsPerson():
		add(Restart, "It goes on from its last commit, with the job as it is now. Steps that have completed are passed over.", stays, repeats(&r.Report))
		add(Abandon, "The instance is given up for good, and cannot be restarted.", stays,
			"Rows and files that it has only staged are removed, and messages that it has staged for a queue are sent.")
	}
	if r.Instance && r.Written+r.Mended > 0 && r.Result != Undone {
		written := records(r.Written)
		if r.Mended > 0 {
			written += ", and replayed " + records(r.Mended)
		}
		deleted := "The rows that carry this instance's loadId are deleted. It has written " + written + "."
		if job != nil && !marksRows(job) {
			deleted = "No step marks its rows with a loadId, so none can be deleted. It has written " + written + "."
		}
		add(Undo, deleted,
			"Rows of other instances are not touched. If it wrote something that cannot be taken back, the undo says so before it changes anything.",
			"Afterwards it can run again.")
	}
	r.CanMend = r.Instance && rights.Launch && rights.Logs && job != nil && definition.KeepsRejects(&job.Spec)
}

// marksRows gives a step that runs another job the benefit of the doubt.
func marksRows(job *v1alpha1.BatchJob) bool {
	return slices.ContainsFunc(job.Spec.Steps, func(step v1alpha1.Step) bool {
		return step.Job != nil || slices.ContainsFunc(step.Writers, func(w v1alpha1.Writer) bool { return w.SQL != nil && w.SQL.LoadID != "" })
	})
}

func records(count int64) string {
	if count == 1 {
		return "1 record"
	}
	return humanize.Comma(count) + " records"
}

func repeats(report *v1alpha1.Report) string {
	at := slices.IndexFunc(report.Steps, func(step v1alpha1.StepStatus) bool {
		return step.BatchStatus != v1alpha1.Completed && step.Guarantee != string(runner.ExactlyOnce)
	})
	if at < 0 {
		return "No record is written twice."
	}
	return "Step " + report.Steps[at].Name + " is not exactly once, so it may repeat what it did since its last commit."
}
