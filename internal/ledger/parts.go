package ledger

import "encoding/json"

// PartRecord is the state of a part that has begun, until its step has counted it as completed.
type PartRecord struct {
	Completed bool     `json:"completed,omitempty"`
	Counts    Counts   `json:"counts"`
	Progress  Progress `json:"progress,omitzero"`
	Visible   bool     `json:"visible,omitempty"`
	Sequence  int64    `json:"sequence,omitempty"`
	// Checkpoint is set if the step has no store.
	Checkpoint json.RawMessage            `json:"checkpoint,omitempty"`
	Totals     map[string]json.RawMessage `json:"totals,omitempty"`
}

// PartTally says, for people, how many parts a step has and how many it has counted as completed.
type PartTally struct {
	All       int `json:"all"`
	Completed int `json:"completed"`
}

// PodWork is what a step has other pods do: its parts, or a container. It
// stands in the step's record until the step completes.
type PodWork struct {
	// ID is the same for all starts of a visit, and Start tells them apart.
	ID    string `json:"id"`
	Start int    `json:"start"`
	// Job is the step's, which may be a child of the run's.
	Job        string                     `json:"job"`
	Instance   string                     `json:"instance"`
	Step       string                     `json:"step"`
	Visit      int                        `json:"visit"`
	Parameters Parameters                 `json:"parameters,omitempty"`
	Context    map[string]json.RawMessage `json:"context,omitempty"`
	State      map[string]string          `json:"state,omitempty"`

	Plan        json.RawMessage `json:"plan,omitempty"`
	Parts       int             `json:"parts,omitempty"`
	Parallelism int             `json:"parallelism,omitempty"`

	Invocation *Invocation `json:"invocation,omitempty"`
}

// Invocation is what a container is started with.
type Invocation struct {
	Command []string `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	// Env holds NAME=value.
	Env []string `json:"env,omitempty"`
}

// EachPodWork calls each with the pod work of an instance and its child jobs, and whether a step is waiting for it.
func (i *Instance) EachPodWork(each func(work *PodWork, awaited bool)) {
	for s := range i.Steps {
		record := &i.Steps[s]
		if record.PodWork != nil {
			each(record.PodWork, record.Status.Running() && record.PodWork.Start == record.Starts)
		}
		if record.Child != nil {
			record.Child.EachPodWork(func(work *PodWork, awaited bool) { each(work, awaited && record.Status.Running()) })
		}
	}
}
