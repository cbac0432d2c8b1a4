//go:build e2e

package e2e

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

var nightDays = flag.Int("days", 2, "days that the night's jobs are backfilled for")

const (
	nightJobs = 20
	nightJob  = `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: job-%d}
spec:
  after: [%s]
  pools: [%s]
  history: {completed: 1}
  parameters: [{name: day, type: date, default: "$(run.date)"}]
  connections: [{name: db, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}]
  pod: {recoveryLimit: 20, resources: {requests: {cpu: 10m}}}
  steps:
    - name: work
      sql:
        connection: db
        statements:
          - {text: "INSERT INTO work SELECT %[1]d, $1::date, now(), clock_timestamp() FROM pg_sleep(0.3)", args: [params.day]}
`
)

var poolSizes = map[string]int{"warehouse": 3, "partner": 2}

// poolsOfJob puts a job in one pool or the other, and every fifth in both.
func poolsOfJob(job int) []string {
	return [][]string{{"partner", "warehouse"}, {"warehouse"}, {"partner"}, {"warehouse"}, {"warehouse"}}[job%5]
}

// This test runs alone, as it takes the operator away.
func TestANightOfJobsIsBackfilledWhileTheOperatorAndPodsAreKilled(t *testing.T) {
	const roots = 3
	s, random := newSpace(t), rand.New(rand.NewPCG(1, 2))
	db := s.newDatabase()
	db.exec("CREATE TABLE work (job int, day date, began timestamptz, ended timestamptz); CREATE TABLE follows (job int, first int)")
	var manifests []string
	for job := range nightJobs {
		var after, pools []string
		if job >= roots {
			for _, first := range random.Perm(job)[:1+job%2] {
				after = append(after, fmt.Sprintf("{job: job-%d}", first))
				db.exec(fmt.Sprintf("INSERT INTO follows VALUES (%d, %d)", job, first))
			}
		}
		for _, pool := range poolsOfJob(job) {
			pools = append(pools, fmt.Sprintf("{name: %s, size: %d}", pool, poolSizes[pool]))
		}
		manifests = append(manifests, fmt.Sprintf(nightJob, job, strings.Join(after, ", "), strings.Join(pools, ", ")))
	}
	s.apply(strings.Join(manifests, "---"))
	seen := s.watchNight()
	db.exec("BEGIN; LOCK TABLE work") // So that the first kill is sure to hit a runner at work.
	for job := range roots {
		binary.In(t).Command("backfill", fmt.Sprint("job-", job), "-n", s.name, "--from", "2025-03-01", "--to", fmt.Sprintf("2025-03-%02d", *nightDays)).Exits(0)
	}

	const firstRun = "job-0-1740787200"
	s.await(firstRun, "working", func(status v1alpha1.BatchJobRunStatus) bool { return status.BatchStatus == v1alpha1.Started })
	s.killPods()
	s.await(firstRun, "recovering", func(status v1alpha1.BatchJobRunStatus) bool { return status.Executions[0].Attempts > 1 })
	db.exec("COMMIT")

	all, kills := nightJobs**nightDays, 0
	for done := 0; done < all; done += 4 {
		s.eventually(func(c *assert.CollectT) {
			assert.Equal(c, "(t)", db.row(fmt.Sprintf("SELECT count(*) >= %d FROM work", done)))
		})
		kills += s.killOnePod(random)
		if done%48 == 24 {
			space{t, "tranche-system"}.killPods()
		}
	}
	s.eventually(func(c *assert.CollectT) {
		var jobs v1alpha1.BatchJobList
		require.NoError(c, cluster.List(t.Context(), &jobs, client.InNamespace(s.name)))
		assert.False(c, slices.ContainsFunc(jobs.Items, func(job v1alpha1.BatchJob) bool { return job.Status.PendingSince != nil }))
		assert.Equal(c, fmt.Sprintf("(%d,%[1]d)", all), db.row("SELECT count(*), count(DISTINCT (job, day)) FROM work"))
	})
	assert.Equal(t, "(0)", db.row(`SELECT count(*) FROM follows f JOIN work b USING (job) JOIN work a ON (a.job, a.day) = (f.first, b.day)
		WHERE b.began < a.ended`), "a job began before one that it follows had ended")
	assert.Equal(t, "(0)", db.row("SELECT count(*) FROM work a JOIN work b USING (job) WHERE a.day < b.day AND b.began < a.ended"),
		"a job's days were out of order")
	night := seen()
	assert.Equal(t, poolSizes, night.fullest, "each pool was full, and never more")
	assert.Len(t, night.runs, all, "each instance had one run")
	t.Logf("%d runs; %d pods were killed at random, and %d runs recovered", all, kills, night.recovered)
}

