//go:build services

package connectors_test

import (
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tranche-dev/tranche/internal/testenv/kafka"
)

func toTopic(topic string, options ...string) string {
	return "kafka: {" + strings.Join(append([]string{"connection: s", "topic: " + topic}, options...), ", ") + "}"
}

func sent(t *testing.T, topic string) []string { return kafka.Values(kafka.Committed(t, topic)) }

func (j job) with(args ...string) job {
	j.args = slices.Concat(j.args, args)
	return j
}

func (j job) name() string {
	return regexp.MustCompile(`name: (\w+)`).FindStringSubmatch(j.Read("job.yaml"))[1]
}

func TestKafkaWriter(t *testing.T) {
	t.Parallel()
	s := named(t, "kafka")
	for name, test := range map[string]func(*testing.T, server){
		"messages": kafkaMessages, "partitions": kafkaPartitions, "bad items": kafkaBadItems, "mistakes": kafkaMistakes,
		"several writers": kafkaSeveralWriters, "corrections": kafkaCorrections, "a lost topic": kafkaLostTopic,
		"memory": kafkaMemory, "logins": kafkaLogins, "rights": kafkaRights,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, s) })
	}
}

func kafkaMessages(t *testing.T, s server) {
	objects, texts := kafka.Topic(t, 1), kafka.Topic(t, 1)
	run := s.job(t, from(`{id: 1, note: "ä", gone: false}, {id: 2, note: b, gone: true}, {id: null, note: null, gone: false}`),
		"writers: [{"+toTopic(objects, `key: "$(item.id)"`, "fields: [note]", "deleteWhen: item.gone",
			`headers: [{name: z, value: "n$(item.id)"}, {name: a, value: "$(b'\\xff')"}]`)+"}, {"+toTopic(texts, `text: "$(item.note)"`)+"}]").succeeds()
	assert.Equal(t, "ExactlyOnce", run.Status().Steps[0].Guarantee)

	got := kafka.Committed(t, objects)
	require.Len(t, got, 3)
	assert.Equal(t, [][]byte{[]byte("1"), []byte("2"), nil}, [][]byte{got[0].Key, got[1].Key, got[2].Key})
	assert.Equal(t, [][]byte{[]byte(`{"note":"ä"}`), nil}, [][]byte{got[0].Value, got[1].Value})
	assert.Equal(t, []kgo.RecordHeader{{Key: "z", Value: []byte("n1")}, {Key: "a", Value: []byte{0xff}}}, got[0].Headers)
	got = kafka.Committed(t, texts)
	assert.Equal(t, []string{"ä", "b", ""}, kafka.Values(got))
	assert.NotNil(t, got[2].Value, "only deleteWhen makes a tombstone")
}

func kafkaPartitions(t *testing.T, s server) {
	ours, theirs := kafka.Topic(t, 7), kafka.Topic(t, 7)
	var items, lines []string
	for i := range 200 {
		key := fmt.Sprint(strings.Repeat("k", i%9), i)
		items, lines = append(items, "{key: '"+key+"'}"), append(lines, key+"\tvalue\n")
	}
	s.job(t, from(strings.Join(items, ",")), to(toTopic(ours, `key: "$(item.key)"`))).succeeds()
	kafka.Tool(t, strings.Join(lines, ""), "ConsoleProducer", "--topic", theirs, "--reader-property", "parse.key=true")
	places := func(topic string) map[string]int32 {
		all := map[string]int32{}
		for _, message := range kafka.Committed(t, topic) {
			all[string(message.Key)] = message.Partition
		}
		return all
	}
	assert.Len(t, places(ours), 200)
	assert.Equal(t, places(theirs), places(ours))
}

