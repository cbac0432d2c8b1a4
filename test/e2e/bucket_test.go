//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/s3"
)

// newBucket also makes a Secret of that name with its keys.
func (s space) newBucket(secret string) *s3.Bucket {
	socket := testenv.Server(s, "TRANCHE_E2E_S3_LOCAL")
	bucket := s3.At(s, testenv.Server(s, "TRANCHE_E2E_S3"), minio.Options{Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}})
	s.apply(bucket.Secret(secret))
	return bucket
}

// The database takes no data. Its listener only holds the job back, so that the kills find it at work.
const bucketJob = `
apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: %s}
spec:
  connections:
    - {name: inbox, url: %q, envFrom: [{secretRef: {name: inbox}}]}
    - {name: lake, url: %q, envFrom: [{secretRef: {name: lake}}]}
    - {name: db, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}
  pod: {terminationGracePeriodSeconds: 1}
  steps:
    - name: copy
      chunkSize: 1000
      reader:
        csv: {connection: inbox, path: "in/*.csv", files: {moveTo: done/}, fields: [{name: id, type: int}, {name: amount, type: decimal}]}
      skip: {limit: 10, rejects: {connection: lake, path: "$(run.name)/rejects.jsonl"}}
      writers:
        - csv: {connection: lake, path: "$(run.name)/out.csv.gz"}
        - json: {connection: lake, path: "$(run.name)/out.json", maxItems: 40000}
        - xlsx: {connection: lake, path: "$(run.name)/out.xlsx"}
      listeners:
        - {events: [afterChunk], sql: {connection: db, statements: [{text: SELECT pg_sleep(seconds) FROM pace}]}}
`

func TestBucketToBucketKilledTwice(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	db := s.newDatabase()
	db.exec("CREATE TABLE pace AS SELECT 0.0 AS seconds")
	start := func(name string) (inbox, lake *s3.Bucket) {
		inbox, lake = s.newBucket("inbox"), s.newBucket("lake")
		for file := range 10 {
			var text strings.Builder
			for id := range 10_000 {
				fmt.Fprintf(&text, "%d,%d.25\n", file*10_000+id, id)
			}
			inbox.Put(fmt.Sprintf("in/%d.csv", file), "id,amount\n0,lots\n"+text.String())
		}
		s.apply(fmt.Sprintf(bucketJob, name, inbox.URL, lake.URL))
		s.start(name)
		return inbox, lake
	}
	wantInbox, wantLake := start("unbroken")
	want := s.awaitEnding("unbroken", v1alpha1.Completed).Counts
	outputs := []string{"out-00001.json", "out-00002.json", "out-00003.json", "out.csv.gz", "out.xlsx", "rejects.jsonl"}
	require.Len(t, wantLake.Names(), len(outputs))

	db.exec("UPDATE pace SET seconds = 0.5")
	inbox, lake := start("killed")
	var written int64
	for attempt := 1; attempt <= 2; attempt++ {
		written = s.await("killed", "further", func(status v1alpha1.BatchJobRunStatus) bool {
			return status.Counts != nil && status.Counts.Write > written+5000 && int(status.Executions[0].Attempts) == attempt
		}).Counts.Write
		s.killPods()
		for _, name := range lake.Names() {
			assert.Contains(t, name, ".tranche-", "nothing is published yet")
		}
	}
	s.await("killed", "recovered", func(status v1alpha1.BatchJobRunStatus) bool { return status.Executions[0].Attempts == 3 })
	db.exec("UPDATE pace SET seconds = 0")
	got := s.awaitEnding("killed", v1alpha1.Completed).Counts

	assert.Equal(t, []int64{100_000, 10, 100_000, 10}, []int64{want.Write, want.ReadSkip, got.Write, got.ReadSkip})
	require.Len(t, lake.Names(), len(outputs))
	for _, name := range outputs {
		assert.Zero(t, strings.Compare(testenv.WithoutInstance(wantLake.Get("unbroken/"+name)), testenv.WithoutInstance(lake.Get("killed/"+name))), name)
	}
	isRecord := func(name string) bool { return strings.HasPrefix(name, "in/.tranche-seen-") } // Each job names its own.
	assert.Len(t, inbox.Names(), len(wantInbox.Names()))
	assert.Equal(t, slices.DeleteFunc(wantInbox.Names(), isRecord), slices.DeleteFunc(inbox.Names(), isRecord))
	assert.Contains(t, inbox.Names(), "done/9.csv")
}
