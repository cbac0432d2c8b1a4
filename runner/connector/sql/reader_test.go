package sql_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

var readerTests = map[string]func(*testing.T, *database){
	"a reader resumes after any row":             readerContract,
	"a repeated or NULL key is refused":          badKeys,
	"a mended key does not lose its row":         mendedKeys,
	"pages that are read ahead lose no row":      pagesReadAhead,
	"a query's mistakes are named":               badQueries,
	"the checkpoint holds the last written key":  lastWrittenKey,
	"a reader stops at the highest key it found": stopsAtHighestKey,
	"a cursor notices that its rows changed":     cursorNoticesChange,
	"a noted place is what saving would give":    notedPlaces,
	"ranges divide a query":                      ranges,
}

func (d *database) reader(query string, pageSize int32, keys ...options.FieldName) *sql.Reader {
	d.t.Helper()
	return d.readerOf(options.SQLReader{Select: options.Select{Query: query}, Keys: keys, PageSize: pageSize})
}

func (d *database) readerOf(opts options.SQLReader) *sql.Reader {
	d.t.Helper()
	opts.Query = d.dialect(opts.Query)
	reader, err := sql.NewReader(d.DB, opts, env)
	require.NoError(d.t, err)
	return reader
}

func (d *database) fill(table string, count int) []int {
	d.t.Helper()
	items, numbers := counting(count)
	require.NoError(d.t, d.write(table, items))
	return numbers
}

// gather runs a step that reads everything, and returns the first field of what it wrote.
func gather(t *testing.T, reader *sql.Reader) (firsts []string, result runner.Instance) {
	t.Helper()
	result = run(t, runner.Step{Name: "read", ChunkSize: 1, Retry: quickRetry, Do: runner.Copy(reader,
		runner.WriterFunc[record.Record](func(_ context.Context, items []record.Record) error {
			for _, item := range items {
				firsts = append(firsts, item.Values[0].Text())
			}
			return nil
		}))})
	return firsts, result
}

