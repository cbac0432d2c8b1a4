//go:build services

package connectors_test

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	redigo "github.com/gomodule/redigo/redis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/redis"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

// valkey is the test server. Its URL has TLS and a user.
type valkey struct {
	server
	t *testing.T
}

// plain returns one of the later ports, which have no TLS, with the default user.
func (v valkey) plain(offset int) server {
	return v.changed(v.t, func(u *url.URL) {
		u.Scheme, u.RawQuery, u.User = "valkey", "", url.UserPassword("", v.password(v.t))
		u.Host = net.JoinHostPort(u.Hostname(), strconv.Itoa(must(strconv.Atoi(u.Port()))+offset))
	})
}

func (v valkey) do(command string, args ...any) any {
	conn := must(redigo.DialURL(v.plain(1).url))
	defer conn.Close()
	return must(conn.Do(command, args...))
}

func (v valkey) text(command string, args ...any) string {
	return fmt.Sprintf("%s", v.do(command, args...))
}

func (v valkey) keys(prefix string) []string {
	return slices.Sorted(slices.Values(must(redigo.Strings(v.do("KEYS", prefix+"*"), nil))))
}

// fill gives each of the keys PREFIX0000 and on the value {"id":N}.
func (v valkey) fill(prefix string, count int) {
	v.do("EVAL", `for i = 0, ARGV[2] - 1 do redis.call('SET', ARGV[1] .. string.format('%04d', i), '{"id":' .. i .. '}') end`, 0, prefix, count)
}

func (v valkey) user(rules ...any) server {
	name := unique()
	v.do("ACL", append([]any{"SETUSER", name, "on", ">" + v.password(v.t)}, rules...)...)
	return v.changed(v.t, func(u *url.URL) { u.User = url.UserPassword(name, v.password(v.t)) })
}

func (v valkey) reader(prefix string) *redis.Reader {
	return must(redis.NewReader(v.url, options.RedisReader{Pattern: options.Template(prefix + "*"), Fields: idFields}, env))
}

func toKeys(prefix, more string) string {
	return `redis: {connection: s, key: "` + prefix + `$(item.id)", ` + more + "}"
}

func fromKeys(prefix, more string) string {
	return `redis: {connection: s, pattern: "` + prefix + `*", ` + more + "}"
}

func TestRedis(t *testing.T) {
	t.Parallel()
	v := valkey{named(t, "valkey"), t}
	t.Run("writer", v.writes)
	t.Run("reader", v.reads)
	t.Run("connections", v.connects)
	t.Run("sample", func(t *testing.T) {
		v.do("HSET", "price:sku-2", "price", "1")
		run := v.sample(t, "redis", "cache", func() string { return fmt.Sprint(v.keys("")) })
		assert.Equal(t, []string{"price:sku-1"}, v.keys("price:"))
		assert.Contains(t, run.Log.String(), "34.90")
	})
	t.Run("faults", system{
		server: v.server, kill: v.kill, guarantee: "AtLeastOnce",
		writer: func(prefix string) string { return toKeys(prefix, "type: Hash") },
		reader: func(prefix string) string { return fromKeys(prefix, "type: Hash, "+idField) },
		// The gates need the keys in the order of their ids.
		fill: func(prefix string) {
			v.do("EVAL", `for i = 0, ARGV[2] - 1 do redis.call('HSET', ARGV[1] .. string.format('%04d', i), 'id', i) end`, 0, prefix, faultItems)
		},
	}.survivesFaults)
	t.Run("a server that comes back without its keys", v.forgets)
}

