package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	homepage = "https://github.com/tranche-dev/tranche"
	// Krew wants a manifest to have its plugin's name.
	krewManifest = "tranche.yaml"
	krewPlugin   = `apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: tranche
spec:
  version: %q
  homepage: %s
  shortDescription: Start, watch and mend Tranche's batch jobs
  description: |
    Tranche runs batch jobs in which every record lands exactly once. This plugin
    checks BatchJobs, and starts, watches, stops and restarts their runs.
  platforms:
`
	krewPlatform = `    - selector:
        matchLabels: {os: %q, arch: %q}
      uri: %q
      sha256: %q
      bin: %[5]s
      files:
        - {from: %[6]s%[5]s, to: .}
        - {from: %[6]sLICENSE, to: .}
`
)

var (
	semantic  = regexp.MustCompile(`^v\d+\.\d+\.\d+([-+][\w.+-]+)?$`)
	separator = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// krewVersion is semantic, as krew demands, also for a commit that has no tag.
func krewVersion(version string) string {
	if tagged := "v" + strings.TrimPrefix(version, "v"); semantic.MatchString(tagged) {
		return tagged
	}
	return "v0.0.0+" + separator.ReplaceAllString(version, "-")
}

func (r release) writeKrewManifest(platforms []platform) error {
	text := fmt.Appendf(nil, krewPlugin, krewVersion(r.version), homepage)
	for _, p := range platforms {
		sum, err := r.sum(p.archive())
		if err != nil {
			return err
		}
		text = fmt.Appendf(text, krewPlatform, p.os, p.arch, strings.TrimSuffix(r.url, "/")+"/"+p.archive(), sum, p.program(), folder)
	}
	return os.WriteFile(filepath.Join(r.dir, krewManifest), text, 0o644)
}
