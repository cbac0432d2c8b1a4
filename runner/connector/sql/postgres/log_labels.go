package postgres

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/jackc/pglogrepl"
)

// Renaming an enum's label changes what rows read as, and leaves nothing in the log.

const keyRelabeled = "has had the labels of an enum in its key altered"

// firstUserOID is the least that is not built in.
const firstUserOID = 16384

// This lists the labels that values of the types $1 can hold: through domains, arrays, composite types and ranges.
const findLabels = `WITH RECURSIVE used(root, oid, plain) AS (
  SELECT oid, oid, true FROM unnest($1::oid[]) given(oid)
  UNION SELECT root, part.oid, plain AND typtype = 'd' FROM used JOIN pg_catalog.pg_type t USING (oid)
  CROSS JOIN LATERAL (SELECT typbasetype UNION ALL SELECT typelem
    UNION ALL SELECT atttypid FROM pg_catalog.pg_attribute WHERE attrelid = typrelid AND attnum > 0
    UNION ALL SELECT rngsubtype FROM pg_catalog.pg_range r WHERE rngtypid = t.oid OR to_jsonb(r) ->> 'rngmultitypid' = t.oid::text) part(oid)
) SELECT root, plain, e.oid, enumlabel::text FROM used JOIN pg_catalog.pg_enum e ON enumtypid = used.oid ORDER BY 1, 3`

type label struct {
	// Type is a column's, and Plain says that the label is the whole of its value.
	Type  uint32
	Plain bool
	OID   uint32
	Text  string
}

// addLabels gives each member the labels of its columns' types.
func (d *driver) addLabels(ctx context.Context, members []member) error {
	var types []uint32
	for _, m := range members {
		types = append(types, m.Types...)
	}
	if types = slices.DeleteFunc(types, func(oid uint32) bool { return oid < firstUserOID }); len(types) == 0 {
		return nil
	}
	all, err := ask[label](ctx, d, findLabels, slices.Compact(slices.Sorted(slices.Values(types))))
	byType := map[uint32][]label{}
	for _, l := range all {
		byType[l.Type] = append(byType[l.Type], l)
	}
	for i := range members {
		members[i].labels = byType
	}
	return err
}

func (m *member) lastLabel() (last uint32) {
	for _, oid := range m.Types {
		if labels := m.labels[oid]; len(labels) > 0 {
			last = max(last, labels[len(labels)-1].OID)
		}
	}
	return last
}

// labelDigest covers the first columns, or those of them in the key. It leaves out the plain labels that were added after
// the last, as adding one changes no row. Should such a one have been renamed too, the log shows that.
func (m *member) labelDigest(columns int, last uint32, onlyKey bool) string {
	var texts []string
	for at, oid := range m.Types[:min(columns, len(m.Types))] {
		for _, l := range m.labels[oid] {
			if (l.OID <= last || !l.Plain) && (!onlyKey || slices.Contains(m.Key, m.Names[at])) {
				texts = append(texts, fmt.Sprint(l.OID, " ", l.Text))
			}
		}
	}
	if texts == nil {
		return ""
	}
	return digest(texts)
}

const everyLabel = math.MaxUint32

// plainLabels returns the values that a type has now, if it is an enum.
func (m *member) plainLabels(oid uint32) (texts map[string]bool) {
	for _, l := range m.labels[oid] {
		if !l.Plain {
			return nil
		} else if texts == nil {
			texts = map[string]bool{}
		}
		texts[l.Text] = true
	}
	return texts
}

// staleLabels reports whether a row of the log has a label that has since been renamed, and whether that is in its key.
func (l *layout) staleLabels(row *pglogrepl.TupleData) (stale, inKey bool) {
	for _, field := range l.fields {
		if row == nil || field.labels == nil || field.at < 0 {
			continue
		}
		if value := row.Columns[field.at]; value.DataType == pglogrepl.TupleDataTypeText && !field.labels[string(value.Data)] {
			stale, inKey = true, inKey || field.key
		}
	}
	return stale, inKey
}
