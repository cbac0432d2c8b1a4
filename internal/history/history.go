package history

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/graph"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// Options have a job keep, in the store that it writes to, what each instance was
// asked for, what its steps read and where they wrote. A launch that its ledger
// knows nothing of looks there first, so that neither an edit of the job nor the
// loss of its ledgers makes it load the same records again.
type Options struct {
	Request Request
	// Stores are those that the job's children write to.
	Stores []checkpoint.Store
}

// History is one attempt's access to what the job's stores remember.
type History struct {
	*attempt.Attempt
	Graph *graph.Graph
	// Options and Carry may be nil.
	Options *Options
	Carry   *Carry

	// These are copied from runner.Launch.
	Run, Peers, InsteadOf string
	Parameters            ledger.Parameters
	Carried               ledger.Carried
	Abandon               bool

	mu sync.Mutex
	// summary is nil until this attempt has entered the instance in the index.
	summary *ledger.Checkpoint
	// obsolete are the instances that no later launch needs to find.
	obsolete []string
}

// Each instance has a summary row. Index rows list the instances that chose a
// value, so finding a launch's predecessors takes a few reads however old the job is.
const (
	historyState = "history"
	// mostIndexed bounds the instances that are remembered for one value.
	mostIndexed = 256
)

// Summary is as much of a ledger as lets another go on from it.
type Summary struct {
	Run     string  `json:"run"`
	Request Request `json:"request"`
	Peers   string  `json:"peers,omitempty"`
	ledger.Instance
}

type indexEntry struct {
	Instance string `json:"instance"`
	// Request holds digests for texts.
	Request Request `json:"request"`
}

// LoadSummary returns an instance's, or nil if no store has one.
func (h *History) LoadSummary(ctx context.Context, instance string) (*Summary, error) {
	if h.Options == nil {
		return nil, nil
	}
	for _, store := range h.stores() {
		var found Summary
		if ok, err := loadState(ctx, store, checkpoint.SummaryRow(h.Key, instance), historyState, &found); ok || err != nil {
			return &found, err
		}
	}
	return nil, nil
}

// indexKeys names the rows for the request's values of the given roles, and then the row for requests that choose none.
func (h *History) indexKeys(roles ...ValueRole) (keys []checkpoint.Key) {
	request := h.Options.Request
	add := func(texts ...string) {
		keys = append(keys, checkpoint.IndexRow(h.Key, ledger.Digest(fmt.Sprintf("%q", texts))))
	}
	if h.Carry != nil { // Each instance goes on from the one before, whatever their values.
		add("")
		return keys
	}
	for _, value := range request.Values {
		if slices.Contains(roles, value.Role) {
			add(request.Key, value.Text)
		}
	}
	add(request.Key)
	return keys
}

// loadIndex returns the instances that share a value with the request or chose none, oldest first.
func (h *History) loadIndex(ctx context.Context) (all []indexEntry, err error) {
	for _, store := range h.stores() {
		for _, key := range h.indexKeys(Chosen, Preset) {
			var entries []indexEntry
			if _, err := loadState(ctx, store, key, historyState, &entries); err != nil {
				return nil, err
			}
			for _, entry := range entries {
				if !slices.ContainsFunc(all, func(other indexEntry) bool { return other.Instance == entry.Instance }) {
					all = append(all, entry)
				}
			}
		}
	}
	return all, nil
}

func (r Request) digested() Request {
	r.Values = slices.Clone(r.Values)
	for i := range r.Values {
		r.Values[i].Text = ledger.Digest(r.Values[i].Text)
	}
	return r
}

// Record brings the summary up to date, with the step that is about to work, if any. The first is written
// before a step may write to a store, and the index after it, so no entry is without its summary.
func (h *History) Record(ctx context.Context, next *graph.Node, status ledger.BatchStatus) error {
	if h.Options == nil {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	instance := h.Journal.Snapshot()
	stores := h.stores()
	// An attempt may have died between the first summary and the ledger's count of it, and an erasure must reach that one.
	untouched := instance.Flow.Recorded == 0 && instance.Flow.Erasure == nil
	if len(stores) == 0 || untouched && (next == nil || next.Store == nil && next.Kind != graph.ChildJob) {
		return nil
	}
	instance.Flow.Recorded++
	position, err := holding(historyState, Summary{h.Run, h.Options.Request, h.Peers, summarized(&instance, status)})
	if err != nil {
		return err
	}
	// After an error the row is claimed anew, and the index written again.
	row, indexed := h.summary, h.summary != nil
	h.summary = nil
	if !indexed {
		row, err = stores[0].open(ctx, checkpoint.SummaryRow(h.Key, h.Key.Instance))
		if err != nil {
			return err
		}
	}
	if err := row.Save(ctx, position); err != nil {
		return err
	}
	h.Journal.Update(func(i *ledger.Instance) { i.Flow.Recorded = instance.Flow.Recorded })
	if keys := h.indexKeys(Chosen); !indexed {
		for _, key := range keys[:max(1, len(keys)-1)] {
			if err := h.addToIndex(ctx, stores[0], key); err != nil {
				return err
			}
		}
	}
	h.summary = row
	return nil
}

// summarized leaves out what only the instance's own ledger can go on from.
func summarized(i *ledger.Instance, status ledger.BatchStatus) ledger.Instance {
	brief := ledger.Instance{
		Format: checkpoint.Format, LedgerID: i.LedgerID, Status: status,
		Context: i.Context, Steps: slices.Clone(i.Steps), Flow: i.Flow, Overrides: i.Overrides,
	}
	brief.Flow.Cursors = nil
	for s := range brief.Steps {
		record := &brief.Steps[s]
		record.Checkpoint, record.Parts, record.PodWork, record.Execution = nil, nil, nil, 0
		if !record.Done() { // Its row says how far it came, if it has one.
			record.Status, record.Exit, record.Sequence = ledger.Stopped, ledger.ExitStatus{Code: ledger.ExitStopped}, 0
		}
		if child := record.Child; child != nil && child.Status != ledger.Completed {
			record.Child = new(summarized(child, ledger.Stopped))
		}
	}
	return brief
}

func (h *History) addToIndex(ctx context.Context, home store, key checkpoint.Key) error {
	own := indexEntry{h.Key.Instance, h.Options.Request.digested()}
	return update(ctx, home, key, func(entries []indexEntry) []indexEntry {
		entries = append(slices.DeleteFunc(entries, func(entry indexEntry) bool {
			return entry.Instance == own.Instance || slices.Contains(h.obsolete, entry.Instance)
		}), own)
		return entries[max(0, len(entries)-mostIndexed):]
	})
}

// closeInstance keeps another instance from being resumed.
func (h *History) closeInstance(ctx context.Context, other predecessor) error {
	return update(ctx, h.stores()[0], checkpoint.SummaryRow(h.Key, other.id), func(Summary) Summary {
		closed := *other.Summary
		closed.Status = ledger.Abandoned
		return closed
	})
}
