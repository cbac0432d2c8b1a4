package controller

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/runner"
)

// Every series belongs to a BatchJob and goes with it. None names a run or an exit code.
var (
	runsByStatus = gauge("runs", "BatchJobRuns that exist.", "status")
	jobReady     = gauge("job_ready", "1 if the BatchJob's definition is valid.")
	unfinished   = gauge("unfinished_instances", "Failed or stopped instances that a run could resume.")
	waitingRuns  = gauge("waiting_runs", "Runs that wait for another job, a turn, a pool, a quota or a restart.")
	lateRuns     = gauge("late_runs", "Runs that have not completed within dueWithin, with those that are yet to be created.")
	lastFailed   = gauge("last_run_failed", "1 if the run that ended last failed.")
	lastSuccess  = gauge("last_success_timestamp_seconds", "When a run last completed.")
	nextTick     = gauge("schedule_next_timestamp_seconds", "The next tick, which is in the past while it waits.")
	lastMissed   = gauge("schedule_last_missed_timestamp_seconds", "The latest tick that got no run.")
	missedTicks  = gauge("schedule_missed_ticks", "Ticks that got no run, since the BatchJob has had a schedule.")

	slotHeld     = gauge("slot_held_bytes", "Log that a replication slot held back at its latest report.", "step", "slot")
	slotReported = gauge("slot_report_timestamp_seconds", "When that report was made.", "step", "slot")
	slotDue      = gauge("slot_due_timestamp_seconds", "When the next report is expected.", "step", "slot")

	executions = counter("executions_total", "Launches and restarts that ended.", "status")
	items      = counter("items_total", "Items in committed chunks.", "outcome")

	durations     = histogram("execution_duration_seconds", "Time from a runner's start to the end of its execution.")
	scheduleDelay = histogram("schedule_delay_seconds", "Time from a tick to the start of its runner.")
)

var perJob []*prometheus.MetricVec

func gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	vec := promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{Name: "tranche_" + name, Help: help}, jobLabels(labels))
	perJob = append(perJob, vec.MetricVec)
	return vec
}

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	vec := promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{Name: "tranche_" + name, Help: help}, jobLabels(labels))
	perJob = append(perJob, vec.MetricVec)
	return vec
}

func histogram(name, help string) *prometheus.HistogramVec {
	options := prometheus.HistogramOpts{
		Name: "tranche_" + name, Help: help, Buckets: []float64{1, 3, 10, 30, 100, 300, 1000, 3600, 10800, 43200},
	}
	vec := promauto.With(metrics.Registry).NewHistogramVec(options, jobLabels(nil))
	perJob = append(perJob, vec.MetricVec)
	return vec
}

// The label is not called job, which Prometheus keeps for the target.
func jobLabels(more []string) []string { return append([]string{"namespace", "batchjob"}, more...) }

func forget(labels prometheus.Labels) {
	for _, vec := range perJob {
		vec.DeletePartialMatch(labels)
	}
}

