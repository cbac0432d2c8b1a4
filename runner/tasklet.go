package runner

import "context"

// Tasklet is a step's work that is not item by item. It is called until it
// reports done, with one transaction and one commit per call. It may also be
// [Transactional] or a [Stream].
type Tasklet interface {
	Run(ctx context.Context) (done bool, err error)
}
