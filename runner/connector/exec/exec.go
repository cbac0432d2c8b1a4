// Package exec runs a program as a tasklet or as a processor. No shell is involved.
package exec

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/connect/templates"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/record"
)

// grace is how long a program has between SIGTERM and SIGKILL. It is well
// inside a pod's own grace period.
var grace = 5 * time.Second

// NewTasklet returns a tasklet that runs the program once.
func NewTasklet(o options.Exec, env connector.Env) (runner.Tasklet, error) {
	program, err := newProgram(o.Program, env)
	if err != nil {
		return nil, err
	}
	return runner.TaskletFunc(func(ctx context.Context) (bool, error) { return program.run(ctx, o.Timeout.Or(0)) }), nil
}

func (p program) run(ctx context.Context, timeout time.Duration) (bool, error) {
	ctx, cancel := runner.Stoppable(ctx)
	defer cancel()
	bounded := ctx
	if timeout > 0 {
		bounded, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	cmd, err := p.command(bounded)
	if err != nil {
		return false, err
	}
	log := runner.Logger(ctx).With("program", cmd.Args[0])
	stdout, stderr := &output{log: log.With("stream", "stdout")}, &output{log: log.With("stream", "stderr")}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	err = runGroup(cmd)
	stdout.flush()
	stderr.flush()
	switch {
	case err == nil:
		return true, nil
	case ctx.Err() != nil:
		return false, fmt.Errorf("%s was interrupted: %w", cmd.Args[0], context.Cause(ctx))
	case bounded.Err() != nil:
		return false, fmt.Errorf("%s did not end within %s%s", cmd.Args[0], timeout, stderr.ending())
	case cmd.Process == nil:
		return false, notStarted(err)
	}
	return false, fmt.Errorf("%s: %w%s", cmd.Args[0], err, stderr.ending())
}

// program is a command and its environment, as templates.
type program struct {
	arguments []record.TextFunc
	// names are those of the variables in env.
	names []string
	env   []record.TextFunc
}

func newProgram(o options.Program, env connector.Env) (p program, _ error) {
	if len(o.Command) == 0 {
		return p, errors.New("command: name a program")
	}
	c := templates.Compiler{Env: env}
	for i, source := range o.Command {
		p.arguments = append(p.arguments, c.Template(fmt.Sprintf("command[%d]", i), source))
	}
	for _, variable := range o.Env {
		option := fmt.Sprintf("env %q", variable.Name)
		if strings.Contains(string(variable.Name), "=") {
			c.Check(option, errors.New("a name cannot hold an equals sign"))
		}
		p.names, p.env = append(p.names, string(variable.Name)), append(p.env, c.Template(option, variable.Value))
	}
	return p, c.Err
}

// command returns the program, to be ended when ctx is.
func (p program) command(ctx context.Context) (*exec.Cmd, error) {
	arguments, err := templates.Evaluate(ctx, p.arguments, record.Record{})
	if err != nil {
		return nil, err
	}
	values, err := templates.Evaluate(ctx, p.env, record.Record{})
	cmd := exec.CommandContext(ctx, arguments[0], arguments[1:]...)
	cmd.Env = slices.DeleteFunc(os.Environ(), isRunnersOwn)
	for i, value := range values {
		cmd.Env = append(cmd.Env, p.names[i]+"="+value)
	}
	return cmd, err
}

func notStarted(err error) error {
	return fmt.Errorf("%w; the command is a list of a program in the runner's image and its arguments, with no shell", err)
}

// isRunnersOwn is true of the variables that carry a job's connections and secrets.
func isRunnersOwn(variable string) bool {
	return strings.HasPrefix(variable, "TRANCHE_SECRET_") || strings.HasPrefix(variable, "TRANCHE_CONFIG_")
}
