//go:build services

package connectors_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/amqp"
	"github.com/tranche-dev/tranche/runner/connector/jms"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

// broker is what both protocols are tested by.
type broker struct {
	server
	// address is the writer's field that names a queue.
	address string
	declare func(queue string) string
	writer  func(queue string) recordWriter
	reader  func(options.QueueReader) recordReader
}

func (b broker) writing(queue, more string) string {
	return fmt.Sprintf("%s: {connection: s, %s: %s, %s}", b.name, b.address, b.declare(queue), more)
}

func (b broker) draining(queue, more string) string {
	return fmt.Sprintf("%s: {connection: s, queue: %s, idleTimeout: 2s, %s}", b.name, queue, more)
}

func quickReader(queue string) options.QueueReader {
	return options.QueueReader{Queue: options.Template(queue), Fields: idFields, IDField: "key", IdleTimeout: "400ms"}
}

func (b broker) quickly(queue string) recordReader { return b.reader(quickReader(queue)) }

func (b broker) test(t *testing.T) {
	reader := b.quickly
	t.Run("writer", func(t *testing.T) {
		atLeastOnce(t, func(t *testing.T) (func() recordWriter, func() []arrival) {
			queue := b.declare(unique())
			return func() recordWriter { return b.writer(queue) }, func() []arrival { return arrivalsOf(t, drain(t, reader(queue))) }
		})
	})
	t.Run("reader", func(t *testing.T) {
		drainsAtLeastOnce(t, func() func() recordReader {
			queue := b.declare(unique())
			completes(t, copying(runner.Slice(five()), b.writer(queue)), runnertest.Launch(t))
			return func() recordReader { return reader(queue) }
		})
	})
	t.Run("a poison message stays until it is set aside", func(t *testing.T) {
		queue := unique()
		b.job(t, from(`{b: '{"id":0}'}, {b: "{oops"}, {b: '{"id":"x"}'}, {b: '{"id":1}'}`), to(b.writing(queue, "text: $(item.b)"))).succeeds()
		b.job(t, reading(b.draining(queue, idField)), toFile).fails("is not json")
		j := b.job(t, reading(b.draining(queue, "prefetch: 3, "+idField)), skipping, toFile)
		assert.Equal(t, "AtLeastOnce", j.succeeds().Status().Steps[0].Guarantee)
		j.rejected(`^"\{oops"`, `\\"x\\"`)
		complete(t, arrivals(t, j.lines("out.jsonl")), 2, 0)
		assert.Empty(t, drain(t, reader(queue)))
	})
	b.keepsTheOnlyCopy(t)
	t.Run("equal items get different ids", func(t *testing.T) {
		queue := b.declare(unique())
		completes(t, copying(runner.Slice(numbered(1, 1, 1)), b.writer(queue)), runnertest.Launch(t))
		keys := map[string]bool{}
		for _, a := range arrivalsOf(t, drain(t, reader(queue))) {
			keys[a.Key] = true
		}
		assert.Len(t, keys, 3)
	})
	t.Run("an idle queue closes the chunk, and a stop ends the wait", func(t *testing.T) {
		queue := unique()
		b.job(t, from("{id: 0}"), to(b.writing(queue, ""))).succeeds()
		j := b.job(t, reading(strings.Replace(b.draining(queue, ""), ": 2s", ": 1h", 1)), "chunkSize: 100", to("log: {}"), `listeners: [{events: [afterChunk], log: {message: committed}}]`)
		run := j.command()
		log := must(os.Create(j.Path + "/log"))
		defer log.Close()
		run.Stderr = log
		require.NoError(t, run.Start())
		require.EventuallyWithT(t, func(c *assert.CollectT) { assert.Contains(c, j.Read("log"), "committed") }, 20*time.Second, 20*time.Millisecond)
		require.NoError(t, run.Process.Signal(syscall.SIGINT))
		require.Error(t, run.Wait())
		assert.EqualValues(t, "STOPPED", run.Status().BatchStatus, j.Read("log"))
		assert.Empty(t, drain(t, reader(queue)))
	})
	t.Run("sample", func(t *testing.T) {
		b.job(t, from(`{id: 0, amount: "5.00"}`), to(b.writing(b.declare("payments"), ""))).succeeds()
		run := b.sample(t, b.name, "broker")
		assert.Regexp(t, `(?s)payment 0 of 5.00.*payment 2 of 99.90`, run.Log.String())
		assert.EqualValues(t, 3, run.Status().Steps[1].Counts.Read, "the dry run has neither taken nor sent a message")
	})
	t.Run("faults", system{
		server: b.server, guarantee: "AtLeastOnce", repeats: 2 * faultChunk,
		writer: func(queue string) string { return b.writing(queue, "") },
		reader: func(queue string) string { return b.draining(queue, "idField: key, "+idField) },
		kill: func(t *testing.T) func() {
			// Brokers save acknowledgements late, but in the same journal as this message, which they confirm once it is on disk.
			b.job(t, from("{id: 0}"), to(b.writing(b.declare(unique()), ""))).succeeds()
			return b.kill(t)
		},
	}.survivesFaults)
}