func (v valkey) writes(t *testing.T) {
	for _, kind := range []options.RedisType{"String", "Hash"} {
		t.Run("crashes with a "+string(kind), func(t *testing.T) {
			atLeastOnce(t, func(t *testing.T) (func() recordWriter, func() []arrival) {
				prefix := options.Template(unique())
				o := options.RedisWriter{Key: prefix + "$(item.id)", Type: kind}
				reader := must(redis.NewReader(v.url, options.RedisReader{Pattern: prefix + "*", Type: kind, Fields: idFields}, env))
				return func() recordWriter { return must(redis.NewWriter(v.url, o, idSchema, env)) },
					func() []arrival { return arrivalsOf(t, drain(t, reader)) }
			})
		})
	}
	const prices = `reader: {list: {fields: [{name: id}, {name: price, type: decimal}, {name: gone, type: bool}], items: [
        {id: a, price: "1", gone: false}, {id: b, gone: true}, {id: a, price: "12345678901234567890.10", gone: false},
        {id: c, gone: true}, {id: c, price: "3", gone: false}, {id: null, gone: true}, {id: d, gone: null}, {id: e, gone: false}]}}`
	t.Run("strings take effect in order", func(t *testing.T) {
		p := unique()
		v.do("MSET", p, "kept", p+"b", "old")
		v.do("SET", p+"a", "old", "EX", 1000)
		j := v.job(t, prices, skipping, to(toKeys(p, "fields: [price], deleteWhen: item.gone")))
		j.succeeds()
		j.rejected("null or empty", "must give true or false")
		assert.Equal(t, []string{p, p + "a", p + "c", p + "e"}, v.keys(p))
		assert.Equal(t, `{"price":12345678901234567890.10}`, v.text("GET", p+"a"))
		assert.EqualValues(t, -1, v.do("TTL", p+"a"), "the old expiry goes with the old value")

		v.job(t, from("{id: a}"), to(toKeys(p, `text: "é $(item.id)", expireAfter: 1h`))).succeeds()
		assert.Equal(t, "é a", v.text("GET", p+"a"))
		assert.InDelta(t, 3600, v.do("TTL", p+"a"), 600)
	})
	t.Run("a hash is replaced whole, with its expiry", func(t *testing.T) {
		p := unique()
		v.do("HSET", p+"a", "stale", "1")
		v.do("RPUSH", p+"c", "of another type")
		j := v.job(t, prices, skipping, to(toKeys(p, "type: Hash, fields: [price], expireAfter: 1h, deleteWhen: item.gone")))
		j.succeeds()
		j.rejected("null or empty", "must give true or false", "cannot be empty")
		assert.Equal(t, []string{p + "a", p + "c"}, v.keys(p))
		assert.Equal(t, "[price 12345678901234567890.10]", v.text("HGETALL", p+"a"))
		assert.InDelta(t, 3600, v.do("TTL", p+"c"), 600)
	})
	for _, denied := range []string{"multi", "exec", "watch", "del", "hset", "pexpire"} {
		t.Run("a hash stays as it was without "+denied, func(t *testing.T) {
			p := unique()
			v.do("HSET", p+"1", "old", "1")
			v.user("~*", "+@all", "-"+denied).job(t, from("{id: 1}"), skipping, to(toKeys(p, "type: Hash, expireAfter: 1h"))).fails("NOPERM")
			assert.Equal(t, "[old 1]", v.text("HGETALL", p+"1"))
		})
	}
	t.Run("a runner that was frozen writes nothing over its successor", func(t *testing.T) {
		p, ledger := unique(), &runner.MemoryLedger{}
		run := func(text options.Template, before func()) error {
			writer := must(redis.NewWriter(v.user("~"+p+"*", "+info", "+set", "+del", "+multi", "+exec", "+watch").url,
				options.RedisWriter{Key: options.Template(p + "$(item.id)"), Text: text}, idSchema, env))
			items := slices.Repeat([]record.Record{{Schema: idSchema, Values: []record.Value{record.IntValue(1)}}}, 4)
			pause := runner.WriterFunc[record.Record](func(context.Context, []record.Record) error { before(); return nil })
			job := &runner.Job{Name: "frozen", Steps: []runner.Step{{Name: "copy", ChunkSize: 2, Do: runner.Copy(runner.Slice(items), pause, writer)}}}
			_, err := job.Run(t.Context(), runner.Launch{Name: "run", Ledger: ledger, SaveEvery: time.Hour})
			return err
		}
		chunks := 0
		err := run("old", func() {
			if chunks++; chunks == 2 {
				require.NoError(t, run("new", func() {}))
			}
		})
		assert.ErrorAs(t, err, new(*runner.SupersededError))
		assert.Equal(t, "new", v.text("GET", p+"1"))
		assert.Equal(t, []string{p + "1"}, v.keys(p))
	})
	t.Run("a full server is no item's fault", func(t *testing.T) {
		v.do("CONFIG", "SET", "maxmemory", 1)
		defer v.do("CONFIG", "SET", "maxmemory", 0)
		v.job(t, from("{id: 1}"), skipping, to(toKeys(unique(), "type: Hash"))).fails("OOM")
	})
}

