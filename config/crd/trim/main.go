// Command trim removes descriptions from the generated BatchJob CRD, which must
// fit in the 256 KiB that `kubectl apply` allows. Those inside spec.pod's Kubernetes
// types are in `kubectl explain pod.spec`, and those of a join's reader are a step's reader's.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"slices"

	"go.yaml.in/yaml/v3"
)

var borrowed = []string{"affinity", "env", "envFrom", "imagePullSecrets", "resources", "tolerations", "volumeMounts", "volumes"}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: trim CRD.yaml")
	}
	if err := trim(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func trim(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var crd yaml.Node
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return err
	}
	for _, version := range child(crd.Content[0], "spec", "versions").Content {
		for _, name := range borrowed {
			field := child(version, "schema", "openAPIV3Schema", "properties", "spec", "properties", "pod", "properties", name)
			if field.IsZero() {
				return fmt.Errorf("%s has no spec.pod.%s", path, name)
			}
			stripInside(field)
		}
		step := child(version, "schema", "openAPIV3Schema", "properties", "spec", "properties", "steps", "items")
		dropDigits(step)
		stripInside(child(step, "properties", "join", "properties", "reader"))
	}
	out := bytes.NewBufferString("---\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(&crd); err != nil {
		return err
	}
	return os.WriteFile(path, out.Bytes(), 0o600)
}

// dropDigits takes the options that only fixed has from the fields of all other readers, which share their type.
func dropDigits(node *yaml.Node) {
	if node.Kind == yaml.MappingNode && index(node, "firstYear") >= 0 {
		for _, key := range []string{"usage", "scale", "sign"} {
			if at := index(node, key); at >= 0 {
				node.Content = slices.Delete(node.Content, at, at+2)
			}
		}
	}
	for i, inner := range node.Content {
		if i == 0 || node.Content[i-1].Value != "fixed" {
			dropDigits(inner)
		}
	}
}

// child follows keys through mappings, and returns an empty node if one is missing.
func child(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		at := index(node, key)
		if at < 0 {
			return &yaml.Node{}
		}
		node = node.Content[at+1]
	}
	return node
}

func index(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func stripInside(schema *yaml.Node) {
	inner := []*yaml.Node{child(schema, "items"), child(schema, "additionalProperties")}
	properties := child(schema, "properties").Content
	for i := 1; i < len(properties); i += 2 {
		inner = append(inner, properties[i])
	}
	for _, node := range inner {
		if at := index(node, "description"); at >= 0 {
			node.Content = slices.Delete(node.Content, at, at+2)
		}
		if !node.IsZero() {
			stripInside(node)
		}
	}
}
