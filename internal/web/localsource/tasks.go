package localsource

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/launch"
	"github.com/tranche-dev/tranche/internal/localstate"
	"github.com/tranche-dev/tranche/internal/web/page"
	"github.com/tranche-dev/tranche/runner"
)

const (
	// keptTasks leaves room for the largest backfill.
	keptTasks = 2000
	// maxAnswerBytes bounds the rejects and the text that are taken from a command.
	maxAnswerBytes = 6 << 20
)

// task is a command that the view has given, or is about to. It stands in for a BatchJobRun.
type task struct {
	name       string
	job        page.Ref
	purpose    v1alpha1.Purpose
	parameters runner.Parameters
	key        string
	created    time.Time
	command    *exec.Cmd
	stop       context.CancelFunc

	// The source's lock guards these.
	process  int
	instance string
	report   v1alpha1.Report
	said     string
}

func (t *task) worksOn(e *localstate.Entry) bool {
	own := func(a localstate.Attempt) bool { return a.Process == t.process && a.Started.After(t.created) }
	return t.purpose.DryRun == nil && (e.ID == t.instance || slices.ContainsFunc(e.Attempts, own))
}

// entry describes a task that has no instance.
func (t *task) entry() page.Entry {
	return page.NewEntry(t.name, t.name, t.created, t.parameters, t.key, &t.report)
}

// launches returns copies of the tasks that are to begin an instance with identifying parameters, unless they have completed.
func (s *Source) launches() (all []*task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tasks {
		if t.parameters.Identify() && t.purpose.DryRun == nil && t.report.BatchStatus != v1alpha1.Completed {
			all = append(all, new(*t))
		}
	}
	return all
}

// task returns a copy of one, or nil.
func (s *Source) task(job page.Ref, name string) *task {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range slices.Backward(s.tasks) {
		if t.job == job && t.name == name {
			return new(*t)
		}
	}
	return nil
}

// command returns tranche run as it was given for an instance, with more flags. It stops at its next commit once ctx ends.
func (s *Source) command(ctx context.Context, like *localstate.Entry, flags ...string) (*exec.Cmd, error) {
	args, err := s.wiring(like)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, s.program, slices.Insert(args, 1, flags...)...)
	cmd.Dir = like.Command.Setting.Dir
	stopGently(cmd)
	return cmd, nil
}

func (s *Source) newTask(like *localstate.Entry, purpose v1alpha1.Purpose, flags []string) (t *task, err error) {
	t = &task{name: like.Job + "-" + rand.String(5), job: refOf(like), purpose: purpose, created: time.Now()}
	var ctx context.Context
	ctx, t.stop = context.WithCancel(s.life)
	t.command, err = s.command(ctx, like, flags...)
	return t, err
}

// start runs tasks one after the other, and returns the name of the first.
func (s *Source) start(tasks ...*task) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tasks = append(s.tasks, tasks...)
	s.tasks = s.tasks[max(0, len(s.tasks)-keptTasks):]
	s.working.Go(func() {
		for _, t := range tasks {
			s.work(t)
		}
	})
	return tasks[0].name
}

