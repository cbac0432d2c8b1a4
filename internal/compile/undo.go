package compile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/sql"
)

// addUndo says which of a step's effects can be taken back, and which last.
func (b *builder) addUndo(to *runner.Load, spec *v1alpha1.Step) {
	lasts := func(effect string) {
		if !slices.Contains(to.Lasting, effect) {
			to.Lasting = append(to.Lasting, effect)
		}
	}
	reader := catalog.Of(spec.Reader)
	to.Drains = to.Drains || reader.Queue
	to.ReadsOnce = to.ReadsOnce || reader.Queue || reader.Folder.ReadsOnce() || definition.BookmarkOf(spec.Reader) != nil
	switch kind := definition.KindOf(spec); {
	case spec.Job != nil:
		child := b.definition.Child(spec.Job.Name)
		for i := range child.Spec.Steps {
			b.builder(child, nil).addUndo(to, &child.Spec.Steps[i])
		}
	case spec.SQL != nil && (sql.OnlyQueries(*spec.SQL) || onlyCreates(spec.SQL.Statements)):
	case spec.SQL != nil:
		lasts("has run SQL statements")
	case spec.Files != nil:
		lasts("has moved, copied or deleted files")
	case spec.HTTP != nil:
		lasts("has sent a request")
	case kind == definition.CopyStep:
		lasts("has overwritten tables")
	case kind == definition.TaskletStep, kind == definition.ContainerStep:
		lasts("has run a program")
	}
	for i := range spec.Writers {
		if mark, ok := b.markOf(spec, &spec.Writers[i]); ok {
			to.Marks = append(to.Marks, mark)
		} else if effect := b.lastingEffect(&spec.Writers[i]); effect != "" {
			lasts(effect)
		}
	}
	ofItems := func(event v1alpha1.Event) bool {
		return !slices.Contains([]v1alpha1.Event{v1alpha1.BeforeJob, v1alpha1.AfterJob, v1alpha1.BeforeStep, v1alpha1.AfterStep}, event)
	}
	if spec.Reader != nil && slices.ContainsFunc(slices.Concat(b.job.Spec.Listeners, spec.Listeners), func(l v1alpha1.Listener) bool {
		return l.SQL != nil && slices.ContainsFunc(l.Events, ofItems)
	}) {
		lasts("has a listener that ran SQL for its records")
	}
}

// harmlessDDL matches a statement that does nothing the second time.
var harmlessDDL = regexp.MustCompile(`(?is)^\s*create\s+(unique\s+)?(table|index|schema)\s+if\s+not\s+exists\b[^;]*;?\s*$`)

func onlyCreates(statements []options.Statement) bool {
	return !slices.ContainsFunc(statements, func(s options.Statement) bool { return !harmlessDDL.MatchString(s.Text) })
}

func appends(writer *options.SQLWriter) bool {
	return writer != nil && writer.Table != "" && writer.Mode != options.Upsert && writer.Mode != options.Replace
}

// markOf returns a writer's mark, unless the step also writes to that table in a way that cannot be taken back.
func (b *builder) markOf(spec *v1alpha1.Step, writer *v1alpha1.Writer) (mark runner.Mark, ok bool) {
	own, sharers := writer.SQL, 0
	if !appends(own) || own.LoadID == "" {
		return mark, false
	}
	for _, other := range spec.Writers {
		if other.SQL == nil || other.SQL.Table == "" || tableTarget(other.SQL.Table) != tableTarget(own.Table) {
			continue
		}
		if sharers++; !appends(other.SQL) || other.SQL.LoadID == "" {
			return mark, false
		}
	}
	db, err := database(b, own.Connection)
	if err != nil {
		return mark, false // The writer reports it.
	}
	mark = sql.MarkOf(db, own.Table, string(own.LoadID))
	mark.Name = string(own.Connection) + ":" + own.Table + " (" + strings.ToLower(string(own.LoadID)) + ")"
	mark.Target, mark.Multiplies = tableTarget(own.Table), writer.ForEach != "" || sharers > 1
	return mark, true
}

func (b *builder) lastingEffect(writer *v1alpha1.Writer) string {
	switch use := catalog.Of(writer); {
	case writer.Log != nil:
		return ""
	case use.Files:
		return "has published " + string(use.Path)
	case writer.Kafka != nil:
		return "has sent messages to " + b.topicTarget(writer.Kafka)
	case writer.SQL == nil:
		return "has written to " + cmp.Or(use.Target, "its "+use.Key+" writer")
	case writer.SQL.Table == "":
		return "has run a statement for each record"
	case writer.SQL.Mode == options.Upsert:
		return "has upserted into " + tableTarget(writer.SQL.Table) + ", whose earlier values are not kept"
	case writer.SQL.Mode == options.Replace:
		return "has replaced rows of " + tableTarget(writer.SQL.Table) + ", which are not kept"
	}
	return "has added rows to " + tableTarget(writer.SQL.Table) + " without a loadId"
}
