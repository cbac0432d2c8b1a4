package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tranche-dev/tranche/runner"
)

// groupTimeout bounds what a run that has done its work spends on telling the group.
const groupTimeout = 15 * time.Second

// Archive implements [runner.Archiver]. It tells the consumer group, which only shows the lag, and so cannot fail the step.
func (r *Reader) Archive(ctx context.Context, state runner.State) error {
	at, err := r.Landed(ctx, state)
	step, run := runner.StepFrom(ctx), runner.RunFrom(ctx)
	if err != nil || step.Part.Name != "" || len(at.Next) == 0 { // A part's rows may wait for those of the others.
		return err
	}
	group := cmp.Or(r.opts.Group, strings.Join([]string{"tranche", cmp.Or(run.Namespace, "default"), run.Job, step.Name}, "."))
	err = r.cluster.tell(ctx, group, at)
	switch {
	case errors.Is(err, kerr.GroupAuthorizationFailed):
		err = errors.New("the user may not read that group; grant that, or name another in group")
	case errors.Is(err, kerr.UnknownMemberID):
		err = errors.New("other consumers are using it; name another in group")
	}
	if err != nil && ctx.Err() == nil {
		runner.Note(ctx, fmt.Sprintf("the consumer group %s does not show this run: %v", group, err))
	}
	return ctx.Err()
}

// tell sets the offsets of a group that has no members.
func (c *Cluster) tell(ctx context.Context, group string, at place) error {
	ctx, cancel := context.WithTimeout(ctx, groupTimeout)
	defer cancel()
	client, err := c.common()
	if err != nil {
		return err
	}
	topic := kmsg.OffsetCommitRequestTopic{Topic: at.Topic, TopicID: at.uuid()}
	for i, next := range at.Next {
		one := kmsg.NewOffsetCommitRequestTopicPartition()
		one.Partition, one.Offset, one.LeaderEpoch = at.number(i), next, at.Epochs[i]
		topic.Partitions = append(topic.Partitions, one)
	}
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group, request.Topics = group, []kmsg.OffsetCommitRequestTopic{topic}
	reply, err := request.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	for _, topic := range reply.Topics {
		for _, one := range topic.Partitions {
			err = cmp.Or(err, kerr.ErrorForCode(one.ErrorCode))
		}
	}
	return err
}
