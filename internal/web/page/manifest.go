package page

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

const hidden = "***"

// manifest spells a job as YAML, without what may be a secret that its author wrote into it.
// Annotations are left out, since kubectl keeps a copy of the whole job there.
func manifest(job *v1alpha1.BatchJob) string {
	type metadata struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace,omitempty"`
	}
	text, err := json.Marshal(struct {
		APIVersion string                 `json:"apiVersion"`
		Kind       string                 `json:"kind"`
		Metadata   metadata               `json:"metadata"`
		Spec       *v1alpha1.BatchJobSpec `json:"spec"`
	}{v1alpha1.GroupVersion.String(), "BatchJob", metadata{job.Name, job.Namespace}, &job.Spec})
	var root yaml.Node
	if err == nil {
		err = yaml.Unmarshal(text, &root)
	}
	var out strings.Builder
	if err == nil {
		conceal(&root, "", false)
		encoder := yaml.NewEncoder(&out)
		encoder.SetIndent(2)
		err = encoder.Encode(&root)
	}
	if err != nil {
		return "# The job cannot be shown as YAML.\n"
	}
	return out.String()
}

const secretWords = `password|passwd|pwd|passphrase|secret|token|credential|authorization|(?:api|access|account|private|secret)[-_]?key`

type secretPatterns struct {
	// key matches the name of a setting whose value is a secret, and inline what comes before one in a text.
	key    *regexp.Regexp
	inline []*regexp.Regexp
	// address matches what comes before a token in a URL.
	address []*regexp.Regexp
}

// Runner pods have this code too, and should not pay for compiling these.
var secrets = sync.OnceValue(func() secretPatterns {
	const value = `(?:"[^"]*"|N?'[^']*'|[^\s&;]+)`
	return secretPatterns{
		key: regexp.MustCompile(`(?i)(?:` + secretWords + `)s?$`),
		inline: []*regexp.Regexp{
			regexp.MustCompile(`(://[^\s:/@]*:)\S*(@)`),
			regexp.MustCompile(`(\w:)\S+(@(?:tcp|unix)\()`),
			regexp.MustCompile(`((?:^|\s)(?:-u|--user)[ =]["']?[^\s:]*:)\S+()`),
			regexp.MustCompile(`((?:^|\s)-p)\S+()`), // As MySQL's programs take a password.
			regexp.MustCompile(`(?i)(\b(?:bearer|basic) )[\w.~+/=-]{8,}()`),
			regexp.MustCompile(`(?i)((?:password|identified by) ')[^']*(')`),
			// A setting, a header or a member of a JSON object.
			regexp.MustCompile(`(?i)((?:` + secretWords + `|\bsig)["']?(?: ?= ?|: |:\B))` + value + `()`),
			regexp.MustCompile(`(?i)((?:^|\s)--?[\w-]*(?:` + secretWords + `) +)` + value + `()`),
		},
		address: []*regexp.Regexp{
			regexp.MustCompile(`^(https?://)[^:/@]+(@)`),
			regexp.MustCompile(`([^/]/|=)[\w%+-]{20,}()`),
		},
	}
})

// conceal hides the secrets in the value of a key, and gives it YAML's usual style. All of a secret value is hidden.
func conceal(node *yaml.Node, key string, secret bool) {
	node.Style = 0
	switch node.Kind {
	case yaml.ScalarNode:
		node.Value = concealText(node.Value, key)
		if secret {
			node.Value, node.Tag = hidden, "!!str"
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			name := pair[0].Value
			pair[0].Style = 0
			literal := (key == "env" || key == "headers") && name != "name"
			conceal(pair[1], name, pair[1].Kind == yaml.ScalarNode && (literal || secrets().key.MatchString(name)))
		}
	default:
		flag := ""
		for _, item := range node.Content {
			login := (flag == "-u" || flag == "--user") && strings.Contains(item.Value, ":")
			conceal(item, key, login || strings.HasPrefix(flag, "-") && secrets().key.MatchString(flag))
			flag = item.Value
		}
	}
}

func concealText(text, key string) string {
	patterns := secrets().inline
	if key == "url" && strings.HasPrefix(text, "http") {
		patterns = slices.Concat(patterns, secrets().address)
	}
	for _, pattern := range patterns {
		text = pattern.ReplaceAllString(text, "${1}"+hidden+"${2}")
	}
	return text
}
