package document

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/fieldspec"
	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// BodySchema returns the schema of the values that [Picker.Body] gives.
func BodySchema(fields []options.Field) (*record.Schema, error) {
	if len(fields) == 0 {
		return record.NewSchema(record.Field{Name: "body", Type: record.String}), nil
	}
	return fieldspec.Schema(fields)
}

// Body returns the fields of a message's JSON body or, if the picker has none, its text.
func (p *Picker) Body(content []byte, where runner.Location) ([]record.Value, error) {
	body := string(content)
	switch {
	case !utf8.ValidString(body):
		return nil, runner.BadInput(record.BytesValue(content).Text(), errors.New("the body is not UTF-8; it is shown in base64"))
	case len(p.fields) == 0:
		return []record.Value{record.StringValue(body)}, nil
	case len(body) > textfile.MaxRecordBytes:
		return nil, runner.BadInput(body, textfile.ErrTooLarge)
	}
	object, err := record.DecodeJSON(strings.TrimPrefix(body, "\ufeff"))
	if err != nil {
		return nil, runner.BadInput(body, err)
	}
	// A misspelt field is the job's fault, and skipping would put every message into the rejects.
	if err := p.CheckSpelling(object); err != nil {
		return nil, err
	}
	item, err := p.Pick(object, where)
	// An ambiguous value is one producer's fault, and must not hold up the messages behind it for good.
	return item.Values, runner.BadInput(body, err)
}
