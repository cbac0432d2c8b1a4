// Package record holds the typed records that declarative steps pass around:
// a slice of values under a schema that all records of a source share.
package record

import "slices"

// Type is the kind of a value or field.
type Type uint8

// The types. A field of any type may hold null.
const (
	Null Type = iota
	String
	Int
	Decimal
	Float
	Bool
	Date
	Timestamp
	Duration
	Bytes
	JSON
	List
	// Object is a record inside another one.
	Object
	// Dynamic is the type of a field whose values each have their own type.
	Dynamic
)

var typeNames = [...]string{
	"null", "string", "int", "decimal", "float", "bool", "date", "timestamp", "duration", "bytes", "json", "list", "object", "dynamic",
}

func (t Type) String() string { return typeNames[t] }

// ParseType returns the type of that name. The empty name means [String].
func ParseType(name string) (Type, bool) {
	if name == "" {
		return String, true
	}
	i := slices.Index(typeNames[:], name)
	return Type(max(i, 0)), i > 0
}

// article is the type's name as it reads in a message.
func (t Type) article() string {
	switch t {
	case Int, Object:
		return "an " + t.String()
	case Null, Bytes, JSON:
		return t.String()
	default:
		return "a " + t.String()
	}
}
