package shape

import (
	"bytes"
	"hash/maphash"

	"github.com/tranche-dev/tranche/runner/record"
)

// rememberedGroups is the size of each of seenKeys' sets.
const rememberedGroups = 50_000

// seenKeys holds hashes of the first groups' keys, which return when sorted inputs
// are joined end to end, and of the latest, which return when a row is out of place.
type seenKeys struct {
	first, older, newer map[uint64]struct{}
	hash                maphash.Hash
	text                []byte
}

func newSeenKeys() *seenKeys {
	return &seenKeys{first: map[uint64]struct{}{}, older: map[uint64]struct{}{}, newer: map[uint64]struct{}{}}
}

// add remembers the key in a row's slots, and reports whether it is new.
func (s *seenKeys) add(row record.Record, slots []int) bool {
	s.hash.Reset()
	for _, slot := range slots {
		s.text = appendKey(s.text[:0], row.Values[slot])
		maphash.WriteComparable(&s.hash, [2]int{int(row.Values[slot].Type()), len(s.text)})
		_, _ = s.hash.Write(s.text) // It never fails.
	}
	sum := s.hash.Sum64()
	for _, set := range [...]map[uint64]struct{}{s.first, s.older, s.newer} {
		if _, seen := set[sum]; seen {
			return false
		}
	}
	if len(s.first) < rememberedGroups {
		s.first[sum] = struct{}{}
		return true
	}
	if len(s.newer) == rememberedGroups {
		s.older, s.newer = s.newer, s.older
		clear(s.newer)
	}
	s.newer[sum] = struct{}{}
	return true
}

// appendKey spells equal values alike, such as 1.50 and 1.5, or one instant in two zones.
func appendKey(b []byte, value record.Value) []byte {
	if value.HasZone() {
		value = record.TimestampValue(value.Time().UTC())
	}
	b = value.AppendText(b)
	if value.Type() == record.Decimal && value.Decimal().Scale() > 0 {
		return bytes.TrimSuffix(bytes.TrimRight(b, "0"), []byte("."))
	}
	return b
}