func measureJob(s *jobSnapshot) {
	namespace, name, status := s.job.Namespace, s.job.Name, &s.job.Status
	counts := map[v1alpha1.BatchStatus]float64{}
	for _, run := range s.runs {
		counts[run.Status.BatchStatus]++
	}
	for _, state := range []v1alpha1.BatchStatus{
		v1alpha1.Starting, v1alpha1.Started, v1alpha1.Stopping, v1alpha1.Stopped, v1alpha1.Completed, v1alpha1.Failed, v1alpha1.Abandoned,
	} {
		runsByStatus.WithLabelValues(namespace, name, strings.ToLower(string(state))).Set(counts[state])
	}
	// A counter that begins at its first event hides that event from rate().
	for _, ending := range []string{"completed", "failed", "stopped", "noop"} {
		executions.WithLabelValues(namespace, name, ending)
	}
	countItems(s.job, &v1alpha1.Counts{}, &v1alpha1.Counts{})

	flag := func(vec *prometheus.GaugeVec, holds bool) {
		vec.WithLabelValues(namespace, name).Set(map[bool]float64{true: 1}[holds])
	}
	stamp := func(vec *prometheus.GaugeVec, when *metav1.Time) {
		if when == nil {
			vec.DeleteLabelValues(namespace, name)
		} else {
			vec.WithLabelValues(namespace, name).Set(float64(when.Unix()))
		}
	}
	progress := ptr.Deref(status.Schedule, v1alpha1.ScheduleStatus{})
	flag(jobReady, meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady))
	flag(lastFailed, status.LastRun != nil && status.LastRun.BatchStatus == v1alpha1.Failed)
	stamp(lastSuccess, status.LastSuccessTime)
	stamp(nextTick, progress.NextTime)
	stamp(lastMissed, progress.LastMissedTime)
	missedTicks.WithLabelValues(namespace, name).Set(float64(progress.Missed))
	for vec, count := range map[*prometheus.GaugeVec]*int32{unfinished: status.UnfinishedCount, waitingRuns: status.Waiting, lateRuns: status.Late} {
		vec.WithLabelValues(namespace, name).Set(float64(ptr.Deref(count, 0)))
	}
}

// measureSlots takes the slots that the status had before, to end the series of those that it has dropped.
func measureSlots(job *v1alpha1.BatchJob, before []v1alpha1.JobSlot) {
	labels := func(slot v1alpha1.JobSlot) []string { return []string{job.Namespace, job.Name, slot.Step, slot.Name} }
	for _, slot := range before {
		if !slices.ContainsFunc(job.Status.Slots, sameSlot(slot)) {
			for _, vec := range []*prometheus.GaugeVec{slotHeld, slotReported, slotDue} {
				vec.DeleteLabelValues(labels(slot)...)
			}
		}
	}
	for _, slot := range job.Status.Slots {
		slotHeld.WithLabelValues(labels(slot)...).Set(float64(slot.HeldBytes))
		slotReported.WithLabelValues(labels(slot)...).Set(float64(slot.Time.Unix()))
		slotDue.WithLabelValues(labels(slot)...).Set(float64(nextReport(job, slot).Unix()))
	}
}

// measureRun counts what a stored change of a run's status adds.
func measureRun(job *v1alpha1.BatchJob, before *v1alpha1.BatchJobRunStatus, run *v1alpha1.BatchJobRun) {
	if job == nil {
		return
	}
	after, was, is := &run.Status, openExecution(before), lastExecution(&run.Status)
	// The counts with which an execution begins are earlier ones' work.
	if was != nil && was.Attempts > 0 && before.Counts != nil && after.Counts != nil {
		countItems(job, before.Counts, after.Counts)
	}
	if scheduledBy(job, run) && before.StartTime == nil && after.StartTime != nil && is.Number == 1 {
		scheduleDelay.WithLabelValues(job.Namespace, job.Name).Observe(after.StartTime.Sub(run.Spec.ScheduledTime.Time).Seconds())
	}
	if earlier := lastExecution(before); is == nil || !is.BatchStatus.Ended() || was == nil && earlier != nil && earlier.Number == is.Number {
		return
	}
	if isNoop(run) {
		executions.WithLabelValues(job.Namespace, job.Name, "noop").Inc()
		return
	}
	executions.WithLabelValues(job.Namespace, job.Name, strings.ToLower(string(is.BatchStatus))).Inc()
	if after.StartTime != nil && after.EndTime != nil {
		durations.WithLabelValues(job.Namespace, job.Name).Observe(after.EndTime.Sub(after.StartTime.Time).Seconds())
	}
}

func countItems(job *v1alpha1.BatchJob, before, after *v1alpha1.Counts) {
	for outcome, added := range map[string]int64{
		"read": after.Read - before.Read, "written": after.Write - before.Write,
		"filtered": after.Filter - before.Filter, "skipped": runner.Counts(*after).Skipped() - runner.Counts(*before).Skipped(),
	} {
		items.WithLabelValues(job.Namespace, job.Name, outcome).Add(float64(max(added, 0))) // restartFrom lowers counts.
	}
}
