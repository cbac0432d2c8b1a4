package definition

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// KeptLedgers says how many instances a job remembers after their runs are gone, and for how long.
func KeptLedgers(job *v1alpha1.BatchJob) (count int32, age time.Duration) {
	const defaultCount, defaultDays = 100, 90
	history := ptr.Deref(job.Spec.History, v1alpha1.History{})
	return ptr.Deref(history.Ledgers, defaultCount), time.Duration(ptr.Deref(history.LedgerDays, defaultDays)) * 24 * time.Hour
}
