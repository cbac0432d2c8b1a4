package pod

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/runner"
)

func TestPodWritesOnlyToVolumesThatOutliveIt(t *testing.T) {
	for source, refusal := range map[string]string{
		`persistentVolumeClaim: {claimName: c}`:                 "",
		`nfs: {server: files, path: /}`:                         "",
		`persistentVolumeClaim: {claimName: c, readOnly: true}`: "read-only",
		`configMap: {name: c}`:                                  "read-only",
		`emptyDir: {}`:                                          "vanishes",
		`ephemeral: {}`:                                         "vanishes",
		``:                                                      "vanishes",
	} {
		var pod v1alpha1.Pod
		require.NoError(t, yaml.UnmarshalStrict([]byte(`{volumes: [{name: v, `+source+`}], volumeMounts: [{name: v, mountPath: /data}]}`), &pod))
		if err := podVolumes(pod).CheckWritable("/data/out.csv"); refusal == "" {
			assert.NoError(t, err, source)
		} else {
			assert.ErrorContains(t, err, refusal, source)
		}
	}
}

func TestPodKeepsConnectionsFromTheProgramsItRuns(t *testing.T) {
	source := v1alpha1.ValueSource{SecretKeyRef: &v1alpha1.KeyRef{Name: "db", Key: "uri"}}
	t.Setenv(source.EnvName(), "postgres://u:secret@db")
	value, err := takeSources([]v1alpha1.ValueSource{source, source})(source)
	require.NoError(t, err)
	assert.Equal(t, "postgres://u:secret@db", value)
	assert.Empty(t, os.Getenv(source.EnvName()))
}

func TestPodDoesNoWorkPastItsDeadline(t *testing.T) {
	failure := func(left time.Duration) *runner.Failure {
		deadline := metav1.NewTime(time.Now().Add(left))
		return launchOf("batch", v1alpha1.BatchLedgerSpec{Execution: v1alpha1.Execution{Deadline: &deadline}}).Fail
	}
	assert.Nil(t, failure(time.Hour))
	assert.Equal(t, runner.ReasonDeadlineExceeded, failure(-time.Second).Reason)
}

func TestPodRefusesAJobWithFieldsThatItDoesNotKnow(t *testing.T) {
	_, err := decodeDefinition([]byte(`{"job": {"spec": {"steps": [{"name": "a", "novelty": true}]}}}`), "v1")
	assert.ErrorContains(t, err, "novelty")
	assert.ErrorContains(t, err, "rebuild spec.pod.image")
}

func TestPodTakesTheOperatorsCollectorOnlyIfItHasNone(t *testing.T) {
	const traces, general, sampler = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_TRACES_SAMPLER"
	t.Setenv(v1alpha1.DefaultEnvPrefix+traces, "http://operators")
	t.Setenv(v1alpha1.DefaultEnvPrefix+sampler, "always_off")
	t.Setenv(sampler, "always_on")
	t.Setenv(traces, "")
	for _, own := range [][2]string{{"http://own", ""}, {"", "http://operators"}} {
		t.Setenv(general, own[0])
		takeTracingDefaults()
		assert.Equal(t, own[1], os.Getenv(traces))
		assert.Equal(t, "always_on", os.Getenv(sampler))
	}
}
