// Package text writes lines made from templates.
package text

import (
	"context"
	"fmt"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/format"
	"github.com/tranche-dev/tranche/runner/record"
)

// NewWriter returns a writer of one line a record, between a header and a footer.
func NewWriter(o options.TextWriter, source record.Source, env connector.Env) *format.Writer[record.Record] {
	return format.NewWriter(format.Target{Connection: o.Connection, Path: o.Path}, env, func() (layout format.Layout[record.Record], err error) {
		compiler := lineCompiler{env, o.Multiline}
		if layout.Header, err = compiler.part(o.Header); err != nil {
			return layout, fmt.Errorf("header: %w", err)
		}
		if layout.Footer, err = compiler.part(o.Footer); err != nil {
			return layout, fmt.Errorf("footer: %w", err)
		}
		if layout.Item, err = compiler.line(o.Line, source.Schema()); err != nil {
			return layout, fmt.Errorf("line: %w", err)
		}
		return layout, nil
	})
}

type lineCompiler struct {
	env       connector.Env
	multiline bool
}

func (c lineCompiler) line(template options.Template, item *record.Schema) (func(context.Context, []byte, record.Record) ([]byte, error), error) {
	var broken string
	// A YAML block ends with a line break of its own.
	render, err := c.env.EscapedTemplate(options.Template(strings.TrimSuffix(string(template), "\n")), item, func(value string) string {
		if !c.multiline && strings.ContainsAny(value, "\r\n") {
			broken = value
		}
		return value
	})
	return func(ctx context.Context, to []byte, item record.Record) ([]byte, error) {
		broken = ""
		line, err := render(ctx, item)
		if err == nil && broken != "" {
			err = runner.BadItem(fmt.Errorf("%s holds a line break; replace it, or set multiline to true", format.Quote(broken)))
		}
		return append(append(to, line...), '\n'), err
	}, err
}

func (c lineCompiler) part(template options.Template) (func(context.Context) ([]byte, error), error) {
	line, err := c.line(template, nil)
	return func(ctx context.Context) ([]byte, error) {
		if template == "" {
			return nil, nil
		}
		return line(ctx, nil, record.Record{})
	}, err
}
