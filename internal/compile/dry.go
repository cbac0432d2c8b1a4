package compile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/kafka"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/record"
)

// A dry run is the job itself, built on databases that roll everything back and without the parts that have other effects.

// dryInstance is the instance of every dry run. No store has rows of it, so each starts afresh.
const dryInstance = "dry-run"

// Run runs the job, or rehearses it if it was compiled with a [Preview].
func (p *Program) Run(ctx context.Context, launch runner.Launch) (runner.Instance, error) {
	if preview := p.shared.DryRun; preview != nil {
		ctx = dryrun.With(ctx, &dryrun.Run{Limit: preview.Limit, Statements: preview.addStatements})
		launch.Instance, launch.InsteadOf, launch.Cluster = dryInstance, "", nil
	}
	return p.Job.Run(ctx, launch)
}

// mostDryStarts ends a loop that waits for what a dry run passes over.
const mostDryStarts = 100

// rehearse takes out of a step what would have effects, and has it say so.
func (b *builder) rehearse(step *runner.Step, spec *v1alpha1.Step) {
	var passed []string
	if b.DryRun.Limit > 0 && step.Assert != nil {
		step.Assert, passed = nil, append(passed, "assert, as the input is limited")
	}
	listeners := spec.Listeners
	if spec.Name == definition.MainFlow(&b.job.Spec)[0] {
		listeners = slices.Concat(b.job.Spec.Listeners, listeners)
	}
	var withheld dryrun.Things
	for i := range listeners {
		if kind := effectOf(&listeners[i]); kind != "" {
			passed = append(passed, fmt.Sprintf("the %s listener for %v", kind, listeners[i].Events))
		}
		if listeners[i].SQL != nil {
			withheld = dryrun.Tables
		}
	}
	for i := range spec.Writers {
		if use := catalog.Of(&spec.Writers[i]); use.Files {
			passed = append(passed, "publishing "+b.known(options.Setting{Kind: options.IsTemplate, Text: string(use.Path)}))
		} else if spec.Writers[i].Kafka != nil {
			passed = append(passed, "sending to "+b.topicTarget(spec.Writers[i].Kafka))
		} else if spec.Writers[i].SQL == nil {
			passed = append(passed, "the "+use.Key+" writer")
		}
		if spec.Writers[i].Mongo != nil { // It would make its collection.
			withheld = dryrun.Tables
		}
	}
	if reader := catalog.Of(spec.Reader); reader.Queue {
		passed = append(passed, "acknowledging the messages")
	} else if reader.Folder.MoveTo != "" {
		passed = append(passed, "moving the files that were read")
	}
	if writer := b.earlierWriter(spec); writer != "" {
		passed = append(passed, fmt.Sprintf("what step %s writes to this step's input, which is read as it is now", writer))
	}
	if step.StartLimit == 0 {
		step.StartLimit = mostDryStarts
	}
	step.Listeners = append(step.Listeners, runner.Listener{
		BeforeStep: func(ctx context.Context) error {
			dryrun.From(ctx).Withhold(withheld)
			for _, what := range passed {
				runner.Note(ctx, "passed over: "+what)
			}
			return nil
		},
		AfterChunk: b.DryRun.committed, OnChunkError: func(context.Context, error) { b.DryRun.open = openChunk{} },
		AfterStep: func(ctx context.Context) (runner.ExitStatus, error) {
			if len(definition.OutputFiles("", spec)) > 0 {
				dryrun.From(ctx).Withhold(dryrun.Files)
			}
			return runner.ExitStatus{}, nil
		},
	})
}

// effectOf names the kind of a listener that may change something.
func effectOf(listener *v1alpha1.Listener) string {
	switch {
	case listener.SQL != nil:
		return "sql"
	case listener.HTTP != nil:
		return "http"
	case listener.Mail != nil:
		return "mail"
	case listener.Custom != nil:
		return "custom"
	}
	return ""
}

// earlierWriter names a step before this one that writes a file or table which this one reads.
func (b *builder) earlierWriter(spec *v1alpha1.Step) options.Name {
	for _, earlier := range b.job.Spec.Steps[:definition.StepIndex(&b.job.Spec, spec.Name)] {
		for _, reader := range definition.Readers(spec) {
			for _, input := range definition.FileOf("", catalog.Of(reader)) {
				if slices.ContainsFunc(definition.OutputFiles("", &earlier), input.Same) {
					return earlier.Name
				}
			}
			if reader.SQL != nil && slices.ContainsFunc(earlier.Writers, func(w v1alpha1.Writer) bool {
				return w.SQL != nil && w.SQL.Table != "" && definition.NamesTable(reader.SQL.Query, w.SQL.Table)
			}) {
				return earlier.Name
			}
		}
	}
	return ""
}

