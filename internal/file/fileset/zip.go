package fileset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tranche-dev/tranche/internal/file/envelope"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/storage"
)

// zipFile reads the entries of an archive one after the other, as the files of a pattern are read.
type zipFile struct {
	ctx    context.Context //nolint:containedctx // Next has no other.
	format *enveloped
	parcel *parcel
	// size is that of all the entries.
	size int64

	// index is the current entry's place. Those before it have the sum before, and the size passed.
	index  int
	before uint64
	passed int64
	held   *envelope.Held
	entry  File
	// begun says that one of its records has been consumed.
	begun, ended bool

	columns []string
	memory  map[string]string
	schema  *record.Schema
}

// zipPlace is a [Position.Where] in an archive. Within is the format's, and is empty at the start of an entry.
type zipPlace struct {
	Entry  *int            `json:"zipEntry"`
	Before uint64          `json:"before,omitempty"`
	Within json.RawMessage `json:"within,omitempty"`
}

func zipPlaceOf(at Position) (place zipPlace, ok bool) {
	return place, json.Unmarshal(at.Where, &place) == nil && place.Entry != nil && *place.Entry >= 0
}

func inEntry(index int, before uint64, at Position) Position {
	where := fmt.Appendf(nil, `{"zipEntry":%d,"before":%d`, index, before)
	if at.Where != nil {
		where = append(append(where, `,"within":`...), at.Where...)
	}
	at.Where = append(where, '}') //nolint:gocritic // It is the new one.
	return at
}

// An archive's [Prefix] is that of one entry. Its length also holds the entry's place, and its sum that of the entries before.
const entryShift = 48

func entryPrefix(index int, before uint64, within Prefix) Prefix {
	if within.Length == 0 {
		within.Sum = 0
	}
	return Prefix{int64(index)<<entryShift | within.Length, before ^ within.Sum}
}

func withinEntry(all Prefix, before uint64) Prefix {
	return Prefix{all.Length & (1<<entryShift - 1), all.Sum ^ before}
}

func (e *enveloped) openZip(ctx context.Context, p *parcel) (File, error) {
	f := &zipFile{ctx: ctx, format: e, parcel: p}
	for _, entry := range p.archive.Entries {
		f.size += entry.Size()
	}
	if err := f.openEntry(0); err != nil {
		return nil, errors.Join(err, p.close())
	}
	return f, nil
}

// openEntry goes forward to an entry. If that fails, the current one stays open.
func (f *zipFile) openEntry(index int) error {
	entries := f.parcel.archive.Entries
	held, err := f.format.openEntry(f.ctx, f.parcel, entries[index], f.parcel.budget)
	if err != nil {
		return err
	}
	entry, err := f.format.Format.Open(f.ctx, held, held.File.Name)
	if err != nil {
		held.Close()
		return runner.At(runner.Location{Source: held.File.Name}, err)
	}
	_ = f.closeEntry() // It was only read.
	for ; f.index < index; f.index++ {
		f.before, f.passed = entries[f.index].AddTo(f.before), f.passed+entries[f.index].Size()
	}
	f.held, f.entry, f.begun, f.ended = held, entry, false, false
	return nil
}

func (f *zipFile) closeEntry() error {
	if f.entry == nil {
		return nil
	}
	defer f.held.Close()
	return f.entry.Close()
}

func (f *zipFile) Close() error           { return errors.Join(f.closeEntry(), f.parcel.close()) }
func (f *zipFile) Stat() storage.File     { return f.parcel.file }
func (f *zipFile) Schema() *record.Schema { return f.schema }
func (f *zipFile) entryName() string      { return f.held.File.Name }
func (f *zipFile) atLast() bool           { return f.index == len(f.parcel.archive.Entries)-1 }

// find returns the entry that a position is in, or [ErrChanged] unless those before it are as they were.
func (f *zipFile) find(at Position) (index int, within Position, _ error) {
	entries := f.parcel.archive.Entries
	place, ok := zipPlaceOf(at)
	if !ok || *place.Entry >= len(entries) || envelope.Sum(entries[:*place.Entry]) != place.Before {
		return 0, at, ErrChanged
	}
	at.Where = place.Within
	return *place.Entry, at, nil
}

