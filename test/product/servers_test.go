package product_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

func TestValidateFindsMistakesInServerConnectors(t *testing.T) {
	const list = "reader: {list: {items: [{id: 1}]}}, writers: "
	for step, message := range map[string]string{
		"reader: {amqp: {connection: s, queue: q}}, groupBy: {keys: [body], into: all}, writers: [{log: {}}]":       "cannot be grouped",
		"reader: {amqp: {connection: s, queue: q}}, skip: {limit: 1}, writers: [{log: {}}]":                         "set rejects",
		"reader: {jms: {connection: s, queue: q, idField: body}}, writers: [{log: {}}]":                             "already a field",
		"reader: {jms: {connection: s, queue: q}}, writers: [{log: {message: $(item.bdy)}}]":                        "bdy",
		"reader: {http: {connection: s, fields: [{name: id}], paging: {page: p, cursor: c}}}, writers: [{log: {}}]": "cursor needs next",
		list + "[{amqp: {connection: s}}]":                                                                                    "name an exchange",
		list + "[{mongo: {connection: s, collection: c, keys: [id]}}]":                                                        "does nothing without mode",
		list + "[{mongo: {connection: s, collection: c, mode: Upsert, keys: [di]}}]":                                          "mongo.keys",
		list + "[{geode: {connection: s, region: r, key: item.di}}]":                                                          "geode.key",
		list + "[{redis: {connection: s, key: k, type: Hash, text: t}}]":                                                      "redis.text: does nothing",
		list + "[{redis: {connection: s, key: k, expireAfter: 0s}}]":                                                          "redis.expireAfter: must lie",
		list + "[{redis: {connection: s, key: k, deleteWhen: '1'}}]":                                                          "redis.deleteWhen",
		"reader: {redis: {connection: s, pattern: p, fields: [{name: key}]}}, writers: [{log: {}}]":                           "keyField",
		list + "[{neo4j: {connection: s, cypher: RETURN 1, params: [{name: p, expr: item.id}]}}]":                             "neo4j.params",
		list + "[{mail: {connection: s, from: a, to: [b], subject: c, attachments: [{name: d, file: e, content: item.id}]}}]": "exactly one",
	} {
		dir := binary.In(t)
		dir.Write("job.yaml", `{apiVersion: tranche.dev/v1alpha1, kind: BatchJob, metadata: {name: job}, spec: {
  connections: [{name: s, urlFrom: {secretKeyRef: {name: s, key: url}}}], steps: [{name: step, `+step+"}]}}")
		run := dir.Command("validate", "-f", "job.yaml")
		assert.Error(t, run.Run(), step)
		assert.Contains(t, run.Out.String()+run.Log.String(), message)
	}
}
