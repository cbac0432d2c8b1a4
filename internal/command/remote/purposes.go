package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/cluster"
	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/rejects"
	"github.com/tranche-dev/tranche/internal/view"
)

// correct creates a run that works on the instance that the command names, and returns its name.
func (r *remote) correct(ctx context.Context, word string, ask func(*v1alpha1.BatchJobRunSpec)) (string, error) {
	ledger, err := r.Ledger(ctx, r.name)
	if err != nil {
		return "", err
	}
	run := cluster.RunOn(ledger, word)
	ask(&run.Spec)
	return run.Name, r.Create(ctx, run)
}

func undoCommand(a *base.App) *cobra.Command {
	var confirm string
	cmd := &cobra.Command{Use: "undo RUN", Short: "Delete the rows that a run's instance has loaded, after which it can run again"}
	newRemote(a, cmd, "batchjobruns", func(ctx context.Context, r *remote) error {
		name, err := r.correct(ctx, "undo", func(spec *v1alpha1.BatchJobRunSpec) { spec.Undo, spec.Confirm = true, confirm })
		if err != nil {
			return err
		}
		return r.printResult(ctx, name)
	}).addWaitingFlags(cmd)
	cmd.Flags().StringVar(&confirm, "confirm", "", "overrule the refusal that printed this `code`")
	return cmd
}

func replayCommand(a *base.App) *cobra.Command {
	var replay v1alpha1.Replay
	cmd := &cobra.Command{
		Use: "replay RUN [FILE]", Short: "Send a mended copy of a run's rejects through their step",
		Example: "  tranche rejects load-trades-x7k2p > mended.jsonl\n  tranche replay load-trades-x7k2p mended.jsonl",
	}
	newRemote(a, cmd, "batchjobruns", func(ctx context.Context, r *remote) (err error) {
		switch args := cmd.Flags().Args(); {
		case (len(args) > 1) == (replay.Path != ""):
			return errors.New("give the mended copy as a FILE here, or with --path where the job's pod can read it")
		case len(args) > 1:
			if replay.Records, err = r.readCopy(args[1]); err != nil {
				return err
			}
		}
		name, err := r.correct(ctx, "replay", func(spec *v1alpha1.BatchJobRunSpec) { spec.Replay = &replay })
		if err != nil {
			return err
		}
		return r.printResult(ctx, name)
	}).addWaitingFlags(cmd)
	cmd.Args = cobra.RangeArgs(1, 2)
	cmd.Flags().StringVar(&replay.Path, "path", "", "the copy's `file` on one of the job's volumes or connections")
	cmd.Flags().StringVar((*string)(&replay.Connection), "connection", "", "the `name` of the connection that has --path")
	return cmd
}

// readCopy finds the mistakes that show without the job, so that no run is made in vain.
func (r *remote) readCopy(name string) (string, error) {
	from := io.NopCloser(r.Stdin)
	if name != "-" {
		var err error
		if from, err = os.Open(name); err != nil {
			return "", err
		}
	}
	defer from.Close()
	edits, err := rejects.ReadEdits(name, from)
	if err != nil {
		return "", err
	}
	if len(edits.Text) > v1alpha1.MaxReplayBytes {
		return "", fmt.Errorf("%s has more than the %d KiB that a run can hold; replay it in pieces, "+
			"or put it where the job's pod can read it and give --path", name, v1alpha1.MaxReplayBytes>>10)
	}
	return edits.Text, nil
}

func rejectsCommand(a *base.App) *cobra.Command {
	cmd := &cobra.Command{Use: "rejects RUN", Short: "Print the rejects that a run's instance has left, and a summary by cause"}
	newRemote(a, cmd, "batchjobruns", func(ctx context.Context, r *remote) error {
		name, err := r.correct(ctx, "rejects", func(spec *v1alpha1.BatchJobRunSpec) { spec.Rejects = true })
		if err != nil {
			return err
		}
		// Its pod's log holds the records, so it is not kept.
		defer func() { _ = r.Delete(context.WithoutCancel(ctx), name) }()
		run, err := r.await(ctx, name)
		if err != nil {
			return err
		}
		err = r.printAnswer(ctx, run, r.Stderr)
		fmt.Fprint(r.Stderr, view.Summary(run))
		if run.Status.BatchStatus != v1alpha1.Completed {
			r.Explain(run.Status.Failure, view.Advice{})
			return base.ExitFailed
		}
		return err
	})
	return cmd
}

