package validate

import (
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/record"
)

func (c *checker) step(field string, step *v1alpha1.Step) {
	c.misplacedFields(field, step)
	var items itemShapes
	switch definition.KindOf(step) {
	case definition.ChunkStep:
		items = c.chunk(field, step)
	case definition.DeciderStep:
		c.typed(field+".decide", step.Decide, noItem, record.String)
	case definition.TaskletStep, definition.JobStep:
		action := v1alpha1.Step{SQL: step.SQL, Files: step.Files, HTTP: step.HTTP, Exec: step.Exec, Job: step.Job}
		c.settings(options.Settings(field, action), noItem)
		c.transfers(field+".files", step.Files)
	case definition.CopyStep:
		c.settings(options.Settings(field+".copyTables", step.CopyTables), noItem)
		c.Check(field+".copyTables", sql.CheckCopy(*step.CopyTables))
		if step.Assert != nil {
			c.Add(field+".assert", "could not hold back the tables, which change as each one ends; assert in a later step")
		}
	case definition.WaitStep:
		c.wait(field+".waitFor", step.WaitFor)
	case definition.ContainerStep:
		c.container(field+".container", step.Container)
	case definition.SplitStep:
	}
	c.partition(field, step)
	for i := range step.Assert {
		c.rule(index(field+".assert", i), &step.Assert[i], noItem)
	}
	for i := range step.Listeners {
		c.listener(index(field+".listeners", i), &step.Listeners[i], step, items)
	}
}

// misplacedFields refuses the fields that would do nothing in a step of this kind.
func (c *checker) misplacedFields(field string, step *v1alpha1.Step) {
	kind := definition.KindOf(step)
	refuse := func(belongs string, set map[string]bool) {
		for _, name := range slices.Sorted(maps.Keys(set)) {
			if set[name] {
				c.Add(field+"."+name, "does nothing in a %s; it belongs to %s", kind, belongs)
			}
		}
	}
	if kind != definition.ChunkStep {
		mirrors := kind == definition.CopyStep && step.CopyTables.Mode == options.Changes
		refuse("a step with a reader", map[string]bool{
			"processors": step.Processors != nil, "chunkSize": step.ChunkSize != 0 && !mirrors, "skip": step.Skip != nil,
			"groupBy": step.GroupBy != nil, "totals": step.Totals != nil, "concurrency": step.Concurrency != 0,
			"distinct": step.Distinct != nil, "join": step.Join != nil, "sort": step.Sort != nil,
		})
	}
	if kind != definition.ChunkStep && kind != definition.TaskletStep {
		refuse("a chunk step or tasklet", map[string]bool{
			"retry": step.Retry != nil && kind != definition.CopyStep, "partition": step.Partition != nil,
		})
	}
	if kind == definition.DeciderStep || kind == definition.SplitStep {
		refuse("the steps that do the work", map[string]bool{
			"assert": step.Assert != nil, "listeners": step.Listeners != nil, "promote": step.Promote != nil,
			"allowStartIfComplete": step.AllowStartIfComplete, "startLimit": step.StartLimit != 0,
		})
	}
}

func (c *checker) rule(field string, rule *v1alpha1.Rule, in shape) {
	c.typed(field+".rule", rule.Rule, in, record.Bool)
	c.settings(options.Settings(field+".message", rule.Message), in)
}

func (c *checker) transfers(field string, operations []options.FileOperation) {
	for i, operation := range operations {
		key, transfer := "move", operation.Move
		if transfer == nil {
			key, transfer = "copy", operation.Copy
		}
		if transfer != nil && transfer.ToVolume && transfer.ToConnection != "" {
			c.Add(index(field, i)+"."+key+".toVolume", "set toVolume or toConnection, not both")
		}
	}
}

func (c *checker) wait(field string, spec *options.WaitFor) {
	c.settings(options.Settings(field, spec), noItem)
	c.Check(field+".query", sql.CheckAwaited(spec.Query))
	if spec.Query != "" && spec.Connection == "" {
		c.Add(field, "a query needs the connection of its database")
	}
	if spec.Query == "" && spec.Args != nil {
		c.Add(field+".args", "does nothing without a query; a path takes values as $(params.NAME)")
	}
	if spec.Timeout.Or(0) <= 0 {
		c.Add(field+".timeout", "must be above zero")
	}
	if spec.Interval.Or(leastInterval) < leastInterval {
		c.Add(field+".interval", "must be at least %s", leastInterval)
	}
}

const leastInterval = 10 * time.Millisecond

func (c *checker) container(field string, spec *v1alpha1.Container) {
	c.settings(options.Settings(field, v1alpha1.Container{Command: spec.Command, Args: spec.Args, Env: spec.Env}), noItem)
	if strings.Contains(spec.Image, "$(") {
		c.Add(field+".image", "is not a template: a run must not choose the image")
	}
	for i, variable := range spec.Env {
		if problems := validation.IsEnvVarName(string(variable.Name)); problems != nil {
			c.Add(index(field+".env", i)+".name", "%s", problems[0])
		}
	}
}
