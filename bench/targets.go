package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/bench/harness"
)

// figure reads a number for each round of a run. It has none if its work or program was left out.
type figure func(run) []float64

func figureOf(work, program string, read func(harness.Sample) float64) figure {
	return func(r run) []float64 { return r.of(work).row(program).each(read) }
}

func timeOf(work, program string) figure { return figureOf(work, program, elapsedSeconds) }
func peakOf(work string) figure          { return figureOf(work, tranche, harness.Sample.Megabytes) }

// over is the ratio within each round that both took part in.
func (f figure) over(base figure) figure {
	return func(r run) []float64 {
		values, bases := f(r), base(r)
		values = values[:min(len(values), len(bases))]
		for i := range values {
			values[i] /= bases[i]
		}
		return values
	}
}

// asOne reduces a run's rounds to a number, for a ratio between works, which share no rounds.
func (f figure) asOne(reduce func([]float64) float64) figure {
	return func(r run) []float64 {
		if values := f(r); len(values) > 0 {
			return []float64{reduce(values)}
		}
		return nil
	}
}

func (f figure) in(all []run) (values []float64) {
	for _, r := range all {
		values = append(values, f(r)...)
	}
	return values
}

// bound is what a figure must keep to.
type bound struct {
	text  string
	holds func(float64) bool
}

func atMost(limit float64) bound {
	return bound{fmt.Sprint("at most ", limit), func(v float64) bool { return v <= limit }}
}

func atLeast(limit float64) bound {
	return bound{fmt.Sprint("at least ", limit), func(v float64) bool { return v >= limit }}
}

func under(limit float64) bound {
	return bound{fmt.Sprint("under ", limit), func(v float64) bool { return v < limit }}
}

type target struct {
	work, what string
	figure     figure
	bound      bound
	// judged gives the number that must keep to the bound.
	judged func([]float64) float64
}

// usualMemory is in MB.
const usualMemory = 100

func targets() (all []target) {
	for _, d := range new(lab).dataSets() {
		on := func(work string) string { return work + "/" + d.name }
		all = append(all,
			timeBeside(on("load"), psqlCopy, atMost(0.9)),
			fourTimesSpring(on("load")),
			timeBeside(on("refused"), withoutRefusals, atMost(1.15)),
			timeBeside(on("export"), psqlCopy, atMost(1)),
			timeBeside(on("transform"), duckDB, atMost(1)),
			fourTimesSpring(on("transform")),
			timeBeside(on("transform-10x"), duckDB, atMost(1)),
			timeGrowth(on("transform-10x"), on("transform"), 11),
			memoryGrowth(on("transform-10x"), on("transform")),
			timeBeside(on("load-tools"), pgloader, under(1)),
			timeBeside(on("load-tools"), sling, under(1)),
			timeBeside(on("export-tools"), sling, under(1)),
			timeBeside(on("load-mariadb-tools"), sling, under(1)),
		)
		for _, work := range []string{"load", "refused", "export", "transform", "transform-10x", "load-mariadb"} {
			all = append(all, memory(on(work), usualMemory))
		}
	}
	return slices.Concat(all, furtherTargets, parquetTargets("to-parquet"), parquetTargets("from-parquet"),
		wholeInputTargets("sort"), wholeInputTargets("join"), wholeInputTargets("aggregate"))
}

var furtherTargets = []target{
	timeBeside("chunks/trades", spring, under(1)),
	timeBeside("chunks/trades", springJob, under(1)),
	memory("chunks/trades", usualMemory),
	memory("upsert/trades", usualMemory),
	timeBeside("tables", pgloader, under(1)),
	timeBeside("tables", sling, under(1)),
	memory("tables", 200),
	timeBeside("tables-mariadb", pgloader, under(1)),
	timeBeside("tables-mariadb", sling, under(1)),
	memory("tables-mariadb", 200),
	timeGrowth("load-10x/trades", "load/trades", 11),
	memoryGrowth("load-10x/trades", "load/trades"),
	memory("load-10x/trades", usualMemory),
	{
		"resume", "Time to the first new commit, to the whole job's",
		timeOf("resume", firstCommit).over(timeOf("resume", wholeJob)), atMost(0.05), median,
	},
	timeBeside("sort-10x", gnuSort, under(1)),
	timeBeside("to-kafka", kafkaProducer, atMost(1)),
	memory("to-kafka", 150),
	timeBeside("changes", subscription, atMost(1.5)),
	memory("changes", 150),
}

func median(values []float64) float64  { return harness.Median(values) }
func highest(values []float64) float64 { return slices.Max(values) }

func wholeInputTargets(base string) []target {
	work := base + "-10x"
	return []target{timeBeside(work, duckDB, atMost(2)), timeGrowth(work, base, 13), memory(work, sortMemory)}
}

func timeBeside(work, peer string, b bound) target {
	return target{work, "Time, to that of " + peer, timeOf(work, tranche).over(timeOf(work, peer)), b, median}
}

func fourTimesSpring(work string) target {
	return target{work, "Throughput, to that of " + springJob, timeOf(work, springJob).over(timeOf(work, tranche)), atLeast(4), median}
}

func memory(work string, megabytes float64) target {
	return target{work, "Highest peak memory in MB", peakOf(work), under(megabytes), highest}
}

func timeGrowth(work, base string, limit float64) target {
	growth := timeOf(work, tranche).asOne(median).over(timeOf(base, tranche).asOne(median))
	return target{work, "Time, to that for a tenth of the rows", growth, atMost(limit), median}
}

// memoryGrowth allows for when the garbage collector happens to run.
func memoryGrowth(work, base string) target {
	growth := peakOf(work).asOne(highest).over(peakOf(base).asOne(highest))
	return target{work, "Peak memory, to that for a tenth of the rows", growth, atMost(1.1), median}
}

// verdicts gives the targets that were measured, as Markdown.
func verdicts(targets []target, all []run) string {
	var table strings.Builder
	table.WriteString("| Work | Tranche's | Target | Measured | Range | Samples | Verdict |\n|---|---|---|--:|--:|--:|---|\n")
	for _, r := range merged(all) {
		for _, t := range targets {
			if values := t.figure.in(all); t.work == r.Key && len(values) > 0 {
				value := t.judged(values)
				fmt.Fprintf(&table, "| %s | %s | %s | %.3g | %s | %d | %s |\n",
					r.Title, t.what, t.bound.text, value, spread("%.3g to %.3g", values), len(values), harness.Verdict(t.bound.holds(value)))
			}
		}
	}
	return table.String()
}
