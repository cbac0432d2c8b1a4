// Command operator runs Tranche's controllers.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/tranche-dev/tranche/internal/controller"
)

func main() {
	operator := controller.Operator{Recheck: 30 * time.Second}
	options := &operator.Options
	options.LeaderElectionID, options.LeaderElectionReleaseOnCancel = "operator.tranche.dev", true
	var level slog.Level
	flag.StringVar(&operator.RunnerImage, "runner-image", "", "image of runner pods whose job names none (default the operator's own)")
	flag.Func("namespaces", "serve only these, separated by commas (default all)", func(list string) error {
		operator.Namespaces = nil
		for name := range strings.SplitSeq(list, ",") {
			if problems := validation.IsDNS1123Label(name); problems != nil {
				return fmt.Errorf("%q is no namespace's name", name)
			}
			operator.Namespaces = append(operator.Namespaces, name)
		}
		return nil
	})
	flag.BoolVar(&options.LeaderElection, "leader-elect", true, "work only while holding the lease; turn off to run outside a cluster")
	flag.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "address of /healthz and /readyz")
	flag.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", ":8080", "address of /metrics; 0 serves none")
	flag.TextVar(&level, "log-level", slog.LevelInfo, "debug, info, warn or error")
	flag.Parse()

	logger := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	log.SetLogger(logr.FromSlogHandler(logger.Handler()))
	klog.SetSlogLogger(logger)
	if err := run(operator); err != nil {
		logger.Error("the operator stopped", "error", err)
		os.Exit(1)
	}
}

func run(operator controller.Operator) (err error) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(30) // Most of the heap is the cache, which needs no room to double.
		// That would have a small heap collected all the time. These bytes count as heap, but are never touched and so take no memory.
		defer runtime.KeepAlive(make([]byte, 48<<20))
	}
	operator.Cluster, err = config.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w", err)
	}
	ctx := signals.SetupSignalHandler()
	if operator.RunnerImage == "" {
		operator.RunnerImage, err = ownImage(ctx, operator.Cluster)
		if err != nil {
			return fmt.Errorf("finding the operator's own image; outside a pod, give --runner-image: %w", err)
		}
	}
	return operator.Run(ctx)
}

// ownImage spares an install a second place for the image, which Kustomize and Flux would not keep in step.
func ownImage(ctx context.Context, cluster *rest.Config) (string, error) {
	core, err := corev1.NewForConfig(cluster)
	if err != nil {
		return "", err
	}
	pod, err := core.Pods(os.Getenv("POD_NAMESPACE")).Get(ctx, os.Getenv("POD_NAME"), metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	for _, container := range pod.Spec.Containers {
		if container.Name == "operator" {
			return container.Image, nil
		}
	}
	return "", errors.New("its pod has no container named operator")
}
