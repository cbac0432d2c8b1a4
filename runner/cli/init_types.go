package cli

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/format"
	"github.com/tranche-dev/tranche/runner/record"
)

// guess is one way to read a column's text.
type guess struct {
	kind     record.Type
	spelling record.Spelling
	values   *record.Column
}

var marks = []record.Spelling{{}, {Decimal: ".", Thousands: ","}, {Decimal: ",", Thousands: "."}}

// plainDecimal is the place in allGuesses of a decimal without declared marks.
const plainDecimal = 1

// allGuesses lists the narrower types first.
func allGuesses() (all []guess) {
	add := func(kind record.Type, spelling record.Spelling) {
		parser, _ := record.NewParser(kind, spelling) // These spellings are valid.
		all = append(all, guess{kind, spelling, new(parser.Column())})
	}
	for _, spelling := range marks {
		add(record.Int, spelling)
		add(record.Decimal, spelling)
	}
	add(record.Bool, record.Spelling{})
	for _, pattern := range []string{"", "d/M/yyyy", "M/d/yyyy", "d.M.yyyy", "d-M-yyyy", "M-d-yyyy"} {
		add(record.Date, record.Spelling{Format: pattern})
	}
	add(record.Timestamp, record.Spelling{})
	return all
}

func (g guess) isNumber() bool { return g.kind == record.Int || g.kind == record.Decimal }

// code matches digits that a number would change, such as 007 or a telephone number.
var code = regexp.MustCompile(`^(\+|0[0-9])|[eE]`)

// column gathers what the values of one field allow.
type column struct {
	name    string
	guesses []guess
	// kinds are the types of the values that the format itself gave one.
	kinds map[record.Type]bool
	// texts counts the others, and commas those of them that hold one.
	texts, commas int
	// doubt is the first ambiguous text, and misfit the one that spoilt the last guess after many had fitted.
	doubt, misfit string
	// points reads decimals as the reader will, and pointed is the first that it found ambiguous.
	points  *record.Column
	pointed string
}

func (c *column) observe(value record.Value) {
	text := strings.TrimSpace(value.Text())
	if text == "" {
		return
	}
	if value.Type() != record.String {
		c.kinds[value.Type()] = true
		return
	}
	if c.texts++; strings.Contains(text, ",") {
		c.commas++
	}
	if len(c.guesses) == 0 {
		return
	}
	c.points.Preview(text)
	if c.pointed == "" && c.pointDoubt(text) != nil {
		c.pointed = text
	}
	narrowest := c.guesses[0].kind
	c.guesses = slices.DeleteFunc(c.guesses, func(g guess) bool {
		parsed, err := g.values.Parse(text)
		if connector.IsAmbiguous(err) {
			c.doubt = cmp.Or(c.doubt, err.Error())
		}
		switch g.kind {
		case record.Int:
			return err != nil || code.MatchString(text) || strings.Contains(text, cmp.Or(g.spelling.Decimal, "."))
		case record.Decimal:
			return err != nil || code.MatchString(text)
		case record.Bool:
			return err != nil || !strings.EqualFold(text, parsed.Text())
		case record.Date:
			return err != nil || strings.Contains(text, ":")
		default:
			return err != nil
		}
	})
	if len(c.guesses) == 0 && c.texts > 2 {
		c.misfit = fmt.Sprintf("%s, but for values such as %s", narrowest, format.Quote(text))
	}
}

func (c *column) pointDoubt(text string) error {
	if _, err := c.points.Parse(text); connector.IsAmbiguous(err) {
		return err
	}
	return nil
}

// best returns how to read the column's text when numbers have those marks. Two date formats that fit settle nothing.
func (c *column) best(numbers record.Spelling) (guess, bool) {
	fitting := slices.DeleteFunc(slices.Clone(c.guesses), func(g guess) bool { return g.isNumber() && g.spelling != numbers })
	if c.texts == 0 || len(fitting) == 0 || fitting[0].spelling.Format != "" && len(fitting) > 1 && fitting[1].spelling.Format != "" {
		return guess{kind: record.String}, false
	}
	return fitting[0], true
}

// given returns the type that holds all of the values that have one, and the column's text too.
func (c *column) given() record.Type {
	only := func(kinds ...record.Type) bool {
		return c.texts == 0 && len(slices.DeleteFunc(kinds, func(kind record.Type) bool { return !c.kinds[kind] })) == len(c.kinds)
	}
	switch {
	case c.kinds[record.List] || c.kinds[record.Object]:
		return record.JSON
	case only(record.Int):
		return record.Int
	case only(record.Int, record.Decimal):
		return record.Decimal
	case only(record.Bool):
		return record.Bool
	case only(record.Date):
		return record.Date
	case only(record.Date, record.Timestamp):
		return record.Timestamp
	}
	return record.String
}

// numberMarks returns the marks under which more columns are numbers than under
// any other. A comma in only a few values is as likely to make a list.
func numberMarks(columns []*column) record.Spelling {
	scores := make([]int, len(marks))
	for i, spelling := range marks {
		for _, c := range columns {
			if g, _ := c.best(spelling); g.isNumber() && (c.commas == 0 || 10*c.commas >= c.texts) {
				scores[i]++
			}
		}
	}
	if best := slices.Max(scores); scores[0] < best && scores[1] != scores[2] {
		return marks[slices.Index(scores, best)]
	}
	return marks[0]
}

