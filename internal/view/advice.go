package view

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/runner"
)

// Advice says what to do next: some sentences, and then a command that can be given as it stands.
type Advice struct {
	Text    string `json:"advice,omitempty"`
	Command string `json:"command,omitempty"`
}

// Facts lists what went wrong, if anything, and what to do next, as labels with their texts.
func Facts(failure *v1alpha1.Failure, advice Advice) (rows [][2]string) {
	if failure != nil {
		place := runner.Location{Source: failure.Source, Line: failure.Line}.String()
		rows = [][2]string{
			{"step", failure.Step}, {"place", place}, {"reason", failure.Reason}, {"cause", strings.TrimPrefix(failure.Message, place+": ")},
		}
	}
	rows = append(rows, [2]string{"advice", advice.Text}, [2]string{"next", advice.Command})
	return slices.DeleteFunc(rows, func(row [2]string) bool { return row[1] == "" })
}

// Explanation is [Facts] for a person.
func Explanation(failure *v1alpha1.Failure, advice Advice) string {
	var text strings.Builder
	for _, row := range Facts(failure, advice) {
		fmt.Fprintf(&text, "  %-8s%s\n", row[0]+":", Printable(row[1]))
	}
	return text.String()
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellWords spells a command line for a POSIX shell.
func ShellWords(words ...string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Commands are those that work on one instance, here or on a cluster. One is empty if there is none.
type Commands struct {
	// Again repeats the request: it resumes a run, and tries a correction again.
	Again string
	// Resume runs the instance, Anew runs its parameters as another, and Rejects prints what it has skipped.
	Resume, Anew, Rejects string
	// Watch shows a run that is at work, or takes over from one whose process has died.
	Watch string
	// Resuming says in words what Again does to a run.
	Resuming string
	// RestartFrom is the flag that the request had, which a confirmation must repeat.
	RestartFrom string
}

// Advise says what to do after a run that had a purpose.
func (c Commands) Advise(report *v1alpha1.Report, purpose v1alpha1.Purpose) Advice {
	exit := cmp.Or(report.ExitStatus, &v1alpha1.ExitStatus{})
	switch status := report.BatchStatus; {
	case status == v1alpha1.Failed:
		return c.remedy(cmp.Or(report.Failure, &v1alpha1.Failure{}), purpose)
	case status == v1alpha1.Abandoned:
		return Advice{"What was committed stays. A new instanceKey runs these parameters again, and adds to what is there.", c.Anew}
	case exit.Code == runner.ExitUndone:
		return Advice{"The instance is undone. Mend the cause, then run it again.", c.Resume}
	case status == v1alpha1.Stopped && purpose.DryRun != nil:
		return Advice{"Rehearse again.", c.Again}
	case status == v1alpha1.Stopped:
		return Advice{strings.ToUpper(c.Resuming[:1]) + c.Resuming[1:] + ".", c.Again}
	case status != v1alpha1.Completed:
		return Advice{"It has not ended.", c.Watch}
	case purpose.OnlyReads(), purpose.Undo:
	case report.Rejects != nil && report.Rejects.Remaining > 0 && c.Rejects != "":
		return Advice{"Print the rejects, and mend them or the input.", c.Rejects}
	}
	return Advice{}
}

func (c Commands) remedy(failure *v1alpha1.Failure, purpose v1alpha1.Purpose) Advice {
	reason := runner.Reason(failure.Reason)
	switch asks := reason == runner.ReasonAlreadyLoaded || reason == runner.ReasonNotUndoable; {
	case asks && strings.Count(failure.Message, "go on with confirm: ") > 1: // Neither answer is the likelier one.
		return Advice{Text: "Do as the cause says; only then add --confirm with the code that fits to " + c.Again + c.RestartFrom}
	case asks && failure.Confirm != "":
		return Advice{"Do as the cause says; only then confirm.", c.Again + c.RestartFrom + " --confirm " + failure.Confirm}
	case reason == runner.ReasonInputChanged && failure.Confirm != "": // The same request would be refused again.
		return Advice{Text: "Do as the cause says; add --confirm " + failure.Confirm + " only if its condition holds."}
	case reason == runner.ReasonAlreadyRunning:
		return Advice{"Wait for the run that is at work, or stop it; then try again.", c.Again}
	case reason == runner.ReasonNotUndoable, reason == runner.ReasonInvalidParameters, !purpose.Runs() && reason == runner.ReasonNotRestartable:
		return Advice{} // The same request cannot succeed.
	case !purpose.Runs():
		return Advice{"Mend the cause, then try again.", c.Again}
	}
	switch reason {
	case runner.ReasonEndedByTransition:
		return Advice{"A restart walks the flow again, passing over the steps that completed or were abandoned.", c.Again}
	case runner.ReasonWaitTimedOut:
		return Advice{"See why it has not come. A restart waits again, for the whole timeout.", c.Again}
	case runner.ReasonBadItem:
		return Advice{"Mend the record or its column, or let the step's skip.limit pass over it. Then " + c.Resuming + ".", c.Again}
	case runner.ReasonSkipLimitExceeded:
		return Advice{"Mend the records, or raise the step's skip.limit. Then " + c.Resuming + ".", c.Again}
	case runner.ReasonInputChanged, runner.ReasonDefinitionChanged, runner.ReasonCheckpointLost:
		return Advice{"If that can be changed back, do so and " + c.Resuming + ". Or add --restart-from " + cmp.Or(failure.Step, "with the first step") +
			", which deletes the rows that have a loadId and asks before it writes any other record again.", c.Again}
	case runner.ReasonNotRestartable, runner.ReasonStartLimitReached, v1alpha1.ReasonAbandoned:
		return Advice{"This instance cannot go on. A new instanceKey runs these parameters again, and adds to what is there.", c.Anew}
	}
	return Advice{"Mend the cause, then " + c.Resuming + ".", c.Again}
}

// Identity lists the identifying parameters.
func Identity(parameters runner.Parameters) string {
	var pairs []string
	for _, parameter := range parameters {
		if !parameter.NonIdentifying {
			pairs = append(pairs, parameter.Name+"="+parameter.Value)
		}
	}
	return strings.Join(pairs, " ")
}
