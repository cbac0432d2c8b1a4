package controller

import (
	"regexp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// sharedTracing matches the OpenTelemetry variables that anyone who can read a pod may see, and that name no file. Headers hold keys.
var sharedTracing = regexp.MustCompile(`^OTEL_(SDK_DISABLED|RESOURCE_ATTRIBUTES|TRACES_(EXPORTER|SAMPLER|SAMPLER_ARG)|` +
	`EXPORTER_OTLP_(TRACES_)?(ENDPOINT|PROTOCOL|TIMEOUT|COMPRESSION))=.`)

// tracingDefaults returns what the operator hands on of its own environment. The prefix lets a runner prefer
// its job's settings, which it could not tell from these if they came from a Secret through envFrom.
func tracingDefaults(environment []string) (defaults []corev1.EnvVar) {
	for _, variable := range escapeVariables(environment) {
		if name, value, _ := strings.Cut(variable, "="); sharedTracing.MatchString(variable) {
			defaults = append(defaults, corev1.EnvVar{Name: v1alpha1.DefaultEnvPrefix + name, Value: value})
		}
	}
	return defaults
}

func addVariables(job *batchv1.Job, variables []corev1.EnvVar) {
	container := &job.Spec.Template.Spec.Containers[0]
	container.Env = slices.Concat(container.Env, variables)
}
