package csv_test

import (
	"bufio"
	"bytes"
	stdcsv "encoding/csv"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/csv"
	"github.com/tranche-dev/tranche/runner/record"
)

const tradeRows = 100_000

var tradeFields = []options.Field{
	{Name: "id", Type: "int", Required: true},
	{Name: "symbol"},
	{Name: "name"},
	{Name: "price", Type: "decimal"},
	{Name: "quantity", Type: "int"},
	{Name: "traded_on", Type: "date"},
	{Name: "market"},
	{Name: "note"},
}

// trades writes eight columns, one in ten rows with a quoted value.
func trades(t testing.TB, rows int) (path options.Path, size int64) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	text := bytes.NewBufferString("id,symbol,name,price,quantity,traded_on,market,note\n")
	for id := range rows {
		name := fmt.Sprint("Company ", random.IntN(5000))
		if id%10 == 0 {
			name = `"` + name + `, Inc."`
		}
		fmt.Fprintf(text, "%d,SY%d,%s,%d.%02d,%d,2026-%02d-%02d,NASDAQ,order %d\n", 1_000_000+id, random.IntN(100), name,
			random.IntN(1000), random.IntN(100), random.IntN(5000), 1+random.IntN(12), 1+random.IntN(28), random.IntN(1e6))
	}
	name := filepath.Join(t.TempDir(), "trades.csv")
	require.NoError(t, os.WriteFile(name, text.Bytes(), 0o600))
	return options.Path(name), int64(text.Len())
}

func drain(t testing.TB, o options.CSVReader, each func(record.Record)) {
	t.Helper()
	ctx, reader := t.Context(), csv.NewReader(o, connector.Env{})
	require.NoError(t, reader.Open(ctx, nil))
	item, err := reader.Read(ctx)
	for ; err == nil; item, err = reader.Read(ctx) {
		each(item)
	}
	require.ErrorIs(t, err, io.EOF)
	require.NoError(t, reader.Close())
}

func perRow(b *testing.B, size int64) {
	b.SetBytes(size)
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/tradeRows, "ns/row")
}

func BenchmarkRead(b *testing.B) {
	path, size := trades(b, tradeRows)
	for name, fields := range map[string][]options.Field{"strings": nil, "typed": tradeFields} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				drain(b, options.CSVReader{Path: path, Fields: fields}, func(record.Record) {})
			}
			perRow(b, size)
		})
	}
	b.Run("encoding-csv", func(b *testing.B) {
		for b.Loop() {
			file, err := os.Open(string(path))
			require.NoError(b, err)
			for reader := stdcsv.NewReader(bufio.NewReaderSize(file, 64<<10)); err == nil; {
				_, err = reader.Read()
			}
			require.ErrorIs(b, err, io.EOF)
			require.NoError(b, file.Close())
		}
		perRow(b, size)
	})
}

func BenchmarkWrite(b *testing.B) {
	path, size := trades(b, tradeRows)
	for name, fields := range map[string][]options.Field{"strings": nil, "typed": tradeFields} {
		var items []record.Record
		drain(b, options.CSVReader{Path: path, Fields: fields}, func(item record.Record) { items = append(items, item) })
		b.Run(name, func(b *testing.B) {
			writer := csv.NewWriter(options.CSVWriter{Path: path + ".out"}, items[0].Schema, connector.Env{})
			require.NoError(b, writer.Open(b.Context(), nil))
			for b.Loop() {
				require.NoError(b, writer.Write(b.Context(), items))
				require.NoError(b, writer.Rewind(b.Context()))
			}
			require.NoError(b, writer.Close())
			perRow(b, size)
		})
	}
}

func TestRowsCostNoAllocationButThatOfTheirValues(t *testing.T) {
	const rows = 20_000
	path, _ := trades(t, rows)
	items := make([]record.Record, 0, rows)
	reading := testing.AllocsPerRun(1, func() {
		items = items[:0]
		drain(t, options.CSVReader{Path: path, Fields: tradeFields}, func(item record.Record) { items = append(items, item) })
	})
	require.Len(t, items, rows)
	assert.Less(t, reading, 1.1*rows)

	writer := csv.NewWriter(options.CSVWriter{Path: path + ".out"}, items[0].Schema, connector.Env{})
	require.NoError(t, writer.Open(t.Context(), nil))
	assert.Less(t, testing.AllocsPerRun(1, func() { require.NoError(t, writer.Write(t.Context(), items)) }), 10.0)
	require.NoError(t, writer.Close())
}
