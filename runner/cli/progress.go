package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tranche-dev/tranche/runner"
)

const (
	barWidth    = 20
	redrawEvery = 100 * time.Millisecond
)

// progressBar shows the committed work of the step that is running.
type progressBar struct {
	console *console
	drawn   time.Time
	// first is the step as first seen, at since. A rate measured from there
	// leaves out what earlier attempts did.
	first runner.StepRecord
	since time.Time
}

func (b *progressBar) observe(instance runner.Instance, now time.Time) {
	step := runningStep(&instance)
	switch {
	case step == nil:
		b.console.setStatus("")
		return
	case step.Name != b.first.Name || step.Visit != b.first.Visit:
		b.first, b.since = *step, now
	case now.Sub(b.drawn) < redrawEvery:
		return
	}
	b.drawn = now
	b.console.setStatus(b.line(step, now.Sub(b.since)))
}

func runningStep(instance *runner.Instance) *runner.StepRecord {
	for i, step := range slices.Backward(instance.Steps) {
		if !step.Status.Running() {
			continue
		}
		if step.Child != nil {
			return cmp.Or(runningStep(step.Child), &instance.Steps[i])
		}
		return &instance.Steps[i]
	}
	return nil
}

func (b *progressBar) line(step *runner.StepRecord, elapsed time.Duration) string {
	parts := []string{step.Name}
	done, total := step.Progress.Done, step.Progress.Total
	if total > 0 {
		share := min(max(float64(done)/float64(total), 0), 1)
		filled := int(share * barWidth)
		parts = append(parts, fmt.Sprintf("%s%s %d%%", strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled), int(share*100)))
	}
	if step.Counts.Read > 0 {
		parts = append(parts, humanize.Comma(step.Counts.Read)+" read")
	}
	if read := step.Counts.Read - b.first.Counts.Read; read > 0 && elapsed > 0 {
		parts = append(parts, humanize.Comma(int64(float64(read)/elapsed.Seconds()))+"/s")
	}
	if advance := done - b.first.Progress.Done; advance > 0 && total > done {
		left := time.Duration(float64(elapsed) * float64(total-done) / float64(advance))
		parts = append(parts, max(left.Round(time.Second), time.Second).String()+" left")
	}
	if skipped := step.Counts.Skipped(); skipped > 0 {
		parts = append(parts, humanize.Comma(skipped)+" skipped")
	}
	return strings.Join(parts, "  ")
}
