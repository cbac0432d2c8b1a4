package local

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/load"
	"github.com/tranche-dev/tranche/internal/localstate"
	"github.com/tranche-dev/tranche/runner"
)

// localNamespace keeps the checkpoints of a job that names no namespace apart
// from those of any cluster that shares the database.
const localNamespace = "local"

// request is a local run as the files and flags ask for it.
type request struct {
	selection
	definition definition.Definition
	// namespace is the manifests', or "".
	namespace string
	// declared is the BatchJobRun in the files, if any.
	declared *load.Run
	// spec is the declared run's, with the flags applied.
	spec v1alpha1.BatchJobRunSpec

	parameterFlags, connectionFlags, volumeFlags map[string]string
}

func newRequest(a *base.App, o *runOptions, args []string) (*request, error) {
	r := &request{}
	var errs [3]error
	r.parameterFlags, errs[0] = base.Pairs("-p", o.parameters)
	r.connectionFlags, errs[1] = base.Pairs("--connection", withVariables(o.connections))
	r.volumeFlags, errs[2] = base.Pairs("--volume", o.volumes)
	err := errors.Join(errs[:]...)
	if err != nil {
		return nil, err
	}
	r.selection, err = selectJob(a, o.files, args)
	if err != nil {
		return nil, err
	}
	r.definition, err = r.set.Resolve(r.job)
	if err != nil {
		return nil, err
	}
	if len(r.runs) > 1 {
		return nil, fmt.Errorf("the files hold several BatchJobRuns of %s; name one of %s", r.job.Name, strings.Join(namesOf(r.runs), ", "))
	}
	r.namespace = r.job.Value.Namespace
	r.spec = v1alpha1.BatchJobRunSpec{
		JobName: r.job.Name, Parameters: map[string]string{},
		InstanceKey: o.instanceKey, RestartFrom: options.Name(o.restartFrom), Confirm: o.confirm, Abandon: o.abandon,
		Instance: o.instance, Purpose: v1alpha1.Purpose{Undo: o.undo, Rejects: o.rejects},
	}
	if o.replay != "" {
		r.spec.Replay = &v1alpha1.Replay{Path: o.replay}
	}
	if o.dryRun {
		r.spec.DryRun = &v1alpha1.DryRun{Limit: o.limit}
	}
	if len(r.runs) == 1 {
		r.declared = r.runs[0]
		r.namespace = cmp.Or(r.namespace, r.declared.Value.Namespace)
		r.spec.InstanceKey = cmp.Or(o.instanceKey, r.declared.Value.Spec.InstanceKey)
		maps.Copy(r.spec.Parameters, r.declared.Value.Spec.Parameters)
	}
	maps.Copy(r.spec.Parameters, r.parameterFlags)
	if o.scheduledTime != "" {
		if err := r.schedule(o.scheduledTime); err != nil {
			return nil, err
		}
	}
	if o.instance == "" {
		return r, nil
	}
	return r, r.takeInstance(o.state)
}

// withVariables gives a connection that is only named the URL in its variable, which other users cannot see.
func withVariables(connections []string) []string {
	connections = slices.Clone(connections)
	for i, name := range connections {
		if address := os.Getenv(localstate.URLVariable(name)); address != "" && base.Name.MatchString(name) {
			connections[i] = name + "=" + address
		}
	}
	return connections
}

// schedule makes the run stand for a tick. The tick's parameters count as given, so that no other tick's unfinished instance is taken up in its place.
func (r *request) schedule(text string) error {
	tick, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return fmt.Errorf("--scheduled-time %q: write it as 2026-12-30T02:00:00+01:00", text)
	}
	r.spec.ScheduledTime = new(metav1.NewTime(tick))
	parameters, err := r.parameters(r.spec.Parameters, definition.Run{Namespace: cmp.Or(r.namespace, localNamespace), Time: tick.UTC()})
	if err == nil && !parameters.Identify() {
		return errors.New("--scheduled-time: the job has no identifying parameter to tell one tick's work from another's")
	}
	for _, parameter := range parameters {
		if !parameter.NonIdentifying {
			r.spec.Parameters[parameter.Name] = parameter.Value
		}
	}
	return err
}

// takeInstance gives the request the key and the parameters of the instance that it names.
func (r *request) takeInstance(state string) error {
	all, err := localstate.List(state, r.job.Name)
	at := slices.IndexFunc(all, func(entry *localstate.Entry) bool { return entry.ID == r.spec.Instance })
	if at < 0 {
		return cmp.Or(err, fmt.Errorf("--instance: %s has no instance %s of %s", state, r.spec.Instance, r.job.Name))
	}
	r.spec.InstanceKey = cmp.Or(all[at].Key, r.spec.InstanceKey)
	for _, p := range all[at].Parameters {
		flag, given := r.parameterFlags[p.Name]
		if given && !p.NonIdentifying && flag != p.Value {
			return fmt.Errorf("-p %s: the instance %s has the value %q", p.Name, r.spec.Instance, p.Value)
		}
		if !given && slices.Contains(definition.ParameterNames(&r.job.Value), p.Name) {
			r.spec.Parameters[p.Name] = p.Value
		}
	}
	return nil
}

// unknownNames complains of each name that a flag gives and the job lacks.
func unknownNames(flag, kind string, given iter.Seq[string], known []string) error {
	var errs []error
	for _, name := range slices.Sorted(given) {
		if !slices.Contains(known, name) {
			errs = append(errs, fmt.Errorf("%s %s: the job has no such %s; %s", flag, name, kind, load.Hint(name, known)))
		}
	}
	return errors.Join(errs...)
}

func (r *request) checkRestartFrom() error {
	if r.spec.RestartFrom == "" {
		return nil
	}
	var steps []string
	for _, step := range r.job.Value.Spec.Steps {
		steps = append(steps, string(step.Name))
	}
	return unknownNames("--restart-from", "step", slices.Values([]string{string(r.spec.RestartFrom)}), steps)
}

// jobs returns the job and those that it runs as steps.
func (r *request) jobs() []*load.Job {
	jobs := []*load.Job{r.job}
	for i := range r.definition.Children {
		jobs = append(jobs, r.set.Job(r.job.Value.Namespace, r.definition.Children[i].Name))
	}
	return jobs
}

// parameters resolves the run's parameters, and points to the flag, the
// BatchJobRun or the BatchJob for each that is wrong.
func (r *request) parameters(given map[string]string, run definition.Run) (runner.Parameters, error) {
	parameters, err := definition.Parameters(&r.job.Value, given, run)
	problems, ok := errors.AsType[definition.Problems](err)
	if !ok {
		return parameters, err
	}
	var located load.Problems
	for _, p := range problems {
		name := strings.TrimPrefix(p.Field, "spec.parameters.")
		_, isFlag := r.parameterFlags[name]
		_, isGiven := r.spec.Parameters[name]
		switch {
		case isGiven && !isFlag:
			located = append(located, r.declared.Problem(p.Field, p.Message))
		case name != p.Field:
			located = append(located, load.Problem{Field: "-p " + name, Message: p.Message})
		default:
			located = append(located, r.job.Problem(p.Field, p.Message))
		}
	}
	return nil, located.Err()
}
