//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// Each quota is too small for the two runners and the pods of their steps. The second also counts the pods that have finished.
func TestRunsWaitForQuotaAndDoNotStarveEachOther(t *testing.T) {
	t.Parallel()
	for resource, room := range map[string]int{"pods": 1, "count/pods": 2} {
		t.Run(resource, func(t *testing.T) {
			t.Parallel()
			l := newSpace(t).newPartedLoad(3, 2)
			l.pace(0)
			l.apply(`{apiVersion: tranche.dev/v1alpha1, kind: BatchJob, metadata: {name: other},
  spec: {steps: [{name: a, container: {image: "busybox:local", command: ["true"]}}]}}`)
			l.kubectl("create", "quota", "tight", "--hard", resource+"=0")
			l.kubectl("wait", "quota/tight", "--for", "jsonpath={.status.used}")
			for _, name := range []string{"load", "other"} {
				l.start(name)
				l.await(name, "waiting for quota", func(status v1alpha1.BatchJobRunStatus) bool {
					return strings.Contains(message(status), "ResourceQuota tight: it needs "+resource+"=1")
				})
				l.kubectl("wait", "batchjob/"+name, "--for", "jsonpath={.status.waiting}=1")
			}

			l.patch("quota", "tight", fmt.Sprintf(`"hard": {%q: %d}`, resource, room))
			assert.Len(t, l.awaitEnding("other", v1alpha1.Completed).Executions, 1)
			l.finishParts()
		})
	}
}
