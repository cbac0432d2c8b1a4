//go:build e2e

package e2e

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

var scheduleFor = flag.Duration("schedule-for", 130*time.Second, "how long the ten-second schedule runs")

func TestATenSecondScheduleOutlivesItsOperator(t *testing.T) {
	t.Parallel()
	const period, kills = 10, 3
	s := newSpace(t)
	ctx, cancel := context.WithTimeout(t.Context(), *scheduleFor)
	defer cancel()
	changes := s.watchRuns(ctx)
	s.apply(s.sample("domains"))

	runOf, completed := map[int64]types.UID{}, map[int64]bool{}
	most := map[string]int{}
	kill, count := time.NewTicker(*scheduleFor/(kills+1)+time.Second), time.NewTicker(2*time.Second)
	for ctx.Err() == nil {
		select {
		case change := <-changes:
			if run, ok := change.Object.(*v1alpha1.BatchJobRun); ok && change.Type != watch.Deleted {
				tick := run.Spec.ScheduledTime.Unix()
				if earlier, seen := runOf[tick]; seen {
					require.Equal(t, earlier, run.UID, "tick %d has two runs", tick)
				}
				runOf[tick], completed[tick] = run.UID, run.Status.BatchStatus == v1alpha1.Completed && run.Status.Counts.Write == 3
			}
		case <-kill.C:
			space{t, "tranche-system"}.killPods()
		case <-count.C:
			now := map[string]int{}
			for name := range strings.Lines(s.kubectl("get", "batchjobruns,batchledgers,jobs,pods,roles,rolebindings,serviceaccounts", "-o", "name")) {
				kind, _, _ := strings.Cut(strings.Replace(name, "/", ".", 1), ".")
				now[kind]++
				most[kind] = max(most[kind], now[kind])
			}
		}
	}

	var job v1alpha1.BatchJob
	require.NoError(t, cluster.Get(t.Context(), client.ObjectKey{Namespace: s.name, Name: "domains"}, &job))
	progress := job.Status.Schedule
	require.NotNil(t, progress, "no operator has seen the job")
	var runs v1alpha1.BatchJobRunList
	require.NoError(t, cluster.List(t.Context(), &runs, client.InNamespace(s.name)))
	for _, run := range runs.Items { // One may have come after the watch ended.
		runOf[run.Spec.ScheduledTime.Unix()] = run.UID
	}
	var fired, missed, done int64
	for tick := job.CreationTimestamp.Unix()/period*period + period; tick <= progress.Through.Unix(); tick += period {
		if runOf[tick] == "" {
			missed++
			continue
		}
		fired++
		if completed[tick] {
			done++
		}
	}
	t.Logf("%d ticks had a run, %d of them complete, and %d were missed; at most %v", fired, done, missed, most)
	assert.Equal(t, missed, progress.Missed)
	assert.Equal(t, missed > 0, strings.Contains(s.kubectl("get", "events"), "MissedTicks"))
	assert.GreaterOrEqual(t, done, max(fired-1, 5))
	assert.WithinDuration(t, time.Now(), progress.Through.Time, time.Minute)
	// Three runs of history, five more ledgers, the run at work, and one on its way out.
	for kind, limit := range map[string]int{"batchjobrun": 5, "batchledger": 10, "job": 6, "pod": 6, "role": 2, "rolebinding": 2, "serviceaccount": 3} {
		assert.LessOrEqual(t, most[kind], limit, kind)
	}
	assert.Regexp(t, `SCHEDULE +SUSPEND +ACTIVE +WAITING +LATE +LAST RESULT +LAST RUN +NEXT RUN.*\ndomains +True +\*/10 .* COMPLETED .*0Z`, s.kubectl("get", "batchjobs"))
}

func TestACompletedRunWritesNothingInARebuiltCluster(t *testing.T) {
	t.Parallel()
	l := newSpace(t).newLoad()
	l.start("load")
	l.finish()
	l.kubectl("delete", "batchjobs,batchjobruns,batchledgers", "--all")
	l.apply(l.read("testdata/load.yaml"))
	l.start("load")
	assert.Equal(t, "NOOP", l.awaitEnding("load", v1alpha1.Completed).ExitStatus.Code)
	assert.Equal(t, fmt.Sprintf("(%d)", l.counts.Write), l.db.row("SELECT count(*) FROM payments"))
}
