package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

func TestWatchDrawsABarForEachStep(t *testing.T) {
	view, start := runView{paces: map[string]*pace{}}, time.Now()
	var lines []string
	for second, at := range []struct {
		read     int64
		progress string
	}{{1000, "10%"}, {4000, "40%"}, {4000, "40%"}, {5000, "50%"}, {5000, "50%"}} {
		run := &v1alpha1.BatchJobRun{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
		run.Status.BatchStatus = v1alpha1.Started
		run.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Message: "the job is\nrunning"}}
		run.Status.Steps = []v1alpha1.StepStatus{
			{Name: "prepare", BatchStatus: v1alpha1.Completed},
			{Name: "load", BatchStatus: v1alpha1.Started, Counts: v1alpha1.Counts{Read: at.read}, Progress: at.progress},
		}
		lines = view.lines(run, start.Add(time.Duration(second)*time.Second))
	}
	assert.Equal(t, []string{
		"a: STARTED, the job is running",
		"  prepare  COMPLETED",
		"  load     ██████████░░░░░░░░░░ 50%  5,000 read  500/s  10s left",
	}, lines)
}

func TestSeveralStatusLinesAreErasedTogether(t *testing.T) {
	var screen strings.Builder
	c := &console{out: &screen, width: func() int { return 80 }}
	c.setStatus("a\nb")
	c.setStatus("")
	assert.Equal(t, eraseLine+"a\nb"+eraseLine+lineUp+eraseLine, screen.String())
}
