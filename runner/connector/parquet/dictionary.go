package parquet

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
)

// dictionary numbers the values of a chunk in the order in which they first come.
type dictionary struct {
	// entries is its page, which holds count values.
	entries []byte
	count   int32
	// slots is a hash table of the values' numbers, from 1. Its size is a power of two.
	slots []int32
	// texts has the place of each text in entries.
	texts []span
	seed  maphash.Seed
}

type span struct{ start, end int32 }

func (d *dictionary) reset() {
	clear(d.slots)
	d.entries, d.count, d.texts, d.seed = nil, 0, d.texts[:0], maphash.MakeSeed()
}

// size is the memory that it takes.
func (d *dictionary) size() int { return len(d.entries) + 24*len(d.texts) }

// slotOf returns the slot that has a text, or is free for it.
func (d *dictionary) slotOf(text []byte) *int32 {
	for i := maphash.Bytes(d.seed, text); ; i++ {
		slot := &d.slots[i&uint64(len(d.slots)-1)]
		if *slot == 0 {
			return slot
		}
		if at := d.texts[*slot-1]; string(d.entries[at.start:at.end]) == string(text) {
			return slot
		}
	}
}

// text returns a text's number, and whether it is new.
func (d *dictionary) text(text []byte) (number int32, added bool) {
	if 2*len(d.texts) >= len(d.slots) {
		d.slots = make([]int32, max(2*len(d.slots), 64))
		for i, at := range d.texts {
			*d.slotOf(d.entries[at.start:at.end]) = int32(i) + 1
		}
	}
	slot := d.slotOf(text)
	if added = *slot == 0; added {
		d.entries, d.count = appendSized(d.entries, text), d.count+1
		d.texts, *slot = append(d.texts, span{int32(len(d.entries) - len(text)), int32(len(d.entries))}), d.count
	}
	return *slot - 1, added
}

// appendInts appends the numbers of plain integers. All those of a chunk must lie
// within a range of that many slots, so that their low bits tell them apart.
func (d *dictionary) appendInts(numbers []int32, plain []byte, width, slots int) []int32 {
	if d.slots == nil {
		d.slots = make([]int32, slots)
	}
	for value := range slices.Chunk(plain, width) {
		slot := &d.slots[int(binary.LittleEndian.Uint16(value))&(slots-1)]
		if *slot == 0 {
			d.entries, d.count = append(d.entries, value...), d.count+1
			*slot = d.count
		}
		numbers = append(numbers, *slot-1)
	}
	return numbers
}
