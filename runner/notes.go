package runner

import (
	"context"
	"time"

	"github.com/tranche-dev/tranche/internal/ledger"
)

// Note tells the run's user of something that the step did beside writing items. It is logged, and the step's status
// shows as many notes as it has room for.
func Note(ctx context.Context, text string) {
	scope := scopeFrom(ctx)
	scope.log.InfoContext(ctx, text)
	if s := scope.shown; s != nil {
		s.e.Journal.Update(func(i *Instance) { i.Step(s.Name).AddNotes(s.e.Redact(text)) })
	}
}

// HoldsBack reports how many bytes of its log a source keeps for a replication slot that the step reads.
// The step's status shows the latest report, and the operator's alerts go by it.
func HoldsBack(ctx context.Context, slot string, bytes int64) {
	scope := scopeFrom(ctx)
	scope.log.InfoContext(ctx, "the slot holds back log", "slot", slot, "bytes", bytes)
	if s := scope.shown; s != nil {
		report := ledger.Slot{Name: slot, HeldBytes: max(bytes, 0), Time: time.Now()}
		s.e.Journal.Update(func(i *Instance) { i.Step(s.Name).AddSlots(report) })
	}
}

// shown returns the step that the status shows for this one, which may be a part or belong to a child job.
func (s *stepRun) shown() *stepRun {
	if parent := s.e.launch.parent; parent != nil {
		return parent.shown()
	}
	return s
}
