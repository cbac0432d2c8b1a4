//go:build gitops

package controllers_test

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
)

func TestArgoCD(t *testing.T) { manage(t, startArgoCD) }

type argoCD struct{ cluster }

// caches counts the Valkey databases in use, as a new cluster would have an empty one.
var caches int

func startArgoCD(c cluster, repositoryURL string) manager {
	program := testenv.Server(c, "ARGOCD")
	c.installCRDs(program)
	c.kubectl("apply", "-k", filepath.Join(filepath.Dir(program), "config"))
	c.kubectl("patch", "configmap", "argocd-cm", "--patch-file", testenv.Root(c, "config", "argocd", "argocd-cm.yaml"))
	// Without the API server of Argo CD, nothing else makes this key.
	c.kubectl("patch", "secret", "argocd-secret", "--patch", `{"stringData": {"server.secretkey": "unused"}}`)

	valkey, err := url.Parse(testenv.Server(c, "TRANCHE_TEST_VALKEY"))
	require.NoError(c, err)
	password, _ := valkey.User.Password()
	// Argo CD logs in as the default user, who has the same password and may also publish.
	c.Setenv("REDIS_PASSWORD", password)
	c.Setenv("ARGOCD_FAKE_IN_CLUSTER", "true") // It then takes KUBECONFIG for its own cluster.
	c.Setenv("ARGOCD_GPG_ENABLED", "false")
	c.Setenv("ARGOCD_ASK_PASS_SOCK", filepath.Join(c.TempDir(), "s"))
	caches++
	port, cache := c.freePort(), []string{
		"--redis=" + valkey.Host, fmt.Sprint("--redisdb=", caches), "--redis-use-tls", "--redis-ca-certificate=" + valkey.Query().Get("cacertfile"),
	}
	c.serve("argocd-repo-server is listening", program, append([]string{
		"argocd-repo-server", "--address=127.0.0.1", "--port=" + port, "--metrics-address=127.0.0.1", "--metrics-port=0",
		"--disable-tls", "--revision-cache-expiration=2s",
	}, cache...)...)
	c.serve("Application Controller is starting", program, append([]string{
		"argocd-application-controller", "--repo-server=127.0.0.1:" + port, "--repo-server-plaintext", "--metrics-port=0",
		"--app-resync=5", "--app-resync-jitter=0", "--persist-resource-health",
	}, cache...)...)
	c.apply(strings.ReplaceAll(testenv.ReadFile(c, "testdata/argocd.yaml"), "REPOSITORY", repositoryURL))
	return argoCD{c}
}

type health struct {
	Status  string `json:"status"`
	Message string `json:"message"`
}

type application struct {
	Health health `json:"health"`
	Sync   struct {
		Status   string `json:"status"`
		Revision string `json:"revision"`
	} `json:"sync"`
	Operation struct {
		Phase   string `json:"phase"`
		Message string `json:"message"`
	} `json:"operationState"`
	Resources []struct {
		Name   string `json:"name"`
		Status string `json:"status"`
		Health health `json:"health"`
	} `json:"resources"`
}

func (a argoCD) status(t require.TestingT, name string) application {
	return statusOf[application](t, a.cluster, schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Application"}, name)
}

func (a argoCD) converged(t require.TestingT, revision string) {
	for _, name := range []string{"tranche", "shop"} {
		app := a.status(t, name)
		require.Equal(t, []string{revision, "Synced", "Healthy", "Succeeded"},
			[]string{app.Sync.Revision, app.Sync.Status, app.Health.Status, app.Operation.Phase}, "%s: %+v", name, app)
	}
}

func (a argoCD) verdict(t require.TestingT, revision string, run *v1alpha1.BatchJobRun) (verdict, string) {
	app := a.status(t, "shop")
	for _, resource := range app.Resources {
		switch {
		case resource.Name != run.Name || app.Sync.Revision != revision:
		case resource.Health.Status == "Degraded":
			return failed, resource.Health.Message
		case !strings.HasPrefix(resource.Health.Message, condition(run.Status.Conditions, v1alpha1.ConditionFinished).Message):
			// It has yet to see the run as it is now.
		case resource.Health.Status == "Progressing" && strings.Contains(app.Operation.Message, "waiting for healthy state of tranche.dev/BatchJobRun"):
			return waiting, resource.Health.Message
		}
	}
	return undecided, fmt.Sprintf("%+v", app)
}
