package controller

import (
	"cmp"
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// runSnapshot is all that [planRun] knows.
type runSnapshot struct {
	now   time.Time
	fresh freshness
	// known are the records that the reconcile had from the API server before this snapshot.
	known       []client.Object
	runnerImage string
	// assignsUsers is set on a cluster that chooses a pod's user itself.
	assignsUsers bool
	run          *v1alpha1.BatchJobRun
	// job is the run's BatchJob, if there is one. Only its turn and policies are of use once the definition is frozen.
	job *v1alpha1.BatchJob
	// ledger is that of the run's instance, if it has both.
	ledger *v1alpha1.BatchLedger
	// parts are the ledgers of its parts, by name, if the run is its holder.
	parts map[string]*v1alpha1.BatchLedger
	// taken is set if another run holds the ledger.
	taken bool
	// resolved is loaded until the open execution has frozen it, and for a run that could not start.
	resolved resolution
	// upstream are the jobs that it follows, until it has its ledger.
	upstream []*upstream
	// siblings are the job's instances that the run may have to take up. They are loaded until it has one
	// and, in a job with state, until the execution has taken that state.
	siblings []sibling
	// jobs and access are the run's own children, and pods all that bear its name.
	jobs   []batchv1.Job
	access []client.Object
	pods   []corev1.Pod
	// warning is the latest from Kubernetes about a pod that has not started.
	warning string
	// stepWarnings are the same for the Jobs of pod work, by name.
	stepWarnings map[string]string
	quotas       []corev1.ResourceQuota
	// rejected is set when a first plan could not be carried out.
	rejected *rejection
}

// observe returns nil if the run is gone or going.
func (r *runReconciler) observe(ctx context.Context, key client.ObjectKey, fresh freshness, known []client.Object) (*runSnapshot, error) {
	var reader, childReader client.Reader = r.client, r.client
	var children client.ListOption = client.MatchingFields{runIndex: key.Name}
	if fresh == liveRecords {
		reader = knownFirst{r.live, r.client, known}
	}
	if fresh == allLive {
		reader, childReader, children = r.live, r.live, client.MatchingLabels{labelRun: key.Name}
	}
	run, err := find[v1alpha1.BatchJobRun](ctx, reader, key.Namespace, key.Name)
	if run == nil || run.DeletionTimestamp != nil {
		return nil, err
	}
	s := &runSnapshot{now: time.Now(), fresh: fresh, known: known, runnerImage: r.runnerImage, assignsUsers: r.assignsUsers, run: run}
	// Pods are read first. If one has ended, the Job and ledger that are read after it then show its result.
	err = cmp.Or(s.loadChildren(ctx, childReader, children), s.loadLedger(ctx, reader), s.loadDefinition(ctx, reader, r.client))
	if err == nil && fresh >= liveRecords {
		err = s.loadSiblings(ctx, r.client, r.live)
	}
	if err != nil {
		return nil, err
	}
	// A part's ledger only moves forward, so a stale copy can delay a decision but not make it wrong.
	if err := cmp.Or(s.loadParts(ctx, r.client), s.loadWarnings(ctx, r.warnings), s.loadQuotas(ctx, r.client)); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *runSnapshot) loadChildren(ctx context.Context, reader client.Reader, children client.ListOption) error {
	pods := &corev1.PodList{}
	lists := []client.ObjectList{pods, &batchv1.JobList{}, &corev1.ServiceAccountList{}, &rbacv1.RoleList{}, &rbacv1.RoleBindingList{}}
	for _, list := range lists {
		if err := reader.List(ctx, list, client.InNamespace(s.run.Namespace), children, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
		if err := meta.EachListItem(list, s.keepChild); err != nil {
			return err
		}
	}
	s.pods = pods.Items
	return nil
}

func (s *runSnapshot) keepChild(item runtime.Object) error {
	child, ok := item.(client.Object)
	if !ok || !metav1.IsControlledBy(child, s.run) {
		return nil
	}
	if job, ok := child.(*batchv1.Job); ok {
		s.jobs = append(s.jobs, *job)
	} else {
		s.access = append(s.access, child)
	}
	return nil
}

func (s *runSnapshot) loadLedger(ctx context.Context, reader client.Reader) (err error) {
	if s.run.Status.Instance == "" {
		return nil
	}
	s.ledger, err = find[v1alpha1.BatchLedger](ctx, reader, s.run.Namespace, ledgerName(s.run.Spec.JobName, s.run.Status.Instance))
	if s.ledger != nil && s.ledger.Spec.Holder.UID != s.run.UID {
		s.taken, err = held(ctx, reader, s.ledger)
	}
	return err
}

func (s *runSnapshot) loadParts(ctx context.Context, cache client.Reader) error {
	if s.ledger == nil || s.ledger.Spec.Holder.UID != s.run.UID {
		return nil
	}
	parts, err := listLedgers(ctx, cache, s.run.Namespace, client.MatchingFields{partIndex: string(s.ledger.UID)})
	s.parts = map[string]*v1alpha1.BatchLedger{}
	for _, part := range parts {
		s.parts[part.Name] = part
	}
	return err
}

func (s *runSnapshot) loadDefinition(ctx context.Context, reader, cache client.Reader) (err error) {
	spec, status := &s.run.Spec, &s.run.Status
	launching := wantsExecution(spec, status) || status.NextRestartTime != nil || openExecution(status) != nil && !holds(s.run, s.ledger)
	if !launching && !awaitsMending(spec, status) {
		if !isFinal(status) {
			s.job, err = find[v1alpha1.BatchJob](ctx, reader, s.run.Namespace, spec.JobName)
		}
		return err
	}
	s.resolved, err = resolve(ctx, reader, cache, s.run.Namespace, spec.JobName)
	if s.job = s.resolved.job; s.job != nil && err == nil {
		s.upstream, err = loadUpstream(ctx, cache, s.job)
	}
	return err
}

func (s *runSnapshot) loadWarnings(ctx context.Context, warnings *warnings) (err error) {
	if !holds(s.run, s.ledger) {
		return nil
	}
	about := func(waiting attempt) (warning string) {
		if subject := waiting.eventSubject(); err == nil && subject != nil && s.now.Sub(subject.GetCreationTimestamp().Time) >= shortestPoll {
			warning, err = warnings.about(ctx, subject)
		}
		return warning
	}
	s.warning, s.stepWarnings = about(s.attempt()), map[string]string{}
	for name, ended := range s.podWorkJobs() {
		if !ended {
			s.stepWarnings[name] = about(s.round(name))
		}
	}
	return err
}

func (s *runSnapshot) loadQuotas(ctx context.Context, cache client.Reader) error {
	var quotas corev1.ResourceQuotaList
	err := cache.List(ctx, &quotas, client.InNamespace(s.run.Namespace), client.UnsafeDisableDeepCopy)
	s.quotas = quotas.Items
	return err
}
