package validate

import (
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/connect/bookmark"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/runner/connector/sql"
)

// bookmark refuses what would take one run's rows for all of them.
func (c *checker) bookmark(field string, step *v1alpha1.Step) {
	if step.Join != nil {
		if second := definition.BookmarkOf(&step.Join.Reader); second != nil {
			c.Add(field+".join.reader."+second.Field, "a join needs all of its second input in each run; remove it, or swap the two readers")
		}
	}
	mark := definition.BookmarkOf(step.Reader)
	if mark == nil {
		return
	}
	at, seen := field+".reader."+mark.Field, *mark.Seen
	if step.Reader.SQL != nil {
		c.Check(at, sql.CheckIncremental(*step.Reader.SQL))
	}
	for i, writer := range step.Writers {
		if writer.SQL != nil && writer.SQL.Mode == options.Replace {
			c.Check(index(field+".writers", i)+".sql.mode", bookmark.ErrReplaces)
		}
	}
	if step.Partition != nil && step.Reader.Kafka == nil {
		c.Add(at, "the step has one position, so it cannot be partitioned; remove partition, or give each slice of the rows a step in a split")
	}
	if step.GroupBy != nil && step.Reader.SQL != nil {
		c.Add(field+".groupBy", "a group would hold only those of its rows that have changed; "+
			"group in the query, with the greatest of the rows' cursors as the cursor")
	}
	if step.Join != nil && step.Join.Kind == options.FullJoin {
		c.Add(field+".join.kind", "the matches of the rows that have not changed would count as unmatched; use Left or Inner")
	}
	if step.Reader.Changes != nil {
		c.changesInOrder(field, step)
	}
	_, _, hasFolder := definition.OutputFolder(step)
	// Whether other databases keep a checkpoint shows only when the step runs.
	mayStore := slices.ContainsFunc(step.Writers, func(w v1alpha1.Writer) bool { return w.Mongo != nil || w.Neo4j != nil || w.Custom != nil })
	switch stores := slices.ContainsFunc(step.Writers, func(w v1alpha1.Writer) bool { return w.SQL != nil || w.Kafka != nil }); {
	case seen == nil && !stores && !mayStore && !hasFolder:
		c.Add(at, "the step writes to no database and no fixed folder, so name a file for its position in seen")
	case seen == nil:
	case stores:
		c.Add(at+".seen", "does nothing, as the step keeps its position in the database that it writes to")
	case !c.ignores(definition.File{Path: string(seen.File)}, "run", "step", "context", "state"):
		c.Add(at+".seen.file", "must be the same file in every run")
	}
}

// changesInOrder refuses to reorder a row's changes, or to drop its last, for a writer in which the last one counts.
func (c *checker) changesInOrder(field string, step *v1alpha1.Step) {
	if !slices.ContainsFunc(step.Writers, func(w v1alpha1.Writer) bool {
		inserts := w.SQL != nil && w.SQL.Table != "" && w.SQL.Mode != options.Upsert
		return !inserts && w.Log == nil && !catalog.Of(&w).Files
	}) {
		return
	}
	const why = "the writers could end with an earlier version of a row; "
	if step.Sort != nil {
		c.Add(field+".sort", why+"remove it, or write only files and inserts")
	}
	if step.Join != nil {
		c.Add(field+".join", why+"use a lookup")
	}
	if step.Distinct != nil && step.Distinct.Keep != options.KeepLast {
		c.Add(field+".distinct", why+"set keep: Last")
	}
}
