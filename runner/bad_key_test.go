package runner_test

import (
	"context"
	"io"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/internal/failure"
	"github.com/tranche-dev/tranche/runner"
)

// keyed reads numbers in order, and resumes after the last.
type keyed struct {
	keys *[]int
	// It reads those above last, up to end.
	last, end int
}

func (k *keyed) Open(_ context.Context, state runner.State) (err error) {
	if state != nil {
		k.last, err = strconv.Atoi(string(state))
	}
	return err
}

func (k *keyed) Read(context.Context) (int, error) {
	rest := slices.DeleteFunc(sorted(*k.keys), func(key int) bool { return key <= k.last || key > k.end })
	switch {
	case len(rest) == 0:
		return 0, io.EOF
	case len(rest) > 1 && rest[0] == rest[1]:
		return 0, failure.BadKey("%d is repeated", rest[0])
	}
	k.last = rest[0]
	return k.last, nil
}

func (k *keyed) Save(context.Context) (runner.State, error) { return []byte(strconv.Itoa(k.last)), nil }
func (*keyed) Close() error                                 { return nil }

func TestABadKeyIsRememberedWithoutTheLedger(t *testing.T) {
	table, keys := newTable(), []int{2, 3, 4, 5, 5}
	job := func() *runner.Job {
		return jobOf(runner.Step{Name: "load", Do: runner.Copy[int](&keyed{keys: &keys, end: 9}, table), ChunkSize: 3})
	}
	failsWith(t, runner.ReasonError, job(), newLaunch())
	keys[4] = 1
	failsWith(t, runner.ReasonInputChanged, job(), newLaunch())
	assert.Equal(t, []int{2, 3, 4}, table.Rows())
}

func TestOneCodeAnswersForTheBadKeysThatPartsHaveMetSoFar(t *testing.T) {
	table, launch, keys := newTable(), newLaunch(), []int{1, 6, 6, 7, 11, 11, 12, 12}
	p := inFives(3, into(table))
	p.Work = func(part runner.Part) (runner.PartWork, error) {
		n, _ := strconv.Atoi(part.Data)
		return runner.PartWork{Do: runner.Copy[int](&keyed{keys: &keys, last: 5 * n, end: 5*n + 5}, table)}, nil
	}
	job := jobOf(parted(p))
	failsWith(t, runner.ReasonError, job, launch)
	assert.Equal(t, []int{1}, table.Rows(), "neither part that failed has committed")

	keys = []int{1, 6, 7, 11, 12, 12}
	launch.Confirm = failsWith(t, runner.ReasonInputChanged, job, launch).Failure.Confirm
	assert.Contains(t, failsWith(t, runner.ReasonError, job, launch).Failure.Message, "12 is repeated")
	assert.Equal(t, []int{1, 6, 7}, sorted(table.Rows()))

	keys = keys[:5]
	launch.Confirm = failsWith(t, runner.ReasonInputChanged, job, launch).Failure.Confirm
	runTo(t, runner.Completed, job, launch)
	assert.Equal(t, keys, sorted(table.Rows()))
}
