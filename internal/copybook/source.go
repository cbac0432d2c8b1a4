package copybook

import (
	"fmt"
	"regexp"
	"strings"
)

// In the fixed format, columns 1 to 6 number the line, 7 marks a comment or a continuation, and those after 72 are a label.
const indicatorColumn, lastColumn = 6, 72

var (
	lineEnds = regexp.MustCompile(`\r\n|\r|\n`)
	// freeLine starts where the fixed format has no code.
	freeLine = regexp.MustCompile(`^ {0,4}[0-9]{1,2}( +[A-Za-z:]|\.)|^ {5,6}[0-9]{1,2} `)
	// A word runs to a space, but a literal may hold some.
	word = regexp.MustCompile(`\*>.*|(?:"[^"]*"|'[^']*'|[^\s"'])+|["']`)
)

type sourceLine struct {
	number int
	code   string
}

func expandTabs(line string) (columns []rune) {
	for _, c := range line {
		switch c {
		case '\t':
			columns = append(columns, []rune("        ")[len(columns)%8:]...)
		case '\u00a0', '\x1a':
			columns = append(columns, ' ')
		default:
			columns = append(columns, c)
		}
	}
	return columns
}

// codeOf returns the lines without their margins and comments. The right margin is kept unless cut is set.
func codeOf(source string, cut bool) (code []sourceLine) {
	var lines [][]rune
	free := false
	for _, line := range lineEnds.Split(source, -1) {
		lines = append(lines, expandTabs(line))
		free = free || freeLine.MatchString(string(lines[len(lines)-1]))
	}
	var continued strings.Builder
	for i, line := range lines {
		indicator := ' '
		if strings.HasPrefix(strings.TrimSpace(string(line[:min(len(line), indicatorColumn+1)])), "*") {
			continue
		}
		if !free {
			if len(line) <= indicatorColumn {
				continue
			} else if cut {
				line = line[:min(len(line), lastColumn)]
			}
			indicator, line = line[indicatorColumn], line[indicatorColumn+1:]
		}
		text := strings.TrimSpace(string(line))
		switch {
		case strings.ContainsRune("*/Dd", indicator), text == "", text[0] == '*':
			continue
		case indicator == '-' && len(code) > 0: // A literal's quote is opened again.
			continued.WriteString(strings.TrimPrefix(strings.TrimPrefix(text, `"`), "'"))
		default:
			continued = strings.Builder{}
			continued.WriteString(strings.TrimSpace(string(indicator)) + text)
			code = append(code, sourceLine{number: i + 1})
		}
		code[len(code)-1].code = continued.String()
	}
	return code
}

// sentence is the words of one entry, in capitals.
type sentence struct {
	line  int
	words []string
}

func sentencesOf(code []sourceLine) (all []sentence, _ error) {
	var open sentence
	for _, line := range code {
		for _, text := range word.FindAllString(strings.ToUpper(line.code), -1) {
			text, ends := strings.CutSuffix(strings.TrimRight(text, ",;"), ".")
			switch {
			case text == `"` || text == "'":
				return nil, fmt.Errorf("line %d: a quote is not closed", line.number)
			case strings.HasPrefix(text, "*>"):
				continue
			case text == "" || len(open.words) == 0 && isListingControl(text):
			case len(open.words) == 0:
				open = sentence{line.number, []string{text}}
			default:
				open.words = append(open.words, text)
			}
			if ends && len(open.words) > 0 {
				all, open = append(all, open), sentence{}
			}
		}
	}
	if len(open.words) > 0 {
		return nil, fmt.Errorf("line %d: the entry does not end with a period", open.line)
	}
	return all, nil
}

func isListingControl(word string) bool {
	return word == "EJECT" || word == "SKIP1" || word == "SKIP2" || word == "SKIP3"
}