func kafkaBadItems(t *testing.T, s server) {
	small, large := kafka.Topic(t, 1, "max.message.bytes=1000", "cleanup.policy=compact"), kafka.Topic(t, 1, "max.message.bytes=3000000")
	j := s.job(t, reading("csv: {path: in.csv}"), skipping,
		"writers: [{"+toTopic(large, `text: "$(item.id)"`)+"}, {"+toTopic(small, `key: "$(item.id)"`, `text: "$(item.text)"`)+"}]")
	fitting := strings.Repeat("x", 899)
	j.Write("in.csv", "id,text\n1,a\n2,"+fitting+"x\n,c\n4,"+fitting+"\n")
	j.succeeds()
	j.rejected("needs 1001 bytes, and the topic .* takes 1000", "key: it is empty")
	assert.Equal(t, []string{"a", fitting}, sent(t, small))
	assert.Equal(t, []string{"1", "4"}, sent(t, large))

	j = s.job(t, reading("csv: {path: in.csv}"), to(toTopic(large)))
	j.Write("in.csv", "a,b,c\n"+strings.Repeat(strings.Repeat("x", 700_000)+",", 2)+strings.Repeat("x", 700_000)+"\n")
	j.succeeds()
	assert.Len(t, sent(t, large), 3, "a topic's own limit counts, and not the client's")
}

func kafkaMistakes(t *testing.T, s server) {
	missing := unique()
	j := s.job(t, from("{id: 1}"), to(toTopic(missing)))
	j.fails("the topic " + missing + " does not exist; create it")
	j.with("--dry-run").fails("does not exist")
	assert.False(t, must(kafka.Admin(t).ListTopics(t.Context())).Has(missing))
	s.job(t, from("{id: 1}"), to(toTopic(kafka.Topic(t, 1, "cleanup.policy=compact")))).fails("is compacted, so its messages need a key")
	assert.Contains(t, s.job(t, from("{id: 1}"), to(toTopic("t", "deleteWhen: item.id == 1"))).command().Exits(2).Log.String(), "needs a key")
}

// The first of two stores keeps the checkpoint, and the other gets its items without a transaction.
func kafkaSeveralWriters(t *testing.T, s server) {
	const table = "{sql: {connection: db, table: t, create: true}}"
	for _, writers := range []string{"writers: [{%s}, " + table + "]", "writers: [" + table + ", {%s}]"} {
		topic, database := kafka.Topic(t, 1, "max.message.bytes=600"), "sqlite:"+filepath.Join(t.TempDir(), "shop.db")
		j := s.job(t, from("{id: 1, text: a}, {id: 2, text: "+strings.Repeat("x", 600)+"}, {id: 3, text: c}"), skipping,
			fmt.Sprintf(writers, toTopic(topic, "fields: [text]")))
		j.Write("job.yaml", strings.Replace(j.Read("job.yaml"), `gate, url: "http://127.0.0.1"`, `db, url: "`+database+`"`, 1))
		assert.Equal(t, "AtLeastOnce", j.succeeds().Status().Steps[0].Guarantee)
		assert.Equal(t, []string{`{"text":"a"}`, `{"text":"c"}`}, sent(t, topic))
		assert.Equal(t, []string{`{"id":1}`, `{"id":3}`}, server{"sqlite", database}.read(t, "sql: {connection: s, query: SELECT id FROM t, keys: [id]}"))
	}
}

func kafkaCorrections(t *testing.T, s server) {
	topic := kafka.Topic(t, 1, "max.message.bytes=600")
	j := s.job(t, reading("csv: {path: in.csv}"), to(toTopic(topic, `text: "$(item.text)"`)), skipping).with("--state", "state", "--instance-key", "k")
	j.Write("in.csv", "text\na\n"+strings.Repeat("x", 600)+"\n")
	traces := func() string {
		admin := kafka.Admin(t)
		all := slices.Concat(must(admin.ListTopics(t.Context())).Names(), must(admin.ListTransactions(t.Context(), nil, nil)).TransactionalIDs())
		own := slices.DeleteFunc(all, func(name string) bool { return !strings.Contains(name, j.name()) })
		return fmt.Sprint(own, must(admin.ListEndOffsets(t.Context(), topic)))
	}
	dry := j.with("--dry-run").command().ChangesNothing(traces).Exits(0)
	assert.Contains(t, dry.Out.String(), "passed over: sending to the topic "+topic)
	assert.Equal(t, dry.Items(), j.succeeds().Items())

	j.Write("mended.jsonl", regexp.MustCompile("x{600}").ReplaceAllString(j.Read("rejects.jsonl"), "b"))
	for range 2 {
		j.with("--replay", "mended.jsonl").succeeds()
	}
	lostLedger := j.with("--state", "other")
	lostLedger.succeeds()
	assert.Equal(t, []string{"a", "b"}, sent(t, topic))

	j.with("--undo").fails("nothing was changed, because .* has sent messages to the topic " + topic)
	assert.Equal(t, []string{"a", "b"}, sent(t, topic))
}

