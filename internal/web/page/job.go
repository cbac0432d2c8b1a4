package page

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
)

// Job is the screen of one job.
type Job struct {
	Summary
	Today    string    `json:"today"`
	Concerns []Concern `json:"concerns,omitempty"`
	Warning  string    `json:"warning,omitempty"`
	// Entries are a page of the Matching ones. Recent are the latest that have ended, oldest first.
	Entries    []Entry     `json:"entries,omitempty"`
	Matching   int         `json:"matching"`
	Recent     []Entry     `json:"recent,omitempty"`
	Before     []Summary   `json:"before,omitempty"`
	Followers  []Summary   `json:"followers,omitempty"`
	Flow       Flow        `json:"flow"`
	Manifest   string      `json:"manifest,omitempty"`
	Parameters []Parameter `json:"parameters,omitempty"`
	CanLaunch  bool        `json:"canLaunch"`
	Denied     string      `json:"denied,omitempty"`
	Command    string      `json:"command,omitempty"`
	// Lag is how many days a tick comes after the day that it loads.
	Lag int `json:"lag,omitempty"`
}

// Parameter is a field of the form that starts a job.
type Parameter struct {
	Name     string   `json:"name"`
	Type     string   `json:"type"`
	Default  string   `json:"default,omitempty"`
	Required bool     `json:"required,omitempty"`
	Enum     []string `json:"enum,omitempty"`
	// Day is set for the one that says which day an instance is for.
	Day bool `json:"day,omitempty"`
}

// Filter picks entries. What is empty picks all.
type Filter struct {
	Day    string
	Result Result
	Page   int
}

const (
	gridDays     = 53 * 7
	pageEntries  = 25
	chartEntries = 60
)

// NewJob describes one of a namespace's jobs, or returns nil if it is not among them.
func NewJob(ref Ref, all []*History, filter Filter, rights Rights, now time.Time) *Job {
	calendars := placeAll(all)
	at := slices.IndexFunc(calendars, func(c calendar) bool { return c.Ref == ref })
	if at < 0 {
		return nil
	}
	c := calendars[at]
	j := &Job{
		Summary: c.summary(all, gridDays, now), Today: c.dayOf(now, nil), Warning: c.Problem,
		CanLaunch: rights.Launch && c.Definition != nil, Denied: rights.Reason, Command: rights.Command,
	}
	j.Concerns = c.concerns(j.Summary)
	for _, e := range c.Entries {
		if cmp.Or(filter.Day, e.Day) == e.Day && cmp.Or(filter.Result, e.Result) == e.Result {
			if j.Matching/pageEntries == filter.Page {
				j.Entries = append(j.Entries, e)
			}
			j.Matching++
		}
		if e.Instance && !e.Ended.IsZero() && len(j.Recent) < chartEntries {
			j.Recent = append(j.Recent, e)
		}
	}
	slices.Reverse(j.Recent)
	for _, other := range calendars {
		if follows(c.History, other.History) {
			j.Before = append(j.Before, other.summary(all, summaryDays, now))
		}
		if follows(other.History, c.History) {
			j.Followers = append(j.Followers, other.summary(all, summaryDays, now))
		}
	}
	if job := c.Definition; job != nil {
		j.Flow, j.Manifest, j.Parameters = FlowOf(job), manifest(job), c.form()
		j.Lag = c.lag(now)
		if warning := meta.FindStatusCondition(job.Status.Conditions, v1alpha1.ConditionWarning); warning != nil {
			j.Warning = warning.Message
		}
	}
	return j
}

func (c calendar) lag(now time.Time) int {
	// Without a default, the day is the tick's own.
	parameters, _ := definition.Parameters(c.Definition, nil, definition.Run{Name: c.Job, Namespace: c.Namespace, Time: now.UTC()})
	tick, _ := time.Parse(time.DateOnly, c.dayOf(now, nil)) // A day is always well formed.
	day, _ := time.Parse(time.DateOnly, c.dayOf(now, parameters))
	return int(tick.Sub(day) / (24 * time.Hour))
}

func (c calendar) form() (fields []Parameter) {
	for i, p := range c.Definition.Spec.Parameters {
		fields = append(fields, Parameter{
			Name: p.Name, Type: definition.TypeOf(c.Definition, p.Name), Default: string(ptr.Deref(p.Default, "")),
			Required: definition.NeedsValue(&c.Definition.Spec.Parameters[i]), Enum: p.Enum, Day: p.Name == c.parameter,
		})
	}
	return fields
}
