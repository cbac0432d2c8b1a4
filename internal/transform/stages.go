package transform

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/spill"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// stages take in the inputs, and then hand on the bad records and the items, always in the same order. The bad
// records come first, so that a step with too many fails before it has written, while its input can still be mended.
type stages struct {
	*workspace
	Options
	right  *side
	all    []stage
	groups *sortedGroups
	schema *record.Schema

	bad       *spill.Spool
	stored    []byte
	badIsRead bool

	// Progress goes by passes over the records: pass of the passes are done.
	show         func(runner.Progress)
	shown        time.Time
	pass, passes int64
	records      int64
}

// A bad record is stored as its error, its text, its JSON and its header.
var badSchema = record.NewSchema(make([]record.Field, 4)...)

func newStages(ctx context.Context, opts Options, show func(runner.Progress)) *stages {
	s := &stages{workspace: newWorkspace(ctx, opts.Memory), Options: opts, bad: spill.NewSpool(opts.Memory / 16), show: show}
	for _, isPass := range []bool{opts.Distinct != nil, opts.Join != nil, opts.Join != nil, opts.GroupBy != nil, opts.Sort != nil} {
		if isPass {
			s.passes++
		}
	}
	return s
}

// report shows how far the current pass has come.
func (s *stages) report(records, done, total int64) {
	const scale, every = 1000, 100 * time.Millisecond
	if time.Since(s.shown) < every {
		return
	}
	s.shown = time.Now()
	progress := runner.Progress{Sorting: s.records + records}
	if total > 0 {
		progress.Done, progress.Total = min(s.pass, s.passes-1)*scale+done*scale/total, s.passes*scale
	}
	s.show(progress)
}

func (s *stages) load(ctx context.Context, in *input, take func(row, error) error) (fingerprint, error) {
	seen, err := in.load(ctx, s.codec, take, func() {
		var done, total int64
		if in.meter != nil {
			done, total = in.meter.Progress()
		}
		s.report(in.read, done, total)
	})
	s.pass, s.records = s.pass+1, s.records+in.read
	return seen, err
}

// loadRight takes in a join's open reader.
func (s *stages) loadRight(ctx context.Context, in *input) (fingerprint, error) {
	in.assume(s.Join.Keys...)
	columns, err := joinColumns(s.Join.Keys, in.schema, "the join's reader")
	if err != nil {
		return fingerprint{}, invalid("join", err)
	}
	s.right = s.newSide(in.schema, columns, in.Unordered)
	return s.load(ctx, in, func(r row, bad error) error {
		if bad != nil {
			return s.reject(r, bad)
		}
		return s.right.add(ctx, r)
	})
}

// loadLeft takes in the step's open reader.
func (s *stages) loadLeft(ctx context.Context, in *input) (fingerprint, error) {
	return s.load(ctx, in, func(r row, bad error) error {
		switch {
		case bad == nil:
			return s.all[0].add(ctx, r)
		case s.groups != nil:
			return s.groups.addReading(ctx, r, bad)
		}
		return s.reject(r, bad)
	})
}

// build makes the stages. Only the first can be unordered, as each hands on its rows in a fixed order.
func (s *stages) build(in, right *input) error {
	in.assume(s.keysOfInput()...)
	s.schema = in.schema
	unordered := func() bool { return in.Unordered && len(s.all) == 0 }
	if s.Distinct != nil {
		columns, err := columnsOf(s.schema, s.Distinct.Keys)
		if err != nil {
			return invalid("distinct: keys", err)
		}
		s.all = append(s.all, &distinct{sorted: s.newSorted(s.schema, columns, unordered()), keepsLast: s.Distinct.Keep == options.KeepLast})
	}
	if s.Join != nil {
		joined, err := Joined(*s.Join, s.schema, right.schema)
		if err != nil {
			return invalid("join", err)
		}
		if right.Reader.Schema().Len() == 0 { // Any field may be asked of its records, as there are none.
			joined, _ = joined.With(record.Field{Name: string(s.Join.Into), Type: record.Object})
		}
		columns, _ := columnsOf(s.schema, s.Join.Keys) // Joined has found them.
		s.all = append(s.all, newJoin(*s.Join, s.newSide(s.schema, columns, unordered()), s.right, joined))
		s.schema, s.Schemas = joined, append(s.Schemas, right.schema)
	}
	if s.GroupBy != nil {
		fieldless := in.Reader.Schema().Len() == 0 && (s.Join == nil || s.Join.Kind != options.FullJoin)
		grouping, err := newGrouping(*s.GroupBy, s.schema, fieldless, s.Compile, sortedLimit)
		if err != nil {
			return err
		}
		s.groups = s.newSortedGroups(grouping, unordered())
		s.all, s.schema, s.Schemas = append(s.all, s.groups), grouping.groups, append(s.Schemas, s.schema)
	}
	if s.Sort != nil {
		columns, err := sortColumns(s.Sort, s.schema)
		if err != nil {
			return invalid("sort", err)
		}
		s.all = append(s.all, s.newSorted(s.schema, columns, unordered()))
	}
	return nil
}

