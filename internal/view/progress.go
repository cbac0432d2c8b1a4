package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/runner"
)

const (
	// maxBars keeps the display within a screen, where it can be redrawn.
	maxBars     = 16
	barWidth    = 20
	redrawEvery = 100 * time.Millisecond
)

// InstanceProgress shows the committed work of the step that is running.
type InstanceProgress struct {
	// Show replaces the bar. An empty line removes it.
	Show  func(line string)
	drawn time.Time
	// first is the step as first seen, at since. A rate measured from there
	// leaves out what earlier attempts did.
	first runner.StepRecord
	since time.Time
}

// Observe redraws the bar, unless it has just been drawn.
func (b *InstanceProgress) Observe(instance runner.Instance, now time.Time) {
	step := runningStep(&instance)
	switch {
	case step == nil:
		b.Show("")
		return
	case step.Wait != nil:
		b.Show(step.Name + "  " + Waiting(waitOf(step)))
		return
	case step.Name != b.first.Name || step.Visit != b.first.Visit, b.first.Progress.Sorting > 0, step.Progress.Sorting > 0:
		b.first, b.since = *step, now
	case now.Sub(b.drawn) < redrawEvery:
		return
	}
	b.drawn = now
	b.Show(describeStep(step.Name, reading{b.since, b.first.Counts, b.first.Progress}, reading{now, step.Counts, step.Progress}))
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
	if last.progress.Sorting > 0 {
		return name + "  " + describeSorting(last.progress)
	}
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

// RunProgress draws a run that has not finished.
type RunProgress struct{ paces map[string]*pace }

// NewRunProgress returns one that has seen nothing yet.
func NewRunProgress() *RunProgress { return &RunProgress{map[string]*pace{}} }

// Lines returns a heading, and a bar for each step.
func (v *RunProgress) Lines(run *v1alpha1.BatchJobRun, now time.Time) []string {
	status := &run.Status
	heading := run.Name + ": waiting for the operator"
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	if ready != nil && status.ObservedGeneration == run.Generation {
		heading = fmt.Sprintf("%s: %s, %s", run.Name, status.BatchStatus, strings.Join(strings.Fields(Printable(ready.Message)), " "))
	}
	lines, steps, width := []string{heading}, status.Steps[max(0, len(status.Steps)-maxBars):], 0
	for _, step := range steps {
		width = max(width, len(step.Name))
	}
	for _, step := range steps {
		at := reading{time: now, counts: runner.Counts(step.Counts)}
		if percent, known := v1alpha1.Percent(step.Progress); known {
			at.progress = runner.Progress{Done: percent, Total: 100}
		}
		name := fmt.Sprintf("  %-*s", width, step.Name)
		if step.BatchStatus.Ended() {
			delete(v.paces, step.Name)
			lines = append(lines, describeStep(name+"  "+Ending(step.BatchStatus, &step.ExitStatus), at, at))
			continue
		}
		if step.Waiting != nil {
			lines = append(lines, name+"  "+Waiting(step.Waiting))
			continue
		}
		if strings.HasPrefix(step.Progress, sorting) {
			lines = append(lines, name+"  "+Printable(step.Progress))
			continue
		}
		// A rate is measured between changes, since a status is some seconds old when it is first seen.
		p := v.paces[step.Name]
		switch {
		case p == nil:
			p = &pace{first: at, last: at}
			v.paces[step.Name] = p
		case at.counts == p.last.counts:
		case !p.moved:
			p.first, p.last, p.moved = at, at, true
		default:
			p.last = at
		}
		lines = append(lines, describeStep(name, p.first, p.last))
	}
	return lines
}

type pace struct {
	first, last reading
	moved       bool
}
