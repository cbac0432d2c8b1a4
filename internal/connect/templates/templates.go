// Package templates compiles the templates and expressions in a connector's options.
package templates

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// Compiler begins each error with the name of its option, whether it comes from compiling or from evaluating.
type Compiler struct {
	Env connector.Env
	// Item is nil where no item is in scope.
	Item *record.Schema
	// Err is the first mistake. If it is set, nothing that was compiled may be used.
	Err error
}

// Check notes an option's mistake, if there is one.
func (c *Compiler) Check(option string, err error) { c.Err = cmp.Or(c.Err, named(option, err)) }

func named(option string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", option, err)
}

// Add takes a function that was compiled in another way.
func Add[T any, F ~func(context.Context, record.Record) (T, error)](c *Compiler, option string, evaluate F, err error) F {
	c.Check(option, err)
	return func(ctx context.Context, item record.Record) (T, error) {
		result, err := evaluate(ctx, item)
		return result, named(option, err)
	}
}

// Template compiles a template.
func (c *Compiler) Template(option string, source options.Template) record.TextFunc {
	render, err := c.Env.Template(source, c.Item)
	return Add(c, option, render, err)
}

// Expression compiles an expression.
func (c *Compiler) Expression(option string, source options.Expression) record.Func {
	evaluate, err := c.Env.Expression(source, c.Item)
	return Add(c, option, evaluate, err)
}

// Condition says something of an item.
type Condition func(context.Context, record.Record) (bool, error)

// Condition compiles an expression that must give true or false. An item for which it gives anything else is bad.
// An option that is not set is false for every item.
func (c *Compiler) Condition(option string, source options.Expression) Condition {
	if source == "" {
		return func(context.Context, record.Record) (bool, error) { return false, nil }
	}
	evaluate := c.Expression(option, source)
	return func(ctx context.Context, item record.Record) (bool, error) {
		value, err := evaluate(ctx, item)
		if err == nil && value.Type() == record.JSON {
			value, err = record.DecodeJSON(value.Text())
		}
		if err == nil && value.Type() != record.Bool {
			err = runner.BadItem(fmt.Errorf("%s: it gave %.80s, and must give true or false", option, value.AppendJSON(nil)))
		}
		return err == nil && value.Bool(), err
	}
}

// Evaluate calls each of several functions for an item.
func Evaluate[T any, F ~func(context.Context, record.Record) (T, error)](ctx context.Context, all []F, item record.Record) ([]T, error) {
	return mapping.Try(all, func(evaluate F) (T, error) { return evaluate(ctx, item) })
}

// PerItem reports whether any of some valid templates needs the item, without which it does not compile.
// If so, an address that leads nowhere is that item's fault; if not, it is the job's.
func PerItem(env connector.Env, sources ...options.Template) bool {
	return slices.ContainsFunc(sources, func(source options.Template) bool {
		_, err := env.Template(source, nil)
		return err != nil
	})
}
