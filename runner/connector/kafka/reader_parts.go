package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/runner"
)

// share is the data of a part. Where it begins is in the step's bookmark, which another run may move on.
type share struct {
	Partition int32 `json:"partition"`
	End       int64 `json:"end"`
	// Rehearsed stands in for the bookmark in a dry run, which stores none.
	Rehearsed *place `json:"rehearsed,omitempty"`
}

// Divide is for [runner.Partition]. It returns a part for each partition that has new messages, and the state from which they begin.
// If the parts have begun, it returns a state only if they must begin again.
func (r *Reader) Divide(ctx context.Context, begun bool) (_ runner.State, parts []runner.Part, err error) {
	if err := r.connect(ctx); err != nil {
		return nil, nil, err
	}
	defer func() { _ = r.Close() }()
	if r.at, err = r.Recall(ctx, begun); err != nil {
		return nil, nil, err
	}
	begins, err := r.settle(ctx)
	if err != nil || begun && !begins {
		return nil, nil, err
	}
	if err := r.bound(ctx, true); err != nil {
		return nil, nil, err
	}
	for i, end := range r.at.Ends {
		if r.at.Next[i] >= end {
			continue
		}
		own := share{Partition: r.at.number(i), End: end}
		if dryrun.On(ctx) {
			own.Rehearsed = new(r.at.only(own.Partition))
		}
		data, err := json.Marshal(own)
		if err != nil {
			return nil, nil, err
		}
		parts = append(parts, runner.Part{Name: strconv.Itoa(i), Data: string(data)})
	}
	r.at.Ends, r.at.Length = nil, 0
	state, err := r.Share(ctx, r.at)
	return state, parts, err
}

// placePart finds out where a part begins and ends.
func (r *Reader) placePart(ctx context.Context, part runner.Part, state runner.State) (err error) {
	var own share
	if err := json.Unmarshal([]byte(part.Data), &own); err != nil {
		return fmt.Errorf("the part is not one of a topic: %w", err)
	}
	if own.Rehearsed != nil && state == nil {
		r.at = *own.Rehearsed
	} else if r.at, err = r.Restore(ctx, state); err != nil {
		return err
	}
	if other := r.at.otherTopic(r.source.identity); other != "" {
		return errors.New(other + "; restart the run, which then asks how to go on")
	}
	if state == nil {
		if r.at = r.at.only(own.Partition); len(r.at.Next) > 0 {
			r.at.Ends = []int64{own.End}
			r.at.Length = r.at.left()
		}
	}
	return r.bound(ctx, false)
}
