package controller_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/tranche-dev/tranche/internal/testenv/operator"
)

func TestCRDsFitTheAnnotationOfKubectlApply(t *testing.T) {
	paths, err := filepath.Glob("../../config/crd/bases/*.yaml")
	require.NoError(t, err)
	require.Len(t, paths, 3)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		applied, err := yaml.YAMLToJSON(text)
		require.NoError(t, err)
		assert.Less(t, len(applied), apivalidation.TotalAnnotationSizeLimitB-1024, path)
	}
}

func TestAPIServerRefusesMalformedObjects(t *testing.T) {
	s := newSpace(t)
	const reader = `reader: {list: {items: [{id: 1}]}}`
	for _, c := range []struct {
		want   string
		object *unstructured.Unstructured
	}{
		{"at most 52 characters", s.Object("BatchJob", strings.Repeat("j", 53), oneStep)},
		{"spec.steps: Required", s.Object("BatchJob", "j")},
		{"exactly one of the fields in [reader", s.Object("BatchJob", "j", `steps: [{name: a}]`)},
		{"exactly one of the fields in [reader", s.Object("BatchJob", "j", `steps: [{name: a, decide: "'A'", job: {name: b}}]`)},
		{"needs writers", s.Object("BatchJob", "j", `steps: [{name: a, `+reader+`}]`)},
		{"spec.steps[0].writers[0]", s.Object("BatchJob", "j", `steps: [{name: a, `+reader+`, writers: [{}]}]`)},
		{"Duplicate value", s.Object("BatchJob", "j", `steps: [{name: a, decide: "'A'"}, {name: a, decide: "'A'"}]`)},
		{"either to or end", s.Object("BatchJob", "j", `steps: [{name: a, decide: "'A'", transitions: [{exitCode: A, to: a, end: Fail}]}]`)},
		{"a listener needs events", s.Object("BatchJob", "j", oneStep, `listeners: [{log: {}}]`)},
		{"[url urlFrom]", s.Object("BatchJob", "j", oneStep, `connections: [{name: db}]`)},
		{"runAsUser", s.Object("BatchJob", "j", oneStep, `pod: {securityContext: {runAsUser: 0}}`)},
		{"at most 63 characters", s.Object("BatchJobRun", strings.Repeat("r", 64), `jobName: j`)},
		{"spec.jobName: Required", s.Object("BatchJobRun", "r")},
		{"its value 4096", s.Object("BatchJobRun", "r", `jobName: j`, `parameters: {a: `+strings.Repeat("v", 4097)+`}`)},
	} {
		assert.ErrorContains(t, operator.Server.Create(t.Context(), c.object, client.DryRunAll), c.want)
	}
}

func TestWhatARunRunsCannotChange(t *testing.T) {
	s := newSpace(t)
	s.Create("BatchJobRun", "full", `jobName: j, parameters: {day: "1"}, instanceKey: k, restart: 2, abandon: true`)
	s.Create("BatchJobRun", "bare", `jobName: j, parameters: {}, instanceKey: ""`)
	for _, c := range []struct{ run, patch, want string }{
		{"full", `jobName: other`, "spec.jobName"},
		{"full", `parameters: {day: "2"}`, "spec.parameters"},
		{"full", `parameters: null`, "spec.parameters"},
		{"bare", `parameters: {day: "2"}`, "spec.parameters"},
		{"full", `instanceKey: null`, "spec.instanceKey"},
		{"bare", `instanceKey: k`, "spec.instanceKey"},
		{"full", `restart: 1`, "can only be raised"},
		{"full", `restart: null`, "can only be raised"},
		{"full", `abandon: null`, "cannot be undone"},
	} {
		assert.ErrorContains(t, s.Patch("BatchJobRun", c.run, c.patch), c.want, c.patch)
	}
	assert.NoError(t, s.Patch("BatchJobRun", "full", `restart: 3, restartFrom: copy, suspend: true`))
	assert.NoError(t, s.Patch("BatchJobRun", "bare", `parameters: null, instanceKey: null`), "as a Go client writes it back")
}

func TestNewObjectsDoNotLookFinished(t *testing.T) {
	s := newSpace(t)
	for _, object := range []*unstructured.Unstructured{s.Create("BatchJob", "j", oneStep), s.Create("BatchJobRun", "r", `jobName: other`)} {
		observed, _, err := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
		require.NoError(t, err)
		assert.EqualValues(t, -1, observed)
	}
}
