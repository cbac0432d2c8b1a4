// Package local holds the commands that need no cluster. For tranche run it stands in
// for the kubelet, and takes Secrets and ConfigMaps from the files.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/compile"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/localstate"
	"github.com/tranche-dev/tranche/internal/rejects"
	"github.com/tranche-dev/tranche/internal/tracing"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// Commands returns the commands.
func Commands(a *base.App) []*cobra.Command {
	return []*cobra.Command{nextCommand(a), runCommand(a), validateCommand(a), initCommand(a), graphCommand(a), slotsCommand(a)}
}

const defaultState = ".tranche"

type runOptions struct {
	args                                     []string
	files, parameters, connections, volumes  []string
	state, instanceKey, restartFrom          string
	confirm, instance, replay, scheduledTime string
	abandon, dryRun, undo, rejects           bool
	limit                                    int64
	output                                   base.Choice
}

func runCommand(a *base.App) *cobra.Command {
	o := &runOptions{output: base.OutputFlag(linesOutput)}
	cmd := &cobra.Command{
		Use:   "run [JOB] -f FILE...",
		Short: "Run a BatchJob here, with no cluster",
		Long: `Run a BatchJob here, with no cluster.

The same command resumes a run that failed, was stopped or was killed. Ctrl-C
stops at the next commit; a second one stops at once.

Exits 0 if the run is COMPLETED, 1 if FAILED, 2 if the files or flags are
invalid, and 3 if STOPPED.`,
		Example: `  tranche run -f config/samples/quickstart.yaml
  tranche run -f trades.yaml -p day=2026-12-30 --connection warehouse=sqlite:trades.db --volume data=./in`,
		RunE: func(cmd *cobra.Command, args []string) error { return runFiles(cmd.Context(), a, o, args) },
	}
	addFilesFlag(cmd, &o.files)
	flags := cmd.Flags()
	flags.StringArrayVarP(&o.parameters, "parameter", "p", nil, "a parameter, as `name=value`; repeatable")
	flags.StringArrayVar(&o.connections, "connection", nil, "replace a connection's address, as `name=URL`, or a name alone for the URL in $NAME_URL; repeatable")
	flags.StringArrayVar(&o.volumes, "volume", nil, "the directory that stands for a volume, as `name=DIR`; repeatable")
	flags.StringVar(&o.state, "state", defaultState, "the `directory` that remembers runs")
	flags.StringVar(&o.instanceKey, "instance-key", "", "make a new instance of the same parameters, named by `key`")
	flags.StringVar(&o.scheduledTime, "scheduled-time", "", "the tick that the run stands for, and its run.time, as an RFC 3339 `time`")
	flags.StringVar(&o.restartFrom, "restart-from", "", "discard the checkpoints of this `step` and later ones")
	flags.StringVar(&o.confirm, "confirm", "", "overrule the refusal that printed this `code`")
	flags.BoolVar(&o.abandon, "abandon", false, "give up the unfinished instance instead of resuming it")
	flags.StringVar(&o.instance, "instance", "", "work on the instance that tranche status lists with this `ID`")
	flags.BoolVar(&o.dryRun, "dry-run", false, "rehearse the job, and change nothing")
	flags.Int64Var(&o.limit, "limit", 0, "the most `records` that each step of a dry run reads")
	flags.BoolVar(&o.rejects, "rejects", false, "print the instance's remaining rejects, and a summary by cause")
	flags.StringVar(&o.replay, "replay", "", "send the mended rejects in this `file` through their step")
	flags.BoolVar(&o.undo, "undo", false, "delete the rows that have the instance's loadId, after which it can run again")
	flags.VarP(&o.output, "output", "o", "print a table of counts, the BatchJobRun, or every item of a dry run")
	cmd.MarkFlagsMutuallyExclusive("abandon", "restart-from", "dry-run", "rejects", "replay", "undo")
	cmd.MarkFlagsMutuallyExclusive("instance", "instance-key")
	cmd.MarkFlagsMutuallyExclusive("instance", "dry-run")
	cmd.MarkFlagsMutuallyExclusive("instance", "scheduled-time")
	return cmd
}

// localRun is one tranche run whose files and flags have passed their checks.
type localRun struct {
	*base.App
	*request
	options *runOptions
	volumes storage.Volumes
	fresh   localstate.Target
	edits   *rejects.Edits
}

