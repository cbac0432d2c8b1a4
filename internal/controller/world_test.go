package controller

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/view"
)

const loadJob = `
metadata: {namespace: batch, name: load, uid: job-uid}
spec:
  parameters: [{name: day, type: date, default: "$(run.date)"}]
  steps:
    - {name: copy, reader: {list: {items: [{id: 1}]}}, writers: [{log: {}}]}
  pod: {}
`

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	var object T
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &object))
	return &object
}

// world holds a namespace in memory, with a clock that moves only when a plan asks to be woken.
type world struct {
	*testing.T
	now time.Time
	job *v1alpha1.BatchJob
	// others are the namespace's other jobs.
	others   []*v1alpha1.BatchJob
	runs     []*v1alpha1.BatchJobRun
	ledgers  map[string]*v1alpha1.BatchLedger
	parts    map[string]*v1alpha1.BatchLedger
	children []client.Object
	pods     []corev1.Pod
	warning  string
	// stepWarning is about the Job of any pod work.
	stepWarning string
	quotas      []corev1.ResourceQuota
	// refuse is the API server's answer to creating a Job.
	refuse error
	// refuseRuns is its answer to creating a run.
	refuseRuns error
	// fired holds the tick of each run that the schedule created.
	fired []string
	// created has the job and the parameters of each run that the operator created.
	created  []string
	warnings []note
	// crashes has the operator die between each action and its status write.
	crashes bool
	wake    time.Duration
	events  []string
}

// inWorlds runs each story twice, as its outcome must not depend on the operator staying up.
func inWorlds(t *testing.T, stories map[string]func(*world)) {
	if testing.Short() {
		t.Skip("a world has one goroutine, so `make test` runs it without the race detector")
	}
	for name, story := range stories {
		for suffix, crashes := range map[string]bool{"": false, ", with crashes": true} {
			t.Run(name+suffix, func(t *testing.T) {
				story(&world{
					T: t, now: time.Date(2026, 12, 30, 23, 30, 0, 0, time.UTC), crashes: crashes,
					job: parse[v1alpha1.BatchJob](t, loadJob), ledgers: map[string]*v1alpha1.BatchLedger{}, parts: map[string]*v1alpha1.BatchLedger{},
				})
			})
		}
	}
}

func (w *world) observe(run *v1alpha1.BatchJobRun) *runSnapshot {
	s := &runSnapshot{now: w.now, runnerImage: "tranche:v1", run: run.DeepCopy(), warning: w.warning}
	holder := func(ledger *v1alpha1.BatchLedger) bool {
		return slices.ContainsFunc(w.runs, func(other *v1alpha1.BatchJobRun) bool { return other != run && holds(other, ledger) })
	}
	s.ledger = w.ledger(run).DeepCopy()
	s.taken = holder(s.ledger)
	for _, ledger := range w.ledgers {
		if ledger.Spec.JobName == run.Spec.JobName {
			s.siblings = append(s.siblings, sibling{ledger, !view.InstanceStatus(ledger).Ended() && holder(ledger)})
		}
	}
	for _, child := range w.children {
		require.NoError(w, s.keepChild(child))
	}
	s.pods, s.parts, s.quotas, s.stepWarnings = w.pods, w.parts, w.quotas, map[string]string{}
	for name := range s.podWorkJobs() {
		s.stepWarnings[name] = w.stepWarning
	}
	s.resolved = w.resolve(run.Spec.JobName)
	s.job, s.upstream = s.resolved.job, w.upstream(s.resolved.job)
	return s
}

func (w *world) jobs() []*v1alpha1.BatchJob {
	return slices.DeleteFunc(append([]*v1alpha1.BatchJob{w.job}, w.others...), func(job *v1alpha1.BatchJob) bool { return job == nil })
}

func (w *world) jobNamed(name string) *v1alpha1.BatchJob {
	for _, job := range w.jobs() {
		if job.Name == name {
			return job
		}
	}
	return nil
}

