package controller

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

const (
	byDay     = `parameters: [{name: day, type: date, default: "$(run.date)"}]`
	byRegion  = `parameters: [{name: day, type: date, default: "$(run.date)"}, {name: region, default: eu}]`
	afterLoad = `after: [{job: load}]`
)

// add creates another job from the fields of its spec.
func (w *world) add(name string, spec ...string) *v1alpha1.BatchJob {
	job := parse[v1alpha1.BatchJob](w.T, fmt.Sprintf(`{metadata: {namespace: batch, name: %s, generation: 1}, spec: {%s}}`, name,
		strings.Join(append(spec, `steps: [{name: copy, reader: {list: {items: [{id: 1}]}}, writers: [{log: {}}]}]`), ", ")))
	job.UID, job.CreationTimestamp = types.UID(fmt.Sprint(name, w.now, len(w.created))), apiTime(w.now)
	w.others = append(w.others, job)
	w.settle()
	return job
}

// drop deletes a job, with what it owns.
func (w *world) drop(job *v1alpha1.BatchJob) {
	w.others = slices.DeleteFunc(w.others, func(other *v1alpha1.BatchJob) bool { return other == job })
	w.runs = slices.DeleteFunc(w.runs, func(run *v1alpha1.BatchJobRun) bool { return metav1.IsControlledBy(run, job) })
	maps.DeleteFunc(w.ledgers, func(_ string, ledger *v1alpha1.BatchLedger) bool { return metav1.IsControlledBy(ledger, job) })
	w.children, w.pods = nil, nil
	w.pass(time.Minute)
}

func of(job string, parameters ...string) func(*v1alpha1.BatchJobRunSpec) {
	return func(spec *v1alpha1.BatchJobRunSpec) {
		spec.JobName, spec.Parameters = job, map[string]string{}
		for _, pair := range parameters {
			name, value, _ := strings.Cut(pair, "=")
			spec.Parameters[name] = value
		}
	}
}

// run takes a new run of a job to an ending.
func (w *world) run(status v1alpha1.BatchStatus, job string, parameters ...string) *v1alpha1.BatchJobRun {
	w.pass(time.Second)
	run := w.launch(fmt.Sprint(job, "-by-hand-", w.now.Format("150405")), of(job, parameters...))
	w.work(run, 1, status)
	return run
}

// working lists the runs of a job that have a pod asked for.
func (w *world) working(job string) []*v1alpha1.BatchJobRun {
	return slices.DeleteFunc(w.records(job).runs, func(run *v1alpha1.BatchJobRun) bool { return !atWork(run) })
}

// drain completes a job's runs one by one, and returns the day of each.
func (w *world) drain(job string) (days []string) {
	for len(w.working(job)) > 0 {
		run := w.working(job)[0]
		days = append(days, run.Status.Parameters["day"])
		w.pass(time.Second)
		w.work(run, 1, v1alpha1.Completed)
	}
	return days
}

