// Package command puts the tranche command together from the packages below it:
// local for this machine, remote for a cluster, and pod for what the operator starts.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/command/local"
	"github.com/tranche-dev/tranche/internal/command/pod"
	"github.com/tranche-dev/tranche/internal/command/remote"
	"github.com/tranche-dev/tranche/internal/command/ui"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner/manifest"
)

// Main runs the process's command line. An empty version stands for the module's.
func Main(version string, components []manifest.Component) base.ExitCode {
	paceCollector()
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	program, args := filepath.Base(os.Args[0]), os.Args[1:]
	if strings.HasPrefix(program, "kubectl_complete-") {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	return execute(context.Background(), program, args, &base.App{
		Version: version, Components: components, Now: time.Now, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: base.NewConsole(os.Stderr),
	})
}

func execute(ctx context.Context, program string, args []string, a *base.App) base.ExitCode {
	root := rootCommand(a)
	root.SetArgs(args)
	if a.Program = program; strings.HasPrefix(program, "kubectl") {
		a.Program = "kubectl tranche"
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: a.Program}
	}
	err := root.ExecuteContext(ctx)
	if code, ok := errors.AsType[base.ExitCode](err); ok || err == nil {
		return code
	}
	fmt.Fprintln(a.Stderr, view.Printable(err.Error()))
	return base.ExitInvalid
}

func rootCommand(a *base.App) *cobra.Command {
	root := &cobra.Command{
		Use:           "tranche",
		Short:         "Batch jobs in which every record lands exactly once",
		Version:       a.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	a.AddLogFlags(root.PersistentFlags())
	addGroup(root, "On this machine:", local.Commands(a))
	addGroup(root, "On a cluster, with kubectl's flags:", remote.Commands(a, local.Instances))
	addGroup(root, "In a browser:", []*cobra.Command{ui.Command(a)})
	root.AddCommand(versionCommand(a), pod.Command(a), pod.InjectCommand())
	return root
}

func addGroup(root *cobra.Command, title string, commands []*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

func versionCommand(a *base.App) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			fmt.Fprintf(a.Stdout, "tranche %s %s %s/%s\n", a.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
