//go:build gitops

package controllers_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

// manager is Flux or Argo CD. It applies the repository's folders in the order tranche, jobs, runs and shop.
type manager interface {
	// converged requires that all of a revision is applied and healthy.
	converged(t require.TestingT, revision string)
	// verdict is what it makes of a run of that revision, and its words for it.
	verdict(t require.TestingT, revision string, run *v1alpha1.BatchJobRun) (verdict, string)
}

type verdict string

const (
	undecided verdict = "undecided"
	waiting   verdict = "waiting"
	failed    verdict = "failed"
)

// story is a platform team's week with one manager.
type story struct {
	cluster
	manager
	git  repository
	data volume
}

func manage(t *testing.T, start func(c cluster, repositoryURL string) manager) {
	s := &story{git: newRepository(t), data: newVolume(t)}
	s.git.write("tranche/install.yaml", testenv.ReadFile(t, testenv.Root(t, "dist", "install.yaml")))
	for _, job := range []string{"migrate", "load", "report"} {
		s.git.write("apps/jobs/"+job+".yaml", s.data.manifests(job+".yaml"))
	}
	s.git.write("apps/runs/.keep", "")
	s.addRelease("first")
	s.git.commit("Install Tranche and its jobs")

	onNewCluster := func(name string, chapters ...chapter) bool {
		return t.Run(name, func(t *testing.T) {
			s.cluster = newCluster(t)
			s.manager = start(s.cluster, s.git.url)
			for _, chapter := range chapters {
				if !t.Run(chapter.name, func(t *testing.T) { s.T = t; chapter.tell() }) {
					return
				}
			}
		})
	}
	if onNewCluster("first cluster",
		chapter{"install", s.converge},
		chapter{"runs gate a later wave", s.gate},
		chapter{"a commit restarts a failed run", s.restartByCommit},
		chapter{"a commit mends the job of a run that could not start", s.mendJob},
		chapter{"a run waits for quota and restarts itself", s.restartItself},
		chapter{"self-healing", s.heal},
		chapter{"pruning", s.prune},
	) {
		onNewCluster("rebuilt cluster", chapter{"nothing is loaded again", s.rebuild})
	}
}

type chapter struct {
	name string
	tell func()
}

func (s *story) gate() {
	// A run that a person starts holds the pool's only slot.
	binary.In(s.T).Command("start", "migrate", "--name", "by-hand").Exits(0)
	s.await("by-hand", "Running")

	s.data.deliver("2026-03-01.csv", "amount\n1\n2\n")
	s.addRun("load-1", "load", `{day: "2026-03-01"}`)
	s.addRun("report-1", "report", `{day: "2026-03-01"}`)
	s.addRelease("gated")
	s.git.commit("Load and report a day before the release")
	s.await("load-1", v1alpha1.ReasonWaitingForPool)
	s.kubectl("wait", "--for=condition=Late", "--timeout="+patience.String(), "batchjobrun/load-1", "batchjob/load")
	s.holdsBack("gated", "load-1", v1alpha1.ReasonWaitingForPool, waiting)
	s.holdsBack("gated", "report-1", v1alpha1.ReasonWaitingForJob, waiting)

	s.data.deliver("migrated", "")
	s.releases("gated", "report-1")
	s.hasReported("2026-03-01=3")
}

func (s *story) restartByCommit() {
	s.data.deliver("2026-03-02.csv", "amount\n10\ntwenty\n30\n")
	s.addRun("load-2", "load", `{day: "2026-03-02"}`)
	s.addRelease("restarted")
	s.git.commit("Load a day with a bad record")
	s.holdsBack("restarted", "load-2", "BadItem", failed)

	s.git.edit("apps/jobs/load.yaml", "chunkSize: 1", "chunkSize: 1\n      skip: {limit: 1}")
	s.git.edit("apps/runs/load-2.yaml", "jobName: load", "jobName: load\n  restart: 1")
	s.git.commit("Skip the record, and restart")
	assert.Len(s, s.releases("restarted", "load-2").Status.Executions, 2)
	s.hasReported("2026-03-01=3 2026-03-02=40")
}

