package storage_test

import (
	"testing"

	"github.com/tranche-dev/tranche/internal/testenv/backends"
	"github.com/tranche-dev/tranche/runner/storage"
)

func TestVolumesKeepTheContract(t *testing.T) {
	backends.Contract(t, func(t *testing.T) storage.Backend {
		t.Chdir(t.TempDir())
		return local
	})
}

func TestADirectoryKeepsTheContract(t *testing.T) {
	backends.Contract(t, func(t *testing.T) storage.Backend { return storage.NewDirectory(local, t.TempDir()) })
}
