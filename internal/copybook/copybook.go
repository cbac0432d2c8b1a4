// Package copybook turns COBOL's description of a record into the fields of a fixed reader.
package copybook

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/excerpt"
)

// MaxBytes is the size of the largest copybook.
const MaxBytes = 1 << 20

// These are the limits of a fixed reader.
const maxRecordLength, maxFields = 1 << 20, 1000

// The values of [Options.Compiler].
const (
	IBM      = "IBM"
	GnuCOBOL = "GnuCOBOL"
)

// Options settle what a copybook leaves open. One that is needed and not set is an error.
type Options struct {
	// EBCDIC says that the records are from a mainframe.
	EBCDIC   bool
	Compiler string
	// Floats is the usage of COMP-1 and COMP-2.
	Floats string
	// Views name the item to read wherever several have the same room.
	Views []string
}

// Record is what a copybook describes.
type Record struct {
	Length int
	// Fields have COBOL's names, with the subscripts of a table, and with the group's name if another field would have the same.
	Fields []options.Field
	// Pictures has each field's, as it is written.
	Pictures []string
	// Unread are the views that were not chosen.
	Unread []string
}

// Parse reads a copybook in the fixed or the free format.
func Parse(source string, o Options) (Record, error) {
	if len(source) > MaxBytes {
		return Record{}, fmt.Errorf("it is larger than the limit of %d MiB", MaxBytes>>20)
	}
	root, err := parse(source, true)
	if err != nil {
		var wide error
		if root, wide = parse(source, false); wide != nil { // People also type past the margin.
			return Record{}, err
		}
	}
	l := layout{Options: o, chosen: map[string]bool{}}
	top, err := l.measure(root, display, "")
	if err != nil {
		return Record{}, err
	}
	for _, view := range o.Views {
		if !l.chosen[strings.ToUpper(view)] {
			return Record{}, fmt.Errorf("the view %s neither redefines an item nor is redefined", excerpt.Quote(view))
		}
	}
	if top.fields == 0 {
		return Record{}, errors.New("all of its items are FILLER")
	}
	l.Length = top.size
	l.place(top, 0, "", "")
	l.qualify()
	return l.Record, nil
}

func parse(source string, cut bool) (*entry, error) {
	sentences, err := sentencesOf(codeOf(source, cut))
	if err != nil {
		return nil, err
	}
	return treeOf(sentences)
}

// item is an entry whose size is known.
type item struct {
	*entry
	field options.Field
	// inner are the items to read, each with its offset.
	inner  []*item
	offset int
	// size and fields are those of one occurrence.
	size, fields int
}

func (i *item) times() int { return max(i.occurs, 1) }

type layout struct {
	Options
	Record
	chosen map[string]bool
	// groups has the name of each field's.
	groups []string
}

// measure takes the usage and sign that an entry inherits.
func (l *layout) measure(e *entry, usage, sign string) (_ *item, err error) {
	measured := &item{entry: e}
	usage, sign = cmp.Or(e.usage, usage), cmp.Or(e.sign, sign)
	if len(e.children) == 0 {
		measured.field, measured.size, err = l.describe(e, usage, sign)
		if err != nil {
			return nil, e.errorf("%w", err)
		} else if e.name != filler {
			measured.fields = 1
		}
	}
	for rest := e.children; len(rest) > 0; {
		views := 1
		for views < len(rest) && rest[views].redefines != "" {
			views++
		}
		view, room, err := l.choose(rest[:views], usage, sign)
		if err != nil {
			return nil, err
		}
		view.offset, rest = measured.size, rest[views:]
		measured.size, measured.fields = measured.size+room, measured.fields+view.fields*view.times()
		if view.fields > 0 {
			measured.inner = append(measured.inner, view)
		}
		if measured.size > maxRecordLength {
			return nil, view.errorf("it makes the record longer than the limit of %d bytes", maxRecordLength)
		} else if measured.fields > maxFields {
			return nil, view.errorf("it makes more than the limit of %d fields; name those that you do not need FILLER", maxFields)
		}
	}
	return measured, nil
}

// choose returns the one to read among the views of some room, and the size of that.
func (l *layout) choose(views []*entry, usage, sign string) (chosen *item, room int, _ error) {
	var names []string
	for i, view := range views {
		if view.redefines != "" && !slices.ContainsFunc(views[:min(i, maxFields)], func(e *entry) bool { return e.name == view.redefines }) {
			return nil, 0, view.errorf("it REDEFINES %s, which is not the item before it", excerpt.Quote(view.redefines))
		}
		names = append(names, view.name)
	}
	wanted := func(name string) bool {
		return len(views) == 1 || slices.ContainsFunc(l.Views, func(view string) bool { return strings.EqualFold(view, name) })
	}
	at := slices.IndexFunc(names, wanted)
	if at < 0 || slices.ContainsFunc(names[at+1:], wanted) {
		how := "REDEFINES the room of"
		if views[1].level == 1 {
			how = "is another record beside"
		}
		return nil, 0, views[1].errorf("it %s %s, and only a program knows which a record holds; "+
			"set views to the one of %s that all hold, or else write layouts", how, excerpt.Clip(names[0], 64), excerpt.QuoteAll(names))
	}
	for i, view := range views {
		measured, err := l.measure(view, usage, sign)
		if err != nil {
			return nil, 0, err
		}
		room = max(room, measured.size*measured.times())
		if i == at {
			chosen = measured
		} else {
			l.Unread = append(l.Unread, view.name)
		}
	}
	l.chosen[names[at]] = l.chosen[names[at]] || len(views) > 1
	return chosen, room, nil
}

func (l *layout) place(i *item, offset int, group, subscripts string) {
	for n := range i.times() {
		start, own := offset+i.offset+n*i.size, subscripts
		if i.occurs > 0 {
			own += fmt.Sprint("-", n+1)
		}
		for _, inner := range i.inner {
			l.place(inner, start, cmp.Or(strings.TrimPrefix(i.name, filler), group), own)
		}
		if len(i.children) == 0 {
			field := i.field
			field.Name, field.Column = options.FieldName(i.name+own), fmt.Sprint(start+1, "-", start+i.size)
			l.Fields, l.Pictures, l.groups = append(l.Fields, field), append(l.Pictures, i.picture), append(l.groups, group)
		}
	}
}

func (l *layout) qualify() {
	uses := map[options.FieldName]int{}
	for _, field := range l.Fields {
		uses[field.Name]++
	}
	for i, field := range l.Fields {
		if uses[field.Name] > 1 && l.groups[i] != "" {
			l.Fields[i].Name = options.FieldName(l.groups[i]+"-") + field.Name
		}
	}
}