func TestAReportFollowsALoadThatWaitsForItsFile(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	db, inbox := s.newDatabase(), s.newBucket("inbox")
	db.exec(`CREATE TABLE trades (amount numeric); CREATE TABLE reports (day date, total numeric);
		CREATE PROCEDURE report(day date) LANGUAGE sql AS 'INSERT INTO reports SELECT day, sum(amount) FROM trades'`)
	s.apply(strings.NewReplacer(
		`"s3://partner"`, fmt.Sprintf("%q, envFrom: [{secretRef: {name: inbox}}]", inbox.URL),
		"Europe/Berlin", "Europe/Berlin, suspend: true", "timeout: 2h", "timeout: 2h, interval: 1s",
	).Replace(s.read(testenv.Shared(t, "examples/operations.yaml"))))
	binary.In(t).Command("backfill", "import-day", "-n", s.name, "--from", "2025-03-01", "--to", "2025-03-01").Exits(0)
	const run = "import-day-1740787200"
	s.await(run, "waiting", func(status v1alpha1.BatchJobRunStatus) bool {
		return strings.Contains(message(status), "2025-03-01.done")
	})
	s.eventually(func(c *assert.CollectT) {
		assert.Regexp(c, `ACTIVE +WAITING +LATE .*\nimport-day +True +0 1 \* \* \* +true +1 +0 +1 `, s.kubectl("get", "batchjobs"))
	})

	inbox.Put("2025-03-01.csv", "amount\n1.25\n2.50\n")
	inbox.Put("2025-03-01.done", "")
	s.awaitEnding(run, v1alpha1.Completed)
	s.eventually(func(c *assert.CollectT) {
		assert.Equal(c, "(1,2025-03-01,3.75)", db.row("SELECT count(*), min(day), sum(total) FROM reports"))
		assert.Equal(c, "0 0", s.kubectl("get", "batchjobs", "-o", "jsonpath={.items[*].status.late}"))
	})
}

func (s space) killOnePod(random *rand.Rand) (killed int) {
	var pods corev1.PodList
	require.NoError(s, cluster.List(s.Context(), &pods, client.InNamespace(s.name)))
	alive := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return dying(pod) || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	})
	if len(alive) == 0 {
		return 0
	}
	require.NoError(s, client.IgnoreNotFound(cluster.Delete(s.Context(), &alive[random.IntN(len(alive))], client.GracePeriodSeconds(1)))) // As in kill.
	return 1
}

// night is what every version of every run adds up to.
type night struct {
	// runs has the last execution of each, by UID.
	runs      map[string]v1alpha1.ExecutionStatus
	fullest   map[string]int
	recovered int
}

// watchNight follows the runs until the function that it returns is called.
func (s space) watchNight() func() night {
	ctx, cancel := context.WithCancel(s.Context())
	changes := s.watchRuns(ctx)
	seen, done := night{runs: map[string]v1alpha1.ExecutionStatus{}, fullest: map[string]int{}}, make(chan struct{})
	go func() {
		defer close(done)
		working := map[string]map[string]bool{"warehouse": {}, "partner": {}}
		for change := range changes {
			run, ok := change.Object.(*v1alpha1.BatchJobRun)
			assert.True(s, ok || ctx.Err() != nil, "the watch failed: %v", change.Object)
			if !ok || len(run.Status.Executions) == 0 {
				continue
			}
			var job int
			_, _ = fmt.Sscanf(run.Spec.JobName, "job-%d", &job) // The test named it.
			last := run.Status.Executions[len(run.Status.Executions)-1]
			seen.runs[string(run.UID)] = last
			for _, pool := range poolsOfJob(job) {
				if delete(working[pool], run.Name); last.Attempts > 0 && !last.BatchStatus.Ended() && change.Type != watch.Deleted {
					working[pool][run.Name] = true
				}
				seen.fullest[pool] = max(seen.fullest[pool], len(working[pool]))
			}
		}
	}()
	return func() night {
		cancel()
		<-done
		for _, last := range seen.runs {
			if last.Attempts > 1 {
				seen.recovered++
			}
		}
		return seen
	}
}
