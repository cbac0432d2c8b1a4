//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// The job has no database, so only the operator carries its state.
const foreignImageJob = `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: shout}
spec:
  state: [{name: runs, type: int, initial: "0", next: state.runs + 1}]
  pod:
    image: busybox:local
    injectRunner: true
    volumes: [{name: out, persistentVolumeClaim: {claimName: out}}]
    volumeMounts: [{name: out, mountPath: /out}]
  steps:
    - name: shout
      chunkSize: 2
      reader: {list: {items: [{word: one}, {word: two}, {word: none}]}}
      processors:
        - exec:
            command: [sh, -c, 'test ! -e /tranche && while read -r chunk; do echo "$chunk" | sed s/one/ONE/g; done']
            fields: [{name: word}]
      writers: [{text: {path: "/out/$(state.runs).txt", line: $(item.word)}}]
`

func TestAnImageWithoutTheRunnerFailsAtOnceAndIsMended(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.apply(`{apiVersion: tranche.dev/v1alpha1, kind: BatchJob, metadata: {name: bare},
  spec: {pod: {image: "busybox:local"}, steps: [{name: a, exec: {command: ["true"]}}]}}`)
	s.start("bare")
	status := s.awaitEnding("bare", v1alpha1.Failed)
	assert.Equal(t, "PodCannotStart", status.Failure.Reason)
	assert.Contains(t, status.Failure.Message, "set spec.pod.injectRunner: true")
	assert.EqualValues(t, 1, status.Executions[0].Attempts)

	s.patch("batchjob", "bare", `"pod": {"injectRunner": true}`)
	s.eventually(func(c *assert.CollectT) {
		assert.Equal(c, "COMPLETED", s.kubectl("get", "batchjobrun", "bare", "-o", "jsonpath={.status.batchStatus}"))
	})
}

func TestAProgramProcessesItemsInAnImageWithoutTranche(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	out := s.newVolume("out")
	s.apply(foreignImageJob)
	for _, run := range []string{"first", "second"} {
		s.apply("apiVersion: tranche.dev/v1alpha1\nkind: BatchJobRun\nmetadata: {name: " + run + "}\nspec: {jobName: shout}")
		assert.EqualValues(t, 3, s.awaitEnding(run, v1alpha1.Completed).Counts.Write)
	}
	assert.Equal(t, "ONE\ntwo\nnONE\n", out.get("0.txt"))
	assert.Equal(t, out.get("0.txt"), out.get("1.txt"))
}
