// Package text reads lines as they are or by a pattern, and writes lines made from templates.
package text

import (
	"context"
	"errors"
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
		text, err := newText(o)
		if err != nil {
			return layout, err
		}
		if err := Frame(&layout, env, o); err != nil {
			return layout, err
		}
		layout.Item, err = compileLine(env, o.Line, source.Schema(), o)
		if err != nil {
			return layout, fmt.Errorf("line: %w", err)
		}
		output.Encode(&layout, text)
		return layout, nil
	})
}

// CheckWriter finds the mistakes in a writer's options.
func CheckWriter(o options.TextWriter) error {
	_, err := newText(o)
	return err
}

func newText(o options.TextWriter) (*output.Text, error) {
	if o.Multiline && o.LineEnd == options.NoLineEnd {
		return nil, errors.New("multiline needs a lineEnd of LF or CRLF")
	}
	return output.NewText(o.TextOutput)
}

// breaks respell the line breaks of a template and its values.
var breaks = map[string]*strings.Replacer{
	options.CRLF:      strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n"),
	options.NoLineEnd: strings.NewReplacer("\n", ""),
}

// Frame gives a layout a first and a last line, where their templates are not empty.
func Frame(layout *output.Layout[record.Record], env connector.Env, o options.TextWriter) (err error) {
	layout.Header, err = compilePart(env, o.Header, o)
	if err != nil {
		return fmt.Errorf("header: %w", err)
	}
	layout.Footer, err = compilePart(env, o.Footer, o)
	if err != nil {
		return fmt.Errorf("footer: %w", err)
	}
	return nil
}

func compileLine(
	env connector.Env, template options.Template, item *record.Schema, o options.TextWriter,
) (func(context.Context, []byte, record.Record) ([]byte, error), error) {
	text, err := newText(o)
	if err != nil {
		return nil, err
	}
	var broken string
	// A YAML block ends with a line break of its own.
	render, err := env.EscapedTemplate(options.Template(strings.TrimSuffix(string(template), "\n")), item, func(value string) string {
		if !o.Multiline && (strings.ContainsAny(value, "\r\n") || text.HoldsNEL(value)) {
			broken = value
		}
		return value
	})
	ends := breaks[o.LineEnd]
	return func(ctx context.Context, to []byte, item record.Record) ([]byte, error) {
		broken = ""
		line, err := render(ctx, item)
		if err == nil && broken != "" {
			err = runner.BadItem(fmt.Errorf("%s holds a line break; replace it, or set multiline to true", excerpt.Quote(broken)))
		}
		if ends != nil {
			return append(to, ends.Replace(line+"\n")...), err
		}
		return append(append(to, line...), '\n'), err
	}, err
}

func compilePart(env connector.Env, template options.Template, o options.TextWriter) (output.Render, error) {
	line, err := compileLine(env, template, nil, o)
	return func(ctx context.Context) ([]byte, error) {
		if template == "" {
			return nil, nil
		}
		return line(ctx, nil, record.Record{})
	}, err
}
