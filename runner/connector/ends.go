package connector

import "context"

// Ends is what a reader that goes on from its step's last run needs to notice that its position no longer holds.
// Any of it may be left out.
type Ends struct {
	// Source and Target spell the server that is read, and the places that are written to.
	Source, Target string
	// Empty reports whether a table that gets every item has no rows, or such a topic has never had a message.
	Empty func(context.Context) (bool, error)
	// Used says which of the targets holds something that an earlier run may have written, if any does.
	Used func(context.Context) (string, error)
}
