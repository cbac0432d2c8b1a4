//go:build browser

// Package web_test sets the scene for the tests in web/test, which drive headless Chromium. `make test-browser` builds them.
package web_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
)

func TestMain(m *testing.M) { binary.With(func() { operator.Run(m, "../..") }) }

func build(t *testing.T, name string) string {
	program, err := binary.Build(name)
	require.NoError(t, err)
	return program
}

func browse(t *testing.T, name string, env ...string) {
	script := exec.CommandContext(t.Context(), "node", "--test-reporter=spec", testenv.Root(t, "web", "built", name+".test.js"))
	script.Dir, script.Stdout, script.Stderr = t.TempDir(), t.Output(), t.Output()
	script.Env = append(os.Environ(), append(env, "TRANCHE="+build(t, "cmd/tranche"))...)
	assert.NoError(t, script.Run())
}

func TestTheSampleWeek(t *testing.T) {
	t.Parallel()
	browse(t, "week", "WEEK="+build(t, "examples/week"))
}

func TestLocalRuns(t *testing.T) {
	t.Parallel()
	browse(t, "local")
}

func TestPeopleWithDifferentRoles(t *testing.T) {
	s := operator.NewSpace(t)
	startNode(t, build(t, "cmd/tranche"), s.Namespace)
	other := operator.NewSerialSpace(t)
	other.Create("BatchJob", "payroll", operator.OneStep, `dueWithin: 1s`)
	other.Create("BatchJobRun", "unserved", `jobName: payroll`)

	data := t.TempDir()
	volume := `pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], volumeMounts: [{name: data, mountPath: ` + data + `}]}`
	const byDay = `parameters: [{name: day, type: date, default: "$(run.date)"}]`
	s.Create("BatchJob", "orders", volume, byDay, `history: {completed: 0}`, `connections: [{name: db, url: "sqlite:`+data+`/shop.db"}]`, `steps: [{
		name: load, reader: {csv: {path: "`+data+`/$(params.day).csv", fields: [{name: id, type: int}, {name: price, type: decimal}]}},
		writers: [{sql: {connection: db, table: orders, create: true, loadId: load_id}}],
		skip: {limit: 2, rejects: {path: "`+data+`/rejects-$(params.day).jsonl"}}}]`)
	s.Create("BatchJob", "report", operator.OneStep, `parameters: [{name: day, type: date}]`, `after: [{job: orders}, {job: slow}]`)
	s.Create("BatchJob", "slow", byDay, `schedule: {cron: "0 0 1 1 *"}`, `steps: [{name: nap, exec: {command: [sleep, "3600"]}}]`)
	other.Create("BatchJob", "broken", `steps: [{name: copy, reader: {list: {items: [{id: 1}]}}, processors: [{keep: "item.id >"}], writers: [{log: {}}]}]`)

	host := operator.Server.Config.Host
	editor := account(s, "editor", "edit")
	grantLogs(s, "editor")
	browse(t, "cluster", "DATA="+data, "NAMESPACE="+s.Namespace, "OTHER_NAMESPACE="+other.Namespace,
		"ADMIN_KUBECONFIG="+operator.Kubeconfig(t, host, s.Namespace, ""), "EDITOR_KUBECONFIG="+operator.Kubeconfig(t, host, s.Namespace, "editor"),
		"EDITOR_TOKEN="+editor, "LAUNCHER_TOKEN="+account(s, "launcher", "launch"), "VIEWER_TOKEN="+account(s, "viewer", "view"),
		"STRANGER_TOKEN="+account(other, "stranger", "view"))
}

// account returns the token of a new ServiceAccount that has one of Tranche's roles in its namespace.
func account(s operator.Space, name, role string) string {
	owner, request := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name}}, &authenticationv1.TokenRequest{}
	require.NoError(s, operator.Server.Create(s.Context(), owner))
	require.NoError(s, operator.Server.SubResource("token").Create(s.Context(), owner, request))
	bind(s, name, rbacv1.RoleRef{Kind: "ClusterRole", Name: operator.RolePrefix + role}, "list batchjobs.tranche.dev")
	return request.Status.Token
}

// grantLogs gives what Kubernetes' own roles add to Tranche's.
func grantLogs(s operator.Space, name string) {
	require.NoError(s, operator.Server.Create(s.Context(), &rbacv1.Role{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "logs"},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods", "pods/log"}, Verbs: []string{"get", "list"}}},
	}))
	bind(s, name, rbacv1.RoleRef{Kind: "Role", Name: "logs"}, "list pods")
}

// bind returns once the API server grants a right that the role has.
func bind(s operator.Space, name string, role rbacv1.RoleRef, right string) {
	require.NoError(s, operator.Server.Create(s.Context(), &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name + "-" + role.Name}, RoleRef: role,
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: s.Namespace, Name: name}},
	}))
	s.Eventually(func(c *assert.CollectT) { assert.True(c, s.Can("system:serviceaccount:"+s.Namespace+":"+name, right)) })
}
