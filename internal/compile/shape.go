package compile

import (
	"cmp"
	"context"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/expr"
	"github.com/tranche-dev/tranche/internal/transform"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// shaped wraps a step's reader in its distinct, join, groupBy and sort.
func (b *builder) shaped(field string, spec *v1alpha1.Step, reader Reader) Reader {
	opts := transform.Options{
		Distinct: spec.Distinct, GroupBy: spec.GroupBy, Sort: spec.Sort, Compile: b.typed, Memory: b.sortMemory(spec.Partition),
		Grows: definition.BookmarkOf(spec.Reader) != nil,
	}
	if spec.Join != nil {
		use := catalog.Of(&spec.Join.Reader)
		second, err := constructors[use.Key].reader.at(site{Use: use, b: b, env: b.env()})
		if !b.problems.Check(field+".join.reader."+use.Key, err) {
			return reader
		}
		// The order of a record's matches is not worth a refusal to resume, as ties in an ORDER BY would bring.
		query := spec.Join.Reader.SQL
		opts.Join, opts.Second = &spec.Join.Match, transform.Input{Reader: second, Unordered: query != nil && len(query.Keys) == 0}
	}
	return transform.Shape(reader, definition.Unordered(spec.Reader), opts)
}

// sortMemory is shared by the parts that work in one process.
func (b *builder) sortMemory(partition *v1alpha1.Partition) int {
	const defaultParallelism = 4
	memory := cmp.Or(b.SortMemory, transform.DefaultMemory)
	if partition == nil || partition.Mode == v1alpha1.InPods {
		return memory
	}
	return memory / cmp.Or(int(partition.Parallelism), defaultParallelism)
}

// typed is a [transform.Compile].
func (b *builder) typed(source options.Expression, item *record.Schema) (record.Func, record.Type, error) {
	info, err := b.compiler.Check(string(source), item)
	if err != nil {
		return nil, 0, err
	}
	evaluate, err := b.compiler.Expression(string(source), item)
	return evaluate, info.Type, err
}

// partsCheck returns a [runner.Partitioning.Check] if only the input can tell that each key of distinct and groupBy
// lies in one part. A range is of such a key, and parts that all read the same input and filter it see all the records.
func (b *builder) partsCheck(
	step *v1alpha1.Step, forPart func(runner.Part) *builder,
) func(context.Context, []runner.Part, func(runner.Part) context.Context) error {
	reader, err := b.compiler.Inspect(options.Settings("", step.Reader)...)
	if step.Partition.Files == nil && step.Reader.Custom == nil && err == nil && !reader.Reads(expr.Part...) {
		return nil
	}
	return func(ctx context.Context, parts []runner.Part, in func(runner.Part) context.Context) error {
		rows := func(part runner.Part) (context.Context, transform.Reader, error) {
			reader, err := forPart(part).reader(step)
			return in(part), reader, err
		}
		if step.Distinct != nil {
			if err := transform.CheckParts(ctx, "distinct", step.Distinct.Keys, parts, rows); err != nil {
				return err
			}
		}
		if step.GroupBy == nil {
			return nil
		}
		return transform.CheckParts(ctx, "groupBy", step.GroupBy.Keys, parts, rows)
	}
}

// joinReader is the part of a step's join that says what it reads.
func joinReader(step *v1alpha1.Step) *v1alpha1.Join {
	if step.Join == nil {
		return nil
	}
	return &v1alpha1.Join{Reader: step.Join.Reader}
}
