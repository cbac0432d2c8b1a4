package digits_test

import (
	"encoding/hex"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/digits"
	"github.com/tranche-dev/tranche/runner/record"
)

func format(usage, sign string, width int, scale int32) digits.Format {
	return digits.Format{Digits: options.Digits{Usage: usage, Sign: sign, Scale: scale}, Width: width}
}

// write and read spell bytes in hexadecimal.
func write(f digits.Format, d record.Dec) (string, error) {
	if f.IsText() {
		return f.Text(d)
	}
	raw, err := f.AppendBytes(nil, d)
	return hex.EncodeToString(raw), err
}

func read(f digits.Format, stored string) (record.Value, error) {
	if f.IsText() {
		d, err := f.ParseText(stored)
		return record.DecimalValue(d), err
	}
	raw, _ := hex.DecodeString(stored)
	return f.ParseBytes(raw)
}

func TestWhatANumberIsStoredAs(t *testing.T) {
	for _, test := range []struct {
		format         digits.Format
		number, stored string
	}{
		{format("Packed", "", 4, 2), "-123.45", "0012345d"},
		{format("Packed", "None", 2, 0), "999", "999f"},
		{format("Packed", "", 2, -2), "1200", "012c"},
		{format("Binary", "", 2, 0), "-32768", "8000"},
		{format("Binary", "", 8, 0), "-9223372036854775808", "8000000000000000"},
		{format("Binary", "None", 8, 1), "1844674407370955161.5", "ffffffffffffffff"},
		{format("Binary", "", 9, 0), "-1", "ffffffffffffffffff"},
		{format("Zoned", "", 4, 1), "-1.0", "001}"},
		{format("Zoned", "", 2, 0), "19", "1I"},
		{format("Zoned", "Leading", 2, 0), "-19", "J9"},
		{format("Zoned", "TrailingASCII", 2, 0), "-19", "1y"},
		{format("Zoned", "LeadingSeparate", 4, 2), "0.05", "+005"},
		{format("Zoned", "TrailingSeparate", 3, 0), "-7", "07-"},
		{format("", "", 5, 2), "-1.50", "-150"},
	} {
		number, err := record.ParseDec(test.number)
		require.NoError(t, err)
		stored, err := write(test.format, number)
		require.NoError(t, err)
		assert.Equal(t, test.stored, stored)
		value, err := read(test.format, test.stored)
		require.NoError(t, err)
		assert.Equal(t, test.number, value.Text())
	}
}

func TestFloats(t *testing.T) {
	for stored, want := range map[[2]string]float64{
		{"HexFloat", "c276a000"}: -118.625, {"HexFloat", "4110000000000000"}: 1, {"HexFloat", "00000000"}: 0,
		{"Float", "3dcccccd"}: 0.1, {"Float", "c05da80000000000"}: -118.625,
	} {
		value, err := read(format(stored[0], "", len(stored[1])/2, 0), stored[1])
		require.NoError(t, err)
		assert.Equal(t, want, value.Float())
	}
}

func TestNothingIsRoundedCutOrMisread(t *testing.T) {
	for number, f := range map[string]digits.Format{
		"1.005": format("Packed", "", 9, 2), "1000": format("Packed", "", 2, 0), "150": format("Zoned", "", 9, -2),
		"32768": format("Binary", "", 2, 0), "-32769": format("Binary", "", 2, 0), "-65535": format("Binary", "", 2, 0),
		"256": format("Binary", "None", 1, 0), "-1": format("Zoned", "None", 2, 0), "10": format("Zoned", "LeadingSeparate", 2, 0),
	} {
		d, err := record.ParseDec(number)
		require.NoError(t, err)
		_, err = write(f, d)
		assert.Error(t, err, number)
	}
	for stored, f := range map[string]digits.Format{
		"1234": format("Packed", "", 2, 0), "1a3c": format("Packed", "", 2, 0), "123d": format("Packed", "None", 2, 0),
		"J23": format("Zoned", "", 3, 0), "12J": format("", "", 3, 1), "12 ": format("Zoned", "", 3, 1), "1 2": format("Zoned", "", 3, 0),
		"1.23": format("Zoned", "", 4, 1), "-": format("Zoned", "", 1, 0), "-1J": format("Zoned", "", 3, 0),
	} {
		_, err := read(f, stored)
		assert.Error(t, err, stored)
	}
}

func TestWhatFitsComesBack(t *testing.T) {
	random, fitted := rand.New(rand.NewPCG(1, 2)), 0
	signs := []string{"", "None", "Leading", "TrailingSeparate", "LeadingSeparate", "TrailingASCII", "LeadingASCII"}
	for range 20_000 {
		f := format([]string{"Zoned", "Packed", "Binary"}[random.IntN(3)], signs[random.IntN(len(signs))], 1+random.IntN(22), random.Int32N(9)-2)
		d, err := record.NewDec(random.Int64()>>random.IntN(63), uint8(random.IntN(5))).Mul(record.NewDec(random.Int64N(2001)-1000, 0))
		require.NoError(t, err)
		if f.Check() != nil {
			continue
		}
		if stored, err := write(f, d); err == nil {
			fitted++
			back, err := read(f, stored)
			require.NoError(t, err)
			require.Zero(t, d.Cmp(back.Decimal()), "%v as %+v is %s", d, f, stored)
		}
	}
	assert.Greater(t, fitted, 2000)
}
