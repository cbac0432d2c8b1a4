package kubeledger_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/checkpoint"
	"github.com/tranche-dev/tranche/internal/kubeledger"
	"github.com/tranche-dev/tranche/internal/testenv/apiserver"
	"github.com/tranche-dev/tranche/runner"
)

var server apiserver.Server

func TestMain(m *testing.M) {
	apiserver.Run(m, "../..", func(started apiserver.Server) (func(), error) {
		server = started
		return func() {}, nil
	})
}

// fixture plays the operator for one BatchLedger.
type fixture struct {
	t      *testing.T
	object *v1alpha1.BatchLedger
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t, &v1alpha1.BatchLedger{ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "job-"}}}
	now := metav1.Now()
	f.object.Spec = v1alpha1.BatchLedgerSpec{
		Format: v1alpha1.LedgerFormat, JobName: "job", Instance: "abc", Attempt: 1, Origin: v1alpha1.Origin{Name: "run", Time: now},
		Execution: v1alpha1.Execution{
			Token: "run/1", Definition: runtime.RawExtension{Raw: []byte(`{}`)}, RestartFrom: "load",
			StartTime: now, Pod: v1alpha1.PodAttempt{Number: 1, NotBefore: now},
		},
	}
	require.NoError(t, server.Create(t.Context(), f.object))
	return f
}

func (f *fixture) stored() *v1alpha1.BatchLedger {
	var stored v1alpha1.BatchLedger
	require.NoError(f.t, server.Get(f.t.Context(), client.ObjectKeyFromObject(f.object), &stored))
	return &stored
}

func (f *fixture) amend(change func(*v1alpha1.BatchLedgerSpec)) {
	f.object = f.stored()
	change(&f.object.Spec)
	require.NoError(f.t, server.Update(f.t.Context(), f.object))
}

func (f *fixture) open(config *rest.Config) (*kubeledger.Ledger, error) {
	ticket := kubeledger.Ticket{Namespace: f.object.Namespace, Name: f.object.Name, UID: f.object.UID, Attempt: f.object.Spec.Attempt}
	return kubeledger.Open(f.t.Context(), config, ticket, slog.New(slog.DiscardHandler))
}

func (f *fixture) claim(config *rest.Config) (*kubeledger.Ledger, runner.Instance) {
	ledger, err := f.open(config)
	require.NoError(f.t, err)
	instance, err := ledger.Claim(f.t.Context())
	require.NoError(f.t, err)
	return ledger, instance
}

func nextAttempt(spec *v1alpha1.BatchLedgerSpec) { spec.Attempt++ }

func written(count int64) runner.Instance {
	return runner.Instance{
		Format: checkpoint.Format, Token: "run/1", Status: runner.Started,
		Steps: []runner.StepRecord{{Name: "load", Status: runner.Started, Counts: runner.Counts{Read: count, Write: count}}},
	}
}

func assertSuperseded(t *testing.T, err error) {
	t.Helper()
	assert.ErrorAs(t, err, new(*runner.SupersededError))
}

func TestNextAttemptGetsExactlyWhatWasSaved(t *testing.T) {
	f := newFixture(t)
	first, instance := f.claim(server.Config)
	assert.Zero(t, instance)
	saved := written(1<<53 + 1)
	saved.Context = map[string]json.RawMessage{"total": json.RawMessage(`12345678901234567890.10`)}
	require.NoError(t, first.Save(t.Context(), saved))

	f.amend(nextAttempt)
	_, instance = f.claim(server.Config)
	assert.Equal(t, saved, instance)
	assert.EqualValues(t, 1<<53+1, f.stored().Status.Report.Counts.Write)
}

