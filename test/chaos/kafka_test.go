//go:build chaos

package chaos_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/netip"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/kafka"
)

var kafkaTrials = flag.Int("kafka", 1000, "how many seeded trials to run of jobs that read or write Kafka; they need hack/servers/run kafka")

// A route says at which ends of a job Kafka is. The others are a file and a table.
type route struct {
	name               string
	fromTopic, toTopic bool
}

// Their number shares no factor with that of the faults, so that each meets each.
var routes = []route{{"a file to Kafka", false, true}, {"Kafka to a table", true, false}, {"Kafka to Kafka", true, true}}

// kafkaFaults crash the broker in place of the database, and have no backup to restore.
func kafkaFaults() []fault {
	all := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return f.name == backupRestored })
	crash := &all[slices.IndexFunc(all, func(f fault) bool { return f.crashesServer })]
	crash.name, crash.strike = "broker crash", crashBroker
	return append(all, fault{name: "another job's open transaction", events: commits, strike: leaveTransactionsOpen})
}

func (l *lab) newKafkaTrial(test *testing.T, seed int, fault fault) *trial {
	t, route := l.newSite(test, seed, fault), routes[seed%len(routes)]
	fmt.Fprintf(&t.log, "*** %s\n", route.name)
	random := rand.New(rand.NewPCG(uint64(seed), 19))
	t.toTable, t.toFile = true, random.IntN(2) == 0
	t.aim(random)
	t.writeInput(random, math.MaxInt)
	t.shrinkDisk(random)

	const fields = "fields: [{name: id, type: int}, {name: amount, type: decimal}, {name: note}]"
	reader, partition, source := fmt.Sprintf("csv: {path: %s/in.csv, %s}", t.in, fields), "lines: {count: 3}", ""
	if route.fromTopic {
		t.fillTopic(random)
		reader, partition = fmt.Sprintf("kafka: {connection: source, topic: %s, %s}", t.sourceTopic, fields), "topic: {}"
		source = fmt.Sprintf(`{name: source, url: "%s"}`, kafka.URL(t))
	}
	writers := "{sql: {connection: db, table: payments}}"
	if route.toTopic {
		// The topic refuses the amounts that the table would.
		t.target.topic = kafka.Topic(t, 3, "max.message.bytes=2000")
		writers = fmt.Sprintf(`{kafka: {connection: db, topic: %s, key: "$(item.id)", text: "$(item.id)|$(item.amount)|$(item.note)",
			headers: [{name: padding, value: "$(item.amount < 1000 ? '' : '%s')"}]}}`, t.target.topic, strings.Repeat("x", 2000))
	} else {
		t.createUser(t.user())
		t.execAs(t.user(), payments)
	}
	if t.toFile {
		writers += `, {csv: {path: "` + t.out + `/out-$(run.instance)$(step.partition).csv"}}`
	}
	if partition = "partition: {" + partition + ", parallelism: 2},"; random.IntN(3) > 0 {
		partition = ""
	}
	t.Create("BatchJob", "load", fmt.Sprintf(`concurrencyPolicy: Allow, parameters: [{name: batch, default: "1"}],
		connections: [{name: db, urlFrom: {secretKeyRef: {name: db, key: uri}}}, %[1]s],
		pod: {volumes: [{name: out, persistentVolumeClaim: {claimName: out}}], volumeMounts: [{name: out, mountPath: %[2]s}]},
		steps: [{name: load, chunkSize: %[3]d, %[4]s retry: {backoff: 100ms, maxAttempts: 12}, reader: {%[5]s},
			processors: [{keep: item.amount != 0}, {validate: {rule: item.amount > 0}}], writers: [%[6]s],
			skip: {limit: 1000, rejects: {path: "%[2]s/rejects$(step.partition).jsonl"}}}]`,
		source, t.out, 60+random.IntN(100), partition, reader, writers))
	return t
}

