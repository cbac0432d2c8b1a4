//go:build services

package services_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
	"github.com/tranche-dev/tranche/internal/testenv/kafka"
)

var topicMessages = flag.Int("topic-messages", 30_000, "how many messages come to a topic before each of the runs that are killed")

func groupOffsets(t *testing.T, group string) func() string {
	admin := kafka.Admin(t)
	return func() string {
		offsets, _ := admin.FetchOffsets(t.Context(), group) // A group that was never told is not found.
		return fmt.Sprint(offsets.Sorted())
	}
}

// offerBroker gives a recipe $BROKER, a topic and Kafka's console producer. It returns what describes a group.
func offerBroker(t *testing.T, topic, group string) func() string {
	admin, programs := kafka.Admin(t), t.TempDir()
	kafka.Create(t, topic, 2)
	t.Cleanup(func() { _, _ = admin.DeleteTopic(context.WithoutCancel(t.Context()), topic) })
	script := fmt.Sprintf("#!/bin/sh\nexec java -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Dorg.slf4j.simpleLogger.defaultLogLevel=error "+
		"-cp '%s' org.apache.kafka.tools.ConsoleProducer \"$@\"\n", testenv.Root(t, "bin", "kafka", "*"))
	require.NoError(t, os.WriteFile(filepath.Join(programs, "kafka-console-producer.sh"), []byte(script), 0o700))
	t.Setenv("PATH", programs+":"+os.Getenv("PATH"))
	t.Setenv("BROKER", kafka.Address(t))
	return groupOffsets(t, group)
}

// booking is a job that reads a topic of its own.
type booking struct {
	binary.Dir
	t     *testing.T
	db    database
	topic string
}

func newBooking(t *testing.T, partitions int32) booking {
	return booking{binary.In(t), t, newDatabase(t), kafka.Topic(t, partitions)}
}

// define takes the reader's further options, and the step's further keys.
func (b booking) define(reader string, step ...string) {
	b.Write("job.yaml", fmt.Sprintf(`{apiVersion: tranche.dev/v1alpha1, kind: BatchJob, metadata: {name: %[1]s}, spec: {
  connections: [{name: events, url: %[2]q}, {name: db, url: "postgres://replaced.invalid"}],
  steps: [{name: book, reader: {kafka: {connection: events, topic: %[1]s, %[3]s}}, %[4]s}]}}`,
		b.topic, kafka.URL(b.t), reader, strings.Join(step, ", ")))
}

func (b booking) run(more ...string) *binary.Process {
	return b.Command(append([]string{"run", "-f", "job.yaml", "--connection", "db=" + b.db.url.String()}, more...)...)
}

func (b booking) counts() v1alpha1.Counts {
	return b.run("-o", "json").Exits(0).Items()
}

func (b booking) group() string { return "tranche.local." + b.topic + ".book" }

func (b booking) text(query string) (text string) {
	require.NoError(b.t, b.db.conn.QueryRow(b.t.Context(), "SELECT string_agg(q::text, ' ') FROM ("+query+") q").Scan(&text))
	return text
}

// pay sends payments with the ids from first on, among four partitions.
func (b booking) pay(first, count int) {
	records := make([]*kgo.Record, count)
	for i := range records {
		id := first + i
		records[i] = &kgo.Record{Partition: int32(id % 4), Value: fmt.Appendf(nil, `{"id": %d, "account": %d, "amount": %d.25}`, id, id%1001, id%7)}
	}
	kafka.Produce(b.t, b.topic, records...)
}

// survives kills a run later and later, until it completes. Half of the kills wait for the step, so that they fall in its work.
func (b booking) survives(random *rand.Rand) (kills int) {
	for ; ; kills++ {
		attempt := start(b.t, b.run("-o", "json"))
		for kills%2 == 0 && !strings.Contains(attempt.Log.String(), "step started") && !attempt.endsWithin(time.Millisecond) {
			continue
		}
		if attempt.endsWithin(time.Duration((float64(kills*kills)+4*random.Float64())*float64(15*time.Millisecond))) || !attempt.kill() {
			require.Zero(b.t, attempt.ProcessState.ExitCode(), attempt.Out.String()+attempt.Log.String())
			return kills
		}
	}
}

