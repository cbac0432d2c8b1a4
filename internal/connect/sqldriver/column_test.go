package sqldriver_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner/record"
)

func TestWhatAColumnKeepsConvertsToItself(t *testing.T) {
	values := []record.Value{
		{},
		record.StringValue(""), record.StringValue("abc"), record.StringValue("abcd"), record.BoolValue(true), record.DaysValue(1),
		record.FloatValue(0.1), record.FloatValue(math.NaN()), record.TimestampValue(time.Unix(1, 1)),
	}
	for _, n := range []int64{0, 9, 10, 999, 1000, 99_999, 100_000, 32_767, 32_768, 1e15 - 1, 1e15, 1e18 - 1, 1e18, math.MaxInt64, math.MinInt64} {
		for scale := range uint8(7) {
			values = append(values, record.DecimalValue(record.NewDec(n, scale)), record.DecimalValue(record.NewDec(-n, scale)))
		}
		values = append(values, record.IntValue(n), record.IntValue(-n))
	}
	for _, column := range []sqldriver.Column{
		{Type: record.String},
		{Type: record.String, Length: 3},
		{Type: record.Int},
		{Type: record.Int, Bits: 16},
		{Type: record.Decimal},
		{Type: record.Decimal, Precision: 5, Scale: 2},
		{Type: record.Decimal, Precision: 18},
		{Type: record.Decimal, Precision: 2, Scale: 5},
		{Type: record.Float},
		{Type: record.Float, Bits: 64},
		{Type: record.Timestamp},
		{Type: record.Date},
		{Type: record.Bool},
	} {
		binding, kept := sqldriver.Binding{}.For(column), 0
		for _, value := range values {
			if binding.Keeps(&value) {
				converted, err := binding.Convert(value)
				require.NoError(t, err, "%v in %+v", value, column)
				assert.Equal(t, value, converted, "%+v", column)
				kept++
			}
		}
		assert.Positive(t, kept, "%+v", column)
	}
}
