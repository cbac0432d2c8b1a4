package runner

import (
	"errors"
	"maps"
	"slices"
)

// Volatile is a [Rewindable] writer whose staged output may end with its process. It then returns [ErrStagingLost], and
// the step begins again. All of the step's writers must therefore be Rewindable, and its reader no [Queue].
// Such output is published first.
type Volatile interface {
	IsVolatile() bool
}

// ErrStagingLost is what a [Volatile] writer's Open or Publish returns for a state whose output is gone.
var ErrStagingLost = WithReason(ReasonCheckpointLost, errors.New("the unfinished output has gone with the process that wrote it"))

func isVolatile(writer any) bool {
	volatile, ok := As[Volatile](writer)
	return ok && volatile.IsVolatile()
}

// checkVolatile refuses output that could neither be resumed nor made again.
func (c *ChunkStep[I, O]) checkVolatile(outputs map[string]Rewindable) error {
	_, drains := As[Queue](c.reader)
	lasts := slices.ContainsFunc(c.targets(), func(t *target[O]) bool { return t.kind != staged })
	for _, output := range outputs {
		if (drains || lasts) && isVolatile(output) {
			return errors.New("a file for an SFTP server is made again after a crash, so its step can write only files and cannot read a queue; " +
				"write the file to a volume or bucket, and send it with a files step")
		}
	}
	return nil
}

// volatileFirst names outputs in an order in which none that lasts is published before the step may have to begin again.
func volatileFirst(outputs map[string]Rewindable) []string {
	var first, rest []string
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		if isVolatile(outputs[name]) {
			first = append(first, name)
		} else {
			rest = append(rest, name)
		}
	}
	return append(first, rest...)
}
