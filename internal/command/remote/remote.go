// Package remote holds the commands that work on a cluster.
package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tranche-dev/tranche/internal/cluster"
	"github.com/tranche-dev/tranche/internal/command/base"
)

// Commands returns the commands.
func Commands(a *base.App, local LocalInstances) []*cobra.Command {
	return []*cobra.Command{
		startCommand(a), backfillCommand(a), watchCommand(a), logsCommand(a), restartCommand(a),
		haltCommand(a, "stop RUN", "Stop a run at its next commit; restart resumes it",
			func(ctx context.Context, r *remote) (string, error) { return r.name, r.Stop(ctx, r.name) }),
		abandonCommand(a), statusCommand(a, local), rejectsCommand(a), replayCommand(a), undoCommand(a),
	}
}

// remote is a command that works on a cluster, and on one job or run.
type remote struct {
	*base.App
	*cluster.Client
	// name is the job's or the run's.
	name, namespace string
	wait            bool
	output          base.Choice
	// where are the flags that have chosen the cluster and namespace.
	where []string
}

// AddKubeconfigFlags gives a command that has no flags yet those of kubectl, and returns what reads them.
func AddKubeconfigFlags(cmd *cobra.Command) func() clientcmd.ClientConfig {
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	cmd.Flags().StringVar(&rules.ExplicitPath, "kubeconfig", "", "the kubeconfig `file` to use")
	clientcmd.BindOverrideFlags(overrides, cmd.Flags(), clientcmd.RecommendedConfigOverrideFlags(""))
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"kubeconfig", "context", "namespace"}, flag.Name)
	})
	return func() clientcmd.ClientConfig {
		return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	}
}

// newRemote gives a command kubectl's flags, and completes its argument from resource.
func newRemote(a *base.App, cmd *cobra.Command, resource string, run func(context.Context, *remote) error) *remote {
	r := &remote{App: a, output: base.OutputFlag()}
	load := AddKubeconfigFlags(cmd)
	connect := func() error {
		kubeconfig := load()
		config, err := kubeconfig.ClientConfig()
		if clientcmd.IsEmptyConfig(err) {
			return errors.New("no cluster is configured; set KUBECONFIG, or work here with tranche run, " +
				"which has --dry-run, --rejects, --replay and --undo, and with tranche status --state")
		} else if err != nil {
			return err
		}
		r.namespace, _, err = kubeconfig.Namespace()
		if err == nil {
			r.Client, err = cluster.New(config, r.namespace)
		}
		return err
	}

	cmd.Args = cobra.ExactArgs(1)
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if len(args) == 0 && connect() == nil {
			names, _ = r.Names(cmd.Context(), resource) // A shell has nowhere to show an error.
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r.name = args[0][strings.LastIndex(args[0], "/")+1:] // kubectl -o name puts the kind in front.
		if err := connect(); err != nil {
			return err
		}
		r.Command = cmd.Name()
		cmd.Flags().Visit(func(flag *pflag.Flag) {
			if slices.Contains([]string{"kubeconfig", "context", "cluster", "user", "server", "namespace"}, flag.Name) {
				r.where = append(r.where, "--"+flag.Name, flag.Value.String())
			}
		})
		return run(cmd.Context(), r)
	}
	return r
}

func (r *remote) addWaitFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&r.wait, "wait", "w", false, "show the run until it ends, and exit with its result")
	r.addOutputFlag(cmd)
}

// addWaitingFlags is for a command whose result is wanted at once.
func (r *remote) addWaitingFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&r.wait, "wait", "w", true, "show the run until it ends, and exit with its result")
	r.addOutputFlag(cmd)
}

func (r *remote) addOutputFlag(cmd *cobra.Command) {
	cmd.Flags().VarP(&r.output, "output", "o", "print for people, or the BatchJobRun")
}

// printResult prints a run's name or, if asked to wait, how it ends.
func (r *remote) printResult(ctx context.Context, name string) error {
	switch {
	case r.wait:
		return r.watch(ctx, name)
	case r.output.Value == "json":
		run, err := r.Run(ctx, name)
		if err != nil {
			return err
		}
		return r.PrintRun(run, r.output)
	}
	_, err := fmt.Fprintln(r.Stdout, name)
	return err
}

// haltCommand is stop or abandon. Either succeeds if the run stops, since that is what was asked for.
func haltCommand(a *base.App, use, short string, halt func(context.Context, *remote) (run string, err error)) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short}
	newRemote(a, cmd, "batchjobruns", func(ctx context.Context, r *remote) error {
		name, err := halt(ctx, r)
		if err != nil {
			return err
		}
		if err := r.printResult(ctx, name); !errors.Is(err, base.ExitStopped) {
			return err
		}
		return nil
	}).addWaitFlags(cmd)
	return cmd
}