func (d *draft) newColumn(name string, table format.Tabular) *column {
	c := &column{name: name, guesses: allGuesses(), kinds: map[record.Type]bool{}}
	c.points = new(*c.guesses[plainDecimal].values)
	if delimited, ok := table.(interface{ Delimiter() string }); ok && delimited.Delimiter() == ";" {
		c.points.DoubtPoints()
	}
	if d.format == "json" || d.format == "jsonl" || d.format == "xlsx" {
		// A format that has numbers says which values are.
		c.guesses = slices.DeleteFunc(c.guesses, func(g guess) bool { return g.isNumber() || g.kind == record.Bool })
	}
	return c
}

func (d *draft) observe(ctx context.Context) (columns []*column, table format.Tabular, err error) {
	err = d.readMending(ctx, func(reader *format.Reader) func(record.Record) {
		table, _ = reader.Table()
		columns = nil
		for _, name := range reader.Schema().Names() {
			columns = append(columns, d.newColumn(name, table))
		}
		return func(item record.Record) {
			for i, c := range columns {
				c.observe(item.Values[i])
			}
		}
	})
	return columns, table, err
}

// headerIsData reports whether some name is a value, and none fails to be one of its column's type.
// Years in a row, as a table of statistics has them, are names all the same.
func headerIsData(columns []*column) bool {
	numbers, decimal, typed, years := numberMarks(columns), allGuesses()[plainDecimal], 0, 0
	for i, c := range columns {
		if year, err := strconv.Atoi(c.name); err == nil && year > 1000 && i > 0 && columns[i-1].name == strconv.Itoa(year-1) {
			years++
		}
		name := numberedName.ReplaceAllString(c.name, "")
		g, found := c.best(numbers)
		if !found {
			g = decimal
		}
		if _, err := g.values.Parse(name); err == nil {
			typed++
		} else if found && !generatedName.MatchString(name) {
			return false
		}
	}
	return typed > 0 && years < 2
}

var (
	generatedName = regexp.MustCompile(`^column[0-9]+$`)
	numberedName  = regexp.MustCompile(`_[0-9]+$`)
	wordStart     = regexp.MustCompile(`([a-z])([A-Z])`)
	accent        = regexp.MustCompile(`\pM`)
)

func (d *draft) inferFields(ctx context.Context) error {
	columns, table, err := d.observe(ctx)
	if err == nil && d.format == "csv" && headerIsData(columns) {
		d.headless, d.notes["header"] = true, "the first row looks like data"
		columns, table, err = d.observe(ctx)
	}
	if err != nil || len(columns) > maxFields {
		return err
	}
	numbers, positioned := numberMarks(columns), d.fields
	if numbers != marks[0] {
		d.numbers = &options.Numbers{Decimal: numbers.Decimal, Thousands: numbers.Thousands}
	}
	d.fields = nil
	for i, c := range columns {
		field, hint := c.field(numbers)
		switch field.Name = d.freeName(c.name, i); {
		case d.format == "fixed":
			field.Column = positioned[i].Column
		case d.format == "xml" && c.kinds[record.List]:
			field.Column = c.name + "[]"
		case d.headless:
		case table != nil && (generatedName.MatchString(c.name) || repeated(columns, c.name)):
			field.Column = fmt.Sprint("#", table.Position(i)+1)
		case string(field.Name) != c.name:
			field.Column = c.name
		}
		d.fields, d.hints = append(d.fields, field), append(d.hints, hint)
	}
	if d.format == "csv" && !d.headless && !slices.ContainsFunc(d.fields, func(f options.Field) bool { return f.Type != "" }) {
		d.notes["header"] = "a guess, as every column is text: if the first row is a record, set this to false"
	}
	return nil
}

func repeated(columns []*column, name string) bool {
	base := numberedName.ReplaceAllString(name, "")
	has := func(name string) bool {
		return slices.ContainsFunc(columns, func(c *column) bool { return c.name == name })
	}
	return has(base) && has(base+"_2")
}

func (c *column) field(numbers record.Spelling) (field options.Field, hint string) {
	g, found := c.best(numbers)
	if len(c.kinds) > 0 {
		g = guess{kind: c.given()}
	}
	switch doubt := c.pointDoubt(c.pointed); {
	case g.kind == record.Decimal && numbers == marks[0] && doubt != nil:
		return field, "text for now: " + doubt.Error() + ", and a type"
	case g.kind != record.String:
		return options.Field{Type: options.Type(g.kind.String()), Format: g.spelling.Format}, ""
	case !found && c.doubt != "" && len(c.guesses) > 0:
		return field, "text for now: " + c.doubt + ", and a type"
	case len(c.kinds) > 0:
		return field, "its values have several types"
	case c.texts == 0:
		return field, "always empty"
	}
	return field, c.misfit
}

// freeName returns a name that expressions and databases take without quotes.
func (d *draft) freeName(column string, position int) options.FieldName {
	const longest = 56
	words := wordStart.ReplaceAllString(accent.ReplaceAllString(norm.NFD.String(column), ""), "$1 $2")
	base := strings.Trim(notInName.ReplaceAllString(strings.ToLower(words), "_"), "_")
	if base = cmp.Or(strings.TrimRight(base[:min(len(base), longest)], "_"), format.ColumnName(position)); base[0] <= '9' {
		base = "c" + base
	}
	name := options.FieldName(base)
	for n := 2; slices.ContainsFunc(d.fields, func(f options.Field) bool { return f.Name == name }); n++ {
		name = options.FieldName(fmt.Sprint(base, "_", n))
	}
	return name
}
