package controller

import (
	"maps"

	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/runner/manifest/check"
)

// inputs are a run's checked parameters, and the instance that they identify.
type inputs struct {
	parameters []v1alpha1.ParameterValue
	instance   string
	// anonymous is set if only the run's name identifies the instance, or the job has state.
	anonymous bool
}

func (i inputs) text() map[string]string {
	values := map[string]string{}
	for _, parameter := range i.parameters {
		values[parameter.Name] = parameter.Value
	}
	return values
}

// bind fixes the run's instance and parameters for the rest of its life.
func (p *planner) bind() {
	if !p.checkDefinition() {
		return
	}
	given, ok := p.inputs(p.ledger)
	// Which instance it must take up depends on how the run before it ends.
	if ok && given.anonymous && !p.run.Spec.Abandon && !p.hasTurn() {
		return
	}
	instance := given.instance
	if earlier := p.inherited(); earlier != nil && given.anonymous {
		instance = earlier.Spec.Instance
		given, ok = p.inputs(earlier)
	}
	if ok {
		p.status.Instance, p.status.Parameters = instance, given.text()
	}
}

// inherited returns the instance that a run without identifying parameters
// must take up rather than load the same rows again, or nil.
func (p *planner) inherited() *v1alpha1.BatchLedger {
	var oldest *v1alpha1.BatchLedger
	for _, other := range p.anonymous {
		ledger, status := other.ledger, instanceStatus(other.ledger)
		if ledger.Spec.Origin.Name == p.run.Name || ledger.Spec.Holder.Name == p.run.Name {
			return ledger
		}
		interrupted := !other.held || ledger.Spec.Executions > 1
		if status != v1alpha1.Completed && status != v1alpha1.Abandoned && interrupted && mayHaveWritten(ledger) &&
			(oldest == nil || ledger.Spec.Origin.Time.Before(&oldest.Spec.Origin.Time)) {
			oldest = ledger
		}
	}
	return oldest
}

// originOf is that of a ledger's instance or, without one, of an instance that the run begins.
func (p *planner) originOf(ledger *v1alpha1.BatchLedger) v1alpha1.Origin {
	if ledger != nil {
		return ledger.Spec.Origin
	}
	return v1alpha1.Origin{Name: p.run.Name, Time: ptr.Deref(p.run.Spec.ScheduledTime, p.run.CreationTimestamp)}
}

// inputs checks the run's parameters against the current definition, and
// refuses the execution if they fail. Defaults that were worked out before stay as they were.
func (p *planner) inputs(ledger *v1alpha1.BatchLedger) (inputs, bool) {
	job, spec, origin := p.resolved.job, &p.run.Spec, p.originOf(ledger)
	given := map[string]string{}
	for _, declared := range job.Spec.Parameters {
		if value, frozen := p.status.Parameters[declared.Name]; frozen {
			given[declared.Name] = value
		}
	}
	maps.Copy(given, spec.Parameters)
	keepIdentity(given, job, ledger)
	parameters, err := check.Parameters(job, given, check.Run{Name: origin.Name, Namespace: p.run.Namespace, Time: origin.Time.UTC()})
	if err != nil {
		p.refuse(reasonInvalidParameters, "%v", err)
		return inputs{}, false
	}
	checked := inputs{
		instance:  check.InstanceID(job, parameters, spec.InstanceKey, p.run.Name),
		anonymous: spec.InstanceKey == "" && !parameters.Identify() || carriesState(job),
	}
	for _, parameter := range parameters {
		checked.parameters = append(checked.parameters, v1alpha1.ParameterValue(parameter))
	}
	return checked, true
}
