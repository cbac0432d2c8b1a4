package validate

import (
	"errors"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/expr"
	"github.com/tranche-dev/tranche/internal/transform"
	"github.com/tranche-dev/tranche/runner/connector/exec"
	"github.com/tranche-dev/tranche/runner/record"
)

// itemShapes are a chunk step's items as read and as written.
type itemShapes struct{ read, written shape }

func (c *checker) chunk(field string, step *v1alpha1.Step) itemShapes {
	items := itemShapes{read: c.shaped(field, step, c.reader(field+".reader", step.Reader))}
	if catalog.Of(step.Reader).Queue {
		c.queueStep(field, step)
	}
	items.written = items.read
	for i := range step.Processors {
		items.written = c.processor(index(field+".processors", i), &step.Processors[i], items.written)
	}
	c.totals(field+".totals", step.Totals, items.written)
	for i := range step.Writers {
		c.writer(index(field+".writers", i), *definition.WriterOf(c.job, step, i, definition.SameName), items.written)
	}
	c.settings(options.Settings(field+".skip", step.Skip), noItem)
	c.sharedPaths(field, step)
	c.exchangedFiles(field, step)
	c.sharedTables(field, step)
	c.onlyCopies(field, step)
	c.bookmark(field, step)
	return items
}

// processor returns the shape of the items that the processor hands on.
func (c *checker) processor(field string, p *v1alpha1.Processor, item shape) shape {
	c.typed(field+".keep", p.Keep, item, record.Bool)
	if p.Validate != nil {
		c.rule(field+".validate", p.Validate, item)
	}
	for i, set := range p.Set {
		item = item.with(set.Name, c.typed(index(field+".set", i)+".expr", set.Expr, item))
	}
	switch {
	case p.Drop != nil || p.Rename != nil:
		return c.reshaped(field, p, item)
	case p.Lookup != nil:
		return c.lookup(field+".lookup", p.Lookup, item)
	case p.Exec != nil:
		c.settings(options.Settings(field+".exec", p.Exec), noItem)
		item.schema = record.Extend(item.schema, exec.Declared(*p.Exec)).Schema()
	case p.Custom != nil:
		return unknownShape()
	}
	return item
}

// assuming returns an open shape with the named fields, which the input may yet have.
func (s shape) assuming(names ...options.FieldName) shape {
	for _, name := range names {
		if _, known := s.schema.Index(string(name)); s.open && !known {
			s = s.with(name, record.Dynamic)
		}
	}
	return s
}

// reshaped is the shape that drop or rename hands on.
func (c *checker) reshaped(field string, p *v1alpha1.Processor, item shape) shape {
	var err error
	if p.Drop != nil {
		if item.open { // It stands for the fields that remain.
			item = item.assuming("")
		}
		field += ".drop"
		_, item.schema, err = transform.Drop(p.Drop, item.assuming(p.Drop...).schema)
	} else {
		for _, rename := range p.Rename {
			item = item.assuming(rename.From)
		}
		field += ".rename"
		_, item.schema, err = transform.Rename(p.Rename, item.schema)
	}
	if !c.Check(field, err) {
		return unknownShape()
	}
	return item
}

func (c *checker) lookup(field string, lookup *options.Lookup, item shape) shape {
	c.settings(options.Settings(field, lookup), item)
	if lookup.Into != "" {
		return item.with(lookup.Into, record.List)
	}
	for _, known := range item.schema.Fields() { // A column may replace any of them.
		item = item.with(options.FieldName(known.Name), record.Dynamic)
	}
	item.open = true
	return item
}

// addable are the types that a sum takes.
var addable = []record.Type{record.Decimal, record.Int, record.Float, record.String, record.JSON}

// runningCounts change as a step writes.
var runningCounts = []string{"step.counts", "step.totals", "run.counts"}

func (c *checker) totals(field string, totals []options.Total, item shape) {
	unique(&c.Problems, field+"[].name", declaredTwice, totals, func(total options.Total) options.FieldName { return total.Name })
	for i, total := range totals {
		c.typed(index(field, i)+".sum", total.Sum, item, addable...)
	}
}

// routed checks when and forEach, and returns the shape of what the writer gets.
func (c *checker) routed(field string, writer *v1alpha1.Writer, item shape) shape {
	c.typed(field+".when", writer.When, item, record.Bool)
	if writer.ForEach == "" {
		return item
	}
	elements, err := c.compilerFor(item).Elements(string(writer.ForEach), item.schema)
	if errors.Is(err, expr.ErrUnknownElements) || !c.Check(field+".forEach", err) { // The reader may yet tell.
		return unknownShape()
	}
	return shape{schema: elements}
}
