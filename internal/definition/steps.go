package definition

import (
	"path"
	"regexp"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
)

// MainFlow names, in order, the steps that are in no branch of a split.
func MainFlow(spec *v1alpha1.BatchJobSpec) []options.Name {
	branched := map[options.Name]bool{}
	for _, step := range spec.Steps {
		for _, branch := range step.Split {
			for _, name := range branch.Steps {
				branched[name] = true
			}
		}
	}
	var main []options.Name
	for _, step := range spec.Steps {
		if !branched[step.Name] {
			main = append(main, step.Name)
		}
	}
	return main
}

// StepIndex returns the place of the named step in spec.steps, or -1.
func StepIndex(spec *v1alpha1.BatchJobSpec, name options.Name) int {
	return slices.IndexFunc(spec.Steps, func(step v1alpha1.Step) bool { return step.Name == name })
}

// Exits returns the transitions that lead out of the step at a place of a flow.
// Without any of its own, it has one to the next step, or to the end.
func Exits(step *v1alpha1.Step, flow []options.Name, place int) []v1alpha1.Transition {
	var next options.Name
	if place+1 < len(flow) {
		next = flow[place+1]
	}
	if len(step.Transitions) == 0 {
		return []v1alpha1.Transition{{To: next}}
	}
	all := slices.Clone(step.Transitions)
	for i := range all {
		if all[i].End == "Stop" && all[i].To == "" {
			all[i].To = next
		}
	}
	return all
}

// StepKind is the sort of thing that a step does, as messages name it.
type StepKind string

// The kinds of step.
const (
	ChunkStep     StepKind = "chunk step"
	TaskletStep   StepKind = "tasklet"
	CopyStep      StepKind = "copy of tables"
	WaitStep      StepKind = "wait"
	JobStep       StepKind = "job step"
	ContainerStep StepKind = "container step"
	DeciderStep   StepKind = "decider"
	SplitStep     StepKind = "split"
)

// KindOf returns the kind of a step.
func KindOf(step *v1alpha1.Step) StepKind {
	switch {
	case step.Reader != nil || step.Writers != nil:
		return ChunkStep
	case step.Decide != "" || step.Decider != nil:
		return DeciderStep
	case step.Split != nil:
		return SplitStep
	case step.CopyTables != nil:
		return CopyStep
	case step.WaitFor != nil:
		return WaitStep
	case step.Job != nil:
		return JobStep
	case step.Container != nil:
		return ContainerStep
	}
	return TaskletStep
}

// File is a file that a step reads or writes.
type File struct {
	// Field names it, with a template of its path in the connection's bucket, or without one on a volume.
	Field, Path string
	Connection  options.Name
}

// Same reports whether two files' paths are alike as they are written.
func (f File) Same(other File) bool {
	return f.Connection == other.Connection && path.Clean(f.Path) == path.Clean(other.Path)
}

// FileOf returns the file of the reader or writer at a field, if it has one.
func FileOf(field string, use catalog.Use) []File {
	if use.Path == "" {
		return nil
	}
	return []File{{field + "." + use.Key + ".path", string(use.Path), use.Connection}}
}

// WriterFiles returns the files of a step's writers.
func WriterFiles(field string, step *v1alpha1.Step) (files []File) {
	for i := range step.Writers {
		files = append(files, FileOf(Index(field+".writers", i), catalog.Of(&step.Writers[i]))...)
	}
	return files
}

// RejectsFile returns the file of a step's rejects, if it has one.
func RejectsFile(field string, step *v1alpha1.Step) []File {
	if step.Skip == nil || step.Skip.Rejects == nil {
		return nil
	}
	return []File{{field + ".skip.rejects.path", string(step.Skip.Rejects.Path), step.Skip.Rejects.Connection}}
}

// OutputFiles returns all the files that a step writes.
func OutputFiles(field string, step *v1alpha1.Step) []File {
	return append(RejectsFile(field, step), WriterFiles(field, step)...)
}

// StagesMessages reports whether a step's unpublished files may hold the only copy of messages.
func StagesMessages(step *v1alpha1.Step) bool {
	return catalog.Of(step.Reader).Queue && len(OutputFiles("", step)) > 0
}

// WholeInputStages names those of distinct, join, groupBy and sort that a step has.
func WholeInputStages(step *v1alpha1.Step) (names []string) {
	has := []bool{step.Distinct != nil, step.Join != nil, step.GroupBy != nil, step.Sort != nil}
	for i, name := range []string{"distinct", "join", "groupBy", "sort"} {
		if has[i] {
			names = append(names, name)
		}
	}
	return names
}

// Readers returns a step's reader, if it has one, and then its join's.
func Readers(step *v1alpha1.Step) (readers []*v1alpha1.Reader) {
	if step.Reader != nil {
		readers = append(readers, step.Reader)
	}
	if step.Join != nil {
		readers = append(readers, &step.Join.Reader)
	}
	return readers
}

// mayOrder matches a query that may give its rows an order. A false match only makes a step that resumes stricter.
var mayOrder = regexp.MustCompile(`(?is)\border\b.*\bby\b|\bcall\b`)

// Unordered reports whether a reader's records come in no particular order.
func Unordered(reader *v1alpha1.Reader) bool {
	return reader != nil && reader.SQL != nil && len(reader.SQL.Keys) == 0 && !mayOrder.MatchString(reader.SQL.Query)
}

// KeepsRejects reports whether a step of the job writes what it skips to a file.
func KeepsRejects(spec *v1alpha1.BatchJobSpec) bool {
	return slices.ContainsFunc(spec.Steps, func(step v1alpha1.Step) bool { return step.Skip != nil && step.Skip.Rejects != nil })
}
