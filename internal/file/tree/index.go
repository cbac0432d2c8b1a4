package tree

import (
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/file/header"
)

// index finds steps among the children of a node. Records have much the same keys, so it
// works out once which steps a key matches, and then looks once at each child.
type index struct {
	finder *finder
	steps  []*Step
	keys   map[string]*key
	// start stands before the first key.
	start key

	// hits has each step's matches in a node of the finder's record of that number.
	hits   [][2]hit
	node   *Node
	record int
	// layout is that node's keys, unless one of them is not remembered.
	layout []*key
}

// The ways in which a step matches.
const (
	exactly = iota
	loosely
)

type hit struct{ count, last int32 }

type match struct{ step, way int }

// key is all that a step sees of a node.
type key struct {
	name, space string
	attribute   bool
	matches     []match
	// next is the key that last came after this one, and namesake another of the same name.
	next, namesake *key
}

func (k *key) is(n *Node) bool {
	return k.name == n.Name && k.attribute == n.Attribute && (len(k.space)|len(n.Space) == 0 || k.space == n.Space)
}

// step returns the index's step of a name. All are added before the first search.
func (x *index) step(name string) *Step {
	step := StepOf(name)
	step.among, step.slot = x, len(x.steps)
	x.steps, x.hits = append(x.steps, &step), append(x.hits, [2]hit{})
	return &step
}

// hitsIn returns each step's matches among a node's children.
func (x *index) hitsIn(in *Node) [][2]hit {
	if x.node != in || x.record != x.finder.record {
		x.enter(in)
	}
	return x.hits
}

// find appends the children that a step matches exactly or, if there are none, loosely.
func (x *index) find(found []*Node, in *Node, step int) []*Node {
	way := exactly
	if x.hitsIn(in)[step][exactly].count == 0 {
		way = loosely
	}
	hit := x.hits[step][way]
	if hit.count == 0 {
		return found
	}
	for i, k := 0, &x.start; hit.count > 1 && i < int(hit.last); i++ {
		k = x.keyAfter(k, &in.Children[i])
		if slices.Contains(k.matches, match{step, way}) {
			found = append(found, &in.Children[i])
		}
	}
	return append(found, &in.Children[hit.last])
}

func (x *index) enter(in *Node) {
	x.node, x.record = in, x.finder.record
	if x.layout != nil && x.hasLayoutOf(in.Children) {
		return
	}
	clear(x.hits)
	k, layout, remembered := &x.start, x.layout[:0], true
	for i := range in.Children {
		previous := k
		k = x.keyAfter(k, &in.Children[i])
		layout, remembered = append(layout, k), remembered && previous.next == k
		for _, m := range k.matches {
			hit := &x.hits[m.step][m.way]
			hit.count, hit.last = hit.count+1, int32(i)
		}
	}
	if x.layout = layout; !remembered {
		x.layout = nil
	}
}

func (x *index) hasLayoutOf(children []Node) bool {
	if len(children) != len(x.layout) {
		return false
	}
	for i, k := range x.layout {
		if !k.is(&children[i]) {
			return false
		}
	}
	return true
}

func (x *index) keyAfter(previous *key, n *Node) *key {
	if previous.next != nil && previous.next.is(n) {
		return previous.next
	}
	k := x.keys[n.Name]
	for k != nil && !k.is(n) {
		k = k.namesake
	}
	if k == nil {
		k = &key{matches: x.matchesOf(n)}
		if !x.remember(k, n) {
			return k
		}
	}
	previous.next = k
	return k
}

func (x *index) matchesOf(n *Node) (matches []match) {
	loose, taken := header.Loose(n.Local()), x.finder.exact[n.Name]
	for i, step := range x.steps {
		if step.exactly(n) {
			matches = append(matches, match{i, exactly})
		} else if !taken && step.loosely(n, loose) {
			matches = append(matches, match{i, loosely})
		}
	}
	return matches
}

// remember has bounds, since keys may be data, such as ids.
func (x *index) remember(k *key, n *Node) bool {
	const mostBytes, keySize, mostNamesakes = 4 << 20, 160, 8
	size, namesakes := keySize+len(n.Name)+len(n.Space), 0
	for other := x.keys[n.Name]; other != nil; other = other.namesake {
		namesakes++
	}
	if x.finder.remembered+size > mostBytes || namesakes == mostNamesakes {
		return false
	}
	x.finder.remembered += size
	k.name, k.space, k.attribute, k.namesake = strings.Clone(n.Name), strings.Clone(n.Space), n.Attribute, x.keys[n.Name]
	x.keys[k.name] = k
	return true
}
