package tree

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/file/header"
)

func FuzzIndex(f *testing.F) {
	for seed := range uint64(50) {
		f.Add(seed)
	}
	names := []string{"a", "A", "a_", "b", "@a", "n:a", "n:b", "{u}a", "@{u}b", "a.b", "0", ""}
	f.Fuzz(func(t *testing.T, seed uint64) {
		random, paths := rand.New(rand.NewPCG(seed, 1)), newFinder()
		var steps []*Step
		for range 4 {
			_, path := paths.pathOf(names[random.IntN(len(names))])
			steps = append(steps, path.whole)
		}
		if seed%4 == 0 {
			paths.remembered = 4<<20 - 500
		}
		var pool Pool
		var children []Node
		for range 100 {
			// A record mostly has the keys of the one before, or all but one of them.
			other := Node{Name: names[random.IntN(len(names))], Space: []string{"", "", "u", "v"}[random.IntN(4)], Attribute: random.IntN(4) == 0}
			switch at := random.IntN(7); {
			case at >= len(children):
				children = append(children, other)
			case random.IntN(2) == 0:
				children[at] = other
			case random.IntN(4) == 0:
				children = children[:at]
			}
			node := pool.Root()
			for _, child := range children {
				*pool.Add(1) = child
			}
			node.Kind, node.Children = Element, pool.Close(1)
			paths.begin()
			for _, step := range steps {
				require.Equal(t, fmt.Sprint(searched(node, step, paths.exact)), fmt.Sprint(paths.step(nil, node, step)), "%q in %v", step.name, node)
			}
		}
	})
}

// searched remembers nothing.
func searched(in *Node, step *Step, taken map[string]bool) []*Node {
	var exact, loose []*Node
	for i := range in.Children {
		if child := &in.Children[i]; step.exactly(child) {
			exact = append(exact, child)
		} else if step.loosely(child, header.Loose(child.Local())) && !taken[child.Name] {
			loose = append(loose, child)
		}
	}
	if exact != nil {
		return exact
	}
	return loose
}
