package shape_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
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
	require.NoError(t, os.WriteFile(path, []byte("k,n\na,w\na,1\na,x\na,y\na,2\nb,3\nc,z\nd,4\nd,5\nd,q\n"), 0o600))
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
		`rows.csv:9 {"k":"d","rows":[{"k":"d","n":4},{"k":"d","n":5}]}`,
	}, groups)
}

func TestAKeyThatReturnsFailsTheRead(t *testing.T) {
	var many strings.Builder
	for k := range 220_000 {
		fmt.Fprintf(&many, "%d,\n", k)
	}
	for _, c := range []struct {
		key        options.Field
		rows, says string
	}{
		{options.Field{}, "x,1\ny,1\nx,1\n", `k = "x", j = "1" comes again`},
		{options.Field{}, "a,bc\nab,c\na,c\n", ""},
		{options.Field{Type: "decimal"}, "10,a\n1,a\n100.0,a\n0.0,a\n", ""},
		{options.Field{Type: "decimal"}, "10,a\n2,a\n10.00,a\n", "k = 10.00"},
		{options.Field{Type: "timestamp"}, "2024-01-01T12:00:00Z,a\n,a\n2024-01-01T13:00:00+01:00,a\n", "comes again"},
		{options.Field{Type: "int"}, many.String(), ""},
		{options.Field{Type: "int"}, many.String() + "49999,\n", "k = 49999"},
		{options.Field{Type: "int"}, many.String() + "170000,\n", "k = 170000"},
	} {
		path := filepath.Join(t.TempDir(), "rows.csv")
		require.NoError(t, os.WriteFile(path, []byte("k,j\n"+c.rows), 0o600))
		var opts options.CSVReader
		opts.Path, opts.Fields = options.Path(path), []options.Field{{Name: "k", Type: c.key.Type}, {Name: "j"}}
		groups := shape.Group(csv.NewReader(opts, connector.Env{}), options.GroupBy{Keys: []options.FieldName{"k", "j"}, Into: "rows"})
		stream, _ := runner.As[runner.Stream](groups)
		for range 2 { // A retry opens the same reader again.
			err := stream.Open(t.Context(), nil)
			for err == nil {
				_, err = groups.Read(t.Context())
			}
			require.NoError(t, stream.Close())
			if c.says == "" {
				assert.Equal(t, io.EOF, err)
				continue
			}
			require.ErrorContains(t, err, c.says)
			assert.False(t, runner.IsBadItem(err), "skipping the row would leave its group short")
			locator, _ := runner.As[runner.Locator](groups)
			assert.EqualValues(t, strings.Count(c.rows, "\n")+1, locator.Location().Line)
		}
	}
}
