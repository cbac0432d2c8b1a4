package tree

import (
	"slices"

	"github.com/tranche-dev/tranche/runner/record"
)

// Pool holds the nodes of one record at a time, so that a scanner allocates none for the next.
type Pool struct {
	// levels are by depth. Only one node of a depth is open at a time, so its children lie side by side in the next.
	levels [record.MaxDepth + 2]level
	// depths is how many of them have been used.
	depths int
}

type level struct {
	nodes []Node
	// closed is how many of them belong to parents that are complete.
	closed int
}

// mostPooled bounds the room that a pool keeps once records no longer use it. It is shared out by depth.
const mostPooled = 16384

// Root takes back all nodes, and returns an empty one, whose children are at depth 1.
func (p *Pool) Root() *Node {
	for depth := range p.depths {
		l := &p.levels[depth]
		if cap(l.nodes)*depth > mostPooled && len(l.nodes) < cap(l.nodes)/4 {
			l.nodes = nil
		}
		clear(l.nodes) // Or they would keep their text in memory.
		l.nodes, l.closed = l.nodes[:0], 0
	}
	return p.Add(0)
}

// Add returns an empty node, which must be complete before the next of its depth is added.
func (p *Pool) Add(depth int) *Node {
	l := &p.levels[depth]
	if len(l.nodes) == cap(l.nodes) {
		l.grow()
		p.depths = max(p.depths, depth+1)
	}
	l.nodes = l.nodes[:len(l.nodes)+1]
	return &l.nodes[len(l.nodes)-1]
}

// grow leaves the closed nodes where their parents have them.
func (l *level) grow() {
	open := l.nodes[l.closed:]
	l.nodes, l.closed = append(make([]Node, 0, max(4, 2*len(open), min(2*cap(l.nodes), mostPooled))), open...), 0
}

// Open returns the nodes that were added at a depth since it was last closed.
func (p *Pool) Open(depth int) []Node {
	l := &p.levels[depth]
	return slices.Clip(l.nodes[l.closed:])
}

// Close is [Pool.Open] for the children of a node that is complete.
func (p *Pool) Close(depth int) []Node {
	children := p.Open(depth)
	p.levels[depth].closed += len(children)
	return children
}

// Clone returns a node that outlasts its pool's next record.
func (n *Node) Clone() Node {
	clone := *n
	clone.Children = slices.Clone(n.Children)
	for i := range clone.Children {
		clone.Children[i] = clone.Children[i].Clone()
	}
	return clone
}
