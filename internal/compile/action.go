package compile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/exec"
	"github.com/tranche-dev/tranche/runner/connector/files"
	"github.com/tranche-dev/tranche/runner/connector/http"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/record"
)

// tasklet also returns the key under which the step holds its options, for messages.
func (b *builder) tasklet(spec *v1alpha1.Step) (key string, tasklet runner.Tasklet, err error) {
	switch {
	case spec.SQL != nil:
		build := sql.NewTasklet
		if queriesSource(b.job, spec.SQL) || b.DryRun != nil && sql.OnlyQueries(*spec.SQL) {
			build = sql.NewQueryTasklet
		}
		tasklet, err = using(b, spec.SQL.Connection, database, func(db *sql.DB) (runner.Tasklet, error) {
			return build(db, *spec.SQL, b.env())
		})
		return "sql", tasklet, err
	case spec.Files != nil:
		return "files", files.NewTasklet(spec.Files, b.env()), nil
	case spec.HTTP != nil:
		tasklet, err = using(b, spec.HTTP.Connection, address, func(url string) (runner.Tasklet, error) {
			return http.NewTasklet(url, *spec.HTTP, b.env())
		})
		return "http", tasklet, err
	case spec.Exec != nil:
		tasklet, err = exec.NewTasklet(*spec.Exec, b.env())
		return "exec", tasklet, err
	case spec.Custom != nil:
		tasklet, err = custom(b, TaskletKind, spec.Custom)
		return "custom", tasklet, err
	}
	return "", nil, errNoConnector
}

func (b *builder) copyTables(field string, spec options.CopyTables) runner.Action {
	action, err := using(b, spec.From, database, func(from *sql.DB) (runner.Action, error) {
		return using(b, spec.To, database, func(to *sql.DB) (runner.Action, error) { return sql.NewCopy(from, to, spec, b.slotOwner()) })
	})
	b.problems.Check(field, err)
	return action
}

// queriesSource reports whether an sql step only asks a source for values, and so needs no more than the right to read.
func queriesSource(job *v1alpha1.BatchJob, step *options.SQLTasklet) bool {
	return sql.OnlyQueries(*step) && isSource(job, step.Connection)
}

// isSource reports whether a job reads a database and writes no items to it.
func isSource(job *v1alpha1.BatchJob, connection options.Name) (read bool) {
	for _, step := range job.Spec.Steps {
		if slices.ContainsFunc(step.Writers, func(w v1alpha1.Writer) bool { return w.SQL != nil && w.SQL.Connection == connection }) {
			return false
		}
		if copies := step.CopyTables; copies != nil {
			if copies.To == connection {
				return false
			}
			read = read || copies.From == connection
		}
		for _, reader := range definition.Readers(&step) {
			read = read || (reader.SQL != nil || reader.Changes != nil) && catalog.Of(reader).Connection == connection
		}
	}
	return read
}

// maxInvocationBytes bounds what a container step adds to the ledger.
const maxInvocationBytes = 32 << 10

func (b *builder) container(spec *v1alpha1.Container) runner.Action {
	return runner.Container{Invocation: func(ctx context.Context) (invocation ledger.Invocation, err error) {
		size := 0
		render := func(template options.Template) string {
			text, renderErr := b.env().Text(ctx, template)
			err, size = errors.Join(err, renderErr), size+len(text)
			return text
		}
		for _, word := range spec.Command {
			invocation.Command = append(invocation.Command, render(word))
		}
		for _, word := range spec.Args {
			invocation.Args = append(invocation.Args, render(word))
		}
		run := runner.RunFrom(ctx)
		invocation.Env = []string{"TRANCHE_JOB=" + run.Job, "TRANCHE_RUN=" + run.Name, "TRANCHE_INSTANCE=" + run.Instance}
		invocation.Env = append(invocation.Env, "TRANCHE_STEP="+runner.StepFrom(ctx).Name)
		for _, parameter := range b.parameters {
			invocation.Env = append(invocation.Env, "TRANCHE_PARAM_"+strings.ToUpper(parameter.Name)+"="+parameter.Value)
		}
		for _, variable := range spec.Env {
			invocation.Env = append(invocation.Env, string(variable.Name)+"="+render(variable.Value))
		}
		if size > maxInvocationBytes {
			err = fmt.Errorf("the container's command and variables take %d KiB and may take %d; pass larger data in a file",
				size>>10, maxInvocationBytes>>10)
		}
		return invocation, err
	}}
}

func (b *builder) decision(field string, source options.Expression) runner.Action {
	decide, err := b.compiler.Expression(string(source), nil)
	b.problems.Check(field, err)
	return runner.Decide(func(ctx context.Context) (string, error) {
		code, err := decide(ctx, record.Record{})
		if err == nil && code.Type() != record.String {
			return "", fmt.Errorf("decide must give a string, and gave the %s %s", code.Type(), code)
		}
		return code.Text(), err
	})
}

func (b *builder) childJob(field string, step *v1alpha1.JobStep) runner.Action {
	child := b.definition.Child(step.Name)
	values := make([]record.Func, len(step.Parameters))
	for i, parameter := range step.Parameters {
		var err error
		values[i], err = b.compiler.Expression(string(parameter.Expr), nil)
		b.problems.Check(index(field+".parameters", i)+".expr", err)
	}
	parameters := func(ctx context.Context) (runner.Parameters, error) {
		given := map[string]string{}
		for _, declared := range child.Spec.Parameters {
			if value, ok := b.parameters.Get(declared.Name); ok {
				given[declared.Name] = value
			}
		}
		for i, parameter := range step.Parameters {
			value, err := values[i](ctx, record.Record{})
			if err != nil {
				return nil, fmt.Errorf("parameter %s: %w", parameter.Name, err)
			}
			given[string(parameter.Name)] = value.Text()
			if value.IsNull() {
				delete(given, string(parameter.Name))
			}
		}
		parameters, err := definition.Parameters(child, given, b.Run)
		return parameters, runner.WithReason(runner.ReasonInvalidParameters, err)
	}
	return runner.ChildJob{
		Parameters: parameters,
		Job:        func(parameters runner.Parameters) (*runner.Job, error) { return b.build(child, parameters) },
	}
}
