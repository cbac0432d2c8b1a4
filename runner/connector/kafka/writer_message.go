package kafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/connect/templates"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// These are no less than what Kafka adds to a message that is alone in its batch, and to each of its headers.
const batchOverhead, headerOverhead = 100, 10

// messageMaker makes messages of items.
type messageMaker struct {
	topic string
	// limit is the most bytes that the topic takes in a batch.
	limit     int
	compacted bool

	fields     *fieldspec.Selection
	key, text  bytesFunc
	headers    []headerMaker
	deleteWhen templates.Condition
	scratch    []byte
}

type headerMaker struct {
	name  string
	value bytesFunc
}

// bytesFunc gives a key, a value or a header.
type bytesFunc func(context.Context, record.Record) ([]byte, error)

// compileBytes compiles a template. One that is a single insertion keeps bytes as they are, and gives nil for null.
func compileBytes(c *templates.Compiler, option string, source options.Template) bytesFunc {
	render := c.Template(option, source)
	asText := func(ctx context.Context, item record.Record) ([]byte, error) {
		text, err := render(ctx, item)
		return []byte(text), err
	}
	inner, opens := strings.CutPrefix(string(source), "$(")
	inner, closes := strings.CutSuffix(inner, ")")
	if !opens || !closes {
		return asText
	}
	evaluate, err := c.Env.Expression(options.Expression(inner), c.Item)
	if err != nil { // It has several insertions.
		return asText
	}
	evaluate = templates.Add(c, option, evaluate, nil)
	return func(ctx context.Context, item record.Record) ([]byte, error) {
		switch value, err := evaluate(ctx, item); {
		case err != nil || value.IsNull():
			return nil, err
		case value.Type() == record.Bytes:
			return value.Bytes(), nil
		default:
			return value.AppendText([]byte{}), nil
		}
	}
}

func newMessageMaker(topic string, o options.KafkaWriter, item *record.Schema, env connector.Env) (m messageMaker, err error) {
	c := &templates.Compiler{Env: env, Item: item}
	m.topic = topic
	m.fields, err = fieldspec.NewSelection(item, o.Fields)
	c.Check("fields", err)
	if o.Key != "" {
		m.key = compileBytes(c, "key", o.Key)
	}
	if o.Text != "" {
		m.text = compileBytes(c, "text", o.Text)
	}
	m.deleteWhen = c.Condition("deleteWhen", o.DeleteWhen)
	for _, header := range o.Headers {
		m.headers = append(m.headers, headerMaker{string(header.Name), compileBytes(c, fmt.Sprintf("header %q", header.Name), header.Value)})
	}
	return m, c.Err
}

func (m *messageMaker) of(ctx context.Context, items []record.Record) ([]*kgo.Record, error) {
	all, messages := make([]kgo.Record, len(items)), make([]*kgo.Record, len(items))
	for i, item := range items {
		messages[i] = &all[i]
		if err := m.fill(ctx, messages[i], item); runner.IsBadItem(err) {
			return nil, runner.BadItemAt(i, err)
		} else if err != nil {
			return nil, err
		}
	}
	return messages, nil
}

func (m *messageMaker) fill(ctx context.Context, message *kgo.Record, item record.Record) (err error) {
	message.Topic = m.topic
	if m.key != nil {
		if message.Key, err = m.key(ctx, item); err != nil {
			return err
		}
	}
	if message.Value, err = m.value(ctx, item); err != nil {
		return err
	}
	// Of all the items with an empty key, compaction would keep one.
	if len(message.Key) == 0 && (m.compacted || message.Value == nil) {
		return runner.BadItem(errors.New("key: it is empty, and a tombstone or a compacted topic needs one"))
	}
	size := batchOverhead + len(message.Key) + len(message.Value)
	for _, header := range m.headers {
		value, err := header.value(ctx, item)
		if err != nil {
			return err
		}
		message.Headers = append(message.Headers, kgo.RecordHeader{Key: header.name, Value: value})
		size += headerOverhead + len(header.name) + len(value)
	}
	if size > m.limit {
		return runner.BadItem(fmt.Errorf("the message needs %d bytes, and the topic %s takes %d; its max.message.bytes sets that", size, m.topic, m.limit))
	}
	return nil
}

// value is nil for a tombstone, and for nothing else.
func (m *messageMaker) value(ctx context.Context, item record.Record) ([]byte, error) {
	if deletes, err := m.deleteWhen(ctx, item); deletes || err != nil {
		return nil, err
	}
	if m.text != nil {
		text, err := m.text(ctx, item)
		if text == nil {
			text = []byte{}
		}
		return text, err
	}
	m.scratch = m.fields.Of(item).AppendJSON(m.scratch[:0])
	return bytes.Clone(m.scratch), nil
}
