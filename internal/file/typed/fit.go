package typed

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/runner/record"
)

// fitter holds values to a shape, and widens that as far as the earlier values allow. So what it has accepted can always be published.
type fitter struct {
	row       *Shape
	checkName func(string) error
	// changed says that the row's shape has been widened, and values counts those nested in the current item.
	changed bool
	values  int
}

// append stages an item's values.
func (f *fitter) append(to []byte, values []record.Value) (_ []byte, err error) {
	f.changed, f.values = false, 0
	for i, s := range f.row.Fields {
		// The first cases are the commonest of value's, and spare a call.
		switch v := &values[i]; {
		case v.Type() == record.Int && s.Type == record.Int && !s.Open && !s.Narrow:
			to = appendInt(to, tagInt, v.Int())
		case v.Type() == record.String && s.Type == record.String && utf8.ValidString(v.Text()):
			to = appendText(to, tagText, v.Text())
		default:
			if to, err = f.value(to, s, *v, 1); err != nil {
				return nil, fmt.Errorf("field %q: %w", s.Name, err)
			}
		}
	}
	return to, nil
}

func (f *fitter) value(to []byte, s *Shape, v record.Value, depth int) (_ []byte, err error) {
	if v.Type() != s.Type && !v.IsNull() {
		if v, err = f.convert(s, v); err != nil {
			return nil, err
		}
	}
	switch v.Type() {
	case record.String, record.JSON:
		if !utf8.ValidString(v.Text()) {
			return nil, fmt.Errorf("%s is not UTF-8", excerpt.Quote(v.Text()))
		}
		return appendText(to, tagText, v.Text()), nil
	case record.Bytes:
		return appendText(to, tagText, v.Bytes()), nil
	case record.Bool:
		return appendInt(to, tagInt, v.Int()), nil
	case record.Int:
		f.update(&s.Narrow, s.Narrow && v.Int() == int64(int32(v.Int())))
		if s.Open { // It may yet become a decimal.
			err = f.decimal(s, v.Decimal())
		}
		return appendInt(to, tagInt, v.Int()), err
	case record.Float:
		f.update(&s.Narrow, s.Narrow && (v.Float() == float64(float32(v.Float())) || math.IsNaN(v.Float())))
		return appendFloat(to, v.Float()), nil
	case record.Decimal:
		return appendDecimal(to, v.Decimal()), f.decimal(s, v.Decimal())
	case record.Date:
		if s.Open || v.Days() != int64(int32(v.Days())) { // Likewise a timestamp.
			err = f.time(s, v)
		}
		return appendInt(to, tagDate, v.Days()), err
	case record.Timestamp:
		return appendTimestamp(to, v), f.time(s, v)
	case record.List, record.Object:
		return f.nested(to, s, v, depth+1)
	default:
		return append(to, tagNull), nil
	}
}

func (f *fitter) update(flag *bool, to bool) {
	if *flag != to {
		*flag, f.changed = to, true
	}
}

func isNumber(kind record.Type) bool {
	return kind == record.Int || kind == record.Decimal || kind == record.Float
}

func isTime(kind record.Type) bool { return kind == record.Date || kind == record.Timestamp }

// convert makes a value and a shape agree on their type.
func (f *fitter) convert(s *Shape, v record.Value) (record.Value, error) {
	const exactInFloat = 15
	kind := v.Type()
	switch {
	case !s.Open, s.Type == record.String && kind == record.Duration:
	case s.Type == record.Null:
		if kind == record.List && f.row.size() >= MaxColumns {
			return v, errTooManyKeys
		}
		expected := s.Expected
		*s, f.changed = *ofType(s.Name, kind), true
		if kind == record.List {
			s.Items.Expected = expected
		} else if expected != nil && expected.Type == kind {
			*s = *expected
		}
		s.Open = true
	case s.Type == record.Int && (kind == record.Decimal || kind == record.Float && s.Seen.Digits <= exactInFloat),
		s.Type == record.Date && kind == record.Timestamp:
		s.Type, f.changed = kind, true
	case isNumber(s.Type) && isNumber(kind), isTime(s.Type) && isTime(kind):
	default:
		return v, fmt.Errorf("the %s %s comes after values of type %s, and a column has one type; in the writer's types, make it string or json",
			kind, excerpt.Quote(v.Text()), s.Type)
	}
	return v.Convert(s.Type)
}