const (
	paymentFields = "fields: [{name: id, type: int}, {name: account, type: int}, {name: amount, type: decimal}]"
	byTopic       = "partition: {topic: {}}"
	intoPayments  = "writers: [{sql: {connection: db, table: payments, create: true}}]"
)

func TestKilledRunsBookEachMessageOnce(t *testing.T) {
	for name, step := range map[string]string{
		"table":  intoPayments + ", chunkSize: 1000",
		"atomic": "writers: [{sql: {connection: db, table: payments, create: true, atomic: true}}], chunkSize: 1000",
		"sorted": "sort: [{field: account}], writers: [{sql: {connection: db, table: payments, create: true, atomic: false}}], chunkSize: 1000",
		"files":  "writers: [{csv: {path: out/$(run.instance)PART.csv, header: false, fields: [id]}}]",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, random, kills := newBooking(t, 4), rand.New(rand.NewPCG(1, 9)), 0
			for round := range 3 {
				if round == 1 {
					b.define(paymentFields, strings.Replace(step, "PART", "-$(step.partition)", 1), byTopic)
				} else {
					b.define(paymentFields, strings.Replace(step, "PART", "", 1))
				}
				b.pay(1+round**topicMessages, *topicMessages)
				kills += b.survives(random)
			}
			t.Logf("killed %d times", kills)
			assert.Positive(t, kills)
			assert.Zero(t, b.counts().Read)
			all := int64(3 * *topicMessages)
			if name != "files" {
				assert.Equal(t, []int64{all, all, all}, b.db.numbers("SELECT count(*), count(DISTINCT id), max(id) FROM payments"))
				return
			}
			var ids []int
			files, _ := filepath.Glob(filepath.Join(b.Path, "out", "[^.]*.csv"))
			for _, file := range files {
				for line := range strings.Lines(testenv.ReadFile(t, file)) {
					ids = append(ids, 0)
					_, err := fmt.Sscan(line, &ids[len(ids)-1])
					require.NoError(t, err)
				}
			}
			slices.Sort(ids)
			assertOneTo(t, all, ids)
		})
	}
}

func TestKilledRunsGroupAndDeduplicateTheirOwnMessages(t *testing.T) {
	t.Parallel()
	b, random := newBooking(t, 4), rand.New(rand.NewPCG(2, 9))
	b.define(paymentFields, intoPayments, "chunkSize: 100", "distinct: {keys: [id], keep: Last}",
		"groupBy: {keys: [account], into: rows}", "processors: [{set: [{name: count, expr: size(item.rows)}]}, {drop: [rows]}]")
	for round := range 2 {
		b.pay(round*10_010, 10_010)
		b.pay(round*10_010, 500)
		b.survives(random)
	}
	assert.Equal(t, []int64{2002, 10, 10}, b.db.numbers("SELECT count(*), min(count), max(count) FROM payments"))
}

func TestARunGoesOnFromAnAbandonedOneWhoseRowsNeverShowed(t *testing.T) {
	t.Parallel()
	b := newBooking(t, 4)
	b.pay(1, 20)
	b.define(paymentFields, intoPayments, byTopic, "assert: [{rule: step.counts.read > 20}]")
	b.run().Exits(1)
	assert.Equal(t, "[]", groupOffsets(t, b.group())(), "the parts have completed, but no row has landed")
	b.run("--abandon").Exits(0)
	b.define(paymentFields, intoPayments)
	assert.EqualValues(t, 20, b.counts().Write)
	assert.Equal(t, []int64{20, 20}, b.db.numbers("SELECT count(*), count(DISTINCT id) FROM payments"))
}

