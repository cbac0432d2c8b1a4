package clustersource

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/cluster"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/web"
	"github.com/tranche-dev/tranche/internal/web/page"
	"github.com/tranche-dev/tranche/runner"
)

// found is what an id stands for. It has a ledger, a run or both.
type found struct {
	*cluster.Client
	ledger *v1alpha1.BatchLedger
	// named is the run that the id names, and holder the one that worked on the ledger last.
	named, holder *v1alpha1.BatchJobRun
}

// optional turns an object that is gone, or that the user may not see, into nil.
func optional[T any](object *T, err error) (*T, error) {
	switch {
	case apierrors.IsNotFound(err) || apierrors.IsForbidden(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return object, nil
}

func (s *Source) find(ctx context.Context, job page.Ref, id string) (f found, err error) {
	f.Client = s.client.In(job.Namespace)
	named, missing := f.Run(ctx, id)
	if f.named, err = optional(named, missing); err != nil {
		return f, err
	}
	if f.named != nil && f.named.Spec.JobName != job.Job {
		f.named = nil
	}
	instance := id
	if f.named != nil {
		instance = f.named.Status.Instance
	} else if known := s.instanceOf(ctx, job, id); known != "" {
		instance = known
	}
	if instance != "" && (f.named == nil || f.named.Spec.DryRun == nil) {
		f.ledger, err = optional(f.LedgerNamed(ctx, job.Job+"-"+instance))
	}
	if f.ledger != nil && f.ledger.Spec.JobName != job.Job { // Another job's name begins with this one's.
		f.ledger = nil
	}
	switch {
	case err != nil:
	case f.ledger != nil && f.named != nil && f.named.Name == f.ledger.Spec.Holder.Name:
		f.holder = f.named
	case f.ledger != nil:
		f.holder, err = optional(f.Run(ctx, f.ledger.Spec.Holder.Name))
	case apierrors.IsForbidden(missing):
		err = missing
	case f.named == nil:
		err = fmt.Errorf("run %s of %s: %w", id, job.Job, web.ErrNotFound)
	}
	return f, err
}

// mirrored returns what the mirrors have so far of a namespace. It only adds to what is read afresh, so it never fails.
func (s *Source) mirrored(ctx context.Context, namespace string) (runs []runFacts, ledgers []ledgerFacts) {
	scopes, _ := s.visible(ctx, namespace)
	if in := cmp.Or(scopes[""], scopes[namespace]); in != nil {
		runs, ledgers, _, _ = in.facts(ctx)
	}
	return runs, ledgers
}

// instanceOf keeps the address of a run working after history has pruned it.
func (s *Source) instanceOf(ctx context.Context, job page.Ref, run string) string {
	_, ledgers := s.mirrored(ctx, job.Namespace)
	for _, l := range ledgers {
		if l.job == job && !l.rehearsal && (l.entry.Run == run || l.holder == run) {
			return l.entry.ID
		}
	}
	return ""
}

// runsOf returns the runs that have worked on the instance, oldest first.
func (s *Source) runsOf(ctx context.Context, job page.Ref, f found) []runFacts {
	byName := map[string]runFacts{}
	if f.ledger != nil {
		runs, _ := s.mirrored(ctx, job.Namespace)
		for _, r := range runs {
			if r.job == job && r.instance == f.ledger.Spec.Instance && r.purpose != "dry run" {
				byName[r.entry.Run] = r
			}
		}
	}
	for _, run := range []*v1alpha1.BatchJobRun{f.named, f.holder} {
		if run != nil {
			byName[run.Name] = factsOfRun(run)
		}
	}
	maps.DeleteFunc(byName, func(_ string, r runFacts) bool { return r.purpose == "rejects" })
	return slices.SortedFunc(maps.Values(byName), func(a, b runFacts) int {
		return cmp.Or(a.created.Compare(b.created), cmp.Compare(a.entry.Run, b.entry.Run))
	})
}

// Run implements [web.Source].
func (s *Source) Run(ctx context.Context, ref page.Ref, id, request string) (_ *page.Run, err error) {
	// The request comes first: if it has ended, the ledger that is read afterwards shows that.
	asked, askedErr := optional(s.client.In(ref.Namespace).Run(ctx, cmp.Or(request, id)))
	f, err := s.find(ctx, ref, id)
	if err := cmp.Or(askedErr, err); err != nil {
		return nil, err
	}
	job, jobErr := optional(f.Job(ctx, ref.Job))
	rights, err := s.Rights(ctx, ref)
	if err := cmp.Or(jobErr, err); err != nil {
		return nil, err
	}
	run := &page.Run{}
	for _, r := range s.runsOf(ctx, ref, f) {
		run.Attempts = append(run.Attempts, r.attempts...)
	}
	if f.ledger == nil {
		run.Entry, run.Report, run.Rehearsal = factsOfRun(f.named).entry, f.named.Status.Report, f.named.Spec.DryRun != nil
	} else if job, err = f.describeInstance(ctx, run, job); err != nil {
		return nil, err
	}
	if own := cmp.Or(f.holder, f.named); own != nil && !own.Spec.Corrects() {
		run.LaunchedBy = own.Status.LaunchedBy
		if late := meta.FindStatusCondition(own.Status.Conditions, v1alpha1.ConditionLate); late != nil {
			run.Late = late.Message
		}
		if next := own.Status.NextRestartTime; next != nil {
			run.NextRestart = next.Time
		}
	}
	if asked != nil && asked.Status.ObservedGeneration != asked.Generation {
		asked.Status.Report = v1alpha1.Report{}
	}
	if asked != nil {
		run.Request = page.NewRequest(asked.Name, asked.Spec.Purpose, &asked.Status.Report)
	}
	run.Finish(job, rights)
	return run, nil
}

// describeInstance returns the job as the latest execution had it.
func (f found) describeInstance(ctx context.Context, run *page.Run, job *v1alpha1.BatchJob) (*v1alpha1.BatchJob, error) {
	execution := &f.ledger.Spec.Execution
	run.Entry, run.Report = describe(f.ledger)
	if f.holder != nil && f.holder.Spec.Runs() {
		factsOfRun(f.holder).explain(&run.Entry)
		if run.Result == page.Running && f.holder.Status.BatchStatus == run.Report.BatchStatus && len(f.ledger.Status.PodWork) > 0 {
			run.Report = f.holder.Status.Report // It counts the work of the other pods too.
		}
	}
	if last := len(run.Attempts) - 1; last < 0 && !run.Started.IsZero() { // History has pruned its runs.
		run.Attempts = []page.Attempt{{Label: "latest execution", Result: run.Result, Started: run.Started, Ended: run.Ended}}
	} else if last >= 0 && execution.Pod.Number > 1 && run.Attempts[last].Recoveries > 0 {
		attempt := &run.Attempts[last]
		attempt.Recovered, attempt.Reason = execution.Pod.NotBefore.Time, cmp.Or(attempt.Reason, execution.Pod.Cause)
	}
	var frozen definition.Definition
	if json.Unmarshal(execution.Definition.Raw, &frozen) == nil && len(frozen.Job.Spec.Steps) > 0 {
		job = &frozen.Job
	}
	var own runner.Instance
	_ = json.Unmarshal([]byte(f.ledger.Status.State), &own) // It is empty until a pod has begun.
	run.Parts = page.PartsOf(&own)
	if len(f.ledger.Status.PodWork) == 0 {
		return job, nil
	}
	ledgers, err := f.PartsOf(ctx, f.ledger)
	for _, work := range f.ledger.Status.PodWork {
		if at := slices.IndexFunc(run.Parts, func(p page.Parts) bool { return p.Step == work.Step }); at >= 0 {
			run.Parts[at] = partsInPods(work, ledgers)
		}
	}
	return job, err
}

func partsInPods(work v1alpha1.PodWork, ledgers []v1alpha1.BatchLedger) page.Parts {
	parts, reports := page.Parts{Step: work.Step, All: int(work.Parts)}, map[string]*v1alpha1.Report{}
	for i := range ledgers {
		reports[ledgers[i].Name] = &ledgers[i].Status.Report
	}
	for index := range parts.All {
		report := reports[v1alpha1.PartLedgerName(work.ID, index)]
		if report == nil || report.Counts == nil {
			continue
		}
		part := page.Part{Index: index, Read: report.Counts.Read}
		if part.Percent, _ = v1alpha1.Percent(report.Progress); report.BatchStatus == v1alpha1.Completed {
			part.Percent, parts.Completed = 100, parts.Completed+1
		}
		parts.Begun = append(parts.Begun, part)
	}
	return parts
}

// Logs implements [web.Source]. That of a rehearsal which has ended is its findings.
func (s *Source) Logs(ctx context.Context, job page.Ref, id string) (logs []page.Log, _ error) {
	const mostRuns, mostPods, mostLines = 5, 8, 500
	f, err := s.find(ctx, job, id)
	if err != nil {
		return nil, err
	}
	var findings strings.Builder
	if run := f.named; run != nil && run.Spec.DryRun != nil && cluster.Finished(run) && f.Answer(ctx, id, io.Discard, &findings) == nil {
		return []page.Log{{Source: "findings", Text: findings.String()}}, nil
	}
	runs := s.runsOf(ctx, job, f)
	for _, run := range runs[max(0, len(runs)-mostRuns):] {
		pods, err := f.Pods(ctx, run.entry.Run)
		if err != nil {
			return nil, err
		}
		for _, pod := range pods[max(0, len(pods)-mostPods):] {
			if !isRunner(&pod) {
				note := "This is a step's own container, whose output may hold secrets. To see it: tranche logs " + run.entry.Run + " -n " + job.Namespace
				logs = append(logs, page.Log{Source: "pod " + pod.Name, Text: note})
				continue
			}
			switch text, err := f.Tail(ctx, &pod, mostLines); {
			case errors.Is(err, cluster.ErrNoLog):
			case err != nil:
				return nil, err
			default:
				logs = append(logs, page.Log{Source: "pod " + pod.Name, Text: text})
			}
		}
	}
	return logs, nil
}

// isRunner reports whether a pod's log is written by Tranche, which masks secrets.
func isRunner(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Containers[0].Args, func(arg string) bool { return strings.HasPrefix(arg, "--ledger=") })
}
