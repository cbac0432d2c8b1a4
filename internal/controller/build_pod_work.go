package controller

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/definition"
)

func podWorkJobName(run *v1alpha1.BatchJobRun, execution *v1alpha1.Execution, state *v1alpha1.PodWorkState) string {
	sum := sha256.Sum256(fmt.Append(nil, state.ID, state.Start, state.Round))
	return fmt.Sprintf("%s-%x", accessName(run, execution.Token), sum[:4])
}

func partAccessName(run *v1alpha1.BatchJobRun, ledger *v1alpha1.BatchLedger, work *v1alpha1.PodWork) string {
	return accessName(run, ledger.Spec.Execution.Token) + "-" + work.ID
}

// buildPartAccess lets the execution's pods use the ledgers of some pod work's parts, as they do the instance's.
func buildPartAccess(run *v1alpha1.BatchJobRun, ledger *v1alpha1.BatchLedger, pod *v1alpha1.Pod, work *v1alpha1.PodWork) []client.Object {
	names := make([]string, work.Parts)
	for i := range names {
		names[i] = v1alpha1.PartLedgerName(work.ID, i)
	}
	return buildRights(run, partAccessName(run, ledger, work), accountName(run, ledger, pod), ledgerRules(names...))
}

// buildLogAccess lets the execution's runner read one pod's log. It has the name of that pod's Job, and lasts no longer.
func (e *podWorkPlanner) buildLogAccess(pod *corev1.Pod) []client.Object {
	return buildRights(e.run, podWorkJobName(e.run, e.execution, &e.state), accountName(e.run, e.ledger, &e.settings), []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"pods/log"}, ResourceNames: []string{pod.Name}, Verbs: []string{"get"}},
	})
}

// buildPartLedger has no job's label, so it is not taken for an instance.
func buildPartLedger(ledger *v1alpha1.BatchLedger, work *v1alpha1.PodWork, index int) *v1alpha1.BatchLedger {
	started, labels := ledger.Spec.Execution.StartTime, map[string]string{labelPartOf: string(ledger.UID)}
	return &v1alpha1.BatchLedger{
		ObjectMeta: dependentMeta(ledger, "BatchLedger", v1alpha1.PartLedgerName(work.ID, index), labels),
		Spec: v1alpha1.BatchLedgerSpec{
			Format: v1alpha1.RunFormat, JobName: ledger.Spec.JobName, Instance: work.ID, Attempt: v1alpha1.PartAttempt,
			Origin: ledger.Spec.Origin, Holder: ledger.Spec.Holder,
			Execution: v1alpha1.Execution{
				Definition: runtime.RawExtension{Raw: []byte("{}")}, StartTime: started, Pod: v1alpha1.PodAttempt{NotBefore: started},
			},
		},
	}
}

// buildPodWorkJob starts from the runner's own Job, so that the job's pod settings hold for all its pods.
func (e *podWorkPlanner) buildPodWorkJob() *batchv1.Job {
	job := buildJob(e.run, e.ledger, e.definition)
	job.Name = podWorkJobName(e.run, e.execution, &e.state)
	for _, labels := range []map[string]string{job.Labels, job.Spec.Template.Labels} {
		labels[labelPodWork], labels[labelStep] = e.work.ID, e.work.Step
	}
	return job
}

// buildPartsJob has an index for each part that is left. A pod exits 0 once it has
// recorded any ending, so only lost pods are retried, and none ends its siblings.
func (e *podWorkPlanner) buildPartsJob(left []int) *batchv1.Job {
	job := e.buildPodWorkJob()
	spec := &job.Spec
	spec.CompletionMode, spec.Completions = new(batchv1.IndexedCompletion), new(int32(len(left)))
	spec.Parallelism = new(max(e.work.Parallelism, 1))
	// Kueue would otherwise wait, perhaps for ever, until it has room for all the pods at once. It refuses this for a single pod.
	if min(*spec.Parallelism, *spec.Completions) > 1 {
		metav1.SetMetaDataAnnotation(&job.ObjectMeta, "kueue.x-k8s.io/job-min-parallelism", "1")
	}
	spec.BackoffLimit, spec.BackoffLimitPerIndex = nil, new(e.recoveryLimit())
	spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway,
		LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{labelPodWork: e.work.ID}},
	}}
	parts := make([]string, len(left))
	for i, part := range left {
		parts[i] = strconv.Itoa(part)
	}
	runner := &spec.Template.Spec.Containers[0]
	runner.Args = append(runner.Args, "--errand="+e.work.ID,
		"--token="+v1alpha1.PartToken(e.execution.Token, e.work.Start), "--parts="+strings.Join(parts, ","))
	return job
}

// buildContainerJob gives the container neither the job's connections nor, by default, any access to the API server.
func (e *podWorkPlanner) buildContainerJob() (*batchv1.Job, error) {
	step := containerOf(e.definition, e.work)
	if step == nil {
		return nil, fmt.Errorf("BatchJob %q has no container step %q", e.work.Job, e.work.Step)
	}
	job, pod := e.buildPodWorkJob(), e.settings
	spec := &job.Spec.Template.Spec
	spec.InitContainers, spec.Volumes, spec.AutomountServiceAccountToken = nil, pod.Volumes, new(pod.ServiceAccountName != "")
	security := spec.Containers[0].SecurityContext
	security.ReadOnlyRootFilesystem = nil
	container := corev1.Container{
		Name: runnerContainer, Image: step.Image, ImagePullPolicy: pod.ImagePullPolicy, WorkingDir: step.WorkingDir,
		Command: escapeVariables(e.work.Command), Args: escapeVariables(e.work.Args), Env: slices.Clip(pod.Env), EnvFrom: pod.EnvFrom,
		Resources: ptr.Deref(step.Resources, spec.Containers[0].Resources), VolumeMounts: pod.VolumeMounts, SecurityContext: security,
	}
	for _, variable := range escapeVariables(e.work.Env) {
		name, value, _ := strings.Cut(variable, "=")
		container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: value})
	}
	spec.Containers = []corev1.Container{container}

	// The waiting runner holds the job's volumes, and most can be on only one node.
	spec.Affinity = cmp.Or(spec.Affinity, &corev1.Affinity{})
	spec.Affinity.PodAffinity = cmp.Or(spec.Affinity.PodAffinity, &corev1.PodAffinity{})
	if near := &spec.Affinity.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution; slices.ContainsFunc(pod.Volumes, isClaim) {
		*near = append(*near, corev1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: corev1.PodAffinityTerm{
			TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{labelRun: e.run.Name}},
		}})
	}
	return job, nil
}

func isClaim(volume corev1.Volume) bool { return volume.PersistentVolumeClaim != nil }

func containerOf(frozen *definition.Definition, work *v1alpha1.PodWork) *v1alpha1.Container {
	for _, job := range frozen.Jobs() {
		if at := definition.StepIndex(&job.Spec, options.Name(work.Step)); job.Name == work.Job && at >= 0 {
			return job.Spec.Steps[at].Container
		}
	}
	return nil
}

// escapeVariables keeps the kubelet from putting a variable, perhaps a Secret's, where a parameter says $(NAME).
func escapeVariables(texts []string) (escaped []string) {
	for _, text := range texts {
		escaped = append(escaped, strings.ReplaceAll(text, "$", "$$"))
	}
	return escaped
}
