package controller

import (
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/scratch"
)

// limitScratch tells a runner how much its emptyDir may hold. Scratch files have no names,
// so the kubelet would not count them, and would evict pods only once the node's disk was full.
func limitScratch(spec *corev1.PodSpec) {
	runner := &spec.Containers[0]
	dir := scratchDir(spec)
	if dir == nil || slices.ContainsFunc(runner.Env, func(v corev1.EnvVar) bool { return v.Name == scratch.LimitVariable }) {
		return
	}
	limit := corev1.EnvVar{Name: scratch.LimitVariable}
	switch {
	case dir.SizeLimit != nil && !dir.SizeLimit.IsZero():
		limit.Value = strconv.FormatInt(dir.SizeLimit.Value(), 10)
	case dir.Medium == corev1.StorageMediumDefault: // This also finds a LimitRange's default, and without any the node's capacity.
		limit.ValueFrom = &corev1.EnvVarSource{ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: "limits.ephemeral-storage"}}
	default:
		return
	}
	runner.Env = append(slices.Clip(runner.Env), limit)
}

// scratchDir returns the emptyDir that holds the runner's TMPDIR, or nil if that is another kind of volume.
func scratchDir(spec *corev1.PodSpec) *corev1.EmptyDirVolumeSource {
	runner, folder := &spec.Containers[0], "/tmp"
	for _, variable := range runner.Env {
		if variable.Name == "TMPDIR" {
			folder = path.Clean(variable.Value)
		}
	}
	var deepest corev1.VolumeMount
	for _, mount := range runner.VolumeMounts {
		if at := definition.MountPath(mount); strings.HasPrefix(folder+"/", at+"/") && len(at) > len(deepest.MountPath) {
			deepest = corev1.VolumeMount{Name: mount.Name, MountPath: at}
		}
	}
	if volume := first(spec.Volumes, func(v *corev1.Volume) bool { return v.Name == deepest.Name }); volume != nil {
		return volume.EmptyDir
	}
	return nil
}
