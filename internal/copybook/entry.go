package copybook

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/excerpt"
)

const (
	filler  = "FILLER"
	display = "DISPLAY"
	// native is binary in the byte order of the machine.
	native = "COMP-5"
	single = "COMP-1"
	double = "COMP-2"

	lastLevel, renamesLevel, constantLevel, conditionLevel = 49, 66, 78, 88
)

// usages gives each of the spellings that can be read its meaning.
var usages = map[string]string{
	display: display, "COMP-3": options.Packed, "PACKED-DECIMAL": options.Packed, native: native, single: single, double: double,
	"BINARY": options.Binary, "COMP": options.Binary, "COMP-0": options.Binary, "COMP-4": options.Binary,
}

// entry describes an item.
type entry struct {
	line, level int
	name        string
	// picture is as it is written.
	picture, usage, sign, redefines string
	// occurs is zero unless the item is a table.
	occurs    int
	blankZero bool
	children  []*entry
}

func (e *entry) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %s: %w", e.line, excerpt.Clip(e.name, 64), fmt.Errorf(format, args...))
}

// clauses are the words of an entry that are yet to be read.
type clauses []string

func (c *clauses) next() (word string) {
	if len(*c) > 0 {
		word, *c = (*c)[0], (*c)[1:]
	}
	return word
}

// take passes over the next word if it is one of some.
func (c *clauses) take(words ...string) bool {
	found := len(*c) > 0 && slices.Contains(words, (*c)[0])
	if found {
		c.next()
	}
	return found
}

var clauseStarts = strings.Fields(`PIC PICTURE USAGE SIGN LEADING TRAILING OCCURS REDEFINES VALUE VALUES JUST JUSTIFIED BLANK
	SYNC SYNCHRONIZED GLOBAL EXTERNAL IS INDEXED ASCENDING DESCENDING DEPENDING`)

func usageOf(word string) (usage string, isUsage bool) {
	word = strings.Replace(word, "COMPUTATIONAL", "COMP", 1)
	other := len(word) == len("COMP-6") && strings.HasPrefix(word, "COMP-") || strings.HasPrefix(word, "BINARY-") && isBinarySize(word) ||
		slices.Contains([]string{"POINTER", "INDEX", "NATIONAL", "DISPLAY-1", "FLOAT-SHORT", "FLOAT-LONG"}, word)
	return usages[word], usages[word] != "" || other
}

func isBinarySize(word string) bool {
	return slices.Contains([]string{"CHAR", "SHORT", "LONG", "DOUBLE"}, strings.TrimPrefix(word, "BINARY-"))
}

func startsClause(word string) bool {
	_, isUsage := usageOf(word)
	return isUsage || slices.Contains(clauseStarts, word)
}

// parseEntry returns nil for an entry that takes no room.
func parseEntry(s sentence) (*entry, error) {
	words := clauses(s.words)
	first := words.next()
	level, err := strconv.Atoi(first)
	switch {
	case first == "COPY":
		return nil, fmt.Errorf("line %d: COPY is not followed; put the text of %s in its place", s.line, excerpt.Quote(words.next()))
	case err != nil:
		return nil, fmt.Errorf("line %d: an entry starts with its level, not with %s", s.line, excerpt.Quote(first))
	case level == renamesLevel || level == constantLevel || level == conditionLevel:
		return nil, checkRunOn(s.line, words)
	case level < 1 || level > lastLevel:
		return nil, fmt.Errorf("line %d: level %d is no part of a record", s.line, level)
	}
	e := &entry{line: s.line, level: level, name: filler}
	if len(words) > 0 && !startsClause(words[0]) {
		e.name = words.next()
	}
	for len(words) > 0 {
		if err := e.parseClause(&words); err != nil {
			return nil, e.errorf("%w", err)
		}
	}
	return e, nil
}

// checkRunOn keeps an entry that is passed over from taking the next along.
func checkRunOn(line int, words clauses) error {
	if slices.ContainsFunc(words, func(word string) bool {
		_, isUsage := usageOf(word)
		return isUsage || word == "PIC" || word == "PICTURE" || word == "OCCURS" || word == "REDEFINES"
	}) {
		return fmt.Errorf("line %d: the entry does not end with a period", line)
	}
	return nil
}

func (e *entry) parseClause(words *clauses) error {
	word := words.next()
	switch word {
	case "PIC", "PICTURE":
		words.take("IS")
		if e.picture != "" {
			return errors.New("it has two pictures; is a period missing?")
		}
		e.picture = words.next()
	case "LEADING", "TRAILING":
		e.sign = map[string]string{"LEADING": options.Leading, "TRAILING": options.Trailing}[word]
		if words.take("SEPARATE") {
			e.sign += "Separate"
			words.take("CHARACTER")
		}
	case "REDEFINES":
		e.redefines = words.next()
	case "OCCURS":
		return e.parseOccurs(words)
	case "VALUE", "VALUES":
		words.take("IS", "ARE")
		words.take("ALL")
		words.next()
	case "BLANK":
		words.take("WHEN")
		e.blankZero = words.take("ZERO", "ZEROS", "ZEROES")
	case "SYNC", "SYNCHRONIZED":
		return errors.New("SYNCHRONIZED leaves gaps that depend on the compiler; write them as FILLER, and take it out")
	case "USAGE", "SIGN", "IS", "JUST", "JUSTIFIED", "RIGHT", "GLOBAL", "EXTERNAL":
	default:
		usage, isUsage := usageOf(word)
		if !isUsage {
			return fmt.Errorf("%s is not understood here; is a period missing before it?", excerpt.Quote(word))
		} else if usage == "" {
			return fmt.Errorf("USAGE %s cannot be read; to pass over the item, make it a FILLER PIC X of its size", word)
		}
		e.usage = usage
	}
	return nil
}

func (e *entry) parseOccurs(words *clauses) (err error) {
	count := words.next()
	if slices.Contains(*words, "DEPENDING") || words.take("TO") {
		return errors.New("OCCURS DEPENDING ON gives the records different lengths, which cannot be read; " +
			"if each is filled to the longest, write OCCURS with that number alone")
	}
	e.occurs, err = strconv.Atoi(count)
	if err != nil || e.occurs < 1 || e.occurs > maxRecordLength {
		return fmt.Errorf("OCCURS takes a number from 1 to %d, not %s", maxRecordLength, excerpt.Quote(count))
	}
	words.take("TIMES")
	for words.take("ASCENDING", "DESCENDING", "INDEXED") {
		words.take("KEY", "BY")
		words.take("IS")
		for len(*words) > 0 && !startsClause((*words)[0]) && strings.Trim((*words)[0], "0123456789") != "" {
			words.next()
		}
	}
	return nil
}

// treeOf returns a group that holds the entries at the top.
func treeOf(sentences []sentence) (*entry, error) {
	root := &entry{line: 1, name: filler}
	open := []*entry{root}
	for _, s := range sentences {
		e, err := parseEntry(s)
		if err != nil {
			return nil, err
		} else if e == nil {
			continue
		}
		for open[len(open)-1].level >= e.level {
			open = open[:len(open)-1]
		}
		parent := open[len(open)-1]
		if parent.picture != "" {
			return nil, e.errorf("its level puts it inside %s, which has a picture", excerpt.Clip(parent.name, 64))
		}
		if e.level == 1 && len(root.children) > 0 { // The records of one file take turns in the same room.
			e.redefines = root.children[0].name
		}
		parent.children, open = append(parent.children, e), append(open, e)
	}
	if len(root.children) == 0 {
		return nil, errors.New("it describes no record")
	}
	return root, nil
}
