package rejects

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// Step is what a job says of one step's rejects.
type Step struct {
	Form Form
	// Path matches the files that it writes them to, in Backend. It is nil if the step keeps none.
	Backend storage.Backend
	Path    storage.Path
	Parted  bool
	// Refusal says why a reject of that phase cannot be replayed, or is empty.
	Refusal func(runner.Phase) string
	// Work returns the step's work on the items of a reader, in a round of replay. No other round has that name.
	Work func(reader *Reader, round string) (runner.Action, error)
}

// Steps returns a job's step by its name, or nil if it has no such chunk step.
type Steps func(name string) (*Step, error)

// Listing says where rejects are printed.
type Listing struct {
	// Lines gets the rejects, and Summary their counts by cause.
	Lines, Summary io.Writer
	// MaxBytes, if set, is about how much Lines takes.
	MaxBytes int
}

// List returns the correction that prints the rejects which remain.
func List(steps Steps, to Listing) *runner.Correction {
	return &runner.Correction{Mend: func(ctx context.Context, mending runner.Mending) (runner.ExitStatus, error) {
		all, err := mending.Steps(ctx)
		if err != nil {
			return runner.ExitStatus{}, err
		}
		l := &lister{Listing: to}
		for _, rejected := range all {
			if listErr := l.list(ctx, steps, rejected); listErr != nil {
				err = errors.Join(err, failure.InStep(rejected.Name, listErr))
			}
		}
		l.causes.Print(to.Summary)
		exit := runner.ExitStatus{Code: runner.ExitCompleted, Description: describe(all)}
		if l.unprinted > 0 {
			exit.Description += fmt.Sprintf("; the last %s are not printed, and show once the others are mended", humanize.Comma(l.unprinted))
		}
		if l.unkept != nil {
			exit.Description += "; " + strings.Join(l.unkept, " and ") + " cannot be printed or replayed, as only a step's own skip.rejects keeps them"
		}
		return exit, err
	}}
}

func describe(all []runner.Rejected) string {
	var skipped, mended int64
	for _, rejected := range all {
		skipped, mended = skipped+rejected.Counts.Skipped(), mended+rejected.Replayed.Mended.Count()
	}
	return fmt.Sprintf("rejects: %s mended, %s remaining", humanize.Comma(mended), humanize.Comma(skipped-mended))
}

type lister struct {
	Listing
	causes    Causes
	printed   int
	unprinted int64
	// unkept describes the skips that no file of this job holds.
	unkept []string
}

func (l *lister) list(ctx context.Context, steps Steps, of runner.Rejected) error {
	missing := of.Counts.Skipped() - of.Replayed.Mended.Count()
	if missing == 0 && of.Status == runner.Completed {
		return nil
	}
	step, err := steps(of.Name)
	if err != nil {
		return err
	}
	if step == nil || step.Path == nil {
		if missing > 0 {
			l.unkept = append(l.unkept, fmt.Sprintf("%s of step %q", humanize.Comma(missing), of.Name))
		}
		return nil
	}
	files, err := step.find(ctx, of)
	for _, part := range slices.Sorted(maps.Keys(files)) {
		file := files[part]
		err = errors.Join(err, file.each(ctx, func(reject Line) error {
			if of.Replayed.Mended.Has(reject.ID) {
				return nil
			}
			missing--
			return l.print(of.Name, reject)
		}))
	}
	if err == nil && missing > 0 {
		err = fmt.Errorf("%d rejects of step %q are not in %s, nor in a file that was renamed from it; "+
			"put the file back, or replay a copy that you have kept", missing, of.Name, step.Path)
	}
	return err
}

func (l *lister) print(step string, reject Line) error {
	l.causes.Add(step, reject.Reject)
	var line bytes.Buffer
	if err := newEncoder(&line).Encode(reject); err != nil {
		return err
	}
	if l.MaxBytes > 0 && l.printed >= l.MaxBytes {
		l.unprinted++
		return nil
	}
	l.printed += line.Len()
	_, err := line.WriteTo(l.Lines)
	return err
}

// Causes counts rejects by what is wrong with them, whatever their values. The zero value is ready to use.
type Causes struct {
	byText map[string]*cause
	all    []*cause
}

type cause struct {
	step  string
	first runner.Reject
	count int64
}

// particulars matches the names that an error gives, and then the values.
var particulars = regexp.MustCompile(`\b(?:column|field|constraint|relation|table|key) "[^"]*"|^"[^"]*":|` +
	`("(?:[^"\\]|\\.)*"|'[^']*'|=\(.*\)|\bcontains \(.*\)|-?\b\d[\d.,:-]*)`)

// Cause is what is wrong with a reject, without its values.
func Cause(reject runner.Reject) string {
	return particulars.ReplaceAllStringFunc(reject.Error, func(match string) string {
		if particulars.FindStringSubmatch(match)[1] == "" {
			return match
		}
		return "…"
	})
}

// Add counts a reject.
func (c *Causes) Add(step string, reject runner.Reject) {
	const mostCauses = 1000
	key := fmt.Sprint(step, reject.Phase, Cause(reject))
	if c.byText[key] == nil && len(c.all) >= mostCauses {
		key, reject.Error = fmt.Sprint(step, reject.Phase), "other causes"
	}
	if c.byText[key] == nil {
		if c.byText == nil {
			c.byText = map[string]*cause{}
		}
		c.byText[key] = &cause{step: step, first: runner.Reject{Phase: reject.Phase, Location: reject.Location, Error: reject.Error}}
		c.all = append(c.all, c.byText[key])
	}
	c.byText[key].count++
}

// Print writes a table of the most frequent causes, each with its first reject.
func (c *Causes) Print(to io.Writer) {
	const mostShown, longestCause = 20, 200
	if len(c.all) == 0 {
		return
	}
	slices.SortStableFunc(c.all, func(a, b *cause) int { return cmp.Compare(b.count, a.count) })
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "REJECTS\tSTEP\tPHASE\tFIRST\tCAUSE")
	for _, cause := range c.all[:min(len(c.all), mostShown)] {
		text := strings.Join(strings.Fields(excerpt.Clip(cause.first.Error, longestCause)), " ")
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", humanize.Comma(cause.count), cause.step, cause.first.Phase, cause.first.Location, text)
	}
	_ = table.Flush() // A summary that cannot be shown changes no result.
	if more := len(c.all) - mostShown; more > 0 {
		fmt.Fprintf(to, "and %d more causes\n", more)
	}
}
