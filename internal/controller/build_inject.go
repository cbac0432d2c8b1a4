package controller

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const (
	injectedVolume = "tranche-runner"
	injectedDir    = "/.tranche"
	injectedRunner = injectedDir + "/tranche"
)

// injectRunner has the runner's own image copy it to a volume, from which the
// job's image starts it. It is linked statically, so any image will do.
func injectRunner(spec *corev1.PodSpec, runnerImage string) {
	runner := &spec.Containers[0]
	spec.InitContainers = []corev1.Container{{
		Name: "inject", Image: runnerImage, Args: []string{"inject", injectedRunner},
		// The same resources keep the pod's quota and class as they would be.
		Resources: runner.Resources, SecurityContext: runner.SecurityContext,
		VolumeMounts: []corev1.VolumeMount{{Name: injectedVolume, MountPath: injectedDir}},
	}}
	runner.Command = []string{injectedRunner}
	runner.VolumeMounts = append(slices.Clip(runner.VolumeMounts), corev1.VolumeMount{Name: injectedVolume, MountPath: injectedDir, ReadOnly: true})
	spec.Volumes = append(slices.Clip(spec.Volumes),
		corev1.Volume{Name: injectedVolume, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
}
