package load

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/tranche-dev/tranche/config/crd"
)

// schema is the part of OpenAPI that the definitions use.
type schema struct {
	Type          string             `json:"type"`
	Format        string             `json:"format"`
	Default       any                `json:"default"`
	Enum          []string           `json:"enum"`
	Pattern       string             `json:"pattern"`
	MinLength     int                `json:"minLength"`
	MaxLength     int                `json:"maxLength"`
	Minimum       *int64             `json:"minimum"`
	Maximum       *int64             `json:"maximum"`
	Items         *schema            `json:"items"`
	MinItems      int                `json:"minItems"`
	MaxItems      int                `json:"maxItems"`
	ListType      string             `json:"x-kubernetes-list-type"`
	ListKeys      []string           `json:"x-kubernetes-list-map-keys"`
	Properties    map[string]*schema `json:"properties"`
	Values        *schema            `json:"additionalProperties"`
	MinProperties int                `json:"minProperties"`
	MaxProperties int                `json:"maxProperties"`
	Required      []string           `json:"required"`
	Open          bool               `json:"x-kubernetes-preserve-unknown-fields"`
	IntOrString   bool               `json:"x-kubernetes-int-or-string"`
	Rules         []*rule            `json:"x-kubernetes-validations"`
}

// The kinds' schemas, each parsed when a file first needs it.
var (
	jobSchema       = sync.OnceValue(func() *schema { return objectSchema(mustParse(crd.BatchJobSchema)) })
	runSchema       = sync.OnceValue(func() *schema { return objectSchema(mustParse(crd.BatchJobRunSchema)) })
	secretSchema    = sync.OnceValue(func() *schema { return objectSchema(builtIn(secret)) })
	configMapSchema = sync.OnceValue(func() *schema { return objectSchema(builtIn(configMap)) })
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

// objectSchema adds what the API server checks on every object.
func objectSchema(s *schema) *schema {
	s.Type = "object"
	s.Required = append(s.Required, "metadata")
	maps.Copy(s.Properties, builtIn(common).Properties)
	return s
}

func builtIn(text string) *schema { return mustParse(must(yaml.YAMLToJSON([]byte(text)))) }

func mustParse(text []byte) (parsed *schema) {
	err := json.Unmarshal(text, &parsed)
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
	Rule      string `json:"rule"`
	Message   string `json:"message"`
	FieldPath string `json:"fieldPath"`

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
