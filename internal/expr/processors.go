package expr

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// Step is a processor that changes the item in place, so that a chain of them shares one frame.
type Step func(*frame) (keep bool, err error)

// StepOf returns a processor as a step.
func StepOf(process runner.Processor[record.Record, record.Record]) Step {
	return func(f *frame) (keep bool, err error) {
		f.item, keep, err = process(f.ctx, f.item)
		return keep, err
	}
}

// Chain returns a processor that gives each step what the one before has kept. The steps may be set later.
func Chain(steps ...Step) runner.Processor[record.Record, record.Record] {
	return func(ctx context.Context, item record.Record) (_ record.Record, keep bool, err error) {
		f := newFrame(ctx, &item)
		for _, step := range steps {
			keep, err = step(f)
			if !keep || err != nil {
				f.release()
				return record.Record{}, false, err
			}
			f.work, f.extended = baseWork, false
		}
		item.Schema, item.Values, item.Origin = f.item.Schema, f.item.Values, f.item.Origin
		f.release()
		return item, true, nil
	}
}

// Keep returns a step that filters out the items for which a condition is false.
func (c *Compiler) Keep(source string, item *record.Schema) (Step, error) {
	condition, err := c.condition(source, item)
	if err != nil {
		return nil, err
	}
	return condition.holds, nil
}

// Validate returns a step for which an item that breaks the rule is a
// [runner.BadItem]. The message is a template; without one, the rule is quoted.
func (c *Compiler) Validate(rule, message string, item *record.Schema) (Step, error) {
	condition, err := c.condition(rule, item)
	if err != nil {
		return nil, err
	}
	explain, err := c.Template(message, item, nil)
	if err != nil {
		return nil, fmt.Errorf("message: %w", err)
	}
	return func(f *frame) (bool, error) {
		valid, err := condition.holds(f)
		if valid || err != nil {
			return valid, err
		}
		text, err := explain(f.ctx, f.item)
		if err != nil {
			return false, fmt.Errorf("`%s` is false, and its message failed: %w", clip(rule), err)
		}
		if text == "" {
			text = "`" + clip(rule) + "` is false"
		}
		return false, runner.BadItem(errors.New(text))
	}, nil
}

// Set returns a step that makes the assignments in order, each seeing
// those before it, and the schema of its results.
func (c *Compiler) Set(set []options.NamedExpression, item *record.Schema) (Step, *record.Schema, error) {
	s := &setter{set: slices.Clone(set), declared: &layout{schemas: []*record.Schema{item}}}
	for _, assignment := range set {
		n, err := c.unit(string(assignment.Expr), s.declared.result()).compile(0, len(assignment.Expr))
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", assignment.Name, err)
		}
		s.values = append(s.values, n)
		s.declared.assign(record.Field{Name: string(assignment.Name), Type: n.fieldType(), Elements: elementsOf(n.syntax, s.declared.result())})
	}
	s.other.Store(s.declared)
	return s.assign, s.declared.result(), nil
}

// layout holds the schema before each assignment and after the last, and the slots assigned.
type layout struct {
	schemas []*record.Schema
	slots   []int
}

func (l *layout) result() *record.Schema { return l.schemas[len(l.slots)] }

func (l *layout) assign(field record.Field) {
	schema, slot := l.result().With(field)
	l.schemas, l.slots = append(l.schemas, schema), append(l.slots, slot)
}

type setter struct {
	set      []options.NamedExpression
	values   []*node
	declared *layout
	// other serves the latest record that had a schema of its own.
	other atomic.Pointer[layout]
}

func (s *setter) layoutOf(input *record.Schema) *layout {
	if input == s.declared.schemas[0] {
		return s.declared
	}
	for _, l := range []*layout{s.declared, s.other.Load()} {
		if l.schemas[0].Equal(input) {
			return l
		}
	}
	l := &layout{schemas: []*record.Schema{input}}
	for i, n := range s.values {
		l.assign(record.Field{Name: string(s.set[i].Name), Type: n.fieldType()})
	}
	s.other.Store(l)
	return l
}

// assign gives the item new values, and leaves the old ones as they were.
func (s *setter) assign(f *frame) (bool, error) {
	l := s.layoutOf(f.item.Schema)
	values := f.slab.Take(l.result().Len())
	copy(values, f.item.Values)
	for i, n := range s.values {
		f.item.Schema, f.item.Values = l.schemas[i], values[:l.schemas[i].Len()]
		v, err := n.collect(f)
		if err != nil {
			return false, fmt.Errorf("set %s: %w", s.set[i].Name, failedIn(string(s.set[i].Expr), err))
		}
		values[l.slots[i]] = v
	}
	f.item.Schema, f.item.Values = l.result(), values
	return true, nil
}
