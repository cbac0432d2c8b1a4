package compile

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/internal/rejects"
	"github.com/tranche-dev/tranche/internal/transform"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// How much of a dry run's findings is printed.
const (
	itemsShown   = 5
	rejectsShown = 20
	longestShown = 1000
)

// Preview gathers what a dry run finds, whose steps and parts take turns.
type Preview struct {
	// Limit is the most records that each step reads, or zero.
	Limit int64
	// Lines, if set, gets every item and every reject as a line of JSON.
	Lines io.Writer

	open       openChunk
	statements []string
	writers    []string
	items      map[string][]string
	rejects    []string
	causes     rejects.Causes
}

func (p *Preview) addStatements(_ context.Context, statements ...string) {
	for _, statement := range statements {
		if !slices.Contains(p.statements, statement) {
			p.statements = append(p.statements, statement)
		}
	}
}

// Print writes the findings for a person.
func (p *Preview) Print(to io.Writer) {
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(to, "%s:\n  %s\n\n", title, strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n  "))
		}
	}
	if p.statements != nil {
		section("DDL that a run would issue", []string{strings.Join(p.statements, ";\n") + ";"})
	}
	for _, writer := range p.writers {
		section("First items for "+writer, p.items[writer])
	}
	section("First bad records", p.rejects)
	if p.causes.Print(to); p.rejects != nil {
		fmt.Fprintln(to)
	}
}

// openChunk is what a chunk has given its writers and its rejects. It counts once the chunk has committed.
type openChunk struct {
	writers []watched
	items   [][]string
	rejects []runner.Reject
}

// watcher shows the preview the chunks of one step.
type watcher struct {
	*Preview
	form    rejects.Form
	writers []watched
}

// watched is one writer of a rehearsed step.
type watched struct {
	name   string
	route  *transform.Route
	fields []options.FieldName
}

func (w *watcher) add(spec *v1alpha1.Writer, route *transform.Route) {
	name := index("writers", len(w.writers)) + "." + catalog.Of(spec).Key
	w.writers = append(w.writers, watched{name, route, optionOf[[]options.FieldName](optionsOf(spec), "Fields")})
}

// items returns what the writer gets of some items.
func (w watched) items(ctx context.Context, items []record.Record, most int) (lines []string, err error) {
	selection, err := fieldspec.NewSelection(w.route, w.fields)
	if err != nil {
		return nil, err
	}
	var routed []record.Record
	for i := 0; i < len(items) && len(routed) < most; i++ {
		if routed, err = w.route.Expand(ctx, routed, items[i]); err != nil {
			return nil, err
		}
	}
	for _, item := range routed {
		lines = append(lines, selection.Of(item).String())
	}
	return lines, nil
}

// Write takes the chunk's rejects.
func (w *watcher) Write(_ context.Context, all []runner.Reject) error {
	w.open.rejects = mapping.Each(all, func(reject runner.Reject) runner.Reject { return w.form.Line(reject).Reject })
	return nil
}

// tally is for [runner.ChunkStep.Tally].
func (w *watcher) tally(ctx context.Context, items []record.Record) (err error) {
	most := itemsShown
	if w.Lines != nil {
		most = math.MaxInt
	}
	w.open = openChunk{writers: w.writers, items: make([][]string, len(w.writers))}
	for i := 0; i < len(w.writers) && err == nil; i++ {
		w.open.items[i], err = w.writers[i].items(ctx, items, most)
	}
	return err
}

// line is one of those that [Preview.Lines] gets.
type line struct {
	Step   string          `json:"step"`
	Writer string          `json:"writer,omitempty"`
	Item   json.RawMessage `json:"item,omitempty"`
	Reject *runner.Reject  `json:"reject,omitempty"`
}

// committed is a listener's AfterChunk.
func (p *Preview) committed(ctx context.Context) error {
	step, chunk, lines := runner.StepFrom(ctx).Name, p.open, []line{}
	p.open = openChunk{}
	for i, items := range chunk.items {
		p.addItems("step "+step+", "+chunk.writers[i].name, items)
		for _, item := range items {
			lines = append(lines, line{Step: step, Writer: chunk.writers[i].name, Item: json.RawMessage(item)})
		}
	}
	for _, reject := range chunk.rejects {
		p.causes.Add(step, reject)
		if len(p.rejects) < rejectsShown {
			p.rejects = append(p.rejects, excerpt.Clip(fmt.Sprintf("%s: %s: %s", reject.Location, reject.Record, reject.Error), longestShown))
		}
		lines = append(lines, line{Step: step, Reject: &reject})
	}
	if p.Lines == nil {
		return nil
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, line := range lines {
		if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	_, err := text.WriteTo(p.Lines)
	return err
}

func (p *Preview) addItems(writer string, items []string) {
	if p.items == nil {
		p.items = map[string][]string{}
	}
	if !slices.Contains(p.writers, writer) {
		p.writers = append(p.writers, writer)
	}
	for _, item := range items[:min(len(items), itemsShown-len(p.items[writer]))] {
		p.items[writer] = append(p.items[writer], excerpt.Clip(item, longestShown))
	}
}
