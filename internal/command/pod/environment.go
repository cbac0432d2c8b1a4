package pod

import (
	"fmt"
	"os"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/tracing"
	"github.com/tranche-dev/tranche/runner/storage"
)

// takeSources moves the connections' values out of the environment, so that
// programs which the job runs do not inherit them.
func takeSources(sources []v1alpha1.ValueSource) func(v1alpha1.ValueSource) (string, error) {
	values := map[string]string{}
	for _, source := range sources {
		if value, ok := os.LookupEnv(source.EnvName()); ok {
			values[source.EnvName()] = value
			_ = os.Unsetenv(source.EnvName())
		}
	}
	return func(source v1alpha1.ValueSource) (string, error) {
		value, ok := values[source.EnvName()]
		if !ok {
			return "", fmt.Errorf("the pod was started without the variable %s", source.EnvName())
		}
		return value, nil
	}
}

// takeVariables moves the connections' variables out of a pod's environment, so
// that neither other connections nor programs which the job runs find them.
func takeVariables(sources []v1alpha1.EnvSource) func(v1alpha1.EnvSource) (map[string]string, error) {
	taken := map[string]map[string]string{}
	for _, source := range sources {
		prefix := source.EnvPrefix()
		taken[prefix] = map[string]string{}
		for _, variable := range os.Environ() {
			name, value, _ := strings.Cut(variable, "=")
			if key, ok := strings.CutPrefix(name, prefix); ok {
				taken[prefix][key] = value
				_ = os.Unsetenv(name)
			}
		}
	}
	return func(source v1alpha1.EnvSource) (map[string]string, error) { return taken[source.EnvPrefix()], nil }
}

// takeTracingDefaults sets the variables that the operator has handed on, where the job has not set them.
func takeTracingDefaults() {
	if tracing.Configured() { // The keys to the job's own collector must go to no other.
		return
	}
	for _, variable := range os.Environ() {
		if handed, ok := strings.CutPrefix(variable, v1alpha1.DefaultEnvPrefix); ok {
			if name, value, _ := strings.Cut(handed, "="); os.Getenv(name) == "" {
				_ = os.Setenv(name, value)
			}
		}
	}
}

// podVolumes says which of a pod's mounts can hold output.
func podVolumes(pod v1alpha1.Pod) storage.Volumes {
	volumes := storage.Volumes{InPod: true}
	for _, mount := range pod.VolumeMounts {
		var source corev1.VolumeSource
		if i := slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name }); i >= 0 {
			source = pod.Volumes[i].VolumeSource
		}
		provided := source.ConfigMap != nil || source.Secret != nil || source.Projected != nil || source.DownwardAPI != nil ||
			source.Image != nil
		// Kubernetes makes a volume with no source an emptyDir.
		scratch := source.EmptyDir != nil || source.Ephemeral != nil || source == corev1.VolumeSource{} ||
			source.GitRepo != nil
		volumes.Mounts = append(volumes.Mounts, storage.Mount{
			Name: mount.Name, Path: mount.MountPath, Persistent: !provided && !scratch,
			ReadOnly: mount.ReadOnly || provided || source.PersistentVolumeClaim != nil && source.PersistentVolumeClaim.ReadOnly,
		})
	}
	return volumes
}
