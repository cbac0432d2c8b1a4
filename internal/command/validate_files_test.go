package command

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/testenv"
)

func TestValidateNamesMistakesAboutFiles(t *testing.T) {
	const read, write = "reader: {csv: {path: a}}, ", ", writers: [{log: {}}]"
	for step, want := range map[string]string{
		"reader: {csv: {path: 's3://inbox/a'}}" + write:                                "path: is a URL",
		"reader: {xml: {connection: db, path: a, element: r}}" + write:                 "needs a URL that starts with s3:",
		"reader: {text: {path: a, files: {seen: {file: b}}}}" + write:                  "seen: does nothing without onlyNew",
		"reader: {fixed: {path: a, fields: [{name: a, column: 5-1}]}}" + write:         "first and last position",
		"reader: {csv: {path: a, span: {start: A}}}" + write:                           "span needs layouts",
		"reader: {text: {path: a, pattern: '(?<a>.)', fields: [{name: b}]}}" + write:   `no group "b"`,
		"reader: {text: {path: a}}, processors: [{keep: item.txt == ''}]" + write:      `did you mean "text"`,
		read + "writers: [{csv: {path: b, maxItems: 2, footer: [step.counts.write]}}]": "use step.file.items",
		read + "writers: [{json: {path: b, footer: [{name: a, expr: '1'}]}}]":          "set at",
		read + "writers: [{xml: {path: b, root: a b}}]":                                "cannot name an element",
		read + "writers: [{sql: {connection: db, table: t}}]":                          "only a bucket or SFTP server reads envFrom",
		"files: [{copy: {from: a, to: b, toConnection: lake}}]":                        `has no "lake"`,
	} {
		testenv.WorkIn(t, files{"job.yaml": jobNamed("job", `
  connections: [{name: db, url: "sqlite:db", envFrom: [{secretRef: {name: keys}}]}]
  steps: [{name: step, `+step+"}]")})
		assert.Contains(t, tranche(t, "validate -f job.yaml").exits(t, base.ExitInvalid).stderr, want)
	}
}
