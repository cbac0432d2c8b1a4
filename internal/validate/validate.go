// Package validate finds the mistakes in a BatchJob that its schema cannot. It links no driver
// and touches no data, so the operator and the command line give the same answers.
package validate

import (
	"errors"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/expr"
	"github.com/tranche-dev/tranche/runner/record"
)

// checker holds what is known about the job being checked.
type checker struct {
	definition.Problems
	job      *v1alpha1.BatchJob
	compiler *expr.Compiler
}

// Job returns every mistake in a job. It accepts one that breaks the CRD's schema.
func Job(job *v1alpha1.BatchJob) definition.Problems {
	c := &checker{job: job, compiler: definition.Compiler(job, definition.Run{}, nil)}
	unique(&c.Problems, "spec.parameters[].name", declaredTwice, job.Spec.Parameters, func(p v1alpha1.Parameter) string { return p.Name })
	c.Problems = append(c.Problems, definition.CheckParameters(job)...)
	c.state()
	c.connections()
	c.pod()
	c.schedule()
	c.policies()
	c.flows()
	c.sharedOutputs()
	for i := range job.Spec.Steps {
		c.step(stepField(i), &job.Spec.Steps[i])
	}
	for i := range job.Spec.Listeners {
		c.listener(index("spec.listeners", i), &job.Spec.Listeners[i], nil, itemShapes{})
	}
	return c.Problems
}

func (c *checker) state() {
	spec := &c.job.Spec
	if len(spec.State) > 0 && spec.ConcurrencyPolicy == v1alpha1.Allow {
		c.Add("spec.concurrencyPolicy", "runs that overlap would start from the same state and do the same work; use Forbid or Replace")
	}
	unique(&c.Problems, "spec.state[].name", declaredTwice, spec.State,
		func(variable v1alpha1.StateVariable) string { return variable.Name })
	for i, field := range definition.StateOf(spec).Fields() {
		_, err := record.Parse(field.Type, spec.State[i].Initial)
		c.Check(index("spec.state", i)+".initial", err)
		c.typed(index("spec.state", i)+".next", spec.State[i].Next, noItem)
	}
}

func (c *checker) schedule() {
	spec := &c.job.Spec
	if spec.Schedule == nil {
		return
	}
	_, err := definition.Schedule(spec.Schedule)
	problems, _ := errors.AsType[definition.Problems](err)
	c.Problems = append(c.Problems, problems...)
	if spec.Schedule.CatchUp == v1alpha1.CatchUpAll && spec.ConcurrencyPolicy == v1alpha1.Replace {
		c.Add("spec.schedule.catchUp", "with concurrencyPolicy Replace, each of All's runs would stop the one before; "+
			"use Latest, or Forbid")
	}
	for i, parameter := range spec.Parameters {
		if definition.NeedsValue(&parameter) {
			c.Add(index("spec.parameters", i), "a scheduled run gives no parameters, so %s needs a default, "+
				"such as $(run.date), or required: false", parameter.Name)
		}
	}
}

func (c *checker) policies() {
	spec := &c.job.Spec
	unique(&c.Problems, "spec.after[].job", declaredTwice, spec.After, func(d v1alpha1.Dependency) string { return d.Job })
	unique(&c.Problems, "spec.pools[].name", declaredTwice, spec.Pools, func(p v1alpha1.Pool) options.Name { return p.Name })
	if spec.DueWithin != "" && spec.DueWithin.Or(0) <= 0 {
		c.Add("spec.dueWithin", "every run would be late; give the time that one may take from its run.time, such as 4h")
	}
	if spec.AutoRestart != nil && spec.Restartable != nil && !*spec.Restartable {
		c.Add("spec.autoRestart", "a job with restartable: false refuses every restart; remove one of the two")
	}
}

func stepField(i int) string { return index("spec.steps", i) }

// unique refuses each element of a list whose key an earlier one has. In field, [] stands for its index. The message takes the key.
func unique[T any, K ~string](problems *definition.Problems, field, message string, list []T, key func(T) K) {
	for i, element := range list {
		if slices.ContainsFunc(list[:i], func(earlier T) bool { return key(earlier) == key(element) }) {
			problems.Add(strings.Replace(field, "[]", index("", i), 1), message, key(element))
		}
	}
}

const declaredTwice = "%q is declared twice"

var index = definition.Index
