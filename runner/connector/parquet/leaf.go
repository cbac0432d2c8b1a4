package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/record"
)

// leaf is a column of a file.
type leaf struct {
	path string
	level
	physical format.Type
	// stored decodes its pages, into values of width bytes. The width is zero if they have lengths of their own.
	stored parquet.Type
	width  int
	// value makes a value of those bytes. It is nil for text, which needs no work.
	value func([]byte) (record.Value, error)
}

var physicalTypes = map[format.Type]struct {
	stored parquet.Type
	width  int
}{
	format.Boolean: {parquet.BooleanType, 1}, format.Int32: {parquet.Int32Type, 4}, format.Int64: {parquet.Int64Type, 8},
	format.Int96: {parquet.Int96Type, 12}, format.Float: {parquet.FloatType, 4}, format.Double: {parquet.DoubleType, 8},
	format.ByteArray: {parquet.ByteArrayType, 0},
}

// newLeaf also fills in the shape. An annotation that does not suit the stored type is an error, as values would be misread.
func newLeaf(e *element, s *typed.Shape) (*leaf, error) {
	known := physicalTypes[e.Type.V]
	l := &leaf{physical: e.Type.V, stored: known.stored, width: known.width}
	if length := int(e.TypeLength.V); e.Type.V == format.FixedLenByteArray && length > 0 && length <= typed.MaxRecordBytes {
		l.stored, l.width = parquet.FixedLenByteArrayType(length), length
	}
	if l.stored == nil || !l.annotate(logicalType(e), e.marked(deprecated.Interval), s) {
		return l, errors.New("its type makes no sense")
	}
	return l, nil
}

// logicalType gives the older annotations as the newer ones.
func logicalType(e *element) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	switch e.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum:
		return &format.StringType{}
	case deprecated.Json:
		return &format.JsonType{}
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: parquet.Millisecond.TimeUnit()}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: parquet.Microsecond.TimeUnit()}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: parquet.Millisecond.TimeUnit()}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: parquet.Microsecond.TimeUnit()}
	case deprecated.Uint32:
		return &format.IntType{BitWidth: 32}
	case deprecated.Uint64:
		return &format.IntType{BitWidth: 64}
	default:
		return nil
	}
}

// integer reads an int32 or an int64.
func integer(b []byte) int64 {
	if len(b) == 4 {
		return int64(int32(binary.NativeEndian.Uint32(b)))
	}
	return int64(binary.NativeEndian.Uint64(b))
}

func unitOf(unit format.TimeUnit) time.Duration {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.Millisecond
	case *format.MicroSeconds:
		return time.Microsecond
	case *format.NanoSeconds:
		return time.Nanosecond
	}
	return 0
}

// annotate reports whether the logical type suits the stored one.
func (l *leaf) annotate(logical format.LogicalTypeValue, interval bool, s *typed.Shape) bool {
	isInteger, isFixed := l.physical == format.Int32 || l.physical == format.Int64, l.physical == format.FixedLenByteArray
	isBytes := isFixed || l.physical == format.ByteArray
	switch logical := logical.(type) {
	case *format.StringType, *format.EnumType:
		s.Type = record.String
		return isBytes
	case *format.JsonType:
		s.Type, l.value = record.JSON, typed.JSON
		return isBytes
	case *format.UUIDType:
		s.Type, l.value = record.String, func(b []byte) (record.Value, error) { return typed.UUID(b), nil }
		return isFixed && l.width == 16
	case *format.Float16Type:
		s.Type, s.Narrow, l.value = record.Float, true, halfFloat
		return isFixed && l.width == 2
	case *format.DecimalType:
		s.Type, s.Precision, s.Scale = record.Decimal, int(logical.Precision), int(logical.Scale)
		l.value = decimalOf(s.Scale, isInteger)
		return s.Scale >= 0 && s.Scale <= s.Precision && (isBytes || isInteger && s.Scale <= math.MaxUint8)
	case *format.DateType:
		s.Type, l.value = record.Date, func(b []byte) (record.Value, error) { return typed.Date(integer(b)), nil }
		return l.physical == format.Int32
	case *format.TimeType:
		unit := unitOf(logical.Unit)
		s.Type, l.value = record.String, func(b []byte) (record.Value, error) { return typed.TimeOfDay(integer(b), unit) }
		return isInteger && unit > 0
	case *format.TimestampType:
		unit := unitOf(logical.Unit)
		s.Type, s.Local, s.Nanos = record.Timestamp, !logical.IsAdjustedToUTC, unit == time.Nanosecond
		l.value = func(b []byte) (record.Value, error) { return s.Timestamp(integer(b), unit), nil }
		return l.physical == format.Int64 && unit > 0
	case *format.IntType:
		if !logical.IsSigned && logical.BitWidth >= 32 {
			l.unsigned(s)
			return isInteger
		}
	case *format.NullType:
		l.plain(s)
		*s = typed.Shape{Open: true, Void: true}
		return true
	}
	if interval {
		s.Type, l.value = record.String, func(b []byte) (record.Value, error) { return typed.Interval(b), nil }
		return isFixed && l.width == 12
	}
	l.plain(s)
	return true
}

