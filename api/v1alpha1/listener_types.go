package v1alpha1

import "github.com/tranche-dev/tranche/api/v1alpha1/options"

// Event is a moment at which listeners act.
// +kubebuilder:validation:Enum=beforeJob;afterJob;beforeStep;afterStep;beforeChunk;afterChunk;onChunkError;beforeRead;afterRead;onReadError;beforeProcess;afterProcess;onProcessError;beforeWrite;afterWrite;onWriteError;onSkipInRead;onSkipInProcess;onSkipInWrite;onRetry
type Event string

// The events.
const (
	BeforeJob       Event = "beforeJob"
	AfterJob        Event = "afterJob"
	BeforeStep      Event = "beforeStep"
	AfterStep       Event = "afterStep"
	BeforeChunk     Event = "beforeChunk"
	AfterChunk      Event = "afterChunk"
	OnChunkError    Event = "onChunkError"
	BeforeRead      Event = "beforeRead"
	AfterRead       Event = "afterRead"
	OnReadError     Event = "onReadError"
	BeforeProcess   Event = "beforeProcess"
	AfterProcess    Event = "afterProcess"
	OnProcessError  Event = "onProcessError"
	BeforeWrite     Event = "beforeWrite"
	AfterWrite      Event = "afterWrite"
	OnWriteError    Event = "onWriteError"
	OnSkipInRead    Event = "onSkipInRead"
	OnSkipInProcess Event = "onSkipInProcess"
	OnSkipInWrite   Event = "onSkipInWrite"
	OnRetry         Event = "onRetry"
)

// Listener acts on events. Its side effects happen at least once.
// +kubebuilder:validation:ExactlyOneOf=log;setExitCode;sql;http;mail;custom
// +kubebuilder:validation:XValidation:rule="has(self.events) || has(self.custom)",message="a listener needs events"
type Listener struct {
	// Events are the moments to act at. A custom listener defaults to all that it handles.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=20
	// +listType=set
	Events []Event `json:"events,omitempty"`
	// When is a further condition.
	When options.Expression `json:"when,omitempty"`
	// Log writes a line to the runner's log.
	Log *options.Log `json:"log,omitempty"`
	// SetExitCode gives the step (in afterStep) or the job (in afterJob) an exit code.
	SetExitCode options.Template `json:"setExitCode,omitempty"`
	// SQL runs statements.
	SQL *options.SQL `json:"sql,omitempty"`
	// HTTP sends a request.
	HTTP *options.HTTP `json:"http,omitempty"`
	// Mail sends a message.
	Mail *options.Mail `json:"mail,omitempty"`
	// Custom calls a Go listener.
	Custom *options.Custom `json:"custom,omitempty"`
}