func TestFollowing(t *testing.T) {
	const day1, day2, day3 = "2026-01-01", "2026-01-02", "2026-01-03"
	inWorlds(t, map[string]func(*world){
		"a completed day is followed once, and a failed one not": func(w *world) {
			w.add("report", byDay, afterLoad)
			failed := w.run(v1alpha1.Failed, "load", "day="+day1)
			done := w.run(v1alpha1.Completed, "load", "day="+day2)
			run := w.working("report")[0]
			assert.Equal(w, "the completion of load", run.Status.LaunchedBy)
			assert.Equal(w, done.CreationTimestamp, *run.Spec.ScheduledTime)
			assert.Equal(w, []string{day2}, w.drain("report"))
			w.edit(failed, restart)
			w.work(failed, 1, v1alpha1.Completed)
			assert.Equal(w, []string{day1}, w.drain("report"))
			w.launch("again", of("load", "day="+day1))
			assert.Equal(w, []string{"report day=" + day2, "report day=" + day1}, w.created)
		},
		"a backfill flows on in order, though both histories are short": func(w *world) {
			w.job.Spec.History = &v1alpha1.History{Ledgers: new(int32(1))}
			w.add("rates", byDay, "history: {ledgers: 1}")
			w.add("report", byDay, "after: [{job: load}, {job: rates}]", "history: {completed: 0, ledgers: 1}")
			var days []string
			for _, job := range []string{"load", "rates"} {
				days = nil
				for day := 10; day < 17; day++ {
					days = append(days, fmt.Sprint("2026-01-", day))
					run := w.run(v1alpha1.Completed, job, "day="+days[len(days)-1])
					w.runs = slices.DeleteFunc(w.runs, func(other *v1alpha1.BatchJobRun) bool { return other == run })
				}
			}
			assert.Equal(w, days, w.drain("report"))
			w.pass(time.Hour)
			assert.Len(w, w.created, 7)
			assert.Empty(w, w.runs)
			assert.Len(w, w.ledgers, 3)
		},
		"a follower that is created again repeats no day, and loses none": func(w *world) {
			report := w.add("report", byDay, afterLoad)
			w.run(v1alpha1.Completed, "load", "day="+day1)
			w.drain("report")
			w.run(v1alpha1.Completed, "load", "day="+day2)
			w.drop(report)
			w.run(v1alpha1.Completed, "load", "day="+day3)
			w.pass(time.Hour)
			w.add("report", byDay, afterLoad)
			assert.Equal(w, []string{day2, day3}, w.drain("report"))
		},
		"nor does one whose first job is": func(w *world) {
			rates := w.add("rates", byDay)
			w.add("report", byDay, "after: [{job: rates}]")
			first := w.run(v1alpha1.Completed, "rates", "day="+day1)
			w.drain("report")
			w.runs = slices.DeleteFunc(w.runs, func(run *v1alpha1.BatchJobRun) bool { return run == first })
			w.drop(rates)
			assert.Equal(w, "JobNotFound", meta.FindStatusCondition(w.jobNamed("report").Status.Conditions, "Ready").Reason)
			w.add("rates", byDay)
			w.run(v1alpha1.Completed, "rates", "day="+day1)
			assert.Len(w, w.created, 1)
		},
		"a new follower leaves the past alone": func(w *world) {
			w.run(v1alpha1.Completed, "load", "day="+day1)
			w.pass(time.Hour)
			w.add("report", byDay, afterLoad)
			assert.Empty(w, w.created)
			assert.True(w, atWork(w.launch("by-hand", of("report", "day="+day1))))
		},
		"a failed follower is not created again": func(w *world) {
			w.add("report", byDay, afterLoad, "history: {failed: 0, ledgerDays: 1}")
			w.run(v1alpha1.Completed, "load", "day="+day1)
			w.work(w.working("report")[0], 0, v1alpha1.Failed)
			w.pass(72 * time.Hour)
			assert.Empty(w, w.records("report").ledgers)
			assert.Len(w, w.created, 1)
		},
		"it joins jobs on what each shares": func(w *world) {
			w.add("sales", byRegion)
			report := w.add("report", byRegion, "after: [{job: load}, {job: sales}]")
			w.run(v1alpha1.Completed, "sales", "day="+day1, "region=eu")
			assert.Equal(w, "waiting for job load to complete day="+day1, report.Status.WaitingFor)
			w.run(v1alpha1.Completed, "load", "day="+day1)
			w.drain("report")
			w.run(v1alpha1.Completed, "sales", "day="+day1, "region=us")
			w.run(v1alpha1.Completed, "sales", "day="+day2, "region=us")
			assert.Equal(w, []string{"report day=" + day1 + " region=eu", "report day=" + day1 + " region=us"}, w.created)
		},
		"a day waits for all of its instances that have been asked for": func(w *world) {
			w.add("sales", byRegion)
			w.add("report", byDay, "after: [{job: sales}]")
			eu, us := w.launch("eu", of("sales", "region=eu")), w.launch("us", of("sales", "region=us"))
			w.work(eu, 1, v1alpha1.Completed)
			w.work(us, 1, v1alpha1.Failed)
			assert.Empty(w, w.created)
			w.edit(us, restart)
			w.work(us, 1, v1alpha1.Completed)
			assert.Equal(w, []string{"report day=2026-12-30"}, w.created)
		},
		"without shared parameters, each completion is followed": func(w *world) {
			w.add("clean", afterLoad, "history: {completed: 0}")
			w.run(v1alpha1.Completed, "load", "day="+day1)
			w.run(v1alpha1.Completed, "load", "day="+day2)
			assert.Len(w, w.drain("clean"), 2)
			assert.Len(w, w.created, 2)
		},
		"and several jobs must each have completed anew": func(w *world) {
			w.add("rates")
			clean := w.add("clean", "after: [{job: load}, {job: rates}]")
			for range 3 {
				w.run(v1alpha1.Completed, "rates")
			}
			assert.Equal(w, "waiting for job load to complete a run", clean.Status.WaitingFor)
			w.run(v1alpha1.Completed, "load", "day="+day1)
			w.run(v1alpha1.Completed, "load", "day="+day2)
			assert.Len(w, w.drain("clean"), 1)
			w.run(v1alpha1.Completed, "rates")
			assert.Len(w, w.drain("clean"), 1)
		},
		"a job without days holds a day up while it works": func(w *world) {
			w.add("rates")
			w.add("report", byDay, "after: [{job: load}, {job: rates}]")
			w.run(v1alpha1.Completed, "rates")
			rates := w.run(v1alpha1.Started, "rates")
			w.run(v1alpha1.Completed, "load", "day="+day1)
			assert.Empty(w, w.created)
			w.work(rates, 1, v1alpha1.Completed)
			assert.Equal(w, []string{day1}, w.drain("report"))
			w.run(v1alpha1.Completed, "rates")
			assert.Len(w, w.created, 1)
		},
		"an invalid follower catches up when it is mended": func(w *world) {
			report := w.add("report", byDay, afterLoad, "concurrencyPolicy: Replace")
			w.run(v1alpha1.Completed, "load", "day="+day1)
			assert.Empty(w, w.created)
			report.Spec.ConcurrencyPolicy = ""
			w.settle()
			assert.Equal(w, []string{day1}, w.drain("report"))
		},
	})
}