func kafkaLostTopic(t *testing.T, s server) {
	topic := kafka.Topic(t, 1)
	j := s.job(t, reading("csv: {path: in.csv, "+idField+"}"), to(toTopic(topic)), "chunkSize: 1").with("--state", "state", "--instance-key", "k")
	j.Write("in.csv", "id\n1\nbad\n")
	j.fails("bad")
	must(kafka.Admin(t).DeleteTopic(t.Context(), topic))
	kafka.Create(t, topic, 1)
	j.Write("in.csv", "id\n1\n2\n")
	j.fails("has been deleted with what the step had sent.*restartFrom: step")
	j = j.with("--restart-from", "step")
	refusal := j.command().Exits(1).Status().Failure
	assert.Contains(t, refusal.Message, `written again: what step "step" wrote to the topic `+topic)
	j.with("--confirm", refusal.Confirm).succeeds()
	assert.Equal(t, []string{`{"id":1}`, `{"id":2}`}, sent(t, topic))
}

// A reader that goes on from its last run keeps its place among the checkpoints.
func kafkaMemory(t *testing.T, s server) {
	source, target := kafka.Topic(t, 1), kafka.Topic(t, 1)
	j := s.job(t, reading("kafka: {connection: s, topic: "+source+", keyField: key, binary: [Key, Value]}"),
		to(toTopic(target, `key: "$(item.key)"`, `text: "$(item.body)"`)))
	for _, value := range []string{"a", "\xff\x00"} {
		kafka.Produce(t, source, kgo.KeyStringRecord(value, value))
		assert.EqualValues(t, 1, j.succeeds().Items().Write)
	}
	got := kafka.Committed(t, target)
	require.Equal(t, []string{"a", "\xff\x00"}, kafka.Values(got))
	assert.Equal(t, "\xff\x00", string(got[1].Key))

	must(kafka.Admin(t).DeleteTopic(t.Context(), "tranche.local."+j.name()))
	j.fails("finds no position, though the topic " + target + " has had messages")
}

func kafkaLogins(t *testing.T, _ server) {
	topic, secure := kafka.Topic(t, 1), server{"kafka", kafka.SecureURL(t)}
	for _, option := range []string{"", "&mechanism=SCRAM-SHA-256", "&mechanism=PLAIN"} {
		server{"kafka", secure.url + option}.job(t, from("{id: 1}"), to(toTopic(topic))).succeeds()
	}
	assert.Len(t, sent(t, topic), 3)
	secure.refusesBadConnections(t, toTopic(topic), "SASL_AUTHENTICATION_FAILED.*check the connection's user")
}

// Each failure names the right that is missing, and those that the manual lists are enough.
func kafkaRights(t *testing.T, _ server) {
	guest := server{"kafka", kafka.SecureURL(t)}
	guest = guest.changed(t, func(u *url.URL) { u.User = url.UserPassword("guest", guest.password(t)) })
	topic, admin := kafka.Topic(t, 1), kafka.Admin(t)
	j := guest.job(t, from("{id: 1}"), to(toTopic(topic)))
	prefix := "tranche.local." + j.name()
	allow := func(rule *kadm.ACLBuilder, rights ...kadm.ACLOperation) {
		rule.Allow("User:guest").AllowHosts().ResourcePatternType(kadm.ACLPatternPrefixed).Operations(rights...)
		results := must(admin.CreateACLs(t.Context(), rule))
		require.NoError(t, results[0].Err)
	}
	j.fails("the user needs .*Create, DescribeConfigs, Read and Write on " + prefix)
	allow(kadm.NewACLs().Topics(prefix), kadm.OpCreate, kadm.OpDescribeConfigs, kadm.OpRead, kadm.OpWrite)
	j.fails("the user needs the right Write on the transactional ids that begin with " + prefix)
	allow(kadm.NewACLs().TransactionalIDs(prefix), kadm.OpWrite)
	j.fails("the user needs the right Write on the topic " + topic)
	allow(kadm.NewACLs().Topics(topic), kadm.OpDescribe)
	j.fails("the user needs the right Write on a writer's topic.*the topic " + topic)
	allow(kadm.NewACLs().Topics(topic), kadm.OpWrite)
	j.succeeds()
	assert.Len(t, sent(t, topic), 1)
}
