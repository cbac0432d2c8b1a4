package load

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/config/crd"
)

// A marker that the API types begin to use must not pass unchecked in files.
func TestEveryKeywordOfTheDefinitionsIsApplied(t *testing.T) {
	known := []string{
		"x-kubernetes-map-type",
		"anyOf", // only ever beside x-kubernetes-int-or-string
	}
	for field := range reflect.TypeFor[schema]().Fields() {
		known = append(known, field.Tag.Get("json"))
	}
	var walk func(s object)
	walk = func(s object) {
		for keyword, value := range s {
			assert.Contains(t, known, keyword)
			switch inner, _ := value.(object); keyword {
			case "items", "additionalProperties":
				walk(inner)
			case "properties":
				for _, property := range inner {
					walk(property.(object))
				}
			case "x-kubernetes-validations":
				for _, entry := range value.([]any) {
					r := rule{Rule: entry.(object)["rule"].(string)}
					assert.NotNil(t, r.compiled())
				}
			}
		}
	}
	for _, text := range [][]byte{crd.BatchJobSchema, crd.BatchJobRunSchema} {
		var root object
		require.NoError(t, json.Unmarshal(text, &root))
		require.Contains(t, root["properties"], "spec")
		walk(root)
	}
}
