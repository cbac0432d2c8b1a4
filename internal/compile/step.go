package compile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/record"
)

// flow builds the named steps. Its chunk steps get the job's item listeners.
func (b *builder) flow(names []options.Name, inherited []itemListener) []runner.Step {
	steps := make([]runner.Step, len(names))
	for i, name := range names {
		at := definition.StepIndex(&b.job.Spec, name)
		steps[i] = b.step(index("spec.steps", at), &b.job.Spec.Steps[at], inherited)
	}
	return steps
}

func (b *builder) step(field string, spec *v1alpha1.Step, inherited []itemListener) runner.Step {
	ofSteps, ofItems := b.listeners(field+".listeners", spec.Listeners)
	step := runner.Step{
		Name: string(spec.Name), ChunkSize: int(spec.ChunkSize), Retry: retry(spec.Retry),
		Assert: b.assertions(field+".assert", spec.Assert), Listeners: ofSteps, Promote: promotion(spec.Promote),
		AllowStartIfComplete: spec.AllowStartIfComplete, StartLimit: int(spec.StartLimit), Pins: b.pins(spec), Load: b.load(spec),
	}
	for _, t := range spec.Transitions {
		step.Transitions = append(step.Transitions,
			runner.Transition{ExitCode: t.ExitCode, To: string(t.To), End: runner.Ending(t.End), JobExitCode: t.JobExitCode})
	}
	if spec.Skip != nil {
		step.Skip.Limit = spec.Skip.Limit
	}
	if b.DryRun != nil {
		b.rehearse(&step, spec)
	}
	switch {
	case spec.Partition != nil:
		step.Do = b.partitioned(field, spec, slices.Concat(inherited, ofItems))
	case spec.CopyTables != nil:
		step.Do = b.copyTables(field+".copyTables", *spec.CopyTables)
	case spec.WaitFor != nil:
		step.Do = b.wait(field+".waitFor", spec.WaitFor)
	case spec.Container != nil && b.DryRun != nil:
		step.Do = passOver("container")
	case spec.Container != nil:
		step.Do = b.container(spec.Container)
	case spec.Decide != "":
		step.Do = b.decision(field+".decide", spec.Decide)
	case spec.Decider != nil:
		made, err := custom(b, DeciderKind, &spec.Decider.Custom)
		b.problems.Check(field+".decider.custom", err)
		step.Do = runner.Decide(made)
	case spec.Split != nil:
		var branches [][]runner.Step
		for _, branch := range spec.Split {
			branches = append(branches, b.flow(branch.Steps, inherited))
		}
		step.Do = runner.Split(branches...)
	case spec.Job != nil:
		step.Do = b.childJob(field+".job", spec.Job)
	default:
		work := b.work(field, spec, slices.Concat(inherited, ofItems))
		step.Do, step.Skip.Rejects = work.Do, work.Rejects
	}
	return step
}

// work builds a chunk step's or a tasklet's action.
func (b *builder) work(field string, spec *v1alpha1.Step, listeners []itemListener) (work runner.PartWork) {
	if spec.Reader == nil {
		key, tasklet, err := b.tasklet(spec)
		b.problems.Check(field+"."+key, err)
		if b.DryRun != nil && (spec.SQL == nil || !sql.OnlyQueries(*spec.SQL)) {
			return runner.PartWork{Do: passOver(key)}
		}
		return runner.PartWork{Do: runner.Task(tasklet)}
	}
	var watch *watcher
	if b.DryRun != nil {
		watch = &watcher{Preview: b.DryRun, form: formOf(spec)}
		work.Rejects = watch
	} else if spec.Skip != nil && spec.Skip.Rejects != nil {
		work.Rejects = formOf(spec).NewWriter(*spec.Skip.Rejects, b.env())
	}
	work.Do = b.chunk(field, spec, b.input(field, spec), listeners, watch)
	return work
}