// keysOfInput names the fields that the stages ask of the step's reader.
func (o Options) keysOfInput() []options.FieldName {
	var names []options.FieldName
	if o.Distinct != nil {
		names = append(names, o.Distinct.Keys...)
	}
	if o.GroupBy != nil {
		names = append(names, o.GroupBy.Keys...)
	} else {
		names = append(names, SortFields(o.Sort)...)
	}
	if o.Join == nil {
		return names
	}
	ofMatch := func(name options.FieldName) bool { return strings.HasPrefix(string(name)+".", string(o.Join.Into)+".") }
	return append(slices.DeleteFunc(names, ofMatch), o.Join.Keys...)
}

func (s *stages) reject(r row, bad error) error {
	item := failure.ItemOf(bad)
	r.Origin = cmp.Or(runner.LocationOf(bad), r.Origin)
	r.Values = mapping.Each([]string{messageOf(bad), item.Text, string(item.Record), item.Header}, record.StringValue)
	s.stored = s.appendRow(s.stored[:0], r)
	return s.bad.Add(s.stored)
}

// finish passes the rows from stage to stage, up to the last.
func (s *stages) finish(ctx context.Context) error {
	for {
		if err := s.all[0].seal(ctx); err != nil {
			return err
		}
		if len(s.all) == 1 && (s.groups == nil || !s.groups.faulty) {
			s.bad.Rewind()
			return nil
		}
		if len(s.all) == 1 { // One more pass brings out the bad groups.
			s.all, s.groups = append(s.all, s.newSorted(s.schema, nil, false)), nil
		} else if s.all[0] == stage(s.groups) {
			s.groups = nil
		}
		if err := s.pour(ctx, s.all[0], s.all[1]); err != nil {
			return err
		}
		s.all[0].close()
		s.all, s.pass = s.all[1:], s.pass+1
	}
}

func (s *stages) pour(ctx context.Context, from, to stage) error {
	for count := 0; ; count++ {
		r, err := from.next(ctx)
		switch {
		case err == nil:
			err = to.add(ctx, r)
		case err == io.EOF: //nolint:errorlint // A wrapped EOF is a file that was cut short.
			return nil
		case runner.IsBadItem(err):
			err = s.reject(r, err)
		}
		if err != nil {
			return err
		}
		if count%1024 == 0 {
			done, total := from.progress()
			s.report(0, done, total)
		}
	}
}

// next returns an item, a bad item's error with its origin and digest, or io.EOF.
func (s *stages) next(ctx context.Context) (row, error) {
	if s.badIsRead {
		return s.all[0].next(ctx)
	}
	stored, err := s.bad.Next()
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a file that was cut short.
		s.badIsRead = true
		return s.next(ctx)
	} else if err != nil {
		return row{}, err
	}
	r := s.row(stored, badSchema)
	item := failure.ItemError{Index: -1, Text: r.Values[1].Text(), Header: r.Values[3].Text()}
	if json := r.Values[2].Bytes(); len(json) > 0 {
		item.Record = json
	}
	return r, failure.BadItem(errors.New(r.Values[0].Text()), item)
}

func (s *stages) close() {
	for _, stage := range s.all {
		stage.close()
	}
	if s.right != nil {
		s.right.close()
	}
	s.bad.Clear()
}
