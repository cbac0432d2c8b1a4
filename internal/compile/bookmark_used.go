package compile

import (
	"context"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/inherit"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/storage"
)

// A step that has lost its position, as when its job is renamed, would write everything again. Only its targets can tell.

// store is a table or topic that a step writes to.
type store struct {
	name string
	// holds describes what is there, unless it is surely empty.
	holds func(context.Context) (string, error)
}

func (b *builder) storesOf(step *v1alpha1.Step) (stores []store) {
	for _, writer := range step.Writers {
		switch {
		case writer.Kafka != nil:
			name := b.topicTarget(writer.Kafka)
			stores = append(stores, store{name, func(ctx context.Context) (string, error) {
				used, err := b.topicHasHadMessages(ctx, writer.Kafka)
				return textIf(used, name+" has had messages"), err
			}})
		case writer.SQL != nil:
			if db, err := database(b, writer.SQL.Connection); err == nil { // The writer reports the error.
				stores = append(stores, tablesOf(db, writer.SQL)...)
			}
		}
	}
	return stores
}

func tablesOf(db *sql.DB, writer *options.SQLWriter) (stores []store) {
	names, known := []string{writer.Table}, true
	if writer.Statement != nil {
		names, known = sql.TablesWritten(db, writer.Statement.Text)
	}
	for _, name := range names {
		stores = append(stores, store{name + " in " + string(writer.Connection), func(ctx context.Context) (string, error) {
			empty, err := sql.Empty(ctx, db, name)
			return textIf(!empty, "the table "+strings.ReplaceAll(name, `"`, "")+" has rows"), err
		}})
	}
	if !known {
		stores = append(stores, store{holds: func(context.Context) (string, error) {
			return "nothing shows whether its statement has run before", nil
		}})
	}
	return stores
}

func textIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// emptyKey is in the job's context if the instance found the store empty, so that all which is there has come from its own steps.
func (s store) emptyKey() string { return "tranche.empty " + s.name }

// noteEmptyStores looks, before any step writes, at the stores of the steps that have a position.
func (b *builder) noteEmptyStores() (listeners []runner.Listener) {
	steps := b.job.Spec.Steps
	var stores []store
	for i := range steps {
		if definition.BookmarkOf(steps[i].Reader) != nil && len(steps) > 1 {
			stores = append(stores, b.storesOf(&steps[i])...)
		}
	}
	if stores == nil {
		return nil
	}
	return []runner.Listener{{BeforeJob: func(ctx context.Context) error {
		for _, s := range stores {
			// After an error the step looks for itself, and at worst asks.
			if used, err := s.holds(ctx); used == "" && err == nil {
				if err := runner.Put(runner.JobContext(ctx), s.emptyKey(), true); err != nil {
					return err
				}
			}
		}
		return nil
	}}}
}

// usedTarget describes what is in a step's targets that an earlier run may have written.
func (b *builder) usedTarget(ctx context.Context, step *v1alpha1.Step) (string, error) {
	for _, s := range b.storesOf(step) {
		if _, wasEmpty := runner.JobContext(ctx).Lookup(s.emptyKey()); wasEmpty && !inherit.Restarted(ctx) {
			continue
		}
		if used, err := s.holds(ctx); used != "" || err != nil {
			return used, err
		}
	}
	return b.usedFile(ctx, step)
}

func (b *builder) usedFile(ctx context.Context, step *v1alpha1.Step) (string, error) {
	for _, output := range definition.WriterFiles("", step) {
		if output.Connection == "" && strings.HasPrefix(output.Path, "$(") {
			continue // It could be anywhere.
		}
		backend, err := b.env().Storage(output.Connection)
		if err != nil {
			return "", err
		}
		files, err := backend.Glob(ctx, storage.Literal(insertion.ReplaceAllString(output.Path, "*")))
		if err != nil {
			return "", err
		}
		if len(files) > 0 {
			return "the file " + files[0].Name + " is there", nil
		}
	}
	return "", nil
}
