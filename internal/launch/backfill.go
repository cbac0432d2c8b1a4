package launch

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner/schedule"
)

const maxBackfilled = 1000

// Span says which ticks a backfill is for. To is by default now, and Cron the job's or else daily.
type Span struct{ From, To, Cron string }

// Backfill plans a run for each instance that the ticks lead to. All are checked before any is created.
func (r Request) Backfill(span Span) (all []Planned, _ error) {
	ticks, err := span.ticks(r.Job, r.Now)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, tick := range ticks {
		planned, err := r.plan(r.runName(tick), v1alpha1.BatchJobRunSpec{ScheduledTime: new(metav1.NewTime(tick))})
		if err != nil {
			return nil, err
		}
		// A failed instance of such a job is taken up by the next run, whose own tick would be passed over.
		if !planned.Parameters.Identify() {
			return nil, fmt.Errorf("job %s has no identifying parameter to tell one tick's work from another's; "+
				"declare one, such as {name: day, type: date, default: \"$(run.date)\"}", r.Job.Name)
		}
		if instance := view.Identity(planned.Parameters); !seen[instance] {
			seen[instance], all = true, append(all, planned)
		}
	}
	if r.Job.Spec.ConcurrencyPolicy == v1alpha1.Replace && len(all) > 1 {
		return nil, fmt.Errorf("job %s has concurrencyPolicy Replace, so each run would stop the one before; set Forbid for the backfill", r.Job.Name)
	}
	return all, nil
}

// runName is the schedule's own, so that no tick has two runs, unless the request is for other work.
func (r Request) runName(tick time.Time) string {
	job := r.Job.Name
	if r.InstanceKey == "" && len(r.Parameters) == 0 {
		return schedule.RunName(job, tick)
	}
	var pairs []string
	for name, value := range r.Parameters {
		pairs = append(pairs, name+"="+value)
	}
	slices.Sort(pairs)
	const room = 52 - len("-00000000")
	variant := crc32.ChecksumIEEE(fmt.Appendf(nil, "%q%q%q", job, r.InstanceKey, pairs))
	return fmt.Sprintf("%s-%08x", schedule.RunName(strings.TrimRight(job[:min(len(job), room)], ".-"), tick), variant)
}

func (s Span) ticks(job *v1alpha1.BatchJob, now time.Time) (ticks []time.Time, err error) {
	spec := ptr.Deref(job.Spec.Schedule, v1alpha1.Schedule{Cron: "@daily"})
	spec.Cron = cmp.Or(s.Cron, spec.Cron)
	series, err := definition.Schedule(&spec)
	if err != nil {
		return nil, err
	}
	zone := series.Next(now).Location()
	from, _, fromErr := ParseSpan("--from", s.From, zone)
	_, to, toErr := ParseSpan("--to", cmp.Or(s.To, now.Format(time.RFC3339)), zone)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, err
	}
	// A tick that is yet to come belongs to the schedule.
	for tick := series.Next(from.Add(-time.Second)); !tick.After(to) && !tick.After(now); tick = series.Next(tick) {
		ticks = append(ticks, tick)
		if len(ticks) > maxBackfilled {
			return nil, fmt.Errorf("that is more than %d ticks; end with --to %s, and go on from there",
				maxBackfilled, ticks[maxBackfilled-1].Format(time.RFC3339))
		}
	}
	if len(ticks) == 0 {
		return nil, fmt.Errorf("%q has no past tick from %s to %s", spec.Cron, from.Format(time.RFC3339), to.Format(time.RFC3339))
	}
	return ticks, nil
}

// ParseSpan returns the first and last second of a day, or twice the same time.
func ParseSpan(flag, text string, zone *time.Location) (first, last time.Time, err error) {
	if day, err := time.ParseInLocation(time.DateOnly, text, zone); err == nil {
		return day, day.AddDate(0, 0, 1).Add(-time.Second), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.ParseInLocation(layout, strings.ToUpper(strings.Replace(text, " ", "T", 1)), zone); err == nil {
			return at, at, nil
		}
	}
	return first, last, fmt.Errorf("%s %q: write a day as 2026-12-30, or a time as 2026-12-30T02:00 with or without an offset", flag, text)
}
