// Package testenv gives tests what they need from outside the process: files and servers.
package testenv

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// start is where the tests began, before any of them moved to a directory of its own.
var start, _ = os.Getwd()

// Root returns the path of a file in the repository.
func Root(t testing.TB, parts ...string) string {
	t.Helper()
	for dir := start; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "LICENSE")); err == nil {
			return filepath.Join(append([]string{dir}, parts...)...)
		}
	}
	t.Fatal("the test is not running inside the repository")
	return ""
}

// Shared returns the path of a reference file kept beside the repository.
// Without it the test is skipped, but fails in CI.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := Root(t, "..", "shared", name)
	_, err := os.Stat(path)
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("no reference data: %v", err)
	}
	require.NoError(t, err)
	return path
}

// Server returns the address in an environment variable, and fails without it.
func Server(t testing.TB, variable string) string {
	t.Helper()
	address := os.Getenv(variable)
	require.NotEmpty(t, address, "%s is not set; `make test-services` starts the servers", variable)
	return address
}

var rejectCheck = regexp.MustCompile(`-\w{8}"}\n`)

// WithoutInstance takes out of a rejects file what ties each id to its instance.
func WithoutInstance(rejects string) string { return rejectCheck.ReplaceAllString(rejects, "\"}\n") }