func TestFollowingOnce(t *testing.T) {
	const day1, day2 = "2026-01-01", "2026-01-02"
	inWorlds(t, map[string]func(*world){
		"a look at the rejects neither hides a completion nor is one": func(w *world) {
			look := func(run *v1alpha1.BatchJobRun) {
				ledger := w.ledger(run)
				ledger.Spec.Execution.Rejects, ledger.Status.Standing, ledger.Status.Report.EndTime = true, v1alpha1.Completed, new(apiTime(w.now))
			}
			old := w.run(v1alpha1.Completed, "load", "day="+day1)
			w.pass(time.Hour)
			report := w.add("report", byDay, afterLoad)
			w.others = nil // Its reconciler is behind.
			look(w.run(v1alpha1.Completed, "load", "day="+day2))
			look(old)
			w.others = append(w.others, report)
			w.settle()
			assert.Equal(w, []string{"report day=" + day2}, w.created)
		},
		"a day that is loaded again is not followed again, though the follower has forgotten it": func(w *world) {
			report := w.add("report", byDay, afterLoad)
			w.run(v1alpha1.Completed, "load", "day="+day1)
			w.drain("report")
			w.drop(report)
			w.add("report", byDay, afterLoad)
			w.work(w.launch("again", onDay(day1), func(spec *v1alpha1.BatchJobRunSpec) { spec.InstanceKey = "2" }), 1, v1alpha1.Completed)
			assert.Len(w, w.created, 1)
		},
		"a value that the follower fills in or spells otherwise settles the debt": func(w *world) {
			w.add("sales", `parameters: [{name: batch}, {name: region, required: false}]`)
			report := w.add("report", `parameters: [{name: batch, type: int}, {name: region, default: eu}]`, "after: [{job: sales}]", "dueWithin: 1h")
			w.run(v1alpha1.Completed, "sales", "batch=007")
			require.Len(w, w.drain("report"), 1)
			w.pass(2 * time.Hour)
			w.expectLate(report, 0, "")
			assert.Len(w, w.created, 1)
		},
		"a day whose run finishes an earlier one gets another": func(w *world) {
			report := w.add("report", byDay, afterLoad, `state: [{name: mark, initial: a, next: "'b'"}]`, "dueWithin: 1h")
			w.run(v1alpha1.Completed, "load", "day="+day1)
			first := w.working("report")[0]
			w.work(first, 1, v1alpha1.Failed)
			w.run(v1alpha1.Completed, "load", "day="+day2)
			w.work(w.working("report")[0], 1, v1alpha1.Failed)
			w.pass(2 * time.Hour)
			w.expectLate(report, 2, "")
			w.edit(first, restart)
			assert.Equal(w, []string{day1, day2}, w.drain("report"))
			w.expectLate(report, 0, "")
		},
		"a completion is remembered for as long as it is owed": func(w *world) {
			w.add("rates", byDay, "history: {ledgerDays: 1}")
			w.add("report", byDay, "after: [{job: load}, {job: rates}]")
			w.run(v1alpha1.Completed, "rates", "day="+day1)
			w.run(v1alpha1.Completed, "rates", "day="+day2)
			w.runs = nil
			w.pass(72 * time.Hour)
			w.run(v1alpha1.Completed, "load", "day="+day1)
			assert.Equal(w, []string{day1}, w.drain("report"))
		},
		"a day that one job has given up is not late for ever": func(w *world) {
			w.add("rates", byDay)
			report := w.add("report", byDay, "after: [{job: load}, {job: rates}]", "dueWithin: 1h")
			w.run(v1alpha1.Completed, "rates", "day="+day1)
			load := w.run(v1alpha1.Failed, "load", "day="+day1)
			w.edit(load, abandon)
			w.pass(2 * time.Hour)
			w.expectLate(report, 0, "")
			w.work(w.launch("afresh", onDay(day1), func(spec *v1alpha1.BatchJobRunSpec) { spec.InstanceKey = "2" }), 1, v1alpha1.Completed)
			assert.Equal(w, []string{day1}, w.drain("report"))
		},
		"a region that was stopped before it began holds its day up": func(w *world) {
			w.add("sales", byRegion)
			w.add("report", byDay, "after: [{job: sales}]")
			eu, us := w.launch("eu", of("sales", "region=eu")), w.launch("us", of("sales", "region=us"))
			w.edit(us, suspend)
			w.work(eu, 1, v1alpha1.Completed)
			assert.Empty(w, w.created)
			w.edit(us, abandon)
			assert.Len(w, w.created, 1)
		},
		"a frequent job leaves nothing over for the next round": func(w *world) {
			w.add("rates", "history: {ledgers: 1}")
			w.add("clean", "after: [{job: load}, {job: rates}]")
			for range 4 {
				w.run(v1alpha1.Completed, "rates")
				w.runs, w.children, w.pods = nil, nil, nil
			}
			w.settle()
			assert.Len(w, w.ledgers, 1)
			w.run(v1alpha1.Completed, "load", "day="+day1)
			w.run(v1alpha1.Completed, "load", "day="+day2)
			assert.Len(w, w.drain("clean"), 1)
		},
	})
}

