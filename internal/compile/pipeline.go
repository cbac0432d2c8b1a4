package compile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tranche-dev/tranche/internal/expr"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

type outcome = runner.Outcome[record.Record]

// pipeline is a step's processors. It is a stream so that it binds them once
// the reader is open and knows its schema, and before the writers ask for theirs.
type pipeline struct {
	source record.Source
	stages []stage
	// steps[i] is what stages[i] does, unless it takes chunks.
	steps []expr.Step
	// routes set up the writers' when and forEach.
	routes []func(*record.Schema) error
	schema *record.Schema
}

// stage is one processor. It has a batch function, or else bind returns a step.
type stage struct {
	field string
	bind  stepBinder
	batch runner.BatchProcessor[record.Record, record.Record]
	close func() error
}

type stepBinder = func(context.Context, *record.Schema) (expr.Step, *record.Schema, error)

// asStep is for the processors that are no expressions.
func asStep(process recordProcessor, result *record.Schema, err error) (expr.Step, *record.Schema, error) {
	return expr.StepOf(process), result, err
}

func (p *pipeline) Open(ctx context.Context, _ runner.State) (err error) {
	p.schema = p.source.Schema()
	for i := range p.stages {
		stage := &p.stages[i]
		p.steps[i], p.schema, err = stage.bind(ctx, p.schema)
		if err != nil {
			return invalid(fmt.Errorf("%s: %w", stage.field, err))
		}
	}
	for _, route := range p.routes {
		if err := route(p.schema); err != nil {
			return invalid(err)
		}
	}
	return nil
}

// invalid marks an error as a mistake in the job, unless it is transient.
func invalid(err error) error {
	if runner.IsTransient(err) {
		return err
	}
	return runner.WithReason(runner.ReasonInvalidJob, err)
}

func (*pipeline) Save(context.Context) (runner.State, error) { return nil, nil }
func (p *pipeline) Schema() *record.Schema                   { return p.schema }

func (p *pipeline) Close() (err error) {
	for _, stage := range p.stages {
		if stage.close != nil {
			err = errors.Join(err, stage.close())
		}
	}
	return err
}

func (s stage) takesChunks() bool { return s.batch != nil }

// processChunk takes each item as far as the next stage that wants them all.
func (p *pipeline) processChunk(ctx context.Context, items []record.Record) ([]outcome, error) {
	outcomes := make([]outcome, len(items))
	for i, item := range items {
		outcomes[i] = outcome{Item: item, Keep: true}
	}
	for stages, steps := p.stages, p.steps; ; {
		next := slices.IndexFunc(stages, stage.takesChunks)
		if next < 0 {
			next = len(stages)
		}
		var survivors []record.Record
		var places []int
		process := expr.Chain(steps[:next]...)
		for i := range outcomes {
			o := &outcomes[i]
			if o.Keep && o.Err == nil {
				o.Item, o.Keep, o.Err = process(ctx, o.Item)
			}
			if o.Keep && o.Err == nil {
				survivors, places = append(survivors, o.Item), append(places, i)
			}
		}
		if next == len(stages) || len(survivors) == 0 {
			return outcomes, nil
		}
		results, err := stages[next].batch(ctx, survivors)
		if err != nil {
			return nil, err
		}
		for i, place := range places {
			outcomes[place] = results[i]
		}
		stages, steps = stages[next+1:], steps[next+1:]
	}
}
