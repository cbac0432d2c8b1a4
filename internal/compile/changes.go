package compile

import (
	"fmt"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/runner/connector/sql"
)

func changesReader(s site) (Reader, error) {
	return using(s.b, s.Connection, database, func(db *sql.DB) (Reader, error) {
		return sql.NewChangesReader(db, s.Options.(options.ChangesReader), s.b.slotOwner(), s.ends, s.env)
	})
}

// slotOwner spells the job's servers, so that a copy of the job which writes elsewhere, as in a test, gets slots of its own.
func (b *builder) slotOwner() string {
	var places []string
	for _, connection := range b.job.Spec.Connections {
		url, _ := address(b, connection.Name) // Whoever uses it gives any error.
		places = append(places, definition.Place(url))
	}
	return fmt.Sprintf("%q", slices.Sorted(slices.Values(places)))
}
