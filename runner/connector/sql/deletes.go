package sql

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/connect/mapping"
	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// deletions says of each item whether it deletes its row. It is nil without deleteWhen.
func (w *tableWriter) deletions(ctx context.Context, items []record.Record) ([]bool, error) {
	if w.deleteWhen == nil {
		return nil, nil
	}
	deleted := make([]bool, len(items))
	for i, item := range items {
		var err error
		if deleted[i], err = w.deleteWhen(ctx, item); runner.IsBadItem(err) {
			return nil, runner.BadItemAt(i, err)
		} else if err != nil {
			return nil, err
		}
	}
	return deleted, nil
}

// rowsAreIndependent reports whether no constraint ties a row of the table to one with other keys.
func rowsAreIndependent(ctx context.Context, table sqldriver.Table) (bool, error) {
	parents, err := table.References(ctx)
	return len(table.Keys()) == 1 && !slices.ContainsFunc(parents, sameAs(table.Name())), err
}

// sameAs ignores case, which only SQLite's names keep as they were typed.
func sameAs(name sqldriver.TableName) func(sqldriver.TableName) bool {
	return func(other sqldriver.TableName) bool { return strings.EqualFold(name.Quoted(), other.Quoted()) }
}

// load writes items with the effect of their order. Each round trip takes the
// deletions and then the other items, as far as that changes the order of no two for one row.
func (b *boundTable) load(ctx context.Context, session sqldriver.Session, items []record.Record, deleted []bool) error {
	if !slices.Contains(deleted, true) {
		return b.loader.Load(ctx, session, items)
	}
	keys := make([]string, len(items))
	if b.DeletesFirst {
		keys = sqldriver.KeyTexts(b.bindings, items)
	}
	for next := 0; next < len(items); {
		var deletes, upserts []int
		for upserted := map[string]bool{}; next < len(items) && (!deleted[next] || !upserted[keys[next]]); next++ {
			if deleted[next] {
				deletes = append(deletes, next)
			} else {
				upserts, upserted[keys[next]] = append(upserts, next), true
			}
		}
		if err := loadSome(ctx, session, items, deletes, b.delete); err != nil {
			return err
		}
		if err := loadSome(ctx, session, items, upserts, b.loader.Load); err != nil {
			return err
		}
	}
	return nil
}

// loadSome loads the items at some places.
func loadSome(
	ctx context.Context, session sqldriver.Session, items []record.Record, places []int,
	load func(context.Context, sqldriver.Session, []record.Record) error,
) error {
	if len(places) == 0 {
		return nil
	}
	err := load(ctx, session, mapping.Each(places, func(place int) record.Record { return items[place] }))
	if refused, ok := errors.AsType[*sqldriver.DataError](err); ok && refused.Index >= 0 {
		refused.Index = places[refused.Index]
	}
	return err
}

func (b *boundTable) keyBindings() []sqldriver.Binding {
	return slices.DeleteFunc(slices.Clone(b.bindings), func(binding sqldriver.Binding) bool { return !binding.Key })
}

// matching returns the table with a condition for the rows that have an item's values in some columns, and each item's arguments.
func (b *boundTable) matching(bindings []sqldriver.Binding, items []record.Record) (from string, args [][]record.Value, _ error) {
	equal := make([]string, len(bindings))
	args = make([][]record.Value, len(items))
	for at, binding := range bindings {
		equal[at] = b.syntax.Quote(binding.Name) + " = " + b.syntax.Placeholder(at+1)
		convert := b.table.Argument(binding)
		for i, item := range items {
			value, err := convert(item.Values[binding.Slot])
			if err != nil {
				return "", nil, binding.Refuse(i, item, err)
			}
			args[i] = append(args[i], value)
		}
	}
	return b.table.Name().QuotedBy(b.syntax.Quote) + " WHERE " + strings.Join(equal, " AND "), args, nil
}

func (b *boundTable) delete(ctx context.Context, session sqldriver.Session, items []record.Record) error {
	from, args, err := b.matching(b.keyBindings(), items)
	if err != nil {
		return err
	}
	done, err := batch(ctx, session, "DELETE FROM "+from, args, nil)
	if refused, ok := errors.AsType[*sqldriver.DataError](err); ok {
		refused.Index = len(done)
	}
	return err
}
