package compile

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/kafka"
	"github.com/tranche-dev/tranche/runner/connector/sql"
)

// tuning holds the keys of the options that change no record which was written without them.
// They may be edited while a step is half done, and are often what mends it.
var tuning = []string{
	"validate", "required", "ifNone", "files", "items", "encoding", "multiline", "footerLines", "footer", "headers",
	"pageSize", "prefetch", "idleTimeout", "timeout", "cache", "requestsPerMinute", "log", "shortRows", "maxPages", "endAtEmptyPage",
	"create", "newFields", "atomic", "lookBack", "pgp", "group",
}

// remedies holds the keys of the options that say what to do with values which are otherwise bad.
var remedies = []string{"firstYear", "rounding"}

// load describes a step's work to the engine.
func (b *builder) load(spec *v1alpha1.Step) *runner.Load {
	if spec.Decide != "" || spec.Decider != nil || spec.Split != nil {
		return nil
	}
	does := v1alpha1.Step{ // The part of the step that decides what is written.
		Reader: spec.Reader, Distinct: spec.Distinct, Join: spec.Join, GroupBy: spec.GroupBy, Sort: spec.Sort,
		Processors: spec.Processors, Writers: spec.Writers, Job: spec.Job,
		SQL: spec.SQL, Files: spec.Files, HTTP: spec.HTTP, Exec: spec.Exec, Custom: spec.Custom, Container: spec.Container,
		CopyTables: spec.CopyTables, WaitFor: spec.WaitFor,
	}
	encoded, _ := json.Marshal(does) //nolint:errchkjson // API types always encode.
	load := &runner.Load{Definition: string(encoded), Source: b.source(spec)}
	load.Mapping, load.Remedies = b.mapping(spec)
	load.Output = b.ends(v1alpha1.Step{Writers: spec.Writers})
	if spec.Partition != nil {
		values := fmt.Sprintf("%q", slices.Sorted(slices.Values(spec.Partition.Values)))
		load.Definition += values
		if load.Source != "" && spec.Partition.Values != nil {
			load.Source += values
		}
	}
	work, err := b.compiler.Inspect(slices.DeleteFunc(options.Settings("", does), isTuning)...)
	for _, parameter := range b.job.Spec.Parameters {
		if err != nil || work.Reads("params."+parameter.Name) || b.passesOn(spec, parameter.Name) {
			load.Parameters = append(load.Parameters, parameter.Name)
		}
	}
	load.Exact = catalog.Of(spec.Reader).Files && (spec.Join == nil || catalog.Of(&spec.Join.Reader).Files)
	b.addUndo(load, spec)
	var all targets
	b.addTargets(&all, spec)
	load.Targets, load.Overwrites, load.Clears = slices.Compact(slices.Sorted(slices.Values(all.names))), all.overwritten, all.cleared
	load.Consumes, load.Fills = all.consumes, all.fills && spec.Job == nil
	if len(all.names) > 0 && len(all.tables) == len(all.names) {
		load.Empty = all.empty
	}
	return load
}

// passesOn reports whether a job step hands a parameter to its child by name.
func (b *builder) passesOn(spec *v1alpha1.Step, name string) bool {
	return spec.Job != nil && slices.Contains(definition.ParameterNames(b.definition.Child(spec.Job.Name)), name)
}

func isTuning(setting options.Setting) bool {
	keys := strings.Split(setting.Field, ".")
	return slices.ContainsFunc(keys[1:], func(key string) bool {
		key, _, _ = strings.Cut(key, "[")
		return slices.Contains(tuning, key)
	})
}

// mapping spells what turns a chunk step's input into its output, under the names of the options.
func (b *builder) mapping(spec *v1alpha1.Step) (byOption, remedied map[string]string) {
	byOption, remedied = map[string]string{}, map[string]string{}
	maps := v1alpha1.Step{Reader: spec.Reader, Join: joinReader(spec), Processors: spec.Processors, Writers: spec.Writers}
	for _, setting := range options.Settings("", maps) {
		keys := strings.Split(setting.Field, ".")
		if isTuning(setting) || strings.HasPrefix(keys[0], "writers") && setting.PerStep {
			continue
		}
		if slices.Contains(remedies, setting.Key) {
			remedied[setting.Field] = setting.Text
			continue
		}
		if setting.Pinned {
			setting.Text = path.Clean(b.known(setting))
		}
		option, within := "processors", keys[1:] // Their places may change, as when a validate is added.
		if !strings.HasPrefix(keys[0], option) {
			keys = keys[:min(3, len(keys))]
			keys[len(keys)-1], _, _ = strings.Cut(keys[len(keys)-1], "[")
			option, within = strings.Join(keys, "."), []string{setting.Field}
		}
		byOption[option] += fmt.Sprintf("%q=%q", within, setting.Text)
	}
	return byOption, remedied
}

// source spells where a step's input comes from, with the values that are known before the run.
func (b *builder) source(spec *v1alpha1.Step) string {
	if spec.Job != nil {
		return "job " + spec.Job.Name
	}
	if reader := catalog.Of(spec.Reader); reader.Queue || reader.Folder.ReadsOnce() || definition.BookmarkOf(spec.Reader) != nil {
		return "" // It never gives an item that an earlier run has committed.
	}
	return b.ends(v1alpha1.Step{Reader: spec.Reader, Join: joinReader(spec), SQL: spec.SQL})
}