// passOver stands for a tasklet or container.
func passOver(kind string) runner.Action {
	return runner.Do(func(ctx context.Context) error {
		things := map[string]dryrun.Things{"sql": dryrun.Tables, "files": dryrun.Files}[kind]
		if things == 0 {
			things = dryrun.Tables | dryrun.Files
		}
		dryrun.From(ctx).Withhold(things)
		runner.Note(ctx, dryrun.PassedOver+kind+" step")
		return nil
	})
}

// absentable is a reader whose input may be missing only because an earlier step was rehearsed. Its step then has nothing to do.
type absentable struct {
	Reader
	runner.Stream
	reads  dryrun.Things
	absent bool
}

func mayBeAbsent(reader Reader, spec *v1alpha1.Reader) Reader {
	stream, ok := runner.As[runner.Stream](reader)
	switch {
	case ok && (spec.SQL != nil || spec.Mongo != nil):
		return &absentable{Reader: reader, Stream: stream, reads: dryrun.Tables}
	case ok && catalog.Of(spec).Files:
		return &absentable{Reader: reader, Stream: stream, reads: dryrun.Files}
	}
	return reader
}

// notThere matches what databases say of a query's missing table, and file readers of a pattern without files.
var notThere = regexp.MustCompile(`does not exist|doesn't exist|no such table|has no collection|no file matches`)

func (r *absentable) Unwrap() any { return r.Reader }

func (r *absentable) Open(ctx context.Context, state runner.State) error {
	err := r.Stream.Open(ctx, state)
	r.absent = err != nil && (errors.Is(err, fs.ErrNotExist) || notThere.MatchString(err.Error())) && dryrun.From(ctx).MayLack(r.reads)
	if !r.absent {
		return err
	}
	dryrun.From(ctx).Withhold(dryrun.Tables)
	runner.Note(ctx, dryrun.PassedOver+"step, whose input an earlier one may make: "+err.Error())
	return nil
}

func (r *absentable) Save(ctx context.Context) (runner.State, error) {
	if r.absent {
		return nil, nil
	}
	return r.Stream.Save(ctx)
}

func (r *absentable) Close() error {
	if r.absent {
		return nil
	}
	return r.Stream.Close()
}

// Idle implements [runner.Idler].
func (r *absentable) Idle() bool {
	inner, idles := runner.As[runner.Idler](r.Reader)
	return r.absent || idles && inner.Idle()
}

// standIn takes the place of a writer whose work no transaction takes back. It shows the rows of that writer's
// store, which say what a drop folder has had.
type standIn struct {
	store      runner.Store
	overwrites bool
}

func (b *builder) standIn(writer Writer) Writer {
	var s standIn
	if overwriter, ok := runner.As[runner.Overwriter](writer); ok {
		s.overwrites = overwriter.Overwrites()
	}
	if transactional, ok := runner.As[runner.Transactional](writer); ok {
		s.store = b.rehearsed(transactional.Store())
	}
	if messages, ok := writer.(*kafka.Writer); ok {
		return dryKafka{messages, s.store}
	}
	return s
}

// rehearsed returns a store that a dry run leaves unchanged.
func (b *builder) rehearsed(store runner.Store) runner.Store {
	if _, isSQL := store.(*sql.DB); store == nil || isSQL || b.DryRun == nil {
		return store
	}
	overlay, _ := once(b, "", fmt.Sprintf("overlay %p", store), func(string) (*dryrun.Overlay, error) {
		return &dryrun.Overlay{Under: store}, nil
	})
	return overlay
}

// dryKafka checks its topic and makes its messages. The writer itself knows not to send them.
type dryKafka struct {
	*kafka.Writer
	store runner.Store
}

func (w dryKafka) Store() runner.Store { return w.store }

func (standIn) Write(context.Context, []record.Record) error { return nil }
func (s standIn) Store() runner.Store                        { return s.store }
func (s standIn) Overwrites() bool                           { return s.overwrites }

// dryDatabase opens a database for a dry run. An SQLite file that is not there must not come to be, so an empty one stands in.
func (c *compilation) dryDatabase(scheme string) func(string) (*sql.DB, error) {
	return func(url string) (*sql.DB, error) {
		if _, err := os.Stat(url[len(scheme)+1:]); scheme == "sqlite" && errors.Is(err, fs.ErrNotExist) {
			dir, err := os.MkdirTemp("", "tranche-dry-run-")
			if err != nil {
				return nil, err
			}
			c.scratch, url = append(c.scratch, dir), "sqlite:"+filepath.Join(dir, filepath.Base(url))
		}
		db, err := dialects[scheme](url)
		if err != nil {
			return nil, err
		}
		return sqldriver.Dry(db), nil
	}
}
