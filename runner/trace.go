package runner

import (
	"fmt"
	"time"
)

// Span is a finished stretch of work: an execution, a start of a step, or a part of one. It is made from
// the ledger, so work that several processes have shared gives one span, from the process that ends it.
type Span struct {
	// Trace names the execution, ID the span within it, and Parent the span that it belongs to.
	// They are the same in every process. The execution's own span has neither ID nor Parent.
	Trace, ID, Parent string
	// Step is empty for an execution, and Part is set for a part.
	Job, Step, Part string
	Started, Ended  time.Time
	Status          BatchStatus
	Exit            ExitStatus
	Failure         *Failure
	Counts          Counts
}

// spanPlace is where the steps of a part or child job belong in a trace.
type spanPlace struct{ trace, parent string }

func placeOfRun(i *Instance) spanPlace {
	return spanPlace{trace: fmt.Sprint(i.LedgerID, "@", i.Latest().Started.UnixNano())}
}

// below returns the place of what a start of a step contains.
func (p spanPlace) below(step string, started time.Time) spanPlace {
	return spanPlace{p.trace, fmt.Sprint(p.parent, "/", step, "@", started.UnixNano())}
}

// ofPodWork finds the step that has asked for some pod work, also in a child job.
func (p spanPlace) ofPodWork(i *Instance, id string) (spanPlace, bool) {
	for _, record := range i.Steps {
		place := p.below(record.Name, record.Started)
		if record.PodWork != nil && record.PodWork.ID == id {
			return place, true
		}
		if record.Child != nil {
			if place, found := place.ofPodWork(record.Child, id); found {
				return place, true
			}
		}
	}
	return p, false
}

func (e *execution) spanPlace() (place spanPlace) {
	switch parent, part := e.launch.parent, e.launch.part; {
	case parent != nil:
		return parent.e.spanPlace().below(parent.Name, parent.e.Journal.Step(parent.Name).Started)
	case part != nil:
		return part.place
	}
	e.Journal.Read(func(i *Instance) { place = placeOfRun(i) })
	return place
}

// traceStep is called once a step's ending is in the ledger.
func (e *execution) traceStep(r StepRecord) {
	if e.launch.Trace == nil {
		return
	}
	place, part := e.spanPlace(), e.part().Name
	e.launch.Trace(Span{
		Trace: place.trace, ID: place.below(r.Name, r.Started).parent + part, Parent: place.parent,
		Job: e.job.Name, Step: r.Name, Part: part,
		Started: r.Started, Ended: r.Ended, Status: r.Status, Exit: r.Exit, Failure: r.Failure, Counts: r.Counts,
	})
}

// traceRun is called once the execution's ending is in the ledger. Parts and child jobs have their steps' spans.
func (e *execution) traceRun(i Instance) {
	if e.launch.Trace == nil || e.launch.parent != nil || e.launch.part != nil {
		return
	}
	span := Span{
		Trace: placeOfRun(&i).trace, Job: e.job.Name,
		Started: i.Started, Ended: i.Ended, Status: i.Status, Exit: i.Exit, Failure: i.Failure,
	}
	if i.Correction == nil {
		span.Counts = i.Counts()
	}
	e.launch.Trace(span)
}
