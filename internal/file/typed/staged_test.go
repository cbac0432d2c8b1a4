package typed

import (
	"encoding/hex"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner/record"
)

// A run that one release began is finished by the next.
func TestStagedRowsAndShapesKeepTheirSpelling(t *testing.T) {
	nested, err := record.DecodeJSON(`{"a": [null, true], "b": -1.5, "c": 12345678901234567890, "d": "é"}`)
	require.NoError(t, err)
	values := []record.Value{
		nested, record.IntValue(-300), record.FloatValue(0.5), record.DaysValue(2), record.TimestampValue(time.Unix(1, 2)), record.BytesValue([]byte{9}),
	}
	f := fitter{row: &Shape{Type: record.Object}, checkName: func(string) error { return nil }}
	for range values {
		f.row.Fields = append(f.row.Fields, &Shape{Name: "v", Open: true})
	}
	staged, err := f.append(nil, values)
	require.NoError(t, err)
	assert.Equal(t, "0808"+"0804"+"00"+"0102"+"04011d"+"0528"+hex.EncodeToString([]byte("12345678901234567890"))+"0704c3a9"+
		"01d704"+"03000000000000e03f"+"0204"+"060204"+"070209", hex.EncodeToString(staged))

	saved, err := decodeShape("lJHPysIwEMTv32PMeQ9fW/9gXkV6iO0qgTQtJgpS8u6SQ5stBNFbIDO/GWZnhNfEUFVNuBq2vYc6z3B6YCg8Qcj/48QOKtwfXNLqrK1oozWBBw+1RO3lb4y0pl1WQiMlBM8peEZvbiZ4qIowWd1xekpA9y2g/pe2frVtisdWdMtL1J+7NZKcXTvpKnIPUkGwY6ftsvYyQDDpLOkC5ZTjluG0G/2vjJNkxDb+vQMAAP//")
	require.NoError(t, err, f.row.encode())
	assert.Equal(t, f.row.clone(), saved)
}

func TestDecimalsComeBackFromTheirBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		precision := 1 + random.IntN(maxPrecision)
		scale, digits := random.IntN(precision+1), []byte("-+"[random.IntN(2):][:1])
		places := random.IntN(scale + 1)
		for range 1 + random.IntN(max(precision-scale+places, 1)) {
			digits = append(digits, "0999999123"[random.IntN(10)])
		}
		if precision-scale+places == 0 {
			digits = []byte("0")
		}
		d, err := record.ParseDec(string(digits) + "e-" + strconv.Itoa(places))
		require.NoError(t, err)
		back, err := Scaled(AppendUnscaled(nil, d, scale, DecimalWidth(precision)), scale)
		require.NoError(t, err)
		require.Zero(t, back.Decimal().Cmp(d), "%s as decimal(%d,%d) is %s", d, precision, scale, back)
		if precision < len(powersOfTen) {
			require.Zero(t, record.NewDec(Unscaled(d, scale), uint8(scale)).Cmp(d), d)
		}
	}
}
