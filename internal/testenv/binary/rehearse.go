package binary

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
)

// Snapshot describes everything under a directory: each entry with its mode and time, and what each file holds.
func Snapshot(t *testing.T, dir string) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			fmt.Fprintln(&text, path)
			return err
		}
		info, err := entry.Info()
		require.NoError(t, err)
		content, err := os.ReadFile(filepath.Join(dir, path))
		fmt.Fprintf(&text, "%s %s %s %x\n", path, info.Mode(), info.ModTime(), sha256.Sum256(content))
		return err
	}))
	return text.String()
}

// ChangesNothing runs the process, and requires that its directory stays as it was, and so does what each of the functions describes.
func (p *Process) ChangesNothing(world ...func() string) *Process {
	p.t.Helper()
	describe := func() string {
		texts := []string{Snapshot(p.t, p.Dir)}
		for _, part := range world {
			texts = append(texts, part())
		}
		return strings.Join(texts, "\n")
	}
	before := describe()
	require.NoError(p.t, p.Start())
	_ = p.Wait() // The caller judges its code.
	require.Equal(p.t, before, describe(), p.Out.String()+p.Log.String())
	return p
}

// RehearseSample requires that a dry run of a file of config/samples completes and changes nothing.
func (d Dir) RehearseSample(name string, args []string, world ...func() string) *Process {
	d.t.Helper()
	args = append([]string{"run", "--dry-run", "-f", testenv.Root(d.t, "config", "samples", name+".yaml")}, args...)
	return d.Command(args...).ChangesNothing(world...).Exits(0)
}