func TestWaitingForAnotherJob(t *testing.T) {
	const day1, day2 = "2026-01-01", "2026-01-02"
	inWorlds(t, map[string]func(*world){
		"a run names what it waits for, and holds up no other day": func(w *world) {
			w.add("report", byDay, afterLoad)
			run := w.launch("early", of("report", "day="+day1))
			w.expect(run, v1alpha1.Starting, "WaitingForJob", "waiting for job load to complete day="+day1+"; no run")
			load := w.run(v1alpha1.Failed, "load", "day="+day1)
			w.expect(run, v1alpha1.Starting, "WaitingForJob", "its run "+load.Name+" left that FAILED")
			w.run(v1alpha1.Completed, "load", "day="+day2)
			assert.Equal(w, []string{day2}, w.drain("report"))
			w.edit(load, restart)
			w.expect(run, v1alpha1.Starting, "WaitingForJob", "in its run "+load.Name)
			w.work(load, 1, v1alpha1.Completed)
			assert.Equal(w, []string{day1}, w.drain("report"))
			assert.Equal(w, []string{"report day=" + day2}, w.created)
		},
		"a day that waits costs the next its tick no more than its own": func(w *world) {
			report := w.add("report", byDay, afterLoad, `schedule: {cron: "0 */8 * * *"}`)
			w.pass(30 * time.Hour)
			assert.Equal(w, []string{"00:00:00", "00:00:00"}, w.fired)
			assert.EqualValues(w, 2, *report.Status.Waiting)
			w.run(v1alpha1.Completed, "load", "day=2027-01-01")
			assert.Equal(w, []string{"2027-01-01"}, w.drain("report"))
		},
		"nor does it under catchUp All": func(w *world) {
			w.add("report", byDay, afterLoad, `schedule: {cron: "0 */8 * * *", catchUp: All}`)
			w.pass(30 * time.Hour)
			w.run(v1alpha1.Completed, "load", "day=2027-01-01")
			assert.Equal(w, []string{"2027-01-01"}, w.drain("report"))
		},
		"two schedules without parameters keep their order each night": func(w *world) {
			const nightly = `schedule: {cron: "0 1 * * *"}`
			w.add("report", nightly, "after: [{job: rates}]")
			w.add("rates", nightly)
			for _, wait := range []time.Duration{91 * time.Minute, 24 * time.Hour} {
				w.pass(wait)
				assert.Empty(w, w.working("report"))
				require.Len(w, w.drain("rates"), 1)
				require.Len(w, w.drain("report"), 1)
			}
		},
		"so do those at the ends of a chain, when their ticks come together": func(w *world) {
			const nightly = `schedule: {cron: "0 1 * * *"}`
			w.add("rates", nightly)
			w.add("convert", "after: [{job: rates}]")
			w.run(v1alpha1.Completed, "rates")
			w.drain("convert")
			report := w.add("report", nightly, "after: [{job: convert}]")
			w.now = w.now.Add(2 * time.Hour)
			for range 10 {
				w.reconcileOne(report)
				for _, run := range w.records("report").runs {
					w.reconcile(run)
				}
			}
			w.settle()
			assert.Empty(w, w.working("report"))
			for _, job := range []string{"rates", "convert", "report"} {
				require.Len(w, w.drain(job), 1)
			}
		},
		"a run that was there before its job keeps no turn while it waits": func(w *world) {
			early := w.launch("early", of("report", "day="+day1))
			w.add("report", byDay, afterLoad)
			w.run(v1alpha1.Completed, "load", "day="+day2)
			assert.Equal(w, []string{day2}, w.drain("report"))
			w.run(v1alpha1.Completed, "load", "day="+day1)
			assert.True(w, atWork(early))
		},
		"history keeps the days that runs have yet to begin on": func(w *world) {
			w.job.Spec.History = &v1alpha1.History{Ledgers: new(int32(1))}
			w.add("report", byDay, afterLoad, `schedule: {cron: "@yearly"}`)
			days := []string{day1, day2, "2026-01-03", "2026-01-04"}
			for _, day := range days {
				w.launch("report-"+day, of("report", "day="+day))
			}
			for _, day := range days {
				load := w.run(v1alpha1.Completed, "load", "day="+day)
				w.runs = slices.DeleteFunc(w.runs, func(run *v1alpha1.BatchJobRun) bool { return run == load })
			}
			assert.Equal(w, days, w.drain("report"))
			assert.Len(w, w.records("load").ledgers, 1)
		},
		"a copy of a follower's run, for another day, waits for that day": func(w *world) {
			w.add("report", byDay, afterLoad)
			w.run(v1alpha1.Completed, "load", "day="+day1)
			copied := &v1alpha1.BatchJobRun{}
			copied.Name, copied.UID, copied.Annotations = "copy", "copy", w.working("report")[0].Annotations
			w.drain("report")
			w.runs = append(w.runs, copied)
			w.edit(copied, of("report", "day="+day2))
			w.expect(copied, v1alpha1.Starting, "WaitingForJob", "day="+day2)
		},
		"a rehearsal does not wait": func(w *world) {
			w.add("report", byDay, afterLoad)
			assert.True(w, atWork(w.launch("try", of("report"), func(spec *v1alpha1.BatchJobRunSpec) { spec.DryRun = &v1alpha1.DryRun{} })))
		},
		"a cycle is refused, and its run starts once it is broken": func(w *world) {
			w.add("report", byDay, afterLoad)
			send := w.add("send", byDay, "after: [{job: report}]")
			w.job.Spec.After = []v1alpha1.Dependency{{Job: "send"}}
			run := w.launch("a")
			w.expect(run, v1alpha1.Failed, "InvalidJob", "spec.after[0].job: a job cannot follow itself: load follows send follows report follows load")
			assert.True(w, meta.IsStatusConditionTrue(send.Status.Conditions, v1alpha1.ConditionStalled))
			w.job.Spec.After = nil
			w.settle()
			assert.True(w, atWork(run))
		},
	})
}

func TestDependenciesAreChecked(t *testing.T) {
	stories := map[string]func(*world){}
	for spec, want := range map[string]string{
		`parameters: [{name: day, type: timestamp}]`:                  "day is a timestamp here and a date in load",
		`parameters: [{name: date, type: date}]`:                      "no job in spec.after has an identifying parameter date",
		`parameters: [{name: date, default: "$(run.date)"}]`:          "spec.parameters[0].default: a job without a schedule has run.date in UTC",
		`parameters: [{name: day}], concurrencyPolicy: Replace`:       "use Forbid or Allow",
		`parameters: [{name: day}, {name: at, default: $(run.time)}]`: "the definition is valid",
		byDay: "the definition is valid",
	} {
		stories[spec] = func(w *world) {
			w.job.Spec.Schedule = &v1alpha1.Schedule{Cron: "@daily", TimeZone: "Europe/Berlin"}
			assert.Contains(w, meta.FindStatusCondition(w.add("report", afterLoad, spec).Status.Conditions, "Ready").Message, want)
		}
	}
	inWorlds(t, stories)
}