// printAnswer prints what the last pod of a run that has ended has written for the command.
func (r *remote) printAnswer(ctx context.Context, run *v1alpha1.BatchJobRun, report io.Writer) error {
	log, err := r.lastLog(ctx, run.Name)
	if err != nil {
		return fmt.Errorf("the answer is in the log of the run's pod, which cannot be read: %w", err)
	}
	defer log.Close()
	begun := false
	for lines := bufio.NewReader(log); ; {
		line, readErr := lines.ReadString('\n')
		begun = begun || line == base.AnswerBegins+"\n"
		if text, ok := strings.CutPrefix(line, base.ResultPrefix); ok && begun {
			_, err = io.WriteString(r.Stdout, text)
		} else if text, ok := strings.CutPrefix(line, base.ReportPrefix); ok && begun {
			_, err = io.WriteString(report, view.Printable(text))
		}
		switch {
		case err != nil:
			return err
		case errors.Is(readErr, io.EOF) && !begun:
			return errors.New("the log of the run's pod lacks the beginning of its answer")
		case errors.Is(readErr, io.EOF):
			return nil
		case readErr != nil:
			return readErr
		}
	}
}

// lastLog follows a log to its end. A quick run can end before the kubelet says that its pod has started.
func (r *remote) lastLog(ctx context.Context, run string) (io.ReadCloser, error) {
	const patience = 30
	for try := 1; ; try++ {
		pods, err := r.Pods(ctx, run)
		if err != nil {
			return nil, err
		}
		if len(pods) == 0 {
			return nil, cluster.ErrNoLog
		}
		log, err := r.Log(ctx, &pods[len(pods)-1], true)
		if !errors.Is(err, cluster.ErrNoLog) || try == patience {
			return log, err
		}
		time.Sleep(podPoll)
	}
}

// steerInstance changes the run that the command names. If that run is gone or over, and its instance is not, a new one takes its place.
func (r *remote) steerInstance(ctx context.Context, word string, steer func() error, ask func(*v1alpha1.BatchJobRunSpec)) (string, error) {
	refusal := steer()
	if !cluster.IsOver(refusal) {
		return r.name, refusal
	}
	ledger, err := r.Ledger(ctx, r.name)
	if err != nil {
		return "", refusal
	}
	switch status := view.InstanceStatus(ledger); {
	case status == v1alpha1.Completed || status == v1alpha1.Abandoned:
		return "", fmt.Errorf("the instance of %s is %s; to do the work again, undo it or start the job with a new --instance-key", r.name, status)
	case !status.Ended():
		return "", fmt.Errorf("run %s is working on the instance of %s", ledger.Spec.Holder.Name, r.name)
	}
	run := cluster.RunOn(ledger, word)
	ask(&run.Spec)
	return run.Name, r.Create(ctx, run)
}

func abandonCommand(a *base.App) *cobra.Command {
	return haltCommand(a, "abandon RUN", "Stop a run and give its instance up for good; what it committed stays",
		func(ctx context.Context, r *remote) (string, error) {
			return r.steerInstance(ctx, "abandon", func() error { return r.Abandon(ctx, r.name) },
				func(spec *v1alpha1.BatchJobRunSpec) { spec.Abandon = true })
		})
}

func restartCommand(a *base.App) *cobra.Command {
	var from, confirm string
	cmd := &cobra.Command{Use: "restart RUN", Short: "Resume a failed or stopped run from its checkpoints, or run an undone instance again"}
	newRemote(a, cmd, "batchjobruns", func(ctx context.Context, r *remote) error {
		name, err := r.steerInstance(ctx, "restart", func() error { return r.Restart(ctx, r.name, from, confirm) },
			func(spec *v1alpha1.BatchJobRunSpec) { spec.RestartFrom, spec.Confirm = options.Name(from), confirm })
		if err != nil {
			return err
		}
		return r.printResult(ctx, name)
	}).addWaitFlags(cmd)
	cmd.Flags().StringVar(&from, "restart-from", "", "discard the checkpoints of this `step` and later ones")
	cmd.Flags().StringVar(&confirm, "confirm", "", "overrule the refusal that printed this `code`")
	return cmd
}
