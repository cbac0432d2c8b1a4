// Package exec runs a program as a tasklet. No shell is involved.
package exec

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// grace is how long a program has between SIGTERM and SIGKILL. It is well
// inside a pod's own grace period.
var grace = 5 * time.Second

type tasklet struct {
	command []record.TextFunc
	// env yields NAME=value.
	env     []record.TextFunc
	timeout time.Duration
}

// NewTasklet returns a tasklet that runs the program once.
func NewTasklet(o options.Exec, env connector.Env) (runner.Tasklet, error) {
	if len(o.Command) == 0 {
		return nil, errors.New("command: name a program")
	}
	t := &tasklet{timeout: o.Timeout.Or(0)}
	for i, source := range o.Command {
		argument, err := env.Template(source, nil)
		if err != nil {
			return nil, fmt.Errorf("command[%d]: %w", i, err)
		}
		t.command = append(t.command, argument)
	}
	for _, variable := range o.Env {
		if strings.Contains(string(variable.Name), "=") {
			return nil, fmt.Errorf("env %q: a name cannot hold an equals sign", variable.Name)
		}
		value, err := env.Template(variable.Value, nil)
		if err != nil {
			return nil, fmt.Errorf("env %q: %w", variable.Name, err)
		}
		t.env = append(t.env, func(ctx context.Context, none record.Record) (string, error) {
			text, err := value(ctx, none)
			return string(variable.Name) + "=" + text, err
		})
	}
	return t, nil
}

// Run implements [runner.Tasklet].
func (t *tasklet) Run(ctx context.Context) (bool, error) {
	command, err := render(ctx, t.command)
	if err != nil {
		return false, fmt.Errorf("command: %w", err)
	}
	added, err := render(ctx, t.env)
	if err != nil {
		return false, fmt.Errorf("env: %w", err)
	}
	ctx, cancel := runner.Stoppable(ctx)
	defer cancel()
	bounded := ctx
	if t.timeout > 0 {
		bounded, cancel = context.WithTimeout(ctx, t.timeout)
		defer cancel()
	}
	log := runner.Logger(ctx).With("program", command[0])
	stdout, stderr := &output{log: log.With("stream", "stdout")}, &output{log: log.With("stream", "stderr")}
	cmd := exec.CommandContext(bounded, command[0], command[1:]...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), isRunnersOwn), added...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	err = runGroup(cmd)
	stdout.flush()
	stderr.flush()
	switch {
	case err == nil:
		return true, nil
	case ctx.Err() != nil:
		return false, fmt.Errorf("%s was interrupted: %w", command[0], context.Cause(ctx))
	case bounded.Err() != nil:
		return false, fmt.Errorf("%s did not end within %s%s", command[0], t.timeout, stderr.ending())
	case cmd.Process == nil:
		return false, fmt.Errorf("%w; the command is a list of a program in the runner's image and its arguments, with no shell", err)
	}
	return false, fmt.Errorf("%s: %w%s", command[0], err, stderr.ending())
}

// runGroup runs cmd in a process group, of which nothing outlives the call.
func runGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = groupAttributes()
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = grace
	// Linux ties the signal of a parent's death to the thread that forked.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return err
	}
	err := cmd.Wait()
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // It fails if none is left.
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil // The program succeeded, but left a child holding its output.
	}
	return err
}

// isRunnersOwn is true of the variables that carry a job's connections and secrets.
func isRunnersOwn(variable string) bool {
	return strings.HasPrefix(variable, "TRANCHE_SECRET_") || strings.HasPrefix(variable, "TRANCHE_CONFIG_")
}

func render(ctx context.Context, templates []record.TextFunc) (_ []string, err error) {
	texts := make([]string, len(templates))
	for i, template := range templates {
		if texts[i], err = template(ctx, record.Record{}); err != nil {
			return nil, err
		}
	}
	return texts, nil
}
