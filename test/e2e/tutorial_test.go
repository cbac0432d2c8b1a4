//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
	"github.com/tranche-dev/tranche/internal/testenv/manual"
)

func TestTheReleaseRunsTheTutorial(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	db := s.newDatabase()
	s.kubectl("delete", "secret", "warehouse") // The reader creates it.

	release := unpackRelease(t)
	page := manual.Read(t, filepath.Join(release, "docs", "tutorial.md"))
	page.Program = filepath.Join(release, "tranche")
	page.Follow(t, "DB="+db.url.String(), "KUBECONFIG="+s.kubeconfig())
	assert.Equal(t, "(4,682.50)", db.row("SELECT count(*), sum(worth) FROM stock WHERE day = '2026-03-02'"))

	// The test cannot wait for the night.
	s.patch("batchjob", "stock", `"schedule": {"cron": "*/5 * * * * *"}`)
	s.eventually(func(c *assert.CollectT) {
		assert.Equal(c, "(4,682.50)", db.row("SELECT count(*), sum(worth) FROM stock WHERE day = (now() AT TIME ZONE 'Europe/Berlin')::date"))
	})
}

// unpackRelease checks and unpacks this platform's archive outside the checkout, and returns its folder.
func unpackRelease(t *testing.T) string {
	dir := binary.In(t).Using("bash")
	dir.Command("-ec", `(cd "$0" && sha256sum --check --ignore-missing checksums.txt) | grep -Fx "$1: OK"; tar -xzf "$0/$1"`,
		testenv.Root(t, "dist"), "tranche-"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz").Exits(0)
	return filepath.Join(dir.Path, "tranche")
}

// kubeconfig returns a KUBECONFIG whose default namespace is the test's.
func (s space) kubeconfig() string {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	config, err := rules.Load()
	require.NoError(s, err)
	config.Contexts[config.CurrentContext].Namespace = s.name
	text, err := clientcmd.Write(*config)
	require.NoError(s, err)
	path := filepath.Join(s.TempDir(), "kubeconfig")
	require.NoError(s, os.WriteFile(path, text, 0o600))
	return path
}
