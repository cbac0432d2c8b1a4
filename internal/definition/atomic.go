package definition

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
)

// SameName tells two connections apart where their addresses are not known.
func SameName(one, other options.Name) bool { return one == other }

// WriterOf returns a step's writer, made atomic if that is its default. Same says whether two connections lead to one database.
func WriterOf(job *v1alpha1.BatchJob, step *v1alpha1.Step, at int, same func(one, other options.Name) bool) *v1alpha1.Writer {
	writer := step.Writers[at]
	// Changed rows are seldom the same twice, so a step that sorts them must be able to begin again.
	sortsChanges := BookmarkOf(step.Reader) != nil && len(WholeInputStages(step)) > 0
	if (WantsAtomic(step, writer) || sortsChanges && mayBeAtomic(writer)) && WhyNotAtomic(job, step, at, same) == "" {
		writer.SQL = new(*writer.SQL)
		writer.SQL.Atomic = new(true)
	}
	return &writer
}

// WantsAtomic reports whether a writer leaves it to its step's assert to hold back its rows.
func WantsAtomic(step *v1alpha1.Step, writer v1alpha1.Writer) bool {
	return len(step.Assert) > 0 && mayBeAtomic(writer)
}

// mayBeAtomic reports whether a writer leaves that to its default.
func mayBeAtomic(writer v1alpha1.Writer) bool {
	return writer.SQL != nil && writer.SQL.Table != "" && writer.SQL.Mode != options.Replace && writer.SQL.Atomic == nil
}

// WhyNotAtomic says what keeps a writer from being atomic by default, if anything does.
func WhyNotAtomic(job *v1alpha1.BatchJob, step *v1alpha1.Step, at int, same func(one, other options.Name) bool) string {
	own := step.Writers[at].SQL
	if own == nil {
		return "it writes no table"
	}
	if catalog.Of(step.Reader).Queue {
		return "they are the only copy of a queue's messages"
	}
	for i, other := range step.Writers {
		sameDatabase := other.SQL != nil && same(other.SQL.Connection, own.Connection)
		switch {
		case other.Custom != nil || sameDatabase && other.SQL.Statement != nil:
			return "another writer may need to see them"
		case i < at && !sameDatabase && (other.SQL != nil || other.Mongo != nil || other.Neo4j != nil || other.Kafka != nil):
			return "the step's checkpoint is in the database of an earlier writer"
		}
	}
	// A listener that needs one table's rows needs those that they refer to, so it counts for all the writers.
	if slices.ContainsFunc(slices.Concat(job.Spec.Listeners, step.Listeners), func(l v1alpha1.Listener) bool { return mayUseRows(l, step) }) {
		return "a listener may work on them"
	}
	return ""
}

var amidChunks = []v1alpha1.Event{v1alpha1.BeforeChunk, v1alpha1.BeforeWrite, v1alpha1.AfterWrite, v1alpha1.AfterChunk}

// callsRoutine matches the statements that are run for what a procedure or function does.
var callsRoutine = regexp.MustCompile(`(?im)(^|;)\s*(CALL|DO)\b|(\A|;)\s*SELECT\b`)

// mayUseRows reports whether a listener runs SQL between a step's writes that may reach one of its tables.
func mayUseRows(listener v1alpha1.Listener, step *v1alpha1.Step) bool {
	if listener.SQL == nil || !slices.ContainsFunc(listener.Events, func(e v1alpha1.Event) bool { return slices.Contains(amidChunks, e) }) {
		return false
	}
	return slices.ContainsFunc(listener.SQL.Statements, func(s options.Statement) bool {
		return callsRoutine.MatchString(s.Text) || slices.ContainsFunc(step.Writers, func(w v1alpha1.Writer) bool {
			return w.SQL != nil && w.SQL.Table != "" && NamesTable(s.Text, w.SQL.Table)
		})
	})
}

// NamesTable reports whether a statement may use a table.
func NamesTable(statement, table string) bool {
	name := strings.Trim(table[strings.LastIndex(table, ".")+1:], `"`)
	named, _ := regexp.MatchString(`(?i)(^|\W)`+regexp.QuoteMeta(name)+`(\W|$)`, statement) // A name that is not UTF-8 is in none.
	return named
}
