package view

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/runner"
)

// Summary is a table of a run's counts, and a line that says how it ended.
func Summary(run *v1alpha1.BatchJobRun) string {
	status, out := &run.Status, &strings.Builder{}
	if len(status.Steps) > 0 && !run.Spec.Corrects() {
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "STEP\tSTATUS\tREAD\tWRITTEN\tFILTERED\tSKIPPED\tCOMMITS\tGUARANTEE")
		for _, step := range status.Steps {
			c := step.Counts
			fmt.Fprintln(table, strings.Join([]string{
				step.Name, Ending(step.BatchStatus, &step.ExitStatus), humanize.Comma(c.Read), humanize.Comma(c.Write),
				humanize.Comma(c.Filter), skips(c), humanize.Comma(c.Commit), cmp.Or(step.Guarantee, "-"),
			}, "\t"))
		}
		_ = table.Flush() // a Builder takes everything
		for _, step := range status.Steps {
			for _, note := range step.Notes {
				fmt.Fprintf(out, "%s: %s\n", step.Name, Printable(note))
			}
			for _, slot := range step.Slots {
				fmt.Fprintf(out, "%s: %s\n", step.Name, Printable(describeSlot(slot)))
			}
		}
		fmt.Fprintln(out)
	}
	line := run.Spec.JobName + purposeOf(run.Spec.Purpose) + ": " + Ending(status.BatchStatus, status.ExitStatus)
	if status.Duration != "" {
		line += " in " + status.Duration
	}
	if run.Spec.Corrects() && status.Failure == nil && status.ExitStatus != nil && status.ExitStatus.Description != "" {
		line += "\n" + Printable(status.ExitStatus.Description)
	}
	return out.String() + line + "\n"
}

// Purpose says in a word or two what a run does in place of running its job, if anything.
func Purpose(p v1alpha1.Purpose) string {
	switch {
	case p.DryRun != nil:
		return "dry run"
	case p.Replay != nil:
		return "replay"
	case p.Undo:
		return "undo"
	case p.Rejects:
		return "rejects"
	}
	return ""
}

func purposeOf(p v1alpha1.Purpose) string {
	if p.Runs() {
		return ""
	}
	return " (" + Purpose(p) + ")"
}

// Ending adds the exit code to a status if it says more.
func Ending(status v1alpha1.BatchStatus, exit *v1alpha1.ExitStatus) string {
	if exit == nil || exit.Code == "" || exit.Code == string(status) || exit.Code == runner.ExitExecuting {
		return string(status)
	}
	return fmt.Sprintf("%s (%s)", status, Printable(exit.Code))
}

func skips(c v1alpha1.Counts) string {
	var phases []string
	for i, count := range []int64{c.ReadSkip, c.ProcessSkip, c.WriteSkip} {
		if count > 0 {
			phases = append(phases, humanize.Comma(count)+" "+[]string{"read", "process", "write"}[i])
		}
	}
	if len(phases) == 0 {
		return "0"
	}
	return fmt.Sprintf("%s (%s)", humanize.Comma(runner.Counts(c).Skipped()), strings.Join(phases, ", "))
}

// Printable keeps text from a user's data from steering the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