func retry(spec *v1alpha1.Retry) runner.Retry {
	if spec == nil {
		return runner.Retry{}
	}
	retry := runner.Retry{MaxAttempts: int(spec.MaxAttempts), Backoff: spec.Backoff.Or(0), MaxBackoff: spec.MaxBackoff.Or(0)}
	if spec.Errors == "All" {
		retry.If = func(error) bool { return true }
	}
	return retry
}

func promotion(spec *v1alpha1.Promotion) (promotion runner.Promotion) {
	if spec == nil {
		return promotion
	}
	for _, key := range spec.Keys {
		promotion.Keys = append(promotion.Keys, string(key))
	}
	promotion.ExitCodes = spec.ExitCodes
	return promotion
}

// pins describe a step's source and target. Skip and its rejects are left out,
// since adding them is the usual way to restart after a bad row.
func (b *builder) pins(step *v1alpha1.Step) map[string]string {
	pins := map[string]string{}
	ends := v1alpha1.Step{
		Reader: step.Reader, Distinct: step.Distinct, Join: step.Join, GroupBy: step.GroupBy, Sort: step.Sort,
		Totals: step.Totals, Writers: step.Writers, SQL: step.SQL, CopyTables: step.CopyTables,
	}
	for _, setting := range options.Settings("", ends) {
		// Checkpoints hold no pin for escapeFormulas while it is off.
		if setting.Pinned && (setting.Text != "false" || setting.Key != "escapeFormulas") {
			pins[setting.Field] = setting.Text + b.looseParameters(setting)
		}
	}
	spellingPins(step.Reader, pins)
	partitionPins(step.Partition, pins)
	if step.Job != nil {
		pins["job.name"] = step.Job.Name
	}
	return pins
}

// spellingPins hold a half-done step to the way in which it has read numbers and dates.
// A format goes by its field's name, so that other fields may be added or moved.
func spellingPins(reader *v1alpha1.Reader, pins map[string]string) {
	var name string
	byName := func(setting options.Setting, option string) string {
		return setting.Field[:strings.LastIndex(setting.Field, "[")] + "[" + name + "]." + option
	}
	for _, setting := range options.Settings("reader", reader) {
		switch {
		case setting.Parent == "numbers":
			pins[setting.Field] = setting.Text
		case setting.Parent == "fields" && setting.Key == "name":
			name = setting.Text
		case setting.Parent != "fields":
		case setting.Key == "format":
			pins[byName(setting, "format")] = setting.Text
		case setting.Key == "firstYear" && setting.Text != "2000": // Checkpoints without this pin mean 2000.
			pins[byName(setting, "firstYear")] = setting.Text
		}
	}
}

// looseParameters spells the values in a setting that may differ between runs of one instance.
// It goes by the text and not by the parsed expression, because stored pins were made so and must still match.
func (b *builder) looseParameters(setting options.Setting) (values string) {
	for _, parameter := range b.parameters {
		if parameter.NonIdentifying && regexp.MustCompile(`\bparams\W+`+parameter.Name+`\b`).MatchString(setting.Text) {
			values += fmt.Sprintf(" %s=%q", parameter.Name, parameter.Value)
		}
	}
	return values
}

func (b *builder) assertions(field string, rules []v1alpha1.Rule) func(context.Context) error {
	if len(rules) == 0 {
		return nil
	}
	var checks []func(context.Context) error
	for i, rule := range rules {
		holds, err := b.compiler.Condition(string(rule.Rule), nil)
		b.problems.Check(index(field, i)+".rule", err)
		message, err := b.compiler.Template(string(rule.Message), nil, nil)
		b.problems.Check(index(field, i)+".message", err)
		checks = append(checks, func(ctx context.Context) error {
			if ok, err := holds(ctx, record.Record{}); ok || err != nil {
				return err
			}
			text, err := message(ctx, record.Record{})
			return errors.Join(errors.New(cmp.Or(text, string(rule.Rule)+" does not hold")), err)
		})
	}
	return func(ctx context.Context) (err error) {
		for _, check := range checks {
			err = errors.Join(err, check(ctx))
		}
		return err
	}
}
