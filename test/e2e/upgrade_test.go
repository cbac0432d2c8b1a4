//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
)

const (
	release                  = "b031534"
	releaseImage, todayImage = "localhost/tranche:" + release, "localhost/tranche:dev"
)

// installRelease puts the release's CRDs, roles and operator in the place of today's.
func installRelease(t *testing.T) {
	dir, system := t.TempDir(), space{t, "tranche-system"}
	runIn(t, testenv.Root(t), "git", "archive", "--output", filepath.Join(dir, "source.tar"), release)
	runIn(t, dir, "tar", "-xf", "source.tar")
	runIn(t, dir, "go", "run", "./cmd/tranche-image", "--add", "operator=./cmd/operator", "--tag", releaseImage, "--output", "image.tar", "./cmd/tranche")
	loadImage(t, dir)
	runIn(t, dir, "kubectl", "kustomize", "config/default", "--output", "install.yaml")

	t.Cleanup(func() { assert.NoError(t, install()) })
	system.kubectl("delete", "validatingadmissionpolicies,validatingadmissionpolicybindings", "tranche-launch")
	system.apply(strings.ReplaceAll(system.read(filepath.Join(dir, "install.yaml")), todayImage, releaseImage))
	system.awaitOnlyImage(releaseImage)
	require.NotContains(t, system.kubectl("get", "crd", "batchjobs.tranche.dev", "-o", "jsonpath={.spec}"), "autoRestart")
}

// awaitOnlyImage waits until the namespace has one pod, which runs that image.
func (s space) awaitOnlyImage(image string) {
	s.Helper()
	s.eventually(func(c *assert.CollectT) {
		assert.Equal(c, image+" Running", s.kubectl("get", "pods", "-o", "jsonpath={.items[*].spec.containers[0].image} {.items[*].status.phase}"))
	})
}

// This test runs alone, as it replaces the operator.
func TestEveryRunGoesOnAfterAnUpgrade(t *testing.T) {
	installRelease(t)
	finished, failed, working, interrupted := newSpace(t).newLoad(), newSpace(t).newLoad(), newSpace(t).newLoad(), newSpace(t).newLoad()
	parted := newSpace(t).newPartedLoad(3, 2, ", atomic: false", "") // The release has no such field.
	finished.pace(0)
	failed.pace(0)
	parted.pace(2)
	failed.data.put("in.csv", strings.Replace(failed.input, "\n99876,1.25\n", "\n99876,1.2S\n", 1))
	for _, l := range []*load{parted, working, interrupted, finished, failed} {
		l.start("load")
	}
	atWork := []*load{parted, working, interrupted}
	for _, l := range atWork {
		l.awaitMore(0)
		l.db.exec("BEGIN; LOCK TABLE pace") // That holds it within a chunk.
	}
	result, failure := finished.finish(), failed.awaitEnding("load", v1alpha1.Failed)

	require.NoError(t, install())
	space{t, "tranche-system"}.awaitOnlyImage(todayImage)

	interrupted.killPods()
	interrupted.await("load", "recovering", func(status v1alpha1.BatchJobRunStatus) bool { return status.Executions[0].Attempts == 2 })
	interrupted.awaitOnlyImage(releaseImage)
	assert.Equal(t, failure.Report, failed.awaitEnding("load", v1alpha1.Failed).Report)
	failed.data.put("in.csv", failed.input)
	failed.patch("batchjobrun", "load", `"restart": 1`)
	for _, l := range atWork {
		require.Equal(t, "STARTED", l.kubectl("get", "batchjobrun", "load", "-o", "jsonpath={.status.batchStatus}"))
		l.db.exec("UPDATE pace SET seconds = 0; COMMIT")
	}

	parted.finishParts()
	assert.EqualValues(t, 1, working.finish().Executions[0].Attempts, "its pod was left alone")
	assert.Len(t, interrupted.finish().Executions, 1)
	failed.finish()
	assert.Contains(t, failed.kubectl("get", "pods", "-o", "jsonpath={.items[*].spec.containers[0].image}"), todayImage)
	assert.Equal(t, result.Report, finished.finish().Report)
	for l, endings := range map[*load]string{finished: "(COMPLETED)", working: "(COMPLETED)", interrupted: "(COMPLETED)", failed: "(FAILED+COMPLETED)"} {
		assert.Equal(t, endings, l.endings())
	}
}
