package format

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// totalLabel is what people and spreadsheets write beside a column's sum.
var totalLabel = regexp.MustCompile(`(?i)^((grand )?totals?|sum|summe|gesamt(summe|ergebnis)?|total g[ée]n[ée]ral|totaa?le?|suma|summa|合计|合計|итого) *:?$`)

// nearEnd is how much may follow a row, of blank ones, for it to count as the last.
const nearEnd = 4096

// MayBeLast is a cheap test of whether little follows the row with which the window starts.
func (t *Text) MayBeLast(row string) bool { return len(t.Window())-len(row) < nearEnd }

// CheckTotals refuses a last row that is such a label and numbers, as it would
// double every sum. Blank rows hold only spaces and delimiters.
func (t *Text) CheckTotals(row string, cells []string, delimiter string) error {
	isLast := func() bool { return strings.TrimLeft(t.Window()[len(row):], delimiter+" \r\n\x1a") == "" }
	if !isLast() {
		return nil
	}
	label, numbers := "", 0
	for _, cell := range cells {
		switch cell = strings.TrimSpace(cell); {
		case cell == "":
		case label == "" && numbers == 0 && totalLabel.MatchString(cell):
			label = cell
		case label == "" || strings.ContainsFunc(cell, unicode.IsLetter):
			return nil
		default:
			numbers++
		}
	}
	if numbers == 0 {
		return nil
	}
	if err := t.GrowTo(len(row) + nearEnd); err != nil || !t.Ended() || !isLast() {
		return err
	}
	return fmt.Errorf("the last row, %s, looks like one of totals; set footerLines to 1 to leave it out, or to 0 if it is a record", Quote(label))
}
