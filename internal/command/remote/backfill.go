package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/cluster"
	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner/schedule"
)

const maxBackfilled = 1000

type backfill struct {
	launchFlags
	from, to, cron string
	dryRun         bool
}

func backfillCommand(a *base.App) *cobra.Command {
	b := &backfill{}
	cmd := &cobra.Command{
		Use:   "backfill JOB --from TIME [--to TIME]",
		Short: "Create a run for each past tick of a job's schedule",
		Long: `Create a run for each past tick of a job's schedule, or for each day if it has none.

Each run sees its tick as run.time and run.date. Instances that have completed are
not done again, so the command can be repeated.`,
		Example: "  tranche backfill load-trades --from 2026-12-01 --to 2026-12-24 --wait",
	}
	r := newRemote(a, cmd, "batchjobs", b.run)
	b.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&b.from, "from", "", "the first day or `time`, in the schedule's zone")
	flags.StringVar(&b.to, "to", "", "the last day or `time`; by default now")
	flags.StringVar(&b.cron, "cron", "", "take the ticks from this `expression` instead")
	flags.BoolVar(&b.dryRun, "dry-run", false, "list the runs, and create none")
	flags.BoolVarP(&r.wait, "wait", "w", false, "wait for all the runs, and exit 1 unless each completes")
	_ = cmd.MarkFlagRequired("from") // It is defined above.
	return cmd
}

func (b *backfill) run(ctx context.Context, r *remote) error {
	job, draft, err := r.draft(ctx, &b.launchFlags)
	if err != nil {
		return err
	}
	ticks, err := b.ticks(job, r.Now())
	if err != nil {
		return err
	}
	// All are checked before any is created.
	var runs []*v1alpha1.BatchJobRun
	var labels []string
	seen := map[string]bool{}
	for _, tick := range ticks {
		run := draft.DeepCopy()
		run.Name, run.Spec.ScheduledTime = b.runName(job.Name, tick), new(metav1.NewTime(tick))
		parameters, err := r.resolve(job, run)
		if err != nil {
			return err
		}
		// A failed instance of such a job is taken up by the next run, whose own tick would be passed over.
		if !parameters.Identify() {
			return fmt.Errorf("job %s has no identifying parameter to tell one tick's work from another's; "+
				"declare one, such as {name: day, type: date, default: \"$(run.date)\"}", job.Name)
		}
		if instance := view.Identity(parameters); !seen[instance] {
			seen[instance], runs, labels = true, append(runs, run), append(labels, instance)
		}
	}
	if job.Spec.ConcurrencyPolicy == v1alpha1.Replace && len(runs) > 1 {
		return fmt.Errorf("job %s has concurrencyPolicy Replace, so each run would stop the one before; set Forbid for the backfill", job.Name)
	}
	var before *v1alpha1.BatchJobRunList
	if r.wait {
		if before, err = r.RunsOf(ctx, job.Name); err != nil {
			return err
		}
	}
	for i, run := range runs {
		outcome := "would be created"
		if !b.dryRun {
			outcome, err = "created", r.Create(ctx, run)
		}
		if apierrors.IsAlreadyExists(err) {
			outcome = "exists"
		} else if err != nil {
			return err
		}
		fmt.Fprintf(r.Stdout, "%s  %s  %s\n", run.Name, view.Printable(labels[i]), outcome)
	}
	if !r.wait || b.dryRun {
		return nil
	}
	return r.awaitAll(ctx, before, runs)
}

// runName is the schedule's own, so that no tick has two runs, unless the flags ask for other work.
func (b *backfill) runName(job string, tick time.Time) string {
	if b.instanceKey == "" && len(b.parameters) == 0 {
		return schedule.RunName(job, tick)
	}
	const room = 52 - len("-00000000")
	variant := crc32.ChecksumIEEE(fmt.Appendf(nil, "%q%q%q", job, b.instanceKey, slices.Sorted(slices.Values(b.parameters))))
	return fmt.Sprintf("%s-%08x", schedule.RunName(strings.TrimRight(job[:min(len(job), room)], ".-"), tick), variant)
}

func (b *backfill) ticks(job *v1alpha1.BatchJob, now time.Time) (ticks []time.Time, err error) {
	spec := ptr.Deref(job.Spec.Schedule, v1alpha1.Schedule{Cron: "@daily"})
	spec.Cron = cmp.Or(b.cron, spec.Cron)
	series, err := definition.Schedule(&spec)
	if err != nil {
		return nil, err
	}
	zone := series.Next(now).Location()
	from, _, fromErr := base.ParseSpan("--from", b.from, zone)
	_, to, toErr := base.ParseSpan("--to", cmp.Or(b.to, now.Format(time.RFC3339)), zone)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, err
	}
	// A tick that is yet to come belongs to the schedule.
	for tick := series.Next(from.Add(-time.Second)); !tick.After(to) && !tick.After(now); tick = series.Next(tick) {
		ticks = append(ticks, tick)
		if len(ticks) > maxBackfilled {
			return nil, fmt.Errorf("that is more than %d ticks; end with --to %s, and go on from there",
				maxBackfilled, ticks[maxBackfilled-1].Format(time.RFC3339))
		}
	}
	if len(ticks) == 0 {
		return nil, fmt.Errorf("%q has no past tick from %s to %s", spec.Cron, from.Format(time.RFC3339), to.Format(time.RFC3339))
	}
	return ticks, nil
}

// awaitAll prints each run's ending, in the order of the runs.
func (r *remote) awaitAll(ctx context.Context, before *v1alpha1.BatchJobRunList, runs []*v1alpha1.BatchJobRun) error {
	latest, progress := map[string]*v1alpha1.BatchJobRun{}, r.newProgress()
	defer progress.clear()
	var result error
	err := r.FollowJob(ctx, before, runs, func(changed *v1alpha1.BatchJobRun) bool {
		latest[changed.Name] = changed
		for ; len(runs) > 0; runs = runs[1:] {
			switch run := latest[runs[0].Name]; {
			case run == nil:
				return false
			case cluster.Finished(run):
				progress.clear()
				fmt.Fprintln(r.Stdout, endingLine(run))
				if run.Status.BatchStatus != v1alpha1.Completed {
					result = base.ExitFailed
				}
			case run.DeletionTimestamp != nil:
				result = fmt.Errorf("run %s was deleted before its ending was seen; tranche status %s says how its instance stands", run.Name, r.name)
				return true
			default:
				progress.show(run)
				return false
			}
		}
		return true
	})
	return cmp.Or(err, result)
}

func endingLine(run *v1alpha1.BatchJobRun) string {
	line := run.Name + "  " + view.Ending(run.Status.BatchStatus, run.Status.ExitStatus)
	if failure := run.Status.Failure; failure != nil {
		line += "  " + view.Printable(failure.Message)
	}
	return line
}