func (v valkey) reads(t *testing.T) {
	t.Run("resumes anywhere", func(t *testing.T) {
		p := unique()
		v.fill(p, contractItems)
		v.do("MSET", p, "{", p+"\x00", "[]", p+"\xff", "{}")
		items := runnertest.Reader(t, func() recordReader { return v.reader(p) })
		assert.Len(t, items, contractItems)
	})
	t.Run("bad keys are rejected, not passed over", func(t *testing.T) {
		p := unique()
		v.do("MSET", p+"a", `{"id":1}`, p+"b", `{"id":"x"}`, p+"c", "\xff", p+"d", "", p+"\xff", `{"id":2}`)
		v.do("HSET", p+"e", "id", 3)
		j := v.job(t, reading(fromKeys(p, idField+", keyField: at")), skipping, toFile)
		j.succeeds()
		assert.Equal(t, []string{`{"at":"` + p + `a","id":1}`}, j.lines("out.jsonl"))
		j.rejected(`"id"`, "value is not UTF-8", "", "does not hold a String", "key is not UTF-8")
		assert.Equal(t, []string{`{"key":"` + p + `d","value":""}`}, v.read(t, fromKeys(p+"d", "")))
	})
	t.Run("hashes", func(t *testing.T) {
		p := unique()
		v.do("HSET", p+"a", "zip", "007", "more", `{"n":1}`, "id", "1")
		assert.Equal(t, []string{`{"key":"` + p + `a","value":{"id":"1","more":"{\"n\":1}","zip":"007"}}`}, v.read(t, fromKeys(p, "type: Hash")))
		v.do("HSET", p+"a", "unread", "\xff")
		assert.Equal(t, []string{`{"key":"` + p + `a","id":1,"zip":"007","more":{"n":1},"n":1}`}, v.read(t, fromKeys(p,
			"type: Hash, fields: [{name: id, type: int}, {name: zip}, {name: more, type: json}, {name: 'n', column: more.n, type: int}]")))
	})
	t.Run("an inserted value is no pattern", func(t *testing.T) {
		p := unique()
		v.do("MSET", p+"*1", "", p+"a1", "")
		assert.Len(t, v.read(t, fromKeys(p+"$('*')", "")), 1)
	})
	t.Run("a key that may not be read", func(t *testing.T) {
		p := unique()
		v.fill(p, 2)
		v.user("~"+p+"0000", "+@read", "+info").job(t, reading(fromKeys(p, "")), skipping, toFile).fails("NOPERM")
	})
	t.Run("keys that go are counted", func(t *testing.T) {
		p := unique()
		v.fill(p, 600)
		remove := runner.WriterFunc[record.Record](func(context.Context, []record.Record) error {
			v.do("DEL", p+"0598", p+"0599")
			return nil
		})
		job := copying(v.reader(p), remove)
		job.Steps[0].ChunkSize = 20
		result := must(job.Run(t.Context(), runnertest.Launch(t)))
		assert.EqualValues(t, 598, result.Counts().Write)
		assert.Equal(t, []string{"keys that expired or were deleted before their turn: 2"}, result.Steps[0].Notes)
	})
	t.Run("each key comes once while the server's table grows and shrinks", func(t *testing.T) {
		p, other := unique(), unique()
		v.fill(p, 3000)
		churned := make(chan struct{})
		go func() {
			defer close(churned)
			for range 5 {
				v.fill(other, 30_000)
				v.do("EVAL", `for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('DEL', key) end`, 0, other+"*")
			}
		}()
		for churning := true; churning; {
			select {
			case <-churned:
				churning = false
			default:
			}
			complete(t, arrivalsOf(t, drain(t, v.reader(p))), 3000, 0)
		}
	})
}

func (v valkey) connects(t *testing.T) {
	v.refusesBadConnections(t, toKeys("k", ""), "WRONGPASS")
	t.Run("each scheme, and a database", func(t *testing.T) {
		p := unique()
		for i, s := range []server{v.server, v.plain(1), v.server, v.plain(1)} {
			s = s.changed(t, func(u *url.URL) { u.Scheme, u.Path = []string{"rediss", "redis", "valkeys", "valkey"}[i], "/3" })
			s.job(t, from(fmt.Sprintf("{id: %d}", i)), to(toKeys(p, ""))).succeeds()
			assert.Len(t, s.read(t, fromKeys(p, "")), i+1)
		}
		notes := v.job(t, reading(fromKeys(p, "")), toFile).succeeds().Status().Steps[0].Notes
		assert.Equal(t, []string{`no key of database 0 matches "` + p + `*"`}, notes)
		v.changed(t, func(u *url.URL) { u.Path = "/99" }).job(t, reading(fromKeys(p, "")), toFile).fails("out of range")
	})
	t.Run("a cluster", func(t *testing.T) {
		v.plain(2).job(t, reading(fromKeys("", "")), toFile).fails("node of a cluster")
		v.plain(2).job(t, from("{id: 1}"), to(toKeys("", ""))).fails("node of a cluster")
	})
	t.Run("a user without INFO", func(t *testing.T) {
		v.user("~*", "+@read").job(t, reading(fromKeys("", "")), toFile).fails(`add \+info`)
	})
	t.Run("URLs", func(t *testing.T) {
		for address, message := range map[string]string{
			"redis://:secret@cache": "in clear to cache; use rediss://", "redis://cache/prices": "number of a database",
		} {
			_, err := redis.NewReader(address, options.RedisReader{}, env)
			assert.ErrorContains(t, err, message)
		}
	})
}

func (v valkey) forgets(t *testing.T) {
	v.do("CONFIG", "SET", "appendonly", "no")
	source, target := unique(), unique()
	v.fill(source, faultItems)
	reader := v.reader(source)
	require.NoError(t, reader.Open(t.Context(), nil))
	must(reader.Read(t.Context()))
	state := must(reader.Save(t.Context()))
	require.NoError(t, reader.Close())

	var ids []string
	for id := range 300 {
		ids = append(ids, fmt.Sprintf("{id: %d}", id))
	}
	run := system{server: v.server}.gated(t, from(strings.Join(ids, ",")), to(toKeys(target, "")))
	release := run.halt()
	v.kill(t)()
	close(release)
	run.process.Exits(1)
	assert.Equal(t, "CheckpointLost", run.process.Status().Failure.Reason)
	run.fails("may have lost the keys")
	run.args = append(run.args, "--restart-from", "step")
	run.succeeds()
	assert.Len(t, v.keys(target), len(ids))

	assert.ErrorContains(t, reader.Open(t.Context(), state), "1999 were still to be read, and the 0")
}
