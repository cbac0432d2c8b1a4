package connector_test

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/csv"
	"github.com/tranche-dev/tranche/runner/connector/jsonl"
	"github.com/tranche-dev/tranche/runner/connector/log"
	"github.com/tranche-dev/tranche/runner/connector/text"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

type recordWriter = runner.Writer[record.Record]

func TestWriterContract(t *testing.T) {
	for name, format := range map[string]struct {
		writer                        func(connector.Env) recordWriter
		header, before, after, footer string
	}{
		"csv": {header: "word\n", writer: func(env connector.Env) recordWriter {
			return csv.NewWriter(options.CSVWriter{Path: "/data/out"}, wordSchema, env)
		}},
		"jsonl": {before: `{"word":"`, after: `"}`, writer: func(env connector.Env) recordWriter {
			return jsonl.NewWriter(options.JSONLWriter{Path: "/data/out"}, wordSchema, env)
		}},
		"text": {header: "H\n", before: "<", after: ">", footer: "T\n", writer: func(env connector.Env) recordWriter {
			return text.NewWriter(options.TextWriter{Path: "/data/out", Header: "H", Line: "<$(item.word)>", Footer: "T"}, wordSchema, env)
		}},
	} {
		unwrap := func(t *testing.T, text, prefix, suffix string) string {
			require.True(t, strings.HasPrefix(text, prefix) && strings.HasSuffix(text, suffix), text)
			return text[len(prefix) : len(text)-len(suffix)]
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runnertest.Writer(t, words("é", "üü", "c", "ß", "e"), func(t *testing.T) runnertest.Target[record.Record] {
				v := newVolume(t, nil)
				return runnertest.Target[record.Record]{
					Writer: func() recordWriter { return format.writer(v.env()) },
					Visible: func() (items []record.Record) {
						if content, published := v.files()["out"]; published {
							for line := range strings.Lines(unwrap(t, content, format.header, format.footer)) {
								items = append(items, words(unwrap(t, line, format.before, format.after+"\n"))...)
							}
						}
						return items
					},
				}
			})
		})
	}
}

func TestTextValueCannotPassForSeveralLines(t *testing.T) {
	for multiline, want := range map[bool]string{false: "a;\nd;\n", true: "a;\nb\nc;\nd;\n"} {
		v := newVolume(t, nil)
		writer := text.NewWriter(options.TextWriter{Path: "/data/out", Line: "$(item.word);\n", Multiline: multiline}, wordSchema, v.env())
		step := runner.Step{Do: runner.Copy[record.Record](runner.Slice(words("a", "b\nc", "d")), writer), Skip: runner.Skip{Limit: 1}}
		run(t, jobOf(step), runnertest.Launch(t), runner.Completed)
		assert.Equal(t, map[string]string{"out": want}, v.files())
	}
}

func TestLog(t *testing.T) {
	var logged bytes.Buffer
	launch, env := runnertest.Launch(t), newVolume(t, nil).env()
	launch.Logger = slog.New(slog.NewTextHandler(&logged, nil))
	plain := log.NewWriter(options.Log{}, wordSchema, env)
	numbers := log.NewWriter(options.Log{Message: "got $(int(item.word))", Level: "Warn"}, wordSchema, env)
	step := runner.Step{Do: runner.Copy[record.Record](runner.Slice(words("1", "x", "3")), numbers, plain), Skip: runner.Skip{Limit: 1}}
	result := run(t, jobOf(step), launch, runner.Completed)

	assert.Equal(t, runner.AtLeastOnce, result.Steps[0].Guarantee)
	for _, line := range []string{`level=WARN msg="got 1"`, `level=WARN msg="got 3"`, `level=INFO msg="{\"word\":\"1\"}"`} {
		assert.Equal(t, 1, strings.Count(logged.String(), line), line)
	}
	assert.NotContains(t, logged.String(), `msg="{\"word\":\"x\"}"`)
}

func TestLogAction(t *testing.T) {
	var logged bytes.Buffer
	launch, env := runnertest.Launch(t), newVolume(t, nil).envWith("two\nlines")
	launch.Logger = slog.New(slog.NewTextHandler(&logged, nil))
	action, err := log.NewAction(options.Log{Message: "$(params.p)"}, nil, env)
	require.NoError(t, err)
	run(t, jobOf(runner.Step{Do: runner.Do(func(ctx context.Context) error { return action(ctx, record.Record{}) })}), launch, runner.Completed)
	assert.Contains(t, logged.String(), `msg="two\nlines"`)

	_, err = log.NewAction(options.Log{Level: "Loud"}, nil, env)
	assert.ErrorContains(t, err, `unknown level "Loud"`)
}
