package csv

import (
	stdcsv "encoding/csv"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/file/textfile"
)

var delimiters = []string{",", "\t", ";", "§", "||"}

func FuzzScanner(f *testing.F) {
	for i, seed := range []string{"a,b\n1,2\n", "\"a\"\"\tb\"\t\"c\r\nd\"\r\n", "a;\"b", "first§second§\"x\" §y\r", "a|||b||\"c\"|"} {
		f.Add(seed, uint8(i))
		f.Add(strings.Repeat(seed, 12), uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		checkScanner(t, text, delimiters[int(choice)%len(delimiters)])
	})
}

func TestScannerOnRandomText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 2500 {
		delimiter := delimiters[i%len(delimiters)]
		pieces := []string{"a", "word", "-", "é", " ", "\x00", "\n", "\r\n", "\r", `"`, `""`, `"q"`, "\"l\nm\"", delimiter, delimiter, delimiter, delimiter}
		var text strings.Builder
		for range random.IntN(32) {
			text.WriteString(pieces[random.IntN(len(pieces))])
			if random.IntN(8) == 0 { // Plain cells that run on over a block.
				text.WriteString(strings.Repeat("cell"[:random.IntN(5)]+delimiter, random.IntN(20)))
			}
		}
		checkScanner(t, text.String(), delimiter)
	}
}

// checkScanner takes text apart row by row. Each row must be the same wherever
// a window ends, and what encoding/csv makes of it if that accepts it.
func checkScanner(t *testing.T, text, delimiter string) {
	whole, windowed := newScanner(dialect{delimiter: delimiter}), newScanner(dialect{delimiter: delimiter})
	for text = text[:min(len(text), 400)]; text != ""; text = text[len(whole.raw):] {
		err := whole.scan(text, true)
		if errors.Is(err, errIncomplete) || whole.raw == "" || !strings.HasPrefix(text, whole.raw) {
			t.Fatalf("no progress in %q: %v", text, err)
		}
		for end := range len(text) + 1 {
			if early := windowed.scan(text[:end], false); !errors.Is(early, errIncomplete) && (!errors.Is(early, err) || windowed.raw != whole.raw) {
				t.Fatalf("the first %d bytes of %q give the row %q (%v), not %q (%v)", end, text, windowed.raw, early, whole.raw, err)
			}
		}
		if err == nil {
			require.Equal(t, textfile.CountLineEnds(whole.raw), whole.lineEnds(), "%q", text)
		}
		if want, ok := standardRow(text, delimiter); ok {
			require.NoError(t, err, "%q", text)
			for i, cell := range whole.cells {
				whole.cells[i] = strings.ReplaceAll(cell, "\r\n", "\n") // As encoding/csv does.
			}
			require.Equal(t, want, whole.cells, "%q", text)
		}
	}
}

// standardRow returns false where encoding/csv fails or differs by design: it
// passes over empty lines, and does not end one at a lone CR.
func standardRow(text, delimiter string) ([]string, bool) {
	comma := []rune(delimiter)
	reader := stdcsv.NewReader(strings.NewReader(text))
	reader.Comma = comma[0]
	cells, err := reader.Read()
	read := strings.ReplaceAll(text[:reader.InputOffset()], "\r\n", "\n")
	return cells, err == nil && len(comma) == 1 && read[0] != '\n' && !strings.Contains(read, "\r")
}
