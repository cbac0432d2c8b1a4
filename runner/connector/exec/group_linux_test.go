package exec

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

func TestTheProgramDiesWithAKilledRunner(t *testing.T) {
	const variable = "TRANCHE_TEST_PIPE"
	if pipe := os.Getenv(variable); pipe != "" {
		_, _, err := run(t, command("sh", "-c", `exec sleep 100 3>"$0"`, options.Template(pipe)), runnertest.Launch(t))
		require.NoError(t, err)
		return
	}
	o, started, gone := family(t, "")
	runner := exec.Command(os.Args[0], "-test.run", t.Name())
	runner.Env = append(os.Environ(), variable+"="+string(o.Command[3]))
	require.NoError(t, runner.Start())
	<-started
	require.NoError(t, runner.Process.Kill())
	require.Error(t, runner.Wait())
	await(t, gone)
}
