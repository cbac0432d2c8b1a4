// Package failure marks errors with what the engine should do about them, and
// turns them into the failures that a ledger stores and a user reads.
package failure

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Reason is the kind of a failure or refusal, in one word for programs.
type Reason string

// The reasons that the packages below runner give. Package runner lists them all.
const (
	Error             Reason = "Error"
	Item              Reason = "BadItem"
	SkipLimitExceeded Reason = "SkipLimitExceeded"
	RetriesExhausted  Reason = "RetriesExhausted"
	Panic             Reason = "Panic"
	InputChanged      Reason = "InputChanged"
	DefinitionChanged Reason = "DefinitionChanged"
	CheckpointLost    Reason = "CheckpointLost"
	LedgerLost        Reason = "LedgerLost"
	AlreadyLoaded     Reason = "AlreadyLoaded"
	NotRestartable    Reason = "NotRestartable"
	NotUndoable       Reason = "NotUndoable"
	InvalidParameters Reason = "InvalidParameters"
)

// Location is a place in the input. Lines start at 1; zero means unknown.
type Location struct {
	Source string `json:"source,omitempty"`
	Line   int64  `json:"line,omitempty"`
}

func (l Location) String() string {
	switch {
	case l.Line == 0:
		return l.Source
	case l.Source == "":
		return "item " + strconv.FormatInt(l.Line, 10)
	}
	return l.Source + ":" + strconv.FormatInt(l.Line, 10)
}

// Failure says why a step or job failed, or why a launch was refused.
type Failure struct {
	Step   string `json:"step,omitempty"`
	Reason Reason `json:"reason"`
	Location
	Message string `json:"message"`
	// Confirm is the code that overrules the failure, if any does.
	Confirm string `json:"confirm,omitempty"`
}

func (f *Failure) Error() string { return f.Message }

// NeedsRestartFrom reports whether a failure is one that resuming does not mend.
func NeedsRestartFrom(f *Failure) bool {
	return f != nil && slices.Contains([]Reason{InputChanged, DefinitionChanged, CheckpointLost, LedgerLost}, f.Reason)
}

// Of returns the failure that an error causes. Without a step, it has that of [InStep].
func Of(step string, err error, redact func(string) string) *Failure {
	failure := Failure{Step: step, Reason: ReasonOf(err), Location: LocationOf(err), Message: Clip(redact(err.Error()))}
	failure.Source = redact(failure.Source)
	if named, ok := errors.AsType[*stepError](err); ok {
		failure.Step = cmp.Or(step, named.step)
	}
	if asks, ok := errors.AsType[*confirmError](err); ok {
		failure.Confirm = asks.code
	} else if inner, ok := errors.AsType[*Failure](err); ok {
		failure.Confirm = inner.Confirm
	}
	return &failure
}

// ReasonOf returns the reason that an error's failure would have.
func ReasonOf(err error) Reason {
	if marked, ok := errors.AsType[*reasonError](err); ok {
		return marked.reason
	}
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Reason
	}
	switch {
	case Is[*PanicError](err):
		return Panic
	case Is[*ItemError](err):
		return Item
	}
	return Error
}

// LocationOf returns the place in the input that an error is about, if it has one.
func LocationOf(err error) Location {
	if located, ok := errors.AsType[*locatedError](err); ok {
		return located.where
	}
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Location
	}
	return Location{}
}

// Clip bounds text that is stored, and with it the ledger.
func Clip(text string) string {
	const maxMessage = 2048
	if len(text) > maxMessage {
		text = text[:maxMessage] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// CheckpointBehind says that a step's checkpoint has fewer commits than were recorded.
func CheckpointBehind(step string, found, known int64) error {
	return Errorf(CheckpointLost, "the checkpoint of step %q is at commit %d, but commit %d was recorded: its database was restored "+
		"from a backup or is another one; connect to the right one, or do the step again with restartFrom: %[1]s", step, found, known)
}

// ChangedHalfway says that a half-done step has another source or target.
func ChangedHalfway(step, field string) error {
	return Errorf(DefinitionChanged,
		"step %q is half done and its %s has changed; change it back, or do the step again with restartFrom: %[1]s", step, field)
}
