package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/runner"
)

// LocalRun is what advice needs to know of a tranche run.
type LocalRun struct {
	Job *v1alpha1.BatchJob
	// Parameters are the instance's. Fresh are those that a new instance would have got.
	Parameters, Fresh runner.Parameters
	// Anonymous is set if no parameter or key identifies the instance, and Abandon if the command gives it up.
	Anonymous, Abandon bool
}

// Advice says what to do next, if anything.
func (l LocalRun) Advice(instance *runner.Instance) string {
	// A default such as the date has moved on since the instance began.
	outdated := slices.ContainsFunc(l.Parameters, func(p runner.Parameter) bool {
		now, _ := l.Fresh.Get(p.Name)
		return !p.NonIdentifying && now != p.Value
	})
	switch {
	case l.Abandon && instance.Failure != nil && instance.Failure.Reason == runner.ReasonInvalidParameters:
		return "Give the parameters, connections and volumes of the run."
	case instance.Status == runner.Abandoned:
		return "What was committed stays. " + l.howToBeginAnew()
	case instance.Status == runner.Completed && outdated:
		return fmt.Sprintf("This finished the earlier run with %s. Run the same command again for %s.",
			Identity(l.Parameters), Identity(l.Fresh))
	case instance.Status == runner.Completed && instance.Exit.Code == runner.ExitNoop && !l.Anonymous:
		return "Nothing was left to do. " + l.howToBeginAnew()
	case instance.Status == runner.Completed:
		return ""
	}
	advice := "Run the same command to resume."
	if instance.Status == runner.Failed {
		advice = l.remedy(cmp.Or(instance.Failure, &runner.Failure{}))
	}
	if outdated {
		advice += fmt.Sprintf(" This is the earlier run with %s; to move on without it, add --abandon once.", Identity(l.Parameters))
	}
	return advice
}

func (l LocalRun) howToBeginAnew() string {
	if l.Anonymous {
		return "The same command now begins a new instance, which asks before it writes any of that again."
	}
	return "A new --instance-key runs these parameters again, and adds to what is there."
}

func (l LocalRun) remedy(failure *runner.Failure) string {
	step, at := failure.Step, definition.StepIndex(&l.Job.Spec, options.Name(failure.Step))
	if at < 0 {
		step = "STEP"
	}
	switch failure.Reason {
	case runner.ReasonAlreadyLoaded:
		return "Do as the cause says; only then add --confirm " + codeIn(failure.Message, failure.Confirm) + " to the same command."
	case runner.ReasonMessagesStaged:
		return "Mend the cause, then run the same command."
	case runner.ReasonAlreadyRunning:
		return "Wait for that process, or stop it."
	case runner.ReasonEndedByTransition:
		return "The same command walks the flow again, passing over the steps that completed or were abandoned."
	case runner.ReasonBadItem:
		if at >= 0 && l.Job.Spec.Steps[at].CopyTables != nil {
			return "Mend the row, or give the target's column a type that holds it. Then run the same command to resume."
		}
		return "Mend the record, or let the step's skip.limit pass over it. Then run the same command to resume."
	case runner.ReasonSkipLimitExceeded:
		return "Mend the records, or raise the step's skip.limit. Then run the same command to resume."
	case runner.ReasonInputChanged, runner.ReasonDefinitionChanged, runner.ReasonCheckpointLost:
		return "Undo the change and run the same command. Or add --restart-from " + step + ", which asks before it writes any record again."
	case runner.ReasonNotRestartable, runner.ReasonStartLimitReached:
		if l.Anonymous {
			return "Add --abandon once; the next run is then a new instance."
		}
		return l.howToBeginAnew()
	}
	return "Mend the cause, then run the same command to resume."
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

// ClusterAdvice says what to do about a run that failed on a cluster.
func ClusterAdvice(run *v1alpha1.BatchJobRun, failure *v1alpha1.Failure) string {
	restart := "tranche restart " + run.Name
	switch runner.Reason(failure.Reason) {
	case runner.ReasonAlreadyLoaded:
		if from := run.Spec.RestartFrom; from != "" {
			restart += " --restart-from " + string(from)
		}
		return fmt.Sprintf("Do as the cause says; only then run %s --confirm %s.", restart, codeIn(failure.Message, failure.Confirm))
	case runner.ReasonInputChanged, runner.ReasonDefinitionChanged, runner.ReasonCheckpointLost:
		return fmt.Sprintf("Undo the change and run %s. Or add --restart-from %s, which asks before it writes any record again.",
			restart, cmp.Or(failure.Step, "STEP"))
	}
	return "Mend the cause; then " + restart + " resumes it."
}

// codeIn recommends no code if the message offers a choice of them.
func codeIn(message, code string) string {
	if strings.Count(message, "go on with confirm: ") > 1 {
		return "CODE"
	}
	return code
}
