package redis

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gomodule/redigo/redis"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/connect/keyvalue"
	"github.com/tranche-dev/tranche/internal/connect/templates"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// window is how many items go in one transaction.
const window = 1000

// Writer sets or deletes a key for each item. It is a [runner.Stream] and [runner.Overwriter]. It cannot hold
// a checkpoint: MULTI has no rollback, so that could land without some of its chunk.
type Writer struct {
	server  server
	options options.RedisWriter
	source  record.Source
	env     connector.Env
	// expiry is in milliseconds.
	expiry int64

	key        record.PiecesFunc
	text       record.TextFunc
	deleteWhen templates.Condition
	fields     *fieldspec.Selection

	link    *link
	fence   fence
	written written
}

// written says where the step's keys have gone.
type written struct {
	Process string `json:"process,omitempty"`
	// Logged says that the process logged them.
	Logged bool `json:"logged,omitempty"`
}

type command struct {
	name string
	args redis.Args
}

// NewWriter returns a writer to the server at a URL, without connecting.
func NewWriter(address string, o options.RedisWriter, source record.Source, env connector.Env) (w *Writer, err error) {
	w = &Writer{options: o, source: source, env: env}
	if w.expiry, err = keyvalue.Expiry(o); err != nil {
		return nil, fmt.Errorf("expireAfter: %w", err)
	}
	w.server, err = parse(address)
	return w, err
}

// Overwrites implements [runner.Overwriter].
func (*Writer) Overwrites() bool { return true }

// Open implements [runner.Stream].
func (w *Writer) Open(ctx context.Context, state runner.State) error {
	c := &templates.Compiler{Env: w.env, Item: w.source.Schema()}
	key, err := w.env.Pieces(w.options.Key, c.Item)
	w.key = templates.Add(c, "key", key, err)
	w.fields, err = fieldspec.NewSelection(c.Item, w.options.Fields)
	c.Check("fields", err)
	if w.options.Text != "" {
		w.text = c.Template("text", w.options.Text)
	}
	w.deleteWhen = c.Condition("deleteWhen", w.options.DeleteWhen)
	if w.written = (written{}); state != nil {
		c.Check("checkpoint", json.Unmarshal(state, &w.written))
	}
	if c.Err != nil {
		return c.Err
	}
	prefix, _, _ := strings.Cut(string(w.options.Key), "$")
	w.fence = newFence(ctx, prefix)
	return w.connect(ctx, true)
}

// Save implements [runner.Stream]. The server has answered for everything by now.
func (w *Writer) Save(context.Context) (runner.State, error) { return json.Marshal(w.written) }

// Close implements [runner.Stream].
func (w *Writer) Close() error {
	if w.link != nil {
		_ = w.link.Close() // It may be broken already.
	}
	w.link = nil
	return nil
}

func (w *Writer) connect(ctx context.Context, opening bool) (err error) {
	if w.link != nil {
		return nil
	}
	if w.link, err = w.server.dial(ctx); err != nil {
		return err
	}
	if was := w.written; was.Process != "" && was.Process != w.link.process && (!was.Logged || !w.link.appendOnly) {
		err = runner.WithReason(runner.ReasonCheckpointLost, fmt.Errorf("server %s has restarted or been replaced, and without appendonly "+
			"it may have lost the keys that this step wrote; they must be written again", w.server.Address))
	} else if opening {
		err = w.fence.touch(ctx, w.link)
	}
	if err == nil {
		err = w.fence.watch(ctx, w.link)
	}
	if err != nil {
		_ = w.Close()
	}
	return err
}

// Write implements [runner.Writer]. It finds every bad item before it sends anything.
func (w *Writer) Write(ctx context.Context, items []record.Record) error {
	changes := make([][]command, len(items))
	for i, item := range items {
		var err error
		if changes[i], err = w.render(ctx, item); runner.IsBadItem(err) {
			return runner.BadItemAt(i, err)
		} else if err != nil {
			return err
		}
	}
	for some := range slices.Chunk(changes, window) {
		if err := w.connect(ctx, false); err != nil {
			return err
		}
		if err := w.fence.commit(ctx, w.link, slices.Concat(some...)); err != nil {
			_ = w.Close() // After a failover, only a new connection finds the primary.
			return err
		}
	}
	if len(items) > 0 {
		w.written = written{w.link.process, w.link.appendOnly}
	}
	return nil
}

func (w *Writer) render(ctx context.Context, item record.Record) ([]command, error) {
	key, err := w.keyOf(ctx, item)
	if err != nil {
		return nil, err
	}
	switch deletes, err := w.deleteWhen(ctx, item); {
	case deletes || err != nil:
		return []command{{"DEL", redis.Args{key}}}, err
	case w.options.Type == options.RedisHash:
		return w.replaceHash(key, w.fields.Of(item))
	}
	args := redis.Args{key, nil, "PX", w.expiry}
	if w.text != nil {
		args[1], err = w.text(ctx, item)
	} else {
		args[1] = w.fields.Of(item).AppendJSON(nil)
	}
	if w.expiry == 0 {
		args = args[:2]
	}
	return []command{{"SET", args}}, err
}

// keyOf refuses an empty value, as all the items that lack one would share a key.
func (w *Writer) keyOf(ctx context.Context, item record.Record) (string, error) {
	pieces, err := w.key(ctx, item)
	for i := 1; i < len(pieces); i += 2 {
		if pieces[i] == "" {
			return "", runner.BadItem(errors.New("key: a value in it is null or empty"))
		}
	}
	return strings.Join(pieces, ""), err
}

// replaceHash needs no rollback: the server refuses the whole if it refuses a command, and none can fail after DEL.
func (w *Writer) replaceHash(key string, item record.Record) ([]command, error) {
	args := append(make(redis.Args, 0, 1+2*len(item.Values)), key)
	for i, field := range item.Schema.Fields() {
		if value := item.Values[i]; !value.IsNull() {
			args = append(args, field.Name, value.Text())
		}
	}
	if len(args) == 1 {
		return nil, runner.BadItem(errors.New("all the fields are null, and a hash cannot be empty"))
	}
	commands := []command{{"DEL", args[:1]}, {"HSET", args}}
	if w.expiry > 0 {
		commands = append(commands, command{"PEXPIRE", redis.Args{key, w.expiry}})
	}
	return commands, nil
}

// exchange sends batches of commands as a pipeline, and returns the first refusal, even one within a transaction's reply.
func (l *link) exchange(batches ...[]command) (outcome error) {
	for _, batch := range batches {
		for _, c := range batch {
			if err := l.Send(c.name, c.args...); err != nil {
				return err
			}
		}
		if err := l.Flush(); err != nil {
			return err
		}
	}
	for _, c := range slices.Concat(batches...) {
		reply, err := l.Receive()
		results, _ := reply.([]any)
		for _, result := range results {
			if refusal, refused := result.(redis.Error); refused {
				err = refusal
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		} else if c.name == "EXEC" && reply == nil {
			outcome = errFenced
		}
	}
	return outcome
}