func (f *zipFile) Start(_ context.Context, from Bookmark, columns []string, memory map[string]string) (ended bool, err error) {
	f.columns, f.memory = columns, memory
	index := 0
	if from.File != "" {
		index, from.Position, err = f.find(from.Position)
		if err != nil {
			return false, runner.At(runner.Location{Source: f.Stat().Name},
				Changed("in an entry that is already committed; put the archive back as it was"))
		}
	}
	// The first entry that has columns gives them to the others.
	for f.index < index || from.File == "" {
		if err := f.startEntry(Bookmark{}); err != nil {
			return false, err
		}
		if f.schema.Len() > 0 || f.atLast() {
			break
		}
		if _, _, _, err := f.entry.Next(); !errors.Is(err, io.EOF) {
			return false, runner.At(runner.Location{Source: f.entryName()}, cmp.Or(err, errors.New("its records have no fields")))
		}
		if err := f.openEntry(f.index + 1); err != nil {
			return false, err
		}
	}
	if from.File != "" {
		err = f.resume(index, from)
	}
	return f.ended && f.atLast(), err
}

func (f *zipFile) resume(index int, from Bookmark) error {
	if f.index < index {
		if err := f.openEntry(index); err != nil {
			return err
		}
	}
	if from.Where == nil {
		return f.startEntry(Bookmark{})
	}
	from.File, from.Records = f.entryName(), withinEntry(from.Records, f.before)
	return f.startEntry(from)
}

func (f *zipFile) startEntry(from Bookmark) (err error) {
	f.begun = from.File != ""
	f.ended, err = f.entry.Start(f.ctx, from, f.columns, f.memory)
	if err != nil {
		return runner.At(runner.Location{Source: f.entryName()}, err)
	}
	if f.schema.Len() == 0 {
		f.schema = f.entry.Schema()
		if f.columns == nil && f.format.source.Schema == nil && f.schema.Len() > 0 {
			f.columns = f.schema.Names()
		}
	}
	return nil
}

func (f *zipFile) Next() (values []record.Value, line int64, weight int, err error) {
	for {
		if !f.ended {
			values, line, weight, err = f.entry.Next()
			if err != io.EOF { //nolint:errorlint // A wrapped EOF is a lost connection.
				f.begun = true
				return values, line, weight, err
			}
			f.ended = true
		}
		if f.atLast() {
			return nil, line, 0, io.EOF
		}
		if err = f.openEntry(f.index + 1); err == nil {
			err = f.startEntry(Bookmark{})
		}
		if err != nil {
			return nil, 0, 0, err
		}
	}
}

func (f *zipFile) Position() Position {
	if !f.begun {
		return inEntry(f.index, f.before, Position{})
	}
	return inEntry(f.index, f.before, f.entry.Position())
}

func (f *zipFile) IsAt(at Position) bool {
	index, within, err := f.find(at)
	return err == nil && index == f.index && (within.Where == nil && !f.begun || f.entry.IsAt(within))
}

func (f *zipFile) MoveTo(ctx context.Context, to Position) error {
	index, within, err := f.find(to)
	if err == nil && index > f.index {
		err = f.openEntry(index)
	}
	if err != nil || within.Where == nil {
		return err
	}
	return f.entry.MoveTo(ctx, within)
}

func (f *zipFile) Records() Prefix { return entryPrefix(f.index, f.before, f.entry.Records()) }

// Finish needs only the list of entries, whose checksums have been seen to hold.
func (f *zipFile) Finish(context.Context) (Prefix, error) {
	return Prefix{f.size, envelope.Sum(f.parcel.archive.Entries)}, nil
}

func (f *zipFile) Progress() int64 {
	within := scaled(f.entry.Progress(), f.held.File.Size, f.parcel.archive.Entries[f.index].Size())
	return scaled(f.passed+within, f.size, f.parcel.file.Size)
}

// afterInZip finds the place in an archive whose last entry has grown, or that has further entries after it.
func (e *enveloped) afterInZip(ctx context.Context, p *parcel, records Prefix, sum uint32) (Bookmark, error) {
	entries, index := p.archive.Entries, int(records.Length>>entryShift)
	if index >= len(entries) || uint32(envelope.Sum(entries)) == sum {
		return Bookmark{}, nil
	}
	before := envelope.Sum(entries[:index])
	if through := entries[index].AddTo(before); uint32(through) == sum {
		return Bookmark{File: p.file.Name, Position: inEntry(index+1, through, Position{})}, nil
	}
	if within := withinEntry(records, before); within == (Prefix{}) { // That entry had no records.
		return Bookmark{File: p.file.Name, Position: inEntry(index, before, Position{})}, nil
	} else if within.Length == 0 {
		return Bookmark{}, nil
	}
	held, err := e.openEntry(ctx, p, entries[index], p.budget)
	if err != nil {
		return Bookmark{}, err
	}
	defer held.Close()
	from, err := e.Format.After(ctx, held, held.File.Name, withinEntry(records, before), sum)
	if from.File != "" {
		from.File, from.Position, from.Records = p.file.Name, inEntry(index, before, from.Position), entryPrefix(index, before, from.Records)
	}
	return from, err
}
