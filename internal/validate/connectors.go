package validate

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/runner/record"
)

// reader checks a step's reader, and returns the shape of its items.
func (c *checker) reader(field string, reader *v1alpha1.Reader) shape {
	c.settings(options.Settings(field, reader), noItem)
	use := catalog.Of(reader)
	field += "." + use.Key
	c.dropFolder(field+".files", use.Folder)
	if reader != nil && reader.Mongo != nil && reader.Mongo.Filter != nil {
		c.refuseInsertion(field+".filter", string(reader.Mongo.Filter.JSON),
			"write {$param: NAME} in its place, and put the expression in params, which are a filter's args")
	}
	schema, err := use.CheckReader()
	c.connectorError(field, err)
	if schema.Len() == 0 {
		return unknownShape()
	}
	return shape{schema: schema}
}

// writer checks a writer that gets items of that shape.
func (c *checker) writer(field string, writer v1alpha1.Writer, item shape) {
	item = c.routed(field, &writer, item)
	writer.When, writer.ForEach = "", ""
	settings, use := options.Settings(field, writer), catalog.Of(&writer)
	c.settings(settings, item)
	c.connectorError(field+"."+use.Key, use.CheckWriter())

	if writer.SQL != nil {
		c.table(field+".sql", writer.SQL, item)
	} else if writer.Redis != nil {
		c.deleteWhen(field+".redis", writer.Redis.DeleteWhen, item)
	}
	if writer.Kafka != nil {
		c.deleteWhen(field+".kafka", writer.Kafka.DeleteWhen, item)
	}

	splitsFiles := slices.ContainsFunc(settings, func(s options.Setting) bool { return s.Key == "maxItems" })
	listed := map[[2]string]bool{}
	for _, setting := range settings {
		switch {
		case setting.Kind == options.IsItemField:
			// Columns that are objects, as those of fixed are, may show one field twice.
			entry := [2]string{setting.Key, setting.Text}
			if listed[entry] && setting.Parent == use.Key {
				c.Add(setting.Field, "%q is listed twice", setting.Text)
			}
			listed[entry] = true
			if _, err := item.schema.Find(setting.Text); !item.open {
				c.Check(setting.Field, err)
			}
		case splitsFiles && setting.PerStep && !setting.Pinned: // A header or footer must not depend on where chunks end.
			info, _ := c.compiler.Inspect(setting) // Its mistakes are reported above.
			for _, total := range runningCounts {
				if info.Reads(total) {
					c.Add(setting.Field, "with maxItems, %s does not describe one file; use step.file.items", total)
					break
				}
			}
		}
	}
}

func (c *checker) deleteWhen(field string, condition options.Expression, item shape) {
	if _, err := c.compilerFor(item).Expression(string(condition), item.schema); err == nil { // Else it is reported already.
		c.typed(field+".deleteWhen", condition, item, record.Bool)
	}
}

// table checks what only an sql writer's items can tell.
func (c *checker) table(field string, writer *options.SQLWriter, item shape) {
	c.deleteWhen(field, writer.DeleteWhen, item)
	if writer.Create && writer.Mode == options.Upsert && len(writer.Keys) == 0 {
		c.Add(field+".keys", "an upsert that may create its table must name the fields of the primary key")
	}
}

// sharedTables checks the writers that replace one table. Their rows make one replacement.
func (c *checker) sharedTables(field string, step *v1alpha1.Step) {
	first := map[[2]string]*options.SQLWriter{}
	for i, writer := range step.Writers {
		own := writer.SQL
		if own == nil || own.Mode != options.Replace {
			continue
		}
		table := [2]string{string(own.Connection), strings.ToLower(own.Table)}
		other := cmp.Or(first[table], own)
		first[table] = other
		if own.Table != other.Table || own.IfNone != other.IfNone || own.Staging != other.Staging || !reflect.DeepEqual(own.Where, other.Where) ||
			!slices.Equal(slices.Sorted(slices.Values(own.Fields)), slices.Sorted(slices.Values(other.Fields))) {
			c.Add(index(field+".writers", i)+".sql", "an earlier writer replaces this table too; "+
				"give both the same table, fields, where, ifNone and staging, or a step each")
		}
	}
}

func (c *checker) connectorError(field string, err error) {
	if wrong, ok := errors.AsType[*catalog.OptionError](err); ok {
		field += "." + wrong.Option
	}
	c.Check(field, err)
}

func (c *checker) dropFolder(field string, folder options.Files) {
	if folder.Seen != nil && !folder.ReadsOnce() {
		c.Add(field+".seen", "does nothing without onlyNew or moveTo")
	}
	switch field := field + ".snapshot"; {
	case folder.Snapshot != "" && !folder.ReadsOnce():
		c.Add(field, "does nothing without onlyNew or moveTo")
	case folder.Snapshot != options.AllFiles || folder.MoveTo == "":
	case folder.OnlyNew:
		c.Add(field, "with moveTo, onlyNew would leave a snapshot's unchanged files out of the table; remove onlyNew")
	case folder.MinAge == "":
		c.Add(field, "with moveTo, set minAge to more than the time between two files of a snapshot, so that no run takes half of one")
	}
}

// queueStep refuses what would acknowledge a message that nothing holds.
func (c *checker) queueStep(field string, step *v1alpha1.Step) {
	for i, writer := range step.Writers {
		switch at := index(field+".writers", i) + ".sql"; {
		case writer.SQL == nil:
		case writer.SQL.Mode == options.Replace:
			c.Add(at+".mode", "the next run would replace the only copy of these messages; use Insert or Upsert")
		case writer.SQL.Atomic != nil && *writer.SQL.Atomic:
			c.Add(at+".atomic", "a run that is given up would drop the only copy of its messages; remove atomic")
		}
	}
	if step.Skip != nil && step.Skip.Limit != 0 && step.Skip.Rejects == nil {
		c.Add(field+".skip", "a skipped message leaves its queue for good; set rejects to keep it")
	}
}

func (c *checker) connections() {
	all := c.job.Spec.Connections
	unique(&c.Problems, "spec.connections[].name", declaredTwice, all, func(c v1alpha1.Connection) options.Name { return c.Name })
	for i, connection := range all {
		if strings.Contains(connection.URL, "$(") {
			c.Add(index("spec.connections", i)+".url", "a URL is not a template; take it whole from a Secret or ConfigMap with urlFrom")
		}
	}
}

func (c *checker) connectionUse(use options.Setting) {
	var names []string
	for _, connection := range c.job.Spec.Connections {
		names = append(names, string(connection.Name))
		if string(connection.Name) != use.Text {
			continue
		}
		if len(connection.EnvFrom) > 0 && !catalog.TakesBucket(use.Parent) {
			c.Add(use.Field, "connection %q: only a bucket or SFTP server reads envFrom; %s takes everything from the URL", use.Text, use.Parent)
		}
		if _, err := catalog.Scheme(strings.TrimSpace(connection.URL), use.Parent); err != nil && connection.URL != "" {
			c.Add(use.Field, "connection %q: %v", use.Text, err)
		}
		return
	}
	c.Add(use.Field, "spec.connections has no %q%s", use.Text, record.Suggest(use.Text, names))
}