// plain reads a column by its stored type alone.
func (l *leaf) plain(s *typed.Shape) {
	switch s.Narrow = l.physical == format.Int32 || l.physical == format.Float; l.physical {
	case format.Boolean:
		s.Type, l.value = record.Bool, func(b []byte) (record.Value, error) { return record.BoolValue(b[0] != 0), nil }
	case format.Int32, format.Int64:
		s.Type, l.value = record.Int, func(b []byte) (record.Value, error) { return record.IntValue(integer(b)), nil }
	case format.Int96:
		s.Type, s.Local, l.value = record.Timestamp, true, julianTimestamp
	case format.Float:
		s.Type, l.value = record.Float, func(b []byte) (record.Value, error) {
			return record.FloatValue(float64(math.Float32frombits(binary.NativeEndian.Uint32(b)))), nil
		}
	case format.Double:
		s.Type, l.value = record.Float, func(b []byte) (record.Value, error) {
			return record.FloatValue(math.Float64frombits(binary.NativeEndian.Uint64(b))), nil
		}
	default:
		s.Type, l.value = record.Bytes, func(b []byte) (record.Value, error) { return record.BytesValue(b), nil }
	}
}

// unsigned makes decimals of 64 bits, since an int holds only half of them.
func (l *leaf) unsigned(s *typed.Shape) {
	if l.physical == format.Int32 {
		s.Type, l.value = record.Int, func(b []byte) (record.Value, error) { return record.IntValue(int64(uint32(integer(b)))), nil }
		return
	}
	s.Type, s.Precision = record.Decimal, len("18446744073709551615")
	l.value = func(b []byte) (record.Value, error) {
		d, err := record.ParseDec(strconv.FormatUint(uint64(integer(b)), 10))
		return record.DecimalValue(d), err
	}
}

func decimalOf(scale int, isInteger bool) func([]byte) (record.Value, error) {
	if !isInteger {
		return func(b []byte) (record.Value, error) { return typed.Scaled(b, scale) }
	}
	return func(b []byte) (record.Value, error) {
		return record.DecimalValue(record.NewDec(integer(b), uint8(scale))), nil
	}
}

// julianTimestamp reads an INT96. Spark makes one of microseconds, with arithmetic that wraps round in the furthest years.
func julianTimestamp(b []byte) (record.Value, error) {
	const unixEpoch, microsPerDay = 2440588, int64(24 * time.Hour / time.Microsecond)
	nanos, days := int64(binary.LittleEndian.Uint64(b)), int64(int32(binary.LittleEndian.Uint32(b[8:])))
	t := time.UnixMicro((days-unixEpoch)*microsPerDay + nanos/1000).Add(time.Duration(nanos % 1000))
	return record.LocalTimestampValue(t.UTC()), nil
}

func halfFloat(b []byte) (record.Value, error) {
	bits := binary.LittleEndian.Uint16(b)
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		f = math.Inf(1)
	case exponent == 0x1f:
		f = math.NaN()
	}
	if bits>>15 == 1 {
		f = -f
	}
	return record.FloatValue(f), nil
}
