package runner_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

func TestAdaptersResumeAnywhere(t *testing.T) {
	sequence := func() runner.Reader[int] {
		return runner.Seq(func(yield func(int, error) bool) {
			for n := 3; n <= 6; n++ {
				if !yield(n, refuse(errBad, 4)([]int{n})) {
					return
				}
			}
		})
	}
	assert.Equal(t, upTo(4), runnertest.Reader(t, func() runner.Reader[int] { return runner.Slice(upTo(4)) }))
	assert.Equal(t, []int{3, 5, 6}, runnertest.Reader(t, sequence))
	assert.Equal(t, upTo(6, 4), runnertest.Reader(t, func() runner.Reader[int] {
		return runner.Concat(runner.Slice(upTo(2)), runner.Slice([]int{}), sequence())
	}))
}
