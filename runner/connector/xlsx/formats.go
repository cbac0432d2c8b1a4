package xlsx

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/runner/connector/xml"
)

// These are positions in the styles part. Staged rows hold them, so they never change.
const (
	dateStyle = iota + 1
	timestampStyle
	headerStyle
	// wholeStyle is followed by one for each number of decimals.
	wholeStyle
	firstOwnStyle = wholeStyle + shownDigits + 1
)

var (
	literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\[\]]+\]`)
	// These match a section of a format without its literals. A spreadsheet calls a file with any other damaged.
	numberSection = regexp.MustCompile(`^(?i:general|e[+-]|[-+0-9#?.,%/():@ $\p{Sc}])*$`)
	dateSection   = regexp.MustCompile(`^(?i:am/pm|a/p|s\.0{1,3}|[-+ymdhs.,/():@ ])*$`)
)

func checkFormat(code string) error {
	sections := strings.Split(literals.ReplaceAllString(code, ""), ";")
	wrong := slices.ContainsFunc(sections, func(section string) bool {
		return !numberSection.MatchString(section) && !dateSection.MatchString(section)
	})
	if wrong || len(sections) > 4 || strings.ContainsFunc(code, xml.IsForbidden) || !strings.ContainsAny(sections[0], "0#?yYmMdDhHsS") {
		return fmt.Errorf(`%q is no format of a spreadsheet; write one such as #,##0.00 or dd.mm.yyyy, with any words in double quotes`, code)
	}
	return nil
}

func isDated(code string) bool {
	s := styleOf(code)
	return s.day || s.clock || s.elapsed
}

// stylesPart returns the fixed styles, and then one for each of the workbook's own formats.
func stylesPart(own []string) string {
	codes := []string{dateStyle: `yyyy\-mm\-dd`, timestampStyle: `yyyy\-mm\-dd\ hh:mm:ss`, wholeStyle: "0"}
	for scale := 1; scale <= shownDigits; scale++ {
		codes = append(codes, "#,##0."+strings.Repeat("0", scale))
	}
	codes = append(codes, own...)
	const firstFreeID = 164
	var formats, cells []string
	for style, code := range codes {
		id, font := 0, 0
		if code != "" {
			id = firstFreeID + len(formats)
			formats = append(formats, fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, id, escaped(code)))
		} else if style == headerStyle {
			font = 1
		}
		cells = append(cells,
			fmt.Sprintf(`<xf numFmtId="%d" fontId="%d" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>`, id, font))
	}
	return `<styleSheet xmlns="` + mainSpace + `">` +
		fmt.Sprintf(`<numFmts count="%d">%s</numFmts>`, len(formats), strings.Join(formats, "")) +
		`<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>` +
		fmt.Sprintf(`<cellXfs count="%d">%s</cellXfs>`, len(cells), strings.Join(cells, "")) +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`
}

// escaped is for options that have been checked for what XML cannot hold.
func escaped(option string) []byte {
	text, _ := xml.AppendText(nil, option)
	return text
}
