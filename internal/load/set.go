package load

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/validate"
)

// Object is a decoded object that remembers where it was written.
type Object[T any] struct {
	Name      string
	Value     T
	namespace string
	document  *document
}

type (
	// Job is a BatchJob that can locate its problems.
	Job = Object[v1alpha1.BatchJob]
	// Run is a BatchJobRun that can locate its problems.
	Run = Object[v1alpha1.BatchJobRun]
)

// Problem places a complaint about one of the object's fields.
func (o *Object[T]) Problem(field, message string) Problem {
	d := o.document
	return Problem{File: d.file, Line: d.offset + d.find(field).Line, Field: field, Message: message}
}

// Locate places the problems of package validate. It leaves out those that only
// follow from a mistake already reported.
func (o *Object[T]) Locate(problems definition.Problems) Problems {
	var located Problems
	for _, p := range problems {
		if !slices.ContainsFunc(o.document.invalid, func(field string) bool { return explains(field, p.Field) }) {
			located = append(located, o.Problem(p.Field, p.Message))
		}
	}
	return located
}

// explains reports whether a problem of field may only follow from the invalid
// one. A list's entry, such as a step, has problems that its depths do not cause.
func explains(invalid, field string) bool {
	if within(field, invalid) {
		return true
	}
	return within(invalid, field) && (!strings.HasSuffix(field, "]") || !strings.Contains(invalid[len(field)+1:], "."))
}

type objects[T any] []*Object[T]

// add lets a later file replace an earlier one's object, as kubectl apply does.
// Within one file, a repeated name is a slip.
func (all *objects[T]) add(o *Object[T]) {
	if o == nil || o.Name == "" {
		return
	}
	for i, earlier := range *all {
		if earlier.Name == o.Name && earlier.namespace == o.namespace {
			first := earlier.Problem("metadata.name", "")
			if first.File == o.document.file && earlier.document.offset != o.document.offset {
				o.document.report("metadata.name", "%q is already defined on line %d", o.Name, first.Line)
			}
			(*all)[i] = o
			return
		}
	}
	*all = append(*all, o)
}

// get prefers the object that names this very namespace.
func (all objects[T]) get(namespace, name string) (found *Object[T]) {
	for _, o := range all {
		if o.Name == name && o.namespace == namespace {
			return o
		} else if o.Name == name && o.in(namespace) {
			found = o
		}
	}
	return found
}

// in allows for kubectl giving a namespace to the objects that name none.
func (o *Object[T]) in(namespace string) bool {
	return o.namespace == namespace || o.namespace == "" || namespace == ""
}

// Set holds the objects of some files.
type Set struct {
	jobs       objects[v1alpha1.BatchJob]
	runs       objects[v1alpha1.BatchJobRun]
	secrets    objects[corev1.Secret]
	configMaps objects[corev1.ConfigMap]
}

// Jobs returns the BatchJobs in file order.
func (s *Set) Jobs() []*Job { return s.jobs }

// Runs returns the BatchJobRuns in file order.
func (s *Set) Runs() []*Run { return s.runs }

// Job returns the BatchJob that an object in namespace means by name, or nil.
func (s *Set) Job(namespace, name string) *Job { return s.jobs.get(namespace, name) }

// RunsOf returns the BatchJobRuns that launch a job.
func (s *Set) RunsOf(job *Job) []*Run {
	return slices.DeleteFunc(slices.Clone(s.runs), func(run *Run) bool {
		return s.Job(run.namespace, run.Value.Spec.JobName) != job
	})
}

// Secret returns a Secret's entries, or nil if the files do not define it.
func (s *Set) Secret(namespace, name string) map[string][]byte {
	if o := s.secrets.get(namespace, name); o != nil {
		return merge(o.Value.Data, o.Value.StringData)
	}
	return nil
}

// ConfigMap returns a ConfigMap's entries, or nil if the files do not define it.
func (s *Set) ConfigMap(namespace, name string) map[string][]byte {
	if o := s.configMaps.get(namespace, name); o != nil {
		return merge(o.Value.BinaryData, o.Value.Data)
	}
	return nil
}

func merge(binary map[string][]byte, text map[string]string) map[string][]byte {
	all := map[string][]byte{}
	maps.Copy(all, binary)
	for key, value := range text {
		all[key] = []byte(value)
	}
	return all
}

// Resolve gathers a job and those that it runs as steps. The error is [Problems].
func (s *Set) Resolve(job *Job) (definition.Definition, error) {
	resolved, err := validate.Resolve(&job.Value, func(name string) (*v1alpha1.BatchJob, error) {
		if child := s.Job(job.namespace, name); child != nil {
			return &child.Value, nil
		}
		return nil, nil
	})
	if problems, ok := errors.AsType[definition.Problems](err); ok {
		return resolved, job.Locate(problems).Err()
	}
	return resolved, err
}

// CrossCheck holds the objects to one another: a BatchJobRun to its job's
// parameters, and a job to those that it runs or follows. An object that the files lack
// may be on the cluster, so it is no mistake.
func (s *Set) CrossCheck() Problems {
	var problems Problems
	for _, job := range s.jobs {
		if len(job.document.problems) > 0 {
			continue
		}
		if _, err := s.Resolve(job); s.hasChildren(job, map[*Job]bool{}) {
			located, _ := errors.AsType[Problems](err)
			problems = append(problems, located...)
		}
		problems = append(problems, job.Locate(validate.Dependencies(&job.Value, func(name string) *v1alpha1.BatchJob {
			if other := s.Job(job.namespace, name); other != nil {
				return &other.Value
			}
			return nil
		}))...)
		for _, run := range s.RunsOf(job) {
			now := definition.Run{Name: run.Name, Namespace: run.namespace, Time: time.Now()}
			_, err := definition.Parameters(&job.Value, run.Value.Spec.Parameters, now)
			found, _ := errors.AsType[definition.Problems](err)
			problems = append(problems, run.Locate(found)...)
		}
	}
	return problems
}

// hasChildren reports whether every job below this one is in the files, and sound.
func (s *Set) hasChildren(job *Job, seen map[*Job]bool) bool {
	seen[job] = true
	for _, step := range job.Value.Spec.Steps {
		if step.Job == nil {
			continue
		}
		child := s.Job(job.namespace, step.Job.Name)
		if child == nil || len(child.document.problems) > 0 || !seen[child] && !s.hasChildren(child, seen) {
			return false
		}
	}
	return true
}
