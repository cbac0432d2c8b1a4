package files

import (
	"cmp"
	"context"
	"errors"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/storage"
)

type awaitedFile struct {
	connection options.Name
	path       options.Path
	env        connector.Env
}

// NewAwaited returns the files at a path or pattern, for a [runner.Wait]. They
// are there once at least one matches, and none is still being written.
func NewAwaited(connection options.Name, path options.Path, env connector.Env) runner.Awaited {
	return awaitedFile{connection, path, env}
}

func (a awaitedFile) Describe(ctx context.Context) (string, error) {
	path, err := a.env.Path(ctx, a.path)
	if err != nil || a.connection == "" {
		return path.String(), err
	}
	return path.String() + " in " + string(a.connection), nil
}

func (a awaitedFile) Look(ctx context.Context) (bool, error) {
	backend, noBackend := a.env.Storage(a.connection)
	path, noPath := a.env.Path(ctx, a.path)
	if err := cmp.Or(noBackend, noPath); err != nil {
		return false, err
	}
	files, err := backend.Glob(ctx, path)
	switch {
	case err != nil:
		return false, err
	case len(files) > 0:
		return fileset.AllWhole(ctx, backend, path, files)
	}
	// A missing bucket is a mistake. A missing directory may come with the file, but is worth a word.
	err = backend.CheckFolder(ctx, path)
	if errors.Is(err, storage.ErrNoDirectory) {
		err = runner.Transient(err)
	}
	return false, err
}
