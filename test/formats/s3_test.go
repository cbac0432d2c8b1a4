//go:build services

package formats_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv/s3"
	"github.com/tranche-dev/tranche/runner/storage"
	"github.com/tranche-dev/tranche/runner/storage/bucket"
)

func inS3(t *testing.T) place {
	server := s3.New(t)
	opened, err := bucket.Open(server.URL, server.Variables, storage.Volumes{})
	require.NoError(t, err)
	return place{t, opened, ""}
}

func TestEveryReaderResumesInABucket(t *testing.T) { readerContract(t, inS3, "", ".gz") }

func TestEveryWriterSurvivesAnyCrashInABucket(t *testing.T) {
	for kind, extension := range map[string]string{"csv": ".gz", "fixed": "", "text": "", "json": "", "jsonl": ".zst", "xml": "", "xlsx": "", "parquet": "", "avro": ""} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			writerContract(t, inS3, kind, extension, kind == "json" || kind == "parquet")
		})
	}
}
