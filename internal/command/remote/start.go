package remote

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/launch"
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

func (r *remote) request(ctx context.Context, flags *launchFlags) (launch.Request, error) {
	given, err := base.Pairs("-p", flags.parameters)
	if err != nil {
		return launch.Request{}, err
	}
	job, err := r.Job(ctx, r.name)
	return launch.Request{Job: job, Parameters: given, InstanceKey: flags.instanceKey, Now: r.Now()}, err
}

// asFlags makes the mistakes in parameters name the flags that gave them.
func asFlags(err error) error {
	if problems, ok := errors.AsType[definition.Problems](err); ok {
		for i := range problems {
			problems[i].Field = strings.Replace(problems[i].Field, "spec.parameters.", "-p ", 1)
		}
	}
	return err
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
		request, err := r.request(ctx, &flags)
		if err != nil {
			return err
		}
		if limit != 0 && (limit < 0 || !dryRun) {
			return errors.New("--limit takes a number of records, and goes with --dry-run")
		}
		var rehearsal *v1alpha1.DryRun
		if dryRun {
			rehearsal, r.wait = &v1alpha1.DryRun{Limit: limit}, r.wait || !cmd.Flags().Changed("wait")
		}
		planned, err := request.One(name, rehearsal)
		if err != nil {
			return asFlags(err)
		}
		if err := r.Create(ctx, planned.Run); err != nil {
			return err
		}
		return r.printResult(ctx, planned.Run.Name)
	}).addWaitFlags(cmd)
	flags.add(cmd)
	cmd.Flags().StringVar(&name, "name", "", "the run's name; by default the job's with a random ending")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "rehearse the job, change nothing, and wait for the findings")
	cmd.Flags().Int64Var(&limit, "limit", 0, "the most `records` that each step of a dry run reads")
	return cmd
}
