package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/internal/kubeledger"
	"github.com/tranche-dev/tranche/runner"
)

// podsAtOnce is a kubelet's default limit.
const podsAtOnce = 110

// simulateNode plays the Job controller, the scheduler and a kubelet for the Job of each launch, until ctx ends.
// It calls ended with the Job's name once its program has.
func (s *space) simulateNode(ctx context.Context, fail func(error), ended func(context.Context, string) error) error {
	if err := s.Create(ctx, s.account(defaultAccount)); err != nil {
		return err
	}
	room := make(chan struct{}, podsAtOnce)
	return once(ctx, s, &batchv1.Job{}, func(job *batchv1.Job) bool { return strings.HasPrefix(job.Name, launchPrefix) },
		func(job *batchv1.Job) {
			room <- struct{}{}
			go func() {
				defer func() { <-room }()
				if err := s.simulate(ctx, job.DeepCopy(), ended); err != nil {
					fail(fmt.Errorf("simulating Job %s: %w", job.Name, err))
				}
			}()
		})
}

// simulate takes a Job and its pod through the states that a cluster does, without its pauses and events.
func (s *space) simulate(ctx context.Context, job *batchv1.Job, ended func(context.Context, string) error) error {
	now := metav1.Now()
	pod := &corev1.Pod{ObjectMeta: *job.Spec.Template.ObjectMeta.DeepCopy(), Spec: *job.Spec.Template.Spec.DeepCopy()}
	pod.Namespace, pod.GenerateName, pod.Finalizers = job.Namespace, job.Name+"-", []string{batchv1.JobTrackingFinalizer}
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job"))}
	var access *rest.Config

	showPod := func(phase corev1.PodPhase, state corev1.ContainerState) func() error {
		return func() error { pod.Status = podStatus(pod, phase, state); return s.Status().Update(ctx, pod) }
	}
	showJob := func(change func(*batchv1.JobStatus)) func() error {
		return func() error { change(&job.Status); return s.Status().Update(ctx, job) }
	}
	for _, step := range []func() error{
		func() error { return s.Create(ctx, pod) },
		showJob(func(status *batchv1.JobStatus) { status.StartTime, status.Active = &now, 1 }),
		func() error {
			return s.SubResource("binding").Create(ctx, pod,
				&corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: "node"}})
		},
		func() error { return s.Get(ctx, client.ObjectKeyFromObject(pod), pod) },
		func() (err error) {
			access, err = s.accessOf(ctx, cmp.Or(pod.Spec.ServiceAccountName, defaultAccount))
			return err
		},
		showPod(corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}}),
		showPod(corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}),
		func() error { return s.runRunner(ctx, pod.Spec.Containers[0].Args, access) },
		func() error { return ended(ctx, job.Name) },
		showPod(corev1.PodSucceeded, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			Reason: "Completed", StartedAt: now, FinishedAt: now,
		}}),
		showJob(func(status *batchv1.JobStatus) {
			status.Active, status.UncountedTerminatedPods = 0, &batchv1.UncountedTerminatedPods{Succeeded: []types.UID{pod.UID}}
		}),
		func() error { pod.Finalizers = nil; return s.Update(ctx, pod) },
		showJob(func(status *batchv1.JobStatus) {
			status.Succeeded, status.UncountedTerminatedPods, status.CompletionTime = 1, nil, new(metav1.Now())
			for _, kind := range []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete} {
				status.Conditions = append(status.Conditions, batchv1.JobCondition{
					Type: kind, Status: corev1.ConditionTrue, LastProbeTime: now, LastTransitionTime: now,
					Reason: batchv1.JobReasonCompletionsReached, Message: "Reached expected number of succeeded pods",
				})
			}
		}),
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// podStatus is as full as a kubelet's, since the operator has to receive it all.
func podStatus(pod *corev1.Pod, phase corev1.PodPhase, state corev1.ContainerState) corev1.PodStatus {
	container, since := &pod.Spec.Containers[0], pod.CreationTimestamp
	status := corev1.PodStatus{
		Phase: phase, QOSClass: pod.Status.QOSClass, StartTime: &since, HostIP: "192.0.2.1", PodIP: "192.0.2.2",
		ContainerStatuses: []corev1.ContainerStatus{{
			Name: container.Name, State: state, Image: container.Image,
			Resources: &container.Resources, AllocatedResources: container.Resources.Requests,
			ImageID: "sha256:" + strings.Repeat("0", 64), ContainerID: "containerd://" + strings.Repeat("0", 64),
		}},
	}
	for _, mount := range container.VolumeMounts {
		status.ContainerStatuses[0].VolumeMounts = append(status.ContainerStatuses[0].VolumeMounts,
			corev1.VolumeMountStatus{Name: mount.Name, MountPath: mount.MountPath})
	}
	for _, kind := range []corev1.PodConditionType{
		corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled,
	} {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: since})
	}
	return status
}

// runRunner runs the real engine on the real ledger, with the token of the pod's ServiceAccount.
func (s *space) runRunner(ctx context.Context, args []string, access *rest.Config) error {
	if args[0] != "pod" { // It is a bare Job's.
		return nil
	}
	flags := map[string]string{}
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		flags[name] = value
	}
	attempt, err := strconv.ParseInt(flags["--attempt"], 10, 64)
	if err != nil {
		return err
	}
	silent := slog.New(slog.DiscardHandler)
	ticket := kubeledger.Ticket{Namespace: s.namespace, Name: flags["--ledger"], UID: types.UID(flags["--uid"]), Attempt: attempt}
	ledger, err := kubeledger.Open(ctx, access, ticket, silent)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() { cancel(ledger.Watch(ctx, func() {})) }()
	spec := ledger.Spec()
	discard := runner.WriterFunc[int](func(context.Context, []int) error { return nil })
	step := runner.Step{Name: "step-0", Do: runner.Copy(runner.Slice(make([]int, itemsPerStep)), discard)}
	job := runner.Job{Name: spec.JobName, Steps: []runner.Step{step}}
	_, err = job.Run(ctx, runner.Launch{
		Namespace: s.namespace, Name: spec.Origin.Name, Instance: spec.Instance, Token: spec.Execution.Token,
		Ledger: ledger, SaveEvery: kubeledger.SaveEvery, Logger: silent,
	})
	return err
}
