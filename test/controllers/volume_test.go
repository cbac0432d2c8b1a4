//go:build gitops

package controllers_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/tranche-dev/tranche/internal/testenv"
)

// volume is the jobs' /data, with their input and their database. It outlives clusters.
type volume struct {
	t   *testing.T
	dir string
}

func newVolume(t *testing.T) volume {
	dir := t.TempDir()
	require.NoError(t, os.Chmod(dir, 0o777))
	return volume{t, dir}
}

// manifests reads a file of testdata, in which VOLUME stands for the directory.
func (v volume) manifests(name string) string {
	return strings.ReplaceAll(testenv.ReadFile(v.t, filepath.Join("testdata", name)), "VOLUME", v.dir)
}

func (v volume) deliver(name, text string) {
	draft := filepath.Join(v.dir, ".draft")
	require.NoError(v.t, os.WriteFile(draft, []byte(text), 0o644))
	require.NoError(v.t, os.Rename(draft, filepath.Join(v.dir, name)))
}

// query returns the one value of a query.
func (v volume) query(text string) (value string) {
	db, err := sql.Open("sqlite", "file:"+filepath.Join(v.dir, "shop.db")+"?mode=ro&_pragma=busy_timeout(60000)")
	require.NoError(v.t, err)
	defer db.Close()
	require.NoError(v.t, db.QueryRow(text).Scan(&value))
	return value
}
