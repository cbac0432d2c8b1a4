// Package apiserver runs a real API server with Tranche's CRDs, and no controllers or nodes.
package apiserver

import (
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

const startTimeout = 2 * time.Minute

// Server is a running API server, with an administrator's access to it.
type Server struct {
	client.Client
	Config *rest.Config
}

// Run runs a package's tests beside a server, which it first hands to ready.
// Root is the path from the package to the repository.
func Run(m *testing.M, root string, ready func(Server) (stop func(), err error)) {
	if err := run(m, root, ready); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M, root string, ready func(Server) (func(), error)) (err error) {
	env := &envtest.Environment{CRDDirectoryPaths: []string{filepath.Join(root, "config", "crd", "bases")}, ErrorIfCRDPathMissing: true}
	env.ControlPlaneStartTimeout = startTimeout
	env.CRDInstallOptions.MaxTime = startTimeout
	// OpenShift has this on, and it asks for rights that other clusters do not.
	env.ControlPlane.GetAPIServer().Configure().Append("enable-admission-plugins", "OwnerReferencesPermissionEnforcement")
	config, err := env.Start()
	defer func() { err = errors.Join(err, env.Stop()) }()
	if err != nil {
		return fmt.Errorf("starting the API server (`make test` fetches one): %w", err)
	}
	kinds := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(kinds), v1alpha1.AddToScheme(kinds)); err != nil {
		return err
	}
	admin, err := client.New(config, client.Options{Scheme: kinds})
	if err != nil {
		return err
	}
	stop, err := ready(Server{admin, config})
	if err != nil {
		return err
	}
	defer stop()
	m.Run()
	return nil
}

// As returns the access of a ServiceAccount.
func (s Server) As(namespace, account string) *rest.Config {
	config := rest.CopyConfig(s.Config)
	config.Impersonate.UserName = "system:serviceaccount:" + namespace + ":" + account
	return config
}
