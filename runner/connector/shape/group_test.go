package shape_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/csv"
	"github.com/tranche-dev/tranche/runner/connector/shape"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

func TestGroupsResumeWholeAndReportEachBadRowOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	require.NoError(t, os.WriteFile(path, []byte("k,n\na,w\na,1\na,x\na,y\na,2\nb,3\nc,z\na,4\na,5\na,q\n"), 0o600))
	var opts options.CSVReader
	opts.Path, opts.Fields = options.Path(path), []options.Field{{Name: "k"}, {Name: "n", Type: "int"}}
	var groups []string
	for _, group := range runnertest.Reader(t, func() runner.Reader[record.Record] {
		return shape.Group(csv.NewReader(opts, connector.Env{}), options.GroupBy{Keys: []options.FieldName{"k"}, Into: "rows"})
	}) {
		groups = append(groups, filepath.Base(group.Origin.String())+" "+group.String())
	}
	assert.Equal(t, []string{
		`rows.csv:3 {"k":"a","rows":[{"k":"a","n":1},{"k":"a","n":2}]}`,
		`rows.csv:7 {"k":"b","rows":[{"k":"b","n":3}]}`,
		`rows.csv:9 {"k":"a","rows":[{"k":"a","n":4},{"k":"a","n":5}]}`,
	}, groups)
}