func (w *world) resolve(name string) resolution {
	resolved, err := resolveFrom(name, func(name string) (*v1alpha1.BatchJob, error) { return w.jobNamed(name).DeepCopy(), nil })
	require.NoError(w, err)
	resolved.checkDependencies(w.jobNamed)
	return resolved
}

func (w *world) records(name string) records {
	return records{
		w.jobNamed(name),
		slices.DeleteFunc(slices.Clone(w.runs), func(run *v1alpha1.BatchJobRun) bool { return run.Spec.JobName != name }),
		slices.DeleteFunc(slices.Collect(maps.Values(w.ledgers)), func(l *v1alpha1.BatchLedger) bool { return l.Spec.JobName != name }),
	}
}

func (w *world) upstream(job *v1alpha1.BatchJob) (all []*upstream) {
	if job != nil {
		for _, name := range followed(job) {
			all = append(all, newUpstream(job, name, w.records(name), w.jobNamed))
		}
	}
	return all
}

func (w *world) reconcileJob() (changed bool) {
	for _, job := range w.jobs() {
		changed = w.reconcileOne(job) || changed
	}
	for _, run := range planPools(w.jobs(), w.runs) {
		openExecution(&run.Status).Admitted, changed = true, true
		if w.crashes {
			break
		}
	}
	return changed
}

func (w *world) reconcileOne(job *v1alpha1.BatchJob) (changed bool) {
	own := w.records(job.Name)
	s := &jobSnapshot{resolution: w.resolve(job.Name), now: w.now, runs: own.runs, ledgers: own.ledgers, upstream: w.upstream(job)}
	for _, other := range w.jobs() {
		if slices.Contains(followed(other), job.Name) {
			s.followers = append(s.followers, w.records(other.Name))
		}
	}
	p := planJob(s)
	if w.refuseRuns != nil && len(p.create) > 0 {
		s.rejected = &rejection{w.refuseRuns}
		p = planJob(s)
	}
	require.Equal(w, job, s.job, "planning changed its input")
	for _, object := range p.remove {
		delete(w.ledgers, object.GetName())
		w.runs = slices.DeleteFunc(w.runs, func(run *v1alpha1.BatchJobRun) bool { return run == object })
		w.children = slices.DeleteFunc(w.children, func(child client.Object) bool { return metav1.IsControlledBy(child, object) })
		changed = true
	}
	for _, run := range p.create {
		if !slices.ContainsFunc(w.runs, func(other *v1alpha1.BatchJobRun) bool { return other.Name == run.Name }) {
			run.UID, run.CreationTimestamp = types.UID(run.Name), apiTime(w.now)
			w.runs, w.fired, changed = append(w.runs, run), append(w.fired, run.Spec.ScheduledTime.UTC().Format(time.TimeOnly)), true
			w.created = append(w.created, strings.TrimSpace(job.Name+" "+values(run.Spec.Parameters).of(slices.Sorted(maps.Keys(run.Spec.Parameters)))))
			if w.crashes {
				return true
			}
		}
	}
	for _, m := range p.marks {
		metav1.SetMetaDataAnnotation(&m.ledger.ObjectMeta, markOf(job.Name), m.value)
		if changed = true; w.crashes {
			break
		}
	}
	if changed && w.crashes {
		return true
	}
	if wait := max(p.wake.Sub(w.now), time.Millisecond); !p.wake.IsZero() && (w.wake == 0 || wait < w.wake) {
		w.wake = wait
	}
	w.warnings = append(w.warnings, p.warnings...)
	changed = changed || !equality.Semantic.DeepEqual(job.Status, p.status)
	job.Status = p.status
	return changed
}

func (w *world) reconcile(run *v1alpha1.BatchJobRun) (changed bool) {
	s := w.observe(run)
	p := planRun(s)
	require.Equal(w, w.observe(run).ledger, s.ledger, "planning changed its input")
	require.Equal(w, run, s.run, "planning changed its input")
	w.checkCached(run, p)
	if w.refuse != nil && slices.ContainsFunc(p.create, isJob) {
		s.rejected = &rejection{w.refuse}
		p = planRun(s)
	}
	changed = w.apply(p)
	if changed && w.crashes {
		return true
	}
	if p.wake != 0 && (w.wake == 0 || p.wake < w.wake) {
		w.wake = p.wake
	}
	if kind, about := eventFor(&run.Status, &p.status); kind != "" {
		w.events = append(w.events, kind+" "+about.reason)
	}
	if becameLate(run.Status.Conditions, p.status.Conditions) != nil {
		w.events = append(w.events, "Warning Late")
	}
	changed = changed || !equality.Semantic.DeepEqual(run.Status, p.status)
	run.Status = p.status
	return changed
}