func TestKafkasOwnToolShowsTheLag(t *testing.T) {
	t.Parallel()
	b := newBooking(t, 4)
	b.define(paymentFields, intoPayments)
	b.pay(0, 8)
	b.counts()
	require.NotEqual(t, "[]", groupOffsets(t, b.group())())
	b.pay(8, 1)
	for _, step := range [][]string{{intoPayments}, {intoPayments, byTopic}} {
		b.define(paymentFields, step...)
		dry := b.run("--dry-run").ChangesNothing(b.db.dump, groupOffsets(t, b.group())).Exits(0)
		assert.Regexp(t, `book +COMPLETED +1 +1`, dry.Out.String())
	}
	shown := kafka.Tool(t, "", "consumer.group.ConsumerGroupCommand", "--describe", "--group", b.group())
	assert.Regexp(t, b.topic+` +0 +2 +3 +1 `, shown)
	assert.Regexp(t, b.topic+` +3 +2 +2 +0 `, shown)
}

func TestADryRunOfPartsThatWriteFilesChangesNothing(t *testing.T) {
	t.Parallel()
	b := newBooking(t, 4)
	b.define(paymentFields, byTopic, "writers: [{jsonl: {path: out/$(run.instance)-$(step.partition).jsonl}}]")
	for round := range 2 {
		b.pay(6*round, 6)
		assert.Regexp(t, `book +COMPLETED +6 +6`, b.run("--dry-run").ChangesNothing(groupOffsets(t, b.group())).Exits(0).Out.String())
		assert.EqualValues(t, 6, b.counts().Write)
	}
}

func TestAMessagesPartsBecomeColumnsAndTombstonesDelete(t *testing.T) {
	t.Parallel()
	b := newBooking(t, 2)
	at := time.Date(2026, 12, 30, 1, 2, 3, 4e6, time.UTC)
	message := func(key string, value []byte) *kgo.Record {
		return &kgo.Record{Partition: 1, Key: []byte(key), Value: value, Timestamp: at, Headers: []kgo.RecordHeader{{Key: "shop", Value: []byte("7")}}}
	}
	b.define("fields: [{name: price, type: decimal, required: true}], keyField: sku, tombstoneField: gone, headersField: headers, "+
		"partitionField: part, offsetField: place, timeField: at", "processors: [{set: [{name: shop, expr: item.headers.shop}]}]",
		"writers: [{sql: {connection: db, table: prices, mode: Upsert, keys: [sku], create: true, deleteWhen: item.gone}}]")
	kafka.Produce(t, b.topic, message("a", []byte(`{"price": 1.50}`)), message("b", []byte("\x00\x00\x00\x00\x07"+`{"price": 2}`)))
	b.counts()
	kafka.Produce(t, b.topic, message("a", nil))
	b.counts()
	assert.Equal(t, `(b,2,7,7,1,1,t)`,
		b.text("SELECT sku, price, shop, headers->>'shop', part, place, at = '2026-12-30T01:02:03.004Z' FROM prices"))

	b.db.exec("TRUNCATE prices")
	assert.EqualValues(t, 3, b.counts().Read, "an emptied table is filled again")
}

