package remote

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/cluster"
	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/launch"
	"github.com/tranche-dev/tranche/internal/view"
)

type backfill struct {
	launchFlags
	span   launch.Span
	dryRun bool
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
	flags.StringVar(&b.span.From, "from", "", "the first day or `time`, in the schedule's zone")
	flags.StringVar(&b.span.To, "to", "", "the last day or `time`; by default now")
	flags.StringVar(&b.span.Cron, "cron", "", "take the ticks from this `expression` instead")
	flags.BoolVar(&b.dryRun, "dry-run", false, "list the runs, and create none")
	flags.BoolVarP(&r.wait, "wait", "w", false, "wait for all the runs, and exit 1 unless each completes")
	_ = cmd.MarkFlagRequired("from") // It is defined above.
	return cmd
}

func (b *backfill) run(ctx context.Context, r *remote) error {
	request, err := r.request(ctx, &b.launchFlags)
	if err != nil {
		return err
	}
	planned, err := request.Backfill(b.span)
	if err != nil {
		return asFlags(err)
	}
	var runs []*v1alpha1.BatchJobRun
	for _, p := range planned {
		runs = append(runs, p.Run)
	}
	var before *v1alpha1.BatchJobRunList
	if r.wait {
		if before, err = r.RunsOf(ctx, r.name); err != nil {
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
		fmt.Fprintf(r.Stdout, "%s  %s  %s\n", run.Name, view.Printable(view.Identity(planned[i].Parameters)), outcome)
	}
	if !r.wait || b.dryRun {
		return nil
	}
	return r.awaitAll(ctx, before, runs)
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
