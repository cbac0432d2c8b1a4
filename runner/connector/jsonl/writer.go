// Package jsonl reads and writes JSON Lines: records, and the rejects of a step.
package jsonl

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/file/output"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// NewWriter returns a writer of one object a record. Decimals keep every digit.
func NewWriter(o options.JSONLWriter, source record.Source, env connector.Env) *output.Writer[record.Record] {
	target := output.Target{Connection: o.Connection, Path: o.Path, MaxItems: o.MaxItems, PGP: o.PGP, Extension: ".jsonl"}
	return output.NewWriter(target, env, func() (layout output.Layout[record.Record], err error) {
		selected, err := fieldspec.NewSelection(source, o.Fields)
		if err != nil {
			return layout, err
		}
		layout.Independent = true
		layout.Item = func(_ context.Context, to []byte, item record.Record) ([]byte, error) {
			return append(selected.Of(item).AppendJSON(to), '\n'), nil
		}
		line := func(values record.Record) ([]byte, error) { return append(values.AppendJSON(nil), '\n'), nil }
		return layout, output.Frame(&layout, env, o.Header, o.Footer, line, line)
	})
}

// NewRejects returns a writer of skipped items. Its file exists only if there
// are some: publishing none deletes what an earlier execution left, and renames what another run did.
func NewRejects(o options.Rejects, env connector.Env) *output.Writer[runner.Reject] {
	target := output.Target{Connection: o.Connection, Path: o.Path, Rejects: true}
	return output.NewWriter(target, env, func() (output.Layout[runner.Reject], error) {
		return output.Layout[runner.Reject]{Item: appendReject}, nil
	})
}

func appendReject(_ context.Context, to []byte, reject runner.Reject) ([]byte, error) {
	buffer := bytes.NewBuffer(to)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false) // People read rules such as price > 0 here.
	err := encoder.Encode(reject)
	return buffer.Bytes(), err
}