func (f *fitter) decimal(s *Shape, d record.Dec) error {
	if isWithin(d, s.Seen.Digits, s.Seen.Places) {
		return nil
	}
	whole, fraction, _ := strings.Cut(strings.TrimLeft(d.String(), "-0"), ".")
	digits, places := max(s.Seen.Digits, len(whole)), max(s.Seen.Places, len(strings.TrimRight(fraction, "0")))
	switch room := max(s.Precision, usualPrecision); {
	case s.Fixed && (places > s.Scale || digits > s.Precision-s.Scale):
		return fmt.Errorf("%s does not fit %s; round it, or change precision and scale in the writer's types", excerpt.Clip(d.String(), 80), s)
	case digits+places > room:
		return fmt.Errorf("with %s, the column needs %d digits before the point and %d after it, but has %d in all; "+
			"round it, or set precision and scale in the writer's types", excerpt.Clip(d.String(), 80), digits, places, room)
	}
	f.changed = f.changed || digits != s.Seen.Digits || places != s.Seen.Places
	s.Seen.Digits, s.Seen.Places = digits, places
	return nil
}

func (f *fitter) time(s *Shape, v record.Value) error {
	t := v.Time()
	far, fine := s.Seen.Far || !time.Unix(0, t.UnixNano()).Equal(t), s.Nanos || t.Nanosecond()%int(time.Microsecond) != 0
	switch {
	case far && time.UnixMicro(t.UnixMicro()).Unix() != t.Unix():
		return fmt.Errorf("%s is beyond the years that the column holds", v)
	case far && fine:
		return fmt.Errorf("with %s, the column needs nanoseconds and years outside 1678 to 2261, but holds only one or the other", v)
	case s.Seen.Time && s.Local == v.HasZone():
		return fmt.Errorf("%s cannot share a column with the values before it, as only some of them have a zone", v)
	}
	f.update(&s.Seen.Time, true)
	f.update(&s.Local, !v.HasZone())
	f.update(&s.Seen.Far, far)
	f.update(&s.Nanos, fine)
	return nil
}

var errTooManyKeys = fmt.Errorf("with its keys, %w; in the writer's types, make the field json", ErrTooManyColumns)

func (f *fitter) nested(to []byte, s *Shape, v record.Value, depth int) (_ []byte, err error) {
	list, object := v.List(), v.Object()
	f.values += len(list) + max(2*len(object.Values), len(s.Fields))
	switch {
	case depth > MaxDepth:
		return nil, ErrTooDeep
	case f.values > MaxValues:
		return nil, ErrTooManyValues
	case s.Items == nil:
		return f.object(to, s, object, depth)
	}
	to = appendInt(to, tagNested, int64(len(list)+2*len(object.Values)))
	for i := 0; i < len(list) && err == nil; i++ {
		to, err = f.value(to, s.Items, list[i], depth)
	}
	for i := 0; i < len(object.Values) && err == nil; i++ {
		to, err = f.value(appendText(to, tagText, object.Schema.Fields()[i].Name), s.Items, object.Values[i], depth)
	}
	return to, err
}

// widen gives a shape the fields that an object has beyond its own. They go at the end, so that earlier rows stay valid.
func (f *fitter) widen(s *Shape, object *record.Schema) error {
	var added []*Shape
	for i, field := range object.Fields() {
		if _, known := s.slot(field.Name); known {
			continue
		}
		if first, _ := object.Index(field.Name); first != i {
			return fmt.Errorf("an object has the key %s twice", excerpt.Quote(field.Name))
		}
		if err := f.checkName(field.Name); err != nil {
			return fmt.Errorf("%w; in the writer's types, make the field json", err)
		}
		added = append(added, &Shape{Name: strings.Clone(field.Name), Open: true})
	}
	if len(added) > 0 {
		if f.row.size()+len(added) > MaxColumns {
			return errTooManyKeys
		}
		s.Fields, s.slots, f.changed = append(s.Fields, added...), nil, true
	}
	return nil
}

func (f *fitter) object(to []byte, s *Shape, object record.Record, depth int) (_ []byte, err error) {
	if err := f.widen(s, object.Schema); err != nil {
		return nil, err
	}
	to = appendInt(to, tagNested, int64(len(s.Fields)))
	for _, field := range s.Fields {
		member, _ := object.Get(field.Name)
		if to, err = f.value(to, field, member, depth); err != nil {
			return nil, fmt.Errorf("%q: %w", field.Name, err)
		}
	}
	return to, nil
}
