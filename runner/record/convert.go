package record

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/internal/excerpt"
)

// Convert returns the value as another type, or an error if that would lose
// information. Null stays null. A string is read as by [Parse], except that
// strings and bytes convert to each other as UTF-8, and that a quoted string stays one in JSON.
func (v Value) Convert(to Type) (Value, error) {
	switch {
	case v.kind == to || v.kind == Null || to == Dynamic:
		return v, nil
	case v.kind == String && to == Bytes:
		return Value{form: form{kind: Bytes}, text: v.text}, nil
	case v.kind == String && (to != JSON || !v.marked):
		return Parse(to, v.text)
	case to == String && v.kind != Bytes:
		return StringValue(v.Text()), nil
	case to == JSON:
		return Value{form: form{kind: JSON}, text: string(v.AppendJSON(make([]byte, 0, 192)))}, nil
	case v.kind == JSON:
		decoded, err := DecodeJSON(v.text)
		if err != nil {
			return Value{}, err
		}
		return decoded.Convert(to)
	}
	if converted, ok := v.convertScalar(to); ok {
		return converted, nil
	}
	return Value{}, fmt.Errorf("the %s %s cannot be held exactly by %s", v.kind, excerpt.Clip(v.Text(), longestShown), to.article())
}

func (v Value) convertScalar(to Type) (Value, bool) {
	switch v.kind {
	case Int, Decimal:
		return convertNumber(v.Decimal(), to)
	case Float:
		// This is the shortest decimal that reads back as the float. NaN and the infinities have none.
		if d, err := ParseDec(strconv.FormatFloat(v.Float(), 'f', -1, 64)); err == nil {
			return convertNumber(d, to)
		}
	case Bool:
		return convertNumber(Dec{coefficient: v.number}, to)
	case Date:
		return LocalTimestampValue(v.Time()), to == Timestamp
	case Timestamp:
		clock := v.number + int64(v.offset)*60
		return DaysValue(clock / secondsPerDay), to == Date && clock%secondsPerDay == 0 && v.fraction == 0
	case Bytes:
		return StringValue(v.text), to == String && utf8.ValidString(v.text)
	default:
	}
	return Value{}, false
}

func convertNumber(d Dec, to Type) (Value, bool) {
	switch to {
	case Decimal:
		return DecimalValue(d), true
	case Int:
		n, ok := d.Int64()
		return IntValue(n), ok
	case Bool:
		n, ok := d.Int64()
		return BoolValue(n == 1), ok && (n == 0 || n == 1)
	case Float:
		f := d.Float64()
		return FloatValue(f), !math.IsInf(f, 0) && floatShows(f, d)
	default:
		return Value{}, false
	}
}

// floatShows reports whether f, printed with as many digits as d has, is d.
func floatShows(f float64, d Dec) bool {
	digits := strings.Trim(strings.Replace(d.String(), ".", "", 1), "-0")
	shown, err := ParseDec(strconv.FormatFloat(f, 'e', max(len(digits)-1, 0), 64))
	return err == nil && shown.Cmp(d) == 0
}
