package controller

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
)

const (
	runnerContainer    = "runner"
	scratchVolume      = "tranche-tmp"
	injectedVolume     = "tranche-runner"
	injectedDir        = "/.tranche"
	injectedRunner     = injectedDir + "/tranche"
	nonRootID          = int64(65532)
	defaultGracePeriod = int64(30)
)

// buildJob returns the Job of the ledger's latest attempt. It runs one pod
// once: the operator does the retrying, as only it can tell a pod that made
// progress from one that did not.
func buildJob(run *v1alpha1.BatchJobRun, ledger *v1alpha1.BatchLedger, frozen *definition.Definition) *batchv1.Job {
	pod, execution := frozen.Pod(), &ledger.Spec.Execution
	meta := childMeta(run, jobName(run, execution))
	meta.Labels = overlay(pod.Labels, meta.Labels)
	meta.Annotations = maps.Clone(pod.Annotations)
	grace := ptr.Deref(pod.TerminationGracePeriodSeconds, defaultGracePeriod)
	spec := corev1.PodSpec{
		RestartPolicy:                 corev1.RestartPolicyNever,
		ServiceAccountName:            accountName(run, ledger, &pod),
		AutomountServiceAccountToken:  new(true),
		EnableServiceLinks:            new(false),
		TerminationGracePeriodSeconds: &grace,
		SecurityContext:               podSecurity(pod.SecurityContext),
		ImagePullSecrets:              pod.ImagePullSecrets,
		NodeSelector:                  pod.NodeSelector,
		Tolerations:                   pod.Tolerations,
		Affinity:                      pod.Affinity,
		PriorityClassName:             pod.PriorityClassName,
		Volumes:                       pod.Volumes,
		Containers: []corev1.Container{{
			Name:            runnerContainer,
			Image:           cmp.Or(pod.Image, execution.RunnerImage),
			ImagePullPolicy: pod.ImagePullPolicy,
			Args: []string{
				"pod", "--namespace=" + ledger.Namespace, "--ledger=" + ledger.Name, "--uid=" + string(ledger.UID),
				fmt.Sprintf("--attempt=%d", ledger.Spec.Attempt), fmt.Sprintf("--grace=%ds", grace),
			},
			Env:          append(slices.Clip(pod.Env), sourceVariables(frozen.Sources())...),
			EnvFrom:      slices.Concat(pod.EnvFrom, maskedCopies(pod.EnvFrom), connectionVariables(frozen.EnvSources())),
			Resources:    ptr.Deref(pod.Resources, defaultResources()),
			VolumeMounts: pod.VolumeMounts,
			SecurityContext: &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false),
				ReadOnlyRootFilesystem:   new(true),
				Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			},
		}},
	}
	// A runner needs a writable /tmp, which the job may mount itself.
	if !slices.ContainsFunc(pod.VolumeMounts, func(m corev1.VolumeMount) bool { return definition.MountPath(m) == "/tmp" }) {
		mountEmptyDir(&spec, corev1.VolumeMount{Name: scratchVolume, MountPath: "/tmp"})
	}
	limitScratch(&spec)
	if pod.InjectRunner {
		injectRunner(&spec, execution.RunnerImage)
	}
	annotations := overlay(map[string]string{"kubectl.kubernetes.io/default-container": runnerContainer}, pod.Annotations)
	return &batchv1.Job{ObjectMeta: meta, Spec: batchv1.JobSpec{
		BackoffLimit: new(int32(0)),
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: maps.Clone(meta.Labels), Annotations: annotations},
			Spec:       spec,
		},
	}}
}

func overlay(under, over map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

func defaultResources() corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("192Mi"),
	}}
}

func podSecurity(given *v1alpha1.PodSecurityContext) *corev1.PodSecurityContext {
	who := ptr.Deref(given, v1alpha1.PodSecurityContext{RunAsUser: new(nonRootID), RunAsGroup: new(nonRootID), FSGroup: new(nonRootID)})
	return &corev1.PodSecurityContext{
		RunAsNonRoot: new(true), RunAsUser: who.RunAsUser, RunAsGroup: who.RunAsGroup,
		FSGroup: who.FSGroup, FSGroupChangePolicy: new(corev1.FSGroupChangeOnRootMismatch),
		SupplementalGroups: who.SupplementalGroups,
		SeccompProfile:     &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
}

func mountEmptyDir(spec *corev1.PodSpec, mount corev1.VolumeMount) {
	spec.Containers[0].VolumeMounts = append(slices.Clip(spec.Containers[0].VolumeMounts), mount)
	spec.Volumes = append(slices.Clip(spec.Volumes),
		corev1.Volume{Name: mount.Name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
}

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
	mountEmptyDir(spec, corev1.VolumeMount{Name: injectedVolume, MountPath: injectedDir, ReadOnly: true})
}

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

func maskedCopies(sources []corev1.EnvFromSource) (copies []corev1.EnvFromSource) {
	for i, source := range sources {
		if source.SecretRef != nil {
			copies = append(copies, corev1.EnvFromSource{Prefix: fmt.Sprintf("%s%d_", v1alpha1.MaskedEnvPrefix, i), SecretRef: source.SecretRef})
		}
	}
	return copies
}

// sourceVariables has the kubelet fetch the values, so that the operator never sees them.
func sourceVariables(sources []v1alpha1.ValueSource) []corev1.EnvVar {
	var variables []corev1.EnvVar
	for _, source := range sources {
		name, from := source.EnvName(), &corev1.EnvVarSource{}
		if ref := source.SecretKeyRef; ref != nil {
			from.SecretKeyRef = &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: ref.Name}, Key: ref.Key}
		} else {
			ref = source.ConfigMapKeyRef
			from.ConfigMapKeyRef = &corev1.ConfigMapKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: ref.Name}, Key: ref.Key}
		}
		if !slices.ContainsFunc(variables, func(v corev1.EnvVar) bool { return v.Name == name }) {
			variables = append(variables, corev1.EnvVar{Name: name, ValueFrom: from})
		}
	}
	return variables
}
