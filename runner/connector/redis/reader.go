package redis

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gomodule/redigo/redis"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/document"
	"github.com/tranche-dev/tranche/internal/connect/keyvalue"
	"github.com/tranche-dev/tranche/internal/excerpt"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// readAhead is how many values are asked for at a time. They wait in the server's memory.
const readAhead = 256

// Reader gives each key that matches a pattern once, in the order of their bytes.
// It is a [runner.Stream], [runner.Locator], [runner.Meter], [runner.Weigher] and [record.Source].
type Reader struct {
	server  server
	options options.RedisReader
	env     connector.Env
	schema  *record.Schema
	picker  *document.Picker

	link *link
	keys keyList
	// asked are the keys whose values are on their way.
	asked  [][]byte
	at     position
	where  runner.Location
	weight int
}

type position struct {
	// Done counts the keys that have been passed, of which After is the last.
	Done  int64  `json:"done"`
	After []byte `json:"after"`
	// Gone counts the keys that were listed, but had no value when their turn came.
	Gone int64 `json:"gone,omitempty"`
	// Left are the keys still to come, as Process had them.
	Left    tally  `json:"left"`
	Process string `json:"process"`
}

// NewReader returns a reader of the server at a URL, without connecting.
func NewReader(address string, o options.RedisReader, env connector.Env) (r *Reader, err error) {
	r = &Reader{options: o, env: env}
	if r.server, err = parse(address); err != nil {
		return nil, err
	}
	if r.schema, err = keyvalue.Schema(o); err != nil {
		return nil, err
	}
	r.picker, err = document.NewPicker(o.Fields)
	return r, err
}

// Schema implements [record.Source].
func (r *Reader) Schema() *record.Schema { return r.schema }

// Location implements [runner.Locator].
func (r *Reader) Location() runner.Location { return r.where }

// Weight implements [runner.Weigher].
func (r *Reader) Weight() int { return r.weight }

// Progress implements [runner.Meter].
func (r *Reader) Progress() (done, total int64) { return r.at.Done, r.at.Done + r.at.Left.Count }

var escapeGlob = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`).Replace

// Open implements [runner.Stream]. It lists the keys that come after the last one which was committed.
func (r *Reader) Open(ctx context.Context, state runner.State) error {
	r.at, r.asked = position{}, nil
	if state != nil {
		if err := json.Unmarshal(state, &r.at); err != nil {
			return err
		}
	}
	var pattern string
	render, err := r.env.EscapedTemplate(r.options.Pattern, nil, escapeGlob)
	if err == nil {
		pattern, err = render(ctx, record.Record{})
	}
	if err != nil {
		return fmt.Errorf("pattern: %w", err)
	}
	ctx, cancel := runner.Stoppable(ctx)
	defer cancel()
	if r.link, err = r.server.dial(ctx); err != nil {
		return err
	}
	r.keys, err = r.link.listKeys(ctx, pattern, func(key []byte) bool { return r.at.Done == 0 || bytes.Compare(key, r.at.After) > 0 })
	if err == nil && r.at.Left.Count > 0 && r.link.process != r.at.Process && r.keys.tally != r.at.Left {
		err = runner.WithReason(runner.ReasonInputChanged, fmt.Errorf("server %s has restarted or been replaced, and may have lost keys: "+
			"%d were still to be read, and the %d that it has in their place are not the same", r.server.Address, r.at.Left.Count, r.keys.Count))
	}
	if err != nil {
		return errors.Join(err, r.Close())
	}
	r.at.Gone += max(r.at.Left.Count-r.keys.Count, 0)
	r.at.Left, r.at.Process = r.keys.tally, r.link.process
	if r.at.Done+r.at.Gone+r.keys.Count == 0 {
		runner.Note(ctx, fmt.Sprintf("no key of database %d matches %s", r.server.database, excerpt.Quote(pattern)))
	}
	return nil
}

// Save implements [runner.Stream].
func (r *Reader) Save(context.Context) (runner.State, error) { return json.Marshal(r.at) }

// Close implements [runner.Stream].
func (r *Reader) Close() error {
	if r.keys.Spool != nil {
		r.keys.Clear()
	}
	if r.link != nil {
		_ = r.link.Close() // It may be broken already.
	}
	r.link, r.keys = nil, keyList{}
	return nil
}

// Read implements [runner.Reader].
func (r *Reader) Read(ctx context.Context) (record.Record, error) {
	for r.at.Left.Count > 0 {
		var found entry
		if err := r.link.use(ctx, func() (err error) { found, err = r.receive(); return err }); err != nil {
			return record.Record{}, err
		}
		r.at.Done, r.at.After = r.at.Done+1, found.key
		r.at.Left.change(found.key, -1)
		if found.texts == nil && !found.wrongType {
			r.at.Gone++
			continue
		}
		r.where = runner.Location{Source: strings.ToValidUTF8(string(found.key), "\ufffd")}
		item, err := r.decode(found)
		r.weight = found.size() + item.Weight()
		return item, err
	}
	if r.at.Gone > 0 {
		runner.Note(ctx, fmt.Sprintf("keys that expired or were deleted before their turn: %d", r.at.Gone))
	}
	r.picker.WarnOfUnseen(ctx)
	return record.Record{}, io.EOF
}

// receive returns the next key with its value.
func (r *Reader) receive() (found entry, err error) {
	if len(r.asked) == 0 {
		if err := r.ask(); err != nil {
			return found, err
		}
	}
	found.key, r.asked = r.asked[0], r.asked[1:]
	if r.options.Type == options.RedisHash {
		found.texts, err = redis.Strings(r.link.Receive())
	} else {
		found.texts = make([]string, 1)
		found.texts[0], err = redis.String(r.link.Receive())
	}
	found.wrongType = code(err) == "WRONGTYPE"
	if found.wrongType || errors.Is(err, redis.ErrNil) || err == nil && len(found.texts) == 0 {
		found.texts, err = nil, nil
	}
	return found, err
}

// ask does not use MGET, which would take a key of another type for one that is gone.
func (r *Reader) ask() error {
	command := "GET"
	if r.options.Type == options.RedisHash {
		command = "HGETALL"
	}
	for range min(r.at.Left.Count, readAhead) {
		key, err := r.keys.Next()
		if err == nil {
			err = r.link.Send(command, key)
		}
		if err != nil {
			return err
		}
		r.asked = append(r.asked, bytes.Clone(key))
	}
	return r.link.Flush()
}
