package compile

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/config/crd"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

// audit compares the API, its CRD, the catalog and the constructors.
type audit struct {
	*testing.T
	found []string
}

func (a *audit) want(holds bool, format string, args ...any) bool {
	if !holds {
		a.found = append(a.found, fmt.Sprintf(format, args...))
	}
	return holds
}

func (a *audit) same(what string, first, second []string) {
	slices.Sort(first)
	slices.Sort(second)
	a.want(slices.Equal(first, second), "%s: %v and %v", what, first, second)
}

// builder has a connection c of that scheme, which nothing connects to.
func (a *audit) builder(scheme string) *builder {
	url := scheme + "://host/place"
	switch scheme {
	case "sqlite", "file":
		url = scheme + ":" + a.TempDir() + "/place"
	case "kafka": // Its URL has no path.
		url = "kafka://host"
	}
	frozen := &definition.Definition{}
	frozen.Job.Spec.Connections = []v1alpha1.Connection{{Name: "c", URL: url}}
	c := &compilation{definition: frozen, secrets: &secrets{}, clients: map[string]any{}}
	a.Cleanup(func() { assert.NoError(a, c.close()) })
	return c.builder(&frozen.Job, nil)
}

// site gives a use a connection of the first kind that its row takes.
func (a *audit) site(use catalog.Use) site {
	b := a.builder(append(slices.Clone(catalog.Schemes(use.Key)), "none")[0])
	use.Connection = "c"
	return site{Use: use, b: b, env: b.env(), items: record.NewSchema()}
}

// eachMember tries each member of a union alone, with no option set, and returns their keys.
func eachMember[U v1alpha1.Reader | v1alpha1.Writer](a *audit, try func(catalog.Use)) (keys []string) {
	for field := range reflect.TypeFor[U]().Fields() {
		if field.Type.Kind() != reflect.Pointer {
			continue
		}
		union := new(U)
		reflect.ValueOf(union).Elem().FieldByIndex(field.Index).Set(reflect.New(field.Type.Elem()))
		use := catalog.Of(union)
		keys = append(keys, use.Key)
		func() {
			defer func() {
				failure := recover()
				a.want(failure == nil, "%s: %v", use.Key, failure)
			}()
			try(use)
		}()
	}
	return keys
}

func (a *audit) reader(use catalog.Use) {
	_, _ = use.CheckReader() // It panics if it takes other options, as a constructor does.
	reader, _ := constructors[use.Key].reader.at(a.site(use))
	if use.Key != "custom" && a.want(reader != nil, "%s makes no reader", use.Key) {
		_, isQueue := reader.(runner.Queue)
		_, readsFiles := reader.(*fileset.Reader)
		a.want(isQueue == use.Queue, "%s: its reader and its row differ on Queue", use.Key)
		a.want(readsFiles == use.Files, "%s: its reader and its row differ on Files", use.Key)
	}
}

func (a *audit) writer(use catalog.Use) {
	_ = use.CheckWriter()
	_, _ = constructors[use.Key].writer.at(a.site(use))
}

// oneOf returns the keys in a schema's rule that exactly one be set.
func oneOf(schema apiextensions.JSONSchemaProps) (keys []string) {
	for _, rule := range schema.XValidations {
		for _, match := range regexp.MustCompile(`has\(self\.(\w+)\)`).FindAllStringSubmatch(rule.Rule, -1) {
			keys = append(keys, match[1])
		}
	}
	return keys
}

// fill sets every text in a tree of options.
func fill(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		value.SetString("x")
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem())
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0))
	case reflect.Struct:
		for field, inner := range value.Fields() {
			if field.IsExported() {
				fill(inner)
			}
		}
	default:
	}
}

