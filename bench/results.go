package main

import (
	"slices"

	"github.com/tranche-dev/tranche/bench/harness"
)

// row is one program's samples, in the order of the rounds.
type row struct {
	Name    string
	Samples []harness.Sample
}

// result is one work's.
type result struct {
	Key, Title string
	Rows       []row
	digest     string
}

// run has a result for each work that was chosen.
type run []result

// of returns an empty result for a work that was left out.
func (r run) of(work string) result {
	if i := slices.IndexFunc(r, func(r result) bool { return r.Key == work }); i >= 0 {
		return r[i]
	}
	return result{}
}

// row returns an empty one for a program that was left out.
func (r result) row(name string) row {
	if i := slices.IndexFunc(r.Rows, func(r row) bool { return r.Name == name }); i >= 0 {
		return r.Rows[i]
	}
	return row{}
}

// merged has each program's samples from all runs. Their rounds are no longer paired.
func merged(all []run) (whole run) {
	for _, r := range slices.Concat(all...) {
		if whole.of(r.Key).Key == "" {
			whole = append(whole, result{Key: r.Key, Title: r.Title})
		}
		rows := &whole[slices.IndexFunc(whole, func(w result) bool { return w.Key == r.Key })].Rows
		for _, program := range r.Rows {
			if i := slices.IndexFunc(*rows, func(r row) bool { return r.Name == program.Name }); i >= 0 {
				(*rows)[i].Samples = slices.Concat((*rows)[i].Samples, program.Samples)
			} else {
				*rows = append(*rows, program)
			}
		}
	}
	return whole
}

func (r row) each(measure func(harness.Sample) float64) []float64 {
	values := make([]float64, len(r.Samples))
	for i, s := range r.Samples {
		values[i] = measure(s)
	}
	return values
}

// time is the median, in seconds.
func (r row) time() float64 { return median(r.each(elapsedSeconds)) }

func elapsedSeconds(s harness.Sample) float64 { return s.Elapsed.Seconds() }
func cpuSeconds(s harness.Sample) float64     { return s.CPU.Seconds() }
func serverSeconds(s harness.Sample) float64  { return s.ServerCPU.Seconds() }
