package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/internal/ledger"
)

// This lists what holds the rows of the tables $1, with its entries in the publication $2. Partitions are published one by one,
// so that none joins unchecked, and since a publication of their root would not show that one of them is truncated.
const findMembers = `SELECT root.at::int - 1, c.oid, nspname::text, relname::text, relkind = 'r' AND relpersistence = 'p', relreplident = 'f',
  ARRAY(SELECT attname::text FROM pg_catalog.pg_index JOIN pg_catalog.pg_attribute
    ON attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts-1])
    WHERE indrelid = c.oid AND indisvalid AND indimmediate
      AND CASE relreplident WHEN 'i' THEN indisreplident WHEN 'n' THEN false ELSE indisprimary END
    ORDER BY array_position(indkey, attnum)),
  coalesce(pg_relation_filenode(c.oid), 0), coalesce(r.oid, 0),
  r.oid IS NULL OR pubinsert AND pubupdate AND pubdelete AND pubtruncate
    AND to_jsonb(r) ->> 'prqual' IS NULL AND to_jsonb(r) ->> 'prattrs' IS NULL,
  relreplident = 'f' AND current_setting('server_version_num')::int >= 180000 AND EXISTS (SELECT FROM pg_catalog.pg_attribute
    WHERE attrelid = c.oid AND NOT attisdropped AND (attgenerated = 'v' OR attgenerated = 's'
      AND EXISTS (SELECT FROM pg_catalog.pg_publication own WHERE pubname = $2 AND to_jsonb(own) ->> 'pubgencols' <> 's'))),
  a.names, a.types, a.stamps, a.filled, a.generated
FROM unnest($1::oid[]) WITH ORDINALITY root(oid, at)
CROSS JOIN LATERAL (SELECT root.oid UNION SELECT relid::oid FROM pg_partition_tree(root.oid::regclass)) leaf(oid)
JOIN pg_catalog.pg_class c ON c.oid = leaf.oid AND relkind <> 'p' JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
CROSS JOIN LATERAL (SELECT array_agg(attname::text ORDER BY attnum), array_agg(atttypid ORDER BY attnum),
    array_agg(xmin::text ORDER BY attnum), array_agg(atthasmissing ORDER BY attnum), array_agg(attgenerated <> '' ORDER BY attnum)
  FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0) a(names, types, stamps, filled, generated)
LEFT JOIN (pg_catalog.pg_publication_rel r JOIN pg_catalog.pg_publication p ON p.oid = prpubid AND pubname = $2) ON prrelid = c.oid
ORDER BY 1, 2`

// member is a table without partitions, or a partition.
type member struct {
	// Root is the index of its table.
	Root         int
	OID          uint32
	Schema, Name string
	// Logged is false for views, foreign tables and unlogged ones. Full says that the log has the whole of each old row.
	Logged, Full bool
	Key          []string
	File         uint32
	// Entry is zero unless it is published, and Whole says that the publication leaves nothing out.
	Entry uint32
	Whole bool
	// Unpublishable says that it is Full and has a generated column which the log leaves out. From version 18, it cannot be updated then.
	Unpublishable bool
	// These describe each column that it has ever had. A dropped one has the type zero.
	Names  []string
	Types  []uint32
	Stamps []string
	// Filled says that the column was added with a value for the rows that were there.
	Filled    []bool
	Generated []bool

	// labels are those of enums, by the type of a column.
	labels map[uint32][]label
}

func (m *member) name() sqldriver.TableName {
	return sqldriver.TableName{Schema: m.Schema, Name: m.Name}
}

func (d *driver) members(ctx context.Context, publication string, tables ...sqldriver.Table) ([]member, error) {
	members, err := ask[member](ctx, d, findMembers, mapping.Each(tables, func(t sqldriver.Table) uint32 { return t.(*table).OID }), publication)
	if err != nil {
		return nil, err
	}
	return members, d.addLabels(ctx, members)
}

func (d *driver) RowKey(ctx context.Context, of sqldriver.Table) ([]string, error) {
	members, err := d.members(ctx, "", of)
	if len(members) > 0 {
		return members[0].Key, nil
	}
	if keys := of.Keys(); len(keys) > 0 && keys[0].Primary { // It has no partitions yet.
		return keys[0].Columns, err
	}
	return nil, err
}

