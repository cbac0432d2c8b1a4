//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// The input has 200 chunks. It uses up the job's skip limit, half in reading and half in writing.
const (
	rows        = 100_000
	filterEvery = 1000
	skipEvery   = 10_000
)

// A table with no key shows any repeated row. The trigger holds a load in
// mid-course, and inside a transaction, until a test sets the pace.
const tables = `
CREATE TABLE payments (id bigint, amount numeric CHECK (amount < 1000));
CREATE TABLE endings (number serial, status text);
CREATE TABLE pace AS SELECT 1.0 AS seconds;
CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(seconds) FROM pace; RETURN NULL; END $$;
CREATE TRIGGER pause AFTER INSERT ON payments EXECUTE FUNCTION pause()`

// load is testdata/load.yaml with all that it needs, and what it must come to.
type load struct {
	space
	db      database
	data    volume
	input   string
	output  string
	counts  v1alpha1.Counts
	idSum   int
	rejects []int
}

func (s space) newLoad() *load {
	l := &load{space: s, db: s.newDatabase(), data: s.newVolume("data")}
	var input, output strings.Builder
	input.WriteString("id,amount\n")
	output.WriteString("id,amount\n")
	for id := 1; id <= rows; id++ {
		amount := "1.25"
		switch {
		case id%filterEvery == 0:
			amount = "0"
			l.counts.Filter++
		case id%skipEvery == 77:
			amount = "lots"
			l.counts.ReadSkip++
			l.rejects = append(l.rejects, id+1)
		case id%skipEvery == 9077:
			amount = "5000"
			l.counts.WriteSkip++
			l.rejects = append(l.rejects, id+1)
		default:
			fmt.Fprintf(&output, "%d,%s\n", id, amount)
			l.counts.Write++
			l.idSum += id
		}
		fmt.Fprintf(&input, "%d,%s\n", id, amount)
	}
	l.input, l.output, l.counts.Read = input.String(), output.String(), rows-l.counts.ReadSkip
	l.data.put("in.csv", l.input)
	l.db.exec(tables)
	s.apply(s.read("testdata/load.yaml"))
	return l
}

func (l *load) pace(seconds float64) { l.db.exec(fmt.Sprint("UPDATE pace SET seconds = ", seconds)) }

// awaitMore waits until the running job shows more rows than it did.
func (l *load) awaitMore(than int64) v1alpha1.BatchJobRunStatus {
	l.Helper()
	return l.await("load", "making progress", func(status v1alpha1.BatchJobRunStatus) bool {
		return status.BatchStatus == v1alpha1.Started && status.Counts.Write > than
	})
}

// endings are the statuses that afterJob has heard of.
func (l *load) endings() string {
	return l.db.row("SELECT string_agg(status, '+' ORDER BY number) FROM endings")
}

func (l *load) assertCountsMatchTable(status v1alpha1.BatchJobRunStatus) {
	l.Helper()
	assert.Equal(l, fmt.Sprintf("(%d)", status.Counts.Write), l.db.row("SELECT count(*) FROM payments"))
	assert.Less(l, status.Counts.Write, l.counts.Write)
}

// finish lets the load run to its end, and checks that every record landed once.
func (l *load) finish() v1alpha1.BatchJobRunStatus {
	l.Helper()
	l.pace(0)
	status := l.awaitEnding("load", v1alpha1.Completed)
	items := *status.Counts
	items.Commit, items.Rollback = 0, 0
	assert.Equal(l, l.counts, items)
	assert.Equal(l, "ExactlyOnce", status.Steps[0].Guarantee)
	assert.Equal(l, fmt.Sprintf("(%d,%[1]d,%d)", l.counts.Write, l.idSum), l.db.row("SELECT count(*), count(DISTINCT id), sum(id) FROM payments"))
	if output := l.data.get("out.csv"); output != l.output {
		l.Errorf("out.csv differs: it has %d bytes, and should have %d", len(output), len(l.output))
	}
	var rejects []int
	for text := range strings.Lines(l.data.get("rejects.jsonl")) {
		var reject struct{ Line int }
		require.NoError(l, json.Unmarshal([]byte(text), &reject))
		rejects = append(rejects, reject.Line)
	}
	assert.Equal(l, l.rejects, rejects)
	return status
}
