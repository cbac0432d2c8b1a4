// Package kafka gives tests topics on the broker of hack/servers, and Kafka's own tools to look at them.
package kafka

import (
	"bytes"
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/testenv"
)

// URL is that of the listener which needs no login.
func URL(t testing.TB) string { return testenv.Server(t, "TRANCHE_TEST_KAFKA") }

// SecureURL logs in over TLS as tester, and ends in an option. The user guest has the same password and no rights.
func SecureURL(t testing.TB) string { return testenv.Server(t, "TRANCHE_TEST_KAFKA_TLS") }

// Address is the host and port of [URL].
func Address(t testing.TB) string { return strings.TrimPrefix(URL(t), "kafka://") }

// Client returns a client that lasts as long as the test.
func Client(t testing.TB, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(Address(t)), kgo.DisableClientMetrics(), kgo.MetadataMinAge(20 * time.Millisecond),
	}, options...)...)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

// Admin is [Client] for administration.
func Admin(t testing.TB) *kadm.Client { return kadm.NewClient(Client(t)) }

// Topic makes a topic with a name of its own, which lasts as long as the test. Each setting is NAME=VALUE.
func Topic(t testing.TB, partitions int32, settings ...string) string {
	topic, admin := "test-"+checkpoint.RandomName(), Admin(t)
	Create(t, topic, partitions, settings...)
	t.Cleanup(func() { _, _ = admin.DeleteTopic(context.WithoutCancel(t.Context()), topic) })
	return topic
}

// Create makes a topic, and waits until its partitions have leaders.
func Create(t testing.TB, topic string, partitions int32, settings ...string) {
	admin, configs := Admin(t), map[string]*string{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		configs[name] = &value
	}
	_, err := admin.CreateTopic(t.Context(), partitions, 1, configs, topic)
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		ends, err := admin.ListEndOffsets(t.Context(), topic)
		return err == nil && ends.Error() == nil && len(ends[topic]) == int(partitions)
	}, time.Minute, 10*time.Millisecond)
}

// Produce sends records, outside any transaction, to the partitions that they name.
func Produce(t testing.TB, topic string, records ...*kgo.Record) {
	client := Client(t, kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	defer client.Close()
	require.NoError(t, client.ProduceSync(t.Context(), records...).FirstErr())
}

// Begin sends records in a transaction, and returns the function that commits or aborts it.
func Begin(t testing.TB, topic string, records ...*kgo.Record) (end func(commit bool)) {
	client := Client(t, kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.TransactionalID("test-"+checkpoint.RandomName()), kgo.TransactionTimeout(10*time.Minute))
	require.NoError(t, client.BeginTransaction())
	require.NoError(t, client.ProduceSync(t.Context(), records...).FirstErr())
	t.Cleanup(func() { _ = client.EndTransaction(context.WithoutCancel(t.Context()), kgo.TryAbort) })
	return func(commit bool) {
		require.NoError(t, client.EndTransaction(t.Context(), kgo.TransactionEndTry(commit)))
	}
}

// Committed returns a topic's committed records, in order within each partition. It waits for open transactions to end.
func Committed(t testing.TB, topic string) (records []*kgo.Record) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	client := Client(t, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.FetchMaxWait(50*time.Millisecond))
	defer client.Close()
	ends, err := kadm.NewClient(client).ListEndOffsets(ctx, topic)
	require.NoError(t, err)
	require.NoError(t, ends.Error())
	unread := map[int32]int64{}
	for partition, end := range ends[topic] {
		if end.Offset > 0 {
			unread[partition] = end.Offset - 1
		}
	}
	for len(unread) > 0 {
		fetches := client.PollFetches(ctx)
		require.NoError(t, fetches.Err(), "a transaction may have been left open")
		for record := range fetches.RecordsAll() {
			if !record.Attrs.IsControl() {
				records = append(records, record)
			}
			if record.Offset >= unread[record.Partition] {
				delete(unread, record.Partition)
			}
		}
	}
	return records
}

// Values returns the values of records as text.
func Values(records []*kgo.Record) (values []string) {
	for _, record := range records {
		values = append(values, string(record.Value))
	}
	return values
}

// Tool runs a class of org.apache.kafka.tools against the broker, such as consumer.ConsoleConsumer, and returns its output.
func Tool(t testing.TB, input, class string, args ...string) string {
	command := exec.CommandContext(t.Context(), "java", append([]string{
		"-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-cp", testenv.Root(t, "bin", "kafka", "*"), "org.apache.kafka.tools." + class, "--bootstrap-server", Address(t),
	}, args...)...)
	var messages bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(input), &messages
	output, err := command.Output()
	require.NoError(t, err, "%s%s", output, &messages)
	return string(output)
}
