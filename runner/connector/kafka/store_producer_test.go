package kafka

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/tranche-dev/tranche/runner"
)

func TestACommitThatMeetsARivalsFencingIsTriedAgain(t *testing.T) {
	s := &store{cluster: &Cluster{brokers: []string{"broker:9092"}}}
	assert.True(t, runner.IsTransient(s.classify(kerr.UnknownServerError)))
	assert.False(t, runner.IsTransient(s.classify(kerr.InvalidRecord)))
}
