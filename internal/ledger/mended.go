package ledger

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/internal/checkpoint"
)

// ReplaySuffix makes of a step's name that of the row, and the record, in which its rejects are replayed.
const ReplaySuffix = "/replay"

// RejectID names a skipped record for good.
type RejectID struct {
	Step, Part string
	// Number counts the skips of the step's visit, or of its part, from 1.
	Number int64
	// Check ties it to one instance and visit.
	Check string
}

// NewRejectID names a skip of the step or part that has the key.
func NewRejectID(key checkpoint.Key, number int64) RejectID {
	return RejectID{key.Step, key.Partition, number, Digest(fmt.Sprint(key.Hash(), number))[:8]}
}

// Of reports whether the skip is one of the visit that has the key, or of one of its parts.
func (id RejectID) Of(key checkpoint.Key) bool {
	key.Partition = id.Part
	return id == NewRejectID(key, id.Number)
}

func (id RejectID) String() string {
	step := id.Step
	if id.Part != "" {
		step += "/" + id.Part
	}
	return fmt.Sprintf("%s/%d-%s", step, id.Number, id.Check)
}

// MarshalText implements [encoding.TextMarshaler].
func (id RejectID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *RejectID) UnmarshalText(text []byte) error {
	last := strings.LastIndexByte(string(text), '/')
	digits, check, _ := strings.Cut(string(text[last+1:]), "-")
	number, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || last < 1 || number < 1 {
		return fmt.Errorf("%.80q is not the id of a reject", text)
	}
	step, part, _ := strings.Cut(string(text[:last]), "/")
	*id = RejectID{step, part, number, check}
	return nil
}

// Replayed is what the row of a step's replays holds beside a position.
type Replayed struct {
	// Round counts the replays, and Part is the one whose rejects the latest takes.
	Round  int    `json:"round"`
	Part   string `json:"part,omitempty"`
	Mended Mended `json:"mended,omitempty"`
	// Earlier is what was mended before the round, if its output may be lost with its process.
	Earlier Mended `json:"earlier,omitempty"`
}

// Mended is the set of a step's rejects that have landed or were filtered: for each part, ranges of their numbers, in order.
// It is replaced, never changed.
type Mended map[string][][2]int64

// Has reports whether a reject is in the set.
func (m Mended) Has(id RejectID) bool {
	ranges := m[id.Part]
	at, _ := slices.BinarySearchFunc(ranges, id.Number, func(r [2]int64, number int64) int { return cmp.Compare(r[1], number) })
	return at < len(ranges) && ranges[at][0] <= id.Number
}

// Count is the size of the set.
func (m Mended) Count() (count int64) {
	for _, ranges := range m {
		for _, r := range ranges {
			count += r[1] - r[0] + 1
		}
	}
	return count
}

// With returns the set with some rejects of a part added.
func (m Mended) With(part string, numbers []int64) Mended {
	all := slices.Clone(m[part])
	for _, number := range numbers {
		all = append(all, [2]int64{number, number})
	}
	slices.SortFunc(all, func(a, b [2]int64) int { return cmp.Compare(a[0], b[0]) })
	joined := all[:0]
	for _, r := range all {
		if last := len(joined) - 1; last >= 0 && r[0] <= joined[last][1]+1 {
			joined[last][1] = max(joined[last][1], r[1])
		} else {
			joined = append(joined, r)
		}
	}
	next := Mended{}
	maps.Copy(next, m)
	next[part] = joined
	return next
}
