package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/bench/harness"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/load"
	"github.com/tranche-dev/tranche/internal/localstate"
	"github.com/tranche-dev/tranche/internal/testenv/apiserver"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner"
)

const (
	jobs      = 20
	namespace = "local"
	manifest  = `---
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: load-%d}
spec:
  schedule: {cron: "0 0 * * *"}
  history: {ledgers: 1000, ledgerDays: 1000}
  parameters: [{name: day, type: date, default: "$(run.date)"}]
  connections: [{name: db, url: "sqlite:bench.db"}]
  steps:
    - name: load
      reader: {csv: {path: in.csv, fields: [{name: id, type: int}, {name: amount, type: decimal}]}}
      writers: [{sql: {connection: db, table: payments, create: true, loadId: load_id}}]
      skip: {limit: 100, rejects: {path: "rejects-$(params.day).jsonl"}}
    - {name: tidy, sql: {connection: db, statements: [{text: ANALYZE}]}}
`
)

// history is one real run, and copies of its record for the other days and jobs.
type history struct {
	record runner.Instance
	jobs   []*load.Job
	runs   []pastRun
}

type pastRun struct {
	localstate.Target
	job *v1alpha1.BatchJob
}

func (b *bench) makeHistory(ctx context.Context) (h history, _ error) {
	log.Printf("writing %d runs to a state directory", b.runs)
	var manifests strings.Builder
	for i := range jobs {
		fmt.Fprintf(&manifests, manifest, i)
	}
	input, today := "id,amount\n"+strings.Repeat(strings.Repeat("1,2.50\n", 19)+"2,bad\n", 50), time.Now().UTC().Truncate(24*time.Hour)
	first := exec.CommandContext(ctx, b.program, "run", "load-0", "-f", "jobs.yaml", "--scheduled-time", today.Format(time.RFC3339))
	first.Dir = b.dir.Root
	if err := errors.Join(os.WriteFile(b.dir.Path("jobs.yaml"), []byte(manifests.String()), 0o600), os.WriteFile(b.dir.Path("in.csv"), []byte(input), 0o600)); err != nil {
		return h, err
	}
	_, runErr := harness.Output(first)
	ran, err := localstate.List(b.dir.Path(".tranche"), "")
	set, problems := load.Files([]string{b.dir.Path("jobs.yaml")}, nil)
	if err := errors.Join(runErr, err, problems.Err()); err != nil {
		return h, err
	}
	h.record, h.jobs = ran[0].Instance, set.Jobs()
	for i := range b.runs {
		job := &h.jobs[i%jobs].Value
		request := &localstate.Request{Job: job, Namespace: namespace, Command: ran[0].Command}
		request.Resolve = func(given map[string]string, run definition.Run) (runner.Parameters, error) {
			return definition.Parameters(job, given, run)
		}
		target, err := request.Fresh(today.AddDate(0, 0, -i/jobs))
		if err == nil && i > 0 {
			err = h.save(ctx, request, target, b.dir.Path(".tranche"))
		}
		if err != nil {
			return h, err
		}
		h.runs = append(h.runs, pastRun{target, job})
	}
	return h, nil
}

// recordAt is the real run's, as if that had begun at another time.
func (h history) recordAt(start time.Time) runner.Instance {
	record := h.record
	record.Started, record.Ended = start, start.Add(record.Ended.Sub(record.Started))
	return record
}

// save works in an empty directory and then moves the ledger, since a launch reads all those of its job.
func (h history) save(ctx context.Context, request *localstate.Request, target localstate.Target, root string) error {
	empty := root + "-empty"
	state, err := request.Open(empty, target, nil)
	if err != nil {
		return err
	}
	launch, err := state.Begin()
	if err == nil {
		err = errors.Join(launch.Ledger.Save(ctx, h.recordAt(target.Run.Time)), state.Release(h.record))
	}
	name := filepath.Join(namespace, request.Job.Name, "instance-"+target.Instance+".json")
	return errors.Join(err, state.Close(), os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700),
		os.Rename(filepath.Join(empty, name), filepath.Join(root, name)), os.RemoveAll(empty))
}

// store gives an API server the jobs, and a run and a ledger for each day.
func (h history) store(ctx context.Context, server apiserver.Server) error {
	log.Printf("writing %d runs and their ledgers to an API server", len(h.runs))
	err := server.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
	for _, job := range h.jobs {
		job.Value.Namespace = namespace
		err = errors.Join(err, server.Create(ctx, job.Value.DeepCopy()))
	}
	storing, ctx := errgroup.WithContext(ctx)
	storing.SetLimit(8)
	for _, past := range h.runs {
		storing.Go(func() error { return h.storeRun(ctx, server, past) })
	}
	return errors.Join(err, storing.Wait())
}

func (h history) storeRun(ctx context.Context, server apiserver.Server, past pastRun) error {
	record, at, job := h.recordAt(past.Run.Time), metav1.NewTime(past.Run.Time), past.job.Name
	meta := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{v1alpha1.LabelJob: job}}
	}
	frozen, frozenErr := json.Marshal(definition.Definition{Job: *past.job})
	state, err := json.Marshal(record)
	run := &v1alpha1.BatchJobRun{
		ObjectMeta: meta(past.Run.Name), Spec: v1alpha1.BatchJobRunSpec{JobName: job, ScheduledTime: &at},
		Status: view.Status(past.Instance, past.Parameters, &record),
	}
	run.Status.ObservedGeneration = 1
	run.Status.Executions = []v1alpha1.ExecutionStatus{{Number: 1, Attempts: 1, BatchStatus: v1alpha1.Completed, StartTime: at, EndTime: run.Status.EndTime}}
	ledger := &v1alpha1.BatchLedger{
		ObjectMeta: meta(job + "-" + past.Instance),
		Spec: v1alpha1.BatchLedgerSpec{
			Format: v1alpha1.RunFormat, JobName: job, Instance: past.Instance, Executions: 1, Attempt: 1,
			Origin: v1alpha1.Origin{Name: run.Name, Time: at, Scheduled: true}, Holder: v1alpha1.Holder{Name: run.Name},
			Execution: v1alpha1.Execution{
				Token: record.Token, Definition: runtime.RawExtension{Raw: frozen}, StartTime: at, Pod: v1alpha1.PodAttempt{Number: 1, NotBefore: at},
				Parameters: []v1alpha1.ParameterValue{{Name: "day", Type: "date", Value: past.Parameters[0].Value}},
			},
		},
		Status: v1alpha1.BatchLedgerStatus{Format: v1alpha1.RunFormat, Attempt: 1, Token: record.Token, Report: run.Status.Report, State: string(state)},
	}
	return errors.Join(frozenErr, err, withStatus(ctx, server, run), withStatus(ctx, server, ledger))
}

func withStatus(ctx context.Context, server apiserver.Server, object client.Object) error {
	created := object.DeepCopyObject().(client.Object)
	if err := server.Create(ctx, created); err != nil {
		return err
	}
	object.SetResourceVersion(created.GetResourceVersion())
	return server.Status().Update(ctx, object)
}
