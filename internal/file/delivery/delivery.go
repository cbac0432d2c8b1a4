// Package delivery sends a file to someone else's server once. They may take it away the instant that it appears,
// so looking for it proves nothing, and putting it there again could pay twice.
//
// Each try notes in the run's ledger that it has begun, that it is about to show the file, and how that ended.
// If the last note is missing, the server can often tell. Where it cannot, a person must ask the recipient.
package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/internal/filenotes"
	"github.com/tranche-dev/tranche/internal/inherit"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// MaxFiles bounds what one writer or operation adds to a ledger.
const MaxFiles = 2000

// The topic and the words of the notes. They are stored in ledgers.
const (
	topic = "delivery"

	owned     = "owned"
	begun     = "begun"
	offered   = "offered"
	sized     = "sized"
	holding   = "holding"
	sent      = "sent"
	withdrawn = "withdrawn"
)

// Sender sends the files of one writer or operation.
type Sender struct {
	server *storage.Server
	origin string
	files  *filenotes.View
	// The notes are those that there were at first, and those made since.
	earlier []filenotes.Note
	made    map[string]bool
}

// To returns a sender, or nil if the backend is no server. Origin is the same in each attempt at the same work.
func To(ctx context.Context, backend storage.Backend, origin string) *Sender {
	server, ok := backend.(*storage.Server)
	if !ok {
		return nil
	}
	s := &Sender{server: server, origin: origin, files: filenotes.From(ctx), made: map[string]bool{}}
	for _, note := range s.files.Notes() {
		if note.Topic == topic {
			s.earlier = append(s.earlier, note)
		}
	}
	return s
}

func (s *Sender) has(key string) bool {
	for _, note := range s.earlier {
		if note.Has(key) {
			return true
		}
	}
	return s.made[key]
}

func (s *Sender) note(keys ...string) {
	for _, key := range keys {
		s.made[key] = true
	}
	s.files.Note(topic, keys...)
}

// save fails for an attempt that has been superseded.
func (s *Sender) save(ctx context.Context, keys ...string) error {
	s.note(keys...)
	return s.files.Save(ctx)
}

// try is one try at sending a file. They count from 1.
type try struct {
	name, id string
	number   int
}

func (t try) key(word string) string        { return fmt.Sprint(t.id, " ", t.number, " ", word) }
func (t try) with(word, what string) string { return t.key(word + " " + what) }
func (t try) next() try                     { return try{t.name, t.id, t.number + 1} }

// latest has the number 0 if no try has begun. Its ID leaves out the server's address, which may be mended.
func (s *Sender) latest(name string) try {
	t := try{name: name, id: s.origin + " " + name}
	for s.has(t.next().key(begun)) {
		t = t.next()
	}
	return t
}

func (s *Sender) parcel(ctx context.Context, t try) (*storage.Parcel, error) {
	return s.server.Parcel(ctx, t.name, t.key(""))
}

// Sent reports whether a file is known to have been sent.
func (s *Sender) Sent(name string) bool { return s.has(s.latest(name).key(sent)) }

// Put sends a file, unless that has been done. Content tells it from other versions.
func (s *Sender) Put(ctx context.Context, name, content string, write func(io.Writer) error) error {
	if done, err := s.Settle(ctx, name, content); done || err != nil {
		return err
	}
	t := s.latest(name).next()
	parcel, err := s.parcel(ctx, t)
	if err == nil {
		err = s.save(ctx, t.key(begun))
	}
	if err != nil {
		return err
	}
	size, err := parcel.Fill(ctx, write)
	if err != nil {
		parcel.Discard(ctx)
		return err
	}
	s.files.Note(ledger.OfferedTopic)
	if err := s.save(ctx, t.with(offered, string(parcel.Way)), t.with(sized, fmt.Sprint(size)), t.with(holding, content)); err != nil {
		if failure.Is[*checkpoint.SupersededError](err) { // Its successor may have cleared up before it was made.
			parcel.Discard(ctx)
		}
		return err
	}
	err = s.show(ctx, t, parcel)
	if errors.Is(err, fs.ErrNotExist) { // Someone has taken the hidden file.
		err = s.ask(ctx, t, parcel)
	}
	if err == nil && !s.has(t.key(sent)) {
		return runner.Transient(fmt.Errorf("%s did not arrive", name))
	}
	return err
}

// show leaves the parcel where it is if the outcome is unknown, as its being there may tell.
func (s *Sender) show(ctx context.Context, t try, parcel *storage.Parcel) error {
	err := parcel.Show(ctx)
	if err == nil {
		runner.Logger(ctx).InfoContext(ctx, "sent a file", "file", s.address(t.name))
		return s.end(ctx, t, parcel, sent)
	} else if _, certain := errors.AsType[storage.NotShownError](err); certain {
		return cmp.Or(s.end(ctx, t, parcel, withdrawn), err)
	}
	if parcel.Way == storage.Direct {
		parcel.Discard(ctx)
	}
	return err
}

