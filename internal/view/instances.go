package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/runner"
)

// Instance is one line of a job's history.
type Instance struct {
	Job         string            `json:"job"`
	Instance    string            `json:"instance"`
	Run         string            `json:"run,omitempty"`
	Parameters  map[string]string `json:"parameters,omitempty"`
	InstanceKey string            `json:"instanceKey,omitempty"`
	v1alpha1.Report
	Next Advice `json:"next,omitzero"`
}

// Instances is a table of instances, oldest first, and below it what to do about those that need a person.
func Instances(all []Instance) string {
	out := &strings.Builder{}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "JOB\tINSTANCE\tPARAMETERS\tRESULT\tSTARTED\tREAD\tWRITTEN\tSKIPPED\tMENDED\tREMAINING")
	for _, i := range all {
		counts, rejects, started := cmp.Or(i.Counts, &v1alpha1.Counts{}), cmp.Or(i.Rejects, &v1alpha1.Rejects{}), "-"
		if i.StartTime != nil {
			started = i.StartTime.UTC().Format(time.RFC3339)
		}
		fmt.Fprintln(table, strings.Join([]string{
			i.Job, i.Instance, i.identity(), Ending(i.BatchStatus, i.ExitStatus), started, humanize.Comma(counts.Read),
			humanize.Comma(counts.Write), humanize.Comma(runner.Counts(*counts).Skipped()),
			humanize.Comma(rejects.Mended), humanize.Comma(rejects.Remaining),
		}, "\t"))
	}
	_ = table.Flush() // A Builder takes everything.
	out.WriteString(latestSlots(all))
	for _, i := range all {
		if i.Next == (Advice{}) {
			continue
		}
		fmt.Fprintf(out, "\n%s %s\n", i.Job, i.Instance)
		out.WriteString(Explanation(i.Failure, i.Next))
	}
	return Printable(out.String())
}

func (i *Instance) identity() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(i.Parameters)) {
		pairs = append(pairs, name+"="+strings.Join(strings.Fields(i.Parameters[name]), " "))
	}
	if i.InstanceKey != "" {
		pairs = append(pairs, "(key "+i.InstanceKey+")")
	}
	return cmp.Or(strings.Join(pairs, " "), "-")
}

// SortInstances orders instances by job, and then by the start of their latest executions.
func SortInstances(all []Instance) {
	start := func(i Instance) (at time.Time) {
		if i.StartTime != nil {
			at = i.StartTime.Time
		}
		return at
	}
	slices.SortStableFunc(all, func(a, b Instance) int { return cmp.Or(cmp.Compare(a.Job, b.Job), start(a).Compare(start(b))) })
}
