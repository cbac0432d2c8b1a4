package validate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/internal/validate"
)

func TestMistakesAboutExchangedFilesAreNamed(t *testing.T) {
	const table, sent = "{sql: {connection: db, table: t}}", "{csv: {connection: bank, path: a.csv}}"
	for step, want := range map[string]string{
		"writers: [" + sent + ", {csv: {path: b.csv}}]":                                    "",
		"writers: [" + sent + ", " + table + "]":                                           "send it with a files step",
		"writers: [" + table + "], skip: {limit: 1, rejects: {connection: bank, path: r}}": "send it with a files step",
		"writers: [{csv: {path: a.ASC}}]":                                                  "would be clear text",
		"writers: [{parquet: {path: a.gpg}}]":                                              "would be clear text",
		"LOG, skip: {limit: 1, rejects: {path: r.jsonl.asc}}":                              "would be clear text",
		"writers: [{csv: {path: a.csv.pgp}}]":                                              "would be clear text",
		"writers: [{csv: {path: a.csv.pgp, pgp: {encryptTo: [k]}}}]":                       "",
		"writers: [{csv: {path: a.csv.pgp, pgp: {signWith: $(item.id)}}}]":                 "pgp.signWith",
	} {
		err := validate.Job(job(t, "job", parts.Replace(`{steps: [{name: a, READ, `+step+`}],
			connections: [{name: db, url: "sqlite:a"}, {name: bank, url: "sftp://me@127.0.0.1"}]}`))).Err()
		if want == "" {
			assert.NoError(t, err, step)
		} else {
			assert.ErrorContains(t, err, want, step)
		}
	}
}
