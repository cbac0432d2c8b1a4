package command

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/testenv"
)

func TestUndoTakesBackOneInstanceWithItsReplays(t *testing.T) {
	withAndWithoutState(t, func(t *testing.T, forget func()) {
		loadMarked(t, files{"in.csv": threeBad})
		mend(t, "two", "2")
		replay(t)
		testenv.WriteFile(t, "in.csv", "id\n6\n")
		tranche(t, "run -f job.yaml -p day=2026-12-31").exits(t, base.ExitCompleted)
		for _, code := range []string{"UNDONE", "NOOP"} {
			forget()
			assert.Equal(t, code, tranche(t, runDay+" --undo -o json").exits(t, base.ExitCompleted).status(t).ExitStatus.Code)
			assert.Equal(t, "6", loaded(t, "shop.db"))
		}
		testenv.WriteFile(t, "in.csv", goodInput)
		for range 2 {
			forget()
			tranche(t, runDay).exits(t, base.ExitCompleted)
			assert.Equal(t, "6 "+allLoaded, loaded(t, "shop.db"))
		}
	})
}

func TestUndoSaysWhatLastsBeforeItTouchesAnything(t *testing.T) {
	const marked = "{sql: {connection: db, table: items, loadId: load}}"
	for want, edit := range map[string][]string{
		"has published out.csv":                          {marked, marked + ", {csv: {path: out.csv}}"},
		"has upserted into table keyed":                  {marked, marked + ", {sql: {connection: db, table: keyed, mode: Upsert, keys: [id], create: true}}"},
		"has added rows to table plain without a loadId": {marked, marked + ", {sql: {connection: db, table: plain, create: true}}"},
		`step "prepare" has run SQL statements`:          {`load TEXT)"}`, `load TEXT)"}, {text: DELETE FROM items}`},
	} {
		t.Run(want, func(t *testing.T) {
			loadMarked(t, files{"in.csv": goodInput}, edit...)
			reason, message := refusal(t, runDay+" --undo")
			assert.Equal(t, "NotUndoable", reason)
			assert.Contains(t, message, want)
			assert.Equal(t, allLoaded, loaded(t, "shop.db"))
			assert.Equal(t, "NOOP", tranche(t, runDay+" -o json").status(t).ExitStatus.Code)
			confirming(t, runDay+" --undo").exits(t, base.ExitCompleted)
			assert.Empty(t, loaded(t, "shop.db"))
		})
	}
}

func TestUndoAsksBeforeItDeletesRowsThatItDidNotWrite(t *testing.T) {
	loadMarked(t, files{"in.csv": goodInput})
	execSQL(t, "shop.db", "INSERT INTO items SELECT 9, load FROM items LIMIT 1")
	_, message := refusal(t, runDay+" --undo")
	assert.Contains(t, message, "6 rows of table items have this instance's loadId, but it wrote at most 5")
}

func TestRestartFromDeletesMarkedRowsWithoutAsking(t *testing.T) {
	withAndWithoutState(t, func(t *testing.T, forget func()) {
		halfLoad(t, strings.Replace(markedSpec, "limit: 10", "limit: 0", 1), runDay)
		testenv.WriteFile(t, "in.csv", "id\n7\n8\n9\n")
		forget()
		tranche(t, runDay+" --restart-from load").exits(t, base.ExitCompleted)
		assert.Equal(t, "7 8 9", loaded(t, "shop.db"))
	})
}

func TestTwoSpellingsOfATableShareTheirMarkedRows(t *testing.T) {
	const first = `    - name: first
      reader: {list: {items: [{id: 9}]}}
      writers: [{sql: {connection: db, table: ITEMS, loadId: load}}]
    - name: load`
	spec := strings.NewReplacer("limit: 10", "limit: 0", "    - name: load", first).Replace(markedSpec)
	testenv.WorkIn(t, files{"job.yaml": jobNamed("job", spec), "in.csv": badInput})
	tranche(t, runDay).exits(t, base.ExitFailed)
	testenv.WriteFile(t, "in.csv", goodInput)
	reason, _ := refusal(t, runDay+" --restart-from load")
	assert.Equal(t, "AlreadyLoaded", reason)
	assert.Equal(t, "9 1 2", loaded(t, "shop.db"), "the step that stays keeps its row")

	tranche(t, runDay+" --undo").exits(t, base.ExitCompleted)
	tranche(t, runDay).exits(t, base.ExitCompleted)
	tranche(t, runDay+" --undo").exits(t, base.ExitCompleted)
	assert.Empty(t, loaded(t, "shop.db"))
}

var nextHint = regexp.MustCompile(`(?m)^  next: +tranche (.*)$`)

func TestEachHintIsACommandThatWorks(t *testing.T) {
	follow := func(o outcome) outcome {
		t.Helper()
		hint := nextHint.FindStringSubmatch(o.stdout + o.stderr)
		require.NotNil(t, hint, o.stdout+o.stderr)
		return tranche(t, hint[1])
	}
	const status = "status --state .tranche"
	spec := strings.NewReplacer("limit: 10", "limit: 1", "load}}]", "load}}, {csv: {path: out.csv}}]").Replace(markedSpec)
	testenv.WorkIn(t, files{"job.yaml": jobNamed("job", spec), "in.csv": threeBad})
	failed := tranche(t, runDay).exits(t, base.ExitFailed)
	assert.Regexp(t, `job +\w{20} +day=2026-12-30 +FAILED`, tranche(t, status).stdout)
	follow(tranche(t, status)).exits(t, base.ExitFailed)

	editJob(t, "limit: 1", "limit: 3")
	completed := follow(failed).exits(t, base.ExitCompleted)
	assert.Equal(t, 3, strings.Count(follow(completed).exits(t, base.ExitCompleted).stdout, "\n"))

	undone := follow(tranche(t, runDay+" --undo").exits(t, base.ExitFailed)).exits(t, base.ExitCompleted)
	assert.Empty(t, loaded(t, "shop.db"))
	assert.Regexp(t, `STOPPED \(UNDONE\)`, tranche(t, status).stdout)
	follow(undone).exits(t, base.ExitCompleted)
	assert.Equal(t, "1 5", loaded(t, "shop.db"))
}

func TestNoHintOffersRejectsThatWereNotKept(t *testing.T) {
	loadMarked(t, files{"in.csv": threeBad}, ", rejects: {path: rejects.jsonl}", "")
	assert.NotContains(t, tranche(t, "status --state .tranche").exits(t, base.ExitCompleted).stdout, "next:")
}
