package failure

import (
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
)

// Is reports whether err has a mark, or wraps an error, of type E.
func Is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// mark adds meaning to an error, and leaves its text as it is.
type mark struct{ error }

func (m mark) Unwrap() error { return m.error }

// ItemError is one record's own fault, which makes it skippable.
type ItemError struct {
	mark
	// Index is the item's place in a write, or negative.
	Index int
	// Text or Record is what could not be read. Header is the line that names the columns of the text.
	Text, Header string
	Record       json.RawMessage
}

// BadItem marks err, unless it is nil, with what is known of the item.
func BadItem(err error, item ItemError) error {
	if err == nil {
		return nil
	}
	item.error = err
	return &item
}

// ItemOf returns the mark of [BadItem], or nil.
func ItemOf(err error) *ItemError {
	item, _ := errors.AsType[*ItemError](err)
	return item
}

// KeyError is a record's key by which its reader cannot resume, such as one that is repeated.
type KeyError struct{ mark }

// BadKey returns a [KeyError].
func BadKey(format string, args ...any) error { return &KeyError{mark{fmt.Errorf(format, args...)}} }

// TransientError is likely to pass.
type TransientError struct{ mark }

// Transient marks err, unless it is nil.
func Transient(err error) error {
	if err == nil {
		return nil
	}
	return &TransientError{mark{err}}
}

// FinalError has had its retries, or must not get any.
type FinalError struct{ mark }

// Final marks err, unless it is nil.
func Final(err error) error {
	if err == nil {
		return nil
	}
	return &FinalError{mark{err}}
}

type reasonError struct {
	mark
	reason Reason
}

// WithReason gives err, unless it is nil, the reason that its [Failure] will carry.
func WithReason(reason Reason, err error) error {
	if err == nil {
		return nil
	}
	return &reasonError{mark{err}, reason}
}

// Errorf returns an error with a reason.
func Errorf(reason Reason, format string, args ...any) error {
	return WithReason(reason, fmt.Errorf(format, args...))
}

type stepError struct {
	mark
	step string
}

// InStep names the step that err is about, for errors that arise before the flow reaches it.
func InStep(step string, err error) error { return &stepError{mark{err}, step} }

type confirmError struct {
	mark
	code string
}

// Unconfirmed returns a refusal that the user can overrule by giving a code.
func Unconfirmed(code string, reason Reason, format string, args ...any) error {
	return &confirmError{mark{Errorf(reason, format, args...)}, code}
}

type locatedError struct {
	mark
	where Location
}

func (e *locatedError) Error() string { return e.where.String() + ": " + e.error.Error() }

// At gives err a place in the input, unless it is nil or has one.
func At(where Location, err error) error {
	if err == nil || where == (Location{}) || Is[*locatedError](err) {
		return err
	}
	return &locatedError{mark{err}, where}
}

// PanicError is neither skipped nor retried: the code is broken, not the item.
type PanicError struct{ Value, Stack string }

func (e *PanicError) Error() string { return "panic: " + e.Value }

// Guard turns a panic in user code into an error.
func Guard(call func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{fmt.Sprint(value), string(debug.Stack())}
		}
	}()
	return call()
}
