package transform_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/transform"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/csv"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

// grouped writes a file with the columns k and n, and returns its groups by k.
func grouped(t *testing.T, path string, key options.Type, rows string) transform.Reader {
	require.NoError(t, os.WriteFile(path, []byte("k,n\n"+rows), 0o600))
	var opts options.CSVReader
	opts.Path, opts.Fields = options.Path(path), []options.Field{{Name: "k", Type: key}, {Name: "n", Type: "int"}}
	return transform.Shape(csv.NewReader(opts, connector.Env{}), false, byK)
}

var byK = transform.Options{GroupBy: &options.GroupBy{Keys: []options.FieldName{"k"}, Into: "rows"}, Memory: 1 << 20}

func streamOf(groups transform.Reader) runner.Stream {
	stream, _ := runner.As[runner.Stream](groups)
	return stream
}

// drain returns how many groups came before the first error.
func drain(t *testing.T, groups transform.Reader) (count int, _ error) {
	for ; ; count++ {
		if _, err := groups.Read(t.Context()); err != nil {
			return count, err
		}
	}
}

func numbers(count int, layout string) string {
	var rows strings.Builder
	for k := range count {
		fmt.Fprintf(&rows, layout+",1\n", k)
	}
	return rows.String()
}

func TestGroupsResumeWholeAndLeaveOutThoseWithABadRow(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	var groups []string
	for _, group := range runnertest.Reader(t, func() runner.Reader[record.Record] {
		return grouped(t, path, "", "a,w\na,1\nz,2\nz,3\nc,z\nb,3\nd,4\nd,q\n")
	}) {
		groups = append(groups, filepath.Base(group.Origin.String())+" "+group.String())
	}
	assert.Equal(t, []string{
		`rows.csv:4 {"k":"z","rows":[{"k":"z","n":2},{"k":"z","n":3}]}`,
		`rows.csv:7 {"k":"b","rows":[{"k":"b","n":3}]}`,
	}, groups)
}

func TestRowsAreGroupedInAnyOrder(t *testing.T) {
	many := numbers(70_000, "k%d")
	for _, c := range []struct {
		key    options.Type
		rows   string
		groups int
		sorts  bool
	}{
		{"", "x,1\ny,1\nx,1\n", 2, true},
		{"decimal", "10,1\n1,1\n100.0,1\n0.0,1\n", 4, false},
		{"decimal", "10,1\n2,1\n10.00,1\n", 2, true},
		{"float", "0,1\n2,1\n-0,1\n", 2, true},
		{"timestamp", "2024-01-01T12:00:00Z,1\n,1\n2024-01-01T13:00:00+01:00,1\n", 2, true},
		{"", many, 70_000, false},
		{"", many + "k69000,1\n", 70_000, true},
	} {
		groups := grouped(t, filepath.Join(t.TempDir(), "rows.csv"), c.key, c.rows)
		require.NoError(t, streamOf(groups).Open(t.Context(), nil))
		count, err := drain(t, groups)
		assert.Equal(t, []any{c.groups, io.EOF}, []any{count, err})
		state, err := streamOf(groups).Save(t.Context())
		require.NoError(t, errors.Join(err, streamOf(groups).Close()))
		assert.Equal(t, c.sorts, strings.Contains(string(state), "reordered"))
	}
}

func TestARowWithoutAKeyFailsBeforeTheFirstGroup(t *testing.T) {
	for _, rows := range []string{"1,1\nl,1\n", "1,1\n1,1,1\n", "1,1\n2,1\n1,1\n3,1\nl,1\n"} {
		groups := grouped(t, filepath.Join(t.TempDir(), "rows.csv"), "int", rows)
		err := streamOf(groups).Open(t.Context(), nil)
		if err == nil {
			_, err = groups.Read(t.Context())
			require.NoError(t, streamOf(groups).Close())
		}
		require.ErrorContains(t, err, "cannot tell which group")
		assert.False(t, runner.IsBadItem(err), "skipping the row would leave its group short")
		assert.EqualValues(t, strings.Count(rows, "\n")+1, runner.LocationOf(err).Line)
	}
}

