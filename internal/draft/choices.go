package draft

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/copybook"
	"github.com/tranche-dev/tranche/runner/record"
)

// Choices are the reader's options that the user has chosen. All but Format and those of a copybook have the names that a manifest gives them.
type Choices struct {
	Format, Entries, Encoding, Delimiter, Sheet, At, Element, Unit string
	SkipLines, FooterLines, RecordLength                           *int32
	Header, Multiline, Backslashes, ShortRows                      *bool
	// Copybook is the file that describes the records, and the others settle what it leaves open.
	Copybook, Compiler, Floats, Views string
}

// copybookChoices are those that no reader has.
var copybookChoices = []string{"compiler", "floats", "views"}

// fewValues has those of the choices that take no others.
var fewValues = map[string][]string{
	"format": formats(), "unit": {"Bytes", "Characters"},
	"compiler": {copybook.IBM, copybook.GnuCOBOL}, "floats": {options.HexFloat, options.Float},
}

// optionNames are in the order in which a manifest shows them.
var optionNames = []string{
	"entries", "encoding", "sheet", "at", "element", "delimiter", "recordLength", "unit", "skipLines", "footerLines",
	"header", "multiline", "backslashes", "shortRows",
}

func formats() (keys []string) {
	for _, connector := range catalog.Connectors {
		if connector.Files {
			keys = append(keys, connector.Key)
		}
	}
	return keys
}

// member returns the field of a struct that a manifest names so, or the zero Value.
func member(of reflect.Value, key string) reflect.Value {
	return of.Elem().FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, key) })
}

// newReader returns a reader in the chosen format, and its options.
func (c *Choices) newReader() (*v1alpha1.Reader, reflect.Value) {
	reader := &v1alpha1.Reader{}
	chosen := member(reflect.ValueOf(reader), c.Format)
	chosen.Set(reflect.New(chosen.Type().Elem()))
	return reader, chosen
}

// yaml is empty for an option that is not set.
func (c *Choices) yaml(name string) string {
	switch option := member(reflect.ValueOf(c), name); {
	case option.IsZero():
		return ""
	case option.Kind() == reflect.String:
		return scalar(option.String())
	default:
		return fmt.Sprint(option.Elem())
	}
}

// Set takes a choice such as skipLines=4.
func (c *Choices) Set(choice string) error {
	name, value, _ := strings.Cut(choice, "=")
	if known, few := fewValues[name]; few && !slices.Contains(known, value) {
		return fmt.Errorf("%s cannot be %q%s", name, value, record.Suggest(value, known))
	}
	if names := slices.Concat(optionNames, copybookChoices, []string{"format"}); !slices.Contains(names, name) {
		return fmt.Errorf("there is no option %q%s", name, record.Suggest(name, names))
	}
	switch option := member(reflect.ValueOf(c), name).Addr().Interface().(type) {
	case *string:
		*option = value
	case **int32:
		n, err := strconv.ParseUint(value, 10, 31)
		if err != nil {
			return fmt.Errorf("%s takes a number, not %q", name, value)
		}
		*option = new(int32(n))
	case **bool:
		is, err := strconv.ParseBool(value)
		if err != nil {
			return fmt.Errorf("%s takes true or false, not %q", name, value)
		}
		*option = &is
	}
	return nil
}

func (c *Choices) checkUsed() error {
	for _, name := range copybookChoices {
		if c.Copybook == "" && c.yaml(name) != "" {
			return fmt.Errorf("%s does nothing without --copybook", name)
		}
	}
	_, chosen := c.newReader()
	for _, name := range optionNames {
		if c.yaml(name) != "" && !member(chosen, name).IsValid() {
			return fmt.Errorf("the file is read as %s, which has no option %s", c.Format, name)
		}
	}
	return nil
}
