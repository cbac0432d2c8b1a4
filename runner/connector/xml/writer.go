package xml

import (
	"bytes"
	"cmp"
	"context"
	stdxml "encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/output"
	"github.com/tranche-dev/tranche/internal/file/tree"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// NewWriter returns a writer of one element a record. A null is left out, and a list repeats its element.
func NewWriter(o options.XMLWriter, source record.Source, env connector.Env) *output.Writer[record.Record] {
	return output.NewWriter(output.TargetOf(o.Output, ".xml"), env, func() (layout output.Layout[record.Record], err error) {
		selected, err := fieldspec.NewSelection(source, o.Fields)
		if err := errors.Join(err, CheckWriter(o)); err != nil {
			return layout, err
		}
		e, err := newEncoder(o, selected.Schema)
		if err != nil {
			return layout, err
		}
		text, _ := output.NewText(o.TextOutput) // It has been checked.
		end := text.LineEnd
		layout.Item = func(_ context.Context, to []byte, item record.Record) ([]byte, error) {
			to, err := e.append(to, selected.Of(item).Values)
			return append(to, end...), runner.BadItem(err)
		}
		line := func(values record.Record) ([]byte, error) {
			members, err := appendMembers([]byte("  "), values)
			return append(members, end...), err
		}
		root := cmp.Or(o.Root, "items")
		start := fmt.Appendf(nil, `<?xml version="1.0" encoding="%s"?>%s<%s`, text.Name, end, root)
		if o.Namespace != "" {
			start, err = appendAttribute(start, "xmlns", o.Namespace)
		}
		err = errors.Join(err, output.Frame(&layout, env, o.Header, o.Footer, line, line))
		layout.Header, layout.Footer = output.Around(string(start)+">"+end, layout.Header, ""), output.Around("", layout.Footer, "</"+root+">"+end)
		output.Encode(&layout, text)
		return layout, err
	})
}

// CheckWriter finds the mistakes in a writer's options.
func CheckWriter(o options.XMLWriter) error {
	for _, name := range []string{o.Root, o.Element} {
		if name != "" && nameFor(name) != name {
			return fmt.Errorf("%q cannot name an element; %q can", name, nameFor(name))
		}
	}
	_, err := output.NewText(o.TextOutput)
	return err
}

// nameFor replaces what an XML name cannot hold. It keeps to the letters that every edition of XML allows.
func nameFor(field string) string {
	name := strings.Map(func(r rune) rune {
		plain := r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '.')
		if plain || r >= utf8.RuneSelf && isNameStart(r) {
			return r
		}
		return '_'
	}, field)
	if name == "" || strings.ContainsAny(name[:1], "0123456789-.") || name == "xmlns" {
		return "_" + name
	}
	return name
}

func isNameStart(r rune) bool {
	_, err := stdxml.NewDecoder(strings.NewReader("<" + string(r) + "/>")).RawToken()
	return err == nil
}

type encoder struct {
	element              string
	names                []string
	attributes, children []int
}

func newEncoder(o options.XMLWriter, schema *record.Schema) (*encoder, error) {
	e := &encoder{element: cmp.Or(o.Element, "item")}
	for _, name := range o.Attributes {
		if _, err := schema.Find(string(name)); err != nil {
			return nil, fmt.Errorf("attributes: %w", err)
		}
	}
	for slot, field := range schema.Names() {
		name := nameFor(field)
		if other := slices.Index(e.names, name); other >= 0 {
			return nil, fmt.Errorf("the fields %q and %q would both be <%s>; rename one", schema.Names()[other], field, name)
		}
		e.names = append(e.names, name)
		if slices.Contains(o.Attributes, options.FieldName(field)) {
			e.attributes = append(e.attributes, slot)
		} else {
			e.children = append(e.children, slot)
		}
	}
	return e, nil
}

func (e *encoder) append(to []byte, values []record.Value) (_ []byte, err error) {
	to = append(append(to, "  <"...), e.element...)
	for _, slot := range e.attributes {
		if values[slot].IsNull() {
			continue
		}
		to, err = appendAttribute(to, e.names[slot], values[slot].Text())
		if err != nil {
			return nil, fmt.Errorf("field %q: %w", e.names[slot], err)
		}
	}
	to = append(to, '>')
	for _, slot := range e.children {
		to, err = appendElement(to, e.names[slot], values[slot])
		if err != nil {
			return nil, fmt.Errorf("field %q: %w", e.names[slot], err)
		}
	}
	return appendEnd(to, e.element), nil
}

func appendEnd(to []byte, name string) []byte {
	return append(append(append(to, "</"...), name...), '>')
}

func appendAttribute(to []byte, name, value string) ([]byte, error) {
	to, err := AppendText(append(append(append(to, ' '), name...), `="`...), value)
	return append(to, '"'), err
}

func appendElement(to []byte, name string, value record.Value) (_ []byte, err error) {
	if value.Type() == record.JSON {
		value, err = record.DecodeJSON(value.Text())
		if err != nil {
			return nil, err
		}
	}
	if value.Type() != record.List {
		return appendOne(to, name, value)
	}
	for _, item := range value.List() {
		to, err = appendOne(to, name, item)
		if err != nil {
			return nil, err
		}
	}
	return to, nil
}

func appendOne(to []byte, name string, value record.Value) (_ []byte, err error) {
	if value.IsNull() {
		return to, nil
	}
	to = append(append(append(to, '<'), name...), '>')
	switch value.Type() {
	case record.Object:
		to, err = appendMembers(to, value.Object())
	case record.List:
		to, err = appendElement(to, "item", value)
	default:
		to, err = AppendText(to, value.Text())
	}
	return appendEnd(to, name), err
}

func appendMembers(to []byte, object record.Record) (_ []byte, err error) {
	for i, field := range object.Schema.Fields() {
		if field.Name == tree.TextName {
			to, err = AppendText(to, object.Values[i].Text())
		} else {
			to, err = appendElement(to, nameFor(field.Name), object.Values[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return to, nil
}

// IsForbidden reports whether XML has no way to hold a character.
func IsForbidden(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff
}

// AppendText escapes text. It refuses what the library would silently replace.
func AppendText(to []byte, text string) ([]byte, error) {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, IsForbidden) {
		return nil, fmt.Errorf("%s holds a character that XML cannot", excerpt.Quote(text))
	}
	out := bytes.NewBuffer(to)
	err := stdxml.EscapeText(out, []byte(text))
	return out.Bytes(), err
}
