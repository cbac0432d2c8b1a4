package lines

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// Dialect is what a format says about all of its lines.
type Dialect struct {
	fieldspec.Spelling
	Comment string
	// Starts reports whether a line has a prefix. Default strings.HasPrefix.
	Starts func(line, prefix string) bool
	// Blank, if set, reports whether a line that is not all spaces holds nothing.
	Blank func(line string) bool
	// ParseCell, if set, reads a field of the line that was split last, in place of the spelling.
	ParseCell func(field *fieldspec.Field, prefix string, index int) (record.Value, error)
	// Legible is set if a person could not edit the lines, and gives the characters of one.
	// A bad record is then rejected as its values, and ShowCell spells those that ParseCell cannot read.
	Legible  func(line string) string
	ShowCell func(index int) string
	// CheckEnd, if set, may refuse a line that [textfile.Text.MayBeLast].
	CheckEnd func(line string) error
}

type decoder struct {
	*Plan
	Dialect
	text  *textfile.Text
	slab  record.Slab
	cells []string
	// showing is set while a bad record is read again, for the rejects.
	showing bool
}

// Decoder returns a decoder of the text from where it stands.
func (p *Plan) Decoder(text *textfile.Text, dialect Dialect) textfile.Decoder {
	if dialect.Starts == nil {
		dialect.Starts = strings.HasPrefix
	}
	for _, l := range p.layouts {
		text.ShareCurrencies(l.prefix, l.fields)
	}
	return &decoder{Plan: p, Dialect: dialect, text: text}
}

func (d *decoder) Schema() *record.Schema { return d.Plan.Schema }

func (d *decoder) Decode() (values []record.Value, line int64, err error) {
	raw, err := d.first()
	line = d.text.Line()
	if err == nil && d.CheckEnd != nil && d.text.MayBeLast(raw) {
		err = d.CheckEnd(raw)
	}
	switch {
	case err != nil:
	case d.span == nil:
		values, err = d.single(raw)
	case !d.Starts(raw, d.span.Start):
		err = d.bad(raw, fmt.Errorf("the line is outside a record, which starts with %q", d.span.Start))
	default:
		raw, err = d.extent(raw)
		if err == nil {
			values, err = d.gather(raw)
		}
	}
	if err == nil || runner.IsBadItem(err) {
		d.text.Pass(raw)
	}
	return values, line, err
}

// first returns the line with which the next record starts.
func (d *decoder) first() (string, error) {
	for {
		line, err := d.text.NextLine(d.Comment)
		if err != nil || d.span != nil && d.Starts(line, d.span.Start) {
			return line, err
		}
		if l := d.layoutOf(line); (l == nil || l.split != nil) && (d.Blank == nil || !d.Blank(line)) {
			return line, nil
		}
		d.text.Pass(line)
	}
}

func (d *decoder) layoutOf(line string) *layout {
	for i := range d.layouts {
		if l := &d.layouts[i]; l.prefix == "" || d.Starts(line, l.prefix) {
			return l
		}
	}
	return nil
}

func (d *decoder) unknown(line string) error {
	var prefixes []string
	for _, l := range d.layouts {
		prefixes = append(prefixes, l.prefix)
	}
	if d.Legible != nil {
		line = d.Legible(line)
	}
	return fmt.Errorf("%s starts with none of the prefixes %s; a layout without fields passes over such lines",
		excerpt.Quote(strings.TrimSpace(line)), excerpt.QuoteAll(prefixes))
}

func (d *decoder) single(raw string) ([]record.Value, error) {
	if err := d.text.Check(raw); err != nil {
		return nil, err
	}
	l, values := d.layoutOf(raw), d.slab.Take(d.Plan.Schema.Len())
	if l == nil {
		return nil, d.bad(raw, d.unknown(raw))
	}
	if d.tagged {
		values[0] = record.StringValue(l.prefix)
	}
	if err := d.parse(l, raw, values); err != nil {
		return nil, d.bad(raw, err)
	}
	return values, nil
}

