package avro

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/twmb/avro"

	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/record"
)

// converter makes values of what the library has decoded.
type converter struct {
	tagged bool
	// values counts those of the record.
	values int
	// fault is the first in a column, and beyond the limit that the record has passed.
	fault, beyond error
}

func (c *converter) noting(v record.Value, fault error) record.Value {
	c.fault = cmp.Or(c.fault, fault)
	return v
}

func (c *converter) convert(n *node, decoded any, depth int) record.Value {
	if c.values++; c.values > typed.MaxValues {
		c.beyond = typed.ErrTooManyValues
	} else if depth > typed.MaxDepth {
		c.beyond = typed.ErrTooDeep
	}
	if decoded == nil || c.beyond != nil {
		return record.Value{}
	}
	if n.kind == "union" {
		n, decoded = c.branch(n, decoded)
	}
	switch v := decoded.(type) {
	case []any:
		items := make([]record.Value, min(len(v), typed.MaxValues))
		for i := range items {
			items[i] = c.convert(n.children[0], v[i], depth+1)
		}
		return record.ListValue(items)
	case map[string]any:
		return c.object(n, v, depth+1)
	default:
		return c.noting(scalar(&n.leaf, decoded))
	}
}

func (c *converter) branch(union *node, decoded any) (*node, any) {
	if !c.tagged {
		return union.children[0], decoded
	}
	tagged, _ := decoded.(map[string]any)
	for _, branch := range union.children {
		if value, chosen := tagged[branch.tag]; chosen {
			return branch, value
		}
	}
	panic(fmt.Sprint("a union has no branch ", slices.Collect(maps.Keys(tagged)))) // The reader reports it.
}

func (c *converter) object(n *node, members map[string]any, depth int) record.Value {
	if n.kind == "record" {
		values := make([]record.Value, len(n.children))
		for i, child := range n.children {
			values[i] = c.convert(child, members[n.names[i]], depth)
		}
		return record.ObjectValue(record.Record{Schema: n.schema, Values: values})
	}
	entries := make([]record.Value, 0, 2*len(members))
	for _, key := range slices.Sorted(maps.Keys(members)) {
		entries = append(entries, c.noting(typed.String([]byte(key))), c.convert(n.children[0], members[key], depth))
	}
	return c.noting(typed.Map(entries))
}

func scalar(s *typed.Shape, decoded any) (record.Value, error) {
	switch v := decoded.(type) {
	case bool:
		return record.BoolValue(v), nil
	case int32:
		return record.IntValue(int64(v)), nil
	case int64:
		return record.IntValue(v), nil
	case float32:
		return record.FloatValue(float64(v)), nil
	case float64:
		return record.FloatValue(v), nil
	case string:
		if !utf8.ValidString(v) {
			return typed.String([]byte(v))
		}
		return record.QuotedValue(v), nil
	case []byte:
		return record.BytesValue(v), nil
	case *big.Rat:
		return decimal(v, s.Scale)
	case time.Time:
		if s.Type == record.Date {
			return record.DateValue(v), nil
		}
		return s.Timestamp(v), nil
	case time.Duration:
		return typed.TimeOfDay(v)
	case [16]byte:
		return typed.UUID(v[:]), nil
	case avro.Duration:
		return typed.Interval(v.Months, v.Days, v.Milliseconds), nil
	}
	return record.Value{}, fmt.Errorf("a value of type %T cannot be read", decoded)
}

func decimal(number *big.Rat, scale int) (record.Value, error) {
	const mostBits = 8 * record.MaxDigits
	if scale > record.MaxDigits || number.Num().BitLen() > mostBits || number.Denom().BitLen() > mostBits {
		return record.Value{}, record.ErrDecimalRange
	}
	places, _ := number.FloatPrec() // A big-decimal has a scale of its own.
	d, err := record.ParseDec(number.FloatString(max(scale, places)))
	return record.DecimalValue(d), err
}
