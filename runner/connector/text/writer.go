// Package text reads lines as they are or by a pattern, and writes lines made from templates.
package text

import (
	"context"
	"fmt"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/output"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// NewWriter returns a writer of one line a record, between a header and a footer.
func NewWriter(o options.TextWriter, source record.Source, env connector.Env) *output.Writer[record.Record] {
	target := output.Target{Connection: o.Connection, Path: o.Path, MaxItems: o.MaxItems, PGP: o.PGP, Extension: ".txt"}
	return output.NewWriter(target, env, func() (layout output.Layout[record.Record], err error) {
		if err := Frame(&layout, env, o); err != nil {
			return layout, err
		}
		layout.Item, err = compileLine(env, o.Line, source.Schema(), o.Multiline)
		if err != nil {
			return layout, fmt.Errorf("line: %w", err)
		}
		return layout, nil
	})
}

// Frame gives a layout a first and a last line, where their templates are not empty.
func Frame(layout *output.Layout[record.Record], env connector.Env, o options.TextWriter) (err error) {
	layout.Header, err = compilePart(env, o.Header, o.Multiline)
	if err != nil {
		return fmt.Errorf("header: %w", err)
	}
	layout.Footer, err = compilePart(env, o.Footer, o.Multiline)
	if err != nil {
		return fmt.Errorf("footer: %w", err)
	}
	return nil
}

func compileLine(
	env connector.Env, template options.Template, item *record.Schema, multiline bool,
) (func(context.Context, []byte, record.Record) ([]byte, error), error) {
	var broken string
	// A YAML block ends with a line break of its own.
	render, err := env.EscapedTemplate(options.Template(strings.TrimSuffix(string(template), "\n")), item, func(value string) string {
		if !multiline && strings.ContainsAny(value, "\r\n") {
			broken = value
		}
		return value
	})
	return func(ctx context.Context, to []byte, item record.Record) ([]byte, error) {
		broken = ""
		line, err := render(ctx, item)
		if err == nil && broken != "" {
			err = runner.BadItem(fmt.Errorf("%s holds a line break; replace it, or set multiline to true", excerpt.Quote(broken)))
		}
		return append(append(to, line...), '\n'), err
	}, err
}

func compilePart(env connector.Env, template options.Template, multiline bool) (output.Render, error) {
	line, err := compileLine(env, template, nil, multiline)
	return func(ctx context.Context) ([]byte, error) {
		if template == "" {
			return nil, nil
		}
		return line(ctx, nil, record.Record{})
	}, err
}
