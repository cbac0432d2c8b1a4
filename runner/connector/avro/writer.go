// Package avro reads and writes Avro's object container files.
package avro

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// NewWriter returns a writer of one record an item.
func NewWriter(o options.AvroWriter, source record.Source, env connector.Env) *typed.Writer {
	return typed.NewWriter(o.TypedOutput, source, env, typed.Packer{
		Extension: ".avro", CheckName: checkName,
		Pack: func(to io.Writer, row *typed.Shape, staged *typed.Staged) error {
			return pack(to, row, staged, o.Compression)
		},
	})
}

func checkName(name string) error {
	valid := name != ""
	for i, c := range name {
		valid = valid && (c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || i > 0 && '0' <= c && c <= '9')
	}
	if !valid {
		return fmt.Errorf("%s is no name in Avro, which takes only A to Z, a to z, _ and, after the first, digits", excerpt.Quote(name))
	}
	return nil
}

func pack(to io.Writer, row *typed.Shape, staged *typed.Staged, compression string) error {
	root := new(namer).node(row)
	schema, err := root.Schema()
	if err != nil {
		return err
	}
	head, err := staged.Head()
	if err != nil {
		return err
	}
	codec, err := codecOf(compression)
	if err != nil {
		return err
	}
	marker := sha256.Sum256(append([]byte(schema.String()), head...)) // A random one would differ between attempts.
	file, err := ocf.NewWriter(to, schema, ocf.WithCodec(codec), ocf.WithSyncMarker([16]byte(marker[:])))
	if err != nil {
		return err
	}
	var datum []byte
	err = staged.Each(func(values *typed.Values, _ int) error {
		datum = datum[:0]
		for _, field := range row.Fields {
			datum = appendValue(datum, field, values)
		}
		_, err := file.Write(datum)
		return err
	})
	return errors.Join(err, file.Close())
}

// namer numbers the records of a schema, since each needs a name of its own.
type namer struct{ records int }

func (n *namer) nullable(s *typed.Shape) *avro.SchemaNode {
	return &avro.SchemaNode{Type: "union", Branches: []avro.SchemaNode{{Type: "null"}, n.node(s)}}
}

func (n *namer) node(s *typed.Shape) avro.SchemaNode {
	switch s.Type {
	case record.Bool:
		return avro.SchemaNode{Type: "boolean"}
	case record.Int:
		return avro.SchemaNode{Type: either(s.Narrow, "int", "long")}
	case record.Float:
		return avro.SchemaNode{Type: either(s.Narrow, "float", "double")}
	case record.Decimal:
		precision, scale := s.Decimal()
		return avro.SchemaNode{Type: "bytes", LogicalType: "decimal", Precision: precision, Scale: scale}
	case record.Date:
		return avro.SchemaNode{Type: "int", LogicalType: "date"}
	case record.Timestamp:
		return avro.SchemaNode{Type: "long", LogicalType: either(s.Local, "local-", "") + "timestamp-" + either(s.Nanos, "nanos", "micros")}
	case record.Bytes:
		return avro.SchemaNode{Type: "bytes"}
	case record.JSON:
		return avro.SchemaNode{Type: "string", Props: map[string]any{sqlType: "JSON"}}
	case record.List:
		return avro.SchemaNode{Type: "array", Items: n.nullable(s.Items)}
	case record.Object:
		if s.IsMap() {
			return avro.SchemaNode{Type: "map", Values: n.nullable(s.Items)}
		}
		n.records++
		object := avro.SchemaNode{Type: "record", Name: "Record" + either(n.records > 1, strconv.Itoa(n.records), "")}
		for _, field := range s.Fields {
			object.Fields = append(object.Fields, avro.SchemaField{Name: field.Name, Type: *n.nullable(field), HasDefault: true})
		}
		return object
	default:
		return avro.SchemaNode{Type: "string"}
	}
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

func appendSized(to, content []byte) []byte {
	return append(binary.AppendVarint(to, int64(len(content))), content...)
}

// The branches of every union, and the end of an array or a map, as Avro spells 0 and 1.
const null, present, end = 0, 2, 0

// appendValue appends the next staged value as the union of null and its shape.
func appendValue(to []byte, s *typed.Shape, v *typed.Values) []byte {
	if !v.Next() {
		return append(to, null)
	}
	to = append(to, present)
	switch s.Type {
	case record.Bool:
		return append(to, byte(v.Int()))
	case record.Int, record.Date:
		return binary.AppendVarint(to, v.Int())
	case record.Float:
		if s.Narrow {
			return binary.LittleEndian.AppendUint32(to, math.Float32bits(float32(v.Float())))
		}
		return binary.LittleEndian.AppendUint64(to, math.Float64bits(v.Float()))
	case record.Decimal:
		var number [32]byte
		_, scale := s.Decimal()
		return appendSized(to, typed.Trimmed(typed.AppendUnscaled(number[:0], v.Decimal(), scale, len(number))))
	case record.Timestamp:
		return binary.AppendVarint(to, v.Ticks(s.Nanos))
	case record.List, record.Object:
		return appendNested(to, s, v)
	default:
		return appendSized(to, v.Text())
	}
}

func appendNested(to []byte, s *typed.Shape, v *typed.Values) []byte {
	count := v.Int()
	switch {
	case s.Items == nil:
		for _, field := range s.Fields[:count] {
			to = appendValue(to, field, v)
		}
		return append(to, bytes.Repeat([]byte{null}, len(s.Fields[count:]))...)
	case count == 0:
	case s.IsMap():
		to = binary.AppendVarint(to, count/2)
		for range count / 2 {
			v.Next()
			to = appendValue(appendSized(to, v.Text()), s.Items, v)
		}
	default:
		to = binary.AppendVarint(to, count)
		for range count {
			to = appendValue(to, s.Items, v)
		}
	}
	return append(to, end)
}
