//go:build services

package upgrade_test

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
)

const (
	byDay   = "parameters: [{name: day, type: date}]"
	gained  = "parameters: [{name: day, type: date}, {name: region, default: eu}]"
	day     = "-pday=2026-12-30"
	toTable = "{sql: {connection: db, table: t}}"
)

func load(reader, writers, more string) string {
	return "steps: [{name: load, chunkSize: 10, " + more + " reader: {csv: {" + reader + ", fields: [{name: id, type: int}]}}, writers: [" + writers + "]}]"
}

// halfDone has the earlier release fail at row 55 of 100, and mends that row.
func (s *site) halfDone(args ...string) {
	s.Write("in.csv", numbers(1, 100, 55))
	s.before(1, args...)
	s.Write("in.csv", numbers(1, 100, 0))
}

func (s *site) forget() { require.NoError(s, os.RemoveAll(filepath.Join(s.Path, ".tranche"))) }

// deliver puts a file in the drop folder, as of some hours ago.
func (s *site) deliver(name, text string, hoursAgo int) {
	path, then := filepath.Join(s.Path, "in", name), time.Now().Add(-time.Duration(hoursAgo)*time.Hour)
	testenv.WriteFile(s, path, text)
	require.NoError(s, os.Chtimes(path, then, then))
}

// outputs returns the lines of all the files in out.
func (s *site) outputs() (lines []string) {
	names, err := filepath.Glob(filepath.Join(s.Path, "out", "*.csv"))
	require.NoError(s, err)
	for _, name := range names {
		lines = append(lines, strings.Fields(testenv.ReadFile(s, name))[1:]...)
	}
	return lines
}

func ids(to int) []string { return strings.Fields(numbers(1, to, 0))[1:] }

const (
	dropFolder = `path: "in/*.csv", files: {onlyNew: true, ifNone: Complete}`
	toNewFile  = `{csv: {path: "out/$(run.name).csv"}}`
)

func export(writer string) string {
	return `state: [{name: mark, type: int, initial: "0", next: context.until}], steps: [
		{name: window, sql: {connection: source, statements: [{text: SELECT max(id) FROM s, into: [until]}]}},
		{name: export, chunkSize: 10, writers: [` + writer + `], reader: {sql: {connection: source, keys: [id],
			query: "SELECT id FROM s WHERE id > $1 AND id <= $2", args: [state.mark, context.until]}}}]`
}

func (s *site) growSource(from, to string) {
	s.exec("CREATE TABLE IF NOT EXISTS " + s.schema + "_source.s (id int PRIMARY KEY);" +
		"INSERT INTO " + s.schema + "_source.s SELECT generate_series(" + from + ", " + to + ")")
}

