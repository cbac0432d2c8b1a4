package tree

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPoolDoesNotKeepTheRoomOfEachLargeRecord(t *testing.T) {
	const many = 2 * mostPooled
	var pool Pool
	for depth := 10; depth > 0; depth-- {
		pool.Root()
		for range many {
			pool.Add(depth).Text = "held"
		}
		assert.Len(t, pool.Close(depth), many)
	}
	pool.Root()
	pool.Root()
	for _, level := range pool.levels[1:] {
		assert.Zero(t, cap(level.nodes))
	}
}
