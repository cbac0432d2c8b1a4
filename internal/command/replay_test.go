package command

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/testenv"
)

// markedSpec refuses "two" as it reads, -3 in a rule and 400 in the table.
const markedSpec = dayParameter + `
  connections: [{name: db, url: "sqlite:shop.db"}]
  steps:
    - name: prepare
      sql: {connection: db, statements: [{text: "CREATE TABLE IF NOT EXISTS items (id INTEGER CHECK (id < 100), load TEXT)"}]}
    - name: load
      chunkSize: 2
      reader: {csv: {path: in.csv, fields: [{name: id, type: int}]}}
      processors: [{validate: {rule: item.id > 0}}]
      skip: {limit: 10, rejects: {path: rejects.jsonl}}
      writers: [{sql: {connection: db, table: items, loadId: load}}]`

const (
	threeBad = "id\n1\ntwo\n-3\n400\n5\n"
	runDay   = "run -f job.yaml -p day=2026-12-30"
)

var mendAll = []string{"two", "2", "-3", "3", "400", "4"}

// loadMarked runs markedSpec, after some edits, on the files.
func loadMarked(t *testing.T, input files, oldAndNew ...string) {
	t.Helper()
	input["job.yaml"] = jobNamed("job", strings.NewReplacer(oldAndNew...).Replace(markedSpec))
	testenv.WorkIn(t, input)
	tranche(t, runDay).exits(t, base.ExitCompleted)
}

var recordOnward = regexp.MustCompile(`"record":.*"id":"`)

// mend saves a copy of the rejects that remain, with edits in their records.
func mend(t *testing.T, oldAndNew ...string) {
	t.Helper()
	printed := tranche(t, runDay+" --rejects").exits(t, base.ExitCompleted).stdout
	testenv.WriteFile(t, "mended.jsonl", recordOnward.ReplaceAllStringFunc(printed, strings.NewReplacer(oldAndNew...).Replace))
}

func replay(t *testing.T) v1alpha1.Rejects {
	t.Helper()
	return *tranche(t, runDay+" --replay mended.jsonl -o json").exits(t, base.ExitCompleted).status(t).Rejects
}

func TestRejectsOfEachFormatAndPhaseAreMended(t *testing.T) {
	const csv, typed = "csv: {path: in.csv, fields: [{name: id, type: int}]}", ", fields: [{name: id, type: int}]}"
	each := func(form string) string {
		return regexp.MustCompile(`.+`).ReplaceAllString(threeBad[len("id\n"):], form)
	}
	for _, c := range []struct{ reader, input string }{
		{csv, threeBad},
		{"csv: {path: in.csv, header: false" + typed, "1\ntwo\n-3\n400\n5\n"},
		{"csv: {path: in.csv, skipLines: 1, footerLines: 1" + typed, "Title\nnote;ID\na;1\nb;two\nc;-3\nd;400\ne;5\nthe end\n"},
		{"csv: {path: in.csv, trailer: {prefix: T, count: \"#2\"}" + typed, "id,n\n1,a\ntwo,a\n-3,a\n400,a\n5,a\nT,5\n"},
		{"jsonl: {path: in.csv" + typed, each(`{"id":"$0"}`)},
		{"json: {path: in.csv" + typed, "[{\"id\":1},{\n\"id\":\"two\"},{\"id\":-3},{\"id\":400},{\"id\":5}]"},
		{"xml: {path: in.csv, element: r" + typed, "<a>" + each("<r><id>$0</id></r>") + "</a>"},
		{"fixed: {path: in.csv, fields: [{name: id, type: int, column: 1-3}]}", "1  \ntwo\n-3 \n400\n5  \n"},
		{"fixed: {path: in.csv, recordLength: 3, fields: [{name: id, type: int, column: 1-3}]}", "  1two -3400  5"},
		{`list: {items: [{id: 1}, {id: two}, {id: -3}, {id: 400}, {id: 5}]` + typed, ""},
	} {
		t.Run(c.reader, func(t *testing.T) {
			loadMarked(t, files{"in.csv": c.input}, csv, c.reader)
			mend(t, mendAll...)
			assert.Equal(t, v1alpha1.Rejects{Mended: 3}, replay(t))
			assert.Equal(t, "1 5 2 3 4", loaded(t, "shop.db"))
			assert.NoFileExists(t, "rejects.jsonl")
		})
	}
}

