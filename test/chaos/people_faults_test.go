//go:build chaos

package chaos_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// meddle does one thing that people do.
func (p *person) meddle() {
	s, file := &p.now, p.random.IntN(2)
	edits := map[string]func(){
		"a parameter is added or removed":      func() { s.region = !s.region },
		"a path becomes a parameter, or back":  func() { s.folder = !s.folder },
		"a parameter follows the run, or not":  func() { s.stamp = !s.stamp },
		"a step is added or removed":           func() { s.greeting = !s.greeting },
		"a step is renamed":                    func() { s.steps[file] = fmt.Sprint("step", len(p.past)) },
		"two steps swap names":                 func() { s.steps[0], s.steps[1] = s.steps[1], s.steps[0] },
		"the mapping is edited":                func() { s.factor *= 2 },
		"the input gains a bad record":         p.spoil,
		"the input grows":                      func() { s.inputs[file] = slices.Concat(s.inputs[file], p.amounts(7)) },
		"the input shrinks":                    func() { s.inputs[file] = s.inputs[file][:max(8, len(s.inputs[file])-9)] },
		"the input is replaced":                func() { s.inputs[file] = p.amounts(25) },
		"the run is deleted and applied again": p.deleteRun,
		"the ledgers are lost":                 p.deleteLedgers,
	}
	if s.day != "" {
		edits["the parameter is renamed"] = func() { s.day = map[string]string{"day": "date", "date": "day"}[s.day] }
	}
	// The run may have completed just before it was killed. Nothing is asked of a launch after that but to write nothing.
	if completed := p.hasCompleted(); completed && s.day == "" {
		return
	} else if !completed {
		edits["restartFrom is set"] = func() { p.wish.restartFrom = s.steps[file] }
		edits["the run is abandoned"] = func() { p.wish.abandon = true }
		edits["a table is emptied"] = func() { p.exec("TRUNCATE " + tables[file]) }
		edits["a backup is taken or restored"] = p.useBackup
	}
	names := make([]string, 0, len(edits))
	for name := range edits {
		names = append(names, name)
	}
	slices.Sort(names)
	name := names[p.random.IntN(len(names))]
	p.note(name)
	edits[name]()
	if !slices.Contains(s.steps[:], p.wish.restartFrom) {
		p.wish.restartFrom = ""
	}
	p.undone = 0
	p.publish()
}

func (p *person) hasCompleted() (completed bool) {
	conn := p.connect()
	defer conn.Close(context.Background())
	// The table is missing until the first launch gets that far.
	_ = conn.QueryRow(p.Context(), `SELECT count(*) > 0 FROM tranche_checkpoints WHERE step = '' AND data LIKE '%"stage":"completed"%'`).Scan(&completed)
	return completed
}

func (p *person) spoil() {
	file := p.random.IntN(2)
	amounts := slices.Clone(p.now.inputs[file])
	amounts[p.random.IntN(len(amounts))] = -1
	p.now.inputs[file] = amounts
}

func (p *person) mend() {
	for file, amounts := range p.now.inputs {
		p.now.inputs[file] = slices.Clone(amounts)
		for i, amount := range amounts {
			p.now.inputs[file][i] = max(amount, -amount)
		}
	}
	p.publish()
}

func (p *person) useBackup() {
	for _, table := range []string{"a", "b", "tranche_checkpoints"} {
		statement := "DROP TABLE IF EXISTS old_%[1]s; IF to_regclass('%[1]s') IS NOT NULL THEN CREATE TABLE old_%[1]s AS TABLE %[1]s; END IF;"
		if p.backedUp {
			statement = "IF to_regclass('%[1]s') IS NOT NULL THEN TRUNCATE %[1]s; END IF;" +
				"IF to_regclass('old_%[1]s') IS NOT NULL THEN INSERT INTO %[1]s TABLE old_%[1]s; END IF;"
		}
		p.exec("DO $$ BEGIN " + fmt.Sprintf(statement, table) + " END $$")
	}
	p.backedUp = !p.backedUp
}

// removeRows deletes what the job wrote to the tables that a text names, and holds the person to the launch that follows.
func (p *person) removeRows(text string) {
	for _, table := range tables {
		if strings.Contains(text, "table "+table) {
			p.exec("DELETE FROM " + table + " WHERE id >= 0")
		}
	}
	p.committed = true
}

const allTables = "table a, table b"

// undo puts back the latest setting that has not been tried since the last edit.
func (p *person) undo() bool {
	p.undone++
	if p.undone >= len(p.past) {
		return false
	}
	p.now, p.wish.restartFrom = p.past[len(p.past)-1-p.undone], ""
	p.publish()
	p.past = p.past[:len(p.past)-1]
	return true
}

// followAdvice acts on a failure's message. It reports whether that says that the work is done, or else that it gives no way on.
func (p *person) followAdvice(status *v1alpha1.BatchJobRunStatus) (done bool, stuck string) {
	if p.wish.abandon && (status.Failure == nil || strings.Contains(status.Failure.Message, "no instance")) || status.BatchStatus == v1alpha1.Abandoned {
		p.note(cmp.Or(string(status.BatchStatus), "nothing to abandon"))
		p.wish.abandon, p.backedUp = false, false
		p.deleteRun()
		return false, ""
	}
	failure := status.Failure
	if failure == nil {
		return false, "the run ends " + string(status.BatchStatus)
	}
	says := func(text string) bool { return strings.Contains(failure.Message, text) }
	p.note("FAILED " + failure.Reason)
	switch {
	case failure.Reason == "BadItem":
		p.undone = 0
		p.mend()
	case failure.Reason == "InvalidParameters" || failure.Reason == "InvalidJob" && says("restartFrom"):
		p.deleteRun()
	case says("was abandoned") && says("remove what it wrote"):
		p.removeRows(allTables)
		p.wish, p.backedUp = wish{day: p.wish.day, key: fmt.Sprint("again", len(p.events))}, false
		p.deleteRun()
	case says("restart without it to resume") && p.wish.restartFrom == "": // It was set in the execution that has just ended.
	case says("restart without it to resume") && p.random.IntN(4) == 0:
		p.wish.restartFrom = ""
	case says("this would be written again"):
		p.removeRows(failure.Message)
		p.wish.confirm = failure.Confirm
	case says("the same input") && says("which is completed"):
		return true, ""
	case says("the same input") && says("once what that run wrote is removed"):
		p.removeRows(allTables)
		p.wish.confirm, p.wish.restartFrom, p.backedUp = failure.Confirm, "", false
	case says("undo the edit") && p.undo():
	case (says("change it back") || says("put it back") || failure.Reason == "InputChanged") && p.random.IntN(2) == 0 && p.undo():
	case says("restartFrom"):
		p.wish.restartFrom = p.now.steps[0]
		if slices.Contains(p.now.steps[:], failure.Step) {
			p.wish.restartFrom = failure.Step
		}
	case failure.Reason == "LedgerLost" && says("raise spec.restart"):
	default:
		return false, fmt.Sprintf("no way on from %s: %s", failure.Reason, failure.Message)
	}
	return false, ""
}
