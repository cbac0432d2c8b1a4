package guess

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/runner/record"
)

// Format returns the reader for a text that starts with those lines, which are not blank.
func Format(lines []string, extension string) (string, error) {
	isObject := func(line string) bool {
		object, err := record.JSONValue(line)
		return err == nil && strings.HasPrefix(object.Text(), "{")
	}
	delimited := func(splits func([]string, string) bool) bool {
		return slices.ContainsFunc(Delimiters, func(delimiter string) bool { return splits(lines, delimiter) })
	}
	switch first := strings.TrimSpace(lines[0]); {
	case strings.HasPrefix(first, "<"):
		return "xml", nil
	case len(lines) > 1 && isObject(first):
		return "jsonl", nil
	case extension == ".json", strings.HasPrefix(first, "{"), strings.HasPrefix(first, "[{"), first == "[":
		return "json", nil
	case delimited(splitsEvenly):
		return "csv", nil
	case delimited(hasKindsOfLine):
		return "", errors.New("the file has several kinds of line, so a record may be one line or several; " +
			"write a csv reader with layouts and span, or set format to text for a record a line")
	case len(lines) == 1:
		return "", errors.New("the file is one line; if it holds records of one length, " +
			"give its copybook with --copybook, write a fixed reader with recordLength, or else set format to text")
	case len(FixedColumns(lines)) > 1:
		return "fixed", nil
	}
	return "text", nil
}

func splitsEvenly(lines []string, delimiter string) bool {
	counts, most := map[int]int{}, 0
	for _, line := range lines {
		if count := strings.Count(line, delimiter); count > 0 {
			counts[count]++
			most = max(most, counts[count])
		}
	}
	return 3*most > 2*len(lines)
}

// hasKindsOfLine reports whether many lines are delimited, and most begin with a cell that others begin with.
func hasKindsOfLine(lines []string, delimiter string) bool {
	prefixes, delimited := map[string]bool{}, 0
	for _, line := range lines {
		prefix, _, found := strings.Cut(line, delimiter)
		prefixes[prefix] = true
		if found {
			delimited++
		}
	}
	return 3*delimited >= len(lines) && 3*len(prefixes) <= 2*len(lines)
}

// Notes finds the rows at a table's end that are no records, as its rows go by.
type Notes struct {
	// First is where the rows that may be notes begin, and Apart says that a blank row is above it. It is 0 if the last row is a record.
	First int64
	Apart bool

	typed []int
	width int
	// usual says that records follow such a row, so that one at the end tells nothing.
	usual bool
}

// NewNotes takes the first rows below the header.
func NewNotes(sample []Row) *Notes {
	n := &Notes{}
	for _, row := range sample {
		n.width = max(n.width, len(row.Cells))
	}
	for column := range n.width {
		if classOfColumn(sample[:(len(sample)+1)/2], column) > text {
			n.typed = append(n.typed, column)
		}
	}
	return n
}

// Add takes the next row, which has no cells if they could not be told apart. A note is such a
// row, or one without any of the values that the table has, or one that fills a single cell of several.
func (n *Notes) Add(row Row) {
	const several = 3
	valued := slices.ContainsFunc(n.typed, func(column int) bool { return IsValue(row.At(column)) })
	note := row.Cells == nil || !valued && (len(n.typed) > 0 || n.width >= several && Filled(row.Cells) == 1)
	// A closing balance stands apart, with its label where the records have a date or a number.
	labelled := slices.Contains(n.typed, 0) && classOf(row.At(0)) == text
	note = note || labelled && (row.Apart || n.First > 0 && n.Apart)
	switch {
	case !note:
		n.usual, n.First = n.usual || n.First > 0, 0
	case row.Apart && (n.First == 0 || n.usual && !n.Apart), n.First == 0:
		n.First, n.Apart = row.Line, row.Apart
	}
}

// Found reports whether the table ends with rows that are unlike its records.
func (n *Notes) Found() bool { return n.First > 0 && (n.Apart || !n.usual) }

// HeadBytes is how much of a file [Binary] wants to see.
const HeadBytes = 4096

// kinds lists the more particular of two with the same start first.
var kinds = []struct{ start, holds, name, advice string }{
	{"PK\x03\x04", "opendocument.spreadsheet", "an .ods spreadsheet", "save it as .xlsx or CSV"},
	{"PK\x03\x04", "xl/workbook.bin", "an .xlsb workbook", "save it as .xlsx"},
	{"PK\x03\x04", "xl/", Workbook, "read it with the xlsx reader"},
	{"PK\x03\x04", "[Content_Types].xml", Workbook + ", or another Office document", "read a workbook with the xlsx reader"},
	{"PK\x03\x04", "docProps/", Workbook + ", or another Office document", "read a workbook with the xlsx reader"},
	{"PK\x03\x04", "", Archive, "end its name with .zip, or set entries"},
	{"PK\x05\x06", "", "an empty zip archive", "it holds no file"},
	{"PAR1\x15", "", Parquet, "read it with the parquet reader"},
	{"Obj\x01", "avro.", Avro, "read it with the avro reader"},
	{"\xd0\xcf\x11\xe0", "", "an old .xls workbook, or one with a password", "save it as .xlsx without one"},
	{"\x1f\x8b", "", "gzip data", "end its name with .gz"},
	{"\x28\xb5\x2f\xfd", "", "zstd data", "end its name with .zst"},
	{"BZh", "1AY&SY", "bzip2 data", "unpack it first"},
	{"\xfd7zXZ\x00", "", "xz data", "unpack it first"},
	{"7z\xbc\xaf", "", "a 7z archive", "unpack it first"},
	{"%PDF-", "", "a PDF document", "ask for an export as CSV"},
	{"SQLite format 3\x00", "", "an SQLite database", "read it with the sql reader"},
	{"-----BEGIN PGP MESSAGE", "", "a PGP message", "set pgp.decryptWith, or pgp.signedBy if it is only signed"},
	{"-----BEGIN PGP SIGNED MESSAGE", "", "a text with a PGP signature under it", "have it signed with gpg --sign in place of --clearsign"},
}

const (
	// Workbook starts the [KindError.Kind] of a file that the xlsx reader may take.
	Workbook = "an .xlsx workbook"
	// Archive is the kind of any other zip file.
	Archive = "a zip archive"
	// Parquet is the kind of that format's files.
	Parquet = "a Parquet file"
	// Avro is that of a container file.
	Avro = "an Avro file"
)

// KindError names a file that is no text.
type KindError struct{ Kind, advice string }

func (e *KindError) Error() string { return fmt.Sprintf("this is %s; %s", e.Kind, e.advice) }

// Binary names a file by its first bytes, or returns nil if they may be text.
func Binary(head []byte) *KindError {
	for _, kind := range kinds {
		if bytes.HasPrefix(head, []byte(kind.start)) && bytes.Contains(head, []byte(kind.holds)) {
			return &KindError{kind.name, kind.advice}
		}
	}
	return nil
}
