// Package crd embeds the generated definitions, so that files can be checked
// against the schemas that a cluster enforces.
package crd

import _ "embed" // for go:embed

var (
	// BatchJob is the CustomResourceDefinition of BatchJob, as YAML.
	//go:embed bases/tranche.dev_batchjobs.yaml
	BatchJob string

	// BatchJobRun is that of BatchJobRun.
	//go:embed bases/tranche.dev_batchjobruns.yaml
	BatchJobRun string

	// BatchJobSchema is the first one's schema as bare JSON, which is parsed in a tenth of the time.
	//go:embed schemas/batchjob.json
	BatchJobSchema []byte

	// BatchJobRunSchema is the second one's.
	//go:embed schemas/batchjobrun.json
	BatchJobRunSchema []byte
)
