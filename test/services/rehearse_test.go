//go:build services

package services_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

var dumpKey = regexp.MustCompile(`(?m)^\\(un)?restrict .*$`)

// dump describes all that the database holds.
func (d database) dump() string {
	text, err := exec.CommandContext(d.t.Context(), "pg_dump", "--dbname="+d.url.String()).CombinedOutput()
	require.NoError(d.t, err, string(text))
	return dumpKey.ReplaceAllString(string(text), "")
}

func TestADryRunOfFootballChangesNothing(t *testing.T) {
	dir, db := binary.In(t), newDatabase(t)
	args := []string{"--connection", "db=" + db.url.String(), "--volume", "data=" + testenv.Shared(t, "data/spring-batch/football")}
	assert.Regexp(t, `games +COMPLETED +56,377 +56,377`, dir.RehearseSample("football", args, db.dump).Out.String())
	dir.Command(append([]string{"run", "-f", testenv.Root(t, "config", "samples", "football.yaml")}, args...)...).Exits(0)
	assert.Regexp(t, `summarize +COMPLETED +5,931 +5,931`, dir.RehearseSample("football", args, db.dump).Out.String())
}

func TestADryRunOfAFlowPassesOverItsStatements(t *testing.T) {
	dir, db := binary.In(t), newDatabase(t)
	db.exec("CREATE TABLE payments (id int, amount numeric CHECK (amount > 0)); CREATE TABLE reviews (run text)")
	for _, day := range []time.Time{time.Now().UTC(), time.Now().UTC().Add(time.Hour)} { // Midnight may come.
		folder := filepath.Join("in", day.Format(time.DateOnly))
		require.NoError(t, os.MkdirAll(filepath.Join(dir.Path, folder), 0o700))
		dir.Write(filepath.Join(folder, "a.csv"), "id,amount\n1,5\n2,-5\n")
	}
	run := dir.RehearseSample("flow", []string{"--connection", "db=" + db.url.String(), "--volume", "data=."}, db.dump)
	assert.Regexp(t, `(?s)payments_amount_check.*flag: passed over: the whole sql step`, run.Out.String())
}
