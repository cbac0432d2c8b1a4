package draft

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/filename"
)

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

func (d *draft) input() options.Input {
	return options.Input{Path: d.path(), Entries: options.Path(d.Entries)}
}

func (d *draft) name() string {
	const longest = 40
	stem, _, _ := filename.Split(filepath.Base(d.file))
	name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(stem), "-"), "-")
	return cmp.Or(strings.TrimRight(name[:min(len(name), longest)], "-"), "load")
}

// oneLine keeps a file's text from ending a comment, or steering a terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// summary says what becomes of each part of the file.
func (d *draft) summary() string {
	lines := []string{fmt.Sprintf("%s has %s.", scalar(filepath.Base(d.file)), counted(d.records, "record"))}
	if d.bad > 0 {
		lines[0] += fmt.Sprintf(" The job skips %d more that it cannot read, and keeps them in its rejects.", d.bad)
	}
	passed := d.ignored
	if n := int(orZero(d.SkipLines)); n > 0 {
		passed = append(passed, counted(n, "line")+" at the start")
	}
	if n := int(orZero(d.FooterLines)); n > 0 {
		passed = append(passed, counted(n, "line")+" at the end")
	}
	for _, part := range passed {
		lines = append(lines, "The job passes over "+oneLine(part)+".")
	}
	return "# " + strings.Join(lines, "\n# ")
}

func counted(n int, noun string) string {
	return fmt.Sprint(n, " ", english.PluralWord(n, noun, ""))
}

func (d *draft) manifest() string {
	var out strings.Builder
	line := func(indent int, text, comment string) {
		if comment != "" {
			text += " # " + oneLine(comment)
		}
		fmt.Fprintf(&out, "%*s%s\n", indent, "", text)
	}
	usage, connections := "", "  # connections:\n  #   - "
	if d.table != "" {
		usage, connections = " --connection db=URL", "  connections:\n    - "
	}
	fmt.Fprintf(&out, `%s
# Save this and try it with: tranche run -f FILE%s
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata:
  name: %s
spec:
%s{name: db, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}
  steps:
    - name: load
      reader:
        %s:
`, d.summary(), usage, scalar(d.name()), connections, d.Format)
	path := insertion.ReplaceAllStringFunc(string(d.path()), doubleDollars)
	line(10, "path: "+scalar(path), "on a cluster, a path on a volume or in a bucket")
	for _, name := range optionNames {
		if value := d.yaml(name); value != "" {
			line(10, name+": "+value, d.notes[name])
		}
	}
	if n := d.numbers; n != nil {
		line(10, fmt.Sprintf("numbers: {decimal: %q, thousands: %q}", n.Decimal, n.Thousands), d.notes["numbers"])
	}
	if d.Format == "text" {
		line(10, "# Each line is the field text. To take it apart, set pattern, or use the fixed reader.", "")
	}
	if len(d.columns) > 0 {
		line(10, "# These are the file's columns. To read only some, or under other names, set fields.", "")
	}
	for _, column := range d.columns {
		line(10, "#   "+oneLine(column), "")
	}
	if len(d.fields) > 0 {
		line(10, "fields:", "")
	}
	for i, field := range d.fields {
		keys := []string{"name: " + scalar(string(field.Name))}
		for _, pair := range [][2]string{
			{"column", field.Column},
			{"type", string(field.Type)},
			{"format", field.Format},
			{"usage", field.Usage},
			{"sign", field.Sign},
			{"default", orZero(field.Default)},
		} {
			if pair[1] != "" {
				keys = append(keys, pair[0]+": "+scalar(pair[1]))
			}
		}
		if field.Scale != 0 {
			keys = append(keys, fmt.Sprint("scale: ", field.Scale))
		}
		line(12, "- {"+strings.Join(keys, ", ")+"}", d.hints[i])
	}
	line(6, "writers:", "")
	if d.table != "" {
		line(8, "- sql: {connection: db, table: "+scalar(d.table)+", create: true}", "")
	} else {
		line(8, "- jsonl: {path: "+scalar(d.name()+"-out.jsonl")+"}", "")
		line(8, "# - sql: {connection: db, table: "+scalar(strings.ReplaceAll(d.name(), "-", "_"))+", create: true}", "")
	}
	if d.bad > 0 {
		line(6, "skip:", "the first bad record is "+d.firstBad)
		line(8, fmt.Sprint("limit: ", d.bad), "")
		line(8, "rejects: {path: "+scalar(d.name()+"-rejects.jsonl")+"}", "")
	}
	return out.String()
}
