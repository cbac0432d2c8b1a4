package harness

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReportCoversTheWholeRunsOfOneSetting(t *testing.T) {
	dir := t.TempDir()
	saving, reporting := Archive[int]{benchmark: "b", saveIn: dir}, Archive[int]{benchmark: "b", reportOn: dir}
	measure := func(setting string, result int, failure error) {
		_, _, err := saving.Runs(func() (Run[int], error) { return Run[int]{setting, result}, failure })
		require.ErrorIs(t, err, failure)
	}
	_, _, err := reporting.Runs(nil)
	require.ErrorContains(t, err, "has no file")

	measure("small", 1, nil)
	measure("small", 2, nil)
	measure("small", 3, errors.New("interrupted"))
	setting, results, err := reporting.Runs(nil)
	require.NoError(t, err)
	assert.Equal(t, "small", setting)
	assert.ElementsMatch(t, []int{1, 2}, results)

	measure("large", 4, nil)
	_, _, err = reporting.Runs(nil)
	assert.ErrorContains(t, err, "cannot be compared")
}