// fillTopic sends the input file's records in transactions, among aborted copies of them.
func (t *trial) fillTopic(random *rand.Rand) {
	t.sourceTopic = kafka.Topic(t, 3)
	for rows := range slices.Chunk(t.readCSV(filepath.Join(t.in, "in.csv")), 1500) {
		for _, commit := range []bool{false, true} {
			var records []*kgo.Record
			for _, row := range rows {
				value := fmt.Appendf(nil, `{"id":%s,"amount":%q,"note":%s}`, row[0], row[1], strconv.Quote(row[2]))
				records = append(records, &kgo.Record{Partition: random.Int32N(3), Value: value})
			}
			kafka.Begin(t, t.sourceTopic, records...)(commit)
		}
	}
	kafka.Committed(t, t.sourceTopic) // The last commit's markers come after its confirmation.
}

// messages returns what Kafka's own consumer finds in the target, in the order of their text.
func (t *trial) messages() []string {
	count := len(kafka.Committed(t, t.target.topic))
	if count == 0 {
		return nil
	}
	// A last message in each partition shows that the consumer has been through all of it, and has found no more than this.
	const last = "last"
	ends := make([]*kgo.Record, 3)
	for i := range ends {
		ends[i] = &kgo.Record{Partition: int32(i), Value: []byte(last)}
	}
	kafka.Produce(t, t.target.topic, ends...)
	lines := strings.Split(strings.TrimSpace(kafka.Tool(t, "", "consumer.ConsoleConsumer", "--topic", t.target.topic, "--from-beginning",
		"--isolation-level", "read_committed", "--max-messages", strconv.Itoa(count+len(ends)), "--timeout-ms", "60000")), "\n")
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == last })
	return slices.Sorted(slices.Values(lines))
}

// hearRequest turns what a runner sends to the broker into events. A request begins with its length and its kind.
func (p *process) hearRequest(sent []byte) verdict {
	if len(sent) < 6 || int(binary.BigEndian.Uint32(sent)) < len(sent)-4 {
		return pass
	}
	switch kind := kmsg.Key(binary.BigEndian.Uint16(sent[4:])); {
	case kind == kmsg.Produce && len(sent) > 1500: // A checkpoint is smaller.
		return p.meet("COPY")
	case kind == kmsg.EndTxn && p.sentMessages():
		return p.meet("COMMIT")
	}
	return pass
}

func (p *process) sentMessages() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.seen["COPY"] > 0
}

// newBrokerProxy puts its own address wherever the broker names itself, or clients would go past it.
func newBrokerProxy(t *testing.T, judge func([]byte) verdict) *proxy {
	spelled := func(address string) []byte {
		at := netip.MustParseAddrPort(address)
		return binary.BigEndian.AppendUint32([]byte(at.Addr().String()), uint32(at.Port()))
	}
	broker := kafka.Address(t)
	return startProxy(t, broker, judge, func(p *proxy, client io.Writer, server io.Reader) {
		for size := uint32(0); binary.Read(server, binary.BigEndian, &size) == nil; {
			response := binary.BigEndian.AppendUint32(make([]byte, 0, 4+size), size)[:4+size]
			if _, err := io.ReadFull(server, response[4:]); err != nil {
				return
			}
			if _, err := client.Write(bytes.ReplaceAll(response, spelled(broker), spelled(p.address))); err != nil {
				return
			}
		}
	})
}

func crashBroker(p *process) verdict {
	control := func(action string) {
		launcher := testenv.Root(p, "hack", "servers", "run")
		output, err := exec.CommandContext(context.WithoutCancel(p.Context()), launcher, action, "kafka").CombinedOutput()
		assert.NoError(p, err, "%s", output)
	}
	p.working.Go(func() {
		time.Sleep(p.delay / 20)
		control("--stop")
		control("--start")
	})
	return pass
}

// leaveTransactionsOpen has strangers write to the job's topics, and abort only when its run has ended.
func leaveTransactionsOpen(p *process) verdict {
	topics := []string{p.sourceTopic}
	if p.target.topic != "" {
		topics = []string{p.target.topic, "tranche." + p.Namespace + ".load"}
	}
	for _, topic := range topics {
		end := kafka.Begin(p, topic, kgo.KeyStringRecord("a stranger's", "message"))
		p.working.Go(func() { <-p.over; end(false) })
	}
	return pass
}
