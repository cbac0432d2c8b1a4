package kafka

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tranche-dev/tranche/internal/inherit"
	"github.com/tranche-dev/tranche/runner"
)

const (
	noEpoch       = -1
	unknownOffset = -1
)

// place is how far a step has read a topic, or a part its partition. Its lists have an entry for each partition from First on.
type place struct {
	identity
	// From is the option as it last took effect.
	From  string `json:"from,omitempty"`
	First int32  `json:"first,omitempty"`
	// Next are the first offsets that were not read, and Epochs the leader's epochs of those before them.
	Next   []int64 `json:"next"`
	Epochs []int32 `json:"epochs"`
	// Ends are where the run ends, until it has. Length counts the offsets between there and its start.
	Ends   []int64 `json:"ends,omitempty"`
	Length int64   `json:"length,omitempty"`
}

func (p *place) number(index int) int32 { return p.First + int32(index) }

// left counts the offsets up to the ends.
func (p *place) left() (left int64) {
	for i, end := range p.Ends {
		left += max(0, end-p.Next[i])
	}
	return left
}

// grow adds new partitions, none of whose messages has been read.
func (p *place) grow(partitions int) {
	for len(p.Next) < partitions {
		p.Next, p.Epochs = append(p.Next, 0), append(p.Epochs, noEpoch)
	}
}

// only returns the place of one partition, which is empty if the topic no longer has it.
func (p *place) only(partition int32) place {
	own := place{identity: p.identity, From: p.From, First: partition}
	if i := int(partition - p.First); i < len(p.Next) {
		own.Next, own.Epochs = []int64{p.Next[i]}, []int32{p.Epochs[i]}
	}
	return own
}

// Absorb implements [bookmark.Divided].
func (p *place) Absorb(part place) {
	if len(part.Next) > 0 {
		p.grow(int(part.First) + 1)
		p.Next[part.First], p.Epochs[part.First] = part.Next[0], part.Epochs[0]
	}
}

// otherTopic says how a topic differs from the one that a place is in, if it does.
func (p *place) otherTopic(now identity) string {
	switch {
	case p.Topic != now.Topic:
		return fmt.Sprintf("the step's position is in the topic %s, not in %s", p.Topic, now.Topic)
	case p.ClusterID != now.ClusterID:
		return fmt.Sprintf("the step's position is in the cluster %s, and the connection leads to %s", p.ClusterID, now.ClusterID)
	case p.TopicID != now.TopicID && p.TopicID != "": // A broker gives ids from Kafka 2.8 on.
		return fmt.Sprintf("the topic %s was deleted and created again, so any of its messages that the step had not read are lost", p.Topic)
	}
	return ""
}

// settle makes the reader's place one in the topic as it is now. It reports whether that is a new beginning.
func (r *Reader) settle(ctx context.Context) (begins bool, err error) {
	at, now := &r.at, r.source.identity
	other, moved := at.otherTopic(now), r.opts.From != "" && r.opts.From != at.From
	if at.Topic != "" && other == "" && !moved {
		at.identity, at.From = now, r.opts.From
		return false, nil
	}
	if moved && r.decoder.From.After(time.Now()) { // The step would begin at the end, and read what comes before that time.
		return false, fmt.Errorf("from: %s has yet to come; run the job from then on, or give an earlier time", r.opts.From)
	}
	start, facts := "its oldest message", fmt.Sprint(at.identity, at.Next, now, r.opts.From)
	if moved {
		start = r.opts.From
	}
	if other == "" {
		other = "from has a new value"
	}
	if at.Topic != "" {
		question := fmt.Sprintf("%s; to read %s from %s, whether or not the step has had those messages before", other, now.Topic, start)
		if err := inherit.Confirm(ctx, runner.ReasonInputChanged, question, facts); err != nil {
			return false, err
		}
		runner.Note(ctx, fmt.Sprintf("%s, so it reads %s from %s", other, now.Topic, start))
	}
	*at = place{identity: now, From: r.opts.From}
	at.grow(len(r.source.leaders))
	if !moved {
		at.Next, err = r.source.offsets(ctx, at, atStart)
		return true, err
	}
	// The ends come first, as a message may arrive in between.
	ends, err := r.source.offsets(ctx, at, atEnd)
	if err == nil {
		at.Next, err = r.source.offsets(ctx, at, r.decoder.From.UnixMilli())
	}
	for i, next := range at.Next {
		if next == unknownOffset {
			at.Next[i] = ends[i]
		}
	}
	return true, err
}

// checkLogs asks before it goes on in logs that no longer reach back to the reader's place, or up to it. It returns their ends.
func (r *Reader) checkLogs(ctx context.Context) (ends []int64, err error) {
	at := &r.at
	if int(at.First)+len(at.Next) > len(r.source.leaders) {
		return nil, runner.Transient(fmt.Errorf("the broker knows fewer partitions of %s than the step has read", at.Topic))
	}
	starts, err := r.source.offsets(ctx, at, atStart)
	if err == nil {
		ends, err = r.source.offsets(ctx, at, atEnd)
	}
	if err != nil {
		return nil, err
	}
	agreed, err := r.source.agreed(ctx, at)
	if err != nil {
		return nil, err
	}
	var losses []string
	facts := fmt.Sprint(at.identity, at.Next)
	for i, next := range at.Next {
		switch kept := min(agreed[i], ends[i]); {
		case kept == unknownOffset:
			losses = append(losses, fmt.Sprintf("partition %d has gone back to a time before the step read it, and would be read again", at.number(i)))
			at.Next[i] = starts[i]
		case kept < next:
			losses = append(losses, fmt.Sprintf("partition %d was cut back to offset %d after the step had read up to %d", at.number(i), kept, next-1))
			at.Next[i] = max(kept, starts[i])
		case next < starts[i]:
			losses = append(losses, fmt.Sprintf("offsets %d to %d of partition %d were deleted before they were read", next, starts[i]-1, at.number(i)))
			at.Next[i] = starts[i]
		default:
			continue
		}
		at.Epochs[i] = noEpoch
	}
	if losses == nil {
		return ends, nil
	}
	return ends, r.confirmLosses(ctx, losses, facts)
}

// confirmLosses leaves the starts of the logs out of the facts, since retention goes on while the user thinks.
func (r *Reader) confirmLosses(ctx context.Context, losses []string, facts string) error {
	const mostListed = 3
	what := "topic " + r.at.Topic + ": " + strings.Join(losses[:min(len(losses), mostListed)], "; ")
	if len(losses) > mostListed {
		what += fmt.Sprintf("; and so on in %d more partitions", len(losses)-mostListed)
	}
	question, confirm := what+"; to read what the topic still has", inherit.Confirm
	if key := runner.ClaimFrom(ctx).Key; key.Partition != "" { // One answer does for all the parts, but not for what they lose later.
		question, facts = question+", in each partition that has lost messages", fmt.Sprint(r.at.identity, key.Instance, key.Visit)
		if r.hasRead {
			confirm = inherit.Ask
		}
	}
	if err := confirm(ctx, runner.ReasonInputChanged, question, facts); err != nil {
		return err
	}
	runner.Note(ctx, what)
	return nil
}

// limit has the run end no later than where the logs do.
func (p *place) limit(ends []int64) {
	for i := range p.Ends {
		p.Ends[i] = min(p.Ends[i], ends[i])
	}
}

func (p *place) clone() place {
	own := *p
	own.Next, own.Epochs, own.Ends = slices.Clone(p.Next), slices.Clone(p.Epochs), slices.Clone(p.Ends)
	return own
}
