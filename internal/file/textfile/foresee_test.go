package textfile_test

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/csv"
	"github.com/tranche-dev/tranche/runner/connector/jsonl"
)

var fields = []options.Field{{Name: "id", Type: "int"}, {Name: "name"}, {Name: "amount", Type: "decimal"}, {Name: "day", Type: "date"}}

// forkable describes the files of a format that can be parsed ahead.
type forkable struct {
	head, row string
	// At odd rows, a guess of where a row begins goes wrong, or a fork must leave the row alone. Most fatal ones fail the file.
	odd, fatal []string
	reader     func(variant int) *fileset.Reader
}

var forkables = map[string]forkable{
	"csv": {
		head: "id,name,amount,day\n", row: "%d,some name,%d.25,2026-02-%02d\n",
		odd: []string{
			"1,\"two\nlines\",2.50,2026-01-01", "1,\"a row inside\n7,x,1.00,2026-01-01\n8,y,1.00,2026-01-02\nends here\",2.50,2026-01-01",
			"1,\"never closed,2.50,2026-01-01", `1,"closed" late,2.50,2026-01-01`, "", ",,,", "# a comment", "oops,x,1,2026-01-01", "1,short",
			"id,name,amount,day", "1,x,€2.50,2026-01-01", "1,x,2.50,13/01/2026", "1,x,2.50,2026-01-01\r",
			"1,\"" + strings.Repeat("long\n", 200) + "\",1,",
		},
		fatal: []string{"1,x,$2.50,2026-01-01", "1,x,2.50,01/13/2026", "1,\xff,2.50,2026-01-01", "1,x,1,2026-01-01", "1,\"open"},
		reader: func(variant int) *fileset.Reader {
			multiline := []*bool{new(true), new(true), new(false), nil}[variant]
			return csv.NewReader(options.CSVReader{Path: "in", Fields: fields, Comment: "#", Multiline: multiline}, connector.Env{})
		},
	},
	"jsonl": {
		row: `{"id":%d,"name":"some name","amount":%d.25,"day":"2026-02-%02d"}` + "\n",
		odd: []string{
			"", "# a comment", `{"id":1,"name":"cut`, `{"id":"oops"}`, `{"day":"13/01/2026","id":1}`, `{"id":1,"amount":"€2.50"}`,
			`{"id":1,"name":"a","amount":null,"day":null,"more":null}`, `{"id":1,"name":{"nested":[1,2]}}`, `{"id":1,"name":"x"}` + "\r",
		},
		fatal: []string{`{"id":1,"amount":"$2.50"}`, `{"id":1,"day":"01/13/2026"}`, `{"id":1,"new":1}`, "{\"name\":\"\xff\"}"},
		reader: func(variant int) *fileset.Reader {
			o := options.JSONLReader{Input: options.Input{Path: "in"}}
			if o.Comment = "#"; variant > 0 {
				o.Fields = fields
			}
			return jsonl.NewReader(o, connector.Env{})
		},
	},
}

// transcript is all that can be seen of a reader, which foresees if it is given a number of pieces.
func transcript(t *testing.T, reader *fileset.Reader, pieces, weight int) (lines []string, ends int) {
	t.Helper()
	require.NoError(t, reader.Open(t.Context(), nil))
	var parsing sync.WaitGroup
	defer func() { parsing.Wait(); require.NoError(t, reader.Close()) }()
	for {
		item, err := reader.Read(t.Context())
		line := fmt.Sprint(item, item.Origin, reader.Location(), err)
		if len(lines)%50 == 0 || err != nil {
			state, _ := reader.Save(t.Context())
			line += string(state)
		}
		if lines = append(lines, line); err != nil && !runner.IsBadItem(err) {
			return lines, ends
		}
		if reader.EndedPiece() {
			ends++
		}
		if parse := reader.Foresee(pieces, weight); parse != nil {
			parsing.Go(parse)
		}
	}
}

func TestParsingAheadChangesNothing(t *testing.T) {
	for name, format := range forkables {
		for seed := range uint64(18) {
			random := rand.New(rand.NewPCG(seed, 22))
			pick := func(rows []string) string { return rows[random.IntN(len(rows))] }
			var text strings.Builder
			text.WriteString(format.head)
			for row := range 3000 {
				switch {
				case row > 1000 && random.IntN([]int{5, 100, 1000}[seed%3]) == 0:
					text.WriteString(pick(format.odd) + "\n")
				case row == 2500 && seed%2 == 0:
					text.WriteString(pick(format.fatal) + "\n")
				default:
					fmt.Fprintf(&text, format.row, row, random.IntN(99), 1+row%28)
				}
			}
			testenv.WorkIn(t, map[string]string{"in": text.String() + pick(format.fatal)})
			variant := random.IntN(4)
			want, _ := transcript(t, format.reader(variant), 0, 0)
			got, ends := transcript(t, format.reader(variant), 1+random.IntN(5), 1000<<random.IntN(6))
			require.Equal(t, want, got, "%s, seed %d", name, seed)
			assert.Positive(t, ends, "%s, seed %d", name, seed)
		}
	}
}

func TestARowOfTotalsIsNoticedAfterPiecesThatWereParsedAhead(t *testing.T) {
	testenv.WorkIn(t, map[string]string{"in": "name,amount\n" + strings.Repeat("something,2\n", 30_000) + "Total,60000\n"})
	lines, ends := transcript(t, csv.NewReader(options.CSVReader{Path: "in", Fields: fields[1:3]}, connector.Env{}), 3, 10_000)
	assert.Contains(t, lines[len(lines)-1], "footerLines")
	assert.Positive(t, ends)
}

func TestAKeyThatOnlyAPieceHasCountsAsSeen(t *testing.T) {
	usual := strings.Repeat(`{"id":1,"amount":2}`+"\n", 10_000)
	testenv.WorkIn(t, map[string]string{"in": usual + `{"id":1,"name":"rare"}` + "\n" + usual})
	var logged strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&logged, nil)))
	transcript(t, forkables["jsonl"].reader(1), 3, 10_000)
	assert.Contains(t, logged.String(), `check their spelling: \"day\""`)
}
