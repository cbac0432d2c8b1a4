package v1alpha1

import "github.com/tranche-dev/tranche/api/v1alpha1/options"

// Reader is the source of a chunk step.
// +kubebuilder:validation:ExactlyOneOf=csv;fixed;text;json;jsonl;xml;xlsx;parquet;avro;sql;changes;list;mongo;neo4j;redis;kafka;amqp;jms;http;custom
type Reader struct {
	// CSV reads delimited text.
	CSV *options.CSVReader `json:"csv,omitempty"`
	// Fixed reads lines whose fields have positions.
	Fixed *options.FixedReader `json:"fixed,omitempty"`
	// Text reads lines whole, or by a pattern.
	Text *options.TextReader `json:"text,omitempty"`
	// JSON reads an array.
	JSON *options.JSONReader `json:"json,omitempty"`
	// JSONL reads one object a line.
	JSONL *options.JSONLReader `json:"jsonl,omitempty"`
	// XML reads the elements of one name.
	XML *options.XMLReader `json:"xml,omitempty"`
	// XLSX reads a sheet of a workbook.
	XLSX *options.XLSXReader `json:"xlsx,omitempty"`
	// Parquet reads a Parquet file.
	Parquet *options.ParquetReader `json:"parquet,omitempty"`
	// Avro reads an Avro container file.
	Avro *options.AvroReader `json:"avro,omitempty"`
	// SQL reads the rows of a query.
	SQL *options.SQLReader `json:"sql,omitempty"`
	// Changes reads a PostgreSQL table once, and from then on its inserts, updates and deletes.
	Changes *options.ChangesReader `json:"changes,omitempty"`
	// List reads items written in the manifest.
	List *options.ListReader `json:"list,omitempty"`
	// Mongo reads a MongoDB collection.
	Mongo *options.MongoReader `json:"mongo,omitempty"`
	// Neo4j reads the rows of a Cypher query.
	Neo4j *options.Neo4jReader `json:"neo4j,omitempty"`
	// Redis scans the keys of Redis or Valkey.
	Redis *options.RedisReader `json:"redis,omitempty"`
	// Kafka reads the messages that have come since the last run.
	Kafka *options.KafkaReader `json:"kafka,omitempty"`
	// AMQP drains a queue over AMQP 0-9-1.
	AMQP *options.QueueReader `json:"amqp,omitempty"`
	// JMS drains a JMS queue over AMQP 1.0.
	JMS *options.QueueReader `json:"jms,omitempty"`
	// HTTP reads the pages of a JSON API.
	HTTP *options.HTTPReader `json:"http,omitempty"`
	// Custom reads from a Go component.
	Custom *options.Custom `json:"custom,omitempty"`
}

// Processor changes, filters or checks each item.
// +kubebuilder:validation:ExactlyOneOf=keep;validate;set;drop;rename;lookup;exec;custom
type Processor struct {
	// Keep counts the items for which it is false as filtered.
	Keep options.Expression `json:"keep,omitempty"`
	// Validate makes an item that breaks the rule a bad record.
	Validate *Rule `json:"validate,omitempty"`
	// Set adds or replaces fields, in order; each sees the ones before it.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=256
	Set []options.NamedExpression `json:"set,omitempty"`
	// Drop removes fields.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	Drop []options.FieldName `json:"drop,omitempty"`
	// Rename renames fields, all at once.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=1000
	Rename []options.Rename `json:"rename,omitempty"`
	// Lookup adds the columns of a query's row.
	Lookup *options.Lookup `json:"lookup,omitempty"`
	// Exec passes each chunk to a program.
	Exec *options.ExecProcessor `json:"exec,omitempty"`
	// Custom passes the item to a Go component.
	Custom *options.Custom `json:"custom,omitempty"`
}

// Writer is a target of a chunk step.
// +kubebuilder:validation:ExactlyOneOf=sql;csv;fixed;text;json;jsonl;xml;xlsx;parquet;avro;log;mongo;neo4j;geode;redis;kafka;amqp;jms;mail;http;custom
type Writer struct {
	// When selects the items that this writer gets. Default all.
	When options.Expression `json:"when,omitempty"`
	// ForEach gives a list of objects to write in each item's place.
	ForEach options.Expression `json:"forEach,omitempty" pin:""`
	// SQL writes to a database.
	SQL *options.SQLWriter `json:"sql,omitempty"`
	// CSV writes a delimited file.
	CSV *options.CSVWriter `json:"csv,omitempty"`
	// JSONL writes a JSON Lines file.
	JSONL *options.JSONLWriter `json:"jsonl,omitempty"`
	// Text writes a line an item.
	Text *options.TextWriter `json:"text,omitempty"`
	// Fixed writes lines whose fields have widths.
	Fixed *options.FixedWriter `json:"fixed,omitempty"`
	// JSON writes an array.
	JSON *options.JSONWriter `json:"json,omitempty"`
	// XML writes an element an item.
	XML *options.XMLWriter `json:"xml,omitempty"`
	// XLSX writes a workbook.
	XLSX *options.XLSXWriter `json:"xlsx,omitempty"`
	// Parquet writes a Parquet file.
	Parquet *options.ParquetWriter `json:"parquet,omitempty"`
	// Avro writes an Avro container file.
	Avro *options.AvroWriter `json:"avro,omitempty"`
	// Log logs each item.
	Log *options.Log `json:"log,omitempty"`
	// Mongo writes to a MongoDB collection.
	Mongo *options.MongoWriter `json:"mongo,omitempty"`
	// Neo4j runs Cypher for each item.
	Neo4j *options.Neo4jWriter `json:"neo4j,omitempty"`
	// Geode writes to a Geode region.
	Geode *options.GeodeWriter `json:"geode,omitempty"`
	// Redis sets keys of Redis or Valkey.
	Redis *options.RedisWriter `json:"redis,omitempty"`
	// Kafka sends messages in the transaction that holds the checkpoint.
	Kafka *options.KafkaWriter `json:"kafka,omitempty"`
	// AMQP publishes over AMQP 0-9-1.
	AMQP *options.AMQPWriter `json:"amqp,omitempty"`
	// JMS sends JMS messages over AMQP 1.0.
	JMS *options.JMSWriter `json:"jms,omitempty"`
	// Mail sends a mail an item.
	Mail *options.MailWriter `json:"mail,omitempty"`
	// HTTP sends a request an item.
	HTTP *options.HTTPWriter `json:"http,omitempty"`
	// Custom writes to a Go component.
	Custom *options.Custom `json:"custom,omitempty"`
}
