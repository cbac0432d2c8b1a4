package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"
)

// operator is the real binary, with the rights of config/rbac/role.yaml.
type operator struct{ binary, kubeconfig string }

// usage is what one process of it took.
type usage struct {
	cpu           time.Duration
	peakMegabytes float64
}

func (s *space) installOperator(ctx context.Context, dir string) (operator, error) {
	o := operator{filepath.Join(dir, "operator"), filepath.Join(dir, "kubeconfig")}
	var role rbacv1.ClusterRole
	text, err := os.ReadFile("config/rbac/role.yaml")
	if err := errors.Join(err, yaml.UnmarshalStrict(text, &role), command(ctx, "go", "build", "-o", o.binary, "./cmd/operator")); err != nil {
		return o, err
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "operator"}}
	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}},
	}
	var token authenticationv1.TokenRequest
	if err := errors.Join(s.Create(ctx, &role), s.Create(ctx, binding), s.Create(ctx, account), s.SubResource("token").Create(ctx, account, &token)); err != nil {
		return o, err
	}
	return o, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"bench": {Server: s.config.Host, CertificateAuthorityData: s.config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"bench": {Token: token.Status.Token}},
		Contexts:       map[string]*clientcmdapi.Context{"bench": {Cluster: "bench", AuthInfo: "bench"}},
		CurrentContext: "bench",
	}, o.kubeconfig)
}

// during runs the operator for as long as work takes.
func (o operator) during(work func() error) (usage, error) {
	process := exec.Command(o.binary, "--kubeconfig", o.kubeconfig, "--runner-image=tranche", "--leader-elect=false",
		"--metrics-bind-address=0", "--health-probe-bind-address=0", "--log-level=warn")
	process.Stderr = os.Stderr
	if err := process.Start(); err != nil {
		return usage{}, err
	}
	err := work()
	peak, known := highWaterMark(process.Process.Pid)
	if err := errors.Join(err, process.Process.Signal(syscall.SIGTERM), process.Wait()); err != nil {
		return usage{}, err
	}
	state := process.ProcessState
	if !known {
		peak = float64(state.SysUsage().(*syscall.Rusage).Maxrss) // In bytes, on macOS.
	}
	return usage{state.UserTime() + state.SystemTime(), peak / 1e6}, nil
}

// highWaterMark is the peak of a process's resident bytes on Linux, where its rusage would count its parent's too.
func highWaterMark(pid int) (bytes float64, known bool) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, value, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err := fmt.Sscan(value, &kibibytes)
	return kibibytes * 1024, err == nil
}
