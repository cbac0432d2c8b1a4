package fileset

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/tranche-dev/tranche/internal/file/envelope"
	"github.com/tranche-dev/tranche/internal/file/filename"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/storage"
)

// enveloped is a format whose files may come in PGP messages and zip archives. The format sees only what is inside,
// once its signature and checksums have been seen to hold. All else sees one file, which it lists, remembers and moves.
type enveloped struct {
	Format
	source Source
	env    connector.Env
	// opener is made when it is first needed.
	opener *envelope.Opener
}

func (e *enveloped) wraps(name string) bool {
	return e.source.PGP != nil || e.source.Entries != "" || filename.IsZip(name) || filename.IsPGP(name)
}

// parcel is a file with its envelopes opened.
type parcel struct {
	raw    storage.Content
	file   storage.File
	budget envelope.Budget
	// plain is what its PGP message held, and archive its entries. Either may be nil.
	plain   *envelope.Held
	archive *envelope.Archive
}

func (p *parcel) close() error {
	if p.plain != nil {
		p.plain.Close()
	}
	raw := p.raw
	p.raw = nil
	if raw == nil {
		return nil
	}
	return raw.Close()
}

func (e *enveloped) openParcel(ctx context.Context, in storage.Backend, name string) (*parcel, error) {
	if e.source.PGP != nil && e.opener == nil {
		opener, err := envelope.NewOpener(ctx, e.env, *e.source.PGP)
		if err != nil {
			return nil, err
		}
		e.opener = opener
	}
	raw, file, err := in.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	p := &parcel{raw: raw, file: file, budget: envelope.BudgetOf(file.Size)}
	if err := e.unwrap(ctx, p); err != nil {
		return nil, runner.At(runner.Location{Source: name}, errors.Join(err, p.close()))
	}
	return p, nil
}

var errNeedsPGP = errors.New("the name says that this is a PGP message; set pgp.decryptWith, or pgp.signedBy if it is only signed")

func (e *enveloped) unwrap(ctx context.Context, p *parcel) (err error) {
	var content io.ReaderAt = p.raw
	file, zipped := p.file, e.source.Entries != "" || filename.IsZip(p.file.Name)
	switch {
	case e.opener == nil && filename.IsPGP(file.Name):
		return errNeedsPGP
	case e.opener != nil && (!zipped || !startsAsZip(content)): // Otherwise each entry is a message.
		p.plain, err = e.opener.Open(ctx, p.raw, file, p.budget)
		if err != nil {
			return err
		}
		content, file, err = p.plain.Open(ctx, file.Name)
	}
	if err != nil || !zipped {
		return err
	}
	archive, err := envelope.OpenZip(content, file)
	if err != nil || e.source.Entries == "" && archive.IsDocument() && (e.opener == nil || p.plain != nil) {
		return err
	}
	var pattern storage.Path
	if e.source.Entries != "" {
		pattern, err = e.env.Path(ctx, e.source.Entries)
		if err != nil {
			return err
		}
	}
	p.archive = archive
	if err := archive.Choose(pattern, p.budget); err != nil {
		return err
	}
	return e.checkEntries(ctx, p)
}

func startsAsZip(content io.ReaderAt) bool {
	head := make([]byte, 2)
	_, err := content.ReadAt(head, 0) // Whoever reads on reports that.
	return err == nil && bytes.Equal(head, []byte("PK"))
}

func (e *enveloped) checkEntries(ctx context.Context, p *parcel) error {
	if err := p.archive.Check(ctx); err != nil {
		return err
	}
	left := p.budget
	for _, entry := range p.archive.Entries {
		held, err := e.openEntry(ctx, p, entry, left)
		if err != nil {
			return err
		}
		left -= envelope.Budget(held.File.Size)
		held.Close()
	}
	return nil
}

func (e *enveloped) openEntry(ctx context.Context, p *parcel, entry envelope.Entry, budget envelope.Budget) (*envelope.Held, error) {
	held := p.archive.Open(entry)
	at := runner.Location{Source: held.File.Name}
	if e.opener == nil || p.plain != nil {
		if filename.IsPGP(entry.Name) {
			return nil, runner.At(at, errNeedsPGP)
		}
		return held, nil
	}
	message, file, err := held.Open(ctx, entry.Name)
	if err != nil {
		return nil, runner.At(at, err)
	}
	defer func() { _ = message.Close() }()
	plain, err := e.opener.Open(ctx, message, file, budget)
	return plain, runner.At(at, err)
}

// Open implements [Format].
func (e *enveloped) Open(ctx context.Context, in storage.Backend, name string) (File, error) {
	if !e.wraps(name) {
		return e.Format.Open(ctx, in, name)
	}
	p, err := e.openParcel(ctx, in, name)
	switch {
	case err != nil:
		return nil, err
	case p.archive != nil:
		return e.openZip(ctx, p)
	case p.plain == nil:
		_ = p.close() // It was only read.
		return e.Format.Open(ctx, in, name)
	}
	file, err := e.Format.Open(ctx, p.plain, name)
	if err != nil {
		return nil, errors.Join(err, p.close())
	}
	return &decryptedFile{file, p}, nil
}

// Line implements [Format].
func (e *enveloped) Line(at Position) int64 {
	if place, ok := zipPlaceOf(at); ok {
		at.Where = place.Within
	}
	return e.Format.Line(at)
}

// EndsMidRecord implements [Format]. An envelope tells by itself if it is cut short.
func (e *enveloped) EndsMidRecord(ctx context.Context, in storage.Backend, file storage.File) bool {
	return !e.wraps(file.Name) && e.Format.EndsMidRecord(ctx, in, file)
}

// HadSum implements [Format].
func (e *enveloped) HadSum(ctx context.Context, in storage.Backend, name string, sum uint32) (bool, error) {
	if e.wraps(name) {
		return false, nil
	}
	return e.Format.HadSum(ctx, in, name, sum)
}

// After implements [Format].
func (e *enveloped) After(ctx context.Context, in storage.Backend, name string, records Prefix, sum uint32) (Bookmark, error) {
	if !e.wraps(name) {
		return e.Format.After(ctx, in, name, records, sum)
	}
	p, err := e.openParcel(ctx, in, name)
	if err != nil {
		return Bookmark{}, err
	}
	defer func() { _ = p.close() }()
	if p.archive != nil {
		return e.afterInZip(ctx, p, records, sum)
	} else if p.plain != nil {
		in = p.plain
	}
	return e.Format.After(ctx, in, name, records, sum)
}

// checkEnvelopes finds a bad signature or checksum in a later file before the records of the first are written.
func (r *Reader) checkEnvelopes(ctx context.Context, names []string) error {
	for _, name := range names {
		if !r.format.wraps(name) {
			continue
		}
		p, err := r.format.openParcel(ctx, r.backend, name)
		if err != nil {
			return err
		}
		_ = p.close() // It was only read.
	}
	return nil
}

// decryptedFile is a format's file in a PGP message.
type decryptedFile struct {
	File
	parcel *parcel
}

func (f *decryptedFile) Stat() storage.File { return f.parcel.file }
func (f *decryptedFile) Close() error       { return errors.Join(f.File.Close(), f.parcel.close()) }

func (f *decryptedFile) Progress() int64 {
	return scaled(f.File.Progress(), f.parcel.plain.File.Size, f.parcel.file.Size)
}

// scaled returns as much of size as part is of whole.
func scaled(part, whole, size int64) int64 {
	return int64(float64(part) / float64(max(whole, 1)) * float64(size))
}
