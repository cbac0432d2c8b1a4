// Package draft works out the reader that a data file needs, by reading all of it, and prints a job with it.
package draft

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/compile"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/guess"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// draft is a reader's options, found by reading the file again and again until it reads without an error.
type draft struct {
	Choices
	file string
	// entry is the first that is read of an archive, and several says that there are more.
	entry   string
	several bool
	// table, if set, is the job's target.
	table   string
	numbers *options.Numbers
	fields  []options.Field
	// hints comment on the fields, and notes on the other options.
	hints []string
	notes map[string]string
	// columns describe those of a file that has its own types.
	columns []string
	// ignored is what the file holds besides its records.
	ignored []string

	// These describe the last reading.
	records, bad int
	firstBad     string
}

// Job returns the manifest of a job that reads a file, or an error that names the choice which the file leaves open.
// With a table, the job loads that.
func Job(ctx context.Context, file, table string, choices Choices) (string, error) {
	d := &draft{Choices: choices, file: file, table: table, notes: map[string]string{}}
	steps := []func(context.Context) error{d.findEntries, d.findFormat, d.findRecords, d.findFields, d.verify}
	if d.Copybook != "" {
		steps = []func(context.Context) error{d.findEntries, d.followCopybook, d.verify}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return "", explain(runner.At(runner.Location{Source: file}, d.explainEntries(d.explainEBCDIC(err))))
		}
	}
	return d.manifest(), d.checkUsed()
}

// reader gives the format those of the draft's options that it has.
func (d *draft) reader() *v1alpha1.Reader {
	reader, chosen := d.newReader()
	set := func(name string, value reflect.Value) {
		if option := member(chosen, name); option.IsValid() && !value.IsZero() {
			if option.Kind() != reflect.Pointer {
				value = reflect.Indirect(value)
			}
			option.Set(value.Convert(option.Type()))
		}
	}
	set("path", reflect.ValueOf(d.path()))
	set("fields", reflect.ValueOf(d.fields))
	set("numbers", reflect.ValueOf(d.numbers))
	for field, value := range reflect.ValueOf(d.Choices).Fields() {
		set(field.Name, value)
	}
	return reader
}

func orZero[T any](value *T) T { return *cmp.Or(value, new(T)) }

// visitor gets each record with its line. A bad one has an error and no values. It returns false if it has seen enough.
type visitor func(item record.Record, line int64, bad error) bool

// read gives the file's records to the visitor that begin returns.
func read(ctx context.Context, spec *v1alpha1.Reader, begin func(*fileset.Reader) visitor) error {
	reader, err := compile.FileReader(spec, connector.Env{})
	if err == nil {
		err = reader.Open(ctx, nil)
	}
	if err != nil {
		return err
	}
	defer func() { _ = reader.Close() }()
	for visit := begin(reader); ctx.Err() == nil; {
		item, err := reader.Read(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !runner.IsBadItem(err) {
			return err
		}
		if !visit(item, reader.Location().Line, err) {
			return nil
		}
	}
	return ctx.Err()
}

// readAdjusting reads with the draft's options. If an error shows for certain which option is needed, it sets that and reads again.
func (d *draft) readAdjusting(ctx context.Context, begin func(*fileset.Reader) visitor) error {
	for {
		if err := read(ctx, d.reader(), begin); err == nil || !d.adjust(err) {
			return err
		}
	}
}

func (d *draft) adjust(err error) bool {
	if title, ok := errors.AsType[*guess.TitleError](err); ok && title.Sure && d.maySet(d.SkipLines, "skipLines") {
		d.SkipLines, d.notes["skipLines"] = new(int32(title.Line-1)), fmt.Sprintf("the table starts on line %d", title.Line)
		return true
	}
	if data, ok := errors.AsType[*guess.NoHeaderError](err); ok && data.Sure {
		d.Header, d.notes["header"] = new(false), "the first row looks like data"
		return true
	}
	if totals, ok := errors.AsType[*guess.TotalsError](err); ok && totals.Sure && d.maySet(d.FooterLines, "footerLines") {
		d.FooterLines, d.notes["footerLines"] = new(int32(totals.FooterLines)), "a row of totals, such as "+totals.Sum+", and what follows it"
		return true
	}
	// The reader samples fewer rows than were read here, and may miss the one that shows the decimal mark.
	if doubt, ok := errors.AsType[*record.AmbiguousError](err); ok && doubt.Option == "numbers" && d.numbers == nil {
		d.numbers = &options.Numbers{Decimal: ".", Thousands: ","}
		d.notes["numbers"] = "later rows show that the point in " + excerpt.Quote(doubt.Text) + " marks decimals"
		return true
	}
	return false
}

// maySet holds unless the user has set the option. Those that the draft has set have a note.
func (d *draft) maySet(option *int32, name string) bool { return option == nil || d.notes[name] != "" }

// verify reads the file with the options as they will be printed, and counts its records.
func (d *draft) verify(ctx context.Context) error {
	err := d.readAdjusting(ctx, func(*fileset.Reader) visitor {
		d.records, d.bad, d.firstBad = 0, 0, ""
		return func(_ record.Record, line int64, bad error) bool {
			if bad == nil {
				d.records++
			} else {
				d.bad, d.firstBad = d.bad+1, cmp.Or(d.firstBad, fmt.Sprintf("on line %d: %v", line, bad))
			}
			return true
		}
	})
	if err == nil && d.bad > d.records {
		return fmt.Errorf("%d of %d records would be bad, so the file is not laid out as it seemed; the first is %s",
			d.bad, d.bad+d.records, d.firstBad)
	}
	return err
}

// explain adds how to give this command an option that a reader's message names.
func explain(err error) error {
	if _, ok := errors.AsType[*textfile.EncodingError](err); ok || strings.Contains(err.Error(), "set encoding") {
		return fmt.Errorf("%w\nName the character set with --encoding", err)
	}
	if strings.Contains(err.Error(), "set ") {
		return fmt.Errorf("%w\nGive your choice as --set OPTION=VALUE", err)
	}
	return err
}
