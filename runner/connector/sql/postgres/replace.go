package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner/record"
)

// A DELETE reaches a table's descendants, and the tables behind a view. A foreign key among tables that lose all their
// rows does no harm, but a view or a policy may leave some. Of a foreign table's keys we know nothing.
const findDependent = `WITH RECURSIVE below(above, oid, whole) AS NOT MATERIALIZED (
  SELECT inhparent, inhrelid, true FROM pg_catalog.pg_inherits
  UNION ALL
  SELECT ev_class, refobjid, false FROM pg_catalog.pg_rewrite r
  JOIN pg_catalog.pg_class v ON v.oid = ev_class AND relkind = 'v'
  JOIN pg_catalog.pg_depend ON classid = 'pg_catalog.pg_rewrite'::regclass AND objid = r.oid
    AND refclassid = 'pg_catalog.pg_class'::regclass
), reached(oid, whole) AS (
  SELECT $1::oid, $1::oid = ANY ($2::oid[]) AND NOT row_security_active($1::oid)
  UNION
  SELECT below.oid, reached.whole AND below.whole FROM reached JOIN below ON above = reached.oid
)
SELECT conrelid::regclass::text, false FROM reached JOIN pg_catalog.pg_constraint ON confrelid = reached.oid
WHERE confdeltype IN ('c', 'n', 'd') AND conrelid NOT IN (SELECT oid FROM reached WHERE whole)
  AND (coalesce(pg_partition_root(conrelid)::oid, conrelid) <> ALL ($2::oid[]) OR row_security_active(conrelid))
UNION ALL
SELECT ftrelid::regclass::text, true FROM reached JOIN pg_catalog.pg_foreign_table ON ftrelid = reached.oid`

func (t *table) CheckReplace(ctx context.Context, session sqldriver.Session, emptied []sqldriver.Table) error {
	oids := mapping.Each(emptied, func(other sqldriver.Table) record.Value { return record.IntValue(int64(other.(*table).OID)) })
	rows, err := sqldriver.Rows(ctx, session, findDependent, record.StringValue(fmt.Sprint(t.OID)), record.ListValue(oids))
	switch {
	case err != nil || len(rows) == 0:
		return err
	case rows[0][1].Bool():
		return fmt.Errorf("%s is a foreign table, so what deleting its rows would change is not known; connect to its own server", rows[0][0])
	}
	return &sqldriver.CascadeError{Target: t.name(), Dependent: rows[0][0].Text()}
}

func (t *table) Replacement(_ sqldriver.TableName, bindings []sqldriver.Binding, _ sqldriver.Slice) sqldriver.Replacement {
	return sqldriver.Replacement{
		Lock:       "LOCK TABLE " + t.name().Quoted() + " IN SHARE ROW EXCLUSIVE MODE",
		Overriding: "OVERRIDING SYSTEM VALUE", OnConflict: sqldriver.OnConflict(bindings),
	}
}

// Together relies on foreign keys being checked at the end of a statement.
func (*driver) Together(ctx context.Context, session sqldriver.Session, _ []sqldriver.Table, deletes, inserts []string) error {
	asOne := func(statements []string) string {
		if len(statements) < 2 {
			return strings.Join(statements, "")
		}
		parts := make([]string, len(statements))
		for i, statement := range statements {
			parts[i] = fmt.Sprintf("tranche_%d AS (%s)", i, statement)
		}
		return "WITH " + strings.Join(parts, ", ") + " SELECT"
	}
	return sqldriver.ExecAll(ctx, session, asOne(deletes), asOne(inserts))
}

// A column's sequence is the one that it owns, or that its default names.
const findSequences = `SELECT seqrelid::regclass::text, current_user::text
FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_sequence ON seqincrement > 0 AND seqrelid IN (
  SELECT pg_get_serial_sequence(attrelid::regclass::text, attname)::regclass UNION
  SELECT refobjid FROM pg_catalog.pg_attrdef d JOIN pg_catalog.pg_depend ON classid = 'pg_catalog.pg_attrdef'::regclass AND objid = d.oid
  WHERE adrelid = attrelid AND adnum = attnum)
WHERE attrelid = $1 AND attname = $2`

func (t *table) AdvanceCounters(ctx context.Context, session sqldriver.Session) error {
	for _, column := range t.Columns() {
		if !column.Counter {
			continue
		}
		found, err := collect[struct{ Sequence, User string }](ctx, session.(*transaction), findSequences, t.OID, column.Name)
		if err != nil {
			return err
		} else if len(found) == 0 {
			continue
		}
		sequence, highest := found[0].Sequence, "max("+sqldriver.Quote(column.Name)+")"
		_, err = session.Exec(ctx, "SELECT setval($1::regclass, "+highest+") FROM "+t.name().Quoted()+
			" HAVING "+highest+" >= (SELECT last_value FROM "+sequence+")", []record.Value{record.StringValue(sequence)}, nil)
		if hasCode(err, insufficientPrivilege) {
			return fmt.Errorf("%w; have an administrator run: GRANT SELECT, UPDATE ON SEQUENCE %s TO %s",
				err, sequence, sqldriver.Quote(found[0].User))
		} else if err != nil {
			return err
		}
	}
	return nil
}

// This writes the statements that take back what default privileges gave on the new table $1, except the right to read
// it from those who may read the target $2, such as the role that makes backups. Row-level security without a policy
// hides every row from all but the owner.
const restrictStaging = `SELECT format('REVOKE %s ON %s FROM %s', privilege_type, c.oid::regclass,
  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
FROM pg_catalog.pg_class c, aclexplode(relacl) WHERE c.oid = $1::regclass AND grantee <> relowner AND NOT (privilege_type = 'SELECT'
  AND has_table_privilege(CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END, $2::regclass, 'SELECT'))
UNION ALL
SELECT format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', $1::regclass)
FROM pg_catalog.pg_class WHERE oid = $2::regclass AND (relrowsecurity OR relkind = 'v')
  AND NOT (SELECT relrowsecurity FROM pg_catalog.pg_class WHERE oid = $1::regclass)`

func (t *table) CreateStaging(ctx context.Context, name sqldriver.TableName) error {
	return t.conceal(ctx, name, "CREATE TABLE "+name.Quoted()+" (LIKE "+t.name().Quoted()+" INCLUDING ALL)")
}

// Conceal takes a lock, as the server fails one of two changes to a table's rights that meet.
func (t *table) Conceal(ctx context.Context, name sqldriver.TableName) error {
	return t.conceal(ctx, name, "LOCK TABLE "+name.Quoted()+" IN SHARE UPDATE EXCLUSIVE MODE")
}

func (t *table) conceal(ctx context.Context, name sqldriver.TableName, first string) error {
	tx, err := t.driver.begin(ctx, sqldriver.Mode{})
	if err != nil {
		return err
	}
	defer tx.Close(ctx)
	if err := tx.script(ctx, first); err != nil {
		return err
	}
	statements, err := tx.query(ctx, restrictStaging, params(name.Quoted(), t.name().Quoted())...)
	if err != nil {
		return err
	}
	publications, err := tx.query(ctx, findPublication, []byte(name.Quoted()))
	if err != nil {
		return err
	}
	if len(publications) > 0 { // No publication takes in an unlogged table.
		statements = append(statements, params("ALTER TABLE "+name.Quoted()+" SET UNLOGGED"))
	}
	for _, statement := range statements {
		if err := tx.script(ctx, string(statement[0])); err != nil {
			return err
		}
	}
	return tx.Commit(ctx, nil)
}