func (s *Source) work(t *task) {
	defer t.stop()
	var result bytes.Buffer
	said := &head{}
	t.command.Stdout, t.command.Stderr = &result, said
	err := t.command.Start()
	if err == nil {
		s.mu.Lock()
		t.process, t.report.BatchStatus = t.command.Process.Pid, v1alpha1.Started
		s.mu.Unlock()
		err = t.command.Wait()
	}
	var run v1alpha1.BatchJobRun
	if json.Unmarshal(result.Bytes(), &run) != nil {
		run.Status.BatchStatus = v1alpha1.Failed
		run.Status.Failure = &v1alpha1.Failure{Reason: string(runner.ReasonError), Message: cmp.Or(strings.TrimSpace(said.text.String()), fmt.Sprint(err))}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	t.instance, t.report, t.said = run.Status.Instance, run.Status.Report, said.text.String()
}

// head keeps the beginning of what is written to it.
type head struct {
	text bytes.Buffer
	cut  bool
}

func (h *head) Write(text []byte) (int, error) {
	room := min(len(text), maxAnswerBytes-h.text.Len())
	h.text.Write(text[:room])
	h.cut = h.cut || room < len(text)
	return len(text), nil
}

// Launch implements [web.Source].
func (s *Source) Launch(_ context.Context, job page.Ref, runs []launch.Planned) (string, error) {
	all, err := s.instances(job)
	if err != nil {
		return "", err
	}
	var tasks []*task
	for _, planned := range runs {
		spec := planned.Run.Spec
		flags := []string{"--instance-key=" + spec.InstanceKey}
		// A BatchJobRun in the files must not change the instance that the form has shown.
		for _, p := range planned.Parameters {
			if _, given := spec.Parameters[p.Name]; given || !p.NonIdentifying {
				flags = append(flags, "--parameter="+p.Name+"="+p.Value)
			}
		}
		// Otherwise the command would take up another day's unfinished instance, and not the one that the form has shown.
		if at := spec.ScheduledTime; at != nil {
			flags = append(flags, "--scheduled-time="+at.Format(time.RFC3339))
		} else if planned.Parameters.Identify() {
			flags = append(flags, "--scheduled-time="+time.Now().Format(time.RFC3339))
		}
		if spec.DryRun != nil {
			flags = append(flags, "--dry-run", fmt.Sprint("--limit=", spec.DryRun.Limit))
		}
		t, err := s.newTask(all[len(all)-1], spec.Purpose, flags)
		if err != nil {
			return "", err
		}
		t.parameters, t.key, tasks = planned.Parameters, spec.InstanceKey, append(tasks, t)
	}
	return s.start(tasks...), nil
}

// Act implements [web.Source].
func (s *Source) Act(_ context.Context, job page.Ref, id string, action page.Action) (string, error) {
	f, err := s.find(job, id)
	switch {
	case err != nil:
		return "", err
	case f.instance == nil && action.Verb == page.Stop:
		f.task.stop()
		return id, nil
	case f.instance == nil:
		return "", fmt.Errorf("run %s has not begun an instance", id)
	}
	flags := []string{"--instance=" + f.instance.ID, "--confirm=" + action.Confirm}
	var purpose v1alpha1.Purpose
	var input io.Reader
	switch action.Verb {
	case page.Stop:
		return "", f.instance.AskToStop()
	case page.Restart:
		flags = append(flags, "--restart-from="+action.From)
	case page.Abandon:
		flags = append(flags, "--abandon")
	case page.Undo:
		flags, purpose.Undo = append(flags, "--undo"), true
	case page.Replay:
		mended, err := page.Copy(action.Mends)
		if err != nil {
			return "", err
		}
		flags, purpose.Replay, input = append(flags, "--replay=-"), &v1alpha1.Replay{}, strings.NewReader(mended)
	}
	t, err := s.newTask(f.instance, purpose, flags)
	if err != nil {
		return "", err
	}
	t.command.Stdin = input
	return s.start(t), nil
}

// Rejects implements [web.Source].
func (s *Source) Rejects(ctx context.Context, job page.Ref, id string) (*page.Rejects, error) {
	f, err := s.find(job, id)
	if err != nil {
		return nil, err
	} else if f.instance == nil {
		return nil, fmt.Errorf("run %s has not begun an instance", id)
	}
	// The command locks the instance, so a second one would be refused.
	s.reading.Lock()
	defer s.reading.Unlock()
	cmd, err := s.command(ctx, f.instance, "--instance="+f.instance.ID, "--rejects")
	if err != nil {
		return nil, err
	}
	lines, said := &head{}, &head{}
	cmd.Stdout, cmd.Stderr = lines, said
	if err := cmd.Run(); err != nil {
		return nil, errors.New(cmp.Or(strings.TrimSpace(said.text.String()), err.Error()))
	}
	text, note := lines.text.Bytes(), ""
	if lines.cut {
		text, note = text[:bytes.LastIndexByte(text, '\n')+1], "The others show once these are mended."
	}
	return page.NewRejects(text, note)
}