// parse puts a line's values in their slots of a record, or of the layout's own object.
func (d *decoder) parse(l *layout, line string, values []record.Value) (err error) {
	d.cells, err = l.split(d.cells[:0], strings.TrimRight(line, "\r\n"))
	if err != nil {
		return err
	}
	var unread *fieldspec.PartialError
	for i := range l.fields {
		slot := i
		if l.object == nil {
			slot = l.slots[i]
		}
		values[slot], err = d.parseCell(l, i)
		if err != nil {
			err = fmt.Errorf("field %q: %w", l.fields[i].Name, err)
			if d.span != nil && !d.joined { // Other lines hold other fields.
				return err
			}
			unread = unread.With(d.Plan.Schema, values, slot, err)
		}
	}
	return unread.OrNil()
}

func (d *decoder) parseCell(l *layout, i int) (record.Value, error) {
	if d.ParseCell == nil {
		return d.Parse(&l.fields[i], d.cells[i])
	}
	value, err := d.ParseCell(&l.fields[i], l.prefix, i)
	if err != nil && d.showing {
		return d.shown(i, err), nil
	}
	return value, err
}

// extent returns the text of the record that starts with the window's first line.
// One that lacks its end stops before the next, so that it cannot swallow that.
func (d *decoder) extent(first string) (string, error) {
	for end := len(first); ; {
		window := d.text.Window()
		line, whole := textfile.FirstLine(window[end:], d.text.Ended())
		switch {
		case end > textfile.MaxRecordBytes:
			return "", textfile.ErrTooLarge
		case !whole:
			if err := d.text.More(); err != nil {
				return "", err
			}
		case line != "" && d.span.End != "" && d.Starts(line, d.span.End):
			return window[:end+len(line)], nil
		case line != "" && !d.Starts(line, d.span.Start):
			end += len(line)
		case d.span.End == "":
			return window[:end], nil
		default:
			return window[:end], d.bad(window[:end], fmt.Errorf("the record has no last line that starts with %q", d.span.End))
		}
	}
}

func (d *decoder) gather(raw string) ([]record.Value, error) {
	if d.joined {
		return d.single(raw)
	}
	g := gathering{values: d.slab.Take(d.Plan.Schema.Len()), given: make([]bool, d.Plan.Schema.Len()), lists: map[int][]record.Value{}}
	for rest, number := raw, d.text.Line(); rest != ""; number++ {
		line, _ := textfile.FirstLine(rest, true)
		rest = rest[len(line):]
		if err := d.text.Check(line); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if err := d.add(&g, line); errors.Is(err, textfile.ErrTooManyValues) {
			return nil, err
		} else if err != nil {
			return nil, d.bad(raw, fmt.Errorf("line %d: %w", number, err))
		}
	}
	if err := d.complete(&g); err != nil {
		return nil, d.bad(raw, err)
	}
	return g.values, nil
}

// gathering is a record of which some lines have been read.
type gathering struct {
	values []record.Value
	given  []bool
	lists  map[int][]record.Value
	listed int
}

func (d *decoder) add(g *gathering, line string) error {
	l := d.layoutOf(line)
	marker := d.Starts(line, d.span.Start) || d.span.End != "" && d.Starts(line, d.span.End)
	switch {
	case textfile.IsFiller(line, d.Comment), d.Blank != nil && d.Blank(line), marker && (l == nil || l.prefix == ""):
		return nil
	case l == nil:
		return d.unknown(line)
	case l.split == nil:
		return nil
	case l.object != nil:
		g.listed += len(l.fields)
		if g.listed > textfile.MaxValues {
			return textfile.ErrTooManyValues
		}
		object := record.Record{Schema: l.object, Values: d.slab.Take(len(l.fields))}
		g.lists[l.slots[0]] = append(g.lists[l.slots[0]], record.ObjectValue(object))
		return d.parse(l, line, object.Values)
	}
	for i, slot := range l.slots {
		if g.given[slot] {
			return fmt.Errorf("an earlier line of the record gave the field %q; to gather such lines in a list, set the layout's into",
				l.fields[i].Name)
		}
		g.given[slot] = true
	}
	return d.parse(l, line, g.values)
}

// complete fills in the lists, and the fields of the lines that the record lacks.
func (d *decoder) complete(g *gathering) (err error) {
	for _, l := range d.layouts {
		for i, slot := range l.slots {
			if l.object != nil {
				g.values[slot] = record.ListValue(g.lists[slot])
			} else if !g.given[slot] && g.values[slot].IsNull() {
				g.values[slot], err = l.fields[i].Missing()
				if err != nil {
					return fmt.Errorf("field %q: %w, and the record has no line that starts with %q", l.fields[i].Name, err, l.prefix)
				}
			}
		}
	}
	return nil
}
