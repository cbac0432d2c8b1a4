//go:build services

package services_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/gnupg"
	"github.com/tranche-dev/tranche/internal/testenv/manual"
	"github.com/tranche-dev/tranche/internal/testenv/sshd"
)

// A new page in docs/recipes is tested by being there. Package manual says how to write one.
func TestEveryRecipeDoesWhatItShows(t *testing.T) {
	pages, err := filepath.Glob(testenv.Root(t, "docs", "recipes", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	for _, page := range pages {
		t.Run(filepath.Base(page), func(t *testing.T) {
			webhook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
			defer webhook.Close()
			server := sshd.New(t, sshd.Whole)
			for name, value := range server.Variables {
				t.Setenv(name, value)
			}
			manual.Read(t, page).Follow(t, "SFTP="+server.URL, "SERVER="+server.Dir, "GNUPGHOME="+gnupg.New(t).Dir,
				"DB="+newDatabase(t).url.String(), "WEBHOOK="+webhook.URL, "PSQLRC=/dev/null")
		})
	}
}