// unfit says why publishing the member would fail, or would make the source's updates and deletes fail.
func (m *member) unfit() error {
	switch {
	case !m.Logged:
		return fmt.Errorf("%s is a view, or a foreign or unlogged table, so its changes are not in the log", m.name())
	case slices.ContainsFunc(m.Key, func(name string) bool { return m.Generated[slices.Index(m.Names, name)] }):
		return fmt.Errorf("the key of %s has a generated column, which the log leaves out; "+
			"choose another with ALTER TABLE %s REPLICA IDENTITY USING INDEX", m.name(), m.name().Quoted())
	case m.Unpublishable:
		return fmt.Errorf("%s has REPLICA IDENTITY FULL and a generated column that the log leaves out, so following it would make its updates "+
			"and deletes fail; give it a primary key with REPLICA IDENTITY DEFAULT, or have the column stored and published", m.name())
	case len(m.Key) == 0 && !m.Full:
		return fmt.Errorf("the log cannot name the rows of %s, so following it would make its updates and deletes fail; "+
			"give it a primary key that is not deferrable, with REPLICA IDENTITY DEFAULT, or run: ALTER TABLE %s REPLICA IDENTITY FULL",
			m.name(), m.name().Quoted())
	}
	return nil
}

// check fails unless the log tells all about the member's rows, by its table's key.
func (m *member) check(of sqldriver.Followed, mirrors bool) error {
	switch {
	case !mirrors && m.Logged && len(m.Key) == 0:
		return fmt.Errorf("the log cannot name the rows of %s; give it a primary key that is not deferrable, and a replica identity", m.name())
	case m.unfit() != nil:
		return m.unfit()
	case !slices.Equal(m.Key, of.Key):
		return fmt.Errorf("the log knows the rows of %s by %q, and others of %s by %q; give all partitions the same key and replica identity",
			m.name(), m.Key, of.Name(), of.Key)
	case !m.Whole:
		return fmt.Errorf("the publication leaves out some operations, rows or columns of %s; drop it, so that it is made again", m.name())
	}
	return nil
}

// fits reports whether the member has the columns with which its table was described.
func (m *member) fits(of *table) bool {
	present := slices.DeleteFunc(slices.Clone(m.Types), func(oid uint32) bool { return oid == 0 })
	return len(present) == len(of.columns) && !slices.ContainsFunc(of.columns, func(column columnEntry) bool {
		at := slices.Index(m.Names, column.Name)
		return at < 0 || m.Types[at] != column.OID
	})
}

// logs reports whether a row of the log has the member's columns, except perhaps for the last that were added.
func (m *member) logs(names []string) bool {
	for at, name := range m.Names {
		switch {
		case len(names) == 0 || m.Types[at] == 0:
		case names[0] == name:
			names = names[1:]
		case !m.Generated[at]:
			return false
		}
	}
	return len(names) == 0
}

func digest[T any](values []T) string { return ledger.Digest(fmt.Sprintf("%#v", values))[:12] }

// mark describes the member as it is now.
func (m *member) mark(pass sqldriver.Operation, after []string) *sqldriver.Member {
	key := mapping.Each(m.Key, func(name string) string { return fmt.Sprint(slices.Index(m.Names, name), " ", name) })
	return &sqldriver.Member{
		Pass: pass, After: after, Identity: digest(append(key, fmt.Sprint(m.Entry))),
		Columns: len(m.Names), Shape: m.shape(len(m.Names)), Stamp: digest(m.Stamps), File: m.File,
		KeyStamp: digest(mapping.Each(m.Key, func(name string) string { return m.Stamps[slices.Index(m.Names, name)] })),
		Labels:   m.labelDigest(len(m.Names), everyLabel, false), KeyLabels: m.labelDigest(len(m.Names), everyLabel, true), LastLabel: m.lastLabel(),
	}
}

func (m *member) shape(columns int) string {
	return digest([]string{strings.Join(m.Names[:columns], "\x00"), fmt.Sprint(m.Types[:columns], m.Generated[:columns])})
}

// altered reports whether the member's rows may have other values than they had, though the log says nothing of it.
func (m *member) altered(was *sqldriver.Member, mirrors bool) bool {
	if len(m.Names) < was.Columns || m.shape(was.Columns) != was.Shape || m.labelDigest(was.Columns, was.LastLabel, false) != was.Labels {
		return true
	}
	// A new column may have the name of a dropped one, whose values are still in the log, or in a mirror.
	added, stale := m.Filled[was.Columns:], slices.Contains(m.Types[was.Columns:], 0) || mirrors && slices.Contains(m.Types, 0)
	return slices.Contains(added, true) || len(added) > 0 && stale || m.File != was.File && digest(m.Stamps) != was.Stamp
}
