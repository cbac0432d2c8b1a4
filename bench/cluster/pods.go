package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/bench/harness"
)

const (
	maxRatio = 1.2
	// restAfterRound lets the node finish with the pods that it has just lost.
	restAfterRound = time.Second
)

// measurePods times runs beside bare Jobs, whose pods start the same image and only print its version.
func measurePods(ctx context.Context, sizes sizes, cluster string) (rows []row, err error) {
	known, err := clientcmd.NewDefaultClientConfigLoadingRules().Load()
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*known, cluster, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s, err := newSpace(ctx, config, sizes.atOnce)
	if s != nil {
		defer func() { err = errors.Join(err, s.remove(context.WithoutCancel(ctx))) }()
	}
	if err != nil {
		return nil, fmt.Errorf("preparing a namespace in %s (is Tranche installed?): %w", cluster, err)
	}
	if err := errors.Join(s.define(ctx, 1), s.define(ctx, 10)); err != nil {
		return nil, err
	}
	// The first run is not counted. It brings the image to a node, and is the floor's model.
	if _, err := s.launch(ctx, runOf(1), 1); err != nil {
		return nil, fmt.Errorf("%w; does the operator serve all namespaces?", err)
	}
	unseen, err := s.unseenFloor(ctx)
	if err != nil {
		return nil, err
	}
	bare := s.copiesOf(bareJob(unseen.model.job.Spec.Template.Spec.Containers[0].Image))
	single, err := s.race(ctx, 1, sizes.rounds, bare, s.copiesOf(runOf(1)), s.copiesOf(runOf(10)))
	if err != nil {
		return nil, err
	}
	atOnce, err := s.race(ctx, sizes.atOnce, sizes.atOnceRounds, bare, s.copiesOf(runOf(1)),
		func(ctx context.Context, count int) (timing, error) {
			return s.launchWith(ctx, unseen.startUnseen, count, true)
		})
	if err != nil {
		return nil, err
	}
	return slices.Concat(compare(single, 2, "a run of one step", "a run of ten steps"),
		compare(atOnce, 1, fmt.Sprintf("%d runs at once", sizes.atOnce), "their runners alone, with no runs or operator")), nil
}

// contender launches so many of something.
type contender func(ctx context.Context, count int) (timing, error)

func (s *space) copiesOf(model client.Object) contender {
	return func(ctx context.Context, count int) (timing, error) { return s.launch(ctx, model, count) }
}

// unseenFloor takes the endings of its ledgers for those of runs.
func (s *space) unseenFloor(ctx context.Context) (*floor, error) {
	model, err := s.completedRun(ctx)
	if err != nil {
		return nil, err
	}
	return &floor{space: s, operator: s.Client, model: model}, once(ctx, s, &v1alpha1.BatchLedger{},
		func(ledger *v1alpha1.BatchLedger) bool {
			return strings.HasPrefix(ledger.Name, launchPrefix) && ledger.Status.Report.BatchStatus.Ended()
		},
		func(ledger *v1alpha1.BatchLedger) { s.runs <- outcome{time.Now(), checkLedger(ledger)} })
}

func checkLedger(ledger *v1alpha1.BatchLedger) error {
	if report := ledger.Status.Report; report.BatchStatus != v1alpha1.Completed || report.Counts.Write != itemsPerStep {
		return fmt.Errorf("the runner of ledger %s did not complete all its items", ledger.Name)
	}
	return nil
}

func bareJob(image string) *batchv1.Job {
	return &batchv1.Job{Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever,
		Containers:    []corev1.Container{{Name: "bare", Image: image, Args: []string{"version"}}},
	}}}}
}

// race returns the contenders' timings for each round.
func (s *space) race(ctx context.Context, count, rounds int, contenders ...contender) ([][]timing, error) {
	timings := make([][]timing, rounds)
	for round, i := range harness.Turns(rounds, len(contenders)) {
		if err := s.clear(ctx); err != nil {
			return nil, err
		}
		t, err := contenders[i](ctx, count)
		if err != nil {
			return nil, err
		}
		log.Printf("round %d, %d at once: %s", round+1, count, t)
		if timings[round] == nil {
			timings[round] = make([]timing, len(contenders))
		}
		timings[round][i] = t
	}
	return timings, nil
}

// clear gives every contender an empty node.
func (s *space) clear(ctx context.Context) error {
	in := client.InNamespace(s.namespace)
	for _, kind := range []client.Object{&v1alpha1.BatchJobRun{}, &v1alpha1.BatchLedger{}, &batchv1.Job{}} {
		if err := s.DeleteAllOf(ctx, kind, in, client.PropagationPolicy(metav1.DeletePropagationBackground)); err != nil {
			return err
		}
	}
	err := s.awaitNone(ctx, &corev1.PodList{})
	time.Sleep(restAfterRound)
	return err
}

// remove returns once the namespace is gone, so that its removal disturbs no later measurement.
func (s *space) remove(ctx context.Context) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}
	if err := s.Delete(ctx, namespace); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, time.Second, timeout, false, func(ctx context.Context) (bool, error) {
		err := s.Get(ctx, client.ObjectKeyFromObject(namespace), namespace)
		return err != nil, client.IgnoreNotFound(err)
	})
}

// compare takes rounds whose first timing is that of bare Jobs, and a name for each of the others, the first so many of which have a target.
// It also gives the time of the runs' own Jobs, which Kubernetes calls complete later than the operator does the runs.
func compare(rounds [][]timing, judged int, works ...string) (rows []row) {
	for i, work := range works {
		var wanted *target
		if i < judged {
			wanted = atMost(fmt.Sprintf("at most %.1f", maxRatio), maxRatio)
		}
		rows = append(rows,
			row{
				"Real pods: " + work + ", to the time of bare Jobs", "%.2f",
				each(rounds, func(t []timing) float64 { return t[i+1].runs.Seconds() / t[0].jobs.Seconds() }), wanted,
			},
			row{
				"The same, until its own Jobs are complete", "%.2f",
				each(rounds, func(t []timing) float64 { return t[i+1].jobs.Seconds() / t[0].jobs.Seconds() }), nil,
			})
	}
	return append(rows, row{"The time of those bare Jobs", "%.2f s", each(rounds, func(t []timing) float64 { return t[0].jobs.Seconds() }), nil})
}
