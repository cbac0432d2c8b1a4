//go:build conformance

package conformance

// difference is a deliberate departure from Spring Batch, by its name in
// docs/spring-batch.md.
type difference string

// After these, the engines are still in the same state and the comparison goes on.
const (
	completedIsNoop difference = "completed-is-noop"
	committedCounts difference = "counts-cover-committed-work"
	jobExitCode     difference = "exit-code-of-a-job"
)

// After these, the engines are in different states and the comparison ends.
const (
	toppedUp         difference = "chunks-are-topped-up"
	commitsOnce      difference = "chunk-commits-once"
	lastingSkipLimit difference = "skip-limit-lasts"
	loopResumes      difference = "loop-resumes-a-failed-step"
	loopAfterRestart difference = "loop-runs-after-a-restart"
	stopPassedOnce   difference = "stop-is-passed-once"
	splitAbandons    difference = "split-abandons-a-failed-step"
	stopInBranch     difference = "stop-in-a-branch-stops-the-job"
)

var differences = []difference{
	completedIsNoop, committedCounts, jobExitCode,
	toppedUp, commitsOnce, lastingSkipLimit, loopResumes, loopAfterRestart, stopPassedOnce, splitAbandons, stopInBranch,
}

// Error lets a difference end a comparison.
func (d difference) Error() string { return string(d) }
