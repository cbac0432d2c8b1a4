package tree

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

const (
	// The records that tell which fields there are end at the first of these.
	sampleRecords = 1000
	sampleBytes   = 1 << 20
	maxFields     = 16384
	// listMark ends a column that is a list even of one value, or of none.
	listMark = "[]"
	// valueName is the field of a record that is no object.
	valueName = "value"
)

// Scanner finds the records of a text.
type Scanner interface {
	// Scan returns the next record, or io.EOF, with its text and line. It
	// consumes nothing of the record, also if that is a [runner.BadInput].
	// The node is valid until the next call.
	Scan() (node *Node, raw string, line int64, err error)
	// Pass consumes the record that Scan found.
	Pass(raw string)
}

// Decoder is a [textfile.Decoder] of a scanner's records.
type Decoder struct {
	text     *textfile.Text
	scanner  Scanner
	spelling fieldspec.Spelling
	schema   *record.Schema
	columns  []column
	declared bool
	finder   *finder
	values   converter
	found    []*Node
	slab     record.Slab
	// mostKeys is the most that a record has had.
	mostKeys int
	// frozen is set in a fork.
	frozen bool
}

var errFrozen = errors.New("the record has something new, which a fork cannot note")

type column struct {
	fieldspec.Field
	path *path
	// up is how many levels above the record the path starts.
	up int
	// slot is that of the path's uncut step.
	slot       int
	list, seen bool
	// found is the record's children of its name, if no fields are declared.
	found []*Node
}

// Schema checks a reader's options and returns the fields that they declare.
func Schema(in options.Input, encoding string) (*record.Schema, error) {
	fields, err := fieldspec.Fields(in.Fields, in.Numbers)
	for _, field := range fields {
		if strings.HasSuffix(field.Column, listMark) && field.Type != record.JSON {
			return nil, fmt.Errorf("field %q: a column that ends with [] is a list; set its type to json", field.Name)
		}
	}
	return fieldspec.SchemaOf(fields), errors.Join(err, textfile.CheckEncoding(encoding))
}

// NewDecoder returns a decoder of the records that follow in text. Scanner
// makes a scanner for a text that stands at the same place.
func NewDecoder(text *textfile.Text, in options.Input, trim bool, scanner func(*textfile.Text) Scanner) (*Decoder, error) {
	fields, err := fieldspec.Fields(in.Fields, in.Numbers)
	if err != nil {
		return nil, err
	}
	d := &Decoder{text: text, spelling: fieldspec.Spelling{NullValues: in.NullValues, Trim: trim}, declared: len(fields) > 0}
	ahead := text.Lookahead()
	sample, err := sampleOf(ahead, scanner(ahead))
	if err != nil {
		return nil, err
	}
	if !d.declared {
		names := text.Columns
		if names == nil {
			names = keysOf(sample)
		}
		if len(names) > maxFields {
			return nil, fmt.Errorf("the records have more than the limit of %d keys; declare fields", maxFields)
		}
		fields = fieldspec.Untyped(names)
	}
	text.ShareCurrencies("", fields)
	d.scanner, d.schema = scanner(text), fieldspec.SchemaOf(fields)
	d.finder = newFinder()
	for _, field := range fields {
		c := column{Field: field}
		if name := field.Column; d.declared {
			name, c.list = strings.CutSuffix(name, listMark)
			c.up, c.path = d.finder.pathOf(name)
			c.slot = c.path.whole.slot
			if _, enclosed := d.scanner.(Enclosed); c.up > 0 && !enclosed {
				return nil, fmt.Errorf("field %q: these records have no parent for ../ to reach", field.Name)
			}
		}
		d.columns = append(d.columns, c)
	}
	return d, d.checkSpelling(sample)
}

// sampleOf returns the first good records of a text. It fails only if the
// first record is too large, so that this is not read twice.
func sampleOf(text *textfile.Text, scanner Scanner) (sample []Node, _ error) {
	for len(sample) < sampleRecords && text.Offset() < sampleBytes {
		node, raw, _, err := scanner.Scan()
		if err == nil {
			sample = append(sample, asRecord(node).Clone())
		} else if tooMuch := errors.Is(err, textfile.ErrTooLarge) || errors.Is(err, textfile.ErrTooManyValues); tooMuch && text.Offset() == 0 {
			return nil, err
		} else if !runner.IsBadItem(err) {
			break // The error comes again when the record is read.
		}
		scanner.Pass(raw)
	}
	return sample, nil
}

func asRecord(node *Node) *Node {
	switch {
	case node.Kind >= Object:
		return node
	case node.Kind == String && node.Name != "" && strings.TrimSpace(node.Text) == "":
		return &Node{Kind: Element}
	}
	node.Name = valueName
	return &Node{Kind: Object, Children: []Node{*node}}
}

func keysOf(sample []Node) (keys []string) {
	seen := map[string]bool{}
	for _, node := range sample {
		for _, child := range node.Children {
			if !seen[child.Name] {
				seen[child.Name], keys = true, append(keys, strings.Clone(child.Name))
			}
		}
	}
	return keys
}

