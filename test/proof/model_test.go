//go:build proof

package proof_test

import (
	"os"
	"os/exec"
	"path"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
)

const loadModel, correctionModel = "internal/checkpoint/protocol.pml", "internal/resume/corrections.pml"

// spin checks a model with a macro defined, for failed assertions and deadlocks, or else for runs that never end.
// It returns the verifier's report.
func spin(t *testing.T, model, macro string, endless bool) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(testenv.Root(t, path.Dir(model)))))
	mode, verify := "-DSAFETY", []string{"./pan", "-n"}
	if endless {
		mode, verify = "-DNP", append(verify, "-l") // The model has no progress labels, so any cycle counts.
	}
	var report []byte
	for _, command := range [][]string{{"spin", "-a", "-D" + macro, path.Base(model)}, {"cc", "-O1", "-w", mode, "-o", "pan", "pan.c"}, verify} {
		cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
		cmd.Dir = dir
		var err error
		report, err = cmd.CombinedOutput()
		require.NoError(t, err, "%s: %s", command, report)
	}
	return string(report)
}

func TestModels(t *testing.T) {
	t.Parallel()
	for _, model := range []string{loadModel, correctionModel} {
		for macro, endless := range map[string]bool{"WHOLE": false, "ENDLESS": true} {
			report := spin(t, model, macro, endless)
			assert.Contains(t, report, "errors: 0")
			assert.NotRegexp(t, "(?i)not completed|too small|out of memory", report)
			t.Log(model, regexp.MustCompile(`\S+ states, stored`).FindString(report))
		}
	}
}
