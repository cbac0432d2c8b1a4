package local

import (
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/localstate"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner"
)

// report prints how the run ended. It returns nil only if that was well, and
// standard output took the result.
func (l *localRun) report(t localstate.Target, instance runner.Instance) error {
	run := &v1alpha1.BatchJobRun{
		ObjectMeta: metav1.ObjectMeta{Name: t.Name, Namespace: l.namespace, CreationTimestamp: metav1.NewTime(t.Time)},
		Spec:       l.spec,
		Status:     view.Status(t.Instance, t.Parameters, &instance),
	}
	if l.spec.Rejects || l.options.output.Value == linesOutput { // Standard output has the records.
		fmt.Fprint(l.Stderr, view.Summary(run))
	} else if err := l.PrintRun(run, l.options.output); err != nil {
		fmt.Fprintf(l.Stderr, "The run is %s, but that could not be printed: %v\n", instance.Status, err)
		return base.ExitFailed
	}
	l.Explain(run.Status.Failure, l.advise(t, &run.Status.Report))
	switch failure := instance.Failure; {
	case instance.Status == runner.Completed || instance.Status == runner.Abandoned:
		return nil
	case instance.Status == runner.Stopped:
		return base.ExitStopped
	case failure != nil && (failure.Reason == runner.ReasonInvalidJob || failure.Reason == runner.ReasonInvalidParameters):
		return base.ExitInvalid
	}
	return base.ExitFailed
}

// advise adds what is particular to a command that finds its instance by itself.
func (l *localRun) advise(t localstate.Target, report *v1alpha1.Report) view.Advice {
	commands := l.commands(t.Instance, t.Parameters)
	advice := commands.Advise(report, l.spec.Purpose)
	// A default such as the date has moved on since the instance began.
	outdated := l.spec.Runs() && slices.ContainsFunc(t.Parameters, func(p runner.Parameter) bool {
		now, _ := l.fresh.Parameters.Get(p.Name)
		return !p.NonIdentifying && now != p.Value
	})
	switch status := report.BatchStatus; {
	case report.Failure != nil && report.Failure.Reason == string(runner.ReasonInvalidParameters) && (l.spec.Abandon || l.spec.Corrects()) &&
		report.Failure.Source == "": // A place is that of a reject in a mended copy.
		return view.Advice{
			Text:    "Give the parameters, connections and volumes of the run, or one of these instances with --instance.",
			Command: l.Program + " " + view.ShellWords("status", l.job.Name, "--state", l.options.state),
		}
	case status == v1alpha1.Completed && outdated:
		return view.Advice{Command: commands.Again, Text: fmt.Sprintf("This finished the earlier run with %s. Run the same command again for %s.",
			view.Identity(t.Parameters), view.Identity(l.fresh.Parameters))}
	case status == v1alpha1.Completed && report.ExitStatus.Code == runner.ExitNoop && l.spec.Runs() && !t.Anonymous:
		return view.Advice{
			Text: "Nothing was left to do. A new --instance-key runs these parameters again, and adds to what is there.", Command: commands.Anew,
		}
	case status == v1alpha1.Abandoned && t.Anonymous:
		return view.Advice{
			Text:    "What was committed stays. The next run begins a new instance, which asks before it writes any of that again.",
			Command: l.command(false).Wiring,
		}
	case advice.Command == commands.Anew && t.Anonymous:
		return view.Advice{Text: "This instance cannot go on. Abandon it; the next run is then a new one.", Command: commands.Again + " --abandon"}
	case outdated && status != v1alpha1.Abandoned:
		advice.Text += fmt.Sprintf(" This is the earlier run with %s; to move on without it, add --abandon once.", view.Identity(t.Parameters))
	}
	return advice
}

// refused describes a run that could not begin or could not record its end.
func refused(instance runner.Instance, err error) runner.Instance {
	failure, ok := errors.AsType[*runner.Failure](err)
	if !ok {
		failure = &runner.Failure{Reason: runner.ReasonError, Message: err.Error()}
	}
	instance.Status, instance.Exit, instance.Failure = runner.Failed, runner.ExitStatus{Code: runner.ExitFailed}, failure
	instance.Started, instance.Ended = time.Time{}, time.Time{}
	return instance
}
