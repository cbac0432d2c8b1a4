package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/graph"
)

// ChildJob is an action that runs another job in this process, as an instance
// of its own that belongs to the step and starts afresh with it. The step takes the child's
// status and counts, and its exit code is combined in.
type ChildJob struct {
	// Parameters is called once; a restart resumes the child with the same ones.
	// Default: the parent's.
	Parameters func(ctx context.Context) (Parameters, error)
	// Job returns the job to run.
	Job func(Parameters) (*Job, error)
}

// SubJob returns an action that runs a job with its parent's parameters.
func SubJob(job *Job) Action {
	if job == nil {
		return ChildJob{}
	}
	return ChildJob{Job: func(Parameters) (*Job, error) { return job, nil }}
}

func (ChildJob) isAction()                      {}
func (ChildJob) outputs() map[string]Rewindable { return nil }

// traits have no guarantee, which is unknown until the child's steps have started.
func (ChildJob) traits() graph.Traits {
	return graph.Traits{Kind: graph.ChildJob, Adds: true, Delegates: true}
}

func (c ChildJob) check() error {
	if c.Job == nil {
		return errors.New("the child job is nil")
	}
	return nil
}

// childError carries a failed child's exit code to its step.
type childError struct {
	job     string
	exit    ExitStatus
	failure *Failure
}

func (e *childError) Unwrap() error { return e.failure }

func (e *childError) Error() string {
	if e.failure.Step == "" {
		return fmt.Sprintf("job %q: %v", e.job, e.failure)
	}
	return fmt.Sprintf("job %q, step %q: %v", e.job, e.failure.Step, e.failure)
}

func (c ChildJob) work(ctx context.Context, s *stepRun) error {
	job, launch, err := c.prepare(ctx, s)
	if err != nil {
		return err
	}
	s.rollbacks = 0 // The child counts its own.
	record := s.e.Journal.Step(s.Name)
	child := cmp.Or(record.Child, &Instance{})
	if child.Status != Completed {
		if record.Visit > 1 && !child.Flow.Reconciled && len(job.Steps) > 0 {
			launch.RestartFrom, launch.afresh = job.Steps[0].Name, true
		}
		result, err := job.Run(ctx, launch)
		if err != nil {
			s.exposed = true
			return err
		}
		child = &result
	}
	s.exposed = child.Visible()
	s.e.Journal.Update(func(i *Instance) { i.Step(s.Name).Counts = child.Counts() })
	s.setInfo(func(info *StepInfo) { info.Counts = child.Counts() })
	switch child.Status {
	case Stopped:
		return attempt.ErrStopped
	case Failed:
		return &childError{job.Name, child.Exit, child.Failure}
	}
	if err := s.assert(ctx); err != nil {
		return err
	}
	next := s.withContexts(s.checkpoint.Data)
	next.Counts = child.Counts()
	if child.Exit.Code != ExitNoop {
		next.Exit = child.Exit
	}
	return s.checkpoint.Seal(ctx, next, nil)
}

// prepare returns the child job and its launch.
func (c ChildJob) prepare(ctx context.Context, s *stepRun) (*Job, Launch, error) {
	parameters, err := c.parameters(ctx, s)
	if err != nil {
		return nil, Launch{}, err
	}
	job, err := c.Job(parameters)
	if err != nil {
		return nil, Launch{}, err
	}
	// All visits share the child's instance, so that a fresh ledger finds the latest one's rows.
	parent, everyVisit := s.e.launch, s.checkpoint.Key
	everyVisit.Visit = 0
	return job, Launch{
		Namespace: parent.Namespace, Name: parent.Name, Parameters: parameters,
		Instance: InstanceID(job.Name, nil, everyVisit.Hash(), ""), Confirm: parent.Confirm, parent: s,
		Ledger: childLedger{s}, Token: fmt.Sprint(s.e.Journal.Step(s.Name).Starts),
		Stop: parent.Stop, Interrupt: parent.Interrupt, Fail: parent.Fail,
		SaveEvery: parent.SaveEvery, CheckpointEvery: parent.CheckpointEvery,
		Logger: parent.Logger, Redact: parent.Redact, AtBoundary: parent.AtBoundary, Cluster: parent.Cluster, Trace: parent.Trace,
	}, nil
}

func (c ChildJob) parameters(ctx context.Context, s *stepRun) (parameters Parameters, err error) {
	const name = "parameters"
	if saved := s.checkpoint.Data.States[name]; saved != nil {
		err = json.Unmarshal(saved, &parameters)
		return parameters, err
	}
	parameters = s.e.launch.Parameters
	if c.Parameters != nil {
		parameters, err = c.Parameters(ctx)
		if err != nil {
			return nil, err
		}
	}
	state, err := json.Marshal(parameters)
	if err != nil {
		return nil, err
	}
	return parameters, s.checkpoint.Save(ctx, s.withContexts(s.checkpoint.Data.WithStates(map[string]State{name: state})))
}

// childLedger keeps a child's instance in its step's record.
type childLedger struct{ s *stepRun }

func (l childLedger) Claim(context.Context) (Instance, error) {
	return cmp.Or(l.s.e.Journal.Step(l.s.Name).Child, &Instance{}).Clone(), nil
}

func (l childLedger) Save(ctx context.Context, child Instance) error {
	return l.s.e.Journal.Commit(ctx, func(i *Instance) {
		record := i.Step(l.s.Name)
		record.Child, record.Counts, record.Guarantee = &child, child.Counts(), ExactlyOnce
		if slices.ContainsFunc(child.Steps, func(r StepRecord) bool { return r.Guarantee == AtLeastOnce }) {
			record.Guarantee = AtLeastOnce
		}
		if len(child.Steps) > 0 {
			record.Progress = child.Steps[len(child.Steps)-1].Progress
		}
	})
}
