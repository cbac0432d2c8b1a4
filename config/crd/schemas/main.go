// Command schemas writes the schemas of the kinds that people write as JSON, without descriptions and status.
package main

import (
	"encoding/json"
	"log"
	"os"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

func main() {
	for _, kind := range []string{"batchjob", "batchjobrun"} {
		if err := write("config/crd/bases/tranche.dev_"+kind+"s.yaml", "config/crd/schemas/"+kind+".json"); err != nil {
			log.Fatal(err)
		}
	}
}

func write(from, to string) error {
	text, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	var definition apiextensions.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &definition); err != nil {
		return err
	}
	root := definition.Spec.Versions[0].Schema.OpenAPIV3Schema
	delete(root.Properties, "status")
	strip(root)
	text, err = json.Marshal(root)
	if err != nil {
		return err
	}
	return os.WriteFile(to, append(text, '\n'), 0o600)
}

func strip(s *apiextensions.JSONSchemaProps) {
	s.Description = ""
	for name, property := range s.Properties {
		strip(&property)
		s.Properties[name] = property
	}
	if s.Items != nil {
		strip(s.Items.Schema)
	}
	if s.AdditionalProperties != nil {
		strip(s.AdditionalProperties.Schema)
	}
}
