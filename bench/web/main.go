// Command web times how long each screen of the web view takes to open in headless Chromium, with many runs
// in a state directory and on an API server that it starts. docs/performance.md describes the method.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	controllerlog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tranche-dev/tranche/bench/harness"
	"github.com/tranche-dev/tranche/internal/testenv/apiserver"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

const targetMilliseconds = 1000

type bench struct {
	dir           harness.Dir
	root, program string
	runs, rounds  int
}

func main() {
	b := &bench{}
	// The libraries put a -kubeconfig of their own among the default flags.
	flags := flag.NewFlagSet("web", flag.ExitOnError)
	flags.IntVar(&b.runs, "runs", 5000, "runs, which are spread over 20 daily jobs")
	flags.IntVar(&b.rounds, "rounds", 5, "how often to open each screen")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.
	controllerlog.SetLogger(logr.Discard())
	harness.Main(b.run)
}

func (b *bench) run(ctx context.Context, dir harness.Dir) (err error) {
	if b.dir = dir; b.runs < jobs || b.rounds < 1 {
		return fmt.Errorf("it takes at least %d runs and one round", jobs)
	}
	if b.root, err = binary.Root(); err != nil {
		return err
	}
	if b.program, err = binary.Build("cmd/tranche"); err != nil {
		return err
	}
	past, err := b.makeHistory(ctx)
	if err != nil {
		return err
	}
	local, err := b.time(ctx, past, "--state", dir.Path(".tranche"))
	if err != nil {
		return err
	}
	var cluster times
	err = apiserver.With(b.root, func(*envtest.APIServer) {}, func(server apiserver.Server) (err error) {
		if err := errors.Join(past.store(ctx, server), apiserver.WriteKubeconfig(dir.Path("kubeconfig"), server.Config, namespace)); err != nil {
			return err
		}
		cluster, err = b.time(ctx, past, "--kubeconfig", dir.Path("kubeconfig"))
		return err
	})
	if err != nil {
		return err
	}
	fmt.Printf("%s\n\n| Screen, with %d runs | State directory | API server | Under a second |\n|---|---|---|---|\n", harness.Machine(), b.runs)
	for _, screen := range [][2]string{
		{"overview", "Overview"},
		{"job", "A job"},
		{"run", "A run"},
		{"rejects", "Rejects"},
		{"first", "Overview, as soon as `tranche ui` has started"},
		{"complete", "From that start until every job shows its days"},
	} {
		verdict := ""
		if key := screen[0]; key != "complete" {
			verdict = harness.Verdict(slices.Max(slices.Concat(local[key], cluster[key])) < targetMilliseconds)
		}
		fmt.Printf("| %s | %s | %s | %s |\n", screen[1], local.describe(screen[0]), cluster.describe(screen[0]), verdict)
	}
	return nil
}

// times are in milliseconds, by screen.
type times map[string][]float64

func (t times) describe(screen string) string {
	switch all := t[screen]; len(all) {
	case 0:
		return "needs a pod"
	case 1:
		return fmt.Sprintf("%.0f ms", all[0])
	default:
		return fmt.Sprintf("%.0f ms, at most %.0f", harness.Median(all), slices.Max(all))
	}
}

func (b *bench) time(ctx context.Context, past history, args ...string) (t times, _ error) {
	shown := past.runs[0]
	script := exec.CommandContext(ctx, "node", append([]string{"built/bench.js", fmt.Sprint(b.rounds), "/jobs/" + namespace + "/" + shown.job.Name, shown.Instance}, args...)...)
	script.Dir, script.Env, script.Stderr = filepath.Join(b.root, "web"), append(os.Environ(), "TRANCHE="+b.program), os.Stderr
	script.Cancel = func() error { return script.Process.Signal(syscall.SIGTERM) } // It then ends the view and the browser.
	text, err := script.Output()
	if err == nil {
		err = json.Unmarshal(text, &t)
	}
	return t, err
}
