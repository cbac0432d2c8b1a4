package ledger

import (
	"cmp"
	"slices"
	"time"
)

// MaxSlots is how many slots a step's record holds. Only a job step has more than one.
const MaxSlots = 16

// Slot is a step's report on a replication slot that it reads.
type Slot struct {
	Name string `json:"name"`
	// HeldBytes is how much log the source keeps for it.
	HeldBytes int64     `json:"heldBytes"`
	Time      time.Time `json:"time"`
}

// AddSlots keeps the latest report on each slot and, if they are too many, those that hold back most.
func (r *StepRecord) AddSlots(slots ...Slot) {
	for _, slot := range slots {
		// Snapshots share the old list.
		r.Slots = append(slices.DeleteFunc(slices.Clone(r.Slots), func(old Slot) bool { return old.Name == slot.Name }), slot)
	}
	if len(r.Slots) > MaxSlots {
		slices.SortFunc(r.Slots, func(a, b Slot) int { return cmp.Compare(b.HeldBytes, a.HeldBytes) })
		r.Slots = r.Slots[:MaxSlots]
	}
}