func TestAMQP(t *testing.T) {
	t.Parallel()
	s := named(t, "amqp")
	declare := func(queue string, arguments amqp091.Table) string {
		connection := must(amqp091.Dial(s.url))
		defer connection.Close()
		must(must(connection.Channel()).QueueDeclare(queue, true, false, false, false, arguments))
		return queue
	}
	b := broker{
		server: s, address: "routingKey",
		declare: func(queue string) string { return declare(queue, amqp091.Table{"x-queue-type": "quorum"}) },
		writer: func(queue string) recordWriter {
			return must(amqp.NewWriter(s.url, options.AMQPWriter{RoutingKey: options.Template(queue)}, idSchema, env))
		},
		reader: func(o options.QueueReader) recordReader { return must(amqp.NewReader(s.url, o, env)) },
	}
	t.Run("unroutable and oversized messages", func(t *testing.T) {
		queue := b.declare(unique())
		j := s.job(t, "reader: {jsonl: {path: in.jsonl}}", skipping, to("amqp: {connection: s, routingKey: $(item.to)}"))
		j.Write("in.jsonl", fmt.Sprintf(`{"id":0,"to":%[1]q,"pad":""}`+"\n"+`{"id":9,"to":"nowhere"}`+"\n"+`{"id":1,"to":%[1]q}`, queue))
		j.succeeds()
		j.rejected(`"id":9.*NO_ROUTE`)
		complete(t, arrivals(t, s.read(t, b.draining(queue, idField))), 2, 0)

		j = s.job(t, "reader: {jsonl: {path: in.jsonl}}", skipping, to(b.writing(queue, "")))
		j.Write("in.jsonl", `{"id":9,"pad":"`+strings.Repeat("x", 1<<20)+`"}`+"\n"+`{"id":0}`)
		j.succeeds()
		assert.Len(t, j.rejects(), 1)
		complete(t, arrivals(t, s.read(t, b.draining(queue, idField))), 1, 0)
	})
	t.Run("mistakes", func(t *testing.T) {
		s.job(t, from("{id: 1}"), skipping, to("amqp: {connection: s, routingKey: nowhere}")).fails("NO_ROUTE")
		s.job(t, from("{id: 1}"), skipping, to("amqp: {connection: s, exchange: nothing}")).fails("no exchange 'nothing'")
		s.job(t, reading(b.draining("nothing", "")), toFile).fails("no queue 'nothing'")
		full := declare(unique(), amqp091.Table{"x-max-length": 1, "x-overflow": "reject-publish"})
		s.job(t, from("{id: 1}, {id: 2}, {id: 3}"), "retry: {maxAttempts: 2, backoff: 1ms}", to("amqp: {connection: s, routingKey: "+full+"}")).fails("may be full")
	})
	t.Run("a stream is refused", func(t *testing.T) {
		stream := declare(unique(), amqp091.Table{"x-queue-type": "stream"})
		s.job(t, from("{id: 1}"), to("amqp: {connection: s, routingKey: "+stream+"}")).succeeds()
		s.job(t, reading(b.draining(stream, "")), toFile).fails("is a stream")
	})
	t.Run("queues with one active consumer", func(t *testing.T) {
		for _, kind := range []string{"classic", "quorum"} {
			queue := declare(unique(), amqp091.Table{"x-queue-type": kind, "x-single-active-consumer": true})
			completes(t, copying(runner.Slice(five()), b.writer(queue)), runnertest.Launch(t))
			complete(t, arrivalsOf(t, drain(t, b.quickly(queue))), contractItems, 0)
		}
	})
	b.outlastsTheDeliveryLimit(t, "over AMQP 0-9-1", b.quickly)
	b.outlastsTheDeliveryLimit(t, "over AMQP 1.0", func(queue string) recordReader {
		return must(jms.NewReader(s.url, quickReader("/queues/"+queue), env))
	})
	s.refusesBadConnections(t, b.writing("q", ""), "username or password not allowed")
	b.test(t)
}

func TestJMS(t *testing.T) {
	t.Parallel()
	s := named(t, "jms")
	b := broker{
		server: s, address: "destination", declare: func(queue string) string { return queue },
		writer: func(queue string) recordWriter {
			return must(jms.NewWriter(s.url, options.JMSWriter{Destination: options.Template(queue)}, idSchema, env))
		},
		reader: func(o options.QueueReader) recordReader { return must(jms.NewReader(s.url, o, env)) },
	}
	t.Run("a Java client reads a message and is read", func(t *testing.T) {
		s.job(t, from("{name: Crêpe}"), to(b.writing("java.in", "headers: [{name: desk, value: $(item.name)}]"))).succeeds()
		assert.Equal(t, []string{
			`{"body":"{\"desk\":\"Crêpe\",\"persistent\":true,\"text\":\"{\\\"name\\\":\\\"Crêpe\\\"}\"}"}`,
			`{"body":"{\"name\":\"Crêpe\"}"}`, `{"body":"{\"name\":\"Crêpe\"}"}`,
		}, s.read(t, b.draining("java.out", "")))
	})
	s.refusesBadConnections(t, b.writing("q", ""), "auth failed")
	b.test(t)
}
