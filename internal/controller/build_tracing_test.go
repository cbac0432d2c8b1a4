package controller

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestTheOperatorHandsOnWhereTracesGoButNoKey(t *testing.T) {
	assert.Equal(t, []corev1.EnvVar{
		{Name: "TRANCHE_DEFAULT_OTEL_EXPORTER_OTLP_ENDPOINT", Value: "http://collector:4318"},
		{Name: "TRANCHE_DEFAULT_OTEL_RESOURCE_ATTRIBUTES", Value: "a=$$(PASSWORD)"},
	}, tracingDefaults([]string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=http://collector:4318", "OTEL_EXPORTER_OTLP_HEADERS=key=secret", "OTEL_TRACES_SAMPLER=",
		"OTEL_EXPORTER_OTLP_TRACES_HEADERS=key=secret", "OTEL_RESOURCE_ATTRIBUTES=a=$(PASSWORD)", "HOME=/",
	}))
}