func TestOnlyKeysThatDoNotAscendNeedScratchSpace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	t.Setenv("TMPDIR", filepath.Join(path, "absent"))
	ascending := streamOf(grouped(t, path, "int", numbers(40_000, "%d")))
	require.NoError(t, ascending.Open(t.Context(), nil))
	require.NoError(t, ascending.Close())
	assert.ErrorContains(t, streamOf(grouped(t, path, "", numbers(40_000, "%d"))).Open(t.Context(), nil), "set TMPDIR")
}

func TestAResumeChecksTheRestAgainstWhatIsCommitted(t *testing.T) {
	for _, committed := range []string{"a,1\nb,1\n", "b,1\na,1\n"} {
		path := filepath.Join(t.TempDir(), "rows.csv")
		groups := grouped(t, path, "", committed+"c,1\nd,1\n")
		require.NoError(t, streamOf(groups).Open(t.Context(), nil))
		for range 2 {
			_, err := groups.Read(t.Context())
			require.NoError(t, err)
		}
		state, err := streamOf(groups).Save(t.Context())
		require.NoError(t, errors.Join(err, streamOf(groups).Close()))

		assert.ErrorContains(t, streamOf(grouped(t, path, "", committed+"c,1\na,1\n")).Open(t.Context(), state), "comes again")
		assert.ErrorContains(t, streamOf(grouped(t, path, "", committed+committed[4:])).Open(t.Context(), state), "already committed")

		for _, state := range []string{string(state), `{"rowsBeforeGroup":` + string(state) + `,"reportedInGroup":1}`} {
			groups = grouped(t, path, "", committed+"e,1\nf,1\n")
			require.NoError(t, streamOf(groups).Open(t.Context(), runner.State(state)))
			count, err := drain(t, groups)
			assert.Equal(t, []any{2, io.EOF}, []any{count, err})
			require.NoError(t, streamOf(groups).Close())
		}
	}
}

// fickle yields other keys once the check has read it to its end.
type fickle struct {
	checked, then string
	ended         bool
	letters
}

func (f *fickle) Open(context.Context, runner.State) error {
	f.letters = letters(f.checked)
	if f.ended {
		f.letters = letters(f.then)
	}
	return nil
}

func (f *fickle) Read(ctx context.Context) (record.Record, error) {
	f.ended = f.ended || f.letters == ""
	return f.letters.Read(ctx)
}

func (*fickle) Save(context.Context) (runner.State, error) { return nil, nil }
func (*fickle) Close() error                               { return nil }

// letters is a reader of keys that cannot be read again.
type letters string

func (*letters) Schema() *record.Schema { return record.NewSchema(record.Field{Name: "k"}) }

func (l *letters) Read(context.Context) (record.Record, error) {
	if *l == "" {
		return record.Record{}, io.EOF
	}
	key := record.StringValue(string((*l)[:1]))
	*l = (*l)[1:]
	return record.Record{Schema: l.Schema(), Values: []record.Value{key}}, nil
}

func TestAKeyThatNoFirstPassSawStillFailsTheRead(t *testing.T) {
	for checked, says := range map[string]string{"abc": "the input changed", "acbd": `k = "a" comes again`} {
		groups := transform.Shape(&fickle{checked: checked, then: "abac"}, false, byK)
		require.NoError(t, streamOf(groups).Open(t.Context(), nil))
		_, err := drain(t, groups)
		assert.ErrorContains(t, err, says)
		require.NoError(t, streamOf(groups).Close())
	}
}

func TestAReaderThatCannotResumeIsGroupedInAnyOrder(t *testing.T) {
	groups := transform.Shape(new(letters("abac")), false, byK)
	require.NoError(t, streamOf(groups).Open(t.Context(), nil))
	count, err := drain(t, groups)
	assert.Equal(t, []any{3, io.EOF}, []any{count, err})
	require.NoError(t, streamOf(groups).Close())
}

func TestGroupsOfAFileSaveNoStateForTheirRows(t *testing.T) {
	const rows = 10_000
	groups := grouped(t, filepath.Join(t.TempDir(), "rows.csv"), "", strings.Repeat("a,1\n", rows)+strings.Repeat("b,1\n", rows))
	require.NoError(t, streamOf(groups).Open(t.Context(), nil))
	// Reading a row and listing it take an allocation each, and spelling a state would take two more.
	allocations := testing.AllocsPerRun(1, func() {
		_, err := groups.Read(t.Context())
		require.NoError(t, err)
	})
	assert.Less(t, allocations, 2.5*rows)
	require.NoError(t, streamOf(groups).Close())
}
