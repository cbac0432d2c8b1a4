package compile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/history"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/storage"
)

// carry builds the job's state, if it has any.
func (b *builder) carry() *runner.Carry {
	declared := b.job.Spec.State
	if len(declared) == 0 {
		return nil
	}
	fields, initial, next := definition.StateOf(&b.job.Spec).Fields(), map[string]string{}, make([]record.Func, len(declared))
	for i, variable := range declared {
		var err error
		next[i], err = b.compiler.Expression(string(variable.Next), nil)
		b.problems.Check(index("spec.state", i)+".next", err)
		initial[variable.Name] = variable.Initial
	}
	var sources []runner.Store
	for _, step := range b.job.Spec.Steps {
		if step.SQL == nil || !queriesSource(b.job, step.SQL) {
			continue
		}
		if db, err := database(b, step.SQL.Connection); err == nil { // The step reports the error.
			sources = append(sources, db)
		}
	}
	nextValues := func(ctx context.Context) (map[string]string, error) {
		values := map[string]string{}
		for i, field := range fields {
			value, err := next[i](ctx, record.Record{})
			if err == nil {
				value, err = value.Convert(field.Type)
			}
			if err != nil {
				return nil, fmt.Errorf("%s.next: %w", index("spec.state", i), err)
			}
			if !value.IsNull() {
				values[field.Name] = value.Text()
			}
		}
		return values, nil
	}
	return &runner.Carry{Initial: initial, Source: b.stateSource(), Home: b.stateHome(), Sources: sources, Next: nextValues}
}

// stateSource is a digest of the first address that a reader reads, if any does.
func (b *builder) stateSource() string {
	for _, step := range b.job.Spec.Steps {
		for _, use := range options.Settings("", definition.Readers(&step)) {
			if use.Kind == options.IsConnection {
				url, _ := address(b, options.Name(use.Text)) // The step reports any error.
				return definition.Place(url)
			}
		}
	}
	return ""
}

// stateFile keeps a job's state in a hidden file among the files that it writes.
type stateFile struct {
	env        connector.Env
	connection options.Name
	path       options.Path
}

// stateHome returns a file in the folder that all of the first file writer's paths share, or nil.
// Someone else's server is no place for it.
func (b *builder) stateHome() history.CarryHome {
	for _, step := range b.job.Spec.Steps {
		for _, output := range definition.WriterFiles("", &step) {
			backend, _ := b.env().Storage(output.Connection) // The step reports any error.
			_, others := backend.(*storage.Server)
			if fixed, _, _ := strings.Cut(output.Path, "$("); fixed != "" && !others {
				folder, _ := path.Split(fixed)
				name := fmt.Sprintf("%s.tranche-state-%s-%s.json", folder, b.Run.Namespace, b.job.Name)
				return stateFile{b.env(), output.Connection, options.Path(name)}
			}
		}
	}
	return nil
}

func (f stateFile) locate(ctx context.Context) (storage.Backend, string, error) {
	backend, err := f.env.Storage(f.connection)
	if err != nil {
		return nil, "", err
	}
	name, err := f.env.Name(ctx, backend, f.path)
	return backend, name, err
}

func (f stateFile) Load(ctx context.Context) (carried runner.Carried, err error) {
	backend, name, err := f.locate(ctx)
	if err != nil {
		return carried, err
	}
	content, _, err := backend.Open(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return carried, nil
	} else if err != nil {
		return carried, err
	}
	defer content.Close()
	if err := json.NewDecoder(io.LimitReader(content, 2*ledger.MaxContextBytes)).Decode(&carried); err != nil {
		return carried, fmt.Errorf("reading the job's state in %s: %w", name, err)
	}
	return carried, nil
}

func (f stateFile) Save(ctx context.Context, carried runner.Carried) error {
	backend, name, err := f.locate(ctx)
	if err != nil {
		return err
	}
	return backend.Put(ctx, name, func(to io.Writer) error { return json.NewEncoder(to).Encode(carried) })
}