func (w *world) apply(p *plan) bool {
	if p.update != nil {
		w.ledgers[p.update.Name] = p.update
	}
	for _, object := range p.remove {
		w.remove(object)
	}
	for _, nudge := range p.nudges {
		metav1.SetMetaDataAnnotation(&w.jobOf(nudge.job.Name).ObjectMeta, annotationRoom, nudge.version)
	}
	for _, object := range p.create {
		object.SetUID(types.UID(object.GetName()))
		object.SetCreationTimestamp(apiTime(w.now))
		if ledger, ok := object.(*v1alpha1.BatchLedger); ok && ledger.Spec.Instance == podWorkID {
			w.parts[ledger.Name] = ledger
		} else if ok {
			require.NotContains(w, w.ledgers, ledger.Name)
			w.ledgers[ledger.Name] = ledger
		} else {
			w.children = append(w.children, object)
		}
	}
	return p.update != nil || len(p.create)+len(p.remove) > 0
}

func (w *world) remove(object client.Object) {
	w.children = slices.DeleteFunc(w.children, func(o client.Object) bool { return o.GetName() == object.GetName() })
	delete(w.parts, object.GetName())
	w.pods = slices.DeleteFunc(w.pods, func(pod corev1.Pod) bool { return pod.Labels[batchv1.JobNameLabel] == object.GetName() })
}

func isJob(object client.Object) bool { _, ok := object.(*batchv1.Job); return ok }

// settle reconciles until nothing changes.
func (w *world) settle() {
	for range 200 {
		w.wake = 0
		changed := w.reconcileJob()
		for _, run := range w.runs {
			changed = w.reconcile(run) || changed
		}
		if !changed {
			return
		}
	}
	w.Fatal("the runs do not come to rest")
}

// pass lets time go by, looking at the runs only when they asked for it.
func (w *world) pass(d time.Duration) {
	end := w.now.Add(d)
	for w.settle(); w.wake != 0 && !w.now.Add(w.wake).After(end); w.settle() {
		w.now = w.now.Add(w.wake)
	}
	w.now = end
}

func (w *world) launch(name string, changes ...func(*v1alpha1.BatchJobRunSpec)) *v1alpha1.BatchJobRun {
	run := &v1alpha1.BatchJobRun{
		ObjectMeta: metav1.ObjectMeta{Namespace: "batch", Name: name, UID: types.UID(name + w.now.String()), CreationTimestamp: apiTime(w.now)},
		Spec:       v1alpha1.BatchJobRunSpec{JobName: "load"},
	}
	w.runs = append(w.runs, run)
	w.edit(run, changes...)
	return run
}

func (w *world) edit(run *v1alpha1.BatchJobRun, changes ...func(*v1alpha1.BatchJobRunSpec)) {
	for _, change := range changes {
		change(&run.Spec)
	}
	run.Generation++
	w.settle()
}

func suspend(spec *v1alpha1.BatchJobRunSpec) { spec.Suspend = true }
func resume(spec *v1alpha1.BatchJobRunSpec)  { spec.Suspend = false }
func restart(spec *v1alpha1.BatchJobRunSpec) { spec.Restart++ }
func abandon(spec *v1alpha1.BatchJobRunSpec) { spec.Abandon = true }

func (w *world) ledger(run *v1alpha1.BatchJobRun) *v1alpha1.BatchLedger {
	return w.ledgers[ledgerName(run.Spec.JobName, run.Status.Instance)]
}