var stories = map[string]func(*site){
	"a table, a file and rejects": func(s *site) {
		s.job(load("path: in.csv", toTable+", {csv: {path: out.csv}}", "skip: {limit: 1, rejects: {path: rejects.jsonl}},"))
		s.Write("in.csv", numbers(1, 100, 55)[:3]+"none\n"+numbers(1, 100, 55)[3:])
		s.before(1)
		s.Write("in.csv", "id\nnone\n"+numbers(1, 100, 0)[3:])
		counts := s.today().Items()
		assert.Equal(s, []int64{100, 1}, []int64{counts.Write, counts.ReadSkip})
		s.holds(100)
		assert.Equal(s, numbers(1, 100, 0), s.Read("out.csv"))
		assert.Equal(s, 1, strings.Count(s.Read("rejects.jsonl"), "\n"))
	},
	"a staged file alone": func(s *site) {
		s.job(load("path: in.csv", "{csv: {path: out.csv}}", ""))
		s.halfDone()
		assert.Contains(s, s.today().Log.String(), "resumedAfter=50")
		assert.Equal(s, numbers(1, 100, 0), s.Read("out.csv"))
	},
	"groups": func(s *site) {
		s.job(load("path: in.csv", "{forEach: item.rows, sql: {connection: db, table: t}}", "groupBy: {keys: [id], into: rows},"))
		s.halfDone()
		assert.Contains(s, s.today().Log.String(), "resumedAfter=50")
		s.holds(100)
	},
	"a staging table": func(s *site) {
		s.job(load("path: in.csv", "{sql: {connection: db, table: t, mode: Replace}}", ""))
		s.halfDone()
		assert.Contains(s, s.today().Log.String(), "resumedAfter=50")
		s.holds(100)
	},
	"parts": func(s *site) {
		s.job(load(`path: "in/*.csv"`, toTable, "partition: {files: {}},"))
		s.deliver("a.csv", numbers(1, 50, 0), 2)
		s.deliver("b.csv", numbers(51, 100, 75), 2)
		s.before(1)
		s.deliver("b.csv", numbers(51, 100, 0), 1)
		s.today()
		s.holds(100)
	},
	"a child job": func(s *site) {
		s.job(load("path: in.csv", toTable, ""))
		child := strings.Replace(s.Read("job.yaml"), "{name: job}", "{name: child}", 1)
		s.job("steps: [{name: call, job: {name: child}}]")
		s.Write("job.yaml", s.Read("job.yaml")+"---\n"+child)
		s.halfDone()
		s.today()
		s.holds(100)
	},
	"checkpoint rows alone, in a job that gains a parameter": func(s *site) {
		s.job(byDay, load("path: in.csv", toTable, ""))
		s.halfDone(day)
		s.job(gained, load("path: in.csv", toTable, ""))
		s.forget()
		s.today(day)
		s.holds(100)
	},
	"a run without parameters, in a job that gains one": func(s *site) {
		s.job(load("path: in.csv", toTable, ""))
		s.halfDone()
		s.job("parameters: [{name: region, default: eu}]", load("path: in.csv", toTable, ""))
		s.today()
		s.holds(100)
	},
	"a completed day": func(s *site) {
		s.job(byDay, load("path: in.csv", toTable, ""))
		s.halfDone(day)
		s.before(0, day)
		for _, edit := range []func(){func() {}, s.forget, func() { s.job(gained, load("path: in.csv", toTable, "")) }} {
			edit()
			assert.Equal(s, "NOOP", s.today(day).Status().ExitStatus.Code)
		}
		s.holds(100)
	},
	"a restartFrom that was applied": func(s *site) {
		s.job(load("path: in.csv", toTable, ""))
		s.halfDone()
		s.exec("TRUNCATE t")
		s.halfDone("--restart-from", "load")
		s.today("--restart-from", "load")
		s.holds(100)
	},
	"a drop folder's record in a database": func(s *site) {
		s.job(load(dropFolder, toTable, ""))
		s.deliver("a.csv", numbers(1, 30, 0), 4)
		s.before(0)
		s.deliver("b.csv", numbers(31, 80, 65), 3)
		s.before(1)
		s.deliver("b.csv", numbers(31, 80, 0), 2)
		s.deliver("c.csv", numbers(81, 100, 0), 1)
		s.today()
		s.today()
		s.holds(100)
	},
	"a drop folder's record in a file": func(s *site) {
		s.job(load(dropFolder, toNewFile, ""))
		s.deliver("a.csv", numbers(1, 30, 0), 4)
		s.before(0)
		s.deliver("b.csv", numbers(31, 80, 65), 3)
		s.before(1)
		s.deliver("b.csv", numbers(31, 80, 0), 2)
		s.deliver("c.csv", numbers(81, 100, 0), 1)
		s.today()
		s.today()
		assert.ElementsMatch(s, ids(100), s.outputs())
	},
	"state, with a window half exported": func(s *site) {
		s.job(export(toTable))
		s.exec("ALTER TABLE t ADD CONSTRAINT stumble CHECK (id <> 55)")
		s.growSource("1", "30")
		s.before(0)
		s.growSource("31", "80")
		s.before(1)
		s.exec("ALTER TABLE t DROP CONSTRAINT stumble")
		s.growSource("81", "100")
		s.today()
		s.holds(80)
		s.forget()
		s.today()
		s.holds(100)
	},
	"state that only the source has, for a table": func(s *site) {
		s.job(export(toTable))
		s.growSource("1", "30")
		s.before(0)
		s.forget()
		s.growSource("31", "100")
		s.today()
		s.holds(100)
	},
	"state that only the source has, for files": func(s *site) {
		s.job(export(toNewFile))
		s.growSource("1", "30")
		s.before(0)
		s.forget()
		s.growSource("31", "100")
		s.today()
		assert.ElementsMatch(s, ids(100), s.outputs())
	},
	"rejects without ids":                   replayOldRejects,
	"two-digit years":                       keepCentury,
	"a staged file with its old spelling":   keepSpelling,
	"a staged workbook":                     finishWorkbook,
	"a workbook that a drop folder has had": knowWorkbook,
	"a workbook that is now read otherwise": restartWorkbook,
	"BatchLedgers":                          finishLedgers,
}
