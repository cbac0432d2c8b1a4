package remote

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/cluster"
	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner"
)

func watchCommand(a *base.App) *cobra.Command {
	cmd := &cobra.Command{Use: "watch RUN", Short: "Show a run's progress until it ends, and exit with its result"}
	newRemote(a, cmd, "batchjobruns", func(ctx context.Context, r *remote) error { return r.watch(ctx, r.name) }).addOutputFlag(cmd)
	return cmd
}

func (r *remote) watch(ctx context.Context, name string) error {
	run, err := r.await(ctx, name)
	if err != nil {
		return err
	}
	status, findings := &run.Status, r.Stdout
	if r.output.Value == "json" {
		findings = r.Stderr
	}
	if run.Spec.DryRun != nil && len(status.Steps) > 0 {
		if err := r.Answer(ctx, name, r.Stdout, findings); err != nil {
			fmt.Fprintln(r.Stderr, view.Printable(err.Error()))
		}
	}
	if err := r.PrintRun(run, r.output); err != nil {
		return err
	}
	subject := name
	if run.Spec.Corrects() { // Only trying again concerns the correction itself.
		subject = cmp.Or(status.Instance, name)
	}
	commands := r.commands(subject, run.Spec.JobName, status.Instance, status.Parameters, r.keepsRejects(ctx, run.Spec.JobName))
	commands.Again = r.command("restart", name)
	if from := run.Spec.RestartFrom; from != "" {
		commands.RestartFrom = " --restart-from " + string(from)
	}
	advice := commands.Advise(&status.Report, run.Spec.Purpose)
	if run.Spec.Runs() && status.BatchStatus == v1alpha1.Completed && status.ExitStatus.Code == runner.ExitNoop {
		advice = view.Advice{Text: status.ExitStatus.Description, Command: commands.Anew}
	}
	r.Explain(status.Failure, advice)
	switch status.BatchStatus {
	case v1alpha1.Completed:
		return nil
	case v1alpha1.Stopped, v1alpha1.Abandoned:
		return base.ExitStopped
	}
	return base.ExitFailed
}

// await shows a run on standard error until it has finished.
func (r *remote) await(ctx context.Context, name string) (*v1alpha1.BatchJobRun, error) {
	progress := r.newProgress()
	defer progress.clear()
	return r.Follow(ctx, name, func(run *v1alpha1.BatchJobRun) bool {
		if cluster.Finished(run) {
			return true
		}
		progress.show(run)
		return false
	})
}

// progress shows one run at a time on standard error.
type progress struct {
	app   *base.App
	run   *view.RunProgress
	shown []string
}

func (r *remote) newProgress() *progress { return &progress{app: r.App, run: view.NewRunProgress()} }

func (p *progress) show(run *v1alpha1.BatchJobRun) {
	lines := p.run.Lines(run, p.app.Now())
	if p.app.Stderr.IsTerminal() {
		p.app.Stderr.SetStatus(strings.Join(lines, "\n"))
		return
	}
	for _, line := range lines {
		if !slices.Contains(p.shown, line) {
			fmt.Fprintln(p.app.Stderr, line)
		}
	}
	p.shown = lines
}

// clear makes way for other output, or another run.
func (p *progress) clear() {
	if p.app.Stderr.IsTerminal() {
		p.app.Stderr.SetStatus("")
	}
	p.run, p.shown = view.NewRunProgress(), nil
}
