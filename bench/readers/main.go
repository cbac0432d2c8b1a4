// Command readers prints each file reader's speed and peak memory on two shapes
// of file, and its peak memory on a file five times the size.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/bench/harness"
)

// measured is one reader's figures on one shape. Memory is in MB.
type measured struct{ Speeds, Peaks, LargerPeaks []float64 }

// results are by the names of format and shape.
type results map[string]measured

func key(f format, s shape) string { return f.name + "/" + s.name }

type lab struct {
	harness.Dir
	tranche           string
	megabytes, rounds int
}

var program = harness.Tranche()

func main() {
	var l lab
	flag.IntVar(&l.megabytes, "megabytes", 100, "the size of each file, before compression")
	flag.IntVar(&l.rounds, "rounds", 5, "timed runs of each reader on each file")
	archive := harness.NewArchive[results]("readers")
	flag.Parse()
	harness.Main(func(ctx context.Context, dir harness.Dir) error {
		l.Dir = dir
		setting, all, err := archive.Runs(func() (harness.Run[results], error) { return l.measureAll(ctx) })
		if err == nil {
			fmt.Print(setting, "\n\n", table(all))
		}
		return err
	})
}

func (l *lab) measureAll(ctx context.Context) (run harness.Run[results], err error) {
	if l.megabytes < 1 || l.rounds < 1 {
		return run, errors.New("-megabytes and -rounds must be at least 1")
	}
	run.Setting, run.Results = fmt.Sprintf("Files of %d MB; %s", l.megabytes, harness.Machine()), results{}
	if l.tranche, err = program(); err != nil {
		return run, err
	}
	for _, f := range formats {
		for i, s := range shapes {
			var m measured
			m.Speeds, m.Peaks, err = l.measure(ctx, f, s, l.megabytes, l.rounds)
			if err == nil && i == 0 { // The first shape has the most records.
				_, m.LargerPeaks, err = l.measure(ctx, f, s, 5*l.megabytes, 1)
			}
			if err != nil {
				return run, fmt.Errorf("%s: %w", key(f, s), err)
			}
			run.Results[key(f, s)] = m
		}
	}
	return run, nil
}

// measure has Tranche read a file, and write a short line for each record.
func (l *lab) measure(ctx context.Context, f format, s shape, megabytes, rounds int) (speeds, peaks []float64, err error) {
	input := l.Path("in." + f.name)
	job := fmt.Sprintf(`{apiVersion: tranche.dev/v1alpha1, kind: BatchJob, metadata: {name: read},
  spec: {steps: [{name: read, reader: {%s, path: %q}}, writers: [{text: {path: out, line: x}}]}]}}`, f.reader(s), input)
	records, err := f.write(input, s, megabytes)
	if err != nil {
		return nil, nil, err
	}
	for range rounds {
		run := exec.Command(l.tranche, "run", "-f", "-")
		run.Stdin = strings.NewReader(job)
		sample, _, err := l.Measure(ctx, run)
		if err != nil {
			return nil, nil, err
		}
		if out, err := os.Stat(l.Path("out")); err != nil || out.Size() != int64(records*len("x\n")) {
			return nil, nil, errors.Join(err, fmt.Errorf("the output does not have a line for each of %d records", records))
		}
		speeds, peaks = append(speeds, float64(megabytes)/sample.CPU.Seconds()), append(peaks, sample.Megabytes())
	}
	return speeds, peaks, os.Remove(input)
}

// table gives the median speed and the highest memory of all rounds of all runs, as Markdown.
func table(all []results) string {
	var text strings.Builder
	text.WriteString("| Reader | File | Rounds | MB a second of CPU time | Range | Target | Peak memory | With five times the file " +
		"| Under 100 MB, and at most a fifth more |\n|---|---|--:|--:|--:|---|--:|--:|---|\n")
	for _, f := range formats {
		for _, s := range shapes {
			var speeds, peaks, largerPeaks []float64
			for _, run := range all {
				m := run[key(f, s)]
				speeds, peaks, largerPeaks = append(speeds, m.Speeds...), append(peaks, m.Peaks...), append(largerPeaks, m.LargerPeaks...)
			}
			speed, peak, highest := harness.Median(speeds), slices.Max(peaks), slices.Max(append(peaks, largerPeaks...))
			var target, larger string
			if f.target > 0 {
				target = fmt.Sprintf("at least %.0f: %s", f.target, harness.Verdict(speed >= f.target))
			}
			if len(largerPeaks) > 0 {
				larger = fmt.Sprintf("%.0f MB", slices.Max(largerPeaks))
			}
			fmt.Fprintf(&text, "| %s | %s | %d | %.0f | %.0f to %.0f | %s | %.0f MB | %s | %s |\n", f.name, s.name, len(speeds),
				speed, slices.Min(speeds), slices.Max(speeds), target, peak, larger, harness.Verdict(highest < 100 && highest <= 1.2*peak))
		}
	}
	return text.String()
}
