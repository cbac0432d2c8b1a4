package view

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/runner"
)

func slots(step *runner.StepRecord) (all []v1alpha1.Slot) {
	for _, slot := range step.Slots {
		all = append(all, v1alpha1.Slot{
			Name: excerpt.Clip(slot.Name, maxWord), HeldBytes: slot.HeldBytes, Time: metav1.NewTime(slot.Time).Rfc3339Copy(),
		})
	}
	return all
}

// Bytes spells a size.
func Bytes(size int64) string { return humanize.IBytes(uint64(max(size, 0))) }

func describeSlot(slot v1alpha1.Slot) string {
	return fmt.Sprintf("the slot %s held back %s of log at %s", slot.Name, Bytes(slot.HeldBytes), slot.Time.UTC().Format(time.RFC3339))
}

// latestSlots has a line for each slot that any of the instances has reported on.
func latestSlots(all []Instance) string {
	latest := map[string]v1alpha1.Slot{}
	for _, instance := range all {
		for _, step := range instance.Steps {
			for _, slot := range step.Slots {
				if key := instance.Job + " " + step.Name + ":" + slot.Name; !slot.Time.Time.Before(latest[key].Time.Time) {
					latest[key] = slot
				}
			}
		}
	}
	out := &strings.Builder{}
	for i, key := range slices.Sorted(maps.Keys(latest)) {
		if i == 0 {
			out.WriteString("\n")
		}
		step, _, _ := strings.Cut(key, ":")
		fmt.Fprintf(out, "%s: %s\n", step, describeSlot(latest[key]))
	}
	return out.String()
}
