package sql

import (
	"slices"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
)

// assignment is a placeholder that is the whole of a column's new value.
type assignment struct {
	// arg is counted from 0.
	arg int
	// column is empty in an INSERT without a list of columns, where the value is at position among width values.
	column          string
	position, width int
}

// assignments is what a plain INSERT or UPDATE stores where.
type assignments struct {
	table sqldriver.TableName
	found []assignment
	// uses counts each argument's placeholders.
	uses map[int]int
}

// assignmentScanner reads a statement from its start. Past the end it sees empty tokens.
type assignmentScanner struct {
	assignments
	text   string
	tokens []sqldriver.Token
}

// assignmentsOf finds nothing in a statement that it does not understand.
func assignmentsOf(s sqldriver.Syntax, text string) assignments {
	p := &assignmentScanner{assignments{uses: map[int]int{}}, text, s.Tokens(text)}
	for _, token := range p.tokens {
		p.uses[token.Arg-1]++
	}
	inserts := p.accept("INSERT", "REPLACE")
	if !inserts && !p.accept("UPDATE") {
		return assignments{}
	}
	p.table = p.target()
	if p.accept("AS") || !inserts && p.peek(0).Word != "SET" {
		p.take()
	}
	if inserts {
		p.values()
	} else if p.peek(0).Word != "SET" {
		return assignments{} // It joins several tables.
	}
	p.settings()
	return p.assignments
}

func (p *assignmentScanner) peek(ahead int) sqldriver.Token {
	if ahead >= len(p.tokens) {
		return sqldriver.Token{}
	}
	return p.tokens[ahead]
}

func (p *assignmentScanner) take() sqldriver.Token {
	token := p.peek(0)
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

func (p *assignmentScanner) accept(words ...string) bool {
	found := slices.Contains(words, p.peek(0).Word)
	if found {
		p.take()
	}
	return found
}

func (p *assignmentScanner) name() string {
	token := p.take()
	name := p.text[token.Start:token.End]
	if token.Word != "'" || len(name) < 2 {
		return name
	}
	return name[1 : len(name)-1]
}

// skip passes over a token, or over all that is in brackets.
func (p *assignmentScanner) skip() {
	for depth := 0; len(p.tokens) > 0; {
		switch p.take().Word {
		case "(", "[":
			depth++
		case ")", "]":
			depth--
		}
		if depth <= 0 {
			return
		}
	}
}

// list reads up to a closing parenthesis, and gives each element that is one token to single, which takes it.
func (p *assignmentScanner) list(single func(position int)) (length int) {
	for more := true; more; length++ {
		if next := p.peek(1).Word; next == "," || next == ")" {
			single(length)
		}
		for !slices.Contains([]string{",", ")", ""}, p.peek(0).Word) {
			p.skip()
		}
		more = p.take().Word == ","
	}
	return length
}

func (p *assignmentScanner) values() {
	var columns map[int]string
	if p.accept("(") {
		columns = map[int]string{}
		p.list(func(position int) { columns[position] = p.name() })
	}
	if p.accept("OVERRIDING") {
		p.tokens = p.tokens[min(2, len(p.tokens)):]
	}
	for more := p.accept("VALUES", "VALUE"); more && p.accept("("); more = p.accept(",") {
		first := len(p.found)
		width := p.list(func(position int) {
			if arg := p.take().Arg; arg > 0 && (columns == nil || columns[position] != "") {
				p.found = append(p.found, assignment{arg: arg - 1, column: columns[position], position: position})
			}
		})
		for i := first; i < len(p.found); i++ {
			p.found[i].width = width
		}
	}
}

// endsValue are the words that can follow a whole value in a SET.
var endsValue = []string{"", ",", "WHERE", "FROM", "RETURNING", "ORDER", "LIMIT", "ON"}

// settings reads the lists after SET, and after MySQL's ON DUPLICATE KEY UPDATE.
func (p *assignmentScanner) settings() {
	for setting := false; len(p.tokens) > 0; {
		word := p.peek(0).Word
		p.skip()
		setting = word == "SET" || word == "UPDATE" || setting && !slices.Contains(endsValue[2:], word)
		begins := setting && (word == "SET" || word == "UPDATE" || word == ",")
		if begins && p.peek(1).Word == "=" && p.peek(2).Arg > 0 && slices.Contains(endsValue, p.peek(3).Word) {
			p.found = append(p.found, assignment{arg: p.peek(2).Arg - 1, column: p.name()})
		}
	}
}

// positionIn returns the place of the assigned column among a table's, if that is certain.
func (a assignment) positionIn(names []string) (int, bool) {
	if a.column == "" {
		return a.position, a.width == len(names)
	}
	position, err := findColumn(names, a.column)
	return position, err == nil
}
