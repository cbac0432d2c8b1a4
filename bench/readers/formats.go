package main

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// format is a reader, and how to write a file for it.
type format struct {
	name string
	// target is in MB a second of CPU time, or zero.
	target float64
	// reader is its YAML, up to the path.
	reader func(shape) string
	start  func(shape) string
	// A record is its id, the text of each cell, and a close.
	id             string
	cell           func(f field, value string) string
	close, between string
	end            string
}

var formats = []format{
	{name: "csv", reader: declaring("csv: {"), start: header, id: "%d", cell: csvCell, close: "\n"},
	{name: "csv.gz", reader: declaring("csv: {"), start: header, id: "%d", cell: csvCell, close: "\n"},
	{name: "fixed", reader: fixedReader, start: always(""), id: "%9d", cell: fixedCell, close: "\n"},
	{name: "text", reader: always("text: {skipLines: 1"), start: header, id: "%d", cell: textCell, close: "\n"},
	{name: "json", target: 150, reader: declaring("json: {"), start: always("["), id: `{"id":%d`, cell: jsonCell, close: "}", between: ",", end: "]"},
	{name: "jsonl", target: 150, reader: declaring("jsonl: {"), start: always(""), id: `{"id":%d`, cell: jsonCell, close: "}\n"},
	{
		name: "xml", target: 60, reader: declaring("xml: {element: r, "),
		start: always("<all>"), id: `<r id="%d">`, cell: xmlCell, close: "</r>\n", end: "</all>",
	},
}

func always(text string) func(shape) string { return func(shape) string { return text } }

func (s shape) join(text func(field) string) string {
	var all strings.Builder
	for _, f := range s.fields {
		all.WriteString(text(f))
	}
	return all.String()
}

func declaring(reader string) func(shape) string {
	return func(s shape) string {
		return reader + "fields: [{name: id, type: int}" + s.join(func(f field) string { return ", {name: " + f.name + ", type: " + f.kind + "}" }) + "]"
	}
}

func fixedReader(s shape) string {
	end := 9
	return "fixed: {fields: [{name: id, type: int, column: 1-9}" + s.join(func(f field) string {
		end += f.width()
		return fmt.Sprintf(", {name: %s, type: %s, column: %d-%d}", f.name, f.kind, end-f.width()+1, end)
	}) + "]"
}

func (f field) width() (widest int) {
	for _, value := range f.values {
		widest = max(widest, utf8.RuneCountInString(value))
	}
	return widest
}

func header(s shape) string {
	return "id" + s.join(func(f field) string { return "," + f.name }) + "\n"
}

func csvCell(_ field, value string) string {
	if strings.ContainsAny(value, ",\"\n") {
		value = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
	}
	return "," + value
}

func oneLine(value string) string            { return strings.ReplaceAll(value, "\n", " ") }
func fixedCell(f field, value string) string { return fmt.Sprintf("%-*s", f.width(), oneLine(value)) }
func textCell(_ field, value string) string  { return " " + oneLine(value) }

func jsonCell(f field, value string) string {
	switch {
	case value == "":
		value = "null"
	case slices.Contains([]string{"string", "date", "timestamp"}, f.kind):
		value = strconv.Quote(value) // Go escapes these values as JSON does.
	}
	return `,"` + f.name + `":` + value
}

var xmlEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func xmlCell(f field, value string) string {
	if value == "" {
		return ""
	}
	return "<" + f.name + ">" + xmlEscapes.Replace(value) + "</" + f.name + ">"
}

// write makes a file of that size before compression, and returns the number of its records.
func (f format) write(path string, s shape, megabytes int) (records int, err error) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // made-up data
	var rests [1000]string
	for i := range rests {
		rests[i] = s.join(func(of field) string { return f.cell(of, of.values[random.IntN(len(of.values))]) }) + f.close
	}
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	var to io.WriteCloser = file
	if strings.HasSuffix(path, ".gz") {
		to, _ = gzip.NewWriterLevel(file, gzip.BestSpeed) // The level is valid.
		defer file.Close()
	}
	text, record := bufio.NewWriterSize(to, 1<<20), "%s"+f.id+"%s"
	for size, before := 0, f.start(s); size < megabytes*1_000_000 && err == nil; before = f.between {
		var n int
		n, err = fmt.Fprintf(text, record, before, records, rests[random.IntN(len(rests))])
		size, records = size+n, records+1
	}
	_, _ = text.WriteString(f.end) // Flush reports errors.
	return records, errors.Join(text.Flush(), to.Close())
}
