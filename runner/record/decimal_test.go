package record_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/apd/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner/record"
)

func dec(t testing.TB, text string) record.Dec {
	t.Helper()
	d, err := record.ParseDec(text)
	require.NoError(t, err)
	return d
}

// randomDecimal favours ties and the edges of an int64, where the fast paths end.
func randomDecimal(random *rand.Rand) string {
	edges := []string{"0", "1", "2", "5", "25", "1000", "9223372036854775807", "9223372036854775808", "4611686018427387904", "999999999999999999"}
	digits := edges[random.IntN(len(edges))]
	if random.IntN(3) > 0 {
		digits = ""
		for range 1 + random.IntN([]int{4, 20, 45}[random.IntN(3)]) {
			digits += string(rune('0' + random.IntN(10)))
		}
	}
	if scale := random.IntN([]int{1, 5, 25}[random.IntN(3)]); scale > 0 {
		digits = strings.Repeat("0", max(scale+1-len(digits), 0)) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
	return []string{"", "-"}[random.IntN(2)] + digits
}

// plain spells apd's result as ours: no exponent, and no sign or padding on zero.
func plain(d *apd.Decimal) string {
	if d.IsZero() {
		return apd.New(0, min(d.Exponent, 0)).Text('f')
	}
	return d.Text('f')
}

func forPairs(t *testing.T, check func(a, b record.Dec, x, y *apd.Decimal)) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		a, b := randomDecimal(random), randomDecimal(random)
		x, _, err := apd.NewFromString(a)
		require.NoError(t, err)
		y, _, err := apd.NewFromString(b)
		require.NoError(t, err)
		check(dec(t, a), dec(t, b), x, y)
	}
}

func TestExactArithmeticAgreesWithApd(t *testing.T) {
	wide := apd.BaseContext.WithPrecision(200)
	operations := map[string]struct {
		ours   func(a, b record.Dec) (record.Dec, error)
		theirs func(result, a, b *apd.Decimal) (apd.Condition, error)
	}{"+": {record.Dec.Add, wide.Add}, "-": {record.Dec.Sub, wide.Sub}, "*": {record.Dec.Mul, wide.Mul}, "%": {record.Dec.Rem, wide.Rem}}
	forPairs(t, func(a, b record.Dec, x, y *apd.Decimal) {
		require.Equal(t, plain(x), a.String())
		require.Equal(t, x.Cmp(y), a.Cmp(b), "%s <=> %s", a, b)
		for symbol, op := range operations {
			got, err := op.ours(a, b)
			var want apd.Decimal
			if _, theirErr := op.theirs(&want, x, y); theirErr != nil {
				require.ErrorIs(t, err, record.ErrDivisionByZero)
				continue
			}
			require.NoError(t, err)
			require.Equal(t, dec(t, plain(&want)), got, "%s %s %s", a, symbol, b)
		}
	})
}

func TestDivisionAgreesWithApd(t *testing.T) {
	rules := map[record.Rounding]apd.Rounder{
		record.HalfUp: apd.RoundHalfUp, record.HalfEven: apd.RoundHalfEven, record.HalfDown: apd.RoundHalfDown,
		record.Up: apd.RoundUp, record.Down: apd.RoundDown, record.Ceiling: apd.RoundCeiling, record.Floor: apd.RoundFloor,
	}
	quantized := func(d *apd.Decimal, places int, rounder apd.Rounder) string {
		// apd ignores the rule when every digit goes, so round with an even offset added.
		c, offset, result := apd.BaseContext.WithPrecision(600), apd.New(int64(2*d.Sign()), 5), new(apd.Decimal)
		c.Rounding = rounder
		e := apd.MakeErrDecimal(c)
		e.Quantize(result, e.Sub(result, e.Quantize(result, e.Add(result, d, offset), int32(-places)), offset), int32(-places))
		require.NoError(t, e.Err())
		return plain(result)
	}
	places := 0
	forPairs(t, func(a, b record.Dec, x, y *apd.Decimal) {
		if y.IsZero() {
			_, err := a.Div(b)
			require.ErrorIs(t, err, record.ErrDivisionByZero)
			return
		}
		var exact, short apd.Decimal
		_, err := apd.BaseContext.WithPrecision(250).Quo(&exact, x, y)
		require.NoError(t, err)
		places = (places+3)%9 - 2
		for rule, rounder := range rules {
			got, err := a.DivRound(b, places, rule)
			require.NoError(t, err)
			require.Equal(t, quantized(&exact, places, rounder), got.String(), "%s / %s to %d %s", a, b, places, rounder)
			got, err = a.Round(places, rule)
			require.NoError(t, err)
			require.Equal(t, quantized(x, places, rounder), got.String(), "%s to %d %s", a, places, rounder)
		}
		_, err = apd.BaseContext.WithPrecision(record.DivisionDigits).Round(&short, &exact)
		require.NoError(t, err)
		got, err := a.Div(b)
		require.NoError(t, err)
		want := quantized(&exact, max(int(-short.Exponent), a.Scale()), apd.RoundHalfUp)
		require.Zero(t, got.Cmp(dec(t, want)), "%s / %s is %s, not %s", a, b, want, got)
	})
}

func TestDigitsAgreeWithApdAtEveryWidth(t *testing.T) {
	numbers := []int64{math.MaxInt64, math.MinInt64}
	for n := int64(1); n > 0; n <<= 1 {
		numbers = append(numbers, n-1, n, -n)
	}
	for n, width := int64(1), 1; width <= 19; n, width = n*10, width+1 {
		numbers = append(numbers, n-1, n, -n)
	}
	for _, n := range numbers {
		require.Equal(t, "x"+strconv.FormatInt(n, 10), string(record.IntValue(n).AppendText([]byte("x"))))
		for scale := range int32(22) {
			text := plain(apd.New(n, -scale))
			require.Equal(t, "x"+text, string(dec(t, text).Append([]byte("x"))))
		}
	}
}

func TestDecimalsAreBounded(t *testing.T) {
	for _, text := range []string{"1e1000", "1e-1001", "1e99999999999", strings.Repeat("9", 1<<20)} {
		_, err := record.ParseDec(text)
		assert.ErrorIs(t, err, record.ErrDecimalRange)
	}
	_, err := dec(t, "1e999").Mul(dec(t, "10"))
	assert.ErrorIs(t, err, record.ErrDecimalRange)
	_, err = dec(t, "1").Round(1<<40, record.HalfUp)
	assert.ErrorIs(t, err, record.ErrDecimalRange)
}
