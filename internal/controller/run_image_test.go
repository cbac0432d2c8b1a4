package controller

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

func TestImageWithoutRunner(t *testing.T) {
	endsWith := func(w *world, exit corev1.ContainerStateTerminated) *v1alpha1.BatchJobRun {
		w.job.Spec.Pod.Image, w.job.Spec.AutoRestart = "python:3", &v1alpha1.AutoRestart{Limit: 3}
		run := w.launch("a")
		w.setPod(run, corev1.PodFailed, corev1.ContainerState{Terminated: &exit})
		w.settle()
		return run
	}
	inWorlds(t, map[string]func(*world){
		"it has no entrypoint": func(w *world) {
			run := endsWith(w, corev1.ContainerStateTerminated{ExitCode: 128, Message: `exec: "pod": executable file not found in $PATH`})
			w.expect(run, v1alpha1.Failed, "PodCannotStart", "python:3 has no entrypoint; set spec.pod.injectRunner")
			w.pass(time.Hour)
			assert.Len(w, run.Status.Executions, 1)
		},
		"its entrypoint is another program": func(w *world) {
			w.expect(endsWith(w, corev1.ContainerStateTerminated{ExitCode: 2}), v1alpha1.Failed, "PodCannotStart", "injectRunner")
		},
		"a runner that says why it left is replaced": func(w *world) {
			w.expect(endsWith(w, corev1.ContainerStateTerminated{ExitCode: 1, Message: "no route"}), v1alpha1.Starting, "Recovering", "no route")
		},
		"so is one that was killed": func(w *world) {
			w.expect(endsWith(w, corev1.ContainerStateTerminated{ExitCode: 137}), v1alpha1.Starting, "Recovering", "137")
		},
	})
}