func disagreements(t *testing.T, crdText string) []string {
	a := &audit{T: t}
	readers, writers := eachMember[v1alpha1.Reader](a, a.reader), eachMember[v1alpha1.Writer](a, a.writer)

	var published apiextensions.CustomResourceDefinition
	require.NoError(t, yaml.Unmarshal([]byte(crdText), &published))
	step := published.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["steps"].Items.Schema
	a.same("Reader and its ExactlyOneOf", readers, oneOf(step.Properties["reader"]))
	a.same("Writer and its ExactlyOneOf", writers, oneOf(*step.Properties["writers"].Items.Schema))

	var rows, builtReaders, builtWriters []string
	for _, row := range catalog.Connectors {
		rows = append(rows, row.Key)
	}
	for key, entry := range constructors {
		if entry.reader != nil {
			builtReaders = append(builtReaders, key)
		}
		if entry.writer != nil {
			builtWriters = append(builtWriters, key)
		}
	}
	a.same("the API and the catalog", slices.Compact(slices.Sorted(slices.Values(slices.Concat(readers, writers)))), rows)
	a.same("Reader and the constructors", readers, builtReaders)
	a.same("Writer and the constructors", writers, builtWriters)
	a.same("the sql row and the dialects", slices.Clone(catalog.Schemes("sql")), slices.Collect(maps.Keys(dialects)))

	var everything v1alpha1.Step
	fill(reflect.ValueOf(&everything).Elem())
	for _, setting := range options.Settings("step", everything) {
		a.want(setting.Kind != options.IsConnection || len(catalog.Schemes(setting.Parent)) > 0, "%s takes no scheme", setting.Field)
	}
	return a.found
}

func TestTheAPITheCatalogAndTheConstructorsAgree(t *testing.T) {
	assert.Empty(t, disagreements(t, crd.BatchJob))
}

func TestEachDisagreementIsFound(t *testing.T) {
	row := func(key string) *catalog.Connector {
		return &catalog.Connectors[slices.IndexFunc(catalog.Connectors, func(c catalog.Connector) bool { return c.Key == key })]
	}
	var published string
	for says, plant := range map[string]func(){
		"Reader and its ExactlyOneOf":             func() { published = strings.ReplaceAll(published, "has(self.xlsx)", "false") },
		"Writer and its ExactlyOneOf":             func() { published = strings.ReplaceAll(published, "has(self.geode)", "false") },
		"the API and the catalog":                 func() { row("log").Key = "orc" },
		"Reader and the constructors":             func() { delete(constructors, "list") },
		"Writer and the constructors":             func() { constructors["unknown"] = constructors["mail"] },
		"xml: interface conversion":               func() { constructors["xml"] = constructors["json"] },
		"jms: its reader and its row differ on Q": func() { row("jms").Queue = false },
		"csv: its reader and its row differ on F": func() { row("csv").Files = false },
		"the sql row and the dialects":            func() { delete(dialects, "mariadb") },
		"geode.connection takes no scheme":        func() { row("geode").Schemes = nil },
	} {
		t.Run(says, func(t *testing.T) {
			rows, built, opened := catalog.Connectors, constructors, dialects
			defer func() { catalog.Connectors, constructors, dialects = rows, built, opened }()
			published, catalog.Connectors, constructors, dialects = crd.BatchJob, slices.Clone(rows), maps.Clone(built), maps.Clone(opened)
			plant()
			assert.Contains(t, strings.Join(disagreements(t, published), "\n"), says)
		})
	}
}

func TestEverySchemeOpensItsOwnDatabase(t *testing.T) {
	a := &audit{T: t}
	for _, scheme := range catalog.Schemes("sql") {
		_, err := database(a.builder(scheme), "c")
		require.NoError(t, err, scheme)
	}
	_, err := database(a.builder("sqlserver"), "c")
	require.ErrorContains(t, err, "needs a URL that starts with")

	opened := maps.Clone(dialects)
	defer func() { dialects = opened }()
	delete(dialects, "mysql")
	_, err = database(a.builder("mysql"), "c")
	require.ErrorIs(t, err, errNoConnector)
}
