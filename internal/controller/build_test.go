package controller

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestChildrenOfARun(t *testing.T) {
	job := parse[v1alpha1.BatchJob](t, `
metadata: {name: load, labels: {app.kubernetes.io/instance: argo-app}}
spec:
  connections: [{name: db, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}]
  pod:
    labels: {team: payments, tranche.dev/run: another}
    volumes: [{name: data, persistentVolumeClaim: {claimName: trades}}]
    volumeMounts: [{name: data, mountPath: /data}]
  steps: [{name: clear, sql: {connection: db, statements: [{text: DELETE FROM trades}]}}]`)
	run := parse[v1alpha1.BatchJobRun](t, `
metadata:
  {namespace: batch, name: load-1, uid: run-uid, labels: {app.kubernetes.io/instance: argo-app}, annotations: {argocd.argoproj.io/tracking-id: x}}
spec: {jobName: load}`)
	ledger := parse[v1alpha1.BatchLedger](t, `
metadata: {namespace: batch, name: load-0123456789, uid: ledger-uid}
spec: {attempt: 3, execution: {token: run-uid/1, runnerImage: "tranche:v1", pod: {number: 2}}}`)

	var text []byte
	for _, child := range append(buildAccess(run, ledger, job.Spec.Pod), buildJob(run, ledger, &definition.Definition{Job: *job})) {
		document, err := yaml.Marshal(child)
		require.NoError(t, err)
		text = append(append(text, "---\n"...), document...)
	}
	const path = "testdata/children.yaml"
	if *update {
		require.NoError(t, os.WriteFile(path, text, 0o644))
	}
	golden, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(golden), string(text), "go test -update rewrites the file")
}

func TestJobNamesAreValidAndDistinct(t *testing.T) {
	names := map[string]bool{}
	for _, name := range []string{"a", "a.b", "a-b", strings.Repeat("a", 63), strings.Repeat("a", 62) + "b", strings.Repeat("a", 39) + ".b"} {
		run := parse[v1alpha1.BatchJobRun](t, "metadata: {name: "+name+", uid: "+name+"}")
		job := jobName(run, &v1alpha1.Execution{Token: token(run, 1), Pod: v1alpha1.PodAttempt{Number: 1_000_000}})
		assert.Empty(t, validation.IsDNS1123Label(job+"-99999"), "with room for an index")
		assert.NotContains(t, names, job)
		names[job] = true
	}
}

func TestARunnerKnowsItsScratchLimit(t *testing.T) {
	const sorts = `steps: [{name: s, reader: {csv: {path: in.csv}}, sort: [{field: a}], writers: [{log: {}}]}]`
	for pod, want := range map[string]string{
		``: "limits.ephemeral-storage",
		`volumes: [{name: v, emptyDir: {sizeLimit: 1Ki}}], volumeMounts: [{name: v, mountPath: /tmp/}]`:                                 "1024",
		`volumes: [{name: v, emptyDir: {sizeLimit: 2k}}], volumeMounts: [{name: v, mountPath: /v}], env: [{name: TMPDIR, value: /v/a}]`: "2000",
		`volumes: [{name: v, persistentVolumeClaim: {claimName: c}}], volumeMounts: [{name: v, mountPath: /tmp}]`:                       "",
		`env: [{name: TRANCHE_SCRATCH_BYTES, value: "5"}]`:                                                                              "5",
	} {
		job := parse[v1alpha1.BatchJob](t, "spec: {pod: {"+pod+"}, "+sorts+"}")
		var got []string
		built := buildJob(&v1alpha1.BatchJobRun{}, &v1alpha1.BatchLedger{}, &definition.Definition{Job: *job})
		for _, variable := range built.Spec.Template.Spec.Containers[0].Env {
			if variable.ValueFrom != nil {
				variable.Value = variable.ValueFrom.ResourceFieldRef.Resource
			}
			if variable.Name == "TRANCHE_SCRATCH_BYTES" {
				got = append(got, variable.Value)
			}
		}
		assert.Equal(t, want, strings.Join(got, " "), pod)
	}
}