func runFiles(ctx context.Context, a *base.App, o *runOptions, args []string) error {
	if runtime.GOOS == "windows" {
		// Publishing a file and keeping state rely on how POSIX renames open files and syncs directories.
		return errors.New("jobs do not run on Windows itself, where Tranche could not keep its guarantees for files; " +
			"use the Linux program in WSL, or run the job on a cluster with tranche start")
	}
	if o.args = args; o.limit < 0 || !o.dryRun && (o.limit > 0 || o.output.Value == linesOutput) {
		return errors.New("--limit, which takes a number of records, and -o jsonl go with --dry-run")
	}
	r, err := newRequest(a, o, args)
	if err != nil {
		return err
	}
	l := &localRun{App: a, request: r, options: o}
	if o.replay != "" {
		if l.edits, err = l.readEdits(); err != nil {
			return err
		}
	}
	asked := &localstate.Request{Job: &r.job.Value, Spec: r.spec, Namespace: cmp.Or(r.namespace, localNamespace), Resolve: r.parameters}
	asked.Command = l.command(true)
	if r.declared != nil {
		asked.Name = r.declared.Name
	}
	l.fresh, err = asked.Fresh(ptr.Deref(r.spec.ScheduledTime, metav1.NewTime(a.Now())).Time)
	// From here on a signal must leave time to remove the Secrets from disk.
	ctx, stop, release := onSignals(ctx, a)
	defer release()
	host := &localVolumes{request: r, vars: r.variables(a.Logger(nil))}
	defer host.close()
	var volumesErr error
	l.volumes, volumesErr = host.mountAll()
	if err := errors.Join(err, r.checkRestartFrom(), r.overrideConnections(), volumesErr); err != nil {
		return err
	}
	for name, value := range host.vars {
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("spec.pod.env %q: %w", name, err)
		}
	}
	wiring := localstate.Wiring{Definition: &r.definition, Value: r.value, Volumes: r.volumeFlags}
	if o.dryRun {
		return l.rehearse(ctx, asked, wiring.Destinations(), stop)
	}
	s, err := asked.Open(o.state, l.fresh, wiring.Destinations())
	if err != nil {
		return l.report(l.fresh, refused(runner.Instance{}, err))
	}
	defer s.Close()
	if o.abandon && s.Saved.Status == runner.Completed {
		return errors.New("--abandon: the instance with these parameters has completed")
	}
	return l.execute(ctx, s, stop)
}

func (l *localRun) compile(t localstate.Target, preview *compile.Preview) (*compile.Program, error) {
	program, err := compile.Compile(l.definition, compile.Environment{
		Components: l.Components, Run: t.Run, Parameters: t.Parameters, InstanceKey: l.spec.InstanceKey,
		Value: l.value, Variables: l.connectionVariables, Volumes: l.volumes, DryRun: preview,
	})
	if problems, ok := errors.AsType[definition.Problems](err); ok {
		return nil, l.job.Locate(problems).Err()
	}
	return program, err
}

func (l *localRun) execute(ctx context.Context, s *localstate.State, stop <-chan struct{}) error {
	program, err := l.compile(s.Target, nil)
	if err != nil {
		return err
	}
	defer program.Close()

	launch, err := s.Begin()
	if err != nil {
		return l.report(s.Target, refused(s.Saved, err))
	}
	presence, err := s.Attend(stop)
	if err != nil {
		return l.report(s.Target, refused(s.Saved, err))
	}
	defer presence.Close()
	launch.Stop, launch.Correction, launch.Logger = presence.Stop, l.correction(program), l.Logger(program.Redact)
	if !l.spec.OnlyReads() {
		launch.Logger = base.Keeping(launch.Logger, presence.Log, program.Redact)
	}
	if s.Instance != l.fresh.Instance && l.spec.Runs() {
		l.Logger(nil).Info("going on with an earlier run's instance", "run", s.Name, "begun", s.Time)
	}
	instance := l.runJob(ctx, program, launch, s.Saved)
	if _, err := s.SyncJobState(instance.Left); err != nil {
		return l.report(s.Target, refused(instance, err))
	}
	if err := l.report(s.Target, instance); err != nil {
		return err
	}
	// This comes after the report. A kill between the two makes the next
	// command report again, where the other order would make it load again.
	if err := s.Release(instance); err != nil {
		fmt.Fprintf(l.Stderr, "The run is over, but its state could not be cleared: %v\n", err)
	}
	return nil
}

// runJob folds every way for the engine to end into an instance to report.
func (l *localRun) runJob(ctx context.Context, program *compile.Program, launch runner.Launch, last runner.Instance) runner.Instance {
	launch.Redact, launch.Logger = program.Redact, cmp.Or(launch.Logger, l.Logger(program.Redact))
	if seconds := l.job.Value.Spec.ActiveDeadlineSeconds; seconds != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(min(*seconds, math.MaxInt32))*time.Second)
		defer cancel()
	}
	if l.Stderr.IsTerminal() && !l.spec.Corrects() {
		bar := &view.InstanceProgress{Show: l.Stderr.SetStatus}
		launch.Observe = func(instance runner.Instance) { bar.Observe(instance, time.Now()) }
		defer l.Stderr.SetStatus("")
	}
	defer tracing.Start(ctx, &launch, l.Version)()
	instance, err := program.Run(ctx, launch)
	if instance.Status == "" {
		instance = last
	}
	switch {
	case errors.Is(err, runner.ErrInterrupted):
		instance.Status, instance.Exit = runner.Stopped, runner.ExitStatus{Code: runner.ExitStopped, Description: "interrupted"}
	case err != nil:
		return refused(instance, err)
	}
	return instance
}

// onSignals closes stop at the first Ctrl-C or SIGTERM, and cancels the context
// at the second. A third kills the process, which loses no data either.
func onSignals(parent context.Context, a *base.App) (ctx context.Context, stop <-chan struct{}, release func()) {
	ctx, cancel := context.WithCancel(parent)
	stopping := make(chan struct{})
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	received := func() bool {
		select {
		case <-signals:
			return true
		case <-ctx.Done():
			return false
		}
	}
	go func() {
		defer signal.Stop(signals)
		if !received() {
			return
		}
		close(stopping)
		a.Logger(nil).Warn("stopping at the next commit; press Ctrl-C again to stop at once")
		if received() {
			cancel()
		}
	}()
	return ctx, stopping, cancel
}
