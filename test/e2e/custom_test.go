//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
)

func runIn(t *testing.T, dir string, command ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", command, output)
}

// loadImage puts a directory's image.tar on the node.
func loadImage(t *testing.T, dir string) {
	runIn(t, dir, append(strings.Fields(testenv.Server(t, "TRANCHE_E2E_LOAD")), filepath.Join(dir, "image.tar"))...)
}

// This test runs alone, as compiling would slow the pods of the others.
func TestOwnModuleBuildsARunnerImage(t *testing.T) {
	const module, image = "github.com/tranche-dev/tranche", "localhost/custom-runner:dev"
	s, dir := newSpace(t), t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(testenv.Root(t, "examples", "custom-runner"))))
	runIn(t, dir, "go", "mod", "init", "example.com/runner")
	runIn(t, dir, "go", "mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+testenv.Root(t))
	runIn(t, dir, "go", "mod", "edit", "-tool", module+"/cmd/tranche-image")
	runIn(t, dir, "go", "mod", "tidy")
	runIn(t, dir, "go", "tool", "tranche-image", "--tag", image, "--output", "image.tar", ".")
	loadImage(t, dir)

	s.apply(strings.Replace(s.read(filepath.Join(dir, "job.yaml")), image, "localhost/tranche:dev", 1))
	s.start("tax")
	refusal := s.awaitEnding("tax", v1alpha1.Failed).Failure
	assert.Equal(t, "InvalidJob", refusal.Reason, "the operator's own image has no such processor")
	assert.Contains(t, refusal.Message, `"tax"`)

	s.kubectl("apply", "-f", filepath.Join(dir, "job.yaml"))
	s.patch("batchjobrun", "tax", `"restart": 1`)
	s.awaitEnding("tax", v1alpha1.Completed)
	assert.Regexp(t, `(?s)kettle: tax 5\.70.*mug: tax 0\.76`, s.logs("tax"))
}
