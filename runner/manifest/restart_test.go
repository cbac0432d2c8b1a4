package manifest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/runner"
)

const loadIDs = `{name: load, chunkSize: 1, reader: {csv: {path: "DIR/$(params.file)", fields: [{name: id, type: int}]}}, writers: [{sql: {connection: db, table: t}}]}`

const emptyingJob = `
parameters: [{name: file, identifying: false, default: in.csv}]
listeners: [{events: [beforeJob], sql: {connection: db, statements: [{text: "CREATE TABLE IF NOT EXISTS t (id int); DELETE FROM t"}]}}]
steps: [` + loadIDs + `]`

func TestARestartDoesNotClearAwayWhatWasCommitted(t *testing.T) {
	s := newSite(t)
	s.write("in.csv", "id\n1\n2\nx\n")
	s.run(emptyingJob, runner.Failed)
	s.write("in.csv", "id\n1\n2\n3\nx\n")
	s.run(emptyingJob, runner.Failed)
	assert.Equal(t, []string{"1", "2", "3"}, s.query("SELECT id FROM t"))

	s.write("in.csv", "id\n4\n")
	s.launch.RestartFrom = "load"
	s.run(emptyingJob, runner.Completed)
	assert.Equal(t, []string{"4"}, s.query("SELECT id FROM t"), "starting afresh prepares again")
}

func TestAParameterCannotMoveAHalfDoneStepToAnotherFile(t *testing.T) {
	s := newSite(t)
	s.write("in.csv", "id\n1\nx\n")
	s.run(emptyingJob, runner.Failed)
	s.given = map[string]string{"file": "other.csv"}
	failure := s.run(emptyingJob, runner.Failed).Failure
	assert.Equal(t, runner.ReasonDefinitionChanged, failure.Reason)
	assert.Contains(t, failure.Message, "reader.csv.path")
}

func TestTwoSpellingsOfASQLiteFileShareATransaction(t *testing.T) {
	s := newSite(t)
	result := s.run(`
connections: [{name: same, url: "sqlite:DIR/./db"}]
steps:
  - {name: prepare, sql: {connection: db, statements: [{text: CREATE TABLE t (id int)}]}}
  - {name: load, reader: {list: {items: [{id: 1}]}}, writers: [{sql: {connection: db, table: t}}, {sql: {connection: same, table: t}}]}`, runner.Completed)
	assert.Equal(t, runner.ExactlyOnce, result.Step("load").Guarantee)
}
