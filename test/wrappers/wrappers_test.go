// Package wrappers_test holds every wrapper of a reader or writer to passing on each of its abilities, or refusing it.
package wrappers_test

import (
	"context"
	"encoding/json"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/transform"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

type row struct{ Key int }

// spy has the methods of every ability, and notes which are called.
type spy map[string]bool

func note[T any](s spy, method string, result T) T {
	s[method] = true
	return result
}

func (s spy) Open(context.Context, runner.State) error     { return note[error](s, "Open", nil) }
func (s spy) Save(context.Context) (runner.State, error)   { return nil, note[error](s, "Save", nil) }
func (s spy) IsVolatile() bool                             { return note(s, "IsVolatile", true) }
func (s spy) Close() error                                 { return note[error](s, "Close", nil) }
func (s spy) Guarantee() runner.Guarantee                  { return note(s, "Guarantee", runner.AtLeastOnce) }
func (s spy) Location() runner.Location                    { return note(s, "Location", runner.Location{}) }
func (s spy) Progress() (done, total int64)                { return note[int64](s, "Progress", 1), 2 }
func (s spy) Weight() int                                  { return note(s, "Weight", 1) }
func (s spy) Ready(context.Context) bool                   { return note(s, "Ready", true) }
func (s spy) Acknowledge(context.Context) error            { return note[error](s, "Acknowledge", nil) }
func (s spy) Quote() json.Marshaler                        { return note[json.Marshaler](s, "Quote", nil) }
func (s spy) Inherits() bool                               { return note(s, "Inherits", true) }
func (s spy) Archive(context.Context, runner.State) error  { return note[error](s, "Archive", nil) }
func (s spy) Idle() bool                                   { return note(s, "Idle", false) }
func (s spy) Store() runner.Store                          { return note[runner.Store](s, "Store", nil) }
func (s spy) Mark(context.Context) error                   { return note[error](s, "Mark", nil) }
func (s spy) Rewind(context.Context) error                 { return note[error](s, "Rewind", nil) }
func (s spy) Seal(context.Context) (runner.State, error)   { return nil, note[error](s, "Seal", nil) }
func (s spy) Publish(context.Context, runner.State) error  { return note[error](s, "Publish", nil) }
func (s spy) Discard(context.Context, runner.State) error  { return note[error](s, "Discard", nil) }
func (s spy) Reserve(context.Context) error                { return note[error](s, "Reserve", nil) }
func (s spy) Staging() string                              { return note(s, "Staging", "") }
func (s spy) Replaces() bool                               { return note(s, "Replaces", true) }
func (s spy) Prepare(context.Context, []runner.Part) error { return note[error](s, "Prepare", nil) }
func (s spy) Finish(context.Context) error                 { return note[error](s, "Finish", nil) }
func (s spy) Tidy(context.Context) error                   { return note[error](s, "Tidy", nil) }
func (s spy) Overwrites() bool                             { return note(s, "Overwrites", true) }
func (s spy) Updates() bool                                { return note(s, "Updates", true) }

func (s spy) Inherit(context.Context, runner.State, runner.State) (runner.State, error) {
	return nil, note[error](s, "Inherit", nil)
}

func (s spy) Enter(context.Context, runner.State, runner.State) (bool, error) {
	return false, note[error](s, "Enter", nil)
}

func (s spy) CatchUp(context.Context, func(runner.State) (bool, error), func(runner.State)) error {
	return note[error](s, "CatchUp", nil)
}

// stream ends the chain of a component that can resume.
type stream struct{ runner.Stream }

// next lets the engine look further.
type next struct{ inner any }

func (n next) Unwrap() any { return n.inner }

// ability is an optional interface.
type ability struct {
	ofReader bool
	kind     reflect.Type
	find     func(component any) (any, bool)
	// with returns a component that has this ability of the spy's and no other, apart from those that it builds on.
	with func(spy, next) any
}

func optional[T any](ofReader bool, with func(spy, next) any) ability {
	return ability{ofReader, reflect.TypeFor[T](), func(component any) (any, bool) { return runner.As[T](component) }, with}
}

const ofReader, ofWriter = true, false

var abilities = []ability{
	optional[runner.Stream](ofReader, func(s spy, n next) any {
		return struct {
			runner.Stream
			next
		}{s, n}
	}),
	optional[runner.Guarantor](ofReader, func(s spy, n next) any {
		return struct {
			runner.Guarantor
			next
		}{s, n}
	}),
	optional[runner.Locator](ofReader, func(s spy, n next) any {
		return struct {
			runner.Locator
			next
		}{s, n}
	}),
	optional[runner.Meter](ofReader, func(s spy, n next) any {
		return struct {
			runner.Meter
			next
		}{s, n}
	}),
	optional[runner.Weigher](ofReader, func(s spy, n next) any {
		return struct {
			runner.Weigher
			next
		}{s, n}
	}),
	optional[runner.Queue](ofReader, func(s spy, n next) any {
		return struct {
			runner.Queue
			next
		}{s, n}
	}),
	optional[runner.Quoter](ofReader, func(s spy, n next) any {
		return struct {
			runner.Quoter
			next
		}{s, n}
	}),
	optional[runner.Heir](ofReader, func(s spy, n next) any {
		return struct {
			runner.Heir
			next
		}{s, n}
	}),
	optional[runner.InputLog](ofReader, func(s spy, n next) any {
		return struct {
			runner.InputLog
			runner.Heir
			next
		}{s, s, n}
	}),
	optional[runner.Archiver](ofReader, func(s spy, n next) any {
		return struct {
			runner.Archiver
			next
		}{s, n}
	}),
	optional[runner.Idler](ofReader, func(s spy, n next) any {
		return struct {
			runner.Idler
			next
		}{s, n}
	}),
	optional[runner.Stream](ofWriter, func(s spy, n next) any {
		return struct {
			runner.Stream
			next
		}{s, n}
	}),
	optional[runner.Transactional](ofWriter, func(s spy, n next) any {
		return struct {
			runner.Transactional
			next
		}{s, n}
	}),
	optional[runner.Rewindable](ofWriter, func(s spy, n next) any {
		return struct {
			runner.Rewindable
			next
		}{s, n}
	}),
	optional[runner.Reserver](ofWriter, func(s spy, n next) any {
		return struct {
			runner.Reserver
			next
		}{s, n}
	}),
	optional[runner.Volatile](ofWriter, func(s spy, n next) any {
		return struct {
			runner.Volatile
			next
		}{s, n}
	}),
	optional[runner.Finisher](ofWriter, func(s spy, n next) any {
		return struct {
			runner.Finisher
			next
		}{s, n}
	}),
	optional[runner.Overwriter](ofWriter, func(s spy, n next) any {
		return struct {
			runner.Overwriter
			next
		}{s, n}
	}),
	optional[runner.Updater](ofWriter, func(s spy, n next) any {
		return struct {
			runner.Updater
			next
		}{s, n}
	}),
}

// notAbilities are the other interfaces of package runner.
var notAbilities = []string{"Reader", "Writer", "Wrapper", "Tasklet", "Action", "Store", "Tx", "Ledger", "Cluster", "CarryHome", "Awaited"}

// component reads one item on each pass, writes anything, and has the abilities of what follows it.
type component[T any] struct {
	next
	item T
	read bool
}

func (c *component[T]) Write(context.Context, []T) error { return nil }
func (c *component[T]) Schema() *record.Schema           { return record.Struct[row]().Schema() }

func (c *component[T]) Read(context.Context) (T, error) {
	c.read = !c.read
	if !c.read {
		return c.item, io.EOF
	}
	return c.item, nil
}

func rows(inner any) *component[row] { return &component[row]{next: next{inner}} }

func records(inner any) *component[record.Record] {
	item, _ := record.Encode(row{1})
	return &component[record.Record]{next: next{inner}, item: item}
}

// wrapper wraps a component that has the abilities of inner.
type wrapper struct {
	ofReader bool
	wrap     func(inner any) any
	// refuses names the abilities that it fails to open with.
	refuses []string
}

var wrappers = map[string]wrapper{
	"runner.Concat": {
		ofReader, func(inner any) any { return runner.Concat[row](rows(inner)) }, []string{"Queue", "Quoter", "Heir", "InputLog"},
	},
	"transform.Shape": {ofReader, func(inner any) any {
		return transform.Shape(records(inner), false, transform.Options{Sort: []options.SortKey{{Field: "key"}}})
	}, []string{"Queue", "Quoter"}},
	"record.DecodeReader": {ofReader, func(inner any) any { return record.DecodeReader[row](records(inner)) }, nil},
	"record.EncodeReader": {ofReader, func(inner any) any { return record.EncodeReader[row](rows(inner)) }, nil},
	"record.EncodeWriter": {ofWriter, func(inner any) any { return record.EncodeWriter[row](records(inner)) }, nil},
	"record.DecodeWriter": {ofWriter, func(inner any) any { return record.DecodeWriter[row](rows(inner)) }, nil},
	"runner.Where":        {ofWriter, func(inner any) any { return runner.Where(func(row) bool { return true }, rows(inner)) }, nil},
	"runner.Expand": {ofWriter, func(inner any) any {
		return runner.Expand(func(_ context.Context, into []row, _ int) ([]row, error) { return into, nil }, rows(inner))
	}, nil},
	"runner.Classify": {ofWriter, func(inner any) any {
		return runner.Classify(func(row) int { return 0 }, map[int]runner.Writer[row]{0: rows(inner)})[0]
	}, nil},
}

// call calls a method with a context, if it takes one, and zero values.
func call(ctx context.Context, method reflect.Value) {
	var args []reflect.Value
	for parameter := range method.Type().Ins() {
		args = append(args, reflect.Zero(parameter))
	}
	if len(args) > 0 {
		args[0] = reflect.ValueOf(ctx)
	}
	method.Call(args)
}

// outcome uses a wrapper as the engine would, and says what became of an ability of the component in it.
func outcome(ctx context.Context, w wrapper, a ability, resumes bool) string {
	called, rest := spy{}, next{}
	if resumes {
		rest.inner = stream{called}
	}
	wrapped := w.wrap(a.with(called, rest))
	if opened, ok := runner.As[runner.Stream](wrapped); ok && opened.Open(ctx, nil) != nil {
		return "refused"
	}
	if w.ofReader {
		call(ctx, reflect.ValueOf(wrapped).MethodByName("Read"))
	}
	found, ok := a.find(wrapped)
	if !ok {
		return "dropped"
	}
	for _, method := range slices.Backward(slices.Collect(a.kind.Methods())) { // Close comes last.
		if !called[method.Name] {
			call(ctx, reflect.ValueOf(found).MethodByName(method.Name))
		}
		if !called[method.Name] {
			return "dropped"
		}
	}
	return "passed on"
}

func TestEveryWrapperPassesOnOrRefusesEveryAbility(t *testing.T) {
	for name, w := range wrappers {
		for _, a := range abilities {
			want := "passed on"
			if slices.Contains(w.refuses, a.kind.Name()) {
				want = "refused"
			}
			if a.ofReader == w.ofReader {
				assert.Equal(t, want, outcome(t.Context(), w, a, true), "%s of a %s", name, a.kind)
			}
			// A guarantee qualifies a position, so it counts only in a stream.
			if a.ofReader == w.ofReader && a.kind.Name() != "Guarantor" {
				assert.Equal(t, want, outcome(t.Context(), w, a, false), "%s of a %s that cannot resume", name, a.kind)
			}
		}
	}
}

func TestAWrapperThatDropsAbilitiesIsFound(t *testing.T) {
	careless := wrapper{wrap: func(inner any) any { return runner.WriterFunc[row](rows(inner).Write) }}
	for _, a := range abilities {
		assert.Equal(t, "dropped", outcome(t.Context(), careless, a, true), a.kind)
	}
}

// packages returns the exported names of the engine and of all that is built on it, as the compiler sees them.
func packages(t *testing.T) (all []*types.Package) {
	list := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", "./runner/...")
	list.Dir, list.Stderr = testenv.Root(t), t.Output()
	out, err := list.Output()
	require.NoError(t, err)
	files := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) })
	for path := range files {
		if strings.HasPrefix(path, "github.com/tranche-dev/tranche/") {
			found, err := compiled.Import(path)
			require.NoError(t, err)
			all = append(all, found)
		}
	}
	return all
}

