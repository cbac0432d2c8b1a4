package runner

import (
	"math"
	"runtime"
	"sync/atomic"
	"time"
)

// An adaptive chunk ends at whichever of these comes first.
const (
	maxChunkItems = 100_000
	// heldBytes is shared by the chunks that are under way at one time.
	heldBytes = 12 << 20
	// smallChunkBytes is for steps in which a chunk costs no commit. Such chunks
	// stay in the processor's cache, and leave the collector little to mark.
	smallChunkBytes = 512 << 10
	// mostLanes is about as many as one goroutine can write the chunks of.
	mostLanes   = 8
	maxReadTime = time.Second
	// workTime is how long processing or writing a chunk should take.
	workTime = time.Second
)

// sizer chooses how many items the next chunk may have.
type sizer struct {
	adaptive bool
	small    bool
	// underWay is the number of chunks in a step whose stages overlap.
	underWay int
	size     atomic.Int64
	// fitting is how many items the processors can make results of within the memory for them.
	fitting atomic.Int64
	goal    time.Duration
	// slowItems and slowTime describe the last chunk if it overran the goal.
	slowItems int
	slowTime  time.Duration
}

// newSizer starts with few items unless the step is known to be fast and invisible to replay.
func (r *chunkRun[I, O]) newSizer() *sizer {
	exact := r.s.ChunkSize
	bulk := !r.strict && r.batch == nil && r.guarantee() == ExactlyOnce
	s := &sizer{adaptive: exact == 0, small: bulk && r.lazy && !r.s.hasAfterChunk(), underWay: 3, goal: workTime}
	switch {
	case !s.adaptive:
	case s.small:
		// A lane that had to share its CPU would often move to another.
		s.underWay = min(max(runtime.GOMAXPROCS(0), 2), mostLanes)
	case bulk && r.copies:
		s.underWay = 2 // None is needed for processing, and larger ones save commits.
	}
	s.fitting.Store(math.MaxInt)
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

func (s *sizer) items() int { return int(min(s.size.Load(), s.fitting.Load())) }

// fit takes note of what a chunk's results weigh. Processors can make them far heavier than its items.
func (s *sizer) fit(items, results int) {
	if s.adaptive && items > 0 && results > 0 {
		s.fitting.Store(max(1, int64(items)*2*heldBytes/int64(s.underWay)/int64(results)))
	}
}

// weightOf is zero for an item that is no [Weigher] itself.
func weightOf[T any](item *T) int {
	if weigher, ok := any(item).(Weigher); ok {
		return weigher.Weight()
	}
	return 0
}

// estimateWeight weighs a sample of the items.
func estimateWeight[T any](items []T) (weight int) {
	const sampled = 64
	stride := len(items)/sampled + 1
	for i := 0; i < len(items); i += stride {
		weight += stride * weightOf(&items[i])
	}
	return weight
}

// bytes is the most that the next chunk may weigh. Each chunk saves the reader's
// state, so a large one, such as a long list of files, calls for large chunks.
func (s *sizer) bytes(readerState State) int {
	const perStateByte = 32
	share := heldBytes / s.underWay
	if s.small {
		return min(max(smallChunkBytes, perStateByte*len(readerState)), share)
	}
	return share
}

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
