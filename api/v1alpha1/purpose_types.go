package v1alpha1

import "github.com/tranche-dev/tranche/api/v1alpha1/options"

// Purpose says what a run does in place of running its job. It has at most one field.
type Purpose struct {
	// DryRun rehearses the job and changes nothing. The pod's log has its findings.
	DryRun *DryRun `json:"dryRun,omitempty"`
	// Rejects prints the instance's remaining rejects to the pod's log.
	Rejects bool `json:"rejects,omitempty"`
	// Replay sends a mended copy of the instance's rejects through their steps.
	Replay *Replay `json:"replay,omitempty"`
	// Undo deletes the rows that have the instance's loadId, after which it can run again. A run of one name does that once.
	Undo bool `json:"undo,omitempty"`
}

// Corrects reports whether the run works on what an instance has done.
func (p *Purpose) Corrects() bool { return p.Rejects || p.Replay != nil || p.Undo }

// Runs reports whether the run runs its job for real.
func (p *Purpose) Runs() bool { return !p.Corrects() && p.DryRun == nil }

// OnlyReads reports whether the run changes nothing.
func (p *Purpose) OnlyReads() bool { return p.Rejects || p.DryRun != nil }

// DryRun is a rehearsal.
type DryRun struct {
	// Limit is the most records that each step reads. Default all.
	// +kubebuilder:validation:Minimum=1
	Limit int64 `json:"limit,omitempty"`
}

// MaxReplayBytes bounds the records that a run holds itself.
const MaxReplayBytes = 200 << 10

// Replay is a mended copy of rejects.
// +kubebuilder:validation:ExactlyOneOf=records;path
// +kubebuilder:validation:XValidation:rule="has(self.path) || !has(self.connection)",message="connection does nothing without path"
type Replay struct {
	// Records is the copy itself, as JSON Lines.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=204800
	Records string `json:"records,omitempty"`
	// Path is a file that holds the copy, for one that is larger or that not every reader of runs may see.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Path string `json:"path,omitempty"`
	// Connection names one of the job's places for files. By default the path is on a volume.
	Connection options.Name `json:"connection,omitempty"`
}

// Rejects says what has become of skipped records.
type Rejects struct {
	// Mended counts those that a replay has written or filtered.
	Mended int64 `json:"mended"`
	// Remaining counts the others.
	Remaining int64 `json:"remaining"`
}
