package sql

import (
	"slices"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
)

// TablesWritten names the tables that a statement inserts into or updates, as a writer's table is spelled.
// They are not known if it leaves its work to a routine. One that only deletes has none.
func TablesWritten(db *DB, text string) (names []string, known bool) {
	p := &assignmentScanner{text: text, tokens: syntaxOf(db).Tokens(text)}
	for before := ""; len(p.tokens) > 0; {
		word := p.take().Word
		switch {
		case !slices.Contains([]string{"", "(", ")"}, before): // As in DO UPDATE, or FOR UPDATE.
		case word == "DELETE":
			known = true
		case slices.Contains([]string{"INSERT", "REPLACE", "MERGE", "UPDATE"}, word) && p.peek(0).Word != "(": // Else it is a function.
			names, known = append(names, p.target().Quoted()), true
		}
		before = word
	}
	return names, known
}

// target reads the name of the table that follows a statement's verb.
func (p *assignmentScanner) target() sqldriver.TableName {
	if p.accept("OR") { // SQLite's answer to a conflict.
		p.take()
	}
	p.accept("LOW_PRIORITY", "HIGH_PRIORITY")
	p.accept("IGNORE")
	p.accept("INTO", "ONLY")
	name := p.name()
	if p.accept(".") {
		return sqldriver.TableName{Schema: name, Name: p.name()}
	}
	return sqldriver.TableName{Name: name}
}
