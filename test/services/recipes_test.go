//go:build services

package services_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
	"github.com/tranche-dev/tranche/internal/testenv/gnupg"
	"github.com/tranche-dev/tranche/internal/testenv/manual"
	"github.com/tranche-dev/tranche/internal/testenv/sshd"
)

// A new page in docs/recipes is tested by being there. Package manual says how to write one.
// Each of its runs is rehearsed first.
func TestEveryRecipeDoesWhatItShows(t *testing.T) {
	pages, err := filepath.Glob(testenv.Root(t, "docs", "recipes", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	for _, page := range pages {
		t.Run(filepath.Base(page), func(t *testing.T) {
			var calls atomic.Int64
			webhook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
			defer webhook.Close()
			server := sshd.New(t, sshd.Whole)
			for name, value := range server.Variables {
				t.Setenv(name, value)
			}
			db, recipe := newDatabase(t), manual.Read(t, page).Without("## On a cluster")
			groups := func() string { return "" }
			if strings.Contains(recipe.Text, "$BROKER") {
				groups = offerBroker(t, "payments", "tranche.local.book-payments.book")
			}
			recipe.World = func() string { return fmt.Sprint(db.dump(), binary.Snapshot(t, server.Dir), calls.Load(), groups()) }
			recipe.Follow(t, "SFTP="+server.URL, "SERVER="+server.Dir, "GNUPGHOME="+gnupg.New(t).Dir,
				"DB="+db.url.String(), "WEBHOOK="+webhook.URL, "PSQLRC=/dev/null")
		})
	}
}
