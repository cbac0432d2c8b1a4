package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/rejects"
	"github.com/tranche-dev/tranche/internal/view"
)

func undoCommand(a *base.App) *cobra.Command {
	var confirm string
	cmd := &cobra.Command{Use: "undo RUN", Short: "Delete the rows that a run's instance has loaded, after which it can run again"}
	newRemote(a, cmd, "batchjobruns", func(ctx context.Context, r *remote) error {
		name, err := r.Undo(ctx, r.name, confirm)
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
		name, err := r.Replay(ctx, r.name, replay)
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
		name, err := r.AskForRejects(ctx, r.name)
		if err != nil {
			return err
		}
		// Its pod's log holds the records, so it is not kept.
		defer func() { _ = r.Delete(context.WithoutCancel(ctx), name) }()
		run, err := r.await(ctx, name)
		if err != nil {
			return err
		}
		err = r.Answer(ctx, name, r.Stdout, r.Stderr)
		fmt.Fprint(r.Stderr, view.Summary(run))
		if run.Status.BatchStatus != v1alpha1.Completed {
			r.Explain(run.Status.Failure, view.Advice{})
			return base.ExitFailed
		}
		return err
	})
	return cmd
}

func abandonCommand(a *base.App) *cobra.Command {
	return haltCommand(a, "abandon RUN", "Stop a run and give its instance up for good; what it committed stays",
		func(ctx context.Context, r *remote) (string, error) { return r.Abandon(ctx, r.name) })
}

func restartCommand(a *base.App) *cobra.Command {
	var from, confirm string
	cmd := &cobra.Command{Use: "restart RUN", Short: "Resume a failed or stopped run from its checkpoints, or run an undone instance again"}
	newRemote(a, cmd, "batchjobruns", func(ctx context.Context, r *remote) error {
		name, err := r.Restart(ctx, r.name, from, confirm)
		if err != nil {
			return err
		}
		return r.printResult(ctx, name)
	}).addWaitFlags(cmd)
	cmd.Flags().StringVar(&from, "restart-from", "", "discard the checkpoints of this `step` and later ones")
	cmd.Flags().StringVar(&confirm, "confirm", "", "overrule the refusal that printed this `code`")
	return cmd
}
