package runner

import (
	"cmp"
	"encoding/json"

	"github.com/tranche-dev/tranche/internal/attempt"
	"github.com/tranche-dev/tranche/internal/failure"
)

// BadItem marks err as one record's own fault, which makes it skippable. A
// missing table or a full disk is never a bad item.
func BadItem(err error) error { return BadItemAt(-1, err) }

// BadItemAt is [BadItem] for a writer that can tell which of its items is
// probably at fault. The index only speeds up the search.
func BadItemAt(index int, err error) error {
	return failure.BadItem(err, failure.ItemError{Index: index})
}

// BadInput is [BadItem] for a reader: text is what could not be read, and goes to the rejects.
func BadInput(text string, err error) error {
	return failure.BadItem(err, failure.ItemError{Index: -1, Text: text})
}

// BadRecord is [BadInput] for what the rejects should hold as JSON, not as text.
func BadRecord(record json.RawMessage, err error) error {
	return failure.BadItem(err, failure.ItemError{Index: -1, Record: record})
}

// InputOf returns the text of a [BadInput].
func InputOf(err error) string { return cmp.Or(failure.ItemOf(err), &failure.ItemError{}).Text }

// IsBadItem reports whether err is skippable.
func IsBadItem(err error) bool { return failure.ItemOf(err) != nil }

// Transient marks err as likely to pass, such as a lost connection or a deadlock, which makes it retryable.
func Transient(err error) error { return failure.Transient(err) }

// IsTransient reports whether err is retried by default.
func IsTransient(err error) bool { return failure.Is[*failure.TransientError](err) }

// WithReason gives err the reason that a [Failure] caused by it will carry.
func WithReason(reason Reason, err error) error { return failure.WithReason(reason, err) }

// At gives err the place in the input that a [Failure] caused by it will carry.
// The engine does this itself for the items of a [Locator].
func At(where Location, err error) error { return failure.At(where, err) }

// LocationOf returns the place in the input that an error is about, if it has one.
func LocationOf(err error) Location { return failure.LocationOf(err) }

// ErrInterrupted says that the process left a run unfinished on request. The next launch recovers it.
var ErrInterrupted = attempt.ErrInterrupted

type (
	// Failure says why a step or job failed, or why a launch was refused.
	Failure = failure.Failure
	// Reason is the kind of a failure or refusal, in one word for programs.
	Reason = failure.Reason
	// Location is a place in the input.
	Location = failure.Location
	// Retry says how errors are tried again. The zero value tries [Transient] errors six times over about fifteen seconds.
	Retry = attempt.Retry
)

// The reasons that the engine gives.
const (
	ReasonError             Reason = failure.Error
	ReasonBadItem           Reason = failure.Item
	ReasonSkipLimitExceeded Reason = failure.SkipLimitExceeded
	ReasonRetriesExhausted  Reason = failure.RetriesExhausted
	ReasonPanic             Reason = failure.Panic
	ReasonAssertionFailed   Reason = "AssertionFailed"
	ReasonDeadlineExceeded  Reason = "DeadlineExceeded"
	ReasonWaitTimedOut      Reason = "WaitTimedOut"
	ReasonInputChanged      Reason = failure.InputChanged
	ReasonDefinitionChanged Reason = failure.DefinitionChanged
	ReasonCheckpointLost    Reason = failure.CheckpointLost
	ReasonLedgerLost        Reason = failure.LedgerLost
	ReasonAlreadyLoaded     Reason = failure.AlreadyLoaded
	ReasonMessagesStaged    Reason = "MessagesStaged"
	ReasonStartLimitReached Reason = "StartLimitReached"
	ReasonNoTransition      Reason = "NoMatchingTransition"
	ReasonEndedByTransition Reason = "EndedByTransition"
	ReasonInvalidJob        Reason = "InvalidJob"
	ReasonInvalidParameters Reason = failure.InvalidParameters
	ReasonAlreadyRunning    Reason = "AlreadyRunning"
	ReasonNotRestartable    Reason = failure.NotRestartable
	ReasonNotUndoable       Reason = failure.NotUndoable
)
