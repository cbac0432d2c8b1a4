//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/manual"
)

func TestALoadIsRehearsedMendedAndUndoneByTheRecipe(t *testing.T) {
	t.Parallel()
	follow := func(s space, recipe manual.Page) {
		db := s.newDatabase().conn.Config()
		recipe.Follow(s.T, fmt.Sprintf("DB=host=%s port=%d user=%s dbname=%s", db.Host, db.Port, db.User, db.Database), "PGPASSWORD="+db.Password,
			"PSQLRC=/dev/null", "KUBECONFIG="+s.kubeconfig())
	}
	recipe := manual.Read(t, testenv.Root(t, "docs", "recipes", "rehearse-mend-and-undo.md")).Without("## On your machine")
	t.Run("on a volume", func(t *testing.T) {
		t.Parallel()
		s := newSpace(t)
		volume := s.newVolume("rejects")
		follow(s, recipe.Without("### Rejects in a bucket instead"))
		assert.Contains(t, volume.get("rejects-2026-12-30.jsonl"), "twenty")
	})
	t.Run("in a bucket", func(t *testing.T) {
		t.Parallel()
		s := newSpace(t)
		bucket := s.newBucket("bucket")
		s.kubectl("patch", "secret", "bucket", "--patch", fmt.Sprintf(`{"stringData": {"url": %q}}`, bucket.URL))
		follow(s, recipe)
		assert.Contains(t, bucket.Get("rejects-2026-12-30.jsonl"), "twenty")
	})
}
