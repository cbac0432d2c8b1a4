package compile

import (
	"errors"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/transform"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/amqp"
	"github.com/tranche-dev/tranche/runner/connector/avro"
	"github.com/tranche-dev/tranche/runner/connector/csv"
	"github.com/tranche-dev/tranche/runner/connector/fixed"
	"github.com/tranche-dev/tranche/runner/connector/geode"
	"github.com/tranche-dev/tranche/runner/connector/http"
	"github.com/tranche-dev/tranche/runner/connector/jms"
	"github.com/tranche-dev/tranche/runner/connector/json"
	"github.com/tranche-dev/tranche/runner/connector/jsonl"
	"github.com/tranche-dev/tranche/runner/connector/kafka"
	"github.com/tranche-dev/tranche/runner/connector/list"
	"github.com/tranche-dev/tranche/runner/connector/log"
	"github.com/tranche-dev/tranche/runner/connector/mail"
	"github.com/tranche-dev/tranche/runner/connector/mongo"
	"github.com/tranche-dev/tranche/runner/connector/neo4j"
	"github.com/tranche-dev/tranche/runner/connector/parquet"
	"github.com/tranche-dev/tranche/runner/connector/redis"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/connector/sql/mysql"
	"github.com/tranche-dev/tranche/runner/connector/sql/postgres"
	"github.com/tranche-dev/tranche/runner/connector/sql/sqlite"
	"github.com/tranche-dev/tranche/runner/connector/text"
	"github.com/tranche-dev/tranche/runner/connector/xlsx"
	"github.com/tranche-dev/tranche/runner/connector/xml"
	"github.com/tranche-dev/tranche/runner/record"
)

type (
	// Reader is a reader that knows its schema once it is open.
	Reader = transform.Reader
	// Writer writes a manifest's items.
	Writer = runner.Writer[record.Record]
)

// constructors has an entry for each row of the catalog.
var constructors = map[string]struct {
	reader constructor[Reader]
	writer constructor[Writer]
}{
	"csv":     {reads(csv.NewReader), writes(csv.NewWriter)},
	"fixed":   {reads(fixed.NewReader), writes(fixed.NewWriter)},
	"text":    {reads(text.NewReader), writes(text.NewWriter)},
	"json":    {reads(json.NewReader), writes(json.NewWriter)},
	"jsonl":   {reads(jsonl.NewReader), writes(jsonl.NewWriter)},
	"xml":     {reads(xml.NewReader), writes(xml.NewWriter)},
	"xlsx":    {reads(xlsx.NewReader), writes(xlsx.NewWriter)},
	"parquet": {reads(parquet.NewReader), writes(parquet.NewWriter)},
	"avro":    {reads(avro.NewReader), writes(avro.NewWriter)},
	"sql":     {followsFrom(database, newSQLReader), writesTo(database, sql.NewWriter)},
	"changes": {reader: changesReader},
	"mongo":   {readsFrom(client(mongo.Open), mongo.NewReader), writesTo(client(mongo.Open), newMongoWriter)},
	"neo4j":   {readsFrom(client(neo4j.Open), newNeo4jReader), writesTo(client(neo4j.Open), newNeo4jWriter)},
	"geode":   {writer: writesTo(address, geode.NewWriter)},
	"redis":   {readsFrom(address, redis.NewReader), writesTo(address, redis.NewWriter)},
	"kafka":   {followsFrom(client(kafka.Open), kafka.NewReader), writesTo(client(kafka.Open), newKafkaWriter)},
	"amqp":    {readsFrom(address, amqp.NewReader), writesTo(address, amqp.NewWriter)},
	"jms":     {readsFrom(address, jms.NewReader), writesTo(address, jms.NewWriter)},
	"http":    {readsFrom(address, http.NewReader), writesTo(address, http.NewWriter)},
	"mail":    {writer: writesTo(address, mail.NewWriter)},
	"list":    {reader: reads(list.NewReader)},
	"log":     {writer: writes(log.NewWriter)},
	"custom":  {ReaderKind.construct, WriterKind.construct},
}

// dialects open the databases of the catalog's sql row, by scheme.
var dialects = map[string]func(url string) (*sql.DB, error){
	"postgres": postgres.Open, "postgresql": postgres.Open, "mysql": mysql.Open, "mariadb": mysql.Open, "sqlite": openSQLite,
}

func openSQLite(url string) (*sql.DB, error) { //nolint:unparam // It has the signature of every dialect.
	return sqlite.Open(strings.TrimPrefix(url, "sqlite:")), nil
}

func newMongoWriter(db *mongo.DB, o options.MongoWriter, items record.Source, _ connector.Env) (Writer, error) {
	return mongo.NewWriter(db, o, items), nil
}

func newNeo4jReader(db *neo4j.DB, o options.Neo4jReader, env connector.Env) (Reader, error) {
	return neo4j.NewReader(db, o, env), nil
}

func newNeo4jWriter(db *neo4j.DB, o options.Neo4jWriter, items record.Source, env connector.Env) (Writer, error) {
	return neo4j.NewWriter(db, o, items, env), nil
}

// site is a place where a job names a reader, or a writer of those items. A file format needs no builder.
type site struct {
	catalog.Use
	b     *builder
	env   connector.Env
	items record.Source
	// ends are set for a reader that goes on from its step's last run.
	ends connector.Ends
}

type constructor[T any] func(site) (T, error)

var errNoConnector = errors.New("it names no connector that this runner has")

func (c constructor[T]) at(s site) (none T, _ error) {
	if c == nil {
		return none, errNoConnector
	}
	return c(s)
}

// FileReader returns the reader of a file format, outside any job.
func FileReader(spec *v1alpha1.Reader, env connector.Env) (*fileset.Reader, error) {
	use := catalog.Of(spec)
	reader, err := constructors[use.Key].reader.at(site{Use: use, env: env})
	files, _ := reader.(*fileset.Reader)
	return files, err
}

// FileWriter returns the writer of a file format, outside any job.
func FileWriter(spec *v1alpha1.Writer, items record.Source, env connector.Env) (Writer, error) {
	use := catalog.Of(spec)
	return constructors[use.Key].writer.at(site{Use: use, env: env, items: items})
}

func reads[O any, R Reader](build func(O, connector.Env) R) constructor[Reader] {
	return func(s site) (Reader, error) { return build(s.Options.(O), s.env), nil }
}

func writes[O any, W Writer](build func(O, record.Source, connector.Env) W) constructor[Writer] {
	return func(s site) (Writer, error) { return build(s.Options.(O), s.items, s.env), nil }
}

func readsFrom[C, O any, R Reader](open opener[C], build func(C, O, connector.Env) (R, error)) constructor[Reader] {
	return func(s site) (Reader, error) {
		return using(s.b, s.Connection, open, func(c C) (Reader, error) { return build(c, s.Options.(O), s.env) })
	}
}

func followsFrom[C, O any, R Reader](open opener[C], build func(C, O, connector.Ends, connector.Env) (R, error)) constructor[Reader] {
	return func(s site) (Reader, error) {
		return using(s.b, s.Connection, open, func(c C) (Reader, error) { return build(c, s.Options.(O), s.ends, s.env) })
	}
}

func writesTo[C, O any, W Writer](open opener[C], build func(C, O, record.Source, connector.Env) (W, error)) constructor[Writer] {
	return func(s site) (Writer, error) {
		return using(s.b, s.Connection, open, func(c C) (Writer, error) { return build(c, s.Options.(O), s.items, s.env) })
	}
}
