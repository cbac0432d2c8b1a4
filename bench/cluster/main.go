// Command cluster measures what the operator adds to Kubernetes: alone on an
// API server that it starts, and with -context also beside bare Jobs in real pods.
// docs/performance.md describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	controllerlog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tranche-dev/tranche/bench/harness"
)

type sizes struct {
	// timed runs are followed by more, until the operator holds held.
	timed, held int
	idle        time.Duration
	// rounds is for single runs and simulated pods, and atOnceRounds for atOnce runs at a time.
	rounds, atOnce, atOnceRounds int
}

func main() {
	var s sizes
	// The libraries put a -kubeconfig of their own among the default flags.
	flag.CommandLine = flag.NewFlagSet("cluster", flag.ExitOnError)
	flag.IntVar(&s.timed, "runs", 750, "timed runs with simulated pods, which the rounds share; 0 leaves those rows out")
	flag.IntVar(&s.held, "hold", 0, "then have the operator hold this many runs, such as 5000, and watch its memory and its writes")
	flag.DurationVar(&s.idle, "idle", 10*time.Second, "how long to watch the idle operator")
	cluster := flag.String("context", "",
		"also time real pods, in a new namespace of this kube `context`, whose cluster has Tranche installed")
	flag.IntVar(&s.rounds, "rounds", 5, "rounds with simulated pods, and of single runs in real pods")
	flag.IntVar(&s.atOnce, "at-once", 100, "runs at once in real pods")
	flag.IntVar(&s.atOnceRounds, "at-once-rounds", 5, "how often to time those")
	archive := harness.NewArchive[[]row]("cluster")
	flag.Parse()
	controllerlog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	harness.Main(func(ctx context.Context, dir harness.Dir) error {
		setting, runs, err := archive.Runs(func() (harness.Run[[]row], error) { return run(ctx, dir, s, *cluster) })
		if len(runs) > 0 && len(runs[0]) > 0 {
			report(os.Stdout, setting, runs)
		}
		return err
	})
}

func run(ctx context.Context, dir harness.Dir, s sizes, cluster string) (result harness.Run[[]row], err error) {
	if min(s.rounds, s.atOnce, s.atOnceRounds) < 1 || s.timed != 0 && s.timed < s.rounds || s.held != 0 && s.held < s.timed || s.idle <= 0 {
		return result, errors.New("every size must be positive, -runs at least -rounds, and -hold at least -runs")
	}
	result.Setting = harness.Machine()
	if cluster == "" {
		result.Setting += "; no real pods, which need a cluster with Tranche installed: make bench-cluster CLUSTER=<kube context>"
	} else {
		result.Setting += fmt.Sprintf("; %d real pods at once", s.atOnce)
		if result.Results, err = measurePods(ctx, s, cluster); err != nil {
			return result, err
		}
	}
	if s.timed == 0 {
		return result, nil
	}
	result.Setting += fmt.Sprintf("; %d simulated pods a round", s.timed/s.rounds)
	if s.held > 0 {
		result.Setting += fmt.Sprintf("; %d runs held", s.held)
	}
	alone, err := measureOperator(ctx, dir, s)
	result.Results = append(result.Results, alone...)
	return result, err
}
