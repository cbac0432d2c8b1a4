package controller

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

// connectionVariables has the kubelet fetch each source under a prefix of its
// own, so that no library finds one connection's keys for another.
func connectionVariables(sources []v1alpha1.EnvSource) []corev1.EnvFromSource {
	var all []corev1.EnvFromSource
	for _, source := range sources {
		from := corev1.EnvFromSource{Prefix: source.EnvPrefix()}
		if ref := source.SecretRef; ref != nil {
			from.SecretRef = &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: ref.Name}}
		} else {
			from.ConfigMapRef = &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: source.ConfigMapRef.Name}}
		}
		all = append(all, from)
	}
	return all
}
