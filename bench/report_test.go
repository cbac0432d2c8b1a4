package main

import (
	"encoding/xml"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/bench/harness"
)

const second = time.Second

func taking(name string, seconds ...int) row {
	r := row{Name: name}
	for _, s := range seconds {
		r.Samples = append(r.Samples, harness.Sample{Elapsed: time.Duration(s) * second})
	}
	return r
}

var measured = result{Key: "load/trades", Title: "A & B", Rows: []row{
	taking(psqlCopy, 1, 8, 2),
	taking(springJob, 12),
	{tranche, []harness.Sample{
		{Elapsed: 2 * second, CPU: second, ServerCPU: second, PeakBytes: 700e6},
		{Elapsed: 4 * second, CPU: 2 * second, ServerCPU: 4 * second, PeakBytes: 5e6},
	}},
}}

func TestTableGivesMediansPairedRatiosAndThePeak(t *testing.T) {
	text := table([]run{{measured}})
	assert.Contains(t, text, "| A & B | Tranche | 2 | 3.00 s | 2.00 to 4.00 s | 1.25 | 0.50 to 2.00 | 1.50 s | 2.50 s | 700 MB |")
	assert.Contains(t, text, "| 1 | 12.00 s |  | 12.00 |  |  |  |  |")
}

func TestVerdictsPairTheRoundsOfEachRun(t *testing.T) {
	later := result{Key: "load/trades", Rows: []row{taking(psqlCopy, 10), taking(tranche, 8)}}
	assert.Equal(t, []string{
		`| A & B | Time, to that of psql \copy | at most 0.9 | 0.8 | 0.5 to 2 | 3 | met |`,
		`| A & B | Throughput, to that of Spring Batch, without JVM start | at least 4 | 6 |  | 1 | met |`,
		`| A & B | Highest peak memory in MB | under 100 | 700 | 0 to 700 | 3 | missed |`,
		``,
	}, strings.Split(verdicts(targets(), []run{{measured}, {later}}), "\n")[2:])
}

// A target that named no row would drop out of the report without a word.
func TestAWholeRunMeasuresEveryTarget(t *testing.T) {
	var whole run
	for _, w := range new(lab).works() {
		r := result{Key: w.key}
		for _, c := range w.contenders {
			r.Rows = append(r.Rows, taking(c.name, 1), taking(c.innerName, 1))
		}
		if w.key == "resume" {
			r.Rows = []row{taking(wholeJob, 1), taking(firstCommit, 1)}
		}
		whole = append(whole, r)
	}
	for _, target := range targets() {
		assert.NotEmpty(t, target.figure(whole), "%s: %s", target.work, target.what)
	}
}

func TestEveryProgramOfTheMainWorksRunsInEveryRound(t *testing.T) {
	for _, w := range new(lab).mainWorks() {
		for _, c := range w.contenders {
			assert.True(t, c.runsIn(1) && c.runsIn(50), "%s: %s", w.key, c.name)
		}
	}
}

func TestBarsAreInProportionToTheMedians(t *testing.T) {
	var svg struct {
		Texts []string `xml:"text"`
		Rects []struct {
			Width float64 `xml:"width,attr"`
		} `xml:"rect"`
	}
	require.NoError(t, xml.Unmarshal([]byte(chart([]result{measured})), &svg))
	assert.Subset(t, svg.Texts, []string{"A & B", tranche, "3.00 s"})
	require.Len(t, svg.Rects, 4)
	assert.InDelta(t, longestBar, svg.Rects[2].Width, 0.1)
	assert.InDelta(t, longestBar/4.0, svg.Rects[3].Width, 0.1)
}