func TestEachRejectLandsOnceHoweverItIsReplayed(t *testing.T) {
	withAndWithoutState(t, func(t *testing.T, forget func()) {
		loadMarked(t, files{"in.csv": threeBad})
		mend(t, "two", "2", "400", "500")
		for range 2 {
			forget()
			assert.Equal(t, v1alpha1.Rejects{Mended: 1, Remaining: 2}, replay(t))
		}
		assert.Regexp(t, `"line":4.*\n.*"line":5.*"record":{"id":500}.*\n$`, testenv.ReadFile(t, "rejects.jsonl"), "an edit that is still bad is kept")

		first := testenv.ReadFile(t, "mended.jsonl")
		testenv.WriteFile(t, "mended.jsonl", strings.NewReplacer(`"record":"2"`, `"record":"22"`, `"id":-3`, `"id":3`, `"id":500`, `"id":4`).Replace(first))
		forget()
		assert.Equal(t, v1alpha1.Rejects{Mended: 3}, replay(t))
		assert.Equal(t, "1 5 2 3 4", loaded(t, "shop.db"))
		forget()
		assert.Empty(t, tranche(t, runDay+" --rejects").exits(t, base.ExitCompleted).stdout)
		assert.Equal(t, "NOOP", tranche(t, runDay+" -o json").status(t).ExitStatus.Code)
	})
}

func TestRejectsAreFoundAfterAnotherDayHasTakenTheirFile(t *testing.T) {
	loadMarked(t, files{"in.csv": threeBad})
	testenv.WriteFile(t, "in.csv", "id\n6\nseven\n")
	const otherDay = "run -f job.yaml -p day=2026-12-31"
	tranche(t, otherDay).exits(t, base.ExitCompleted)
	mend(t, mendAll...)
	assert.Contains(t, tranche(t, otherDay+" --replay mended.jsonl").exits(t, base.ExitInvalid).stderr, "is no reject of this instance")
	replay(t)
	assert.Equal(t, "1 5 6 2 3 4", loaded(t, "shop.db"))
	assert.Contains(t, testenv.ReadFile(t, "rejects.jsonl"), "seven")
}

func TestThePartsOfAStepAreMendedTogether(t *testing.T) {
	loadMarked(t, files{"in.csv": threeBad}, "chunkSize: 2", "partition: {lines: {count: 3}, parallelism: 1}", "rejects.jsonl", `"rejects-$(step.partition).jsonl"`)
	mend(t, mendAll...)
	for range 2 {
		assert.Equal(t, v1alpha1.Rejects{Mended: 3}, replay(t))
	}
	assert.Equal(t, "1 5 2 3 4", loaded(t, "shop.db"))
}

func TestAPublishedFileStaysAndEachRoundGetsItsOwn(t *testing.T) {
	loadMarked(t, files{"in.csv": threeBad}, "sql: {connection: db, table: items, loadId: load}", "csv: {path: out.csv}")
	mend(t, "two", "2")
	replay(t)
	replay(t)
	mend(t, "-3", "3")
	assert.Equal(t, v1alpha1.Rejects{Mended: 2}, replay(t))
	assert.Equal(t, "id\n1\n400\n5\n", testenv.ReadFile(t, "out.csv"))

	const otherDay = "run -f job.yaml -p day=2026-12-31"
	tranche(t, otherDay).exits(t, base.ExitCompleted)
	testenv.WriteFile(t, "mended.jsonl", strings.Replace(testenv.ReadFile(t, "rejects.jsonl"), `"two"`, `"22"`, 1))
	tranche(t, otherDay+" --replay mended.jsonl").exits(t, base.ExitCompleted)
	names, err := filepath.Glob("out-replay-????????-?.csv")
	require.NoError(t, err)
	var rounds []string
	for _, name := range names {
		rounds = append(rounds, name[len("out-replay-12345678-"):]+" "+testenv.ReadFile(t, name))
	}
	assert.ElementsMatch(t, []string{"1.csv id\n2\n", "3.csv id\n3\n", "1.csv id\n22\n"}, rounds)
}

func TestANumberThatOnlyItsFileCouldExplainStaysRejected(t *testing.T) {
	const typed = "fields: [{name: id, type: int}, {name: a, type: decimal"
	for name, c := range map[string]struct{ reader, input, bad, doubtful, clear string }{
		"thousands":     {"csv: {path: in.csv, " + typed + "}]}", "id\ta\n1\t1.000,50\n2\tx\n", `\tx`, `\t1.234`, `\t1234`},
		"implied point": {"fixed: {path: in.csv, recordLength: 4, fields: [{name: a, column: 1-4, scale: 2}]}", "0100123x", `"'123x'"`, `"1234"`, "12.34"},
	} {
		t.Run(name, func(t *testing.T) {
			loadMarked(t, files{"in.csv": c.input}, "csv: {path: in.csv, fields: [{name: id, type: int}]}", c.reader,
				"item.id > 0", "item.a > 0", "table: items", "table: sums, create: true")
			mend(t, c.bad, c.doubtful)
			assert.Equal(t, v1alpha1.Rejects{Remaining: 1}, replay(t))
			assert.Contains(t, testenv.ReadFile(t, "rejects.jsonl"), "is ambiguous")
			mend(t, c.doubtful, c.clear)
			assert.Equal(t, v1alpha1.Rejects{Mended: 1}, replay(t))
		})
	}
}

