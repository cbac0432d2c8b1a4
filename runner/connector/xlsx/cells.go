package xlsx

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/runner/connector/xml"
	"github.com/tranche-dev/tranche/runner/record"
)

const (
	maxCellLength = 32767
	// widestText is where a column stops growing for text, which unlike a number still shows in part.
	widestText = 60
)

// encoder spells rows, and notes how wide their cells show.
type encoder struct {
	formats []cellFormat
	// widths are the most that the rows since the last call of widen have needed.
	widths []byte
}

// cellFormat is a column's own format, if its style is set.
type cellFormat struct {
	style int
	code  string
	dated bool
}

func newEncoder(schema *record.Schema, formats []options.CellFormat, codes []string) (*encoder, error) {
	e := &encoder{formats: make([]cellFormat, schema.Len()), widths: make([]byte, schema.Len())}
	for i, format := range formats {
		slot, err := schema.Find(string(format.Name))
		if err != nil {
			return nil, fmt.Errorf("formats[%d]: %w", i, err)
		}
		e.formats[slot] = cellFormat{firstOwnStyle + slices.Index(codes, format.Format), format.Format, isDated(format.Format)}
		if kind := schema.Fields()[slot].Type; kind != record.Dynamic && !e.formats[slot].suits(kind) {
			return nil, fmt.Errorf("formats[%d]: %q is no format for the %s field %q; change the format, or the field's type",
				i, format.Format, kind, format.Name)
		}
	}
	return e, nil
}

func (f cellFormat) suits(kind record.Type) bool {
	if f.dated {
		return kind == record.Date || kind == record.Timestamp
	}
	return f.style > 0 && (kind == record.Int || kind == record.Decimal || kind == record.Float)
}

func (e *encoder) widen(widths []byte) {
	for i, width := range e.widths {
		widths[i] = max(widths[i], width)
	}
	clear(e.widths)
}

func (e *encoder) appendRow(to []byte, row record.Record, bold bool) (_ []byte, err error) {
	to = append(to, "<row>"...)
	for i, value := range row.Values {
		var format cellFormat
		if i < len(e.formats) { // A footer may be longer.
			format = e.formats[i]
		}
		var width int
		to, width, err = appendCell(to, value, format, bold)
		if err != nil {
			return nil, fmt.Errorf("field %q: %w", row.Schema.Fields()[i].Name, err)
		}
		if i < len(e.widths) {
			e.widths[i] = max(e.widths[i], byte(min(width, 250)))
		}
	}
	return append(to, "</row>\n"...), nil
}

func appendStart(to []byte, style int) []byte {
	if style == 0 {
		return append(to, "<c"...)
	}
	return append(strconv.AppendInt(append(to, `<c s="`...), int64(style), 10), '"')
}

func appendValue(to []byte, value string) []byte {
	return append(append(append(to, "><v>"...), value...), "</v></c>"...)
}

// appendCell writes as text whatever a spreadsheet would change: a number of
// many digits, an early date, or a timestamp with a zone or finer than milliseconds.
func appendCell(to []byte, value record.Value, format cellFormat, bold bool) (_ []byte, width int, _ error) {
	text := value.Text()
	switch kind := value.Type(); kind {
	case record.Null:
		return append(to, "<c/>"...), 0, nil
	case record.Bool:
		return appendValue(append(to, `<c t="b"`...), strconv.FormatInt(value.Int(), 10)), len("FALSE"), nil
	case record.Int, record.Decimal, record.Float:
		if isExact(value, text) {
			style, width := numberStyle(value, text, format)
			return appendValue(appendStart(to, style), text), width, nil
		}
	case record.Date, record.Timestamp:
		serial := float64(value.Time().UnixMilli()-epoch1900*dayMillis) / dayMillis
		if serial >= leapSerial+1 && serial < lastSerial+1 && !value.HasZone() && value.Time().Nanosecond()%int(time.Millisecond) == 0 {
			style, width := momentStyle(kind, format)
			return appendValue(appendStart(to, style), strconv.FormatFloat(serial, 'f', -1, 64)), width, nil
		}
	default:
	}
	if len(text) > maxCellLength && len(utf16.Encode([]rune(text))) > maxCellLength {
		return nil, 0, fmt.Errorf("%s is longer than the %d characters that a cell holds", excerpt.Quote(text), maxCellLength)
	}
	style := 0
	if bold {
		style = headerStyle
	}
	to = append(appendStart(to, style), ` t="inlineStr"><is><t xml:space="preserve">`...)
	to, err := xml.AppendText(to, escape(text))
	return append(to, "</t></is></c>"...), textWidth(text), err
}

func isExact(number record.Value, text string) bool {
	if number.Type() == record.Float {
		return !math.IsInf(number.Float(), 0) && !math.IsNaN(number.Float())
	}
	return len(strings.Trim(strings.Replace(text, ".", "", 1), "-0")) <= shownDigits && len(text) < 100
}

// numberStyle shows every digit of a decimal, and those of an int without grouping, as it may be a key or a year.
func numberStyle(number record.Value, text string, format cellFormat) (style, width int) {
	kind, scale := number.Type(), number.Decimal().Scale()
	whole, _, _ := strings.Cut(text, ".")
	switch {
	case format.suits(kind):
		return format.style, len(whole)*4/3 + numberExtra(format.code)
	case kind == record.Float || scale > shownDigits:
		return 0, len(text)
	case scale == 0:
		return wholeStyle, len(text)
	}
	return wholeStyle + scale, len(text) + (len(whole)-1)/3
}

// numberExtra is at least what a format adds to the grouped digits before the point.
func numberExtra(code string) (extra int) {
	for section := range strings.SplitSeq(code, ";") {
		extra = max(extra, utf8.RuneCountInString(section)-strings.Count(section, "#,##0")*len("#,##0")+2*strings.Count(section, "%"))
	}
	return extra
}

func momentStyle(kind record.Type, format cellFormat) (style, width int) {
	switch {
	case format.suits(kind): // Names of months and days are longer than their codes.
		code := strings.ToLower(format.code)
		return format.style, len(code) + 2 + 5*(strings.Count(code, "mmmm")+strings.Count(code, "dddd"))
	case kind == record.Date:
		return dateStyle, len(time.DateOnly)
	}
	return timestampStyle, len(time.DateTime)
}

// textWidth counts in digits, of which capitals take a little more and the characters of East Asia two.
func textWidth(text string) int {
	const firstWide = 0x2e80
	quarters := 0
	for _, c := range text {
		switch {
		case quarters >= 4*widestText:
			return widestText
		case c >= firstWide:
			quarters += 8
		case c >= 'A' && c <= 'Z':
			quarters += 5
		default:
			quarters += 4
		}
	}
	return (quarters + 3) / 4
}

// needsCode matches what XML cannot hold, and text that could pass for the code of such a character.
var needsCode = regexp.MustCompile(`_x[0-9A-Fa-f]{4}|[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]`)

func escape(text string) string {
	if !strings.Contains(text, "_x") && !strings.ContainsFunc(text, xml.IsForbidden) {
		return text
	}
	return needsCode.ReplaceAllStringFunc(text, func(match string) string {
		runes := []rune(match)
		return fmt.Sprintf("_x%04X_%s", runes[0], string(runes[1:]))
	})
}
