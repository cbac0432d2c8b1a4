package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/runner"
)

// launchFlags are what start and backfill put in a run's spec.
type launchFlags struct {
	parameters  []string
	instanceKey string
}

func (f *launchFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.parameters, "parameter", "p", nil, "a parameter, as `name=value`; repeatable")
	cmd.Flags().StringVar(&f.instanceKey, "instance-key", "", "make a new instance of the same parameters, named by `key`")
}

// draft returns a job, and a run of it that lacks only a name.
func (r *remote) draft(ctx context.Context, flags *launchFlags) (*v1alpha1.BatchJob, *v1alpha1.BatchJobRun, error) {
	given, err := base.Pairs("-p", flags.parameters)
	if err != nil {
		return nil, nil, err
	}
	job, err := r.Job(ctx, r.name)
	return job, &v1alpha1.BatchJobRun{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.LabelJob: r.name}},
		Spec:       v1alpha1.BatchJobRunSpec{JobName: r.name, Parameters: given, InstanceKey: flags.instanceKey},
	}, err
}

// resolve returns a run's parameters. It refuses what the operator would, so that no failed run need be left behind.
func (r *remote) resolve(job *v1alpha1.BatchJob, run *v1alpha1.BatchJobRun) (runner.Parameters, error) {
	stalled := meta.FindStatusCondition(job.Status.Conditions, v1alpha1.ConditionStalled)
	if stalled != nil && stalled.ObservedGeneration == job.Generation {
		return nil, fmt.Errorf("BatchJob %s is invalid: %s", job.Name, stalled.Message)
	}
	at := ptr.Deref(run.Spec.ScheduledTime, metav1.NewTime(r.Now()))
	parameters, err := definition.Parameters(job, run.Spec.Parameters, definition.Run{Name: run.Name, Namespace: r.namespace, Time: at.UTC()})
	if problems, ok := errors.AsType[definition.Problems](err); ok {
		for i := range problems {
			problems[i].Field = strings.Replace(problems[i].Field, "spec.parameters.", "-p ", 1)
		}
	}
	return parameters, err
}

func startCommand(a *base.App) *cobra.Command {
	var flags launchFlags
	var name string
	var dryRun bool
	var limit int64
	cmd := &cobra.Command{
		Use:     "start JOB",
		Short:   "Create a run of a BatchJob, and print its name",
		Example: "  tranche start load-trades -p day=2026-12-30 --wait",
	}
	newRemote(a, cmd, "batchjobs", func(ctx context.Context, r *remote) error {
		job, run, err := r.draft(ctx, &flags)
		if err != nil {
			return err
		}
		run.Name = cmp.Or(name, job.Name+"-"+rand.String(5))
		if limit != 0 && (limit < 0 || !dryRun) {
			return errors.New("--limit takes a number of records, and goes with --dry-run")
		}
		if dryRun {
			run.Spec.DryRun, r.wait = &v1alpha1.DryRun{Limit: limit}, r.wait || !cmd.Flags().Changed("wait")
		}
		if _, err := r.resolve(job, run); err != nil {
			return err
		}
		if err := r.Create(ctx, run); err != nil {
			return err
		}
		return r.printResult(ctx, run.Name)
	}).addWaitFlags(cmd)
	flags.add(cmd)
	cmd.Flags().StringVar(&name, "name", "", "the run's name; by default the job's with a random ending")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "rehearse the job, change nothing, and wait for the findings")
	cmd.Flags().Int64Var(&limit, "limit", 0, "the most `records` that each step of a dry run reads")
	return cmd
}
