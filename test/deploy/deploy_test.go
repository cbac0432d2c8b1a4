//go:build e2e

// Package deploy_test installs the checkout's last commit in each documented
// way, from outside the checkout, on the cluster in KUBECONFIG. That cluster has
// dist/image.tar. HELM names the helm program.
package deploy_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/tranche-dev/tranche/internal/testenv"
)

const module = "github.com/tranche-dev/tranche"

const abandonAsLauncher = `kubectl -n $NS create --dry-run=server --as launcher -f - <<<'
{"apiVersion": "tranche.dev/v1alpha1", "kind": "BatchJobRun", "metadata": {"name": "a"}, "spec": {"jobName": "hello", "abandon": true}}'`

// shell runs bash in a directory of its own, whose bin is first on the PATH.
type shell struct {
	*testing.T
	dir string
	env []string
}

func (s shell) try(script string) (string, error) {
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = s.dir, s.env
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (s shell) run(script string) string {
	s.Helper()
	output, err := s.try(script)
	require.NoError(s, err, "%s\n%s", script, output)
	return output
}

func (s shell) refuses(script, why string) {
	s.Helper()
	output, err := s.try(script)
	require.Error(s, err, script)
	assert.Contains(s, output, why)
}

// uninstall has kubectl wait for the pods to go, as Helm's own wait may give up at once on a Deployment that is terminating.
func (s shell) uninstall(release, namespace string) {
	s.Helper()
	s.run(`kubectl -n ` + namespace + ` delete deployments --all --cascade=foreground && $HELM uninstall ` + release + ` -n ` + namespace)
}

func TestEachWayOfInstalling(t *testing.T) {
	dir := t.TempDir()
	s := shell{t, dir, append(os.Environ(),
		"PATH="+filepath.Join(dir, "bin")+string(filepath.ListSeparator)+os.Getenv("PATH"), "GOBIN="+filepath.Join(dir, "bin"),
		"CHECKOUT="+testenv.Root(t), "HELM="+testenv.Server(t, "HELM"), "NS=deploy-"+rand.String(5),
		"REPOSITORY=file://"+dir+"/tranche.git", "GOPRIVATE="+module,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+dir+"/tranche.git.insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
	)}
	s.run(`git init -q --bare -b main tranche.git && git -C tranche.git fetch -q --update-shallow "$CHECKOUT" HEAD:main
		git clone -q "$REPOSITORY" source && cp source/config/samples/hello.yaml .
		go install ` + module + `/cmd/tranche@$(git -C source rev-parse HEAD)
		ln -s tranche bin/kubectl-tranche && ln -s tranche bin/kubectl_complete-tranche
		kubectl create namespace $NS`)
	t.Cleanup(func() { s.run(`kubectl delete namespace $NS --wait=false`) })
	// An operator that is already there would do the work of those under test.
	const pause = `kubectl -n tranche-system delete deployment tranche-operator --ignore-not-found --cascade=foreground`
	s.run(pause)
	assert.Contains(t, s.run(`tranche run -f hello.yaml`), "hello: COMPLETED")
	assert.Contains(t, s.run(`kubectl tranche --help`), "kubectl tranche [command]")

	t.Run("Helm, confined to a namespace", func(t *testing.T) {
		s := shell{t, s.dir, s.env}
		s.run(`kubectl create namespace $NS-ops && kubectl label namespace $NS-ops pod-security.kubernetes.io/enforce=restricted
			$HELM install $NS source/charts/tranche -n $NS-ops --set "namespaces={$NS}" --wait --take-ownership --force-conflicts \
				--set ui.enabled=true --set "ui.hosts={127.0.0.1}"
			kubectl -n $NS apply -f hello.yaml && kubectl -n $NS create rolebinding launcher --clusterrole $NS-launch --user launcher`)
		t.Cleanup(func() {
			s.uninstall("$NS", "$NS-ops")
			s.run(`kubectl delete namespace $NS-ops --wait=false`)
			s.run(`kubectl -n $NS get batchjobrun by-helm`)
		})
		assert.Contains(t, s.run(`timeout 120 kubectl tranche start hello -n $NS --name by-helm --wait --as launcher`), "hello: COMPLETED")
		assert.Contains(t, s.run(`timeout 120 tranche logs by-helm -n $NS`), "THREE")
		assert.Contains(t, s.run(`kubectl __complete tranche watch -n $NS by-`), "by-helm")
		s.refuses(`kubectl -n $NS patch batchjob hello --type merge -p '{"spec":{"pod":{"image":"other"}}}' --as launcher`, "forbidden")
		s.refuses(abandonAsLauncher, "spec.abandon needs the right")
		s.refuses(`kubectl auth can-i create jobs -n default --as system:serviceaccount:$NS-ops:$NS-operator`, "no")

		overview := teamView(s) + "api/overview"
		s.run(`kubectl -n $NS create serviceaccount viewer && kubectl -n $NS create rolebinding viewer --clusterrole $NS-view --serviceaccount $NS:viewer`)
		assert.Contains(t, s.run(`curl -sS -H "Authorization: Bearer $(kubectl -n $NS create token viewer)" `+overview), `"job":"hello"`)
		s.refuses(`curl -fsS `+overview, "401")
	})

	t.Run("Kustomize, confined to its own namespace", func(t *testing.T) {
		s := shell{t, s.dir, s.env}
		s.run(`mkdir overlay && echo "{namespace: $NS, resources: ['$REPOSITORY//config/namespaced?ref=main']}" >overlay/kustomization.yaml
			kubectl apply -k overlay && kubectl -n $NS apply -f hello.yaml
			kubectl -n $NS create rolebinding second-launcher --clusterrole tranche-launch --user launcher`)
		t.Cleanup(func() { s.run(`kubectl -n $NS delete deployment tranche-operator --cascade=foreground`) })
		assert.Contains(t, s.run(`timeout 120 tranche start hello -n $NS --wait`), "hello: COMPLETED")
		s.refuses(abandonAsLauncher, "'tranche-launch'")
		s.refuses(`kubectl auth can-i create jobs -n default --as system:serviceaccount:$NS:tranche-operator`, "no")
	})

	t.Run("Kustomize", func(t *testing.T) {
		s := shell{t, s.dir, s.env}
		s.run(`kubectl apply -k "$REPOSITORY//config/default?ref=main" && kubectl -n $NS apply -f hello.yaml`)
		logs := s.run(`timeout 120 tranche logs -f -n $NS "$(tranche start hello -n $NS)"`)
		assert.Equal(t, 1, strings.Count(logs, "job ended"), logs)
	})

	t.Run("from those manifests to Helm", func(t *testing.T) {
		s := shell{t, s.dir, s.env}
		const identities = `kubectl -n $NS get batchjobs,batchjobruns,batchledgers -o jsonpath='{range .items[*]}{.kind} {.metadata.uid}{"\n"}{end}'`
		before := s.run(identities)
		require.Regexp(t, `(?s)BatchJob .*BatchJobRun .*BatchLedger `, before)
		page := s.run(`cat source/docs/operations/install.md`)
		commands := regexp.MustCompile("(?s)## Move from the manifest to Helm.*?```sh\n(.*?)```").FindStringSubmatch(page)
		require.NotNil(t, commands)
		s.run(`ln -s $HELM bin/helm && cd source` + "\n" + commands[1])
		t.Cleanup(func() { s.uninstall("tranche", "tranche-system") })
		assert.Equal(t, before, s.run(identities))
		assert.Empty(t, s.run(`kubectl get clusterroles,clusterrolebindings,roles,rolebindings,serviceaccounts,deployments -n tranche-system -o name \
			-l 'app.kubernetes.io/name=tranche,app.kubernetes.io/managed-by!=Helm'`), "Helm owns all of the installation")
		assert.Contains(t, s.run(`timeout 120 tranche start hello -n $NS --wait`), "hello: COMPLETED")
	})
}

// teamView returns the address of the chart's web view, once a port of this machine leads to it.
func teamView(s shell) string {
	forward := exec.CommandContext(s.Context(), "bash", "-c", `exec kubectl -n $NS-ops port-forward --address 127.0.0.1 service/$NS-ui :80`)
	forward.Env, forward.Stderr = s.env, s.Output()
	out, err := forward.StdoutPipe()
	require.NoError(s, err)
	require.NoError(s, forward.Start())
	s.Cleanup(func() { _ = forward.Wait() }) // The end of the test kills it.
	var address string
	_, err = fmt.Fscanf(out, "Forwarding from %s", &address)
	require.NoError(s, err)
	return "http://" + address + "/"
}
