package pod

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/compile"
	"github.com/tranche-dev/tranche/internal/rejects"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner"
)

// maxResultBytes keeps an answer within the 10 MiB after which the kubelet rotates a log.
const maxResultBytes = 6 << 20

func (p *podRun) answer(prefix string) io.Writer {
	return &base.Prefixed{To: p.app.Stderr, Prefix: prefix}
}

// serve does what the execution is for.
func (p *podRun) serve(ctx context.Context, program *compile.Program, spec v1alpha1.BatchLedgerSpec) (runner.Instance, error) {
	switch execution := spec.Execution; {
	case execution.Undo:
		p.launch.Correction = &runner.Correction{Undo: true, Name: spec.Holder.Name}
	case execution.Rejects:
		fmt.Fprintln(p.app.Stderr, view.AnswerBegins)
		p.launch.Correction = rejects.List(program.Rejects, rejects.Listing{
			Lines: p.answer(view.ResultPrefix), Summary: p.answer(view.ReportPrefix), MaxBytes: maxResultBytes,
		})
	case execution.Replay != nil:
		edits, err := readEdits(ctx, program, execution.Replay)
		if err != nil {
			return runner.Instance{}, &runner.Failure{Reason: runner.ReasonInvalidParameters, Message: program.Redact(err.Error())}
		}
		p.launch.Correction = rejects.Replay(program.Rejects, edits)
	case p.preview != nil:
		p.launch.Ledger = afresh{p.launch.Ledger}
		// The findings come before the ending, after which a command looks for them.
		program.Job.Listeners = append(program.Job.Listeners, runner.Listener{AfterJob: func(context.Context) (runner.ExitStatus, error) {
			fmt.Fprintln(p.app.Stderr, view.AnswerBegins)
			p.preview.Print(base.Shown{To: p.answer(view.ReportPrefix), Redact: program.Redact})
			return runner.ExitStatus{}, nil
		}})
	}
	return program.Run(ctx, p.launch)
}

func readEdits(ctx context.Context, program *compile.Program, replay *v1alpha1.Replay) (*rejects.Edits, error) {
	if replay.Path == "" {
		return rejects.ReadEdits("spec.replay.records", strings.NewReader(replay.Records))
	}
	file, err := program.Open(ctx, replay.Connection, replay.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return rejects.ReadEdits(replay.Path, file)
}

// afresh is the ledger of a dry run. What an earlier pod did went with its memory, so each begins anew.
type afresh struct{ runner.Ledger }

func (l afresh) Claim(ctx context.Context) (runner.Instance, error) {
	_, err := l.Ledger.Claim(ctx)
	return runner.Instance{}, err
}