// checkSpelling refuses a column that looks like a slip. Records may lack a key,
// so that none of the first ones has it is not enough.
func (d *Decoder) checkSpelling(sample []Node) error {
	if !d.declared {
		return nil
	}
	var missing []string
	read := map[string]bool{}
	own := 0
	for i := range d.columns {
		c := &d.columns[i]
		if c.up > 0 {
			continue
		}
		own++
		at := slices.IndexFunc(sample, func(node Node) bool {
			d.finder.begin()
			d.found = d.finder.find(d.found[:0], &node, c.path)
			return len(d.found) > 0
		})
		if at < 0 {
			missing = append(missing, c.Column)
		} else {
			read[d.found[0].Name], c.seen = true, true
		}
	}
	keys := keysOf(sample)
	if len(missing) == own && own > 0 && len(keys) > 0 {
		return fmt.Errorf("the first records have no %s; they have %s; set the field's column to one of those",
			excerpt.QuoteAll(missing), excerpt.QuoteAll(keys))
	}
	unread := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return read[key] })
	for _, c := range d.columns {
		fallback, _ := c.Missing()
		if near := record.Nearest(c.Column, unread); near != "" && slices.Contains(missing, c.Column) && fallback.IsNull() {
			return fmt.Errorf("the first records have no %q but %q; set the field's column to that or, if it is rare, give it a default",
				c.Column, near)
		}
	}
	return nil
}

// ForkWith is [textfile.Forkable.Fork] for a format whose records are lines.
func (d *Decoder) ForkWith(part *textfile.Text, scanner Scanner) *Decoder {
	fork := &Decoder{
		text: part, scanner: scanner, spelling: d.spelling, schema: d.schema, columns: slices.Clone(d.columns),
		declared: d.declared, finder: newFinder(), mostKeys: d.mostKeys, frozen: true,
	}
	for i := range fork.columns {
		c := &fork.columns[i]
		c.Freeze()
		if c.found = nil; d.declared {
			_, c.path = fork.finder.pathOf(strings.TrimSuffix(c.Column, listMark))
		}
	}
	return fork
}

// Schema implements [textfile.Decoder].
func (d *Decoder) Schema() *record.Schema { return d.schema }

// Decode implements [textfile.Decoder].
func (d *Decoder) Decode() (values []record.Value, line int64, err error) {
	node, raw, line, err := d.scanner.Scan()
	if err == nil {
		node, values = asRecord(node), d.slab.Take(len(d.columns))
		if d.declared {
			err = d.byPath(node, values)
		} else {
			err = d.byKey(node, values)
		}
		if err != nil {
			err = fieldspec.BadRecord(raw, err)
		}
	}
	if err == nil || runner.IsBadItem(err) {
		d.scanner.Pass(raw)
	} else if d.declared && errors.Is(err, io.EOF) {
		d.noteUnseen()
	}
	return values, line, err
}

// NewKeysError is that of a record whose keys came too late to be fields.
type NewKeysError struct{ Keys []string }

func (e *NewKeysError) Error() string {
	return fmt.Sprintf("the record has %s, which the first records lack; declare fields", excerpt.QuoteAll(e.Keys))
}

func (d *Decoder) byKey(node *Node, values []record.Value) (err error) {
	for i := range d.columns {
		c := &d.columns[i]
		clear(c.found)
		c.found = c.found[:0]
	}
	slot := -1
	for i := range node.Children {
		child := &node.Children[i]
		slot++ // Keys mostly come in the same order.
		known := slot < len(d.columns) && d.columns[slot].Name == child.Name
		if !known {
			slot, known = d.schema.Index(child.Name)
		}
		switch {
		case !known && child.Kind == Null:
		case !known:
			return &NewKeysError{slices.DeleteFunc(keysOf([]Node{*node}), func(key string) bool { _, known := d.schema.Index(key); return known })}
		case len(d.columns[slot].found) > 0 && node.Kind == Object:
			return twice(child.Name)
		default:
			d.columns[slot].found = append(d.columns[slot].found, child)
		}
	}
	var unread *fieldspec.PartialError
	for i := range values {
		c := &d.columns[i]
		if len(c.found) == 1 && d.convertPlain(c, c.found[0], &values[i]) {
			continue
		}
		values[i], err = d.convert(c, node, c.found)
		if err != nil {
			unread = unread.With(d.schema, values, i, fmt.Errorf("%q: %w", c.Column, err))
		}
	}
	return unread.OrNil()
}