func (s *story) mendJob() {
	s.data.deliver("2026-03-03.csv", "amount\n100\n")
	s.addRun("load-3", "load", `{day: "2026-03-03", note: urgent}`)
	s.addRelease("mended")
	s.git.commit("Give a parameter that the job lacks")
	s.holdsBack("mended", "load-3", "InvalidParameters", failed)

	s.git.edit("apps/jobs/load.yaml", "parameters:", "parameters:\n    - {name: note, identifying: false, default: none}")
	s.git.commit("Declare the parameter")
	s.keptItsSpec(s.releases("mended", "load-3"))
	s.hasReported("2026-03-01=3 2026-03-02=40 2026-03-03=100")
}

const allDays = "2026-03-01=3 2026-03-02=40 2026-03-03=100 2026-03-04=1000"

func (s *story) restartItself() {
	s.kubectl("create", "quota", "no-pods", "--hard=pods=0")
	s.addRun("load-4", "load", `{day: "2026-03-04"}`)
	s.addRelease("retried")
	s.git.commit("Load a day whose file is late")
	s.holdsBack("retried", "load-4", v1alpha1.ReasonWaitingForQuota, waiting)

	s.kubectl("delete", "quota", "no-pods")
	s.eventually(func(t *assert.CollectT) {
		var run v1alpha1.BatchJobRun
		require.NoError(t, s.api.Get(s.Context(), key("load-4"), &run))
		got, words := s.verdict(t, s.git.head(), &run)
		assert.NotEqual(s, failed, got, words) // At no time.
		assert.GreaterOrEqual(t, len(run.Status.Executions), 4)
	})
	s.holdsBack("retried", "load-4", v1alpha1.ReasonWaitingToRestart, waiting)
	s.data.deliver("2026-03-04.csv", "amount\n1000\n")
	s.keptItsSpec(s.releases("retried", "load-4"))
	s.hasReported(allDays)
}

func (s *story) heal() {
	// Until now, only two commits have written a job's spec.
	assert.Equal(s, "load=3 migrate=1 report=1 ", s.kubectl("get", "batchjobs", "-o", "jsonpath={range .items[*]}{.metadata.name}={.metadata.generation} {end}"))

	before := s.await("load-1", "Completed")
	s.kubectl("patch", "batchjob", "load", "--type=merge", "--patch", `{"spec": {"dueWithin": "9h"}}`)
	s.kubectl("delete", "batchjobrun", "load-1")
	s.kubectl("--namespace=tranche-system", "delete", "deployment", "tranche-operator")
	s.eventually(func(t *assert.CollectT) {
		var job v1alpha1.BatchJob
		require.NoError(t, s.api.Get(s.Context(), key("load"), &job))
		assert.EqualValues(t, "1s", job.Spec.DueWithin)
	})
	after := s.await("load-1", "Completed")
	assert.NotEqual(s, before.UID, after.UID)
	assert.Equal(s, "NOOP", after.Status.ExitStatus.Code)
	s.converge()
	s.hasReported(allDays)
}

func (s *story) prune() {
	s.git.git("rm", "apps/runs/load-3.yaml")
	s.git.commit("Forget a run")
	s.converge()
	s.eventually(func(t *assert.CollectT) {
		assert.ElementsMatch(t, []string{"load-1", "load-2", "load-4"}, s.runsOf(t, "load"))
	})
	// Neither the person's run nor those that followed the loads are the manager's to prune.
	assert.Equal(s, []string{"by-hand"}, s.runsOf(s, "migrate"))
	assert.GreaterOrEqual(s, len(s.runsOf(s, "report")), 4)
	assert.Equal(s, 4, s.ledgersOf(s, "load"))

	s.git.git("rm", "apps/jobs/report.yaml", "apps/runs/report-1.yaml")
	s.git.commit("Retire the report")
	s.converge()
	s.eventually(func(t *assert.CollectT) {
		assert.Empty(t, s.runsOf(t, "report"))
		assert.Zero(t, s.ledgersOf(t, "report"))
	})

	s.git.git("revert", "--no-edit", "HEAD")
	s.converge()
	s.hasReported(allDays)
}

