// Command operator runs Tranche's controllers.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/tranche-dev/tranche/internal/controller"
)

func main() {
	options := manager.Options{LeaderElectionID: "operator.tranche.dev", LeaderElectionReleaseOnCancel: true}
	var level slog.Level
	runnerImage := flag.String("runner-image", os.Getenv("RUNNER_IMAGE"), "image of runner pods whose job names none (default $RUNNER_IMAGE)")
	flag.BoolVar(&options.LeaderElection, "leader-elect", true, "work only while holding the lease; turn off to run outside a cluster")
	flag.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "address of /healthz and /readyz")
	flag.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", "0", "address of /metrics; 0 serves none")
	flag.TextVar(&level, "log-level", slog.LevelInfo, "debug, info, warn or error")
	flag.Parse()

	logger := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	log.SetLogger(logr.FromSlogHandler(logger.Handler()))
	klog.SetSlogLogger(logger)
	if err := run(options, *runnerImage); err != nil {
		logger.Error("the operator stopped", "error", err)
		os.Exit(1)
	}
}

func run(options manager.Options, runnerImage string) error {
	if runnerImage == "" {
		return errors.New("name the runners' image with RUNNER_IMAGE or --runner-image")
	}
	cluster, err := config.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w", err)
	}
	ctx := signals.SetupSignalHandler()
	mgr, err := controller.NewManager(ctx, cluster, options, runnerImage)
	if err != nil {
		return err
	}
	if err := errors.Join(mgr.AddHealthzCheck("alive", healthz.Ping), mgr.AddReadyzCheck("alive", healthz.Ping)); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
