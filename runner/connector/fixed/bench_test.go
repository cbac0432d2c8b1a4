package fixed_test

import (
	"fmt"
	"io"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/fixed"
	"github.com/tranche-dev/tranche/runner/record"
)

func BenchmarkMainframeRecords(b *testing.B) {
	const rows = 100_000
	path := options.Path(filepath.Join(b.TempDir(), "payments.dat"))
	out := options.FixedWriter{
		Output: options.Output{Path: path}, TextOutput: options.TextOutput{Encoding: "ibm037"}, RecordLength: 40,
		Fields: []options.FixedColumn{
			{Name: "id", Width: 4, Digits: options.Digits{Usage: options.Binary}},
			{Name: "payee", Width: 22},
			{Name: "amount", Width: 5, Digits: options.Digits{Usage: options.Packed, Scale: 2}},
			{Name: "fee", Width: 9, Digits: options.Digits{Usage: options.Zoned, Scale: 2}},
		},
	}
	in, end := options.FixedReader{Input: options.Input{Path: path}, Lines: options.Lines{Encoding: "ibm037"}, RecordLength: 40}, int32(0)
	for _, column := range out.Fields {
		in.Fields = append(in.Fields, options.Field{Name: column.Name, Column: fmt.Sprint(end+1, "-", end+column.Width), Digits: column.Digits})
		end += column.Width
	}
	schema, err := fixed.Schema(in)
	require.NoError(b, err)
	items := make([]record.Record, rows)
	for i := range items {
		amount := record.DecimalValue(record.NewDec(int64(i)*-77, 2))
		items[i] = record.Record{Schema: schema, Values: []record.Value{record.IntValue(int64(i)), record.StringValue(fmt.Sprint("Müller ", i)), amount, amount}}
	}
	perRow := func(b *testing.B) { b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/rows, "ns/row") }

	writer := fixed.NewWriter(out, schema, connector.Env{})
	require.NoError(b, writer.Open(b.Context(), nil))
	b.Run("write", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, writer.Write(b.Context(), items))
			require.NoError(b, writer.Rewind(b.Context()))
		}
		perRow(b)
	})
	require.NoError(b, writer.Write(b.Context(), items))
	state, err := writer.Seal(b.Context())
	require.NoError(b, err)
	require.NoError(b, writer.Close())
	require.NoError(b, writer.Publish(b.Context(), state))

	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			reader := fixed.NewReader(in, connector.Env{})
			err := reader.Open(b.Context(), nil)
			for err == nil {
				_, err = reader.Read(b.Context())
			}
			require.ErrorIs(b, err, io.EOF)
			require.NoError(b, reader.Close())
		}
		perRow(b)
	})
}