func TestSupersededProcessCanNeitherSaveNorReclaim(t *testing.T) {
	for name, supersede := range map[string]func(*fixture){
		"by a later attempt":   func(f *fixture) { f.amend(nextAttempt) },
		"by a twin of its own": func(f *fixture) { f.claim(server.Config) },
		"by a ledger of its name": func(f *fixture) {
			old := f.stored()
			require.NoError(f.t, server.Delete(f.t.Context(), old))
			again := &v1alpha1.BatchLedger{ObjectMeta: metav1.ObjectMeta{Namespace: old.Namespace, Name: old.Name}, Spec: old.Spec}
			require.NoError(f.t, server.Create(f.t.Context(), again))
			again.Status = old.Status
			require.NoError(f.t, server.Status().Update(f.t.Context(), again))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			old, _ := f.claim(server.Config)
			require.NoError(t, old.Save(t.Context(), written(1)))
			supersede(f)

			assertSuperseded(t, old.Save(t.Context(), written(2)))
			_, err := old.Claim(t.Context())
			assertSuperseded(t, err)
			assert.EqualValues(t, 1, f.stored().Status.Report.Counts.Write)
		})
	}
}

func TestOfManyTwinsOneCanSave(t *testing.T) {
	f := newFixture(t)
	twins := make([]*kubeledger.Ledger, 6)
	var claims sync.WaitGroup
	for i := range twins {
		claims.Go(func() { twins[i], _ = f.claim(server.Config) })
	}
	claims.Wait()
	saved := 0
	for _, twin := range twins {
		if err := twin.Save(t.Context(), written(1)); err == nil {
			saved++
		} else {
			assertSuperseded(t, err)
		}
	}
	assert.Equal(t, 1, saved)
}

func TestWhatChangesAfterOpenIsNotMissed(t *testing.T) {
	f := newFixture(t)
	twin, _ := f.claim(server.Config)
	require.NoError(t, twin.Save(t.Context(), written(1)))
	late, err := f.open(server.Config)
	require.NoError(t, err)
	overtaken, err := f.open(server.Config)
	require.NoError(t, err)
	require.NoError(t, twin.Save(t.Context(), written(7)))
	instance, err := late.Claim(t.Context())
	require.NoError(t, err)
	assert.Equal(t, written(7), instance)

	f.amend(nextAttempt)
	_, err = overtaken.Claim(t.Context())
	assertSuperseded(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	assertSuperseded(t, late.Watch(ctx, func() {}))
}

func TestFirstSaveOfAnAttemptIsItsClaim(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*fixture)
		stored    int64
	}{
		"a request to stop": {func(f *fixture) { f.amend(func(spec *v1alpha1.BatchLedgerSpec) { spec.Execution.Stop = true }) }, 2},
		"a later attempt":   {func(f *fixture) { f.amend(nextAttempt) }, 1},
		"a twin's save": {func(f *fixture) {
			twin, _ := f.claim(server.Config)
			require.NoError(f.t, twin.Save(f.t.Context(), written(3)))
		}, 3},
	} {
		t.Run("after "+name, func(t *testing.T) {
			f := newFixture(t)
			earlier, _ := f.claim(server.Config)
			require.NoError(t, earlier.Save(t.Context(), written(1)))
			f.amend(nextAttempt)
			ledger, _ := f.claim(server.Config)
			require.False(t, f.stored().Claimed())
			assertSuperseded(t, earlier.Save(t.Context(), written(4)))
			c.meanwhile(f)

			if err := ledger.Save(t.Context(), written(2)); c.stored == 2 {
				require.NoError(t, err)
				assert.True(t, f.stored().Claimed())
			} else {
				assertSuperseded(t, err)
				assertSuperseded(t, ledger.Refuse(t.Context(), &runner.Failure{Reason: runner.ReasonInvalidJob}))
			}
			assert.Equal(t, c.stored, f.stored().Status.Report.Counts.Write)
		})
	}
}

func TestOpenRefuses(t *testing.T) {
	f := newFixture(t)
	f.amend(func(spec *v1alpha1.BatchLedgerSpec) {
		spec.Execution.Ending = &v1alpha1.Ending{BatchStatus: v1alpha1.Stopped, Time: metav1.Now()}
	})
	_, err := f.open(server.Config)
	assertSuperseded(t, err)

	f.amend(func(spec *v1alpha1.BatchLedgerSpec) { spec.Format++ })
	_, err = f.open(server.Config)
	assert.ErrorContains(t, err, "rebuild the image with a newer Tranche")
}

