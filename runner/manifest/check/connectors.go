package check

import (
	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/csv"
	"github.com/tranche-dev/tranche/runner/connector/list"
	"github.com/tranche-dev/tranche/runner/connector/sql"
)

// reader checks what is particular to a reader, and returns the shape of its items.
func (c *checker) reader(field string, reader *v1alpha1.Reader) shape {
	switch {
	case reader.CSV != nil:
		c.blame(field+".csv", csv.CheckReader(*reader.CSV))
		return declared(reader.CSV.Fields)
	case reader.List != nil:
		if schema, err := list.Schema(*reader.List); c.blame(field+".list", err) {
			return shape{schema: schema, open: len(reader.List.Items) == 0}
		}
	}
	return unknownShape()
}

// declared is the shape of items whose fields may be left for the input to name.
func declared(fields []options.Field) shape {
	schema, err := connector.Schema(fields)
	if err != nil || len(fields) == 0 {
		return unknownShape()
	}
	return shape{schema: schema}
}

// writer checks what is particular to a writer.
func (c *checker) writer(field string, writer *v1alpha1.Writer, item shape) {
	switch {
	case writer.SQL != nil:
		c.blame(field+".sql", sql.CheckWriter(*writer.SQL))
		c.fieldNames(field+".sql.fields", writer.SQL.Fields, item)
	case writer.CSV != nil:
		c.blame(field+".csv", csv.CheckWriter(*writer.CSV))
		c.fieldNames(field+".csv.fields", writer.CSV.Fields, item)
	case writer.JSONL != nil:
		c.fieldNames(field+".jsonl.fields", writer.JSONL.Fields, item)
	}
}
