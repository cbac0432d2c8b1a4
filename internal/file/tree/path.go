package tree

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/header"
)

// Step picks children by a name such as price, @id, geo:lat or {uri}lat.
type Step struct {
	name, space, local, loose string
	attribute                 bool
	// index is the array element that a name of digits stands for, or else -1.
	index int
	// among finds a column's step, which has that slot in it.
	among *index
	slot  int
}

// StepOf reads a name.
func StepOf(name string) Step {
	s := Step{name: name, index: -1}
	s.local, s.attribute = strings.CutPrefix(name, "@")
	if space, local, closed := strings.Cut(s.local, "}"); closed && strings.HasPrefix(space, "{") {
		s.space, s.local = space[1:], local
	}
	if index, err := strconv.Atoi(name); err == nil {
		s.index = index
	}
	s.loose = header.Loose(s.local)
	return s
}

func (s *Step) exactly(n *Node) bool {
	switch {
	case s.space != "":
		return n.Space == s.space && n.Local() == s.local && (n.Attribute || !s.attribute)
	case s.attribute && n.Attribute:
		return strings.TrimPrefix(n.Name, "@") == s.local
	}
	return n.Name == s.name
}

// Matches reports whether the step means the node, in any namespace unless it names one.
func (s *Step) Matches(n *Node) bool { return s.exactly(n) || s.loosely(n, header.Loose(n.Local())) }

func (s *Step) loosely(n *Node, loose string) bool {
	return loose == s.loose && (s.space == "" || s.space == n.Space) && (n.Attribute || !s.attribute)
}

// path is a column such as a.b or a/b. Names may hold those marks too, so each
// way of cutting it is tried, the uncut one first.
type path struct {
	whole *Step
	cuts  []cut
}

type cut struct {
	head *Step
	tail *path
}

// finder follows paths.
type finder struct {
	// exact holds the names that some field asks for, which no other takes loosely.
	exact map[string]bool
	// indexes are by the part of a column that comes before their steps.
	indexes map[string]*index
	// remembered is about the bytes of their keys.
	remembered int
	// record counts the records, whose nodes may have the same addresses.
	record int
	// heads is a stack of the nodes at which cuts go on.
	heads []*Node
	// err is set on a key that an object has twice.
	err error
}

func newFinder() *finder { return &finder{exact: map[string]bool{}, indexes: map[string]*index{}} }

// pathOf returns the path of a column such as ../../a.b, and how many levels above the record it starts.
func (f *finder) pathOf(column string) (up int, _ *path) {
	up, name := cutParents(column)
	f.exact[name] = true
	return up, f.pathFrom(column, len(column)-len(name), map[int]*path{})
}

func (f *finder) pathFrom(column string, start int, known map[int]*path) *path {
	if p := known[start]; p != nil {
		return p
	}
	x := f.indexes[column[:start]]
	if x == nil {
		x = &index{finder: f, keys: map[string]*key{}}
		f.indexes[column[:start]] = x
	}
	p := &path{whole: x.step(column[start:])}
	for i := start + 1; i < len(column); i++ {
		if column[i] == '.' || column[i] == '/' {
			p.cuts = append(p.cuts, cut{x.step(column[start:i]), f.pathFrom(column, i+1, known)})
		}
	}
	known[start] = p
	return p
}

// begin precedes the searches in a record.
func (f *finder) begin() { f.record, f.err = f.record+1, nil }

// find appends the nodes at a path. In an array it looks into every element.
func (f *finder) find(found []*Node, in *Node, p *path) []*Node {
	before := len(found)
	found = f.step(found, in, p.whole)
	for i := 0; i < len(p.cuts) && len(found) == before; i++ {
		first := len(f.heads)
		f.heads = f.step(f.heads, in, p.cuts[i].head)
		for _, child := range f.heads[first:] {
			found = f.find(found, child, p.cuts[i].tail)
		}
		clear(f.heads[first:])
		f.heads = f.heads[:first]
	}
	return found
}

func (f *finder) step(found []*Node, in *Node, s *Step) []*Node {
	if in.Kind == Array {
		for i := range in.Children {
			if i == s.index {
				return append(found, &in.Children[i])
			} else if s.index < 0 {
				found = f.step(found, &in.Children[i], s)
			}
		}
		return found
	}
	before := len(found)
	found = s.among.find(found, in, s.slot)
	if len(found) > before+1 && in.Kind == Object {
		f.err = twice(s.name)
	}
	return found
}

const parentStep = "../"

// Enclosed is a [Scanner] whose records stand inside other values.
type Enclosed interface {
	// Parent returns what is wanted of the value that many levels above the last record, or nil if there is none.
	Parent(up int) *Node
}

// cutParents splits a column such as ../../id.
func cutParents(column string) (up int, rest string) {
	for rest = column; strings.HasPrefix(rest, parentStep); rest = rest[len(parentStep):] {
		up++
	}
	return up, rest
}

// Wanted is the columns that reach out of a record, by how many levels.
type Wanted map[int][]*path

// WantedBy returns what fields ask of their records' parents.
func WantedBy(fields []options.Field) Wanted {
	wanted, paths := Wanted{}, newFinder()
	for _, field := range fields {
		if up, path := paths.pathOf(strings.TrimSuffix(field.Column, listMark)); up > 0 {
			wanted[up] = append(wanted[up], path)
		}
	}
	return wanted
}

// At reports whether a column may start with a child of the value that many levels up.
func (w Wanted) At(up int, child *Node) bool {
	return slices.ContainsFunc(w[up], func(p *path) bool {
		return p.whole.Matches(child) || slices.ContainsFunc(p.cuts, func(c cut) bool { return c.head.Matches(child) })
	})
}

// Anywhere is [Wanted.At] for a child whose distance from the records is not known yet.
func (w Wanted) Anywhere(child *Node) bool {
	for up := range w {
		if w.At(up, child) {
			return true
		}
	}
	return false
}

// Late is the error for a wanted value that the records before it have had to do without.
func Late(name string) error {
	return fmt.Errorf("%q comes after records that ask for it, and a column with ../ reaches only what comes before; "+
		"read the parent as the record, and write its children with forEach", name)
}
