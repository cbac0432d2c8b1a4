package expr

import (
	"context"
	"errors"
	"sync"

	"github.com/tranche-dev/tranche/runner/record"
)

// Work is counted in bytes read or built. An evaluation may do a fixed amount
// and more in proportion to its input, so only its own blow-up can exhaust it.
const (
	baseWork     = 64 << 20
	workPerByte  = 64
	workPerNode  = 16
	constantWork = 1 << 20 // for all the constants of one source, at compile time
)

var errTooCostly = errors.New("the expression does too much work for one item; look for nested loops or text that keeps growing")

// frame is the state of one evaluation.
type frame struct {
	ctx  context.Context
	item record.Record
	// locals are the variables of loops, outermost first.
	locals []record.Value
	// stack holds the arguments of the calls in progress.
	stack    []record.Value
	work     int
	extended bool
	// slab and texts outlive the evaluation. Pooling them spares processors a lock.
	slab  record.Slab
	texts record.Arena
}

var frames = sync.Pool{New: func() any { return new(frame) }}

func newFrame(ctx context.Context, item *record.Record) *frame {
	f := frames.Get().(*frame)
	f.ctx, f.work, f.extended = ctx, baseWork, false
	// Field by field, as a copy of the whole would wait for the stores that have just made it.
	f.item.Schema, f.item.Values, f.item.Origin.Source, f.item.Origin.Line = item.Schema, item.Values, item.Origin.Source, item.Origin.Line
	return f
}

func (f *frame) release() { frames.Put(f) }

func (f *frame) spend(work int) error {
	f.work -= work
	if f.work >= 0 {
		return nil
	}
	return f.extend()
}

// extend weighs the input, which few evaluations ever need.
func (f *frame) extend() error {
	if !f.extended {
		f.extended = true
		f.work += workPerByte * f.item.Weight()
		for _, item := range eventFrom(f.ctx).Items {
			f.work += workPerByte * item.Weight()
		}
	}
	if f.work < 0 {
		return errTooCostly
	}
	return nil
}

// decode takes a JSON value apart, and leaves any other as it is.
func (f *frame) decode(v record.Value) (record.Value, error) {
	const workPerDecoder, workPerJSONByte = 1024, 4
	if v.Type() != record.JSON {
		return v, nil
	}
	if err := f.spend(workPerDecoder + workPerJSONByte*v.Weight()); err != nil {
		return v, err
	}
	return record.DecodeJSON(v.Text())
}
