// Package connector holds what all connectors share. Each format or system is
// a package below it.
package connector

import (
	"context"
	"fmt"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/storage"
)

// Env is what a connector needs besides its options. The zero Env suits Go
// programs: it takes all text literally and uses the local file system.
type Env struct {
	Compiler record.Compiler
	Volumes  storage.Volumes
	// Buckets returns the bucket or file server that a connection names.
	Buckets func(connection options.Name) (storage.Backend, error)
}

// Expression compiles an expression. Item is nil where no item is in scope.
func (e Env) Expression(source options.Expression, item *record.Schema) (record.Func, error) {
	if e.Compiler == nil {
		return nil, fmt.Errorf("the expression %q needs a connector.Env with a Compiler", source)
	}
	return e.Compiler.Expression(string(source), item)
}

// Template compiles a template. Item is nil where no item is in scope.
func (e Env) Template(source options.Template, item *record.Schema) (record.TextFunc, error) {
	return e.EscapedTemplate(source, item, nil)
}

// EscapedTemplate is [Env.Template] with escape applied to each inserted value.
func (e Env) EscapedTemplate(source options.Template, item *record.Schema, escape func(string) string) (record.TextFunc, error) {
	if e.Compiler == nil {
		return func(context.Context, record.Record) (string, error) { return string(source), nil }, nil
	}
	return e.Compiler.Template(string(source), item, escape)
}

// Text evaluates a template that sees no item.
func (e Env) Text(ctx context.Context, source options.Template) (string, error) {
	render, err := e.Template(source, nil)
	if err != nil {
		return "", err
	}
	return render(ctx, record.Record{})
}

// Pieces is [Env.Template], but keeps the inserted values apart from the template's own text.
func (e Env) Pieces(source options.Template, item *record.Schema) (record.PiecesFunc, error) {
	if e.Compiler == nil {
		return func(context.Context, record.Record) ([]string, error) { return []string{string(source)}, nil }, nil
	}
	return e.Compiler.Pieces(string(source), item)
}

// Path evaluates a path, keeping inserted values apart from its own text.
func (e Env) Path(ctx context.Context, source options.Path) (storage.Path, error) {
	return e.ItemPath(ctx, options.Template(source), record.Record{})
}

// ItemPath is [Env.Path] with an item in scope.
func (e Env) ItemPath(ctx context.Context, source options.Template, item record.Record) (storage.Path, error) {
	render, err := e.Pieces(source, item.Schema)
	if err != nil {
		return nil, err
	}
	pieces, err := render(ctx, item)
	if err != nil {
		return nil, err
	}
	path := make(storage.Path, len(pieces))
	for i, piece := range pieces {
		path[i] = storage.Part{Text: piece, Inserted: i%2 == 1}
	}
	return path, nil
}

// Storage returns a connection's bucket, or without one the volumes.
func (e Env) Storage(connection options.Name) (storage.Backend, error) {
	switch {
	case connection == "":
		return e.Volumes, nil
	case e.Buckets == nil:
		return nil, fmt.Errorf("the connection %q needs a connector.Env with Buckets", connection)
	}
	return e.Buckets(connection)
}

// Name evaluates a path and returns the name of its file in a backend.
func (e Env) Name(ctx context.Context, in storage.Backend, source options.Path) (string, error) {
	path, err := e.Path(ctx, source)
	if err != nil {
		return "", err
	}
	return in.Resolve(path)
}
