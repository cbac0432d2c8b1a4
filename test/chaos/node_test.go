//go:build chaos

package chaos_test

import (
	"bufio"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
)

// process is a runner, with its own ways to the API server and the database.
type process struct {
	*trial
	cmd *exec.Cmd
	pod *corev1.Pod
	// number counts the trial's pods, from 0 for the first that the fault may strike.
	number   int
	api      *proxy
	database *proxy
	ended    chan struct{}

	mu   sync.Mutex
	seen map[string]int
	// begun says that the process has sent the text that its trial waits for.
	begun atomic.Bool
}

// serve starts a pod for each Job that has had none.
func (t *trial) serve() {
	var jobs batchv1.JobList
	require.NoError(t, operator.Server.List(t.Context(), &jobs, client.InNamespace(t.Namespace)))
	for _, job := range jobs.Items {
		if t.served[job.UID] || t.onlyRun != "" && job.OwnerReferences[0].UID != t.onlyRun {
			continue
		}
		t.served[job.UID] = true
		template := job.Spec.Template
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: t.Namespace, GenerateName: job.Name + "-", Labels: template.Labels}, Spec: template.Spec}
		require.NoError(t, operator.Server.Create(t.Context(), pod))
		t.setStatus(pod, corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
		number := len(t.served) - 1 - t.unharmed
		copies := []*process{t.start(pod, number)}
		if t.fault.twins && number == 0 {
			copies = append(copies, t.start(pod, number))
			t.strikes.Add(1)
		}
		t.working.Go(func() {
			for _, p := range copies {
				<-p.ended
			}
			exit := &corev1.ContainerStateTerminated{ExitCode: int32(copies[0].cmd.ProcessState.ExitCode())}
			t.setStatus(pod, corev1.PodFailed, corev1.ContainerState{Terminated: exit})
		})
	}
}

func (t *trial) setStatus(pod *corev1.Pod, phase corev1.PodPhase, state corev1.ContainerState) {
	changed := pod.DeepCopy()
	changed.Status = corev1.PodStatus{Phase: phase, ContainerStatuses: []corev1.ContainerStatus{{Name: "runner", State: state}}}
	if err := operator.Server.Status().Patch(t.Context(), changed, client.MergeFrom(pod)); t.Context().Err() == nil {
		assert.NoError(t, client.IgnoreNotFound(err))
	}
}

func (t *trial) start(pod *corev1.Pod, number int) *process {
	server, err := url.Parse(operator.Server.Config.Host)
	require.NoError(t, err)
	p := &process{trial: t, pod: pod, number: number, ended: make(chan struct{}), seen: map[string]int{}}
	p.api = newProxy(t.T, server.Host, func([]byte) verdict { return pass })
	address := p.reachTarget()

	kubeconfig := operator.Kubeconfig(t.T, "https://"+p.api.address, t.Namespace, pod.Spec.ServiceAccountName)

	secret := v1alpha1.ValueSource{SecretKeyRef: &v1alpha1.KeyRef{Name: "db", Key: "uri"}}
	p.cmd = exec.CommandContext(t.Context(), t.lab.runner, append(pod.Spec.Containers[0].Args, "--kubeconfig", kubeconfig)...)
	p.cmd.Env = []string{secret.EnvName() + "=" + address}
	p.follow()
	return p
}

// reachTarget returns a URL by which all that the process sends to its target is heard.
func (p *process) reachTarget() string {
	if p.target.topic != "" {
		p.database = newBrokerProxy(p.T, p.hearRequest)
		return "kafka://" + p.database.address
	}
	p.database = newProxy(p.T, p.lab.postgres, p.hearQuery)
	return p.url(p.database.address)
}

// follow starts the process, and meets each boundary that it announces.
func (p *process) follow() {
	t := p.trial
	said, saying, err := os.Pipe()
	require.NoError(t, err)
	hearing, heard, err := os.Pipe()
	require.NoError(t, err)
	p.cmd.Stderr, p.cmd.ExtraFiles = &t.log, []*os.File{saying, hearing}
	require.NoError(t, p.cmd.Start())
	saying.Close()
	hearing.Close()

	t.working.Go(func() {
		defer said.Close()
		defer heard.Close()
		for lines := bufio.NewScanner(said); lines.Scan(); {
			p.meet(lines.Text())
			_, _ = heard.WriteString(".") // It may be dead by now.
		}
	})
	t.working.Go(func() {
		_ = p.cmd.Wait() // Its state says how it ended.
		close(p.ended)
	})
}

// meet counts an event of the process, and lets the trial's fault act on it.
func (p *process) meet(event string) verdict {
	if p.number > 0 && event == "before-commit" {
		p.succeeded()
	}
	if p.overlooks(event) {
		return pass
	}
	p.mu.Lock()
	if p.after == "" || p.begun.Load() {
		p.seen[event]++
	}
	nth := p.seen[event]
	p.mu.Unlock()
	if p.number < 0 || p.fault.strike == nil || event != p.event || nth != p.nth || p.armed.Add(-1) < 0 {
		return pass
	}
	p.strikes.Add(1)
	fmt.Fprintf(&p.log, "*** %s strikes pod %d at %s %d\n", p.fault.name, p.number, event, nth)
	p.checkWhole()
	return p.fault.strike(p)
}

func (p *process) signal(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal) // It may have ended.
}

// forget deletes the pod and leaves the process alone, as when its node is out of reach.
func (p *process) forget() {
	assert.NoError(p, client.IgnoreNotFound(operator.Server.Delete(p.Context(), p.pod, client.GracePeriodSeconds(0))))
}
