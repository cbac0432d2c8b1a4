//go:build services

package sql_test

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector/sql"
)

const pagedRows = 6000

// manyPages reads about ten pages, with a further column.
func manyPages(t *testing.T, column string) *sql.Reader {
	t.Helper()
	s := newSchema(t)
	s.exec("CREATE TABLE t (n int PRIMARY KEY)", "INSERT INTO t SELECT generate_series(1, 6000)", "ANALYZE t")
	query := "SELECT n, repeat(n::text, 1000) AS padding, " + column + " AS further FROM t"
	reader, err := sql.NewReader(s.DB, options.SQLReader{Select: options.Select{Query: query}, Keys: []options.FieldName{"n"}}, env)
	require.NoError(t, err)
	require.NoError(t, reader.Open(t.Context(), nil))
	t.Cleanup(func() { assert.NoError(t, reader.Close()) })
	return reader
}

// readOn reads the rows after one, and returns the last with the error that followed it.
func readOn(ctx context.Context, t *testing.T, reader *sql.Reader, after, until int64) (last int64, err error) {
	t.Helper()
	for last = after; last < until; last++ {
		row, err := reader.Read(ctx)
		if err != nil {
			return last, err
		}
		require.Equal(t, last+1, row.Values[0].Int())
		require.Len(t, row.Values[1].Text(), 1000*len(row.Values[0].Text()))
		require.Equal(t, row.Values[0].Text(), row.Values[1].Text()[:len(row.Values[0].Text())])
	}
	return last, nil
}

func TestPagesBeforeOneThatFailsAreRead(t *testing.T) {
	last, err := readOn(t.Context(), t, manyPages(t, "1 / (n - 5000)"), 0, pagedRows)
	require.ErrorContains(t, err, "division by zero")
	assert.InDelta(t, 4600, last, 400)
}

func TestPagingGoesOnAfterItWasCancelled(t *testing.T) {
	reader := manyPages(t, "0")
	last, err := readOn(t.Context(), t, reader, 0, 1000)
	require.NoError(t, err)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	last, err = readOn(cancelled, t, reader, last, pagedRows)
	require.ErrorIs(t, err, context.Canceled)
	last, err = readOn(t.Context(), t, reader, last, pagedRows+1)
	require.ErrorIs(t, err, io.EOF)
	assert.EqualValues(t, pagedRows, last)
}

func TestAReaderThatWasClosedAheadOfItsPagesResumesAtItsRow(t *testing.T) {
	reader := manyPages(t, "0")
	last, err := readOn(t.Context(), t, reader, 0, 2000)
	require.NoError(t, err)
	state, err := reader.Save(t.Context())
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	require.NoError(t, reader.Open(t.Context(), state))
	last, err = readOn(t.Context(), t, reader, last, pagedRows+1)
	require.ErrorIs(t, err, io.EOF)
	assert.EqualValues(t, pagedRows, last)
}

func TestPagesOfATableWithoutStatisticsReadEachRowOnce(t *testing.T) {
	s := newSchema(t)
	s.exec("CREATE TABLE t (n bigint PRIMARY KEY, a int, b text, c text, d date) WITH (autovacuum_enabled = off)",
		"INSERT INTO t SELECT n, n, 'some', 'text', '2026-01-01' FROM generate_series(1, 150000) n")
	// A page that sorted the whole rest of the table would meet the bad row long before its turn.
	query := options.Select{Query: "SELECT *, 1 / (n - 140000) AS odd FROM t"}
	reader, err := sql.NewReader(s.DB, options.SQLReader{Select: query, Keys: []options.FieldName{"n"}, PageSize: 1000}, env)
	require.NoError(t, err)
	require.NoError(t, reader.Open(t.Context(), nil))
	defer reader.Close()
	for range 5000 {
		_, err := reader.Read(t.Context())
		require.NoError(t, err)
	}
}
