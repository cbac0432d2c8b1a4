//go:build browser

package web_test

import (
	"bufio"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
)

// team starts the view with an administrator's kubeconfig, whose rights it must never use. It returns what asks it as a proxy would.
func team(s operator.Space) func(token, method, path, body string) (int, string) {
	p := binary.In(s.T).Command("ui", "--team", "batch.example.com", "--namespaces", s.Namespace,
		"--kubeconfig", operator.Kubeconfig(s.T, operator.Server.Config.Host, s.Namespace, ""))
	p.Stdout = nil
	out, err := p.StdoutPipe()
	require.NoError(s, err)
	require.NoError(s, p.Start())
	s.Cleanup(func() { _ = p.Wait() }) // The end of the test kills it.
	line, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(s, err, p.Log.String())
	origin := regexp.MustCompile(`http://[^/]+`).FindString(line)
	return func(token, method, path, body string) (int, string) {
		request, err := http.NewRequestWithContext(s.Context(), method, origin+path, strings.NewReader(body))
		require.NoError(s, err)
		if request.Host = "batch.example.com"; token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := http.DefaultClient.Do(request)
		require.NoError(s, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		require.NoError(s, err)
		return response.StatusCode, string(text)
	}
}

func TestATeamActsWithEachCallersTokenAlone(t *testing.T) {
	s := operator.NewSpace(t)
	s.Create("BatchJob", "load", operator.OneStep)
	viewer, launcher, stranger := account(s, "viewer", "view"), account(s, "launcher", "launch"), account(operator.NewSerialSpace(t), "stranger", "edit")
	ask, job := team(s), "/api/jobs/"+s.Namespace+"/load"
	status := func(token, method, path, body string) int {
		code, _ := ask(token, method, path, body)
		return code
	}
	const start = `{"mode": "start"}`
	for _, token := range []string{"", "not-a-token"} {
		for _, path := range []string{"/", "/assets/app.js", "/api/session", "/api/overview", job} {
			assert.Equal(t, http.StatusUnauthorized, status(token, "GET", path, ""), path)
		}
		assert.Equal(t, http.StatusUnauthorized, status(token, "POST", job+"/runs", start))
	}
	_, seen := ask(viewer, "GET", "/api/overview", "")
	assert.Contains(t, seen, `"job":"load"`)
	_, seen = ask(stranger, "GET", "/api/overview", "")
	assert.NotContains(t, seen, "load")
	assert.Equal(t, http.StatusForbidden, status(stranger, "GET", job, ""))
	assert.Equal(t, http.StatusForbidden, status(viewer, "POST", job+"/runs", start))

	require.Equal(t, http.StatusOK, status(launcher, "POST", job+"/runs", start))
	var runs v1alpha1.BatchJobRunList
	require.NoError(t, operator.Server.List(t.Context(), &runs, client.InNamespace(s.Namespace)))
	require.Len(t, runs.Items, 1)
	assert.Contains(t, runs.Items[0].Annotations[v1alpha1.AnnotationLaunchedBy], s.Namespace+":launcher")
	run := job + "/runs/" + runs.Items[0].Name
	assert.Equal(t, http.StatusForbidden, status(stranger, "GET", run, ""))
	assert.Equal(t, http.StatusForbidden, status(launcher, "GET", run+"/logs", ""))
	assert.Equal(t, http.StatusForbidden, status(launcher, "POST", run+"/actions", `{"verb": "stop"}`))

	grantLogs(s, "viewer")
	container := s.Schedule(1).Resource
	container.Name, container.ResourceVersion, container.Spec.Containers[0].Args = "container-step", "", []string{"env"}
	require.NoError(t, operator.Server.Create(t.Context(), container))
	_, seen = ask(viewer, "GET", run+"/logs", "")
	assert.Contains(t, seen, "may hold secrets", "nothing has masked that log")

	// What the view has already read for someone is not shown once their right or their token is gone.
	meta := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: s.Namespace, Name: name} }
	require.NoError(t, operator.Server.Delete(t.Context(), &rbacv1.RoleBinding{ObjectMeta: meta("viewer-" + operator.RolePrefix + "view")}))
	require.NoError(t, operator.Server.Delete(t.Context(), &corev1.ServiceAccount{ObjectMeta: meta("launcher")}))
	s.Eventually(func(c *assert.CollectT) {
		assert.Equal(c, http.StatusForbidden, status(viewer, "GET", job, ""))
		assert.Equal(c, http.StatusUnauthorized, status(launcher, "GET", job, ""))
	})
}

func TestOnlyATeamListensBeyondLoopback(t *testing.T) {
	assert.Contains(t, binary.In(t).Command("ui", "--state", ".", "--listen", ":0").Exits(2).Log.String(), "loopback only")
}
