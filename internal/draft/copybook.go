package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/copybook"
	"github.com/tranche-dev/tranche/internal/file/charset"
	"github.com/tranche-dev/tranche/internal/file/digits"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/fixed"
)

func readCopybook(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer func() { _ = file.Close() }()
	source, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(encoding.Nop.NewDecoder())), copybook.MaxBytes+1))
	return string(source), err
}

// followCopybook takes the fields from a copybook, and finds whether the records have line ends.
func (d *draft) followCopybook(ctx context.Context) error {
	if d.Format = cmp.Or(d.Format, "fixed"); d.Format != "fixed" {
		return fmt.Errorf("a copybook describes the format fixed, not %s", d.Format)
	}
	encoder, err := charset.NewEncoder(d.Encoding)
	if err != nil {
		return err
	}
	o := copybook.Options{EBCDIC: encoder.IsEBCDIC(), Compiler: d.Compiler, Floats: d.Floats}
	o.Views = strings.FieldsFunc(d.Views, func(c rune) bool { return c == ',' || c == ' ' })
	source, err := readCopybook(d.Copybook)
	var described copybook.Record
	if err == nil {
		described, err = copybook.Parse(source, o)
	}
	if err != nil {
		return runner.At(runner.Location{Source: d.Copybook}, err)
	}
	for i, field := range described.Fields {
		field.Name = d.freeName(string(field.Name), i)
		d.fields, d.hints = append(d.fields, field), append(d.hints, described.Pictures[i])
	}
	if len(described.Unread) > 0 {
		d.ignored = append(d.ignored, "the views "+strings.Join(described.Unread, ", "))
	}
	if d.RecordLength != nil {
		return nil
	}
	if d.hasLines(ctx, described.Length) {
		d.Unit = string(options.Bytes)
	} else {
		d.RecordLength = new(int32(described.Length))
	}
	_, err = fixed.Schema(*d.reader().Fixed)
	return err
}

// hasLines reports whether the file is text in lines, which may have lost the spaces at their ends.
func (d *draft) hasLines(ctx context.Context, length int) bool {
	if slices.ContainsFunc(d.fields, func(field options.Field) bool { return !digits.Format{Digits: field.Digits}.IsText() }) {
		return false
	}
	lines, _, err := d.firstLines(ctx)
	unfit := func(line string) bool {
		return len([]rune(strings.TrimRight(line, " "))) > length || strings.ContainsFunc(line, func(c rune) bool { return c < ' ' })
	}
	return err == nil && !slices.ContainsFunc(lines, unfit) && (len(lines) > 1 || len(lines[0]) < length)
}

// explainEBCDIC names the likely encoding of a file that comes with a copybook.
func (d *draft) explainEBCDIC(err error) error {
	if _, ok := errors.AsType[*textfile.EncodingError](err); ok && d.Copybook != "" && d.Encoding == "" {
		return fmt.Errorf("%w; a mainframe's is EBCDIC, such as ibm037, ibm1047 or ibm1140", err)
	}
	return err
}