func TestRejectsArePrintedThoughAnotherStepKeepsNone(t *testing.T) {
	loadMarked(t, files{"in.csv": threeBad}, "    - name: load", `    - name: look
      reader: {csv: {path: in.csv, fields: [{name: id, type: int}]}}
      skip: {limit: 1}
      writers: [{csv: {path: out.csv}}]
    - name: load`)
	printed := tranche(t, runDay+" --rejects").exits(t, base.ExitCompleted)
	assert.Equal(t, 3, strings.Count(printed.stdout, "\n"))
	assert.Contains(t, printed.stderr, `1 of step "look" cannot be printed or replayed`)
}

func TestEqualRejectsAreSentUnderKeysOfTheirOwn(t *testing.T) {
	keys := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { keys <- r.Header.Get("Idempotency-Key") }))
	defer server.Close()
	loadMarked(t, files{"in.csv": "id\n1\nseven\nVII\n"}, `shop.db"}`, `shop.db"}, {name: api, url: "`+server.URL+`"}`,
		"sql: {connection: db, table: items, loadId: load}", "http: {connection: api}")
	<-keys
	for _, bad := range []string{"seven", "VII"} {
		mend(t, bad, "7")
		replay(t)
	}
	require.Len(t, keys, 2)
	first, second := <-keys, <-keys
	assert.NotEqual(t, first, second, "a service would take the second for a repeat of the first")
}

func TestAReplayThatCannotBeRightIsRefusedWhole(t *testing.T) {
	for want, c := range map[string]struct {
		edits  []string
		before func(*testing.T)
	}{
		"replaces the rows of items": {edits: []string{"loadId: load", "mode: Replace", "400", "4"}},
		"rejected before distinct":   {edits: []string{"chunkSize: 2", "distinct: {keys: [id]}"}},
		"has the same reject": {before: func(t *testing.T) {
			testenv.WriteFile(t, "mended.jsonl", strings.Repeat(testenv.ReadFile(t, "mended.jsonl"), 2))
		}},
		"another name, target or loadId": {before: func(t *testing.T) { editJob(t, "table: items", "table: others") }},
		"take a new copy if it was undone": {before: func(t *testing.T) {
			tranche(t, runDay+" --undo").exits(t, base.ExitCompleted)
			tranche(t, runDay).exits(t, base.ExitCompleted)
		}},
	} {
		t.Run(want, func(t *testing.T) {
			loadMarked(t, files{"in.csv": "id\n1\ntwo\n-3\n5\n"}, c.edits...)
			mend(t, mendAll...)
			if c.before != nil {
				c.before(t)
			}
			refused := tranche(t, runDay+" --replay mended.jsonl")
			assert.NotZero(t, refused.code)
			assert.Contains(t, refused.stderr, want)
			assert.NotContains(t, refused.stderr, "Give the parameters", "they are right")
			assert.Equal(t, "1 5", loaded(t, "shop.db"))
		})
	}
}

func TestALostRejectsFileIsNamedAndAKeptCopyStillLands(t *testing.T) {
	loadMarked(t, files{"in.csv": threeBad})
	mend(t, mendAll...)
	require.NoError(t, os.Remove("rejects.jsonl"))
	assert.Contains(t, tranche(t, runDay+" --rejects").exits(t, base.ExitFailed).stderr, `3 rejects of step "load" are not in rejects.jsonl`)
	assert.Equal(t, v1alpha1.Rejects{Mended: 3}, replay(t))
}

func TestSkipsAreLoggedUpToABound(t *testing.T) {
	testenv.WorkIn(t, files{"in.csv": "id\n1\n" + strings.Repeat("x\n", 1200), "job.yaml": jobNamed("job",
		strings.NewReplacer("limit: 10", "limit: 2000", "chunkSize: 2", "chunkSize: 500").Replace(markedSpec))})
	assert.Equal(t, 1000, strings.Count(tranche(t, runDay).exits(t, base.ExitCompleted).stderr, "msg=skipped "))
	assert.Equal(t, 1200, strings.Count(tranche(t, runDay+" --rejects").stdout, "\n"))
}
