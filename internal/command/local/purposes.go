package local

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/compile"
	"github.com/tranche-dev/tranche/internal/localstate"
	"github.com/tranche-dev/tranche/internal/rejects"
	"github.com/tranche-dev/tranche/runner"
)

// linesOutput is the -o that prints every item of a dry run.
const linesOutput = "jsonl"

// rehearse does a dry run. It reads the state directory, and neither locks nor changes it.
func (l *localRun) rehearse(ctx context.Context, asked *localstate.Request, to localstate.Destinations, stop <-chan struct{}) error {
	t := l.fresh
	saved, carried, err := asked.Peek(l.options.state, t, to)
	if err != nil {
		return err
	}
	preview := &compile.Preview{Limit: l.options.limit}
	if l.options.output.Value == linesOutput {
		preview.Lines = l.Stdout
	}
	program, err := l.compile(t, preview)
	if err != nil {
		return err
	}
	defer program.Close()
	launch := runner.Launch{Namespace: t.Run.Namespace, Name: t.Name, Parameters: t.Parameters, Carried: carried, Stop: stop}
	if saved.Visible() {
		l.Logger(nil).Warn("this instance has run before; the dry run starts from its beginning, and meets the rows that it wrote",
			"status", saved.Status)
	}
	instance := l.runJob(ctx, program, launch, runner.Instance{})
	findings := io.Writer(l.Stderr)
	if l.options.output.Value == "table" {
		findings = l.Stdout
	}
	preview.Print(base.Shown{To: findings, Redact: program.Redact})
	return l.report(t, instance)
}

// readEdits reads the copy that --replay names, before anything is locked.
func (l *localRun) readEdits() (*rejects.Edits, error) {
	if l.options.replay == "-" {
		return rejects.ReadEdits("standard input", l.Stdin)
	}
	file, err := os.Open(l.options.replay)
	if err != nil {
		return nil, fmt.Errorf("--replay: %w", err)
	}
	defer file.Close()
	return rejects.ReadEdits(l.options.replay, file)
}

// correction returns what the flags ask of an instance that has run, or nil.
func (l *localRun) correction(program *compile.Program) *runner.Correction {
	switch {
	case l.spec.Undo:
		return &runner.Correction{Undo: true}
	case l.spec.Rejects:
		return rejects.List(program.Rejects, rejects.Listing{Lines: l.Stdout, Summary: base.Shown{To: l.Stderr}})
	case l.edits != nil:
		return rejects.Replay(program.Rejects, l.edits)
	}
	return nil
}
