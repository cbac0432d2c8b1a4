package catalog

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/connect/kafkaitem"
	"github.com/tranche-dev/tranche/internal/connect/keyvalue"
	"github.com/tranche-dev/tranche/internal/connect/queue"
	"github.com/tranche-dev/tranche/internal/file/tree"
	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/connector/csv"
	"github.com/tranche-dev/tranche/runner/connector/fixed"
	"github.com/tranche-dev/tranche/runner/connector/http"
	"github.com/tranche-dev/tranche/runner/connector/json"
	"github.com/tranche-dev/tranche/runner/connector/list"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/connector/text"
	"github.com/tranche-dev/tranche/runner/connector/xlsx"
	"github.com/tranche-dev/tranche/runner/connector/xml"
	"github.com/tranche-dev/tranche/runner/record"
)

var (
	buckets   = []string{"s3", "gs", "azblob", "sftp", "file"}
	databases = []string{"postgres", "postgresql", "mysql", "mariadb", "sqlite"}
	web       = []string{"http", "https"}
	brokers   = []string{"amqp", "amqps"}
)

// Connectors has a row for each member of the API's Reader and Writer.
var Connectors = []Connector{
	{Key: "csv", Files: true, Extensions: []string{".csv", ".tsv", ".psv"}, schema: reader(csvSchema), check: writer(csv.CheckWriter)},
	{Key: "fixed", Files: true, schema: reader(fixed.Schema), check: writer(fixed.CheckWriter)},
	{Key: "text", Files: true, Extensions: []string{".log"}, schema: reader(text.Schema), check: writer(text.CheckWriter)},
	{Key: "json", Files: true, schema: reader(jsonSchema), check: writer(json.CheckWriter)},
	{Key: "jsonl", Files: true, Extensions: []string{".jsonl", ".ndjson"}, schema: reader(jsonlSchema)},
	{Key: "xml", Files: true, Extensions: []string{".xml"}, schema: reader(xmlSchema), check: writer(xml.CheckWriter)},
	{
		Key: "xlsx", Files: true, Extensions: []string{".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"},
		schema: reader(xlsxSchema), check: writer(xlsx.CheckWriter),
	},
	{Key: "parquet", Files: true, Extensions: []string{".parquet"}, schema: reader(parquetSchema), check: writer(checkParquet)},
	{Key: "avro", Files: true, Extensions: []string{".avro"}, schema: reader(avroSchema), check: writer(checkAvro)},
	{Key: "sql", Schemes: databases, check: writer(sql.CheckWriter)},
	{Key: "changes", Schemes: []string{"postgres", "postgresql"}},
	{Key: "mongo", Schemes: []string{"mongodb", "mongodb+srv"}, schema: reader(mongoSchema), check: writer(checkMongo)},
	{Key: "neo4j", Schemes: []string{"neo4j", "neo4j+s", "bolt", "bolt+s"}, Target: "the graph"},
	{Key: "geode", Schemes: web, Idempotent: true, check: writer(checkGeode)},
	{Key: "redis", Schemes: []string{"redis", "rediss", "valkey", "valkeys"}, Idempotent: true, schema: reader(redisSchema), check: writer(checkRedis)},
	{Key: "kafka", Schemes: []string{"kafka", "kafkas"}, schema: reader(kafkaSchema), check: writer(checkKafka)},
	{Key: "amqp", Schemes: brokers, Queue: true, schema: reader(queue.Schema), check: writer(checkAMQP)},
	{Key: "jms", Schemes: brokers, Queue: true, schema: reader(queue.Schema)},
	{Key: "http", Schemes: web, schema: reader(httpSchema)},
	{Key: "mail", Schemes: []string{"smtp", "smtps"}, check: writer(checkMail)},
	{Key: "list", schema: reader(listSchema)},
	{Key: "log", Idempotent: true},
	{Key: "custom"},
}

