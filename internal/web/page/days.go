package page

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/view"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/schedule"
)

// Day is a cell of a job's grid.
type Day struct {
	Day    string `json:"day"`
	Result Result `json:"result"`
	// ID is that of its entry, if it has just one.
	ID        string `json:"id,omitempty"`
	Entries   int    `json:"entries"`
	Written   int64  `json:"written"`
	Remaining int64  `json:"remaining"`
}

// calendar places a job's work on days.
type calendar struct {
	*History
	zone *time.Location
	// parameter is the date that identifies the job's instances, if there is one.
	parameter string
	// identifying are all the parameters that do.
	identifying []string
}

func calendarOf(h *History) calendar {
	c := calendar{History: h, zone: time.UTC}
	if job := h.Definition; job != nil {
		c.zone = definition.Run{Time: time.Unix(1, 0).UTC()}.In(job).Time.Location()
		names := definition.IdentifyingParameters(job)
		if at := slices.IndexFunc(names, func(name string) bool { return definition.TypeOf(job, name) == "date" }); at >= 0 {
			c.parameter = names[at]
		}
		c.identifying = names
	}
	return c
}

func (c calendar) dayOf(at time.Time, parameters runner.Parameters) string {
	for _, p := range parameters {
		if p.Name == c.parameter || c.Definition == nil && p.Type == "date" && !p.NonIdentifying {
			if _, err := time.Parse(time.DateOnly, p.Value); err == nil {
				return p.Value
			}
		}
	}
	return at.In(c.zone).Format(time.DateOnly)
}

// place gives each entry its day, and puts the newest first.
func (c calendar) place() {
	for i := range c.Entries {
		e := &c.Entries[i]
		e.Day = c.dayOf(e.Time, e.parameters)
	}
	slices.SortFunc(c.Entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(b.Day, a.Day), b.Time.Compare(a.Time), b.Started.Compare(a.Started), cmp.Compare(a.ID, b.ID))
	})
}

// days returns those that have work or lack it, oldest first. It looks for gaps from a time on.
func (c calendar) days(all []*History, from, now time.Time) []Day {
	byDay, order := map[string]Day{}, Results()
	entries, kept, distinct := c.current(), map[work]bool{}, map[string]int{}
	for _, e := range entries {
		w := c.workOf(e)
		if _, met := kept[w]; !met {
			distinct[e.Day]++
		}
		kept[w] = kept[w] || e.Result != Abandoned
	}
	for _, e := range entries {
		day, known := byDay[e.Day]
		replaced := e.Result == Abandoned && kept[c.workOf(e)]
		if !replaced && (day.Result == "" || slices.Index(order, e.Result) < slices.Index(order, day.Result)) {
			day.Result = e.Result
		}
		if day.ID = ""; !known {
			day.ID = e.ID
		}
		day.Day, day.Entries, day.Written, day.Remaining = e.Day, day.Entries+1, day.Written+e.Written, day.Remaining+e.Remaining
		byDay[e.Day] = day
	}
	if from.Before(c.Forgotten) {
		from = c.Forgotten
	}
	for _, date := range c.expected(from) {
		if _, known := byDay[date]; !known {
			byDay[date] = Day{Day: date, Result: Missing}
		}
	}
	for _, date := range slices.Concat(c.short(distinct, from, now), c.unfollowed(all, from)) {
		if day := byDay[date]; day.Entries == 0 || slices.Index(order, Missing) < slices.Index(order, day.Result) {
			day.Day, day.Result, day.ID = date, Missing, ""
			byDay[date] = day
		}
	}
	return slices.SortedFunc(maps.Values(byDay), func(a, b Day) int { return cmp.Compare(a.Day, b.Day) })
}

// work is what an entry is for. Instances that differ only in their keys are for the same.
type work struct{ day, identity string }

func (c calendar) workOf(e Entry) work {
	var pairs []string
	for _, p := range e.parameters {
		// A run without an instance does not say which of its parameters identify it.
		if !p.NonIdentifying && (e.Instance || slices.Contains(c.identifying, p.Name)) {
			pairs = append(pairs, p.Name+"="+p.Value)
		}
	}
	slices.Sort(pairs)
	return work{e.Day, strings.Join(pairs, "\x00")}
}

// current leaves out the runs that ended without an instance, once the job has completed something since, unless their work is still owed.
func (c calendar) current() []Entry {
	var success time.Time
	begun := map[work]bool{}
	for _, e := range c.Entries {
		if e.Instance {
			begun[c.workOf(e)] = true
		}
		if e.Result.Completed() && e.Ended.After(success) {
			success = e.Ended
		}
	}
	return slices.DeleteFunc(slices.Clone(c.Entries), func(e Entry) bool {
		return !e.Instance && e.Result == Failed && cmp.Or(e.Ended, e.Time).Before(success) && !c.owed(e, begun)
	})
}

