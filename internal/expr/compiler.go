// Package expr compiles CEL expressions and $(...) templates over records.
//
// cel-go parses the source. This package checks the tree and turns it into
// closures over [record.Value], because CEL's own values have no decimals or
// dates and would cost an allocation per field. Everything it returns is safe
// for concurrent use.
package expr

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// Run is what is known of a run before it starts.
type Run struct {
	Name, Namespace, Job string
	// Time is when the run was scheduled or created. Its location decides run.date.
	Time time.Time
}

// Globals are the values that stay the same for a whole run.
type Globals struct {
	Run Run
	// Params may have a schema and no values, to check expressions.
	Params record.Record
	// Totals are the names under step.totals, and State the fields of the variable state.
	Totals []string
	State  *record.Schema
}

// Compiler compiles expressions. It is a [record.Compiler].
type Compiler struct {
	globals         Globals
	open, listening bool
}

// New returns a compiler.
func New(globals Globals) *Compiler { return &Compiler{globals: globals} }

// Open returns a compiler for items that may have fields beyond their schema.
func (c *Compiler) Open() *Compiler {
	return &Compiler{globals: c.globals, open: true, listening: c.listening}
}

// Listening returns an open compiler that also knows the variables of an [Event].
func (c *Compiler) Listening() *Compiler {
	return &Compiler{globals: c.globals, open: true, listening: true}
}

// Event is what a listener is told: the variables event, items, error and source.
type Event struct {
	Name  string
	Items []record.Record
	// Error is empty if there is none. Expressions may send it anywhere, so it must hold no secret.
	Error  string
	Source runner.Location
}

type eventKey struct{}

// WithEvent returns a context in which expressions see the event.
func WithEvent(ctx context.Context, event Event) context.Context {
	return context.WithValue(ctx, eventKey{}, event)
}

func eventFrom(ctx context.Context) Event {
	event, _ := ctx.Value(eventKey{}).(Event)
	return event
}

// Info describes a valid expression or template.
type Info struct {
	// Type is [record.Dynamic] if it is known only at run time.
	Type record.Type
	// Changing is set if it reads counts or a context, so stages cannot overlap.
	Changing bool
	// References are the variables and members that it reads, such as item and params.day, and "now" if it reads the clock.
	References []string
}

// Reads reports whether it may read one of these variables or members, or a part of one.
func (i Info) Reads(names ...string) bool {
	return slices.ContainsFunc(i.References, func(reference string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return within(reference, name) || within(name, reference) })
	})
}

// KnownAtLaunch reports whether it reads nothing but the parameters and the run.
func (i Info) KnownAtLaunch() bool {
	return !slices.ContainsFunc(i.References, func(name string) bool { return !within(name, "params") && !within(name, "run") })
}

func within(member, variable string) bool { return strings.HasPrefix(member+".", variable+".") }

// CheckSetting validates a setting that is an expression or template, and passes any other.
func (c *Compiler) CheckSetting(setting options.Setting, item *record.Schema) (Info, error) {
	if setting.PerStep {
		item = nil
	}
	switch setting.Kind {
	case options.IsTemplate:
		return c.CheckTemplate(setting.Text, item)
	case options.IsExpression:
		return c.Check(setting.Text, item)
	default:
		return Info{}, nil
	}
}

// Inspect says what the expressions and templates among settings read, wherever they stand. It has an error if any is invalid.
func (c *Compiler) Inspect(settings ...options.Setting) (all Info, first error) {
	for _, setting := range settings {
		info, err := c.Listening().CheckSetting(setting, record.NewSchema())
		all.Changing, all.References = all.Changing || info.Changing, append(all.References, info.References...)
		first = cmp.Or(first, err)
	}
	return all, first
}

// Check validates an expression. A nil schema means that there is no item.
func (c *Compiler) Check(source string, item *record.Schema) (Info, error) {
	u := c.unit(source, item)
	n, err := u.compile(0, len(source))
	if err != nil {
		return Info{}, err
	}
	return u.info(n.fieldType()), nil
}

// Expression compiles an expression. Its errors are [runner.BadItem] where the
// item is at fault.
func (c *Compiler) Expression(source string, item *record.Schema) (record.Func, error) {
	n, err := c.unit(source, item).compile(0, len(source))
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, item record.Record) (record.Value, error) {
		if n.constant != nil {
			return *n.constant, nil
		} else if n.slotIn != nil && n.slotIn == item.Schema {
			return item.Values[n.slot], nil
		}
		f := newFrame(ctx, &item)
		v, err := n.eval(f)
		f.release()
		if err != nil {
			return record.Value{}, failedIn(source, err)
		}
		return v, nil
	}, nil
}

// Condition compiles an expression that must be true or false.
func (c *Compiler) Condition(source string, item *record.Schema) (func(context.Context, record.Record) (bool, error), error) {
	condition, err := c.condition(source, item)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, item record.Record) (bool, error) {
		f := newFrame(ctx, &item)
		holds, err := condition.holds(f)
		f.release()
		return holds, err
	}, nil
}

type condition struct {
	source string
	node   *node
}

func (c *Compiler) condition(source string, item *record.Schema) (*condition, error) {
	n, err := c.unit(source, item).compile(0, len(source), record.Bool)
	return &condition{source, n}, err
}

func (c *condition) holds(f *frame) (bool, error) {
	holds, err := c.node.test(f)
	if err != nil {
		return false, failedIn(c.source, err)
	}
	return holds, nil
}

func (u *unit) info(kind record.Type) Info {
	return Info{Type: kind, Changing: u.changing, References: slices.Compact(slices.Sorted(slices.Values(u.references)))}
}

func failedIn(source string, err error) error { return fmt.Errorf("%w, in `%s`", err, clip(source)) }
