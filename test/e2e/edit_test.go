//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
)

func TestTheREADMEsJobStaysExactThroughALostPodAndAnEdit(t *testing.T) {
	const trades, run = 1_000_000, "load-trades-2026-12-30"
	s := newSpace(t)
	db, data := s.newDatabase(), s.newVolume("trades")
	var input strings.Builder
	input.WriteString("id,price,quantity\n")
	for id := 1; id <= trades; id++ {
		fmt.Fprintf(&input, "%d,1.25,2\n", id)
	}
	data.put("trades-2026-12-30.csv", input.String())
	// The trigger holds the load back once it has begun, until the test lets it go.
	db.exec(`CREATE TABLE trades (id bigint, total numeric); CREATE TABLE gate AS SELECT 200000 AS id;
		CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			WHILE (SELECT max(id) FROM added) > (SELECT id FROM gate) LOOP PERFORM pg_sleep(0.05); END LOOP; RETURN NULL; END $$;
		CREATE TRIGGER hold AFTER INSERT ON trades REFERENCING NEW TABLE AS added EXECUTE FUNCTION hold()`)
	passes := func(rows int64) {
		s.await(run, "making progress", func(status v1alpha1.BatchJobRunStatus) bool {
			return status.BatchStatus == v1alpha1.Started && status.Counts.Write > rows
		})
	}

	manifest := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(s.read(testenv.Root(t, "README.md")))[1]
	s.apply(manifest)
	passes(0)
	s.kill("pods", "--selector", "tranche.dev/run="+run)
	edited := strings.Replace(manifest, "  connections:\n", "    - {name: desk, default: london}\n  connections:\n", 1)
	require.NotEqual(t, manifest, edited)
	s.apply(edited)
	db.exec("UPDATE gate SET id = 600000")
	passes(200_000)

	// The day is applied again while it is half loaded, and once more when it is done.
	for _, code := range []string{"COMPLETED", "NOOP"} {
		s.kubectl("delete", "batchjobrun", run)
		s.apply(edited)
		db.exec("UPDATE gate SET id = 2000000")
		assert.Equal(t, code, s.awaitEnding(run, v1alpha1.Completed).ExitStatus.Code)
		assert.Equal(t, "(1000000,1000000,2500000.00)", db.row("SELECT count(*), count(DISTINCT id), sum(total) FROM trades"))
	}
}

func TestAbandoningRemovesWhatWasStaged(t *testing.T) {
	l := newSpace(t).newLoad()
	l.start("load")
	l.awaitMore(0)
	staged := func() (names []string) {
		names, _ = filepath.Glob(filepath.Join(l.data.dir, ".tranche-*"))
		return names
	}
	require.NotEmpty(t, staged())
	l.patch("batchjobrun", "load", `"abandon": true`)
	l.assertCountsMatchTable(l.awaitEnding("load", v1alpha1.Abandoned))
	assert.Empty(t, staged())

	l.apply("{apiVersion: tranche.dev/v1alpha1, kind: BatchJobRun, metadata: {name: next}, spec: {jobName: load}}")
	assert.Equal(t, "AlreadyLoaded", l.awaitEnding("next", v1alpha1.Failed).Failure.Reason)
}
