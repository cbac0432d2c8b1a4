package clustersource

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/web/page"
)

func TestAnOldLedgerThatIsKeptDoesNotMakePrunedDaysMissing(t *testing.T) {
	job := &v1alpha1.BatchJob{Spec: v1alpha1.BatchJobSpec{History: &v1alpha1.History{Ledgers: new(int32(2))}}}
	ended := func(daysAgo int) page.Entry {
		return page.Entry{Result: page.Loaded, Ended: time.Now().AddDate(0, 0, -daysAgo)}
	}
	entries := []page.Entry{ended(30), ended(1), ended(2)}
	assert.Equal(t, entries[2].Ended, forgotten(job, entries))
	assert.True(t, forgotten(job, entries[:1]).Before(entries[0].Ended), "with room left, only age prunes")
}
