package controller

import (
	"cmp"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// logTime lets a command that follows a run read its log, however full the quota is.
const logTime = 5 * time.Second

// roomSnapshot is a quota, and what Tranche has in its namespace.
type roomSnapshot struct {
	now   time.Time
	quota *corev1.ResourceQuota
	runs  []v1alpha1.BatchJobRun
	jobs  []batchv1.Job
	pods  []corev1.Pod
}

// planRoom returns the Jobs to delete, oldest first, from a quota that also counts finished Jobs or pods.
// They are kept only for their logs, and must not keep a run, or any other workload, from starting.
func planRoom(s *roomSnapshot) (remove []*batchv1.Job) {
	// A quota with scopes may not count Tranche's pods at all.
	scoped := len(s.quota.Spec.Scopes) > 0 || s.quota.Spec.ScopeSelector != nil
	if scoped && first(s.runs, func(run *v1alpha1.BatchJobRun) bool { return run.Status.Quota == s.quota.Name }) == nil {
		return nil
	}
	podsOf := map[string]int64{}
	for i := range s.pods {
		podsOf[s.pods[i].Labels[batchv1.JobNameLabel]]++
	}
	// Pods whose Job is gone are about to go too.
	jobs, pods := excess(s.quota, countJobs), excess(s.quota, countPods)-int64(len(s.pods))
	for i := range s.jobs {
		pods += podsOf[s.jobs[i].Name]
	}
	for _, job := range s.spentJobs() {
		if jobs > 0 || pods > 0 && podsOf[job.Name] > 0 {
			remove, jobs, pods = append(remove, job), jobs-1, pods-podsOf[job.Name]
		}
	}
	return remove
}

// excess is how many objects must go for a tenth of a limit, and at least one place, to be free.
func excess(quota *corev1.ResourceQuota, name corev1.ResourceName) int64 {
	limit, used := quota.Status.Hard[name], quota.Status.Used[name]
	if limit.IsZero() {
		return 0
	}
	return used.Value() + max(limit.Value()/10, 1) - limit.Value()
}

// spentJobs are those of executions that have ended. That is never undone, so a stale cache cannot make it wrong.
func (s *roomSnapshot) spentJobs() (spent []*batchv1.Job) {
	runs := map[types.UID]*v1alpha1.BatchJobRun{}
	for _, run := range pointers(s.runs) {
		runs[run.UID] = run
	}
	for _, job := range pointers(s.jobs) {
		if owner := metav1.GetControllerOf(job); owner != nil && runs[owner.UID] != nil && job.DeletionTimestamp == nil && s.isSpent(job, runs[owner.UID]) {
			spent = append(spent, job)
		}
	}
	slices.SortFunc(spent, func(a, b *batchv1.Job) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return spent
}

func (s *roomSnapshot) isSpent(job *batchv1.Job, run *v1alpha1.BatchJobRun) bool {
	last := lastExecution(&run.Status)
	if last == nil {
		return false
	}
	number := last.Number
	if last.EndTime == nil || s.now.Before(last.EndTime.Add(logTime)) {
		number--
	}
	for ; number > 0; number-- {
		if strings.HasPrefix(job.Name, accessName(run, token(run, number))+"-") {
			return true
		}
	}
	return false
}
