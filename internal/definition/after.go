package definition

import (
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
)

// Follows reports whether the completions of other jobs create the job's runs.
func Follows(job *v1alpha1.BatchJob) bool { return len(job.Spec.After) > 0 && job.Spec.Schedule == nil }

// IdentifyingParameters lists the names of those that tell a job's instances apart.
func IdentifyingParameters(job *v1alpha1.BatchJob) (names []string) {
	for _, parameter := range job.Spec.Parameters {
		if parameter.Identifying == nil || *parameter.Identifying {
			names = append(names, parameter.Name)
		}
	}
	return names
}

// SharedParameters lists the identifying parameters of both jobs. Instances that agree in them belong together.
func SharedParameters(job, other *v1alpha1.BatchJob) []string {
	theirs := IdentifyingParameters(other)
	return slices.DeleteFunc(IdentifyingParameters(job), func(name string) bool { return !slices.Contains(theirs, name) })
}

// ReadsRunTime reports whether what a job does may depend on run.date or run.time.
func ReadsRunTime(job *v1alpha1.BatchJob) bool {
	info, err := Compiler(job, Run{}, nil).Inspect(options.Settings("spec", job.Spec)...)
	return err != nil || info.Reads("run.date", "run.time")
}

// TypeOf names the type of a job's parameter.
func TypeOf(job *v1alpha1.BatchJob, name string) string {
	at := slices.IndexFunc(job.Spec.Parameters, func(p v1alpha1.Parameter) bool { return p.Name == name })
	if at < 0 || job.Spec.Parameters[at].Type == "" {
		return "string"
	}
	return string(job.Spec.Parameters[at].Type)
}

// Comparable spells the values of a job's parameters so that equal ones have the same text.
func Comparable(job *v1alpha1.BatchJob, values map[string]string) map[string]string {
	parameters := make(runner.Parameters, 0, len(values))
	for name, value := range values {
		parameters = append(parameters, runner.Parameter{Name: name, Type: TypeOf(job, name), Value: value})
	}
	spelt := make(map[string]string, len(values))
	for _, parameter := range canonical(parameters) {
		spelt[parameter.Name] = parameter.Value
	}
	return spelt
}
