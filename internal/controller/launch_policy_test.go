package controller_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
	"github.com/tranche-dev/tranche/runner/schedule"
)

// holderOf returns the access of someone who has only one of the roles for people.
func (s space) holderOf(role string) client.Client {
	require.NoError(s, operator.Server.Create(s.Context(), &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: role},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: operator.RolePrefix + role},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: s.Namespace, Name: role}},
	}))
	holder, err := client.New(operator.Server.As(s.Namespace, role), client.Options{Scheme: operator.Server.Scheme()})
	require.NoError(s, err)
	return client.NewDryRunClient(holder)
}

func TestALauncherCanOnlyLaunch(t *testing.T) {
	s := newSpace(t)
	launcher, editor := s.holderOf("launch"), s.holderOf("edit")
	past, future := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	at := func(tick time.Time) string { return "scheduledTime: " + tick.Format(time.RFC3339) }
	for _, c := range []struct{ name, spec, refusal string }{
		{"plain", `parameters: {day: "2026-12-30"}, instanceKey: again`, ""},
		{"spelt-out", `suspend: false, abandon: false, restart: 0`, ""},
		{schedule.RunName("load", past), at(past), ""},
		{"rehearsal", `dryRun: {limit: 5}`, ""},
		{"f", `undo: true`, "spec.undo needs"},
		{"g", `replay: {records: "{}"}`, "spec.replay needs"},
		{"h", `rejects: true`, "spec.rejects needs"},
		{"a", `abandon: true`, "spec.abandon needs the right to change"},
		{"b", `restartFrom: copy`, "spec.restartFrom needs"},
		{"e", `confirm: "0123abcd"`, "spec.confirm needs"},
		{"c", `suspend: true`, "spec.suspend needs"},
		{"load-x0123abcde", `restart: 0`, "belongs to a run that follows"},
		{"load-a0123abcde", `restart: 0`, ""},
		{"d", at(future), "in the future"},
		{schedule.RunName("load", future), `restart: 0`, "belongs to a schedule's tick"},
		{schedule.RunName("load", future), at(past), "belongs to a schedule's tick"},
		{schedule.RunName("other", past), at(past), "belongs to a schedule's tick"},
		{schedule.RunName("load", past), at(past) + `, parameters: {day: "2000-01-01"}`, "belongs to a schedule's tick"},
		{schedule.RunName("load", past), at(past) + `, instanceKey: other`, "belongs to a schedule's tick"},
	} {
		s.Eventually(func(collect *assert.CollectT) {
			assert.NoError(collect, editor.Create(t.Context(), s.Object("BatchJobRun", c.name, "jobName: load", c.spec)), c)
			err := launcher.Create(t.Context(), s.Object("BatchJobRun", c.name, "jobName: load", c.spec))
			if c.refusal == "" {
				assert.NoError(collect, err, c)
			} else {
				assert.ErrorContains(collect, err, c.refusal, c)
			}
		})
	}
}

func TestATickWhoseNameIsTakenIsNotPassedOverInSilence(t *testing.T) {
	s := newSpace(t)
	s.Create("BatchJob", "load", oneStep, `schedule: {cron: "* * * * * *", catchUp: All, suspend: true}`)
	var job v1alpha1.BatchJob
	require.NoError(t, operator.Server.Get(t.Context(), s.Key("load"), &job))
	name := schedule.RunName("load", job.CreationTimestamp.Add(time.Second))
	s.Create("BatchJobRun", name, "jobName: other")
	message := func(c *assert.CollectT) string {
		require.NoError(c, operator.Server.Get(t.Context(), s.Key("load"), &job))
		require.NotNil(c, job.Status.Schedule)
		return job.Status.Schedule.Message
	}
	s.Eventually(func(c *assert.CollectT) { message(c) })
	require.NoError(t, s.Patch("BatchJob", "load", `schedule: {suspend: false}`))
	s.Eventually(func(c *assert.CollectT) { assert.Contains(c, message(c), fmt.Sprintf("%q already exists", name)) })
}
