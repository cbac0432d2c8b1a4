package validate

import (
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/definition"
)

// Dependencies checks a job against those that it follows, directly or not. Lookup returns nil for a job that does not exist.
func Dependencies(job *v1alpha1.BatchJob, lookup func(name string) *v1alpha1.BatchJob) (problems definition.Problems) {
	var shared []string
	complete, zoned := true, (*v1alpha1.BatchJob)(nil)
	for i, dependency := range job.Spec.After {
		field := index("spec.after", i) + ".job"
		walk := ancestry{lookup: lookup, seen: map[string]bool{}}
		if cycle := walk.pathTo(job.Name, dependency.Job); cycle != nil {
			problems.Add(field, "a job cannot follow itself: %s follows %s", job.Name, strings.Join(cycle, " follows "))
			continue
		}
		first := lookup(dependency.Job)
		if first == nil {
			complete = false
			continue
		}
		for _, name := range definition.SharedParameters(job, first) {
			if own, other := definition.TypeOf(job, name), definition.TypeOf(first, name); own != other && own != "string" && other != "string" {
				problems.Add(field, "the parameter %s is a %s here and a %s in %s; give it one type", name, own, other, first.Name)
			}
			shared = append(shared, name)
		}
		if zoned == nil {
			zoned = walk.zoned
		}
	}
	if definition.Follows(job) && complete && len(problems) == 0 {
		return followerProblems(job, shared, zoned)
	}
	return problems
}

// ancestry walks the jobs that one follows.
type ancestry struct {
	lookup func(string) *v1alpha1.BatchJob
	seen   map[string]bool
	// zoned is one whose days are not those of UTC.
	zoned *v1alpha1.BatchJob
}

func (a *ancestry) pathTo(goal, from string) []string {
	if from == goal {
		return []string{goal}
	}
	job := a.lookup(from)
	if job == nil || a.seen[from] {
		return nil
	}
	a.seen[from] = true
	if spec := job.Spec.Schedule; spec != nil && !slices.Contains([]string{"", "UTC", "Etc/UTC"}, spec.TimeZone) {
		a.zoned = job
	}
	for _, dependency := range job.Spec.After {
		if path := a.pathTo(goal, dependency.Job); path != nil {
			return append([]string{from}, path...)
		}
	}
	return nil
}

// followerProblems are those of a job whose runs get their parameters and their run.time from other jobs.
func followerProblems(job *v1alpha1.BatchJob, shared []string, zoned *v1alpha1.BatchJob) (problems definition.Problems) {
	if job.Spec.ConcurrencyPolicy == v1alpha1.Replace && len(shared) > 0 {
		problems.Add("spec.concurrencyPolicy", "with Replace, the run for one %s would stop that for another, which nothing then resumes; "+
			"use Forbid or Allow", shared[0])
	}
	used := v1alpha1.BatchJobSpec{Steps: job.Spec.Steps, Listeners: job.Spec.Listeners, State: job.Spec.State}
	for i, parameter := range job.Spec.Parameters {
		if slices.Contains(shared, parameter.Name) {
			continue
		}
		used.Parameters = append(used.Parameters, parameter)
		if definition.NeedsValue(&parameter) {
			problems.Add(index("spec.parameters", i), "no job in spec.after has an identifying parameter %s to pass on; "+
				"name it as they do, or give it a default", parameter.Name)
		}
	}
	if zoned == nil {
		return problems
	}
	compiler := definition.Compiler(job, definition.Run{}, nil)
	for _, setting := range options.Settings("spec", used) {
		if info, _ := compiler.Inspect(setting); slices.Contains(info.References, "run.date") { // Job has given any error.
			problems.Add(setting.Field, "a job without a schedule has run.date in UTC, which may not be the day of %s in %s; "+
				"use an identifying parameter that both jobs have", zoned.Name, zoned.Spec.Schedule.TimeZone)
		}
	}
	return problems
}
