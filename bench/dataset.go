package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/testenv/trades"
)

// kind is what each program calls a type.
type kind struct{ tranche, postgres, mariaDB, duckDB string }

var (
	bigint    = kind{"int", "bigint", "bigint", "BIGINT"}
	integer   = kind{"int", "integer", "integer", "INTEGER"}
	money     = kind{"decimal", "numeric(12,2)", "decimal(12,2)", "DECIMAL(12,2)"}
	float     = kind{"float", "double precision", "double", "DOUBLE"}
	boolean   = kind{"bool", "boolean", "enum('false', 'true')", "BOOLEAN"} // Sling and LOAD DATA make 0 of both in MariaDB's own.
	date      = kind{"date", "date", "date", "DATE"}
	timestamp = kind{"timestamp", "timestamp", "datetime", "TIMESTAMP"}
	word      = kind{"string", "text", "varchar(100)", "VARCHAR"}
	prose     = kind{"string", "text", "text", "VARCHAR"}
)

type column struct {
	name string
	kind kind
	// sparse is set if some of its cells are empty, which means null.
	sparse bool
}

// columns begin with the key.
type columns []column

// list gives a text for each column, parted by commas.
func (cs columns) list(text func(column) string) string {
	texts := make([]string, len(cs))
	for i, c := range cs {
		texts[i] = text(c)
	}
	return strings.Join(texts, ", ")
}

func (cs columns) names() string { return cs.list(func(c column) string { return c.name }) }

// readCSV declares the columns to DuckDB, which spares it the guessing and keeps decimals exact.
func (cs columns) readCSV(file string) string {
	return `read_csv('` + file + `', header = true, auto_detect = false, quote = '"', escape = '"', allow_quoted_nulls = false, columns = {` +
		cs.list(func(c column) string { return c.name + ": '" + c.kind.duckDB + "'" }) + `})`
}

// dataSet is a CSV file, and all that the works need to know of it.
type dataSet struct {
	// name is also that of its table.
	name, file string
	// label is what titles call it.
	label   string
	rows    int
	write   func(path string, rows int) error
	lineEnd string
	columns columns
	// positive names a column whose values are all above zero.
	positive  string
	transform transformation
}

// transformation keeps nine rows in ten, changes the case of a column, and adds others.
type transformation struct {
	// processors are Tranche's, and selection and condition DuckDB's.
	processors, selection, condition string
	added                            columns
}

const tradesFile = "trades.csv"

var tradeColumns = columns{
	{name: "id", kind: bigint},
	{name: "account", kind: integer},
	{name: "symbol", kind: word},
	{name: "name", kind: word},
	{name: "side", kind: word},
	{name: "price", kind: money},
	{name: "quantity", kind: integer},
	{name: "traded_on", kind: date},
}

// trades are narrow rows in the order of their key.
func (l *lab) trades() dataSet {
	return dataSet{
		name: "trades", label: "trades", file: tradesFile, rows: l.rows, lineEnd: "\n", columns: tradeColumns, positive: "quantity",
		write: func(path string, rows int) error { return trades.Write(path, rows, nil) },
		transform: transformation{
			processors: `[{keep: item.quantity > 500},
        {set: [{name: symbol, expr: item.symbol.upper()}, {name: amount, expr: item.price * item.quantity}]}]`,
			selection: "* REPLACE (upper(symbol) AS symbol), price * quantity AS amount", condition: "quantity > 500",
			added: columns{{name: "amount", kind: money}},
		},
	}
}

func (l *lab) dataSets() []dataSet { return []dataSet{l.trades(), l.tickets()} }

func (d dataSet) tenfold() dataSet {
	d.file, d.label, d.rows = "tenfold-"+d.file, "ten times the "+d.label, 10*d.rows
	return d
}

// share is for races that would take minutes over the whole.
func (d dataSet) share(percent int) dataSet {
	d.file, d.label, d.rows = fmt.Sprint(percent, "-", d.file), fmt.Sprint(percent, "% of the ", d.label), max(1, d.rows*percent/100)
	return d
}

func (d dataSet) key() string { return d.columns[0].name }

// reader is Tranche's, in YAML.
func (d dataSet) reader() string {
	fields := d.columns.list(func(c column) string {
		return fmt.Sprintf("{name: %s, type: %s, required: %t}", c.name, c.kind.tranche, c.name == d.key())
	})
	var nulls string
	if slices.ContainsFunc(d.columns, func(c column) bool { return c.sparse }) {
		nulls = `, nullValues: [""]`
	}
	return "csv: {path: " + d.file + ", fields: [" + fields + "]" + nulls + "}"
}

// createTable returns the statements that make the table anew, with a database's names for the types.
func (d dataSet) createTable(typeOf func(kind) string) []string {
	typed := d.columns.list(func(c column) string { return c.name + " " + typeOf(c.kind) })
	return []string{"DROP TABLE IF EXISTS " + d.name, "CREATE TABLE " + d.name + " (" + typed + ", PRIMARY KEY (" + d.key() + "))"}
}

// counted fails unless a digest begins with the number of rows.
func (d dataSet) counted(digest string, err error) (string, error) {
	var rows int
	if _, _ = fmt.Sscanf(digest, "%d", &rows); err == nil && rows != d.rows {
		err = fmt.Errorf("the output has %d rows of %d", rows, d.rows)
	}
	return digest, err
}
