package sql

import (
	"context"
	"sync"

	"github.com/tranche-dev/tranche/internal/connect/sqldriver"
)

const pagesAhead = 2

// prefetcher keeps the server busy with the next pages while one is read.
type prefetcher struct {
	fetched chan page
	// spare has the memory for them.
	spare  chan *sqldriver.Page
	cancel context.CancelFunc
}

// prefetch begins with the page after one. It outlives ctx, until it is stopped.
func (p *pages) prefetch(ctx context.Context, after page) *prefetcher {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	f := &prefetcher{make(chan page, pagesAhead+1), make(chan *sqldriver.Page, pagesAhead+1), cancel}
	for range pagesAhead {
		f.spare <- &sqldriver.Page{}
	}
	go f.run(ctx, p, after)
	return f
}

// run delivers a page once the server answers for the next. Any sooner, the work on it would keep this goroutine from asking.
func (f *prefetcher) run(ctx context.Context, p *pages, latest page) {
	defer close(f.fetched)
	deliver := func() {}
	for latest.err == nil && !latest.last {
		if len(f.spare) == 0 {
			deliver()
		}
		var next page
		select {
		case rows := <-f.spare:
			next = p.fetch(ctx, latest.end, latest.nextLimit, rows, deliver)
		case <-ctx.Done():
			next.err = ctx.Err()
		}
		deliver()
		latest, deliver = next, sync.OnceFunc(func() { f.fetched <- next })
	}
	deliver()
}

// next waits for a page. The end of ctx ends the fetching.
func (f *prefetcher) next(ctx context.Context) page {
	stop := context.AfterFunc(ctx, f.cancel)
	if next := <-f.fetched; stop() {
		return next
	}
	return page{err: ctx.Err()}
}

// stop waits for a fetch to let go of its connection.
func (f *prefetcher) stop() {
	f.cancel()
	for open := true; open; {
		_, open = <-f.fetched
	}
}
