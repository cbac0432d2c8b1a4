package record

import (
	"context"

	"github.com/tranche-dev/tranche/runner"
)

// Record is one item: a value for each field of its schema. It is passed by
// value, and nobody changes its Values once it has been handed on.
type Record struct {
	Schema *Schema
	Values []Value
	// Origin is where the record began in the input.
	Origin runner.Location
}

// Get returns the value of the named field, and whether there is such a field.
func (r Record) Get(name string) (Value, bool) {
	if i, ok := r.Schema.Index(name); ok {
		return r.Values[i], true
	}
	return Value{}, false
}

// Equal reports whether two records have equal values under the same names.
func (r Record) Equal(o Record) bool {
	for i, field := range r.Schema.Fields() {
		if other, ok := o.Get(field.Name); !ok || !other.Equal(r.Values[i]) {
			return false
		}
	}
	return len(r.Values) == len(o.Values)
}

// Weight is roughly how many bytes of memory the record holds.
func (r Record) Weight() int {
	weight := 0
	for _, v := range r.Values {
		weight += v.Weight()
	}
	return weight
}

// String is the record as JSON.
func (r Record) String() string { return string(r.AppendJSON(nil)) }

// Source is a reader or a chain of processors. Its schema is valid once it is open.
type Source interface {
	Schema() *Schema
}

// Func evaluates an expression for an item.
type Func = func(context.Context, Record) (Value, error)

// TextFunc renders a template for an item.
type TextFunc = func(context.Context, Record) (string, error)

// PiecesFunc gives a template's own text and the inserted values by turns, beginning and ending with its own.
type PiecesFunc = func(context.Context, Record) ([]string, error)

// Compiler turns expressions into functions over records of the schema item,
// which is nil where no item is in scope.
type Compiler interface {
	Expression(source string, item *Schema) (Func, error)
	// Template applies escape, unless it is nil, to each inserted value.
	Template(source string, item *Schema, escape func(string) string) (TextFunc, error)
	Pieces(source string, item *Schema) (PiecesFunc, error)
}

// File describes the file whose header or footer is being written.
type File struct {
	// Number starts at 1, and grows each time a writer rolls to a new file.
	Number int64
	Items  int64
}

type fileKey struct{}

// WithFile returns a context in which expressions see the file as step.file.
func WithFile(ctx context.Context, file File) context.Context {
	return context.WithValue(ctx, fileKey{}, file)
}

// FileFrom returns the file that ctx describes, if it describes one.
func FileFrom(ctx context.Context) (File, bool) {
	file, ok := ctx.Value(fileKey{}).(File)
	return file, ok
}