// otherSchemes are those of the other options that name a connection.
var otherSchemes = map[string][]string{
	"lookup": databases, "copyTables": databases, "query": databases, "waitFor": buckets,
	"rejects": buckets, "seen": buckets, "files": buckets, "move": buckets, "copy": buckets, "attachments": buckets,
}

func jsonSchema(o options.JSONReader) (*record.Schema, error) {
	return tree.Schema(o.Input, o.Encoding)
}

func jsonlSchema(o options.JSONLReader) (*record.Schema, error) {
	return tree.Schema(o.Input, o.Encoding)
}
func xmlSchema(o options.XMLReader) (*record.Schema, error)     { return tree.Schema(o.Input, o.Encoding) }
func xlsxSchema(o options.XLSXReader) (*record.Schema, error)   { return tree.Schema(o.Input, "") }
func mongoSchema(o options.MongoReader) (*record.Schema, error) { return fieldspec.Schema(o.Fields) }

func csvSchema(o options.CSVReader) (*record.Schema, error) {
	schema, _ := csv.Schema(o) // The check finds its error too.
	return schema, csv.CheckReader(o)
}

func httpSchema(o options.HTTPReader) (*record.Schema, error) {
	schema, err := fieldspec.Schema(o.Fields)
	if wrong := http.CheckPaging(o.Paging); wrong != nil {
		err = &OptionError{"paging", wrong.Error()}
	}
	return schema, err
}

func listSchema(o options.ListReader) (*record.Schema, error) {
	schema, err := list.Schema(o)
	if err != nil || len(o.Items) == 0 {
		return nil, err
	}
	return schema, nil
}

func parquetSchema(o options.ParquetReader) (*record.Schema, error) { return typed.CheckInput(o.Input) }
func avroSchema(o options.AvroReader) (*record.Schema, error)       { return typed.CheckInput(o.Input) }

func checkParquet(o options.ParquetWriter) error { return typed.CheckOutput(o.TypedOutput) }
func checkAvro(o options.AvroWriter) error       { return typed.CheckOutput(o.TypedOutput) }

func checkMongo(o options.MongoWriter) error {
	switch {
	case cmp.Or(o.Mode, "Insert") == "Insert" && len(o.Keys) > 0:
		return &OptionError{"keys", "does nothing without mode: Upsert or Delete"}
	case o.Mode == "Delete" && len(o.Fields) > 0:
		return &OptionError{"fields", "does nothing with mode: Delete"}
	}
	return nil
}

func checkGeode(o options.GeodeWriter) error {
	if o.Mode == "Delete" && len(o.Fields) > 0 {
		return &OptionError{"fields", "does nothing with mode: Delete"}
	}
	return nil
}

func checkAMQP(o options.AMQPWriter) error {
	if o.Exchange == "" && o.RoutingKey == "" {
		return errors.New("name an exchange, or a queue in routingKey")
	}
	return nil
}

func checkMail(o options.MailWriter) error {
	for i, attachment := range o.Attachments {
		if attachment.Connection != "" && attachment.File == "" {
			return &OptionError{fmt.Sprintf("attachments[%d].connection", i), "does nothing without file"}
		}
	}
	return nil
}

func redisSchema(o options.RedisReader) (*record.Schema, error) { return keyvalue.Schema(o) }

func checkRedis(o options.RedisWriter) error {
	if o.Type == options.RedisHash && o.Text != "" {
		return &OptionError{"text", "does nothing with type: Hash"}
	}
	if _, err := keyvalue.Expiry(o); err != nil {
		return &OptionError{"expireAfter", err.Error()}
	}
	return nil
}

func kafkaSchema(o options.KafkaReader) (*record.Schema, error) {
	decoder, err := kafkaitem.NewDecoder(o)
	if err != nil {
		return nil, err
	}
	return decoder.Schema(), nil
}

func checkKafka(o options.KafkaWriter) error {
	if o.DeleteWhen != "" && o.Key == "" {
		return &OptionError{"deleteWhen", "needs a key, which says what is deleted"}
	}
	return nil
}
