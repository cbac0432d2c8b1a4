package page

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/internal/rejects"
)

// Rejects is the screen of an instance's remaining rejects.
type Rejects struct {
	// Causes has the most frequent first.
	Causes []Cause `json:"causes,omitempty"`
	// Note is what the command says of them, such as that some are not listed.
	Note string `json:"note,omitempty"`
}

// Cause is the rejects that have the same fault, whatever their values.
type Cause struct {
	Text    string   `json:"text"`
	Phase   string   `json:"phase"`
	Rejects []Reject `json:"rejects"`
}

// Reject is a record that was skipped. All its values are text, since a browser would round numbers.
type Reject struct {
	// Line is the reject as the command prints it.
	Line  string `json:"line"`
	Place string `json:"place"`
	Error string `json:"error"`
	// Header names the columns of a record that is text, which has one field without a name.
	Header string  `json:"header,omitempty"`
	Fields []Field `json:"fields,omitempty"`
}

// Field is a member of a record.
type Field struct {
	Name string `json:"name"`
	JSON string `json:"json"`
}

// Mend is a reject's line, and the JSON of the record that is to take the place of its own.
type Mend struct {
	Line   string `json:"line"`
	Record string `json:"record"`
}

// NewRejects groups the lines that tranche rejects prints.
func NewRejects(lines []byte, note string) (*Rejects, error) {
	r, places := &Rejects{Note: note}, map[[2]string]int{}
	for text := range bytes.Lines(lines) {
		var line rejects.Line
		if err := json.Unmarshal(text, &line); err != nil {
			return nil, fmt.Errorf("a reject cannot be read: %w", err)
		}
		key := [2]string{rejects.Cause(line.Reject), string(line.Phase)}
		if _, known := places[key]; !known {
			places[key], r.Causes = len(r.Causes), append(r.Causes, Cause{Text: key[0], Phase: key[1]})
		}
		cause := &r.Causes[places[key]]
		cause.Rejects = append(cause.Rejects, Reject{
			Line: string(bytes.TrimSpace(text)), Place: line.String(), Error: line.Error, Header: line.Header, Fields: fieldsOf(line.Record),
		})
	}
	slices.SortStableFunc(r.Causes, func(a, b Cause) int { return cmp.Compare(len(b.Rejects), len(a.Rejects)) })
	return r, nil
}

// fieldsOf keeps the order of an object's members, and their spelling. The record is valid JSON.
func fieldsOf(record json.RawMessage) (fields []Field) {
	decoder := json.NewDecoder(bytes.NewReader(record))
	if token, _ := decoder.Token(); token != json.Delim('{') {
		return []Field{{JSON: cmp.Or(string(record), "null")}}
	}
	for decoder.More() {
		var value json.RawMessage
		name, _ := decoder.Token()
		_ = decoder.Decode(&value)
		fields = append(fields, Field{Name: fmt.Sprint(name), JSON: string(value)})
	}
	return fields
}

// Copy returns the mended copy that a replay takes.
func Copy(mends []Mend) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for i, mend := range mends {
		var line map[string]json.RawMessage
		if json.Unmarshal([]byte(mend.Line), &line) != nil || line == nil {
			return "", fmt.Errorf("edit %d is not that of a reject", i+1)
		}
		line["record"] = json.RawMessage(mend.Record)
		if err := encoder.Encode(line); err != nil {
			return "", fmt.Errorf("the record of edit %d is not JSON", i+1)
		}
	}
	edits, err := rejects.ReadEdits("the edits", strings.NewReader(text.String()))
	if err != nil {
		return "", err
	}
	return edits.Text, nil
}
