package record

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzPlainSpellingsReadAsTheGeneralWayReadsThem compares the two for every kind of column.
func FuzzPlainSpellingsReadAsTheGeneralWayReadsThem(f *testing.F) {
	for _, text := range []string{
		"0", "12", "-0", "-0.0", "1.234", "12.5", "5.", ".5", "+7.25", "0.1", "9007199254740993", "123456789.123456789", "1e3",
		"true", "false", "2024-02-29", "2023-02-29", "0000-01-01", "2026-12-30 23:59:59", "2026-12-30T00:00:00Z", "2026-12-30 24:00:00",
		"2026-12-30T10:60:00", "2026-12-30 10:00:00.5", "2026-12-30 1a:00:00",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range []Type{Int, Decimal, Float, Bool, Date, Timestamp} {
			for _, spelling := range []Spelling{{}, {Decimal: ","}, {Thousands: ","}, {Thousands: "."}} {
				for _, seen := range []string{"", "1,5", "1.5", "1,234.5", "doubt"} {
					parser, err := NewParser(kind, spelling)
					require.NoError(t, err)
					column := parser.Column()
					if column.Preview(seen); seen == "doubt" {
						column.DoubtPoints()
					}
					comparePlain(t, &column, text, fmt.Sprintf("%s %+v after %q", kind, spelling, seen))
				}
			}
		}
		if d, err := ParseDec(text); err == nil && d.Sign() != 0 {
			want, _ := strconv.ParseFloat(text, 64)
			require.Equal(t, math.Float64bits(want), math.Float64bits(d.Float64()))
		}
	})
}

func comparePlain(t *testing.T, column *Column, text, about string) {
	t.Helper()
	var plain Value
	if !column.ParsePlain(text, &plain) {
		require.Zero(t, plain, about)
		return
	}
	want, err := column.parseAny(text)
	switch kind := column.parser.kind; {
	case kind == Decimal && strings.HasSuffix(text, "."):
		return // A point at the end marks nothing, whatever the column's marks.
	case kind == Date || kind == Timestamp:
		var c civil
		c, err = column.parser.readCivil(text)
		if want, _ = c.timestamp(); kind == Date {
			want, _ = want.convertScalar(Date)
		}
	}
	require.NoError(t, err, about)
	require.Equal(t, want, plain, about)
}
