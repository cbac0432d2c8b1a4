//go:build chaos

package chaos_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
)

// patch replaces text in a source file, for one build.
type patch struct{ file, from, to string }

// announce has the runner name each boundary on descriptor 3, and wait for a byte on descriptor 4.
var announce = patch{"runner/launch.go", "l.AtBoundary = func(Boundary) {}", "l.AtBoundary = announce"}

const announcer = `package runner

import ("fmt"; "os"; "sync")

var (
	announcing sync.Mutex
	said, heard = os.NewFile(3, "said"), os.NewFile(4, "heard")
)

func announce(at Boundary) {
	announcing.Lock()
	defer announcing.Unlock()
	fmt.Fprintln(said, at)
	heard.Read(make([]byte, 1))
}
`

// build returns the path of a runner that is cmd/tranche but for the patches.
func build(t *testing.T, broken *patch) string {
	dir, replaced := t.TempDir(), map[string]string{}
	put := func(file, text string) {
		replaced[testenv.Root(t, file)] = filepath.Join(dir, filepath.Base(file))
		require.NoError(t, os.WriteFile(filepath.Join(dir, filepath.Base(file)), []byte(text), 0o600))
	}
	put("runner/announce.go", announcer)
	for _, p := range []*patch{&announce, broken} {
		if p != nil {
			text, err := os.ReadFile(testenv.Root(t, p.file))
			require.NoError(t, err)
			require.Equal(t, 1, strings.Count(string(text), p.from), "%s has changed, and so must its patch", p.file)
			put(p.file, strings.Replace(string(text), p.from, p.to, 1))
		}
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replaced})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))
	cmd := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-overlay", filepath.Join(dir, "overlay.json"), "-o", dir, "./cmd/tranche")
	cmd.Dir = testenv.Root(t)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return filepath.Join(dir, "tranche")
}
