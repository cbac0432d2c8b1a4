package compile

import (
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/record"
)

// overlap lets a step do as much at once as nobody could notice. A dry run is watched, and so keeps some items.
func (b *builder) overlap(chunk *runner.ChunkStep[record.Record, record.Record], spec *v1alpha1.Step, reader Reader, watched bool) {
	if spec.Reader.Custom != nil ||
		slices.ContainsFunc(spec.Processors, func(p v1alpha1.Processor) bool { return p.Custom != nil }) ||
		slices.ContainsFunc(spec.Writers, func(w v1alpha1.Writer) bool { return w.Custom != nil }) {
		return
	}
	info, err := b.compiler.Inspect(options.Settings("", v1alpha1.Step{Processors: spec.Processors, Totals: spec.Totals})...)
	if err != nil || info.Changing {
		return
	}
	chunk.Overlap()
	if spec.Concurrency > 1 || slices.ContainsFunc(spec.Processors, asksOthers) {
		return
	}
	if !info.Reads("now") { // Times would no longer grow from item to item.
		chunk.Parallel()
	}
	if !watched && givesUpItems(reader) && !slices.ContainsFunc(spec.Writers, mayKeepItems) {
		chunk.Recycle(record.Recycle)
	}
}

// asksOthers reports whether a processor is more than a function of the item.
func asksOthers(p v1alpha1.Processor) bool { return p.Lookup != nil || p.Exec != nil }

// givesUpItems reports whether a reader is known to make new values for each record, and not to look at them again.
func givesUpItems(reader Reader) bool {
	switch reader.(type) {
	case *fileset.Reader, *sql.Reader:
		return true
	}
	return false
}

// mayKeepItems is false of the writers that have turned items into bytes when Write returns.
func mayKeepItems(w v1alpha1.Writer) bool { return !catalog.Of(&w).Files && w.SQL == nil }