func readerContract(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (word varchar(9), stamp "+d.timestamp+", n int)", `INSERT INTO t VALUES
		('b', '2024-01-01 10:00:00', 4), ('a', '2024-01-02T09:00:00', 3), ('a', '2024-01-01T10:00:00.000001', 2),
		('c''', '2023-01-01 00:00:00', 5), ('a', '2024-01-01T10:00:00', 1), ('d', '2020-01-01 00:00:00', 6)`)
	const query = "SELECT n, word, stamp FROM t WHERE n < $1"
	for _, opts := range []options.SQLReader{
		{Select: options.Select{Query: query + " -- a comment"}, Keys: into{"WORD", "stamp"}, PageSize: 2},
		{Select: options.Select{Query: query + ";"}, Keys: into{"n"}, PageSize: 1},
		{Select: options.Select{Query: query}, Keys: into{"n"}},
		{Select: options.Select{Query: query + " ORDER BY n"}},
	} {
		opts.Args = args{"6"}
		items := runnertest.Reader(t, func() runner.Reader[record.Record] { return d.readerOf(opts) })
		require.Len(t, items, 5)
		for i, item := range items {
			assert.Equal(t, []string{"n", "word", "stamp"}, item.Schema.Names())
			assert.Equal(t, record.IntValue(int64(i+1)), item.Values[0])
			assert.Equal(t, record.Timestamp, item.Values[2].Type())
		}
	}
}

func notedPlaces(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (n bigint PRIMARY KEY)")
	d.fill("t", 7)
	for _, reader := range []*sql.Reader{d.reader("SELECT n FROM t", 3, "n"), d.reader("SELECT n FROM t ORDER BY n", 0)} {
		require.NoError(t, reader.Open(t.Context(), nil))
		for range 7 {
			want, err := reader.Save(t.Context())
			require.NoError(t, err)
			reader.Note()
			_, err = reader.Read(t.Context())
			require.NoError(t, err)
			got, err := reader.Noted()
			require.NoError(t, err)
			assert.JSONEq(t, string(want), string(got))
		}
		require.NoError(t, reader.Close())
	}
}

func badKeys(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (n int, m int, word "+d.caseless+")", "INSERT INTO t VALUES (1, 1, 'a'), (2, 1, 'b'), (2, NULL, 'B'), (3, 1, 'c')")
	for size := range int32(4) {
		read, result := gather(t, d.reader("SELECT * FROM t", size, "n"))
		assert.Contains(t, failed(t, result).Message, "two rows have the key (n) = [2]")
		assert.Equal(t, []string{"1"}, read)
		_, result = gather(t, d.reader("SELECT * FROM t", size, "n", "m"))
		assert.Contains(t, failed(t, result).Message, "NULL in the key (n, m)")
		_, result = gather(t, d.reader("SELECT * FROM t", size, "word"))
		assert.Contains(t, failed(t, result).Message, "two rows have the key (word)")
	}
}

func mendedKeys(t *testing.T, d *database) {
	d.exec("CREATE TABLE a (n int, twin int)", "CREATE TABLE t (n int)",
		"INSERT INTO a VALUES (1, 0), (1, 1), (2, 0), (3, 0), (3, 1), (4, 0), (5, 0), (5, 1), (6, 0)")
	launch := runnertest.Launch(t)
	restart := func(mend string) runner.Instance {
		d.exec(mend)
		launch.Token += "-again"
		return runAs(t, launch, d.copying(d.reader("SELECT n FROM a", 0, "n"), options.SQLWriter{Table: "t"}, 1))
	}
	assert.Contains(t, failed(t, restart("DELETE FROM t")).Message, "(n) = [1]")
	assert.Contains(t, failed(t, restart("DELETE FROM a WHERE n = 1 AND twin = 1")).Message, "(n) = [3]", "nothing was committed, so nothing is asked")
	refusal := failed(t, restart("DELETE FROM a WHERE n = 3 AND twin = 1"))
	assert.Equal(t, runner.ReasonInputChanged, refusal.Reason)
	launch.Confirm = refusal.Confirm
	assert.Contains(t, failed(t, restart("DELETE FROM a WHERE n = 0")).Message, "(n) = [5]")

	refusal = failed(t, restart("UPDATE a SET n = 7 WHERE n = 5 AND twin = 1"))
	assert.Equal(t, runner.ReasonInputChanged, refusal.Reason, "a confirmation holds for one repeat")
	assert.Equal(t, []int{1, 2, 3, 4}, d.numbers("SELECT n FROM t ORDER BY n"))
	launch.RestartFrom = "copy"
	launch.Confirm = failed(t, restart("DELETE FROM t")).Confirm
	completed(t, restart("DELETE FROM t"))
	assert.Equal(t, []int{1, 2, 3, 4, 5, 6, 7}, d.numbers("SELECT n FROM t ORDER BY n"))
}

// The first page that sizes itself has 512 rows.
func pagesReadAhead(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (n int)")
	numbers := d.fill("t", 600)
	for _, stop := range []int{1, 511, 512, 513, 600} {
		var read []int
		var state runner.State
		for _, until := range []int{stop, len(numbers)} {
			reader := d.reader("SELECT n FROM t", 0, "n")
			require.NoError(t, reader.Open(t.Context(), state))
			for len(read) < until {
				item, err := reader.Read(t.Context())
				require.NoError(t, err)
				read = append(read, int(item.Values[0].Int()))
			}
			var err error
			state, err = reader.Save(t.Context())
			require.NoError(t, errors.Join(err, reader.Close()))
		}
		assert.Equal(t, numbers, read, "resumed after %d", stop)
	}
	for _, twice := range []int{513, 512, 511} {
		d.exec(fmt.Sprintf("INSERT INTO t VALUES (%d)", twice))
		reader := d.reader("SELECT n FROM t", 0, "n")
		require.NoError(t, reader.Open(t.Context(), nil))
		for range twice - 1 {
			_, err := reader.Read(t.Context())
			require.NoError(t, err)
		}
		_, err := reader.Read(t.Context())
		assert.ErrorContains(t, err, fmt.Sprintf("two rows have the key (n) = [%d]", twice))
		require.NoError(t, reader.Close())
	}
}

func badQueries(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (n int, f double precision)")
	for want, reader := range map[string]*sql.Reader{
		"absent":               d.reader("SELECT absent FROM t", 0, "n"),
		"missing":              d.reader("SELECT missing FROM t", 0),
		`has no column "m"`:    d.reader("SELECT n FROM t", 0, "m"),
		`"f" cannot be a key,`: d.reader("SELECT f FROM t", 0, "f"),
	} {
		_, result := gather(t, reader)
		assert.Contains(t, failed(t, result).Message, want)
		assert.Equal(t, runner.ReasonError, result.Failure.Reason, "it was not retried")
	}
	for query, want := range map[string]string{"SELECT 1; SELECT 2": "exactly one", "DELETE FROM t RETURNING n": "would change rows"} {
		_, err := sql.NewReader(d.DB, options.SQLReader{Select: options.Select{Query: query}}, env)
		assert.ErrorContains(t, err, want)
	}
	for _, reader := range []*sql.Reader{d.reader("SELECT n FROM t", 0, "n"), d.reader("SELECT n FROM t", 0)} {
		_, result := gather(t, reader)
		assert.Zero(t, completed(t, result).Read)
		assert.Equal(t, []string{"n"}, reader.Schema().Names(), "an empty result has its columns")
	}
}

func (d *database) copying(reader *sql.Reader, opts options.SQLWriter, chunkSize int) runner.Step {
	d.t.Helper()
	w, err := sql.NewWriter(d.DB, opts, reader, env)
	require.NoError(d.t, err)
	return runner.Step{Name: "copy", ChunkSize: chunkSize, Retry: quickRetry, Do: runner.Copy(reader, w).Overlap()}
}

func lastWrittenKey(t *testing.T, d *database) {
	d.exec("CREATE TABLE a (n int)", "CREATE TABLE t (n int PRIMARY KEY)")
	for _, keys := range []into{{"n"}, nil} {
		d.exec("DELETE FROM a", "DELETE FROM t", "INSERT INTO t VALUES (2)")
		numbers, launch := d.fill("a", 2), runnertest.Launch(t)
		step := func() runner.Step {
			return d.copying(d.reader("SELECT n FROM a", 20, keys...), options.SQLWriter{Table: "t"}, 1)
		}
		assert.EqualValues(t, 2, failed(t, runAs(t, launch, step())).Line)
		d.exec("DELETE FROM t WHERE n = 2")
		launch.Token = "restart"
		completed(t, runAs(t, launch, step()))
		assert.Equal(t, numbers, d.numbers("SELECT n FROM t ORDER BY n"))
	}
}

func stopsAtHighestKey(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (n int)")
	for _, keys := range []into{{"n"}, nil} {
		d.exec("DELETE FROM t")
		d.fill("t", 20_000)
		reader := d.reader("SELECT n + 20000 AS next, n FROM t", 0, keys...)
		raised := record.NewSchema(record.Field{Name: "n", Type: record.Int})
		w, err := sql.NewWriter(d.DB, options.SQLWriter{Table: "t"}, raised, env)
		require.NoError(t, err)
		assert.EqualValues(t, 20_000, completed(t, run(t, runner.Step{Name: "grow", ChunkSize: 2000, Do: runner.Copy(reader, w)})).Write)
		assert.Equal(t, []string{"40000|40000"}, d.query("SELECT count(DISTINCT n), max(n) FROM t"))
	}
}

func cursorNoticesChange(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (n int)")
	d.fill("t", 3)
	reader := d.reader("SELECT n FROM t ORDER BY n", 0)
	require.NoError(t, reader.Open(t.Context(), nil))
	_, err := reader.Read(t.Context())
	require.NoError(t, err)
	state, err := reader.Save(t.Context())
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	for _, change := range []string{"DELETE FROM t WHERE n = 1", "DELETE FROM t"} {
		d.exec(change)
		assert.ErrorContains(t, reader.Open(t.Context(), state), "no longer begins with the 1 rows")
	}
}

func ranges(t *testing.T, d *database) {
	d.exec("CREATE TABLE t (n int)")
	least, _, err := d.reader("SELECT n FROM t", 0).Bounds(t.Context(), "n")
	require.NoError(t, err)
	assert.True(t, least.IsNull())
	d.fill("t", 7)
	for _, keys := range []into{{"n"}, nil} {
		opts := options.SQLReader{Select: options.Select{Query: "SELECT n FROM t WHERE n > $1", Args: args{"1"}}, Keys: keys, PageSize: 1}
		least, greatest, err := d.readerOf(opts).Bounds(t.Context(), "N")
		require.NoError(t, err)
		assert.Equal(t, "2 7", fmt.Sprint(least, greatest))
		var parts [][]string
		cuts := []record.Value{{}, record.IntValue(4), record.IntValue(6), {}}
		for i := range 3 {
			read, result := gather(t, d.readerOf(opts).Within(sql.Range{Key: "n", From: cuts[i], To: cuts[i+1]}))
			completed(t, result)
			parts = append(parts, read)
		}
		assert.Equal(t, [][]string{{"2", "3"}, {"4", "5"}, {"6", "7"}}, parts)
	}
	d.exec("INSERT INTO t VALUES (NULL)")
	_, result := gather(t, d.reader("SELECT n FROM t", 0).Within(sql.Range{Key: "n", To: record.IntValue(4)}))
	assert.Contains(t, failed(t, result).Message, "NULL in the key")
}