// owed holds if a refused run asked for work that no instance has begun. One whose parameters do not fit was a slip of the hand.
func (c calendar) owed(e Entry, begun map[work]bool) bool {
	if len(c.identifying) == 0 {
		return false
	}
	var err error
	e.parameters, err = definition.Parameters(c.Definition, view.Values(e.parameters), definition.Run{Name: e.Run, Namespace: c.Namespace, Time: e.Time.UTC()})
	e.Day = c.dayOf(e.Time, e.parameters)
	return err == nil && !begun[c.workOf(e)]
}

// expected returns days that should have work, where no schedule says how much.
func (c calendar) expected(from time.Time) (days []string) {
	job := c.Definition
	switch {
	case job == nil || c.Loading:
	case len(definition.IdentifyingParameters(job)) == 0: // Any run does such a job's work, so only the operator knows of a gap.
		if s := job.Status.Schedule; s != nil && s.LastMissedTime != nil {
			days = append(days, c.dayOf(s.LastMissedTime.Time, nil))
		}
	case job.Spec.Schedule != nil || c.parameter == "" || len(c.Entries) == 0 || definition.Follows(job):
	default:
		first, _ := time.Parse(time.DateOnly, c.Entries[len(c.Entries)-1].Day) // A day is always well formed.
		for day, _ := time.Parse(time.DateOnly, c.Entries[0].Day); day.After(first) && day.After(from); day = day.AddDate(0, 0, -1) {
			days = append(days, day.Format(time.DateOnly))
		}
	}
	return days
}

// short returns the days that have less distinct work than their past ticks call for.
// It counts and does not compare them, so that moving a schedule's hour or minute leaves the past as it was.
func (c calendar) short(distinct map[string]int, from, now time.Time) (days []string) {
	// A tick that has only just passed has yet to get its run.
	const grace = time.Minute
	job := c.Definition
	if job == nil || c.Loading || job.Spec.Schedule == nil || len(definition.IdentifyingParameters(job)) == 0 {
		return nil
	}
	ticks, err := definition.Schedule(job.Spec.Schedule)
	if err != nil {
		return nil
	}
	// Work is due from the job's creation, or from its first entry if that is earlier.
	due, firstDay := cmp.Or(job.CreationTimestamp.Time, now), c.dayOf(now, nil)
	for _, e := range c.Entries {
		if firstDay = min(firstDay, e.Day); e.Time.Before(due) {
			due = e.Time
		}
	}
	begun, _ := time.ParseInLocation(time.DateOnly, firstDay, c.zone) // A day is always well formed.
	if due.Before(begun) {
		begun = due
	}
	wanted, last := map[string]int{}, ""
	for tick := ticks.Next(later(from, begun).Add(-time.Second)); !tick.IsZero() && tick.Before(now.Add(-grace)); {
		run := definition.Run{Name: schedule.RunName(c.Job, tick), Namespace: c.Namespace, Time: tick.UTC()}
		parameters, _ := definition.Parameters(job, nil, run) // Else the tick's own day.
		day, instance := c.dayOf(tick, parameters), view.Identity(parameters)
		counts := instance != last && (!tick.Before(due) || day > firstDay && distinct[day] == 0)
		if counts {
			wanted[day]++
		}
		lacking := wanted[day] > distinct[day]
		if lacking {
			days = append(days, day)
		}
		if year, month, date := tick.In(c.zone).Date(); lacking || instance == last { // The day's other ticks would change nothing.
			tick = later(tick, time.Date(year, month, date+1, 0, 0, -1, 0, c.zone))
		}
		tick, last = ticks.Next(tick), instance
	}
	return days
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// unfollowed returns the days, since this job's first, on which a job before it has work for which it has none.
func (c calendar) unfollowed(all []*History, from time.Time) (days []string) {
	job := c.Definition
	if job == nil || c.Loading || job.Spec.Schedule != nil || c.parameter == "" || len(c.Entries) == 0 || !definition.Follows(job) {
		return nil
	}
	first, own := c.Entries[len(c.Entries)-1].Day, map[string][]Entry{}
	for _, e := range c.Entries {
		own[e.Day] = append(own[e.Day], e)
	}
	for _, other := range all {
		if !follows(c.History, other) {
			continue
		}
		for _, e := range other.Entries {
			belongs := func(mine Entry) bool { return c.agree(mine, e) }
			if e.Day > first && e.Time.After(from) && !e.Result.Active() && !slices.ContainsFunc(own[e.Day], belongs) {
				days = append(days, e.Day)
			}
		}
	}
	return days
}

// agree reports whether an entry of another job has the same values for the identifying parameters that both have.
func (c calendar) agree(mine, other Entry) bool {
	return !slices.ContainsFunc(other.parameters, func(p runner.Parameter) bool {
		differs := func(q runner.Parameter) bool { return q.Name == p.Name && q.Value != p.Value }
		return other.Instance && !p.NonIdentifying && slices.Contains(c.identifying, p.Name) && slices.ContainsFunc(mine.parameters, differs)
	})
}

func follows(h, other *History) bool {
	return h.Definition != nil && h.Namespace == other.Namespace && slices.Contains(h.Definition.Spec.After, v1alpha1.Dependency{Job: other.Job})
}
