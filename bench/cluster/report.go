package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/tranche-dev/tranche/bench/harness"
)

// row is one line of the result.
type row struct {
	Figure string
	// Format is that of a value. There is one for each round.
	Format string
	Values []float64
	Target *target
}

// target is what a row's median must keep to.
type target struct {
	Text  string
	Bound float64
	// Least is set if the bound is a lower one.
	Least bool
}

func atMost(text string, bound float64) *target  { return &target{text, bound, false} }
func atLeast(text string, bound float64) *target { return &target{text, bound, true} }

func (t *target) met(value float64) bool { return value == t.Bound || value > t.Bound == t.Least }

// each works out a value for each round.
func each[T any](rounds []T, value func(T) float64) (values []float64) {
	for _, round := range rounds {
		values = append(values, value(round))
	}
	return values
}

// report prints each figure over all the rounds of some runs of the benchmark, which have the same rows.
func report(to io.Writer, setting string, runs [][]row) {
	fmt.Fprintf(to, "%s\n\n| Figure | Median | Range | Samples | Target | |\n|---|--:|--:|--:|---|---|\n", setting)
	for i, r := range runs[0] {
		var values []float64
		for _, run := range runs {
			values = append(values, run[i].Values...)
		}
		var spread, wanted, verdict string
		median := harness.Median(values)
		if len(values) > 1 {
			spread = fmt.Sprintf(r.Format+" to "+r.Format, slices.Min(values), slices.Max(values))
		}
		if r.Target != nil {
			wanted, verdict = r.Target.Text, harness.Verdict(r.Target.met(median))
		}
		fmt.Fprintf(to, "| %s | "+r.Format+" | %s | %d | %s | %s |\n", r.Figure, median, spread, len(values), wanted, verdict)
	}
}