func (d *Decoder) byPath(node *Node, values []record.Value) (err error) {
	var unread *fieldspec.PartialError
	none, own := true, 0
	if d.frozen && len(node.Children) > d.mostKeys {
		return errFrozen
	}
	d.noteUnread(node)
	d.finder.begin()
	var hits [][2]hit
	for i := range d.columns {
		c := &d.columns[i]
		if c.up == 0 && node.Kind != Array && (c.seen || !d.frozen) {
			if hits == nil { // These columns share an index.
				hits = c.path.whole.among.hitsIn(node)
			}
			if hit := hits[c.slot][exactly]; hit.count == 1 && d.convertPlain(c, &node.Children[hit.last], &values[i]) {
				c.seen, none, own = true, false, own+1
				continue
			}
		}
		if err := d.find(c, node); err != nil {
			return err
		}
		values[i], err = d.convert(c, node, d.found)
		if err != nil {
			unread = unread.With(d.schema, values, i, fmt.Errorf("%q: %w", c.Column, err))
		}
		if c.up == 0 {
			none, own = none && len(d.found) == 0, own+1
		}
	}
	// A lone field may well be one that some records lack.
	if none && own > 0 && len(node.Children) > 0 && (own > 1 || node.Children[0].Name == valueName) {
		return fmt.Errorf("the record has none of the fields, but %s", excerpt.QuoteAll(keysOf([]Node{*node})))
	}
	return unread.OrNil()
}

// find sets found to a column's nodes for a record.
func (d *Decoder) find(c *column, in *Node) error {
	if c.up > 0 {
		in = cmp.Or(d.scanner.(Enclosed).Parent(c.up), &Node{})
	}
	d.found = d.finder.find(d.found[:0], in, c.path)
	switch {
	case d.finder.err != nil || c.seen || len(d.found) == 0:
		return d.finder.err
	case d.frozen:
		return errFrozen
	}
	c.seen = true
	return nil
}

// convertPlain is the quick part of convert, for one value that nothing in the options bears on. It reports false for any other.
func (d *Decoder) convertPlain(c *column, n *Node, into *record.Value) bool {
	switch {
	case c.list || d.spelling.Trim || len(d.spelling.NullValues) > 0:
		return false
	case n.Kind == String && (c.Verbatim() || !d.declared):
		if n.Quoted {
			*into = record.QuotedValue(n.Text)
		} else {
			*into = record.StringValue(n.Text)
		}
		return true
	}
	return String <= n.Kind && n.Kind <= Bool && c.ParsePlain(n.Text, into)
}

func (d *Decoder) convert(c *column, in *Node, found []*Node) (value record.Value, err error) {
	keepsAll := c.Type == record.JSON || c.Type == record.Dynamic
	switch {
	case c.Type == record.Bytes && len(found) == 1 && found[0].Kind == String && found[0].Text == "" && !d.spelling.IsNull(""):
		return c.Empty()
	case c.list && (len(found) != 1 || found[0].Kind != Array), len(found) > 1 && keepsAll:
		value, err = d.values.list(len(found), func(i int) *Node { return found[i] })
	case len(found) == 0 && in.Kind == Object: // XML has no other way to say null.
		return c.Convert(record.AbsentValue())
	case len(found) == 0:
		return c.Missing()
	case len(found) > 1:
		return value, fmt.Errorf("there are %d values; for all of them, end the column with [] and set its type to json", len(found))
	case found[0].Kind == String && c.Type != record.JSON, found[0].Kind == Labelled && !keepsAll:
		value, err = d.spelling.Parse(&c.Field, found[0].Text)
		if found[0].Quoted && value.Type() == record.String && value.Text() == found[0].Text {
			value = record.QuotedValue(value.Text())
		}
		return value, err
	case found[0].Kind == Number && d.spelling.IsNull(found[0].Text):
		return c.Missing()
	case found[0].Kind == Number:
		return c.Number(found[0].Text)
	case found[0].Kind == String:
		return record.JSONValue(string(record.StringValue(found[0].Text).AppendJSON(nil)))
	default:
		value, err = d.values.value(found[0])
	}
	if err != nil {
		return value, err
	}
	return c.Convert(value)
}

// noteUnread logs a record's keys that no field reads. It looks only at a record that has more than any before it.
func (d *Decoder) noteUnread(node *Node) {
	if len(node.Children) <= d.mostKeys {
		return
	}
	d.mostKeys = len(node.Children)
	read := Wanted{}
	for _, c := range d.columns {
		read[c.up] = append(read[c.up], c.path)
	}
	unread := slices.DeleteFunc(slices.Clone(node.Children), func(child Node) bool { return read.At(0, &child) || node.Kind == Array })
	d.text.NoteUnread(keysOf([]Node{{Children: unread}}))
}

// noteUnseen logs the columns that no record of the file had, unless a default says that they are rare.
func (d *Decoder) noteUnseen() {
	var unseen []string
	for _, c := range d.columns {
		if fallback, _ := c.Missing(); !c.seen && fallback.IsNull() {
			unseen = append(unseen, c.Column)
		}
	}
	if d.mostKeys > 0 && len(unseen) > 0 {
		d.text.Note(slog.LevelWarn, "no record had these columns, so they are null; check their spelling", excerpt.QuoteAll(unseen))
	}
}
