// Package pod holds the commands that the operator starts in runner pods.
package pod

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/ptr"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/command/base"
	"github.com/tranche-dev/tranche/internal/compile"
	"github.com/tranche-dev/tranche/internal/definition"
	"github.com/tranche-dev/tranche/internal/instance"
	"github.com/tranche-dev/tranche/internal/kubeledger"
	"github.com/tranche-dev/tranche/internal/tracing"
	"github.com/tranche-dev/tranche/runner"
)

// terminationLog is where the kubelet takes a container's termination message from.
const terminationLog = "/dev/termination-log"

// podRun is one attempt at a BatchLedger's latest execution.
type podRun struct {
	app        *base.App
	ticket     kubeledger.Ticket
	grace      time.Duration
	kubeconfig string
	// terminate is closed on SIGTERM.
	terminate <-chan struct{}
	launch    runner.Launch
	part      partFlags
	// preview is set in a dry run.
	preview *compile.Preview
}

// Command returns tranche pod.
func Command(a *base.App) *cobra.Command {
	p := &podRun{app: a}
	cmd := &cobra.Command{
		Use:    "pod",
		Short:  "Run what a BatchLedger asks for; the operator starts this in runner pods",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := p.apiServer()
			if err != nil {
				return err
			}
			signaled, release := signal.NotifyContext(context.WithoutCancel(cmd.Context()), syscall.SIGTERM, os.Interrupt)
			defer release()
			p.terminate = signaled.Done()
			status, err := p.run(cmd.Context(), config)
			if err != nil {
				p.reportCause(err)
			}
			if err != nil || status == runner.Failed {
				return base.ExitFailed
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&p.ticket.Namespace, "namespace", "", "the BatchLedger's namespace")
	flags.StringVar(&p.ticket.Name, "ledger", "", "its name")
	flags.StringVar((*string)(&p.ticket.UID), "uid", "", "its UID")
	flags.Int64Var(&p.ticket.Attempt, "attempt", 0, "its spec.attempt")
	flags.DurationVar(&p.grace, "grace", 30*time.Second, "the time between SIGTERM and SIGKILL")
	flags.StringVar(&p.kubeconfig, "kubeconfig", "", "how to reach the API server from outside a pod")
	flags.StringVar(&p.part.work, "errand", "", "the ID of the pod work, if the pod runs one of its parts")
	flags.StringVar(&p.part.token, "token", "", "the start of its step")
	flags.IntSliceVar(&p.part.parts, "parts", nil, "the part of each completion index")
	return cmd
}

func (p *podRun) apiServer() (*rest.Config, error) {
	if p.kubeconfig == "" {
		return rest.InClusterConfig()
	}
	return clientcmd.BuildConfigFromFlags("", p.kubeconfig)
}

// run returns the ending that it recorded in the ledger, or why it recorded none.
func (p *podRun) run(ctx context.Context, config *rest.Config) (runner.BatchStatus, error) {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	helpers.Go(func() { p.cancelBeforeKill(ctx, cancel) })

	if p.part.work != "" {
		return p.runPart(ctx, config, func(ledger *kubeledger.Ledger) { helpers.Go(func() { cancel(ledger.Watch(ctx, func() {})) }) })
	}
	ledger, err := kubeledger.Open(ctx, config, p.ticket, p.app.Logger(nil))
	if err != nil {
		return "", err
	}
	stop := make(chan struct{})
	askToStop := sync.OnceFunc(func() { close(stop) })
	if ledger.Spec().Execution.Stop { // The watch would see it too, but perhaps not before the job begins.
		askToStop()
	}
	helpers.Go(func() { cancel(ledger.Watch(ctx, askToStop)) })
	p.launch = launchOf(p.ticket.Namespace, ledger.Spec())
	p.launch.Ledger, p.launch.Stop, p.launch.Interrupt, p.launch.Cluster = ledger, stop, p.terminate, ledger

	result, err := p.execute(ctx, ledger.Spec(), ledger.Owner())
	if refusal, ok := errors.AsType[*runner.Failure](err); ok {
		p.app.Logger(p.launch.Redact).ErrorContext(ctx, "job refused", "reason", refusal.Reason, "error", refusal.Message)
		return runner.Failed, ledger.Refuse(ctx, refusal)
	}
	return result.Status, err
}

// cancelBeforeKill gives a chunk two thirds of the grace period to commit, and the rest to roll back.
func (p *podRun) cancelBeforeKill(ctx context.Context, cancel context.CancelCauseFunc) {
	select {
	case <-p.terminate:
	case <-ctx.Done():
	}
	select {
	case <-time.After(p.grace * 2 / 3):
		cancel(runner.ErrInterrupted)
	case <-ctx.Done():
	}
}

func launchOf(namespace string, spec v1alpha1.BatchLedgerSpec) runner.Launch {
	execution := spec.Execution
	launch := runner.Launch{
		Namespace: namespace, Name: spec.Origin.Name, Instance: spec.Instance, InsteadOf: execution.InsteadOf,
		Token: execution.Token, RestartFrom: execution.RestartFrom, Confirm: execution.Confirm, Standing: true,
		Parameters: instance.Parameters(&execution), SaveEvery: kubeledger.SaveEvery,
	}
	if execution.State != nil {
		launch.Carried = runner.Carried(*execution.State)
	}
	switch {
	case execution.Fail != nil && execution.Fail.Reason == v1alpha1.ReasonAbandoned:
		launch.Abandon = true
	case execution.Fail != nil:
		launch.Fail = &runner.Failure{Reason: runner.Reason(execution.Fail.Reason), Message: execution.Fail.Message}
	case execution.Deadline != nil && time.Now().After(execution.Deadline.Time):
		launch.Fail = &runner.Failure{Reason: runner.ReasonDeadlineExceeded, Message: "activeDeadlineSeconds had passed when the pod started"}
	}
	return launch
}

func (p *podRun) execute(ctx context.Context, spec v1alpha1.BatchLedgerSpec, job types.UID) (runner.Instance, error) {
	program, err := p.compile(spec)
	if err != nil {
		return runner.Instance{}, &runner.Failure{Reason: runner.ReasonInvalidJob, Message: err.Error()}
	}
	defer program.Close()
	if program.Concurrent {
		p.launch.Peers = string(job)
	}
	// The runner keeps the deadline itself, so that it holds while the operator is down.
	if deadline := spec.Execution.Deadline; deadline != nil && p.launch.Fail == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Time)
		defer cancel()
	}
	defer p.trace(ctx)()
	return p.serve(ctx, program, spec)
}

