package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner/record"
)

// COPY refuses views and row-level security, and would bypass rules.
const findTable = `SELECT c.oid, nspname, relname, relname::text = $2 AND $1 IN ('', nspname::text) AS exact,
  relkind <> 'v' AND NOT relhasrules AND NOT row_security_active(c.oid) AS copyable,
  relkind = 'r' AND NOT relhasrules AND NOT EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal) AS plain,
  relpersistence = 'u' AS unlogged, relkind = 'p' AS partitioned, row_security_active(c.oid) AS filtered
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'f') AND lower(relname::text COLLATE "default") = lower($2::text)
  AND CASE $1::text WHEN '' THEN pg_table_is_visible(c.oid) ELSE lower(nspname::text COLLATE "default") = lower($1) END
ORDER BY exact DESC`

// The recursion follows domains down to their base type.
const findColumns = `WITH RECURSIVE typed AS (
  SELECT attnum, atttypid AS type, atttypmod AS modifier
  FROM pg_catalog.pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
  UNION ALL
  SELECT attnum, typbasetype, greatest(modifier, typtypmod) FROM typed JOIN pg_catalog.pg_type t ON t.oid = type WHERE typtype = 'd'
)
SELECT attname, format_type(atttypid, atttypmod), format_type(type, -1), atttypid, type, modifier, t.typcategory::text, attgenerated <> '',
  attnotnull, atthasdef OR attidentity <> '' OR (SELECT typdefault IS NOT NULL FROM pg_catalog.pg_type WHERE oid = atttypid),
  t.typelem, CASE t.typtype WHEN 'e' THEN EXISTS (SELECT FROM pg_catalog.pg_enum WHERE enumtypid = type AND enumlabel = '')
    ELSE t.typname IN ('bytea', 'char', 'varbit', 'xml', 'tsvector', 'tsquery', 'hstore', 'ltree', 'json', 'jsonb') END,
  scale(0::money::numeric), attidentity <> '' OR EXISTS (SELECT FROM pg_catalog.pg_attrdef
    WHERE adrelid = $1 AND adnum = attnum AND pg_get_expr(adbin, adrelid) LIKE 'nextval(%'),
  coalesce((SELECT pg_get_expr(adbin, adrelid) FROM pg_catalog.pg_attrdef WHERE adrelid = $1 AND adnum = attnum AND attgenerated <> ''), '')
FROM typed JOIN pg_catalog.pg_type t ON t.oid = type AND typtype <> 'd' JOIN pg_catalog.pg_attribute a USING (attnum)
WHERE attrelid = $1 ORDER BY attnum`

// An index that is partial, or on an expression, makes no columns unique.
const findKeys = `SELECT ARRAY(SELECT attname::text FROM pg_catalog.pg_attribute
  WHERE attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts-1]) ORDER BY array_position(indkey, attnum)),
  indisprimary, NOT indimmediate
FROM pg_catalog.pg_index WHERE indrelid = $1 AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
ORDER BY indisprimary DESC, indexrelid`

// Values of pg_type.typcategory.
const (
	categoryArray  = "A"
	categoryEnum   = "E"
	categoryString = "S"
)

type tableEntry struct {
	OID          uint32
	Schema, Name string
	Exact        bool
	Copyable     bool
	// Plain means that no trigger or rule can fill in a column.
	Plain bool
	// Unlogged tables are emptied when the server crashes.
	Unlogged    bool
	Partitioned bool
	// Filtered tables may hide rows from this user.
	Filtered bool
}

type columnEntry struct {
	Name, Declared string
	// Unbounded is the base type without a length, to which a cast cuts nothing.
	Unbounded                     string
	OID, Base                     uint32
	Modifier                      int32
	Category                      string
	Generated, NotNull, Defaulted bool
	// Element is the type of an array's elements.
	Element    uint32
	HoldsEmpty bool
	// MoneyScale depends on the server's locale.
	MoneyScale int
	Counter    bool
	// Expression is that of a generated column.
	Expression string
}

type table struct {
	tableEntry
	driver  *driver
	columns []columnEntry
	keys    []sqldriver.Key
}

func (d *driver) Table(ctx context.Context, name sqldriver.TableName) (sqldriver.Table, error) {
	// Behind a pooler, only a transaction keeps describing and executing on one server.
	tx, err := d.begin(ctx, sqldriver.Mode{})
	if err != nil {
		return nil, err
	}
	defer tx.Close(ctx)
	found, err := tx.resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	columns, err := collect[columnEntry](ctx, tx, findColumns, found.OID)
	if err != nil {
		return nil, err
	}
	keys, err := collect[sqldriver.Key](ctx, tx, findKeys, found.OID)
	if err != nil {
		return nil, err
	}
	return &table{found, d, columns, keys}, nil
}

