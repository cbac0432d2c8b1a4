//go:build services

package connectors_test

import (
	"context"
	"fmt"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	driver "go.mongodb.org/mongo-driver/v2/mongo"
	settings "go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector/mongo"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

// setUpMongo uses the exception by which a local client makes a new server's first user.
func setUpMongo(t *testing.T, name string) (server, *driver.Database) {
	s := named(t, name)
	connect := func(s server) *driver.Client {
		client := must(driver.Connect(settings.Client().ApplyURI(s.url).SetDirect(true)))
		t.Cleanup(func() { _ = client.Disconnect(context.WithoutCancel(t.Context())) })
		return client
	}
	db := connect(s).Database("tests")
	if db.Client().Ping(t.Context(), nil) == nil {
		return s, db
	}
	admin := connect(s.changed(t, func(u *url.URL) { u.User, u.RawQuery = nil, "tls=true&tlsCAFile="+u.Query().Get("tlsCAFile") })).Database("admin")
	if name == "mongo" {
		require.NoError(t, admin.RunCommand(t.Context(), bson.M{"replSetInitiate": bson.M{}}).Err())
	}
	user := func(name string, roles ...string) bson.D {
		return bson.D{{Key: "createUser", Value: name}, {Key: "pwd", Value: s.password(t)}, {Key: "roles", Value: roles}}
	}
	require.Eventually(t, func() bool { return admin.RunCommand(t.Context(), user("root", "root")).Err() == nil }, time.Minute, 100*time.Millisecond)
	root := connect(s.changed(t, func(u *url.URL) { u.User, u.Path = url.UserPassword("root", s.password(t)), "/admin" }))
	require.NoError(t, root.Database("tests").RunCommand(t.Context(), user("tester", "readWrite")).Err())
	return s, connect(s).Database("tests")
}

func mongoWriter(place string) string { return "mongo: {connection: s, collection: " + place + "}" }
func mongoReader(place string) string {
	return fmt.Sprintf("mongo: {connection: s, collection: %s, %s}", place, idField)
}

func TestMongo(t *testing.T) {
	t.Parallel()
	s, db := setUpMongo(t, "mongo")
	holding := func(documents ...string) string {
		place := unique()
		require.NoError(t, db.CreateCollection(t.Context(), place))
		for _, text := range documents {
			var document bson.D
			require.NoError(t, bson.UnmarshalExtJSON([]byte(text), false, &document))
			must(db.Collection(place).InsertOne(t.Context(), document))
		}
		return place
	}
	open := func(t *testing.T) *mongo.DB {
		db := must(mongo.Open(s.url))
		t.Cleanup(func() { assert.NoError(t, db.Close()) })
		return db
	}
	reader := func(db *mongo.DB, place string) recordReader {
		return must(mongo.NewReader(db, options.MongoReader{Collection: options.FieldName(place), Keys: []options.FieldName{"id"}, Documents: options.Documents{Fields: idFields}}, env))
	}
	transactional(t, open, func(db *mongo.DB, place string) recordWriter {
		return mongo.NewWriter(db, options.MongoWriter{Collection: options.FieldName(place)}, idSchema)
	}, reader, func() string { return holding() })

	t.Run("resuming passes over no repeated key and no other type", func(t *testing.T) {
		place, db := holding(`{"_id":1,"id":2}`, `{"_id":"$a","id":2}`, `{"id":2}`, `{"id":"3"}`, `{"id":null}`, `{"id":1.0}`, `{"id":"x"}`), open(t)
		assert.Len(t, runnertest.Reader(t, func() recordReader { return reader(db, place) }), 6)
	})
	t.Run("a step that has failed on a key asks before it resumes", func(t *testing.T) {
		place := holding(`{"id": 1, "k": 1}`, `{"id": 2, "k": [2]}`)
		j := s.job(t, reading("mongo: {connection: s, keys: [k], collection: "+place+", "+idField+"}"), toFile, "chunkSize: 1")
		j.fails("missing or an array")
		j.fails("could pass over a record")
	})
	t.Run("values keep their types", func(t *testing.T) {
		place := unique()
		const fields = "fields: [{name: _id}, {name: price, type: decimal}, {name: day, type: date}, {name: at, type: timestamp}, {name: more, type: json}]"
		s.job(t, `reader: {list: {items: [{_id: 65a000000000000000000001, price: "12345678901234567890.10", day: "2026-02-01", at: "2026-02-01T10:00:00.123Z", more: {a: [1, x]}}], `+fields+"}}",
			to("mongo: {connection: s, objectIds: [_id], collection: "+place+"}")).succeeds()
		raw := must(db.Collection(place).FindOne(t.Context(), bson.M{}).Raw())
		assert.Equal(t, []bson.Type{bson.TypeObjectID, bson.TypeDecimal128, bson.TypeDateTime}, []bson.Type{raw.Lookup("_id").Type, raw.Lookup("price").Type, raw.Lookup("day").Type})
		assert.Equal(t, []string{`{"_id":"65a000000000000000000001","price":12345678901234567890.10,"day":"2026-02-01","at":"2026-02-01T10:00:00.123Z","more":{"a":[1,"x"]}}`},
			s.read(t, "mongo: {connection: s, collection: "+place+", "+fields+"}"))
	})
	t.Run("filter and projection", func(t *testing.T) {
		place := holding(`{"id":1,"a":{"b":"$id"}}`, `{"id":2,"a":{"b":"y"}}`)
		query := "mongo: {connection: s, collection: " + place + `, fields: [{name: b, column: a.b}, {name: "n"}], projection: {a: 1, "n": {$add: [$id, 1]}}, params: [{name: p, expr: %q}], filter: %s}`
		assert.Equal(t, []string{`{"b":"y","n":"3"}`}, s.read(t, fmt.Sprintf(query, "1", "{id: {$gt: {$param: p}}}")))
		assert.Equal(t, []string{`{"b":"$id","n":"2"}`}, s.read(t, fmt.Sprintf(query, "'$id'", "{$expr: {$eq: [$a.b, {$param: p}]}}")))
		s.job(t, reading(fmt.Sprintf(query, "{'$ne': 0}", "{id: {$param: p}}")), toFile).fails("marks an operator")
		s.job(t, reading(fmt.Sprintf(query, "1", "{id: {$bigger: 1}}")), toFile).fails(`unknown operator: \$bigger`)
		s.job(t, reading("mongo: {connection: s, fields: [{name: ID}], collection: "+place+"}"), toFile).fails(`has no "ID" but "id"`)
		s.job(t, reading(mongoReader(place+"s")), toFile).fails("has no collection")
	})
	t.Run("upsert and delete take no operator from an item", func(t *testing.T) {
		place := holding(`{"id":1,"kept":"k"}`, `{"id":2}`)
		for _, mode := range []string{"Upsert", "Delete"} {
			items := map[string]string{"Upsert": "{id: 1, v: a}, {id: 3, v: b}", "Delete": "{id: 2}"}[mode]
			j := s.job(t, from(items+", {id: {$gt: 0}}, {id: null}"), skipping, to("mongo: {connection: s, keys: [id], mode: "+mode+", collection: "+place+"}"))
			j.succeeds()
			j.rejected("marks an operator", "is null")
		}
		assert.Equal(t, []string{`{"id":"1","kept":"k","v":"a"}`, `{"id":"3","kept":null,"v":"b"}`},
			s.read(t, "mongo: {connection: s, keys: [id], fields: [{name: id}, {name: kept}, {name: v}], collection: "+place+"}"))
	})
	t.Run("duplicates", func(t *testing.T) { skipsDuplicates(t, s, "ExactlyOnce") })
	t.Run("capped and time-series collections are written outside the transaction", func(t *testing.T) {
		capped, series, plain := unique(), unique(), unique()
		require.NoError(t, db.CreateCollection(t.Context(), capped, settings.CreateCollection().SetCapped(true).SetSizeInBytes(1<<20)))
		require.NoError(t, db.CreateCollection(t.Context(), series, settings.CreateCollection().SetTimeSeriesOptions(settings.TimeSeries().SetTimeField("at"))))
		j := s.job(t, `reader: {list: {items: [{id: 0, at: "2026-02-01T10:00:00Z"}], fields: [{name: id, type: int}, {name: at, type: timestamp}]}}`,
			to(mongoWriter(capped)+"}, {"+mongoWriter(plain)+"}, {"+mongoWriter(series)))
		assert.Equal(t, "AtLeastOnce", j.succeeds().Status().Steps[0].Guarantee)
		for _, place := range []string{capped, series, plain} {
			assert.EqualValues(t, 1, must(db.Collection(place).CountDocuments(t.Context(), bson.M{})))
		}
	})
	t.Run("sample", func(t *testing.T) {
		products := func() string {
			return fmt.Sprint(must(db.Collection("products").CountDocuments(t.Context(), bson.M{})))
		}
		assert.Contains(t, s.sample(t, "mongo", "shop", products).Log.String(), "Crêpe pan costs 55.00")
	})
	s.refusesBadConnections(t, mongoWriter("c"), "Authentication failed")
	t.Run("faults", system{server: s, writer: mongoWriter, reader: mongoReader, kill: s.kill, guarantee: "ExactlyOnce"}.survivesFaults)
}

func skipsDuplicates(t *testing.T, s server, guarantee string) {
	place := unique()
	j := s.job(t, from("{_id: 1, id: 0}, {_id: 1, id: 9}, {_id: 2, id: 1}, {_id: 2, id: 8}, {_id: 3, id: 2}"), skipping, to(mongoWriter(place)))
	assert.Equal(t, guarantee, j.succeeds().Status().Steps[0].Guarantee)
	j.rejected(`"id":9.*E11000`, `"id":8.*E11000`)
	complete(t, arrivals(t, s.read(t, mongoReader(place))), 3, 0)
}

func TestMongoStandalone(t *testing.T) {
	t.Parallel()
	s, _ := setUpMongo(t, "mongo-alone")
	t.Run("duplicates", func(t *testing.T) { skipsDuplicates(t, s, "AtLeastOnce") })
	t.Run("faults", system{server: s, writer: mongoWriter, reader: mongoReader, kill: s.kill, guarantee: "AtLeastOnce", repeats: 2 * faultChunk}.survivesFaults)
}