func (p *podRun) trace(ctx context.Context) (finish func()) {
	takeTracingDefaults()
	return tracing.Start(ctx, &p.launch, p.app.Version)
}

func (p *podRun) compile(spec v1alpha1.BatchLedgerSpec) (*compile.Program, error) {
	frozen, err := decodeDefinition(spec.Execution.Definition.Raw, p.app.Version)
	if err != nil {
		return nil, err
	}
	if dry := spec.Execution.DryRun; dry != nil {
		p.preview = &compile.Preview{Limit: dry.Limit}
	}
	program, err := compile.Compile(frozen, compile.Environment{
		DryRun:     p.preview,
		Components: p.app.Components,
		Run: definition.Run{
			Name: spec.Origin.Name, Namespace: p.ticket.Namespace, Time: spec.Origin.Time.UTC(), Scheduled: spec.Origin.Scheduled,
		},
		InstanceKey: ptr.Deref(spec.Execution.InstanceKey, ""),
		Parameters:  p.launch.Parameters,
		Value:       takeSources(frozen.Sources()),
		Variables:   takeVariables(frozen.EnvSources()),
		Volumes:     podVolumes(frozen.Pod()),
	})
	if err == nil {
		p.launch.Redact, p.launch.Logger = program.Redact, p.app.Logger(program.Redact)
	}
	return program, err
}

// decodeDefinition refuses fields that it does not know: a runner image that is
// older than the operator would otherwise do something other than what was asked.
func decodeDefinition(stored []byte, version string) (frozen definition.Definition, err error) {
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&frozen); err != nil {
		return frozen, fmt.Errorf(
			"this runner (%s) cannot read the job (%w); rebuild spec.pod.image with the operator's version of Tranche", version, err)
	}
	return frozen, nil
}

// reportCause tells the log, and through the pod's status the run, why no ending was recorded.
func (p *podRun) reportCause(err error) {
	text := err.Error()
	if p.launch.Redact != nil {
		text = p.launch.Redact(text)
	}
	log := p.app.Logger(nil)
	log.Error("leaving without a result", "cause", text)
	file, err := os.OpenFile(terminationLog, os.O_WRONLY|os.O_TRUNC, 0) // Only a kubelet creates it.
	if err == nil {
		_, err = file.WriteString(text)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		log.Warn("the cause will not show in the run's status", "error", err)
	}
}

// partsPerSave keeps a step's writes to the API server level, however many of its parts work at once.
const partsPerSave = 16

// partFlags tell a pod of an Indexed Job which part is its own.
type partFlags struct {
	work, token string
	parts       []int
}

// runPart returns no status: a part that records its failure is not one for the Job to retry.
func (p *podRun) runPart(ctx context.Context, config *rest.Config, watch func(*kubeledger.Ledger)) (runner.BatchStatus, error) {
	slot, err := strconv.Atoi(os.Getenv("JOB_COMPLETION_INDEX"))
	if err != nil || slot < 0 || slot >= len(p.part.parts) {
		return "", fmt.Errorf("JOB_COMPLETION_INDEX does not name one of the %d parts", len(p.part.parts))
	}
	index := p.part.parts[slot]
	assignment, err := kubeledger.OpenPart(ctx, config, p.ticket, p.part.token, p.part.work, index, p.app.Logger(nil))
	if err != nil {
		return "", err
	}
	watch(assignment.Ledger)
	work := assignment.PodWork
	p.launch = launchOf(p.ticket.Namespace, assignment.Spec)
	p.launch.Token, p.launch.RestartFrom, p.launch.InsteadOf, p.launch.Fail = p.part.token, "", "", nil
	p.launch.Ledger, p.launch.Interrupt = assignment.Ledger, p.terminate
	p.launch.SaveEvery *= time.Duration(max(1, min(work.Parallelism, work.Parts)/partsPerSave))

	program, err := p.compile(assignment.Spec)
	if err != nil {
		return "", err
	}
	defer program.Close()
	defer p.trace(ctx)()
	job, err := program.Child(work.Job, work.Parameters)
	if err == nil {
		_, err = job.RunPart(ctx, p.launch, assignment.Run, work, index, assignment.Skipped)
	}
	return "", err
}
