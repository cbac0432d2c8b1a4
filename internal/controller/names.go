package controller

import (
	"crypto/sha256"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

const (
	labelJob = v1alpha1.LabelJob
	labelRun = v1alpha1.LabelRun
	// labelStep and labelPodWork are on the Jobs and pods of some pod work.
	labelStep    = "tranche.dev/step"
	labelPodWork = "tranche.dev/errand"
	labelPartOf  = v1alpha1.LabelPartOf
	// labelAnonymous marks the ledgers of instances that only a run's name identifies.
	labelAnonymous = "tranche.dev/anonymous"
)

func ledgerName(job, instance string) string { return job + "-" + instance }

// token identifies an execution, even among runs that had the same name.
func token(run *v1alpha1.BatchJobRun, execution int32) string {
	return fmt.Sprintf("%s/%d", run.UID, execution)
}

// accessName names an execution's ServiceAccount, Role and RoleBinding.
func accessName(run *v1alpha1.BatchJobRun, token string) string {
	// A pod's host name has no dots and 63 characters, which must also hold an attempt and an index.
	const most = 40
	name := strings.ReplaceAll(run.Name, ".", "-")
	sum := sha256.Sum256([]byte(token))
	return fmt.Sprintf("%s-%x", strings.TrimRight(name[:min(len(name), most)], "-"), sum[:4])
}

func jobName(run *v1alpha1.BatchJobRun, execution *v1alpha1.Execution) string {
	return fmt.Sprintf("%s-%d", accessName(run, execution.Token), execution.Pod.Number)
}

// childMeta takes nothing from the run's own labels and annotations, where GitOps tools keep their tracking.
func childMeta(run *v1alpha1.BatchJobRun, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: run.Namespace, Name: name,
		Labels:          map[string]string{labelJob: run.Spec.JobName, labelRun: run.Name},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(run, v1alpha1.GroupVersion.WithKind("BatchJobRun"))},
	}
}

// jobChildMeta is for a job's ledgers and scheduled runs.
func jobChildMeta(job *v1alpha1.BatchJob, name string) metav1.ObjectMeta {
	return dependentMeta(job, "BatchJob", name, map[string]string{labelJob: job.Name})
}

// dependentMeta is for an object that is deleted with its owner, but does not hold that up.
func dependentMeta(owner metav1.Object, kind, name string, labels map[string]string) metav1.ObjectMeta {
	ref := metav1.NewControllerRef(owner, v1alpha1.GroupVersion.WithKind(kind))
	ref.BlockOwnerDeletion = nil
	return metav1.ObjectMeta{Namespace: owner.GetNamespace(), Name: name, Labels: labels, OwnerReferences: []metav1.OwnerReference{*ref}}
}
