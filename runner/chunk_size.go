package runner

import (
	"sync/atomic"
	"time"
)

// An adaptive chunk ends at whichever of these comes first.
const (
	maxChunkItems = 100_000
	maxChunkBytes = 5 << 20
	maxReadTime   = time.Second
	// workTime is how long processing or writing a chunk should take.
	workTime = time.Second
)

// sizer chooses how many items the next chunk may have.
type sizer struct {
	adaptive bool
	size     atomic.Int64
	goal     time.Duration
	// slowItems and slowTime describe the last chunk if it overran the goal.
	slowItems int
	slowTime  time.Duration
}

// newSizer starts small unless the step is known to be fast and invisible to replay.
func newSizer(exact int, bulk bool) *sizer {
	s := &sizer{adaptive: exact == 0, goal: workTime}
	switch {
	case exact > 0:
		s.size.Store(int64(exact))
	case bulk:
		s.size.Store(4096)
	default:
		s.size.Store(32)
	}
	return s
}

func (s *sizer) items() int { return int(s.size.Load()) }

func (s *sizer) observe(items int, took time.Duration) {
	if !s.adaptive || items == 0 {
		return
	}
	// If a smaller chunk was hardly faster, the cost is per chunk: allow more time.
	if items <= s.slowItems*3/4 && took > s.slowTime*9/10 {
		s.goal = 4 * took
	}
	s.slowItems = 0
	if took > s.goal {
		s.slowItems, s.slowTime = items, took
	}
	const maxGrowth = 8
	fitting := float64(items) * min(maxGrowth, float64(s.goal)/float64(max(took, 1)))
	s.size.Store(min(max(int64(fitting), 1), maxChunkItems))
}
