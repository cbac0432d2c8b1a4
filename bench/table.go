package main

import (
	"fmt"
	"slices"
	"strings"
)

const tableHeader = "| Work | Program | Runs | Median time | Range | Time ratio | CPU time | Peak memory |\n|---|---|--:|--:|--:|--:|--:|--:|\n"

// tableRows gives a result as Markdown. Ratios are to its first row.
func tableRows(r result) string {
	var table strings.Builder
	for _, program := range r.rows {
		var spread, cpu, peak string
		if times := program.each(elapsedSeconds); len(times) > 1 {
			spread = fmt.Sprintf("%.2f to %.2f s", slices.Min(times), slices.Max(times))
		}
		if program.peak() > 0 {
			cpu, peak = fmt.Sprintf("%.2f s", median(program.each(cpuSeconds))), fmt.Sprintf("%.0f MB", program.peak())
		}
		fmt.Fprintf(&table, "| %s | %s | %d | %.2f s | %s | %.2f | %s | %s |\n",
			r.title, program.name, len(program.samples), program.time(), spread, program.time()/r.rows[0].time(), cpu, peak)
	}
	return table.String()
}

// time is the median, in seconds.
func (r row) time() float64 { return median(r.each(elapsedSeconds)) }

// peak is the highest of all runs, in megabytes.
func (r row) peak() float64 { return slices.Max(r.each(peakMegabytes)) }

func elapsedSeconds(s sample) float64 { return s.elapsed.Seconds() }
func cpuSeconds(s sample) float64     { return s.cpu.Seconds() }
func peakMegabytes(s sample) float64  { return float64(s.peakBytes) / 1e6 }

func (r row) each(measure func(sample) float64) []float64 {
	values := make([]float64, len(r.samples))
	for i, s := range r.samples {
		values[i] = measure(s)
	}
	return values
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
