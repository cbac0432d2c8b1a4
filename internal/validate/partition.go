package validate

import (
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/expr"
)

const maxLocalParallelism = 32

func (c *checker) partition(field string, step *v1alpha1.Step) {
	if step.Concurrency > 1 && step.Processors == nil {
		c.Add(field+".concurrency", "does nothing without processors; partition the step to read and write in parallel")
	}
	spec, at := step.Partition, field+".partition"
	if spec == nil {
		return
	}
	if spec.Mode != v1alpha1.InPods && spec.Parallelism > maxLocalParallelism {
		c.Add(at+".parallelism", "one pod runs at most %d parts at once; for more, set mode: Pods", maxLocalParallelism)
	}
	unique(&c.Problems, at+".values[]", "%q is listed twice", spec.Values, func(value string) string { return value })
	c.partSource(at, step)
	c.shapedParts(field, step)
	c.topicParts(at, step)
	if reader := catalog.Of(step.Reader); reader.Folder != (options.Files{}) {
		c.Add(field+".reader."+reader.Key+".files", "a drop folder cannot be partitioned; remove one of the two")
	}
	if step.Assert != nil && definition.WriterFiles(field, step) != nil {
		c.Add(field+".assert", "could not hold back the files, which appear as each part ends; "+
			"write them to a staging folder, promote the totals, and assert in a later step that moves them")
	}
	for i, writer := range step.Writers {
		if writer.SQL != nil && writer.SQL.Mode == options.Replace && writer.SQL.Staging != "" {
			c.Add(index(field+".writers", i)+".sql.staging", "parts cannot share a staging table; remove staging or partition")
		}
		if writer.SQL != nil && writer.SQL.Where != nil {
			if info, _ := c.compiler.Inspect(options.Settings("", writer.SQL.Where)...); info.Reads(expr.Part...) {
				c.Add(index(field+".writers", i)+".sql.where", "the parts replace one slice together, so it cannot use step.partition")
			}
		}
	}
	for _, file := range definition.OutputFiles(field, step) {
		if c.ignores(file, expr.Part...) {
			c.Add(file.Field, "all parts would write this file; put $(step.partition) in its name")
		}
	}
}

// topicParts checks that no key of distinct or groupBy lies in two parts. A message's key may, as producers choose the partition.
func (c *checker) topicParts(at string, step *v1alpha1.Step) {
	if step.Partition.Topic == nil || step.Reader == nil || step.Reader.Kafka == nil {
		return
	}
	number := step.Reader.Kafka.PartitionField
	if step.Distinct != nil && !slices.Contains(step.Distinct.Keys, number) || step.GroupBy != nil && !slices.Contains(step.GroupBy.Keys, number) {
		c.Add(at+".topic", "could leave one key of distinct or groupBy in several parts; "+
			"add the reader's partitionField to the keys, or remove partition")
	}
}

// partSource checks that each part gets work of its own.
func (c *checker) partSource(at string, step *v1alpha1.Step) {
	spec := step.Partition
	reader, _ := c.compiler.Inspect(options.Settings("", step.Reader)...) // Its mistakes are reported with the reader's.
	switch isKafka := step.Reader != nil && step.Reader.Kafka != nil; {
	case spec.Topic != nil && !isKafka:
		c.Add(at+".topic", "needs a kafka reader")
	case spec.Topic == nil && isKafka:
		c.Add(at, "a kafka reader is divided by its topic's partitions; use topic: {}, or give each topic a step in a split")
	case spec.Range != nil && (step.Reader == nil || step.Reader.SQL == nil):
		c.Add(at+".range", "needs an sql reader; split a file with lines, or several with files")
	case spec.Range != nil && !slices.Contains(step.Reader.SQL.Keys, spec.Range.Key):
		c.Add(at+".range.key", "a row whose %s changed would move to another part; add it to the reader's keys, which must never change",
			spec.Range.Key)
	case (spec.Files != nil || spec.Lines != nil) && !catalog.Of(step.Reader).Files:
		c.Add(at, "files and lines need a reader of files")
	case (spec.Files != nil || spec.Lines != nil || spec.Range != nil || spec.Topic != nil) && reader.Reads(expr.Part...):
		c.Add(at, "the parts are drawn from the reader, so its settings cannot use step.partition")
	case spec.Values != nil || spec.Custom != nil:
		filters := slices.DeleteFunc(slices.Clone(step.Processors),
			func(p v1alpha1.Processor) bool { return p.Set != nil || p.Validate != nil })
		work := v1alpha1.Step{Reader: step.Reader, Processors: filters, SQL: step.SQL, Files: step.Files, HTTP: step.HTTP, Exec: step.Exec}
		custom := step.Custom != nil || step.Reader != nil && step.Reader.Custom != nil
		if info, err := c.compiler.Inspect(options.Settings("", work)...); err == nil && !custom && !info.Reads(expr.Part...) {
			c.Add(at, "every part would do the same work; use step.partition to choose its input")
		}
	}
}
