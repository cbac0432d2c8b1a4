package files_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/files"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

type operation = options.FileOperation

func move(from, to options.Path) operation {
	return operation{Move: &options.Transfer{From: from, To: to}}
}

func duplicate(from, to options.Path) operation {
	return operation{Copy: &options.Transfer{From: from, To: to}}
}

// create moves the test to a directory of files that each hold their name.
func create(t *testing.T, names ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, name := range names {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(name), 0o600))
	}
}

func tree(t *testing.T) map[string]string {
	t.Helper()
	found := map[string]string{}
	require.NoError(t, filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(name)
		found[name] = string(content)
		return err
	}))
	return found
}

func job(operations ...operation) *runner.Job {
	return &runner.Job{Name: "job", Steps: []runner.Step{{Name: "files", Do: runner.Task(files.NewTasklet(operations, connector.Env{}))}}}
}

// Each operation here would destroy something if it ran again after the next.
func TestRotationSurvivesAnyFault(t *testing.T) {
	trial := func(t *testing.T) runnertest.Trial {
		create(t, "current", "previous", "next", "in/a.csv", "in/b.csv", "in/c.txt")
		return runnertest.Trial{
			Job: func() *runner.Job {
				return job(operation{Delete: "previous"}, move("current", "previous"), duplicate("next", "current"),
					move("in/*.csv", "archive/"), move("next", "in/d.csv"), operation{Delete: "none/*"})
			},
			Check: func(result runner.Instance) {
				require.Equal(t, runner.Completed, result.Status, "%v", result.Failure)
				assert.Equal(t, map[string]string{
					"previous": "current", "current": "next", "in/c.txt": "in/c.txt", "in/d.csv": "next",
					"archive/a.csv": "in/a.csv", "archive/b.csv": "in/b.csv",
				}, tree(t))
			},
		}
	}
	t.Run("crash", func(t *testing.T) { runnertest.CrashEverywhere(t, trial) })
	t.Run("freeze", func(t *testing.T) { runnertest.FreezeEverywhere(t, trial) })
}

func TestRefusalsTouchNothing(t *testing.T) {
	for want, refused := range map[string]operation{
		"cannot move gone: there is no such file": move("gone", "stale"),
		"cannot copy gone: there is no such file": duplicate("gone", "new"),
		"both a/x and b/x would become out/x":     move("*/x", "out/"),
		"a directory needs a final slash":         move("*/x", "out"),
		"cannot be a pattern":                     move("a/*", "b/*"),
		"are the same file":                       duplicate("stale", "./stale"),
		"a is not a file":                         {Delete: "a"},
	} {
		t.Run(want, func(t *testing.T) {
			create(t, "stale", "a/x", "b/x")
			before := tree(t)
			result, err := job(refused).Run(t.Context(), runnertest.Launch(t))
			require.NoError(t, err)
			require.Equal(t, runner.Failed, result.Status)
			assert.Contains(t, result.Failure.Message, want)
			assert.Equal(t, before, tree(t))
		})
	}
}

func TestFileThatKeepsChangingIsStillMoved(t *testing.T) {
	create(t, "log")
	tasklet := files.NewTasklet([]operation{move("log", "old")}, connector.Env{})
	require.NoError(t, tasklet.Open(t.Context(), nil))
	for size, done := int64(10), false; !done; size++ {
		require.Less(t, size, int64(20))
		require.NoError(t, os.Truncate("log", size))
		var err error
		done, err = tasklet.Run(t.Context())
		require.NoError(t, err)
	}
	assert.FileExists(t, "old")
}
