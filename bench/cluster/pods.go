package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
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
	// The first run is not counted. It brings the image to a node, and tells which that is.
	if _, err := s.launch(ctx, runOf(1), 1); err != nil {
		return nil, fmt.Errorf("%w; does the operator serve all namespaces?", err)
	}
	var jobs batchv1.JobList
	if err := s.List(ctx, &jobs, client.InNamespace(s.namespace)); err != nil || len(jobs.Items) == 0 {
		return nil, errors.Join(errors.New("the first run's Job is not to be found"), err)
	}
	bare := bareJob(jobs.Items[0].Spec.Template.Spec.Containers[0].Image)
	single, err := s.race(ctx, 1, sizes.rounds, bare, runOf(1), runOf(10))
	if err != nil {
		return nil, err
	}
	atOnce, err := s.race(ctx, sizes.atOnce, sizes.atOnceRounds, bare, runOf(1))
	if err != nil {
		return nil, err
	}
	return slices.Concat(compare(single, "a run of one step", "a run of ten steps"), compare(atOnce, fmt.Sprintf("%d runs at once", sizes.atOnce))), nil
}

func bareJob(image string) *batchv1.Job {
	return &batchv1.Job{Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever,
		Containers:    []corev1.Container{{Name: "bare", Image: image, Args: []string{"version"}}},
	}}}}
}

// race returns the models' timings for each round.
func (s *space) race(ctx context.Context, count, rounds int, models ...client.Object) ([][]timing, error) {
	timings := make([][]timing, rounds)
	for round, i := range harness.Turns(rounds, len(models)) {
		if err := s.clear(ctx); err != nil {
			return nil, err
		}
		t, err := s.launch(ctx, models[i], count)
		if err != nil {
			return nil, err
		}
		log.Printf("round %d, %d at once: %s", round+1, count, t)
		if timings[round] == nil {
			timings[round] = make([]timing, len(models))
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

// compare takes rounds whose first timing is that of bare Jobs, and a name for each of the others.
// It also gives the time of the runs' own Jobs, which Kubernetes calls complete later than the operator does the runs.
func compare(rounds [][]timing, works ...string) (rows []row) {
	for i, work := range works {
		rows = append(rows,
			row{
				"Real pods: " + work + ", to the time of bare Jobs", "%.2f",
				each(rounds, func(t []timing) float64 { return t[i+1].runs.Seconds() / t[0].jobs.Seconds() }),
				atMost(fmt.Sprintf("at most %.1f", maxRatio), maxRatio),
			},
			row{
				"The same, until its own Jobs are complete", "%.2f",
				each(rounds, func(t []timing) float64 { return t[i+1].jobs.Seconds() / t[0].jobs.Seconds() }), nil,
			})
	}
	return append(rows, row{"The time of those bare Jobs", "%.2f s", each(rounds, func(t []timing) float64 { return t[0].jobs.Seconds() }), nil})
}