// ofItems matches the methods by which readers and writers are known.
var ofItems = regexp.MustCompile(`(?m)\.(Read\(\w* ?context\.Context\)|Write\(\w* ?context\.Context, )`)

// holdsComponent reports whether one of the parameters or results is a reader or writer, or a list or map of them.
// A database has such methods too, and is neither.
func holdsComponent(tuple *types.Tuple) bool {
	for variable := range tuple.Variables() {
		kind := variable.Type()
		switch collection := kind.(type) {
		case *types.Slice:
			kind = collection.Elem()
		case *types.Map:
			kind = collection.Elem()
		}
		for method := range types.NewMethodSet(kind).Methods() {
			if ofItems.MatchString(method.Obj().String()) && !strings.HasSuffix(kind.String(), ".DB") {
				return true
			}
		}
	}
	return false
}

func TestEveryAbilityAndEveryWrapperIsListed(t *testing.T) {
	var interfaces, functions, listed []string
	for _, found := range packages(t) {
		for _, name := range slices.DeleteFunc(found.Scope().Names(), func(name string) bool { return !token.IsExported(name) }) {
			switch object := found.Scope().Lookup(name).(type) {
			case *types.TypeName:
				if found.Name() == "runner" && types.IsInterface(object.Type()) && !slices.Contains(notAbilities, name) {
					interfaces = append(interfaces, name)
				}
			case *types.Func:
				if holdsComponent(object.Signature().Params()) && holdsComponent(object.Signature().Results()) {
					functions = append(functions, found.Name()+"."+name)
				}
			}
		}
	}
	for _, a := range abilities {
		listed = append(listed, a.kind.Name())
	}
	assert.ElementsMatch(t, interfaces, slices.Compact(slices.Sorted(slices.Values(listed))))
	assert.ElementsMatch(t, functions, slices.Collect(maps.Keys(wrappers)))
}
