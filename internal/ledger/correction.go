package ledger

import (
	"time"

	"github.com/tranche-dev/tranche/internal/failure"
)

// ExitUndone is the exit code of an instance whose work was taken back. It is STOPPED, and runs again from its first step.
const ExitUndone = "UNDONE"

// Correction is an execution that works on what the instance has done, as a replay or an undo does.
// It has a result of its own, since a replay that fails leaves a completed instance completed.
type Correction struct {
	Token   string           `json:"token,omitempty"`
	Status  BatchStatus      `json:"status"`
	Exit    ExitStatus       `json:"exit"`
	Failure *failure.Failure `json:"failure,omitempty"`
	Started time.Time        `json:"started,omitzero"`
	Ended   time.Time        `json:"ended,omitzero"`
}

// Latest returns the instance with the token and result of its latest execution, which may be a correction.
func (i *Instance) Latest() Instance {
	latest := *i
	if c := i.Correction; c != nil {
		latest.Token, latest.Status, latest.Exit, latest.Failure = c.Token, c.Status, c.Exit, c.Failure
		latest.Started, latest.Ended = c.Started, c.Ended
	}
	return latest
}

// Erasure is the decision to hide the visits of some steps and delete their marked rows. It is stored together with the dropping of their
// records, and whichever execution comes next carries it out before any step works.
type Erasure struct {
	// Visits are the last ones of the steps that were dropped.
	Visits map[string]int `json:"visits"`
	// Marks name the tables, in the order in which their rows go.
	Marks []string `json:"marks,omitempty"`
	// Undoes is set if the whole instance is taken back, with the state that it left for later ones.
	Undoes bool `json:"undoes,omitempty"`
}
