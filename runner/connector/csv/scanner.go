package csv

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/words"
)

// maxColumns is a spreadsheet's limit too.
const maxColumns = 16384

var (
	errIncomplete     = errors.New("the row continues past the window")
	errOpenQuote      = errors.New("a quote is opened and never closed")
	errTextAfterQuote = errors.New(`a quote is not closed at the end of its value; inside quotes, write a quote as ""`)
	errTooWide        = fmt.Errorf("the row has more than the limit of %d columns", maxColumns)
)

// dialect is what it takes to split text into rows.
type dialect struct {
	delimiter string
	// spaced says that a space follows each delimiter, and is not data.
	spaced bool
	// oneLine says that no value spans lines.
	oneLine bool
	// backslashes says that one escapes a quote, or another, in a quoted value.
	backslashes bool
	// keepsApostrophes leaves escaped formulas as they are written.
	keepsApostrophes bool
}

// scanner splits rows as RFC 4180 does. It also takes any line end, a quote
// inside an unquoted value, and spaces around a quoted one.
type scanner struct {
	dialect
	stops [256]bool

	// The last row. Its cells are parts of the text, unless they held doubled quotes.
	cells []string
	// inQuotes holds the positions of those that were quoted.
	inQuotes []int
	// raw is the row as written, with its line end.
	raw string
	// breaks counts the line ends inside its values.
	breaks int
}

func newScanner(d dialect) *scanner {
	s := &scanner{dialect: d}
	s.stops['\r'], s.stops['\n'], s.stops[d.delimiter[0]] = true, true, true
	return s
}

// scan splits the first row of text. A malformed row is only its first line,
// so that a stray quote cannot take the rows after it along.
func (s *scanner) scan(text string, ended bool) error {
	if s.oneLine {
		text, ended = textfile.FirstLine(text, ended)
		if !ended {
			return errIncomplete
		}
	}
	err := s.split(text, ended)
	if err == nil || errors.Is(err, errIncomplete) {
		return err
	}
	var whole bool
	s.raw, whole = textfile.FirstLine(text, ended)
	if !whole {
		return errIncomplete
	}
	return err
}

func (s *scanner) split(text string, ended bool) (err error) {
	s.cells, s.inQuotes, s.breaks = s.cells[:0], s.inQuotes[:0], 0
	fast := len(s.delimiter) == 1 && !s.spaced
	for at := 0; len(s.cells) < maxColumns; {
		if fast {
			var atLineEnd bool
			at, atLineEnd = s.plainCells(text, at)
			if atLineEnd {
				return s.finish(text, at, ended)
			}
		}
		var cell string
		if first := s.skipSpaces(text, at); first < len(text) && text[first] == '"' {
			cell, at, err = s.quoted(text, first+1, ended)
			if err != nil {
				return err
			}
			s.inQuotes = append(s.inQuotes, len(s.cells))
			if !s.keepsApostrophes {
				cell = unescapeFormula(cell)
			}
		} else {
			cell, at = s.plain(text, at)
		}
		s.cells = append(s.cells, cell)
		if !s.delimiterAt(text, at) {
			return s.finish(text, at, ended)
		}
		at += len(s.delimiter)
		if s.spaced && at < len(text) && text[at] == ' ' {
			at++
		}
	}
	return errTooWide
}

func (s *scanner) plain(text string, start int) (cell string, end int) {
	for end = start; end < len(text); end++ {
		if c := text[end]; s.stops[c] && (c == '\n' || c == '\r' || s.delimiterAt(text, end)) {
			break
		}
	}
	return text[start:end], end
}

func (s *scanner) quoted(text string, start int, ended bool) (cell string, end int, err error) {
	doubled := false
	for end = start; ; end, doubled = end+1, true {
		next := s.nextQuote(text[end:])
		if next < 0 && ended {
			return "", 0, errOpenQuote
		} else if next < 0 {
			return "", 0, errIncomplete
		}
		end += next + 1
		if end == len(text) || text[end] != '"' {
			break
		}
	}
	cell = text[start : end-1]
	s.breaks += textfile.CountLineEnds(cell)
	if s.backslashes {
		cell = unescaper.Replace(cell)
	} else if doubled {
		cell = strings.ReplaceAll(cell, `""`, `"`)
	}
	return cell, s.skipSpaces(text, end), nil
}

