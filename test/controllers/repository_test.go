//go:build gitops

package controllers_test

import (
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// repository is served by Git's own HTTP backend, on loopback.
type repository struct {
	t        *testing.T
	dir, url string
}

func newRepository(t *testing.T) repository {
	git, err := exec.LookPath("git")
	require.NoError(t, err)
	root := t.TempDir()
	server := httptest.NewServer(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}})
	t.Cleanup(server.Close)
	r := repository{t, filepath.Join(root, "platform"), server.URL + "/platform"}
	require.NoError(t, os.Mkdir(r.dir, 0o700))
	r.git("init", "--initial-branch=main")
	return r
}

func (r repository) git(args ...string) string {
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}, args...)...)
	cmd.Dir = r.dir
	output, err := cmd.CombinedOutput()
	require.NoError(r.t, err, "%s", output)
	return strings.TrimSpace(string(output))
}

func (r repository) write(name, text string) {
	path := filepath.Join(r.dir, name)
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(r.t, os.WriteFile(path, []byte(text), 0o600))
}

func (r repository) edit(name, old, replacement string) {
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	require.NoError(r.t, err)
	require.Contains(r.t, string(text), old)
	r.write(name, strings.Replace(string(text), old, replacement, 1))
}

func (r repository) commit(message string) {
	r.git("add", "--all")
	r.git("commit", "--message", message)
}

func (r repository) head() string { return r.git("rev-parse", "HEAD") }
