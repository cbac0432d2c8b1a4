// Package launch makes the runs that a person asks for, one or a backfill of them. It refuses
// what the operator would, so that no failed run need be left behind.
package launch

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/runner"
)

// Request is what a person asks of a job.
type Request struct {
	Job         *v1alpha1.BatchJob
	Parameters  map[string]string
	InstanceKey string
	Now         time.Time
}

// Planned is a run that is yet to be created, with the parameters that it will have.
type Planned struct {
	Run        *v1alpha1.BatchJobRun
	Parameters runner.Parameters
}

// One plans a run, which is a rehearsal if dryRun is set. Its name is by default the job's with a random ending.
// Mistakes in the parameters are [definition.Problems].
func (r Request) One(name string, dryRun *v1alpha1.DryRun) (Planned, error) {
	return r.plan(cmp.Or(name, r.Job.Name+"-"+rand.String(5)), v1alpha1.BatchJobRunSpec{Purpose: v1alpha1.Purpose{DryRun: dryRun}})
}

func (r Request) plan(name string, spec v1alpha1.BatchJobRunSpec) (Planned, error) {
	job := r.Job
	stalled := meta.FindStatusCondition(job.Status.Conditions, v1alpha1.ConditionStalled)
	if stalled != nil && stalled.ObservedGeneration == job.Generation {
		return Planned{}, fmt.Errorf("BatchJob %s is invalid: %s", job.Name, stalled.Message)
	}
	spec.JobName, spec.Parameters, spec.InstanceKey = job.Name, r.Parameters, r.InstanceKey
	run := &v1alpha1.BatchJobRun{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1alpha1.LabelJob: job.Name}}, Spec: spec}
	at := ptr.Deref(spec.ScheduledTime, metav1.NewTime(r.Now))
	parameters, err := definition.Parameters(job, r.Parameters, definition.Run{Name: name, Namespace: job.Namespace, Time: at.UTC()})
	return Planned{run, parameters}, err
}
