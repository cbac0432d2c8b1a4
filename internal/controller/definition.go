package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/validate"
)

// resolution is a BatchJob with the jobs that its steps run, or why it cannot be had.
type resolution struct {
	job    *v1alpha1.BatchJob
	frozen runtime.RawExtension
	// whole is nil unless the job and its children are there and valid.
	whole *definition.Definition
	// missing names a BatchJob that may yet be applied.
	missing  string
	problems error
}

// resolve reads the jobs that one follows from the cache, as they may be many and only serve to check it.
func resolve(ctx context.Context, reader, cache client.Reader, namespace, name string) (resolution, error) {
	r, err := resolveFrom(name, func(name string) (*v1alpha1.BatchJob, error) {
		return find[v1alpha1.BatchJob](ctx, reader, namespace, name)
	})
	r.checkDependencies(cachedJobs(ctx, cache, namespace, &err))
	return r, err
}

// cachedJobs returns a function that finds the cache's own job of a name, or nil, and keeps the first error in failed.
func cachedJobs(ctx context.Context, cache client.Reader, namespace string, failed *error) func(string) *v1alpha1.BatchJob {
	return func(name string) *v1alpha1.BatchJob {
		job, err := find[v1alpha1.BatchJob](ctx, cache, namespace, name, client.UnsafeDisableDeepCopy)
		*failed = cmp.Or(*failed, err)
		return job
	}
}

func (r *resolution) checkDependencies(lookup func(string) *v1alpha1.BatchJob) {
	if r.whole != nil && r.problems == nil {
		r.problems = validate.Dependencies(r.job, lookup).Err()
	}
}

// resolveFrom takes a function that returns nil for a job that is not there.
func resolveFrom(name string, get func(string) (*v1alpha1.BatchJob, error)) (resolution, error) {
	var r resolution
	lookup := func(name string) (*v1alpha1.BatchJob, error) {
		job, err := get(name)
		if err == nil && (job == nil || job.DeletionTimestamp != nil) {
			r.missing, job = name, nil
		}
		return job, err
	}
	var err error
	r.job, err = lookup(name)
	if r.job == nil {
		return r, err
	}
	resolved, err := validate.Resolve(r.job, lookup)
	if _, invalid := errors.AsType[definition.Problems](err); invalid {
		r.problems, err = err, nil
	} else if err == nil {
		r.whole = &resolved
		r.frozen, r.problems = freeze(resolved)
	}
	return r, err
}

// freeze keeps only what a runner needs: metadata can be as large again as the spec.
func freeze(resolved definition.Definition) (runtime.RawExtension, error) {
	bare := func(job *v1alpha1.BatchJob) v1alpha1.BatchJob {
		return v1alpha1.BatchJob{
			ObjectMeta: metav1.ObjectMeta{Namespace: job.Namespace, Name: job.Name, Generation: job.Generation}, Spec: job.Spec,
		}
	}
	stored := definition.Definition{Job: bare(&resolved.Job)}
	for i := range resolved.Children {
		stored.Children = append(stored.Children, bare(&resolved.Children[i]))
	}
	text, err := json.Marshal(stored)
	if len(text) > v1alpha1.MaxDefinitionBytes {
		err = fmt.Errorf("the job, with those that its steps run, takes %d KiB and may take %d; move long lists into files",
			len(text)>>10, v1alpha1.MaxDefinitionBytes>>10)
	}
	return runtime.RawExtension{Raw: text}, err
}

func frozenDefinition(ledger *v1alpha1.BatchLedger) (*definition.Definition, error) {
	var resolved definition.Definition
	if err := json.Unmarshal(ledger.Spec.Execution.Definition.Raw, &resolved); err != nil {
		return nil, fmt.Errorf("the definition in BatchLedger %s is damaged: %w", ledger.Name, err)
	}
	return &resolved, nil
}