// ends spells the settings that name a source or target. The connections are left out, as their names mean nothing.
func (b *builder) ends(spec v1alpha1.Step) string {
	var parts []string
	for _, setting := range options.Settings("", spec) {
		if setting.Kind != options.IsConnection && (setting.Pinned || spec.SQL != nil) {
			parts = append(parts, path.Clean(b.known(setting))) // It leaves alone what is no path, or nearly so.
		}
	}
	return fmt.Sprintf("%q", parts)
}

// known returns a setting's value if the parameters and the run decide it, and else its text.
func (b *builder) known(setting options.Setting) string {
	template := setting.Text
	switch setting.Kind {
	case options.IsTemplate:
	case options.IsExpression:
		template = "$(" + template + ")"
	default:
		return template
	}
	info, err := b.compiler.CheckTemplate(template, nil)
	if err != nil || !info.KnownAtLaunch() {
		return template
	}
	text, err := b.compiler.Render(template)
	if err != nil {
		return template
	}
	return text
}

// targets are the places in which doing a step again would repeat something.
type targets struct {
	names                []string
	overwritten, cleared []string
	// tables are those of them that can be asked whether they are empty.
	tables          []table
	fills, consumes bool
}

type table struct {
	db   *sql.DB
	name string
}

func (t *targets) empty(ctx context.Context) (bool, error) {
	for _, table := range t.tables {
		if empty, err := sql.Empty(ctx, table.db, table.name); !empty || err != nil {
			return false, err
		}
	}
	return true, nil
}

// deletion finds the tables that a statement takes rows from. A false match only makes a later run ask for confirmation.
var deletion = regexp.MustCompile(`(?i)\b(?:delete\s+from|truncate(?:\s+table)?|drop\s+table(?:\s+if\s+exists)?)` +
	`\s+(?:only\s+)?([^\s,;(]+(?:\s*,\s*[^\s,;(]+)*)`)

func tableTarget(name string) string {
	return ledger.TablePrefix + strings.ToLower(strings.Trim(name[strings.LastIndex(name, ".")+1:], "\"` \t\n"))
}

// addTargets names targets loosely: taking two for one only makes a run ask for confirmation,
// while two names for one target would let it write rows twice.
func (b *builder) addTargets(to *targets, spec *v1alpha1.Step) {
	switch {
	case spec.Job != nil:
		child := b.definition.Child(spec.Job.Name)
		for i := range child.Spec.Steps {
			b.builder(child, nil).addTargets(to, &child.Spec.Steps[i])
		}
	case spec.SQL != nil && !queriesSource(b.job, spec.SQL):
		to.names = append(to.names, ledger.AnyTable)
		for _, statement := range spec.SQL.Statements {
			for _, match := range deletion.FindAllStringSubmatch(statement.Text, -1) {
				for name := range strings.SplitSeq(match[1], ",") {
					to.cleared = append(to.cleared, tableTarget(name))
				}
			}
		}
	case spec.Custom != nil:
		to.names = append(to.names, "custom "+string(spec.Custom.Name))
	case definition.StagesMessages(spec):
		to.names, to.consumes = append(to.names, "its files"), true
	}
	for _, writer := range spec.Writers {
		switch use := catalog.Of(&writer); {
		case writer.SQL != nil && writer.SQL.Statement != nil:
			to.names = append(to.names, ledger.AnyTable)
		case writer.SQL != nil && (writer.SQL.Mode == options.Upsert || writer.SQL.Mode == options.Replace):
			to.overwritten = append(to.overwritten, tableTarget(writer.SQL.Table))
		case writer.SQL != nil:
			name := writer.SQL.Table
			to.names = append(to.names, tableTarget(name))
			if db, err := database(b, writer.SQL.Connection); err == nil {
				to.tables = append(to.tables, table{db, name})
			}
			to.fills = to.fills || writer.When == "" && writer.ForEach == ""
		case writer.Mongo != nil:
			if cmp.Or(writer.Mongo.Mode, "Insert") == "Insert" {
				to.names = append(to.names, "collection "+string(writer.Mongo.Collection))
			}
		case writer.Kafka != nil:
			to.names = append(to.names, b.topicTarget(writer.Kafka))
		case writer.Custom != nil:
			to.names = append(to.names, "custom "+string(writer.Custom.Name))
		case !use.Files && !use.Idempotent:
			to.names = append(to.names, cmp.Or(use.Target, "its recipients"))
		}
	}
}

// history has the job remember its instances in the databases that it, or one of its children, writes to.
func (c *compilation) history() *runner.History {
	history := &runner.History{Request: definition.Request(&c.definition.Job, c.Parameters, c.InstanceKey, c.Run)}
	for _, child := range c.definition.Jobs()[1:] {
		for i := range child.Spec.Steps {
			if store, err := c.builder(child, nil).firstStore(&child.Spec.Steps[i]); store != nil && err == nil { // The child reports its own errors.
				history.Stores = append(history.Stores, store)
			}
		}
	}
	return history
}

// firstStore returns the first database or cluster that a step writes to, if any.
func (b *builder) firstStore(step *v1alpha1.Step) (runner.Store, error) {
	for _, writer := range step.Writers {
		switch {
		case writer.SQL != nil:
			return database(b, writer.SQL.Connection)
		case writer.Kafka != nil:
			return using(b, writer.Kafka.Connection, client(kafka.Open), func(c *kafka.Cluster) (runner.Store, error) {
				return b.rehearsed(c.Store()), nil
			})
		}
	}
	switch {
	case step.CopyTables != nil:
		return database(b, step.CopyTables.To)
	case step.SQL != nil && !isSource(b.job, step.SQL.Connection) && step.SQL.Transaction == nil:
		return database(b, step.SQL.Connection)
	}
	return nil, nil
}