func (tx *transaction) resolve(ctx context.Context, name sqldriver.TableName) (tableEntry, error) {
	found, err := collect[tableEntry](ctx, tx, findTable, name.Schema, name.Name)
	switch {
	case err != nil:
		return tableEntry{}, err
	case len(found) == 0:
		return tableEntry{}, &sqldriver.NoTableError{Name: name}
	case len(found) > 1 && !found[0].Exact:
		return tableEntry{}, fmt.Errorf("table %s could be %s or %s; spell it exactly", name, found[0].name(), found[1].name())
	}
	return found[0], nil
}

func (e tableEntry) name() sqldriver.TableName {
	return sqldriver.TableName{Schema: e.Schema, Name: e.Name}
}

func (t *table) Name() sqldriver.TableName { return t.name() }
func (t *table) Keys() []sqldriver.Key     { return t.keys }

func collect[T any](ctx context.Context, tx *transaction, query string, args ...any) ([]T, error) {
	rows, _ := tx.conn.Query(ctx, query, args...) // CollectRows returns its error.
	all, err := pgx.CollectRows(rows, pgx.RowToStructByPos[T])
	return all, tx.Classify(err)
}

func (t *table) Columns() []sqldriver.Column {
	columns := make([]sqldriver.Column, len(t.columns))
	for i, entry := range t.columns {
		columns[i] = entry.column()
		columns[i].Required = entry.NotNull && !entry.Defaulted && t.Plain
		columns[i].Defaulted = entry.Defaulted || !t.Copyable // A view has the defaults of its table.
	}
	return columns
}

// Argument gives text, for which the server takes the column's type.
func (t *table) Argument(binding sqldriver.Binding) func(record.Value) (record.Value, error) {
	f := newField(binding, t.columns[binding.Position])
	return func(value record.Value) (record.Value, error) {
		value, err := f.convert(value)
		if err != nil || value.IsNull() {
			return value, err
		}
		text, err := f.text(nil, value)
		return record.StringValue(string(text)), err
	}
}

const (
	moneyOID = 790
	// microseconds is the scale of a time that declares none.
	microseconds = 6
)

func (c columnEntry) column() sqldriver.Column {
	column := sqldriver.Column{
		Name: c.Name, Declared: c.Declared, Type: record.Dynamic,
		Textual: c.Category == categoryString, HoldsEmpty: c.HoldsEmpty, UUID: c.Base == pgtype.UUIDOID, Generated: c.Generated,
		NotNull: c.NotNull, Unordered: c.Category == categoryArray,
	}
	if known, ok := c.codec(); ok {
		column.Type, column.Bits = known.kind, known.bits
	}
	// The modifier of a text or a number is offset by the size of a length word.
	modifier := int(c.Modifier) - 4
	switch c.Base {
	case pgtype.NameOID:
		column.Length = 63
	case pgtype.QCharOID:
		column.Type, column.Length = record.String, 1 // The server would keep the first byte.
	case pgtype.VarcharOID, pgtype.BPCharOID:
		column.Length, column.Padded = max(modifier, 0), c.Base == pgtype.BPCharOID
	case pgtype.NumericOID:
		if modifier >= 0 { // The scale is an 11-bit signed number below the precision.
			column.Precision, column.Scale, column.Scaled = modifier>>16, (modifier&0x7ff^0x400)-0x400, true
		}
	case pgtype.TimestampOID, pgtype.TimestamptzOID, pgtype.TimeOID, pgtype.TimetzOID, pgtype.IntervalOID:
		column.Scale, column.Scaled = min(int(c.Modifier&0xffff), microseconds), true
	case moneyOID:
		column.Scale, column.Scaled = c.MoneyScale, true
	}
	column.Counter, column.Origin = c.Counter && column.Type == record.Int, c.origin(column)
	return column
}

func (c columnEntry) codec() (codec, bool) {
	if c.Category == categoryEnum {
		return codecs[pgtype.TextOID], true
	}
	known, ok := codecs[c.Base]
	return known, ok
}

// The family is the table $1 with its partitions and the tables that inherit from it, at any depth.
const showsItsRows = `WITH RECURSIVE family(oid) AS (
  SELECT $1::oid UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN family ON inhparent = family.oid
) SELECT has_any_column_privilege($1::oid, 'SELECT') AND bool_and(
  relkind IN ('r', 'p') AND NOT relhasrules AND NOT relrowsecurity
  AND NOT EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal))
FROM family JOIN pg_catalog.pg_class c USING (oid)`

func (d *driver) Empty(ctx context.Context, name sqldriver.TableName) (bool, error) {
	tx, err := d.begin(ctx, sqldriver.Mode{})
	if err != nil {
		return false, err
	}
	defer tx.Close(ctx)
	table, err := tx.resolve(ctx, name)
	if sqldriver.IsNoTable(err) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	shows, err := collect[struct{ Yes bool }](ctx, tx, showsItsRows, table.OID)
	if err != nil || !shows[0].Yes {
		return false, err
	}
	rows, err := tx.query(ctx, "SELECT 1 FROM "+table.name().Quoted()+" LIMIT 1")
	if hasCode(err, insufficientPrivilege) {
		return false, nil
	}
	return err == nil && len(rows) == 0, err
}
