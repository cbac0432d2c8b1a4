package rejects

import (
	"context"
	"io"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// Reader gives the records of one round of replay. It is a [runner.Stream], [runner.Locator] and [record.Source].
// It has no position, since it is made without the records that have landed.
type Reader struct {
	schema *record.Schema
	edits  []*edit
	next   int
}

// Read implements [runner.Reader].
func (r *Reader) Read(context.Context) (record.Record, error) {
	if r.next == len(r.edits) {
		return record.Record{}, io.EOF
	}
	e := r.edits[r.next]
	r.next++
	if e.err != nil {
		return record.Record{}, runner.BadRecord(e.Record, e.err)
	}
	values := make([]record.Value, r.schema.Len())
	for i, field := range r.schema.Fields() {
		value, found := e.item.Get(field.Name)
		if values[i] = value; !found {
			values[i] = record.AbsentValue()
		}
	}
	return record.Record{Schema: r.schema, Values: values, Origin: e.Location}, nil
}

// Replayed names the reject that the last record is a copy of.
func (r *Reader) Replayed() runner.RejectID { return r.edits[r.next-1].ID }

// Location implements [runner.Locator]. It is the record's place in the step's own input.
func (r *Reader) Location() runner.Location { return r.edits[r.next-1].Location }

// Schema implements [record.Source].
func (r *Reader) Schema() *record.Schema { return r.schema }

// Open implements [runner.Stream].
func (*Reader) Open(context.Context, runner.State) error { return nil }

// Save implements [runner.Stream].
func (*Reader) Save(context.Context) (runner.State, error) { return nil, nil }

// Close implements [runner.Stream].
func (*Reader) Close() error { return nil }

// again notes the rejects that are still bad.
type again map[runner.RejectID]runner.Reject

func (a again) Write(_ context.Context, rejects []runner.Reject) error {
	for _, reject := range rejects {
		a[reject.Name] = runner.Reject{Phase: reject.Phase, Error: reject.Error}
	}
	return nil
}
