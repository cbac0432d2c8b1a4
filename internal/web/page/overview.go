package page

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// Overview is the first screen.
type Overview struct {
	Concerns []Concern `json:"concerns,omitempty"`
	Jobs     []Summary `json:"jobs,omitempty"`
	// Namespaces are those that the user may see, unless that is all.
	Namespaces []string `json:"namespaces,omitempty"`
	Limited    bool     `json:"limited,omitempty"`
}

// Concern is something that needs a person.
type Concern struct {
	Ref
	Result  Result    `json:"result"`
	Message string    `json:"message"`
	Since   time.Time `json:"since,omitzero"`
	// ID and Label are the entry's, unless it is about the whole job.
	ID    string `json:"id,omitempty"`
	Label string `json:"label,omitempty"`
	// More counts the job's older entries with this result.
	More int `json:"more,omitempty"`
}

// Summary is a job at a glance.
type Summary struct {
	Ref
	Days     []Day     `json:"days,omitempty"`
	Last     *Entry    `json:"last,omitempty"`
	Schedule string    `json:"schedule,omitempty"`
	Zone     string    `json:"zone,omitempty"`
	Paused   bool      `json:"paused,omitempty"`
	Next     time.Time `json:"next,omitzero"`
	After    []string  `json:"after,omitempty"`
	WaitsFor string    `json:"waitsFor,omitempty"`
	// Active counts the entries that are at work or wait, and Remaining the rejects of all.
	Active    int   `json:"active"`
	Remaining int64 `json:"remaining"`
	Loading   bool  `json:"loading,omitempty"`
}

const summaryDays = 14

// NewOverview sums up jobs.
func NewOverview(all []*History, now time.Time) Overview {
	var o Overview
	for _, c := range placeAll(all) {
		summary := c.summary(all, summaryDays, now)
		o.Jobs, o.Concerns = append(o.Jobs, summary), append(o.Concerns, c.concerns(summary)...)
	}
	order := Results()
	slices.SortStableFunc(o.Concerns, func(a, b Concern) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a.Result), slices.Index(order, b.Result)), b.Since.Compare(a.Since))
	})
	return o
}

func placeAll(all []*History) (calendars []calendar) {
	slices.SortFunc(all, func(a, b *History) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Job, b.Job))
	})
	for _, h := range all {
		c := calendarOf(h)
		c.place()
		calendars = append(calendars, c)
	}
	return calendars
}

func (c calendar) summary(all []*History, days int, now time.Time) Summary {
	s := Summary{Ref: c.Ref, Days: c.days(all, now.AddDate(0, 0, -days-1), now), Loading: c.Loading}
	s.Days = s.Days[max(0, len(s.Days)-days):]
	if current := c.current(); len(current) > 0 {
		s.Last = &current[0]
	}
	for _, e := range c.Entries {
		if s.Remaining += e.Remaining; e.Result.Active() {
			s.Active++
		}
	}
	job := c.Definition
	if job == nil {
		return s
	}
	if schedule := job.Spec.Schedule; schedule != nil {
		s.Schedule, s.Zone, s.Paused = schedule.Cron, schedule.TimeZone, schedule.Suspend
	}
	if status := job.Status.Schedule; status != nil {
		s.Next = timeOf(status.NextTime)
	}
	for _, before := range job.Spec.After {
		s.After = append(s.After, before.Job)
	}
	s.WaitsFor = job.Status.WaitingFor
	return s
}

// concerns has the job's own, and the latest few entries of each result that needs a person.
func (c calendar) concerns(s Summary) (all []Concern) {
	const mostShown = 3
	if job := c.Definition; job != nil {
		for kind, result := range map[string]Result{v1alpha1.ConditionStalled: Stuck, v1alpha1.ConditionLate: Late} {
			if condition := meta.FindStatusCondition(job.Status.Conditions, kind); meta.IsStatusConditionTrue(job.Status.Conditions, kind) {
				all = append(all, Concern{Ref: c.Ref, Result: result, Message: condition.Message, Since: condition.LastTransitionTime.Time})
			}
		}
		slices.SortFunc(all, func(a, b Concern) int { return cmp.Compare(b.Result, a.Result) })
		for _, unfinished := range job.Status.Unfinished {
			// The job's status stands in for ledgers that are yet to come.
			if id := unfinished.Ledger[min(len(job.Name)+1, len(unfinished.Ledger)):]; c.Loading {
				result := ResultOf(&v1alpha1.Report{BatchStatus: unfinished.BatchStatus})
				all = append(all, Concern{Ref: c.Ref, Result: result, Since: unfinished.StartTime.Time, ID: id, Label: unfinished.Run})
			}
		}
	}
	// A job that has no dueWithin is never late, but it must not look well without last night's data.
	if last := len(s.Days) - 1; len(all) == 0 && s.Schedule != "" && !s.Paused && s.Active == 0 && last >= 0 && s.Days[last].Result == Missing {
		all = append(all, Concern{Ref: c.Ref, Result: Missing, Message: "A tick of its schedule has had no run.", Label: s.Days[last].Day})
	}
	shown, last := map[Result]int{}, map[Result]int{}
	for _, e := range c.current() {
		switch {
		case !e.Result.needsPerson():
		case shown[e.Result] == mostShown:
			all[last[e.Result]].More++
		default:
			shown[e.Result], last[e.Result] = shown[e.Result]+1, len(all)
			all = append(all, Concern{
				Ref: c.Ref, Result: e.Result, Message: e.Message, Since: cmp.Or(e.Ended, e.Started, e.Time), ID: e.ID, Label: cmp.Or(e.Label, e.Run),
			})
		}
	}
	return all
}
