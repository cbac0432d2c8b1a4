package command

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/testenv"
)

func TestAMainframeRecordIsReplayedOnlyOnceItIsMended(t *testing.T) {
	const (
		records = "encoding: ibm037, recordLength: 4, "
		fields  = "[{name: a, column: 2-2, required: true}, {name: v, column: 3-4, usage: Packed, scale: 1}]"
	)
	for name, test := range map[string]struct{ reader, file, wrong, right, want string }{
		"packed, with a trailer": {
			records + "trailer: {prefix: T, count: 2-2}, fields: " + fields, "\xc4\xc1\x12\x34\xe3\xf1\x40\x40",
			`"X'1234'"`, "12.3", `{"a":"A","v":12.3}`,
		},
		"zoned": {"unit: Bytes, fields: [{name: v, column: 1-3, usage: Zoned, scale: 1}]", "1x3\n", `"'1x3'"`, "12.3", `{"v":12.3}`},
		"required in a layout": {
			records + "layouts: [{prefix: D, fields: " + fields + "}]", "\xc4\x40\x12\x3c",
			`"a":null`, `"a":"A"`, `{"layout":"D","a":"A","v":12.3}`,
		},
		"required in a list": {
			records + "span: {start: H}, layouts: [{prefix: D, into: all, fields: " + fields + "}]", "\xc8\x40\x40\x40\xc4\x40\x12\x3c",
			`{"v"`, `{"a":"A","v"`, `{"all":[{"a":"A","v":12.3}]}`,
		},
		"in a list": {
			records + "span: {start: H}, layouts: [{prefix: D, into: all, fields: " + fields + "}]", "\xc8\x40\x40\x40\xc4\xc1\x12\x34",
			`"X'1234'"`, "12.3", `{"all":[{"a":"A","v":12.3}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			testenv.WorkIn(t, files{"in": test.file, "job.yaml": `{apiVersion: tranche.dev/v1alpha1, kind: BatchJob, metadata: {name: j}, spec: {steps: [
  {name: s, reader: {fixed: {path: in, ` + test.reader + `}}, writers: [{jsonl: {path: out.jsonl}}], skip: {limit: 1, rejects: {path: bad}}}]}}`})
			tranche(t, "run -f job.yaml").exits(t, base.ExitCompleted)
			reject := testenv.ReadFile(t, "bad")
			replay := func(text string) (written string) {
				testenv.WriteFile(t, "mended", text)
				tranche(t, "run -f job.yaml --replay mended")
				outputs, err := filepath.Glob("out*")
				require.NoError(t, err)
				for _, output := range outputs {
					written += testenv.ReadFile(t, output)
				}
				return strings.TrimSpace(written)
			}
			assert.Empty(t, replay(reject))
			assert.Equal(t, test.want, replay(strings.Replace(reject, test.wrong, test.right, 1)), reject)
		})
	}
}