var unescaper = strings.NewReplacer(`""`, `"`, `\"`, `"`, `\\`, `\`)

func (s *scanner) nextQuote(text string) int {
	if !s.backslashes {
		return strings.IndexByte(text, '"')
	}
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			return i
		case '\\':
			i++
		}
	}
	return -1
}

// finish takes the line end after the last cell.
func (s *scanner) finish(text string, at int, ended bool) error {
	rest := text[at:]
	switch {
	case strings.HasPrefix(rest, "\n"):
		at++
	case strings.HasPrefix(rest, "\r\n"):
		at += 2
	case !ended && (rest == "\r" || strings.HasPrefix(s.delimiter, rest)):
		return errIncomplete
	case strings.HasPrefix(rest, "\r"):
		at++
	case rest != "":
		return errTextAfterQuote
	}
	s.raw = text[:at]
	return nil
}

func (s *scanner) delimiterAt(text string, at int) bool {
	return at < len(text) && text[at] == s.delimiter[0] && (len(s.delimiter) == 1 || strings.HasPrefix(text[at:], s.delimiter))
}

func (s *scanner) skipSpaces(text string, at int) int {
	for at < len(text) && text[at] == ' ' && !s.delimiterAt(text, at) {
		at++
	}
	return at
}

// lineEnds counts those in a row that was scanned without error.
func (s *scanner) lineEnds() int {
	if last := s.raw[len(s.raw)-1]; last == '\n' || last == '\r' {
		return s.breaks + 1
	}
	return s.breaks
}

// blank reports whether the row holds nothing. A quoted cell is a value, even if it is empty.
func (s *scanner) blank() bool {
	return len(s.inQuotes) == 0 && allEmpty(s.cells)
}

func isEmpty(cell string) bool {
	return cell == "" || (cell[0] <= ' ' || cell[0] >= utf8.RuneSelf) && strings.TrimSpace(cell) == ""
}

func allEmpty(cells []string) bool {
	for _, cell := range cells {
		if !isEmpty(cell) {
			return false
		}
	}
	return true
}

// delimiterOf checks the option. YAML outside double quotes leaves \t as two characters.
func delimiterOf(option string) (string, error) {
	if option == `\t` || strings.EqualFold(option, "tab") {
		return "\t", nil
	}
	if strings.ContainsAny(option, "\"\r\n") {
		return "", fmt.Errorf("the delimiter %q cannot hold a quote or a line break", option)
	}
	return option, nil
}

// plainCells is the fast path. It takes the cells from start on that hold no quote, and
// returns where the next cell begins or, if it has reached a line end, where the row's last cell ends.
func (s *scanner) plainCells(text string, start int) (next int, atLineEnd bool) {
	cells, delimiters := s.cells, words.Ones*uint64(s.delimiter[0])
	for at := start; at+blockBytes <= len(text) && len(cells)+blockBytes < maxColumns; at += blockBytes {
		ends, stop := survey(text[at:at+blockBytes], delimiters)
		for ; ends != 0; ends &= ends - 1 {
			end := at + bits.TrailingZeros64(ends)
			cells, start = append(cells, text[start:end]), end+1
		}
		if end := at + stop; stop < blockBytes {
			atLineEnd = text[end] != '"'
			if atLineEnd {
				cells, start = append(cells, text[start:end]), end
			}
			break
		}
	}
	s.cells = cells
	return start, atLineEnd
}

const blockBytes = 64

// survey returns a bit for each delimiter of a block up to its first quote or line end, and that one's place.
// Taking the cells only afterwards spares the processor a wrong guess at each.
func survey(block string, delimiters uint64) (ends uint64, stop int) {
	for at := 0; at <= len(block)-8; at += 8 {
		word := words.At(block, at)
		ends |= words.Pack(words.Equal(word, delimiters)) << (at & 63)
		if stops := specials(word); stops != 0 {
			stop = at + words.First(stops)
			return ends & (1<<(stop&63) - 1), stop
		}
	}
	return ends, len(block)
}

// specials marks the first quote or line end.
func specials(word uint64) uint64 {
	return words.FirstOf(word, words.Ones*'"', words.Ones*'\n', words.Ones*'\r')
}
