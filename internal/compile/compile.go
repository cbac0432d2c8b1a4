// Package compile turns a BatchJob into a [runner.Job].
package compile

import (
	"errors"
	"fmt"
	"sync"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/expr"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/storage"
)

// Environment is what a run adds to a job's definition.
type Environment struct {
	Run definition.Run
	// Parameters come from [definition.Parameters].
	Parameters runner.Parameters
	// InstanceKey is the run's.
	InstanceKey string
	// Value returns the content of a Secret's or ConfigMap's key.
	Value func(v1alpha1.ValueSource) (string, error)
	// Variables returns the entries of a connection's Secret or ConfigMap.
	Variables  func(v1alpha1.EnvSource) (map[string]string, error)
	Volumes    storage.Volumes
	Components []Component
	// SortMemory lets a test spill with few records.
	SortMemory int
	// DryRun, if set, makes the program rehearse the job.
	DryRun *Preview
}

// Program is a compiled job and the connections that it will use.
type Program struct {
	Job *runner.Job
	// Concurrent is set if the job's runs may work side by side.
	Concurrent bool
	// Redact removes the run's secrets from text.
	Redact func(string) string

	shared *compilation
}

// Close closes the program's connections.
func (p *Program) Close() error { return p.shared.close() }

// Child builds one of the jobs that the program's steps run, or its own, for a part's pod.
func (p *Program) Child(name string, parameters runner.Parameters) (*runner.Job, error) {
	for _, job := range p.shared.definition.Jobs() {
		if job.Name == name {
			return p.shared.build(job, parameters)
		}
	}
	return nil, fmt.Errorf("the definition has no BatchJob %q", name)
}

// Compile builds a job from a definition that [validate.Resolve] has passed. It
// connects to nothing. The error is [definition.Problems].
func Compile(frozen definition.Definition, env Environment) (*Program, error) {
	env.Run = env.Run.In(&frozen.Job) // Children keep their parent's date.
	secrets := newSecrets(frozen.Pod(), env.Volumes)
	shared := &compilation{definition: &frozen, Environment: env, secrets: secrets, clients: map[string]any{}}
	problems := shared.preflight()
	if len(problems) == 0 {
		job, err := shared.build(&frozen.Job, env.Parameters)
		if err == nil {
			if env.DryRun == nil {
				job.History = shared.history()
			}
			return &Program{
				Job: job, Concurrent: frozen.Job.Spec.ConcurrencyPolicy == v1alpha1.Allow,
				Redact: secrets.redact, shared: shared,
			}, nil
		}
		problems, _ = errors.AsType[definition.Problems](err)
	}
	_ = shared.close() // Nothing has connected.
	for i := range problems {
		problems[i].Message = secrets.redact(problems[i].Message)
	}
	return nil, problems
}

// compilation is what a job and its children share.
type compilation struct {
	Environment
	definition *definition.Definition
	secrets    *secrets

	mu sync.Mutex
	// clients are the databases, stores and buckets that have been opened.
	clients map[string]any
	// scratch are the directories of a dry run.
	scratch []string
}

// preflight finds unusable connections and unknown components before any work
// is done, also in the children, which are built only when their turn comes.
func (c *compilation) preflight() (problems definition.Problems) {
	for _, job := range c.definition.Jobs() {
		b := c.builder(job, nil)
		for _, use := range options.Settings("spec", v1alpha1.BatchJobSpec{Steps: job.Spec.Steps, Listeners: job.Spec.Listeners}) {
			if use.Kind == options.IsConnection {
				b.problems.Check(use.Field, b.checkConnection(use))
			}
		}
		b.checkComponents()
		for _, problem := range b.problems {
			if job == &c.definition.Job {
				problems = append(problems, problem)
			} else {
				problems.Add("spec.steps", "BatchJob %q: %s: %s", job.Name, problem.Field, problem.Message)
			}
		}
	}
	return problems
}

// builder builds one job for one set of parameters.
type builder struct {
	*compilation
	job        *v1alpha1.BatchJob
	parameters runner.Parameters
	compiler   *expr.Compiler
	problems   definition.Problems
	// part is set in a builder of one part of a step.
	part runner.Part
}

func (c *compilation) builder(job *v1alpha1.BatchJob, parameters runner.Parameters) *builder {
	return &builder{compilation: c, job: job, parameters: parameters, compiler: definition.Compiler(job, c.Run, parameters)}
}

func (c *compilation) build(job *v1alpha1.BatchJob, parameters runner.Parameters) (*runner.Job, error) {
	b := c.builder(job, parameters)
	ofSteps, ofItems := b.listeners("spec.listeners", job.Spec.Listeners)
	return &runner.Job{
		Name:           job.Name,
		Steps:          b.flow(definition.MainFlow(&job.Spec), ofItems),
		Listeners:      append(b.noteEmptyStores(), ofSteps...),
		Carry:          b.carry(),
		NotRestartable: job.Spec.Restartable != nil && !*job.Spec.Restartable,
	}, b.problems.Err()
}

func (b *builder) env() connector.Env {
	return connector.Env{Compiler: b.compiler, Volumes: b.Volumes, Buckets: b.bucket}
}

var index = definition.Index