func (s *story) rebuild() {
	s.converge()
	for _, name := range []string{"load-1", "load-2", "load-4", "report-1"} {
		assert.Equal(s, "NOOP", s.await(name, "Completed").Status.ExitStatus.Code, name)
	}
	s.hasReported(allDays)
}

func (s *story) addRun(name, job, parameters string) {
	s.git.write("apps/runs/"+name+".yaml", fmt.Sprintf(`apiVersion: tranche.dev/v1alpha1
kind: BatchJobRun
metadata:
  name: %s
  annotations: {argocd.argoproj.io/sync-wave: "1"}
spec:
  jobName: %s
  parameters: %s
`, name, job, parameters))
}

// addRelease adds what must not be applied before the runs have completed.
func (s *story) addRelease(name string) {
	s.git.write("apps/shop/"+name+".yaml", fmt.Sprintf(`apiVersion: v1
kind: ConfigMap
metadata:
  name: %s
  annotations: {argocd.argoproj.io/sync-wave: "2"}
`, name))
}

func (s *story) converge() {
	s.Helper()
	revision := s.git.head()
	s.eventually(func(t *assert.CollectT) { s.converged(t, revision) })
}

// holdsBack waits for the manager's verdict on a run with this reason, by when it must not have applied the release.
func (s *story) holdsBack(release, name, reason string, want verdict) {
	s.Helper()
	revision := s.git.head()
	s.eventually(func(t *assert.CollectT) {
		run := s.runWith(t, name, reason)
		got, words := s.verdict(t, revision, &run)
		require.Equal(t, want, got, words)
		s.Logf("%s: %s: %s", name, got, words)
	})
	require.True(s, apierrors.IsNotFound(s.api.Get(s.Context(), key(release), &corev1.ConfigMap{})), "%s was applied too early", release)
}

// releases waits for the release, which must be no older than the run's completion.
func (s *story) releases(release, name string) v1alpha1.BatchJobRun {
	s.Helper()
	run := s.await(name, "Completed")
	s.converge()
	var applied corev1.ConfigMap
	require.NoError(s, s.api.Get(s.Context(), key(release), &applied))
	assert.False(s, applied.CreationTimestamp.Before(run.Status.EndTime), "%s was applied too early", release)
	return run
}

func (s *story) keptItsSpec(run v1alpha1.BatchJobRun) {
	s.Helper()
	assert.Greater(s, len(run.Status.Executions), 1)
	assert.EqualValues(s, 1, run.Generation, "the spec was written again")
}

// hasReported waits until no run has work left, and then requires each day's total, once, in both tables.
func (s *story) hasReported(want string) {
	s.Helper()
	s.eventually(func(t *assert.CollectT) {
		var runs v1alpha1.BatchJobRunList
		require.NoError(t, s.api.List(s.Context(), &runs))
		for _, run := range runs.Items {
			require.Equal(t, v1alpha1.Completed, run.Status.BatchStatus, "%s: %+v", run.Name, run.Status.Conditions)
		}
		assert.Equal(t, want, s.data.query("SELECT group_concat(day || '=' || total, ' ' ORDER BY day) FROM reports"))
	})
	assert.Equal(s, want, s.data.query("SELECT group_concat(total, ' ' ORDER BY total) FROM (SELECT day || '=' || sum(amount) AS total FROM sales GROUP BY day)"))
}

func (s *story) runsOf(t require.TestingT, job string) (names []string) {
	var runs v1alpha1.BatchJobRunList
	require.NoError(t, s.api.List(s.Context(), &runs, client.InNamespace(namespace)))
	for _, run := range runs.Items {
		if run.Spec.JobName == job {
			names = append(names, run.Name)
		}
	}
	return names
}

func (s *story) ledgersOf(t require.TestingT, job string) int {
	var ledgers v1alpha1.BatchLedgerList
	require.NoError(t, s.api.List(s.Context(), &ledgers, client.MatchingLabels{"tranche.dev/job": job}))
	return len(ledgers.Items)
}
