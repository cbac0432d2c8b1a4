package sqlite

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner"
)

func TestALockWaitIsBounded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.db")
	own, other := open(path, 50*time.Millisecond), open(path, 50*time.Millisecond)
	defer own.Close()
	defer other.Close()
	key, first, second := runner.Key{Step: "load", Visit: 1}, runner.Attempt{Number: 1}, runner.Attempt{Number: 2}
	_, err := own.Claim(t.Context(), key, first)
	require.NoError(t, err)
	tx, err := own.Begin(t.Context(), key, first, 0)
	require.NoError(t, err)

	_, err = own.Claim(t.Context(), runner.Key{Step: "beside", Visit: 1}, first)
	require.ErrorContains(t, err, "locked by step load")
	assert.True(t, runner.IsTransient(err))
	_, err = other.Claim(t.Context(), key, second)
	require.ErrorContains(t, err, "locked by another process")
	assert.True(t, runner.IsTransient(err))

	require.NoError(t, tx.Commit(t.Context(), []byte("{}")))
	row, err := other.Claim(t.Context(), key, second)
	require.NoError(t, err)
	assert.EqualValues(t, 1, row.Sequence, "the claim sees the commit that it waited for")
}
