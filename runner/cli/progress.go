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
	b.console.setStatus(describeStep(step.Name, reading{b.since, b.first.Counts, b.first.Progress}, reading{now, step.Counts, step.Progress}))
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

// reading is a step's committed work at some time.
type reading struct {
	time     time.Time
	counts   runner.Counts
	progress runner.Progress
}

// describeStep draws a bar, with the rate and time left that two readings give.
func describeStep(name string, first, last reading) string {
	parts, elapsed := []string{name}, last.time.Sub(first.time)
	done, total := last.progress.Done, last.progress.Total
	if total > 0 {
		done = min(max(done, 0), total)
		filled := int(done * barWidth / total)
		parts = append(parts, fmt.Sprintf("%s%s %d%%", strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled), done*100/total))
	}
	if last.counts.Read > 0 {
		parts = append(parts, humanize.Comma(last.counts.Read)+" read")
	}
	if read := last.counts.Read - first.counts.Read; read > 0 && elapsed > 0 {
		parts = append(parts, humanize.Comma(int64(float64(read)/elapsed.Seconds()))+"/s")
	}
	if advance := done - first.progress.Done; advance > 0 && total > done {
		left := time.Duration(float64(elapsed) * float64(total-done) / float64(advance))
		parts = append(parts, max(left.Round(time.Second), time.Second).String()+" left")
	}
	if skipped := last.counts.Skipped(); skipped > 0 {
		parts = append(parts, humanize.Comma(skipped)+" skipped")
	}
	return strings.Join(parts, "  ")
}
