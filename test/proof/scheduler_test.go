//go:build proof

package proof_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
)

// scheduler lets one attempt run at a time, and switches only where an attempt touches
// the store, the ledger or the disk. Its seed therefore decides everything that happens.
type scheduler struct {
	*rand.Rand
	processes []*process
	// inFlight holds the commits that were sent and never answered. Each may land at any later time.
	inFlight []func()
	// parked hands control back from an attempt.
	parked chan struct{}
	trace  strings.Builder
}

// process is one attempt's goroutine.
type process struct {
	*scheduler
	id   int
	wake chan struct{}
	// next is what it will do when woken.
	next                string
	frozen, dead, ended bool
}

func newScheduler(seed uint64) *scheduler {
	return &scheduler{Rand: rand.New(rand.NewPCG(seed, 0)), parked: make(chan struct{})}
}

func (s *scheduler) note(format string, args ...any) { fmt.Fprintf(&s.trace, format+"\n", args...) }

func (s *scheduler) oneIn(n int) bool { return s.IntN(n) == 0 }

// start runs a new process up to its first pause.
func (s *scheduler) start(run func(*process)) *process {
	p := &process{scheduler: s, id: len(s.processes) + 1, wake: make(chan struct{})}
	s.processes = append(s.processes, p)
	go func() {
		defer func() { p.ended = true; s.parked <- struct{}{} }()
		run(p)
	}()
	<-s.parked
	return p
}

// pause comes before each action that others could notice. A process that was killed never gets past it.
func (p *process) pause(action string) {
	if !p.dead {
		p.next = action
		p.parked <- struct{}{}
		<-p.wake
	}
	if p.dead {
		runtime.Goexit()
	}
}

// step runs the process up to its next pause.
func (p *process) step() {
	if !p.dead {
		p.note("attempt %d: %s", p.id, p.next)
	}
	p.wake <- struct{}{}
	<-p.parked
}

func (p *process) kill() {
	p.note("attempt %d is killed", p.id)
	p.dead = true
	p.step()
}

func (s *scheduler) land() {
	at := s.IntN(len(s.inFlight))
	commit := s.inFlight[at]
	s.inFlight = slices.Delete(s.inFlight, at, at+1)
	commit()
}

// pick returns one of the processes that have not ended and are frozen or not, as asked. It returns nil if there is none.
func (s *scheduler) pick(frozen bool) *process {
	all := slices.DeleteFunc(slices.Clone(s.processes), func(p *process) bool { return p.ended || p.frozen != frozen })
	if len(all) == 0 {
		return nil
	}
	return all[s.IntN(len(all))]
}

// wakeAll lets every process run to its end, and every commit land.
func (s *scheduler) wakeAll() {
	for _, p := range s.processes {
		p.frozen = false
	}
	for p := s.pick(false); p != nil; p = s.pick(false) {
		p.step()
	}
	for len(s.inFlight) > 0 {
		s.land()
	}
}
