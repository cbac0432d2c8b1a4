package compile

import (
	"context"
	"fmt"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/expr"
	"github.com/tranche-dev/tranche/internal/transform"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/exec"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/connector/xlsx"
	"github.com/tranche-dev/tranche/runner/record"
)

type recordProcessor = runner.Processor[record.Record, record.Record]

// input builds all that comes before a step's processors.
func (b *builder) input(field string, spec *v1alpha1.Step) Reader {
	reader, err := b.reader(spec)
	if !b.problems.Check(field+".reader."+catalog.Of(spec.Reader).Key, err) {
		return nil
	}
	if definition.WholeInputStages(spec) != nil {
		reader = b.shaped(field, spec, reader)
	}
	if b.DryRun != nil {
		return mayBeAbsent(reader, spec.Reader)
	}
	return reader
}

// chunk builds a step's work on the items of a reader. The watcher is set in a dry run.
func (b *builder) chunk(field string, spec *v1alpha1.Step, reader Reader, listeners []itemListener, watch *watcher) runner.Action {
	totals := transform.NewTotals(spec.Totals)
	processors := b.pipeline(field, spec, reader, totals)
	writers := make([]Writer, len(spec.Writers))
	for i := range spec.Writers {
		writers[i] = b.routedWriter(index(field+".writers", i), definition.WriterOf(b.job, spec, i, b.sameDatabase), processors, watch)
	}
	xlsx.ShareWorkbooks(writers...)

	chunk := runner.Chunk(reader, expr.Chain(processors.steps...), writers...)
	switch {
	case len(processors.stages) == 0:
		chunk = runner.Copy(reader, writers...)
	case spec.Concurrency > 1 && len(b.problems) == 0:
		// Each copy has its own components, so none needs to be safe for concurrent use.
		copies := []runner.Stream{}
		workers := []runner.BatchProcessor[record.Record, record.Record]{processors.processChunk}
		for range spec.Concurrency - 1 {
			another := b.pipeline(field, spec, reader, totals)
			copies, workers = append(copies, another), append(workers, another.processChunk)
		}
		chunk = runner.Batched(reader, runner.Share(workers...), writers...).Track(copies...)
	case slices.ContainsFunc(processors.stages, stage.takesChunks):
		chunk = runner.Batched(reader, processors.processChunk, writers...)
	}
	chunk.Track(processors).Tally(totals.Add).Listen(listeners...)
	if watch != nil {
		chunk.Tally(watch.tally)
	}
	b.overlap(chunk, spec, reader, watch != nil)
	return chunk
}

// reader builds a step's reader, confined to the builder's part if it has one.
func (b *builder) reader(spec *v1alpha1.Step) (Reader, error) {
	at := site{Use: catalog.Of(spec.Reader), b: b, env: b.env()}
	if definition.BookmarkOf(spec.Reader) != nil {
		var opts *v1alpha1.Reader
		opts, at.ends = b.bookmarked(spec)
		at.Use = catalog.Of(opts)
	}
	reader, err := constructors[at.Key].reader.at(at)
	if err != nil {
		return nil, err
	}
	return b.share(reader, spec.Partition)
}

func (b *builder) pipeline(field string, spec *v1alpha1.Step, source record.Source, totals *transform.Totals) *pipeline {
	processors := &pipeline{source: source}
	for i := range spec.Processors {
		stage, err := b.processor(&spec.Processors[i])
		stage.field = index(field+".processors", i)
		b.problems.Check(stage.field, err)
		processors.stages = append(processors.stages, stage)
	}
	if len(spec.Totals) > 0 {
		processors.stages = append(processors.stages, stage{
			field: field + ".totals",
			bind: func(ctx context.Context, item *record.Schema) (expr.Step, *record.Schema, error) {
				return expr.StepOf(totals.Check), item, totals.Bind(ctx, item, b.env())
			},
		})
	}
	processors.steps = make([]expr.Step, len(processors.stages))
	return processors
}

// routedWriter builds a writer with its when and forEach.
func (b *builder) routedWriter(field string, spec *v1alpha1.Writer, items *pipeline, watch *watcher) Writer {
	route := &transform.Route{}
	items.routes = append(items.routes, func(item *record.Schema) (err error) {
		route.Written = item
		if spec.When != "" {
			route.When, err = b.compiler.Condition(string(spec.When), item)
			if err != nil {
				return fmt.Errorf("%s.when: %w", field, err)
			}
		}
		if spec.ForEach == "" {
			return nil
		}
		route.Written, err = b.compiler.Elements(string(spec.ForEach), item)
		if err != nil {
			return fmt.Errorf("%s.forEach: %w", field, err)
		}
		route.ForEach, err = b.compiler.Expression(string(spec.ForEach), item)
		return err
	})
	use := catalog.Of(spec)
	writer, err := constructors[use.Key].writer.at(site{Use: use, b: b, env: b.env(), items: route})
	b.problems.Check(field+"."+use.Key, err)
	if watch != nil {
		watch.add(spec, route)
		if !use.Files && spec.SQL == nil {
			writer = b.standIn(writer)
		}
	}
	if err != nil || spec.When == "" && spec.ForEach == "" {
		return writer
	}
	return runner.Expand(route.Expand, writer)
}

// Binder makes a processor for items of a schema, and gives the schema of its results.
type Binder = func(context.Context, *record.Schema) (recordProcessor, *record.Schema, error)

func (b *builder) processor(spec *v1alpha1.Processor) (stage, error) {
	switch {
	case spec.Custom != nil:
		bind, err := custom(b, ProcessorKind, spec.Custom)
		return stage{bind: func(ctx context.Context, item *record.Schema) (expr.Step, *record.Schema, error) {
			return asStep(bind(ctx, item))
		}}, err
	case spec.Lookup != nil:
		return b.lookup(*spec.Lookup)
	case spec.Exec != nil:
		program, err := exec.NewProcessor(*spec.Exec, b.env())
		bind := func(_ context.Context, item *record.Schema) (expr.Step, *record.Schema, error) {
			return nil, program.Bind(item), nil
		}
		return stage{bind: bind, batch: program.Process, close: program.Close}, err
	}
	return stage{bind: func(_ context.Context, item *record.Schema) (process expr.Step, _ *record.Schema, err error) {
		switch {
		case spec.Keep != "":
			process, err = b.compiler.Keep(string(spec.Keep), item)
		case spec.Validate != nil:
			process, err = b.compiler.Validate(string(spec.Validate.Rule), string(spec.Validate.Message), item)
		case spec.Drop != nil:
			return asStep(transform.Drop(spec.Drop, item))
		case spec.Rename != nil:
			return asStep(transform.Rename(spec.Rename, item))
		case spec.Set != nil:
			return b.compiler.Set(spec.Set, item)
		default:
			err = errNoConnector
		}
		return process, item, err
	}}, nil
}

func (b *builder) lookup(spec options.Lookup) (stage, error) {
	db, err := database(b, spec.Connection)
	if err != nil {
		return stage{}, err
	}
	lookup, err := sql.NewLookup(db, spec)
	return stage{batch: lookup.Process, bind: func(ctx context.Context, item *record.Schema) (expr.Step, *record.Schema, error) {
		enriched, err := lookup.Bind(ctx, item, b.env())
		return nil, enriched, err
	}}, err
}
