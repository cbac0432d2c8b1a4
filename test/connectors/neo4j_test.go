//go:build services

package connectors_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector/neo4j"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

func cypherWriter(cypher string) string {
	return fmt.Sprintf("neo4j: {connection: s, cypher: %q}", cypher)
}

func cypherReader(keys, cypher string) string {
	return fmt.Sprintf("neo4j: {connection: s, keys: [%s], cypher: %q}", keys, cypher)
}

func TestNeo4j(t *testing.T) {
	t.Parallel()
	s := named(t, "neo4j")
	open := func(t *testing.T) *neo4j.DB {
		db := must(neo4j.Open(s.url))
		t.Cleanup(func() { assert.NoError(t, db.Close()) })
		return db
	}
	// A place is a parameter, since the server would plan each label's statements anew.
	in := func(place, cypher string) options.Cypher {
		return options.Cypher{Cypher: cypher, Params: []options.NamedExpression{{Name: "place", Expr: options.Expression("'" + place + "'")}}}
	}
	transactional(t, open, func(db *neo4j.DB, place string) recordWriter {
		return neo4j.NewWriter(db, options.Neo4jWriter{Cypher: in(place, "CREATE (:Item {place: $place, id: item.id})")}, idSchema, env)
	}, func(db *neo4j.DB, place string) recordReader {
		query := in(place, "MATCH (i:Item {place: $place}) RETURN i.id AS id, elementId(i) AS element;")
		return neo4j.NewReader(db, options.Neo4jReader{Cypher: query, Keys: []options.FieldName{"id", "element"}}, env)
	}, unique)

	t.Run("resuming at a time in a named zone", func(t *testing.T) {
		db, query := open(t), options.Cypher{Cypher: "UNWIND [2, 1, 3] AS id RETURN datetime('2026-01-01T10:00[Europe/Berlin]') AS at, id"}
		assert.Len(t, runnertest.Reader(t, func() recordReader {
			return neo4j.NewReader(db, options.Neo4jReader{Cypher: query, Keys: []options.FieldName{"at", "id"}}, env)
		}), 3)
	})
	t.Run("values keep their types and stay values", func(t *testing.T) {
		label := unique()
		s.job(t, `reader: {list: {items: [{id: "'}) DETACH DELETE n //", price: "0.10", day: "2026-02-01", at: "2026-02-01T10:00:00+02:00"}],
        fields: [{name: id}, {name: price, type: decimal}, {name: day, type: date}, {name: at, type: timestamp}]}}`,
			to(cypherWriter("CREATE (n:"+label+") SET n = item"))).succeeds()
		assert.Equal(t, []string{`{"month":2,"n":{"at":"2026-02-01T10:00:00+02:00","day":"2026-02-01","id":"'}) DETACH DELETE n //","price":"0.10"}}`},
			s.read(t, cypherReader("month", "MATCH (n:"+label+") RETURN n.day.month AS month, n")))
	})
	t.Run("bad items are skipped and the rest land once", func(t *testing.T) {
		label := unique()
		j := s.job(t, from(`{id: 0, v: "2026-01-01"}, {id: null}, {id: 1}, {id: {a: 1}}, {id: 7, v: soon}, {id: 2}`), skipping,
			to(cypherWriter("MERGE (n:"+label+"key {id: item.id}) CREATE (:"+label+" {id: item.id, day: date(item.v)})")))
		j.succeeds()
		j.rejected("null property", "primitive types", "cannot be parsed")
		complete(t, arrivals(t, s.read(t, cypherReader("id", "MATCH (n:"+label+") RETURN n.id AS id"))), 3, 0)
	})
	t.Run("a step that has failed on a key asks before it resumes", func(t *testing.T) {
		j := s.job(t, reading(cypherReader("id", "UNWIND [1, 2, 2] AS id RETURN id")), toFile, "chunkSize: 1")
		j.fails("two rows have")
		j.fails("could pass over a record")
	})
	t.Run("mistakes", func(t *testing.T) {
		for list, message := range map[string]string{"[1, 2, 2, 3]": `two rows have \[2\]`, "[1, null]": "is null", "[1, 'a']": "different types", "[1,": "Invalid input", "$gone": "gone"} {
			s.job(t, reading(cypherReader("id", "UNWIND "+list+" AS id RETURN id")), toFile).fails(message)
		}
		s.job(t, reading(cypherReader("id", "CREATE (n:Never) RETURN 1 AS id")), toFile).fails("read access mode")
		s.job(t, from("{id: 1}"), skipping, to(cypherWriter("CRATE (:A)"))).fails("Invalid input 'CRATE'")
		s.job(t, from("{id: 1}"), to(cypherWriter("CREATE (:A {a: 'item.fine', id: item.di})"))).fails(`di\\"`)
	})
	t.Run("sample", func(t *testing.T) {
		accounts := func() string {
			return fmt.Sprint(s.read(t, cypherReader("total", "MATCH (a:Account) RETURN count(a) AS total")))
		}
		assert.Contains(t, s.sample(t, "neo4j", "graph", accounts).Log.String(), "ada has paid 2 accounts")
	})
	s.refusesBadConnections(t, cypherWriter("CREATE (:A)"), "Security.Unauthorized")
	t.Run("faults", system{
		server: s, kill: s.kill, guarantee: "ExactlyOnce",
		writer: func(label string) string { return cypherWriter("CREATE (:" + label + " {id: item.id})") },
		reader: func(label string) string { return cypherReader("id", "MATCH (n:"+label+") RETURN n.id AS id") },
	}.survivesFaults)
}
