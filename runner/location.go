package runner

import "errors"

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
