package local

import (
	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/localstate"
	"github.com/tranche-dev/tranche/internal/view"
)

// Instances returns those that a state directory remembers, of one job or of all.
func Instances(dir, job string) (all []view.Instance, _ error) {
	entries, err := localstate.List(dir, job)
	for _, entry := range entries {
		instance := entry.Describe()
		if entry.Command.Wiring != "" && instance.BatchStatus != v1alpha1.Abandoned {
			instance.Next = commandsOf(entry.Command, entry.ID, entry.Parameters).Advise(&instance.Report, v1alpha1.Purpose{})
		}
		if !instance.BatchStatus.Ended() {
			instance.Next.Text = "A process is at work on it, or has died. If it has died, resume."
		}
		all = append(all, instance)
	}
	return all, err
}
