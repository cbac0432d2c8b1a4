//go:build services

package connectors_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tranche-dev/tranche/internal/testenv/kafka"
)

// A job with another name has no position, and nothing may let it send its messages again unasked.
func TestKafkaLostPosition(t *testing.T) {
	t.Parallel()
	s := named(t, "kafka")
	copying := func(t *testing.T, target string) string {
		source := kafka.Topic(t, 1)
		kafka.Produce(t, source, kgo.StringRecord("a"))
		return reading("kafka: {connection: s, topic: "+source+"}") + "\n      " + to(toTopic(target))
	}
	asksOnceRenamed := func(j job) {
		j.Write("job.yaml", strings.Replace(j.Read("job.yaml"), j.name(), unique(), 1))
		j.fails("finds no position")
	}

	t.Run("two steps have one target", func(t *testing.T) {
		t.Parallel()
		target := kafka.Topic(t, 1)
		j := s.job(t, copying(t, target)+"\n    - name: second", copying(t, target))
		j.succeeds()
		asksOnceRenamed(j)
		assert.Len(t, sent(t, target), 2)
	})
	t.Run("the first run's confirmation was left in place", func(t *testing.T) {
		t.Parallel()
		target := kafka.Topic(t, 1)
		kafka.Produce(t, target, kgo.StringRecord("another's"))
		j := s.job(t, copying(t, target))
		j = j.with("--confirm", j.command().Exits(1).Status().Failure.Confirm)
		j.succeeds()
		asksOnceRenamed(j)
		assert.Len(t, sent(t, target), 2)
	})
	t.Run("the target's messages have expired", func(t *testing.T) {
		t.Parallel()
		target := kafka.Topic(t, 1)
		j := s.job(t, copying(t, target))
		j.succeeds()
		sent(t, target)
		var all kadm.Offsets
		all.AddOffset(target, 0, -1, -1)
		assert.NoError(t, must(kafka.Admin(t).DeleteRecords(t.Context(), all)).Error())
		asksOnceRenamed(j)
	})
}

func TestKafkaTargetCreatedAgainBetweenRuns(t *testing.T) {
	t.Parallel()
	source, target, admin := kafka.Topic(t, 1), kafka.Topic(t, 1), kafka.Admin(t)
	kafka.Produce(t, source, kgo.StringRecord("a"))
	j := named(t, "kafka").job(t, reading("kafka: {connection: s, topic: "+source+"}"), to(toTopic(target, `text: "$(item.body)"`)))
	j.succeeds()
	must(admin.DeleteTopic(t.Context(), target))
	kafka.Create(t, target, 1)
	j.fails("topic that is now empty.*restartFrom: step")
	j.with("--restart-from", "step").succeeds()
	assert.Equal(t, []string{"a"}, sent(t, target))
}
