package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/bench/harness"
)

// results are by the work's key.
type results map[string]result

// figure reads a number from the results. It is not ok if its work or program was left out.
type figure func(results) (value float64, ok bool)

func figureOf(work, program string, read func(row) float64) figure {
	return func(all results) (float64, bool) {
		r, ok := all[work].row(program)
		if !ok {
			return 0, false
		}
		return read(r), true
	}
}

func timeOf(work, program string) figure { return figureOf(work, program, row.time) }
func peakOf(work string) figure          { return figureOf(work, tranche, row.peak) }

func (f figure) over(base figure) figure {
	return func(all results) (float64, bool) {
		a, haveA := f(all)
		b, haveB := base(all)
		return a / b, haveA && haveB
	}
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
}

// sameMemory allows for when the garbage collector happens to run.
var sameMemory = atMost(1.1)

var targets = slices.Concat([]target{
	timeBeside("load", psqlCopy, atMost(1.1)),
	threeTimesAsFast("load", spring),
	threeTimesAsFast("load", springJob),
	memory("load"),
	timeBeside("transform", duckDB, atMost(1.25)),
	threeTimesAsFast("transform", spring),
	threeTimesAsFast("transform", springJob),
	memory("transform"),
	timeBeside("export", psqlCopy, atMost(1.5)),
	memory("export"),
	timeBeside("chunks", spring, under(1)),
	timeBeside("chunks", springJob, under(1)),
	memory("chunks"),
	memory("upsert"),
	memory("refused"),
	timeBeside("tables", pgloader, under(1)),
	timeBeside("tables", sling, under(1)),
	copyMemory("tables"),
	timeBeside("tables-mariadb", pgloader, under(1)),
	timeBeside("tables-mariadb", sling, under(1)),
	copyMemory("tables-mariadb"),
	timeGrowth("load-10x", "load"),
	memoryGrowth("load-10x", "load"),
	memory("load-10x"),
	timeGrowth("transform-10x", "transform"),
	memoryGrowth("transform-10x", "transform"),
	memory("transform-10x"),
	{
		"resume", "Time to the first new commit, to the whole job's", timeOf("resume",
			firstCommit).over(timeOf("resume", wholeJob)), atMost(0.05),
	},
	timeBeside("sort-10x", gnuSort, under(1)),
	timeBeside("to-kafka", kafkaProducer, atMost(1)),
	logMemory("to-kafka"),
	timeBeside("changes", subscription, atMost(1.5)),
	logMemory("changes"),
}, parquetTargets("to-parquet"), parquetTargets("from-parquet"),
	wholeInputTargets("sort"), wholeInputTargets("join"), wholeInputTargets("aggregate"))

func wholeInputTargets(base string) []target {
	work := base + "-10x"
	growth, peak := timeGrowth(work, base), memory(work)
	growth.bound, peak.bound = atMost(13), under(sortMemory)
	return []target{timeBeside(work, duckDB, atMost(2)), growth, peak}
}

func timeBeside(work, peer string, b bound) target {
	return target{work, "Time, to that of " + peer, timeOf(work, tranche).over(timeOf(work, peer)), b}
}

func threeTimesAsFast(work, peer string) target {
	return target{work, "Throughput, to that of " + peer, timeOf(work, peer).over(timeOf(work, tranche)), atLeast(3)}
}

func memory(work string) target { return target{work, "Peak memory in MB", peakOf(work), under(100)} }

func logMemory(work string) target {
	return target{work, "Peak memory in MB", peakOf(work), under(150)}
}

func timeGrowth(work, base string) target {
	return target{work, "Time, to that for a tenth of the rows", timeOf(work, tranche).over(timeOf(base, tranche)), atMost(11)}
}

func memoryGrowth(work, base string) target {
	return target{work, "Peak memory, to that for a tenth of the rows", peakOf(work).over(peakOf(base)), sameMemory}
}

// verdicts gives the targets that were measured, as Markdown.
func verdicts(targets []target, all results) string {
	var table strings.Builder
	table.WriteString("| Work | Tranche's | Target | Measured | Verdict |\n|---|---|---|--:|---|\n")
	for _, t := range targets {
		value, ok := t.figure(all)
		if ok {
			verdict := harness.Verdict(t.bound.holds(value))
			fmt.Fprintf(&table, "| %s | %s | %s | %.3g | %s |\n", all[t.work].title, t.what, t.bound.text, value, verdict)
		}
	}
	return table.String()
}
