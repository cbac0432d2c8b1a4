package xlsx

import (
	"archive/zip"
	"bufio"
	stdxml "encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tranche-dev/tranche/internal/file/output"
)

const (
	mainSpace    = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	linkSpace    = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	contentTypes = "application/vnd.openxmlformats-officedocument.spreadsheetml."

	// rowsStart begins what is staged of a sheet. All that comes before it depends on the rows.
	rowsStart = "<sheetData>"
)

type stagedSheet struct {
	output.Piece
	name   string
	frozen bool
}

func (s stagedSheet) write(to io.Writer, staged io.Reader) error {
	rows := bufio.NewReader(staged)
	if first, _ := rows.Peek(len(rowsStart)); string(first) == rowsStart { // A sheet that was begun in format 1 has its own start.
		if _, err := io.WriteString(to, s.start()); err != nil {
			return err
		}
	}
	_, err := rows.WriteTo(to)
	return err
}

func (s stagedSheet) start() string {
	const margin, narrowest = 2, 9
	var start strings.Builder
	start.WriteString(stdxml.Header + `<worksheet xmlns="` + mainSpace + `">`)
	if s.frozen {
		start.WriteString(`<sheetViews><sheetView workbookViewId="0">` +
			`<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`)
	}
	if len(s.Widths) > 0 {
		start.WriteString("<cols>")
		for i, width := range s.Widths {
			fmt.Fprintf(&start, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, max(int(width)+margin, narrowest))
		}
		start.WriteString("</cols>")
	}
	return start.String()
}

type link struct{ kind, target string }

func links(all ...link) string {
	var text strings.Builder
	for i, l := range all {
		fmt.Fprintf(&text, `<Relationship Id="rId%d" Type="%s/%s" Target="%s"/>`, i+1, linkSpace, l.kind, l.target)
	}
	return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">` + text.String() + "</Relationships>"
}

func sheetPart(index int) string { return fmt.Sprintf("worksheets/sheet%d.xml", index+1) }

// frameParts returns the names and texts of the few parts that make a workbook of sheets.
func frameParts(sheets []stagedSheet, codes []string) [][2]string {
	var types, names strings.Builder
	var parts []link
	for i, sheet := range sheets {
		fmt.Fprintf(&types, `<Override PartName="/xl/%s" ContentType="%sworksheet+xml"/>`, sheetPart(i), contentTypes)
		fmt.Fprintf(&names, `<sheet name="%s" sheetId="%d" r:id="rId%[2]d"/>`, escaped(sheet.name), i+1)
		parts = append(parts, link{"worksheet", sheetPart(i)})
	}
	return [][2]string{
		{"[Content_Types].xml", `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` +
			`<Override PartName="/xl/workbook.xml" ContentType="` + contentTypes + `sheet.main+xml"/>` +
			`<Override PartName="/xl/styles.xml" ContentType="` + contentTypes + `styles+xml"/>` + types.String() + `</Types>`},
		{"_rels/.rels", links(link{"officeDocument", "xl/workbook.xml"})},
		{"xl/workbook.xml", fmt.Sprintf(`<workbook xmlns="%s" xmlns:r="%s"><bookViews><workbookView/></bookViews><sheets>%s</sheets></workbook>`,
			mainSpace, linkSpace, &names)},
		{"xl/_rels/workbook.xml.rels", links(append(parts, link{"styles", "styles.xml"})...)},
		{"xl/styles.xml", stylesPart(codes)},
	}
}

// pack zips a workbook. It holds no time, so equal rows give equal bytes.
func pack(to io.Writer, sheets []stagedSheet, codes []string) error {
	archive := zip.NewWriter(to)
	create := func(name string) (io.Writer, error) {
		return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)})
	}
	for _, part := range frameParts(sheets, codes) {
		file, err := create(part[0])
		if err == nil {
			_, err = io.WriteString(file, stdxml.Header+part[1])
		}
		if err != nil {
			return err
		}
	}
	for i, sheet := range sheets {
		file, err := create("xl/" + sheetPart(i))
		if err == nil {
			err = sheet.Read(func(staged io.Reader) error { return sheet.write(file, staged) })
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}
