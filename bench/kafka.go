package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tranche-dev/tranche/bench/harness"
	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

const (
	kafkaProducer = "Kafka's producer test"
	// kafkaPayloads has some of the trades as JSON. The producer test keeps them in memory, and sends them at random.
	kafkaPayloads = "payloads.jsonl"
)

func tradesTo(name string, d dataSet, writer string) string {
	return `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: ` + name + `}
spec:
  connections: [{name: events, url: "` + os.Getenv("TRANCHE_TEST_KAFKA") + `"}]
  steps:
    - name: publish
      reader:
        ` + d.reader() + `
      writers: [{` + writer + `}]
`
}

func kafkaAddress() string { return strings.TrimPrefix(os.Getenv("TRANCHE_TEST_KAFKA"), "kafka://") }

func kafkaJars() string {
	root, _ := binary.Root() // The command has been built from it.
	return filepath.Join(root, "bin", "kafka", "*")
}

func kafkaVersion(context.Context) (string, error) {
	jars, _ := filepath.Glob(kafkaJars() + "kafka-clients-*.jar")
	if len(jars) == 0 || kafkaAddress() == "" {
		return "", errors.New("there is no Kafka; `make bench` fetches and starts it")
	}
	return strings.TrimSuffix(strings.TrimPrefix(filepath.Base(jars[0]), "kafka-clients-"), ".jar"), nil
}

// toKafka gives the producer test the easier work: it reads no file and makes no JSON.
func (l *lab) toKafka() work {
	var topic string // Each run has a new one, and Tranche's a job of the same name.
	remove := func(ctx context.Context) error {
		return withKafka(func(client *kgo.Client) error {
			_, err := kadm.NewClient(client).DeleteTopics(ctx, topic, "tranche.local."+topic)
			return err
		})
	}
	return work{
		key: "to-kafka", title: "CSV to Kafka",
		prepare: func(ctx context.Context) error {
			few := l.trades()
			few.file, few.rows = "payloads.csv", min(l.rows, 100_000)
			if err := l.generate(few); err != nil {
				return err
			}
			_, err := harness.Output(l.runJob(ctx, tradesTo("payloads", few, "jsonl: {path: "+kafkaPayloads+"}")))
			return err
		},
		reset: func(ctx context.Context) error {
			if err := remove(ctx); err != nil {
				return err
			}
			topic = "bench-" + checkpoint.RandomName()
			return withKafka(func(client *kgo.Client) error {
				_, err := kadm.NewClient(client).CreateTopic(ctx, 6, 1, nil, topic)
				return err
			})
		},
		cleanUp: remove,
		digest:  func(ctx context.Context) (string, error) { return "", l.countMessages(ctx, topic) },
		contenders: []contender{
			{name: kafkaProducer, command: func(ctx context.Context) *exec.Cmd { return l.producerTest(ctx, topic) }},
			{name: tranche, command: func(ctx context.Context) *exec.Cmd {
				return l.runJob(ctx, tradesTo(topic, l.trades(), "kafka: {connection: events, topic: "+topic+"}"))
			}},
		},
	}
}

// producerTest commits each second, and has large batches with the compression that Tranche uses.
func (l *lab) producerTest(ctx context.Context, topic string) *exec.Cmd {
	return exec.CommandContext(ctx, "java", "-XX:+UseParallelGC", "-Xms1g", "-Xmx1g", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"-cp", kafkaJars(), "org.apache.kafka.tools.ProducerPerformance", "--bootstrap-server", kafkaAddress(), "--topic", topic,
		"--num-records", strconv.Itoa(l.rows), "--throughput", "-1", "--payload-file", l.Path(kafkaPayloads),
		"--transactional-id", topic, "--transaction-duration-ms", "1000",
		"--command-property", "batch.size=262144", "linger.ms=10", "compression.type=snappy")
}

func withKafka(use func(*kgo.Client) error, options ...kgo.Opt) error {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(kafkaAddress()), kgo.DisableClientMetrics())...)
	if err != nil {
		return err
	}
	defer client.Close()
	return use(client)
}

// countMessages fails unless the topic has a committed message for each trade.
func (l *lab) countMessages(ctx context.Context, topic string) error {
	const quiet = 3 * time.Second
	return withKafka(func(client *kgo.Client) error {
		count := 0
		for more := true; more; {
			waiting, cancel := context.WithTimeout(ctx, quiet)
			polled := client.PollFetches(waiting).NumRecords()
			count, more = count+polled, waiting.Err() == nil
			cancel()
		}
		if count != l.rows {
			return fmt.Errorf("the topic has %d committed messages, not %d", count, l.rows)
		}
		return nil
	}, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
}
