//go:build e2e

// Package e2e installs dist/install.yaml on the cluster in KUBECONFIG and runs
// jobs in real pods. The cluster has one node, which shares this machine's
// temporary directory and has dist/image.tar. `hack/servers/run e2e` sets the rest:
//
//	TRANCHE_E2E_POSTGRES        a superuser's URL, as pods reach it
//	TRANCHE_E2E_POSTGRES_LOCAL  the same, as the tests reach it
//	TRANCHE_E2E_S3              http://KEY:SECRET@HOST:PORT, as pods reach it
//	TRANCHE_E2E_S3_LOCAL        the same server's Unix socket
//	TRANCHE_E2E_SMTP            a URL at which pods reach the socket below
//	TRANCHE_E2E_SMTP_LISTEN     a Unix socket on which the tests receive mail
//	TRANCHE_E2E_OTLP            a URL at which pods reach the socket below
//	TRANCHE_E2E_OTLP_LISTEN     a Unix socket on which the tests receive traces
//	TRANCHE_E2E_SFTP            HOST:PORT, at which pods reach the socket below
//	TRANCHE_E2E_SFTP_LISTEN     a Unix socket that the tests pass on to OpenSSH
//	TRANCHE_E2E_SFTP_LOCAL      that server's URL
//
// TRANCHE_E2E_LOAD is a command that puts an image's tar file on the node,
// such as `kind load image-archive`.
package e2e

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os/exec"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

var cluster client.WithWatch

func TestMain(m *testing.M) {
	// The tests mostly wait, so their number need not follow that of the cores.
	if err := errors.Join(flag.Set("test.parallel", "6"), install()); err != nil {
		log.Fatal(err)
	}
	binary.Main(m)
}

func install() error {
	for _, command := range []string{
		"apply -f ../../dist/install.yaml",
		"-n tranche-system rollout status deployment/tranche-operator --timeout 3m",
	} {
		if _, err := kubectl("", strings.Fields(command)...); err != nil {
			return err
		}
	}
	kinds := runtime.NewScheme()
	access, err := config.GetConfig()
	if err := errors.Join(err, corev1.AddToScheme(kinds), policyv1.AddToScheme(kinds), v1alpha1.AddToScheme(kinds)); err != nil {
		return err
	}
	cluster, err = client.NewWithWatch(access, client.Options{Scheme: kinds})
	return err
}

func kubectl(input string, args ...string) (string, error) {
	cmd := exec.Command("kubectl", args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return string(output), err
}