func TestRestartFromIsOnlyForThePodThatBegins(t *testing.T) {
	f := newFixture(t)
	f.claim(server.Config)
	f.amend(nextAttempt)
	second, _ := f.claim(server.Config)
	assert.Equal(t, "load", second.Spec().Execution.RestartFrom, "the first pod died before it recorded anything")
	require.NoError(t, second.Save(t.Context(), written(1)))

	f.amend(nextAttempt)
	third, _ := f.claim(server.Config)
	assert.Empty(t, third.Spec().Execution.RestartFrom)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

func TestWritesWhoseAnswerIsLostStillCount(t *testing.T) {
	f := newFixture(t)
	var patches atomic.Int64
	config := rest.CopyConfig(server.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			response, err := next.RoundTrip(request)
			if err == nil && request.Method == http.MethodPatch && patches.Add(1) < 6 && response.StatusCode == http.StatusOK {
				return nil, errors.Join(errors.New("the answer was lost"), response.Body.Close())
			}
			return response, err
		})
	})
	ledger, _ := f.claim(config)
	for count := range int64(3) {
		require.NoError(t, ledger.Save(t.Context(), written(count)))
		assert.Equal(t, count, f.stored().Status.Report.Counts.Write)
	}
}

func TestWatchPassesOnAStopAndEndsWhenSuperseded(t *testing.T) {
	f := newFixture(t)
	ledger, _ := f.claim(server.Config)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	stopped, stop := context.WithCancel(ctx)
	ended := make(chan error)
	go func() { ended <- ledger.Watch(ctx, stop) }()

	f.amend(func(spec *v1alpha1.BatchLedgerSpec) { spec.Execution.Stop = true })
	<-stopped.Done()
	require.NoError(t, ledger.Save(ctx, written(1)), "a change of spec is no reason to refuse a save")
	f.amend(nextAttempt)
	assertSuperseded(t, <-ended)
}

func TestRefusalLeavesTheInstanceAsItWas(t *testing.T) {
	f := newFixture(t)
	first, _ := f.claim(server.Config)
	require.NoError(t, first.Save(t.Context(), written(7)))
	f.amend(nextAttempt)
	second, err := f.open(server.Config)
	require.NoError(t, err)
	require.NoError(t, second.Refuse(t.Context(), &runner.Failure{Reason: runner.ReasonInvalidJob, Message: "no such component"}))
	assert.Equal(t, &v1alpha1.Failure{Reason: "InvalidJob", Message: "no such component"}, f.stored().Status.Refusal)

	f.amend(nextAttempt)
	third, instance := f.claim(server.Config)
	assert.Equal(t, written(7), instance)
	require.NoError(t, third.Save(t.Context(), instance))
	assert.Nil(t, f.stored().Status.Refusal)
}

func TestStateIsTakenUpToItsLimitAndThenRefusedAtOnce(t *testing.T) {
	f := newFixture(t)
	f.amend(func(spec *v1alpha1.BatchLedgerSpec) {
		spec.Execution.Definition.Raw = []byte(`{"job":"` + strings.Repeat("x", v1alpha1.MaxDefinitionBytes) + `"}`)
		for range 64 {
			spec.Execution.Parameters = append(spec.Execution.Parameters, v1alpha1.ParameterValue{Name: "p", Value: strings.Repeat("x", 4096)})
		}
	})
	ledger, _ := f.claim(server.Config)
	save := func(size int) error {
		instance := written(1)
		instance.Context = map[string]json.RawMessage{"text": json.RawMessage(`"` + strings.Repeat("x", size) + `"`)}
		return ledger.Save(t.Context(), instance)
	}
	require.NoError(t, save(v1alpha1.MaxStatusBytes-2048))
	assert.ErrorContains(t, save(v1alpha1.MaxStatusBytes), "may take 768")
	assert.NoError(t, save(10))
}