func TestRejectedMessagesAreKeptWholeAndReplayed(t *testing.T) {
	for name, step := range map[string]string{"plain": "chunkSize: 10", "sorted": "sort: [{field: id}]", "in parts": byTopic} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, path := newBooking(t, 1), "rejects.jsonl"
			if step == byTopic {
				path = "rejects-$(step.partition).jsonl"
			}
			define := func(least int) {
				b.define("fields: [{name: id, type: int}], keyField: key, offsetField: place", step, intoPayments,
					fmt.Sprintf("processors: [{validate: {rule: item.id >= %d}}], skip: {limit: 9, rejects: {path: %s}}", least, path))
			}
			define(1)
			traced := kgo.KeyStringRecord("k1", `{"id": "lots"}`)
			traced.Headers = []kgo.RecordHeader{{Key: "trace", Value: []byte{0xff}}}
			kafka.Produce(t, b.topic, traced, kgo.KeyStringRecord("k2", `{"id": 0, "unread": true}`), kgo.KeyStringRecord("k3", `{"id": 3}`),
				kgo.KeySliceRecord([]byte("k4"), []byte("\x00\x00\x00\x00\x01\xf0")), kgo.KeySliceRecord([]byte("k5"), nil))
			status := b.run("-o", "json").Exits(0).Status()
			rejects := b.run("--rejects", "--instance", status.Instance).Exits(0).Out.String()
			assert.Contains(t, rejects, `"source":"`+b.topic+`/0","line":3`)
			assert.Contains(t, rejects, "not Avro or Protobuf")
			assert.Contains(t, rejects, "set tombstoneField")
			if name != "sorted" {
				assert.Contains(t, rejects, `"key":"k1","headers":[{"name":"trace","value":{"base64":"/w=="}}],"value":"{\"id\": \"lots\"}"}`)
				assert.Contains(t, rejects, `"key":"k2","value":"{\"id\": 0, \"unread\": true}"}`)
			}

			define(0)
			b.Write("mended.jsonl", strings.NewReplacer(`\"lots\"`, "1", `"record":"AAAAAAHw"`, `"record":"{\"id\": 4}"`).Replace(rejects))
			for range 2 {
				_ = b.run("--replay", "mended.jsonl", "--instance", status.Instance).Run() // The tombstone stays.
				assert.Equal(t, "(1,k1,0) (0,k2,1) (3,k3,2) (4,k4,3)", b.text("SELECT id, key, place FROM payments ORDER BY key"))
			}
			assert.Zero(t, b.counts().Read)
		})
	}
}

func TestAnUndoOfABookingAsksFirst(t *testing.T) {
	t.Parallel()
	b := newBooking(t, 4)
	b.define(paymentFields, byTopic, "writers: [{sql: {connection: db, table: payments, create: true, loadId: load}}]")
	b.pay(1, 5)
	b.counts()
	b.pay(6, 5)
	undo := []string{"--undo", "-o", "json", "--instance", b.run("-o", "json").Exits(0).Status().Instance}
	refusal := b.run(undo...).Exits(1).Status().Failure
	assert.Contains(t, refusal.Message, "may not be given the deleted records again")
	b.run(append(undo, "--confirm", refusal.Confirm)...).Exits(0)
	assert.Equal(t, []int64{5}, b.db.numbers("SELECT count(*) FROM payments"))
	assert.Zero(t, b.counts().Read, "the position stays")
}

func TestJobsThatCannotFollowATopicAreRefused(t *testing.T) {
	t.Parallel()
	b := booking{Dir: binary.In(t), t: t, topic: "refused"}
	for want, job := range map[string][]string{
		"use topic: {}":                   {paymentFields, intoPayments, "partition: {values: [a, b]}"},
		"add the reader's partitionField": {paymentFields, intoPayments, byTopic, "distinct: {keys: [id]}"},
		"there is already a field \"id\"": {paymentFields + ", keyField: id", intoPayments},
		"remove Value or fields":          {paymentFields + ", binary: [Value]", intoPayments},
		"from must be a time":             {"from: soon", intoPayments},
		"run.instance":                    {paymentFields, "writers: [{csv: {path: out.csv}}]"},
		"so the other rows would be lost": {paymentFields, "writers: [{sql: {connection: db, table: t, mode: Replace}}]"},
	} {
		b.define(job[0], job[1:]...)
		refused := b.Command("validate", "-f", "job.yaml")
		require.Error(t, refused.Run(), want)
		assert.Contains(t, refused.Out.String()+refused.Log.String(), want)
	}
}
