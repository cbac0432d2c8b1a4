package json

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/file/output"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// NewWriter returns a writer of an array with one object a line. Decimals keep every digit.
func NewWriter(o options.JSONWriter, source record.Source, env connector.Env) *output.Writer[record.Record] {
	return output.NewWriter(output.TargetOf(o.Output, ".json"), env, func() (layout output.Layout[record.Record], err error) {
		selected, err := fieldspec.NewSelection(source, o.Fields)
		if err := errors.Join(err, CheckWriter(o)); err != nil {
			return layout, err
		}
		layout.Between = ","
		layout.Item = func(_ context.Context, to []byte, item record.Record) ([]byte, error) {
			return selected.Of(item).AppendJSON(append(to, '\n')), nil
		}
		err = output.Frame(&layout, env, o.Header, o.Footer,
			func(keys record.Record) ([]byte, error) { return append(members(keys), ','), nil },
			func(keys record.Record) ([]byte, error) { return append([]byte{','}, members(keys)...), nil })
		var outer, key, closing string
		if o.At != "" {
			outer, key, closing = "{", string(record.StringValue(o.At).AppendJSON(nil))+":", "}"
		}
		layout.Header, layout.Footer = output.Around(outer, layout.Header, key+"["), output.Around("\n]", layout.Footer, closing+"\n")
		return layout, err
	})
}

func members(object record.Record) []byte {
	text := object.AppendJSON(nil)
	return text[1 : len(text)-1]
}

// CheckWriter finds the mistakes in a writer's options.
func CheckWriter(o options.JSONWriter) error {
	taken := map[options.FieldName]bool{options.FieldName(o.At): true}
	for _, key := range slices.Concat(o.Header, o.Footer) {
		if o.At == "" {
			return errors.New("header and footer are keys of an object around the array; set at to the array's key")
		} else if taken[key.Name] {
			return fmt.Errorf("the key %q would be written twice", key.Name)
		}
		taken[key.Name] = true
	}
	return nil
}
