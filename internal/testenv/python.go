package testenv

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Python runs a script that may import the libraries of hack/counterparts.txt, and returns what it printed.
// Without them the test is skipped, but fails in CI.
func Python(t testing.TB, script string, args ...string) string {
	t.Helper()
	_, err := os.Stat(Root(t, "bin", "counterparts", "installed.txt"))
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("run `make counterparts`: %v", err)
	}
	require.NoError(t, err)
	var complaints strings.Builder
	python := exec.CommandContext(t.Context(), "python3", append([]string{"-s", "-c", script}, args...)...)
	python.Env = append(os.Environ(), "PYTHONPATH="+Root(t, "bin", "counterparts"), "PYTHONUTF8=1")
	python.Stderr = &complaints
	printed, err := python.Output()
	require.NoError(t, err, complaints.String())
	return string(printed)
}
