package controller

import (
	"maps"

	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/instance"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner"
)

// inputs are a run's checked parameters, and the instance that they identify.
type inputs struct {
	parameters runner.Parameters
	instance   string
	// anonymous is set if only the run's name identifies the instance, or the job has state.
	anonymous bool
}

// bind fixes the run's instance and parameters for the rest of its life.
func (p *planner) bind() {
	if !p.checkDefinition() {
		return
	}
	spec := &p.run.Spec
	if spec.Instance != "" { // Its ledger has the parameters.
		p.status.Instance = spec.Instance
		return
	}
	given, ok := p.inputs(p.ledger)
	switch {
	case !ok:
		return
	case spec.Corrects() && spec.InstanceKey == "" && !given.parameters.Identify():
		p.refuse(reasonInvalidParameters, "no parameter says which instance is meant; put the status.instance of its run in spec.instance")
		return
	case spec.DryRun != nil: // It has a ledger of its own, which goes with it.
		given.instance = "dry-" + ledger.Digest(string(p.run.UID))
	}
	if !spec.Runs() {
		p.status.Instance, p.status.Parameters = given.instance, view.Values(given.parameters)
		return
	}
	// Which instance it must take up depends on how the run before it ends.
	if given.anonymous && !p.run.Spec.Abandon && (!p.upstreamIsDone() || !p.hasTurn()) {
		return
	}
	id := given.instance
	if earlier := p.earlier(given); earlier != nil {
		id = earlier.Spec.Instance
		given, ok = p.inputs(earlier)
	}
	if ok {
		p.status.Instance, p.status.Parameters = id, view.Values(given.parameters)
	}
}

// earlier returns the ledger of the instance that has the run's work under another ID, or nil.
func (p *planner) earlier(given inputs) *v1alpha1.BatchLedger {
	known := make([]instance.Known, len(p.siblings))
	for i, other := range p.siblings {
		spec := &other.ledger.Spec
		known[i] = instance.Known{
			ID: spec.Instance, Origin: p.runOf(spec.Origin), Parameters: instance.Parameters(&spec.Execution), Key: spec.Execution.InstanceKey,
			Status: runner.BatchStatus(view.InstanceStatus(other.ledger)), Written: mayHaveWritten(other.ledger), Begun: hasCommitted(other.ledger),
			Busy: other.held && spec.Executions <= 1, Own: spec.Origin.Name == p.run.Name || spec.Holder.Name == p.run.Name,
		}
	}
	chosen := instance.Choose(instance.Launch{
		Job: p.resolved.job, ID: given.instance, Run: p.runOf(p.originOf(nil)), Key: p.run.Spec.InstanceKey,
		Parameters: given.parameters, Given: p.run.Spec.Parameters,
	}, known)
	for _, other := range p.siblings {
		if chosen != nil && chosen.ID == other.ledger.Spec.Instance && (chosen.ID != given.instance || chosen.Own) {
			return other.ledger
		}
	}
	return nil
}

func (s *runSnapshot) runOf(origin v1alpha1.Origin) definition.Run {
	return definition.Run{Name: origin.Name, Namespace: s.run.Namespace, Time: origin.Time.UTC(), Scheduled: origin.Scheduled}
}

// originOf is that of a ledger's instance or, without one, of an instance that the run begins.
func (s *runSnapshot) originOf(ledger *v1alpha1.BatchLedger) v1alpha1.Origin {
	if ledger != nil {
		return ledger.Spec.Origin
	}
	tick := s.run.Spec.ScheduledTime
	return v1alpha1.Origin{Name: s.run.Name, Time: ptr.Deref(tick, s.run.CreationTimestamp), Scheduled: tick != nil}
}

// inputs checks the run's parameters against the current definition, and
// refuses the execution if they fail. Defaults that were worked out before stay as they were.
func (p *planner) inputs(ledger *v1alpha1.BatchLedger) (inputs, bool) {
	job, spec, origin := p.resolved.job, &p.run.Spec, p.originOf(ledger)
	given, known, key := map[string]string{}, p.status.Parameters, p.instanceKey()
	if ledger != nil && (spec.Instance != "" || spec.Corrects()) {
		known = view.Values(instance.Parameters(&ledger.Spec.Execution))
	}
	for _, declared := range job.Spec.Parameters {
		if value, frozen := known[declared.Name]; frozen {
			given[declared.Name] = value
		}
	}
	maps.Copy(given, spec.Parameters)
	if ledger != nil {
		maps.Copy(given, instance.Resume(job, nil, instance.Parameters(&ledger.Spec.Execution)))
	}
	parameters, err := definition.Parameters(job, given, p.runOf(origin))
	if err != nil {
		p.refuse(reasonInvalidParameters, "%v", err)
		return inputs{}, false
	}
	return inputs{
		parameters: parameters,
		instance:   definition.InstanceID(job, parameters, key, p.run.Name),
		anonymous:  key == "" && !parameters.Identify() || instance.CarriesState(job),
	}, true
}

// instanceKey is the run's, or that of the instance which it names.
func (s *runSnapshot) instanceKey() string {
	if s.run.Spec.Instance != "" && s.ledger != nil {
		return ptr.Deref(s.ledger.Spec.Execution.InstanceKey, "")
	}
	return s.run.Spec.InstanceKey
}
