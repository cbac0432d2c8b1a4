package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector/format"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init DATAFILE",
		Short: "Print a BatchJob that reads a data file",
		Long: `Print a BatchJob that reads a data file, with its format, fields and types
drawn from the first 100,000 records. Comments mark what needs a look.

The job runs as it stands, and writes the records to a JSON Lines file.`,
		Example: `  tranche init orders.csv > orders.yaml
  tranche run -f orders.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.init(cmd.Context(), args[0]) },
	}
}

func (a *app) init(ctx context.Context, file string) error {
	d := &draft{file: file}
	if err := d.detect(ctx); err != nil {
		return err
	}
	_, err := fmt.Fprint(a.stdout, d.manifest())
	return err
}

var (
	notInName = regexp.MustCompile(`[^a-z0-9]+`)
	// plainScalar matches text that YAML reads as it is, also within braces, unless it is a keyword.
	plainScalar = regexp.MustCompile(`^[A-Za-z_/][A-Za-z0-9_./-]*( [A-Za-z0-9_./-]+)*$`)
	yamlKeyword = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false|null)$`)
	// pathSyntax keeps a file's name from being a pattern.
	pathSyntax = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")
	insertion  = regexp.MustCompile(`\$+\(`)
)

func doubleDollars(text string) string { return strings.ReplaceAll(text, "$", "$$") }

func scalar(text string) string {
	if plainScalar.MatchString(text) && !yamlKeyword.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

func (d *draft) path() options.Path { return options.Path(pathSyntax.Replace(d.file)) }

func (d *draft) name() string {
	const longest = 40
	stem, _, _ := format.SplitExtension(filepath.Base(d.file))
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(stem), "-"), "-")
	return cmp.Or(strings.TrimRight(name[:min(len(name), longest)], "-"), "load")
}

func (d *draft) manifest() string {
	var out strings.Builder
	line := func(indent int, text, comment string) {
		if comment != "" {
			text += " # " + strings.Join(strings.Fields(printable(comment)), " ")
		}
		fmt.Fprintf(&out, "%*s%s\n", indent, "", text)
	}
	option := func(set bool, key, value string) {
		if set {
			line(10, key+": "+value, d.notes[key])
		}
	}
	scope := fmt.Sprintf("its first %d records; a later one may need a wider type", d.records)
	if d.whole {
		scope = fmt.Sprintf("all of its records (%d)", d.records)
	}
	fmt.Fprintf(&out, `# The fields of %s, with types drawn from %s.
# Save this and try it with: tranche run -f FILE
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: %s
spec:
  # connections:
  #   - {name: db, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}
  steps:
    - name: load
      reader:
        %s:
`, scalar(filepath.Base(d.file)), scope, scalar(d.name()), d.format)
	line(10, "path: "+scalar(insertion.ReplaceAllStringFunc(string(d.path()), doubleDollars)), "on a cluster, a path on a volume or in a bucket")
	option(d.encoding != "", "encoding", d.encoding)
	option(d.format == "json" && d.place != "", "at", scalar(d.place))
	option(d.format == "xml", "element", scalar(d.place))
	option(d.skipLines > 0, "skipLines", fmt.Sprint(d.skipLines))
	option(d.notes["header"] != "", "header", strconv.FormatBool(!d.headless))
	if n := d.numbers; n != nil {
		option(true, "numbers", fmt.Sprintf("{decimal: %q, thousands: %q}", n.Decimal, n.Thousands))
	}
	if d.format == "text" {
		line(10, "# Each line is the field text. To take it apart, set pattern, or use the fixed reader.", "")
	}
	if len(d.fields) > 0 {
		line(10, "fields:", "")
	}
	for i, field := range d.fields {
		keys := []string{"name: " + scalar(string(field.Name))}
		for _, pair := range [][2]string{{"column", field.Column}, {"type", string(field.Type)}, {"format", field.Format}} {
			if pair[1] != "" {
				keys = append(keys, pair[0]+": "+scalar(pair[1]))
			}
		}
		line(12, "- {"+strings.Join(keys, ", ")+"}", d.hints[i])
	}
	fmt.Fprintf(&out, `      writers:
        - jsonl: {path: %s}
        # - sql: {connection: db, table: %s}
`, scalar(d.name()+"-out.jsonl"), scalar(strings.ReplaceAll(d.name(), "-", "_")))
	if d.bad > 0 {
		line(6, "skip:", "the first bad record is "+d.firstBad)
		line(8, fmt.Sprint("limit: ", d.bad), "")
		line(8, "rejects: {path: "+scalar(d.name()+"-rejects.jsonl")+"}", "")
	}
	return out.String()
}
