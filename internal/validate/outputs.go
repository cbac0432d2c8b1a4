package validate

import (
	"path"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/runner/connector/xlsx"
)

// sharedPaths refuses a step's outputs that would replace one another, and rejects that would replace its input.
func (c *checker) sharedPaths(field string, step *v1alpha1.Step) {
	input := definition.FileOf(field+".reader", catalog.Of(step.Reader))
	if step.Join != nil {
		input = append(input, definition.FileOf(field+".join.reader", catalog.Of(&step.Join.Reader))...)
	}
	var written []definition.File
	for i := range step.Writers {
		if at := definition.Index(field+".writers", i); !c.joinsWorkbook(at, step.Writers[i].XLSX, step.Writers[:i]) {
			written = append(written, definition.FileOf(at, catalog.Of(&step.Writers[i]))...)
		}
	}
	files := slices.Concat(written, input, definition.RejectsFile(field, step))
	for i, file := range files {
		if earlier := slices.IndexFunc(files[:i], file.Same); earlier >= 0 && !slices.Contains(input, file) {
			c.Add(file.Field, "%s names the same file; give each its own", strings.TrimPrefix(files[earlier].Field, field+"."))
		}
	}
}

// joinsWorkbook reports whether a writer adds a sheet to the file of an earlier one, and checks that it can.
func (c *checker) joinsWorkbook(field string, sheet *options.XLSXWriter, earlier []v1alpha1.Writer) (joins bool) {
	for _, other := range earlier {
		if sheet == nil || other.XLSX == nil || !xlsx.SameWorkbook(*sheet, *other.XLSX) {
			continue
		}
		joins = true
		if err := xlsx.CheckSheets(*other.XLSX, *sheet); err != nil {
			c.Add(field+".xlsx", "%v", err)
			break
		}
	}
	return joins
}

// onlyCopies refuses the files that the next run would replace, in a step that reads each input only once.
// This is the early answer: the writer itself refuses a file that exists, and sets earlier rejects aside.
func (c *checker) onlyCopies(field string, step *v1alpha1.Step) {
	var why string
	switch reader := catalog.Of(step.Reader); {
	case reader.Queue && c.job.Spec.ConcurrencyPolicy == v1alpha1.Allow: // Runs that take turns see each other's file in time.
		why = "its messages have left the queue"
	case reader.Folder.ReadsOnce():
		why = "with onlyNew or moveTo its records are not read again"
	case definition.BookmarkOf(step.Reader) != nil:
		why = "the next run goes on from where this one ends"
	default:
		return
	}
	for _, file := range definition.WriterFiles(field, step) {
		// Only these tell runs apart. Parameters may repeat, and so may a formatted run.time.
		const mark = "\x00"
		outline, err := c.compiler.Outline(file.Path, map[string]string{"run.name": mark, "run.instance": mark})
		if err == nil && !strings.Contains(path.Clean(outline), mark) {
			c.Add(file.Field, "the next run would replace this file, and %s; put $(run.name) or $(run.instance) in the path", why)
		}
	}
}

// ignores reports whether a file's path is valid and reads none of these variables.
func (c *checker) ignores(file definition.File, variables ...string) bool {
	info, err := c.compiler.CheckTemplate(file.Path, nil)
	return err == nil && !info.Reads(variables...)
}

// sharedOutputs refuses files by which one step would wipe out another's records:
// rejects anywhere in the job, and what the branches of a split write.
func (c *checker) sharedOutputs() {
	type output struct {
		definition.File
		step    options.Name
		rejects bool
	}
	var all []output
	for i, step := range c.job.Spec.Steps {
		for _, file := range definition.OutputFiles(stepField(i), &step) {
			all = append(all, output{file, step.Name, slices.Contains(definition.RejectsFile(stepField(i), &step), file)})
		}
	}
	for i, later := range all {
		for _, earlier := range all[:i] {
			same := earlier.step != later.step && earlier.Same(later.File) && c.ignores(later.File, "step.name")
			if same && (earlier.rejects || later.rejects || c.concurrent(earlier.step, later.step)) {
				c.Add(later.Field, "%s names the same file, and one step would replace the other's; give each its own", earlier.Field)
			}
		}
	}
}

// concurrent reports whether two steps lie in different branches of one split.
func (c *checker) concurrent(a, b options.Name) bool {
	ofB := c.branchesAround(b)
	for split, branch := range c.branchesAround(a) {
		if other, shared := ofB[split]; shared && other != branch {
			return true
		}
	}
	return false
}

// branchesAround maps each split that holds a step, directly or not, to the branch that does.
func (c *checker) branchesAround(name options.Name) map[options.Name]int {
	around := map[options.Name]int{}
	for found := true; found; {
		found = false
		for _, step := range c.job.Spec.Steps {
			branch := slices.IndexFunc(step.Split, func(b v1alpha1.Branch) bool { return slices.Contains(b.Steps, name) })
			if _, seen := around[step.Name]; branch >= 0 && !seen {
				around[step.Name], name, found = branch, step.Name, true
			}
		}
	}
	return around
}
