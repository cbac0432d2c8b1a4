package compile

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/expr"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/http"
	"github.com/tranche-dev/tranche/runner/connector/log"
	"github.com/tranche-dev/tranche/runner/connector/mail"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/record"
)

type itemListener = runner.ItemListener[record.Record, record.Record]

// Listener has the functions of both of the engine's kinds of listener.
type Listener struct {
	Steps runner.Listener
	Items itemListener
}

// listeners builds a manifest's listeners in the engine's two forms.
func (b *builder) listeners(field string, specs []v1alpha1.Listener) (ofSteps []runner.Listener, ofItems []itemListener) {
	for i := range specs {
		if b.DryRun != nil && effectOf(&specs[i]) != "" {
			continue
		}
		l := b.listener(index(field, i), &specs[i])
		ofSteps = append(ofSteps, l.Steps)
		// A step with an item listener runs in strict sequence, so none is added in vain.
		if !reflect.ValueOf(l.Items).IsZero() {
			ofItems = append(ofItems, l.Items)
		}
	}
	return ofSteps, ofItems
}

// listener sets only the engine's functions for the events that are asked for, so that the others cost nothing.
func (b *builder) listener(field string, spec *v1alpha1.Listener) (l Listener) {
	compiler, item := b.compiler.Listening(), record.NewSchema()
	s, events := subscription{spec: spec, redact: b.secrets.redact}, spec.Events
	var own Listener
	var err error
	switch {
	case spec.Custom != nil:
		own, err = custom(b, ListenerKind, spec.Custom)
		handled := own.events()
		if events == nil {
			events = handled
		}
		unhandled := slices.IndexFunc(events, func(event v1alpha1.Event) bool { return !slices.Contains(handled, event) })
		if b.problems.Check(field+".custom", err) && unhandled >= 0 {
			b.problems.Add(field+".events", "listener %q does not handle %s; it handles %v", spec.Custom.Name, events[unhandled], handled)
		}
	case spec.SetExitCode != "":
		code, err := compiler.Template(string(spec.SetExitCode), item, nil)
		b.problems.Check(field+".setExitCode", err)
		own.Steps.AfterStep = func(ctx context.Context) (exit runner.ExitStatus, err error) {
			exit.Code, err = code(ctx, record.Record{})
			return exit, err
		}
		own.Steps.AfterJob = own.Steps.AfterStep
	default:
		s.action = b.action(field, spec, item, connector.Env{Compiler: compiler, Volumes: b.Volumes})
	}
	if spec.When != "" {
		s.when, err = compiler.Condition(string(spec.When), item)
		b.problems.Check(field+".when", err)
	}
	for _, event := range events {
		s.event = event
		l.hooks(&own)[event].subscribe(s)
	}
	return l
}

type action = func(context.Context, record.Record) error

func (b *builder) action(field string, spec *v1alpha1.Listener, item *record.Schema, env connector.Env) (act action) {
	err := errNoConnector
	switch {
	case spec.Log != nil:
		line := *spec.Log
		line.Message = cmp.Or(line.Message, "$(event)")
		field += ".log"
		act, err = log.NewAction(line, item, env)
	case spec.SQL != nil:
		field += ".sql"
		act, err = using(b, spec.SQL.Connection, database, func(db *sql.DB) (action, error) {
			return sql.NewAction(db, *spec.SQL, item, env)
		})
	case spec.HTTP != nil:
		field += ".http"
		act, err = using(b, spec.HTTP.Connection, address, func(url string) (action, error) {
			return http.NewAction(url, *spec.HTTP, item, env)
		})
	case spec.Mail != nil:
		field += ".mail"
		act, err = using(b, spec.Mail.Connection, address, func(url string) (action, error) {
			return mail.NewAction(url, *spec.Mail, item, env)
		})
	}
	b.problems.Check(field, err)
	return act
}

// subscription is a manifest's listener at one of its events.
type subscription struct {
	spec  *v1alpha1.Listener
	event v1alpha1.Event
	when  func(context.Context, record.Record) (bool, error)
	// action is nil if the listener has a function of its own for the event.
	action action
	redact func(string) string
}

// subject is what an event is about.
type subject struct {
	item  record.Record
	items []record.Record
	err   error
}

// tell runs the listener's action or its own function, if its condition holds.
func (s subscription) tell(ctx context.Context, about subject, own func(context.Context) error) error {
	event := expr.Event{Name: string(s.event), Items: about.items, Source: cmp.Or(about.item.Origin, runner.LocationOf(about.err))}
	if about.err != nil {
		event.Error = s.redact(about.err.Error())
	}
	ctx = expr.WithEvent(ctx, event)
	if s.when != nil {
		if holds, err := s.when(ctx, about.item); !holds || err != nil {
			return err
		}
	}
	switch {
	case s.action == nil:
		return own(ctx)
	case alreadyDone(ctx, s.spec, s.event):
		return nil
	case slices.Contains([]v1alpha1.Event{v1alpha1.BeforeJob, v1alpha1.AfterJob, v1alpha1.BeforeStep, v1alpha1.AfterStep}, s.event):
		return listenerRetry.Do(ctx, func() error { return s.action(ctx, about.item) })
	}
	return s.action(ctx, about.item)
}

// tellError is tell for the events that are themselves about an error, and so cannot fail.
func (s subscription) tellError(ctx context.Context, about subject, own func(context.Context)) {
	if err := s.tell(ctx, about, func(ctx context.Context) error { own(ctx); return nil }); err != nil {
		runner.Logger(ctx).Error("a listener failed", "event", s.event, "error", s.redact(err.Error()))
	}
}

// alreadyDone keeps preparations from being repeated on work that has since been
// committed: `DELETE FROM staging` must not run again because a run was resumed.
func alreadyDone(ctx context.Context, spec *v1alpha1.Listener, event v1alpha1.Event) bool {
	if event == v1alpha1.BeforeJob {
		run := runner.RunFrom(ctx)
		return run.Recovered || spec.SQL != nil && run.Resumed
	}
	return event == v1alpha1.BeforeStep && spec.SQL != nil && runner.StepFrom(ctx).Resumed
}

// listenerRetry covers the events that no step's retry does, so that one dropped connection does not lose the page
// about a failed job. It belongs to no attempt, since a request to stop must not end it.
var listenerRetry = new(attempt.Attempt).Process(attempt.Policy{
	Retry: attempt.Retry{MaxAttempts: 5}, OnRetry: func(context.Context, int, time.Duration, error) error { return nil },
})
