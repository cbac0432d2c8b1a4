package load

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"go.yaml.in/yaml/v3"

	"github.com/tranche-dev/tranche/config/crd"
)

// schema is the part of OpenAPI that the definitions use.
type schema struct {
	Type          string             `yaml:"type"`
	Format        string             `yaml:"format"`
	Default       any                `yaml:"default"`
	Enum          []string           `yaml:"enum"`
	Pattern       string             `yaml:"pattern"`
	MinLength     int                `yaml:"minLength"`
	MaxLength     int                `yaml:"maxLength"`
	Minimum       *int64             `yaml:"minimum"`
	Maximum       *int64             `yaml:"maximum"`
	Items         *schema            `yaml:"items"`
	MinItems      int                `yaml:"minItems"`
	MaxItems      int                `yaml:"maxItems"`
	ListType      string             `yaml:"x-kubernetes-list-type"`
	ListKeys      []string           `yaml:"x-kubernetes-list-map-keys"`
	Properties    map[string]*schema `yaml:"properties"`
	Values        *schema            `yaml:"additionalProperties"`
	MinProperties int                `yaml:"minProperties"`
	MaxProperties int                `yaml:"maxProperties"`
	Required      []string           `yaml:"required"`
	Open          bool               `yaml:"x-kubernetes-preserve-unknown-fields"`
	IntOrString   bool               `yaml:"x-kubernetes-int-or-string"`
	Rules         []*rule            `yaml:"x-kubernetes-validations"`
}

// The kinds' schemas, each parsed when a file first needs it.
var (
	jobSchema       = sync.OnceValue(func() *schema { return definedBy(crd.BatchJob) })
	runSchema       = sync.OnceValue(func() *schema { return definedBy(crd.BatchJobRun) })
	secretSchema    = sync.OnceValue(func() *schema { return objectSchema(mustParse[*schema](secret)) })
	configMapSchema = sync.OnceValue(func() *schema { return objectSchema(mustParse[*schema](configMap)) })
)

const (
	common = `
properties:
  apiVersion: {type: string}
  kind: {type: string}
  metadata:
    type: object
    required: [name]
    properties:
      name: {type: string, maxLength: 253, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$'}
      namespace: {type: string, maxLength: 63, pattern: '^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$'}
      labels: {type: object, additionalProperties: {type: string, maxLength: 63}}
      annotations: {type: object, additionalProperties: {type: string}}
      finalizers: {type: array, items: {type: string}}
      generateName: {type: string}
      uid: {}
      resourceVersion: {}
      generation: {}
      selfLink: {}
      creationTimestamp: {}
      deletionTimestamp: {}
      deletionGracePeriodSeconds: {}
      ownerReferences: {}
      managedFields: {}`
	//nolint:gosec // It is the schema of a Secret.
	secret = `
properties:
  type: {type: string}
  immutable: {type: boolean}
  data: {type: object, additionalProperties: {type: string, format: byte}}
  stringData: {type: object, additionalProperties: {type: string}}`
	configMap = `
properties:
  immutable: {type: boolean}
  data: {type: object, additionalProperties: {type: string}}
  binaryData: {type: object, additionalProperties: {type: string, format: byte}}`
)

type crdDocument[S any] struct {
	Spec struct {
		Versions []struct {
			Schema struct {
				Root S `yaml:"openAPIV3Schema"`
			}
		}
	}
}

func definedBy(text string) *schema {
	return objectSchema(mustParse[crdDocument[*schema]](text).Spec.Versions[0].Schema.Root)
}

// objectSchema adds what the API server checks on every object.
func objectSchema(s *schema) *schema {
	s.Type = "object"
	s.Required = append(s.Required, "metadata")
	maps.Copy(s.Properties, mustParse[*schema](common).Properties)
	delete(s.Properties, "status")
	return s
}

func mustParse[T any](text string) (parsed T) {
	err := yaml.Unmarshal([]byte(text), &parsed)
	return must(parsed, err)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("an embedded schema is broken: %v", err))
	}
	return value
}

// rule is one of a schema's x-kubernetes-validations.
type rule struct {
	Rule      string `yaml:"rule"`
	Message   string `yaml:"message"`
	FieldPath string `yaml:"fieldPath"`

	compile sync.Once
	program cel.Program
}

var ruleEnvironment = sync.OnceValue(func() *cel.Env { return must(cel.NewEnv(cel.OptionalTypes())) })

func (r *rule) compiled() cel.Program {
	r.compile.Do(func() {
		parsed, issues := ruleEnvironment().Parse(r.Rule)
		r.program = must(ruleEnvironment().Program(must(parsed, issues.Err())))
	})
	return r.program
}

// applyRules reports the rules that a conformed value breaks. A rule that
// cannot be evaluated has met a missing or mistyped field, which has its own report.
func (d *document) applyRules(value any, s *schema, path string) {
	for _, r := range s.Rules {
		if strings.Contains(r.Rule, "oldSelf") { // It is about changes, and a file has no earlier version.
			continue
		}
		if holds, _, _ := r.compiled().Eval(map[string]any{"self": value}); holds == types.False {
			field := strings.TrimPrefix(path+r.FieldPath, ".")
			d.reportLine(d.find(field).Line, field, cmp.Or(r.Message, "breaks the rule "+r.Rule))
		}
	}
}