// currentJob is the Job of the run's latest attempt, or nil.
func (w *world) currentJob(run *v1alpha1.BatchJobRun) *batchv1.Job {
	return w.jobOf(jobName(run, &w.ledger(run).Spec.Execution))
}

func (w *world) jobOf(name string) *batchv1.Job {
	for _, child := range w.children {
		if job, ok := child.(*batchv1.Job); ok && job.Name == name {
			return job
		}
	}
	return nil
}

// setPod gives the latest attempt's pod a state, creating it if need be.
func (w *world) setPod(run *v1alpha1.BatchJobRun, phase corev1.PodPhase, state corev1.ContainerState) *corev1.Pod {
	job := w.currentJob(run)
	require.NotNil(w, job, "the attempt has no Job")
	w.pods = slices.DeleteFunc(w.pods, func(pod corev1.Pod) bool { return pod.Name == job.Name })
	w.pods = append(w.pods, corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: job.Name, Labels: map[string]string{batchv1.JobNameLabel: job.Name}},
		Status:     corev1.PodStatus{Phase: phase, ContainerStatuses: []corev1.ContainerStatus{{Name: runnerContainer, State: state}}},
	})
	return &w.pods[len(w.pods)-1]
}

// work has the latest attempt's runner commit some chunks of ten items, and record a status.
func (w *world) work(run *v1alpha1.BatchJobRun, commits int64, status v1alpha1.BatchStatus) {
	w.setPod(run, corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
	ledger := w.ledger(run)
	if earlier := ledger.Status.Report.Counts; earlier != nil {
		commits += earlier.Commit
	}
	counts := v1alpha1.Counts{Read: 10 * commits, Write: 10 * commits, Commit: commits}
	report := v1alpha1.Report{
		BatchStatus: status, Counts: &counts, StartTime: &ledger.Spec.Execution.StartTime,
		Steps: []v1alpha1.StepStatus{{Name: "copy", BatchStatus: status, Counts: counts}},
	}
	if status.Ended() {
		report.ExitStatus, report.EndTime = &v1alpha1.ExitStatus{Code: string(status)}, new(apiTime(w.now))
		report.Steps[0].EndTime = report.EndTime
	}
	if status == v1alpha1.Failed {
		report.Failure = ledger.Spec.Execution.Fail
		if report.Failure == nil {
			report.Failure = &v1alpha1.Failure{Step: "copy", Reason: "BadItem", Source: "in.csv", Line: 7, Message: "in.csv:7: no number"}
		}
	}
	ledger.Status = v1alpha1.BatchLedgerStatus{Attempt: ledger.Spec.Attempt, Token: ledger.Spec.Execution.Token, Report: report, Visible: commits > 0}
	w.settle()
}

// exit ends the latest attempt's runner.
func (w *world) exit(run *v1alpha1.BatchJobRun, code int32, reason string) {
	phase := corev1.PodFailed
	if code == 0 {
		phase = corev1.PodSucceeded
	}
	w.setPod(run, phase, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason}})
	w.settle()
}

// expect checks a run's state, and that its conditions tell the same story.
func (w *world) expect(run *v1alpha1.BatchJobRun, status v1alpha1.BatchStatus, reason, message string) {
	w.Helper()
	conditions := run.Status.Conditions
	ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady)
	require.Equal(w, []string{string(status), reason}, []string{string(run.Status.BatchStatus), ready.Reason}, ready.Message)
	assert.Contains(w, ready.Message, message)
	assert.Equal(w, run.Generation, run.Status.ObservedGeneration)
	assert.Equal(w, reason == v1alpha1.ReasonWaitingForQuota, run.Status.Quota != "", "status.quota")
	over := status.Ended() && reason != v1alpha1.ReasonWaitingToRestart
	for kind, want := range map[string]bool{
		v1alpha1.ConditionFinished: over, v1alpha1.ConditionReconciling: !over,
		v1alpha1.ConditionReady: status == v1alpha1.Completed, v1alpha1.ConditionStalled: over && status != v1alpha1.Completed,
	} {
		assert.Equal(w, want, meta.IsStatusConditionTrue(conditions, kind), kind)
	}
}