func (s *Sender) end(ctx context.Context, t try, parcel *storage.Parcel, how string) error {
	err := s.save(context.WithoutCancel(ctx), t.key(how))
	if err == nil {
		parcel.Discard(ctx)
	}
	return err
}

func (s *Sender) address(name string) string {
	return storage.Place{Backend: s.server, Name: name}.Address()
}

// Settle finishes an earlier try at a file, and reports whether that content has been sent.
func (s *Sender) Settle(ctx context.Context, name, content string) (done bool, _ error) {
	t := s.latest(name)
	if t.number == 0 {
		return false, nil
	}
	parcel, err := s.parcel(ctx, t)
	if err == nil {
		err = s.files.Confirm(ctx) // What follows may be a successor's business.
	}
	if err == nil && !s.has(t.key(sent)) && !s.has(t.key(withdrawn)) {
		err = s.resolve(ctx, t, parcel)
	}
	if err != nil {
		return false, err
	}
	parcel.Discard(ctx)
	if !s.has(t.key(sent)) || s.has(t.with(holding, content)) {
		return s.has(t.key(sent)), nil
	}
	return false, inherit.Confirm(ctx, failure.AlreadyLoaded, s.address(name)+" has been sent, and would now hold something else; "+
		"put its input back as it was, or abandon the run; to send the new one as well", t.with("again", content))
}

// resolve finds out how a try ended that was cut off.
func (s *Sender) resolve(ctx context.Context, t try, parcel *storage.Parcel) error {
	var way storage.Way
	for _, each := range []storage.Way{storage.Replacing, storage.Renaming, storage.Linking, storage.Direct} {
		if s.has(t.with(offered, string(each))) {
			way = each
		}
	}
	if way == "" {
		return nil
	}
	if way.Moves() && parcel.Way.Moves() { // If the hidden file is still there, it has never been shown.
		if err := s.show(ctx, t, parcel); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	switch file, err := s.server.Look(ctx, t.name); {
	case runner.IsTransient(err), ctx.Err() != nil:
		return cmp.Or(ctx.Err(), err)
	case err == nil && s.has(t.with(sized, fmt.Sprint(file.Size))):
		return s.end(ctx, t, parcel, sent)
	case err == nil && way == storage.Direct: // It is a part, which the server has not taken.
		return cmp.Or(s.server.Remove(ctx, t.name), s.end(ctx, t, parcel, withdrawn))
	}
	return s.ask(ctx, t, parcel)
}

func (s *Sender) ask(ctx context.Context, t try, parcel *storage.Parcel) error {
	arrived, err := hasArrived(ctx, s.address(t.name)+" was being sent when the run was cut off, or the server took it under its hidden name", t.key(""))
	switch {
	case err != nil:
		return err
	case arrived:
		return s.end(ctx, t, parcel, sent)
	}
	return s.end(ctx, t, parcel, withdrawn)
}

// hasArrived returns the user's answer, or a failure that asks for one.
func hasArrived(ctx context.Context, doubt, facts string) (bool, error) {
	again := inherit.Confirm(ctx, failure.AlreadyLoaded,
		doubt+". It may have been picked up, so ask the recipient. If they do not have it and it is to be sent again", facts+" lost")
	if again == nil {
		return false, nil
	}
	err := inherit.Confirm(ctx, failure.AlreadyLoaded, again.Error()+". If they have it", facts+" arrived")
	return err == nil, err
}

// Discard removes what a try at a file has left on the server.
func (s *Sender) Discard(ctx context.Context, name string) error {
	t := s.latest(name)
	if t.number == 0 {
		return nil
	}
	parcel, err := s.parcel(ctx, t)
	if err == nil {
		parcel.Discard(ctx)
	}
	return err
}

// Own notes that this run's ledger will know what becomes of the files. It is saved with the next checkpoint.
func (s *Sender) Own() { s.note(s.origin + " " + owned) }

// IsOwn is false for the files of another run, which a run that shares its input comes upon.
func (s *Sender) IsOwn() bool { return s.files == nil || s.has(s.origin+" "+owned) }

// SentByOther reports whether another run has sent its files.
func (s *Sender) SentByOther(ctx context.Context, names []string) (bool, error) {
	for _, name := range names {
		parcel, err := s.parcel(ctx, try{name: name})
		if err != nil {
			return false, err
		}
		if _, err := s.server.Look(ctx, name); runner.IsTransient(err) {
			return false, err
		} else if err != nil || parcel.Way == storage.Direct {
			return hasArrived(ctx, "an unfinished run was to send "+s.address(name)+", and only it knows whether it has; restart that run. "+
				"Without it, all of its input would be read again", s.origin)
		}
	}
	return true, nil
}
