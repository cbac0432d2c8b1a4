package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/cluster"
	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/view"
)

// LocalInstances returns those that a state directory remembers, of one job or of all.
type LocalInstances func(dir, job string) ([]view.Instance, error)

func statusCommand(a *base.App, local LocalInstances) *cobra.Command {
	var state string
	cmd := &cobra.Command{Use: "status [JOB]", Short: "List instances with their results, and what to do next; with --state, those of tranche run"}
	r := newRemote(a, cmd, "batchjobs", func(ctx context.Context, r *remote) error {
		all, err := r.instances(ctx)
		if err != nil {
			return err
		}
		return r.printInstances(all)
	})
	onCluster := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		args = append(args, "")
		if args[0] != "" && !base.Name.MatchString(args[0]) {
			return fmt.Errorf("%q is not the name of a job", args[0])
		}
		if state == "" {
			return onCluster(cmd, args)
		}
		all, err := local(state, args[0])
		if err != nil {
			return err
		}
		return r.printInstances(all)
	}
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.Flags().StringVar(&state, "state", "", "the `directory` that remembers the runs of this machine, by default .tranche for tranche run")
	cmd.Flags().VarP(&r.output, "output", "o", "print a table, or a list in JSON")
	return cmd
}

func (r *remote) instances(ctx context.Context) (all []view.Instance, _ error) {
	ledgers, err := r.Ledgers(ctx, r.name)
	if err == nil && len(ledgers) == 0 && r.name != "" {
		_, err = r.Job(ctx, r.name)
	}
	keeping := map[string]bool{}
	for i := range ledgers {
		instance := cluster.Describe(&ledgers[i])
		if _, known := keeping[instance.Job]; !known {
			keeping[instance.Job] = r.keepsRejects(ctx, instance.Job)
		}
		commands := r.commands(instance.Instance, instance.Job, instance.Instance, instance.Parameters, keeping[instance.Job])
		commands.Watch = r.command("watch", ledgers[i].Spec.Holder.Name)
		if instance.BatchStatus != v1alpha1.Abandoned {
			instance.Next = commands.Advise(&instance.Report, v1alpha1.Purpose{})
		}
		all = append(all, instance)
	}
	return all, err
}

func (r *remote) printInstances(all []view.Instance) error {
	view.SortInstances(all)
	if r.output.Value == "json" {
		encoder := json.NewEncoder(r.Stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(append([]view.Instance{}, all...))
	}
	if len(all) == 0 {
		fmt.Fprintln(r.Stderr, "No instance has run.")
		return nil
	}
	_, err := io.WriteString(r.Stdout, view.Instances(all))
	return err
}

// command spells one that reaches the same cluster and namespace as this one.
func (r *remote) command(words ...string) string {
	return r.Program + " " + view.ShellWords(append(words, r.where...)...)
}

// commands are those that work on an instance, which name stands for.
func (r *remote) commands(name, job, id string, parameters map[string]string, keepsRejects bool) view.Commands {
	anew := []string{"start", job, "--instance-key", "after-" + id[:min(len(id), 8)]}
	for _, parameter := range slices.Sorted(maps.Keys(parameters)) {
		anew = append(anew, "-p", parameter+"="+parameters[parameter])
	}
	restart := r.command("restart", name)
	commands := view.Commands{Again: restart, Resume: restart, Anew: r.command(anew...), Resuming: "restart it"}
	if keepsRejects {
		commands.Rejects = r.command("rejects", name)
	}
	return commands
}

func (r *remote) keepsRejects(ctx context.Context, name string) bool {
	job, err := r.Job(ctx, name)
	return err == nil && definition.KeepsRejects(&job.Spec)
}
