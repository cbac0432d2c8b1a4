package testenv

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Patch replaces text in a source file, for one build. Without From, it adds a file whose text is To.
type Patch struct{ File, From, To string }

// Overlay returns a file for the go command's -overlay flag.
func Overlay(t *testing.T, patches ...Patch) string {
	t.Helper()
	dir, replaced := t.TempDir(), map[string]string{}
	for i, patch := range patches {
		original, text := Root(t, patch.File), patch.To
		if patch.From != "" {
			source, err := os.ReadFile(cmp.Or(replaced[original], original))
			require.NoError(t, err)
			require.Equal(t, 1, strings.Count(string(source), patch.From), "%s has changed, and so must its patch", patch.File)
			text = strings.Replace(string(source), patch.From, patch.To, 1)
		}
		replaced[original] = filepath.Join(dir, strconv.Itoa(i))
		require.NoError(t, os.WriteFile(replaced[original], []byte(text), 0o600))
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replaced})
	require.NoError(t, err)
	path := filepath.Join(dir, "overlay.json")
	require.NoError(t, os.WriteFile(path, overlay, 0o600))
	return path
}
