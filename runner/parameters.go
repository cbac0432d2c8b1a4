package runner

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// Parameter is an input of a run.
type Parameter struct {
	Name string `json:"name"`
	// Type names the kind of value, such as "int" or "date"; empty means
	// "string". The string "1" and the int 1 identify different instances.
	Type string `json:"type,omitempty"`
	// Value is the one canonical spelling of the value.
	Value string `json:"value"`
	// NonIdentifying parameters may change between executions of an instance.
	NonIdentifying bool `json:"nonIdentifying,omitempty"`
}

// Parameters are the inputs of a run.
type Parameters []Parameter

// Get returns a parameter's value and whether it is there.
func (p Parameters) Get(name string) (string, bool) {
	for _, parameter := range p {
		if parameter.Name == name {
			return parameter.Value, true
		}
	}
	return "", false
}

// Identify reports whether any parameter is identifying.
func (p Parameters) Identify() bool {
	return slices.ContainsFunc(p, func(parameter Parameter) bool { return !parameter.NonIdentifying })
}

// InstanceID names the instance made of a job, its identifying parameters and
// a key. Without identifying parameters or key, the run's name is the identity.
func InstanceID(job string, parameters Parameters, key, run string) string {
	sorted := slices.SortedFunc(slices.Values(parameters), func(a, b Parameter) int { return cmp.Compare(a.Name, b.Name) })
	text := fmt.Appendf(nil, "%q%q", job, key)
	for _, p := range sorted {
		if !p.NonIdentifying {
			text = fmt.Appendf(text, "%q%q%q", p.Name, cmp.Or(p.Type, "string"), p.Value)
		}
	}
	if key == "" && !parameters.Identify() {
		text = fmt.Appendf(text, "%q", run)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:10])
}
