package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// printTable writes the results as Markdown.
func printTable(out io.Writer, results []result) error {
	var table strings.Builder
	table.WriteString("| Work | Program | Median time | Range | Time ratio | CPU time | Peak memory |\n|---|---|--:|--:|--:|--:|--:|\n")
	for _, r := range results {
		base := median(each(r.samples[0], elapsedSeconds))
		for i, samples := range r.samples {
			times := each(samples, elapsedSeconds)
			fmt.Fprintf(&table, "| %s | %s | %.2f s | %.2f to %.2f s | %.2f | %.2f s | %.0f MB |\n",
				r.work.name, r.work.contenders[i].name, median(times), slices.Min(times), slices.Max(times), median(times)/base,
				median(each(samples, cpuSeconds)), slices.Max(each(samples, peakMegabytes)))
		}
	}
	_, err := io.WriteString(out, table.String())
	return err
}

func elapsedSeconds(s sample) float64 { return s.elapsed.Seconds() }
func cpuSeconds(s sample) float64     { return s.cpu.Seconds() }
func peakMegabytes(s sample) float64  { return float64(s.peakBytes) / 1e6 }

func each(samples []sample, measure func(sample) float64) []float64 {
	values := make([]float64, len(samples))
	for i, s := range samples {
		values[i] = measure(s)
	}
	return values
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
