package postgres

import "context"

// isOrderless looks at a table and its partitions for anything through which a row could depend on
// an earlier one, other than an index: that makes one transaction wait for the other. Functions that
// are built in have no entry in pg_depend. The server must also have half its connections free.
const isOrderless = `WITH tree AS (SELECT $1::oid AS oid UNION SELECT relid::oid FROM pg_partition_tree($1::oid::regclass)),
  family AS (SELECT oid FROM tree UNION SELECT relid::oid FROM pg_partition_ancestors($1::oid::regclass)),
  domains AS (SELECT EXISTS (SELECT FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid
    LEFT JOIN pg_catalog.pg_type e ON e.oid = t.typelem
    WHERE attrelid IN (SELECT oid FROM tree) AND (t.typtype IN ('d', 'c') OR e.typtype IN ('d', 'c'))) AS used)
SELECT NOT EXISTS (SELECT FROM pg_catalog.pg_class WHERE oid IN (SELECT oid FROM tree)
    AND (relkind NOT IN ('r', 'p') OR relpersistence <> 'p' OR relhasrules OR row_security_active(oid)))
  AND NOT EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid IN (SELECT oid FROM tree) AND NOT tgisinternal)
  AND NOT EXISTS (SELECT FROM pg_catalog.pg_attribute WHERE attrelid IN (SELECT oid FROM tree) AND attidentity <> '')
  AND NOT EXISTS (SELECT FROM pg_catalog.pg_attrdef JOIN pg_catalog.pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
    WHERE adrelid IN (SELECT oid FROM tree) AND attgenerated = '' AND pg_get_expr(adbin, adrelid) ~ '[\w"]\('
      AND pg_get_expr(adbin, adrelid) NOT IN ('now()', 'gen_random_uuid()'))
  AND NOT EXISTS (SELECT FROM pg_catalog.pg_constraint k, domains WHERE (conrelid IN (SELECT oid FROM tree) OR contypid <> 0 AND used)
    AND (confrelid IN (SELECT oid FROM family) OR EXISTS (SELECT FROM pg_catalog.pg_depend
      WHERE classid = 'pg_catalog.pg_constraint'::regclass AND objid = k.oid AND refclassid = 'pg_catalog.pg_proc'::regclass)))
  AND NOT EXISTS (SELECT FROM pg_catalog.pg_type, domains WHERE used AND typtype = 'd' AND typdefault ~ '[\w"]\('
    AND typnamespace <> 'information_schema'::regnamespace)
  AND current_setting('transaction_isolation') = 'read committed'
  AND (SELECT rolconnlimit < 0 FROM pg_catalog.pg_roles WHERE rolname = session_user)
  AND (SELECT datconnlimit < 0 FROM pg_catalog.pg_database WHERE datname = current_database())
  AND (SELECT 2 * sum(numbackends) FROM pg_catalog.pg_stat_database) < current_setting('max_connections')::int`

// Orderless implements [sqldriver.Orderless].
func (t *table) Orderless(ctx context.Context) (bool, error) {
	found, err := ask[struct{ Orderless bool }](ctx, t.driver, isOrderless, t.OID)
	return err == nil && found[0].Orderless, err
}
