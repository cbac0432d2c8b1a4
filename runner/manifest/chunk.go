package manifest

import (
	"context"
	"fmt"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/expr"
	"github.com/tranche-dev/tranche/runner/record"
)

type recordProcessor = runner.Processor[record.Record, record.Record]

func (b *builder) chunk(field string, spec *v1alpha1.Step, listeners []itemListener) runner.Action {
	key, reader, err := b.reader(spec.Reader)
	b.blame(field+".reader."+key, err)

	processors := &pipeline{source: reader}
	for i := range spec.Processors {
		at := index(field+".processors", i)
		bind, err := b.processor(&spec.Processors[i])
		b.blame(at, err)
		processors.stages = append(processors.stages, stage{field: at, bind: bind})
	}

	writers := make([]recordWriter, len(spec.Writers))
	for i := range spec.Writers {
		key, writers[i], err = b.writer(&spec.Writers[i], processors)
		b.blame(index(field+".writers", i)+"."+key, err)
	}

	chunk := runner.Chunk(reader, processors.process, writers...).Track(processors).Listen(listeners...)
	if b.mayOverlap(spec) {
		chunk.Overlap()
	}
	return chunk
}

// mayOverlap reports whether no stage can tell that others run at the same time.
func (b *builder) mayOverlap(spec *v1alpha1.Step) bool {
	if spec.Reader.Custom != nil ||
		slices.ContainsFunc(spec.Processors, func(p v1alpha1.Processor) bool { return p.Custom != nil }) ||
		slices.ContainsFunc(spec.Writers, func(w v1alpha1.Writer) bool { return w.Custom != nil }) {
		return false
	}
	open, item := b.compiler.Open(), record.NewSchema()
	return !slices.ContainsFunc(options.Settings("", spec.Processors), func(setting options.Setting) bool {
		inspect := open.Check
		switch setting.Kind {
		case options.IsExpression:
		case options.IsTemplate:
			inspect = open.CheckTemplate
		default:
			return false
		}
		info, err := inspect(setting.Text, item)
		return err != nil || info.Changing
	})
}

// binder makes a processor for items of a schema, and gives the schema of its results.
type binder func(*record.Schema) (recordProcessor, *record.Schema, error)

func (b *builder) processor(spec *v1alpha1.Processor) (binder, error) {
	if spec.Custom != nil {
		made, err := b.custom(processorKind, spec.Custom)
		return made.processor, err
	}
	return func(item *record.Schema) (process recordProcessor, _ *record.Schema, err error) {
		switch {
		case spec.Keep != "":
			process, err = b.compiler.Keep(string(spec.Keep), item)
		case spec.Validate != nil:
			process, err = b.compiler.Validate(string(spec.Validate.Rule), string(spec.Validate.Message), item)
		default:
			set := make([]expr.Assignment, len(spec.Set))
			for i, assignment := range spec.Set {
				set[i] = expr.Assignment{Name: string(assignment.Name), Source: string(assignment.Expr)}
			}
			return b.compiler.Set(set, item)
		}
		return process, item, err
	}, nil
}

// pipeline is a step's processors. It is a stream so that it binds them once
// the reader is open and knows its schema, and before the writers ask for theirs.
type pipeline struct {
	source record.Source
	stages []stage
	schema *record.Schema
}

type stage struct {
	field   string
	bind    binder
	process recordProcessor
}

func (p *pipeline) Open(context.Context, runner.State) (err error) {
	p.schema = p.source.Schema()
	for i := range p.stages {
		stage := &p.stages[i]
		if stage.process, p.schema, err = stage.bind(p.schema); err != nil {
			return runner.WithReason(runner.ReasonInvalidJob, fmt.Errorf("%s: %w", stage.field, err))
		}
	}
	return nil
}

func (*pipeline) Save(context.Context) (runner.State, error) { return nil, nil }
func (*pipeline) Close() error                               { return nil }
func (p *pipeline) Schema() *record.Schema                   { return p.schema }

func (p *pipeline) process(ctx context.Context, item record.Record) (_ record.Record, keep bool, err error) {
	for i := range p.stages {
		if item, keep, err = p.stages[i].process(ctx, item); !keep || err != nil {
			return record.Record{}, false, err
		}
	}
	return item, true, nil
}
