package main

import (
	"context"
	"fmt"
	"log"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// work is one task that several programs can do.
type work struct {
	name string
	// reset puts the target back as it was. It is not timed.
	reset func(context.Context) error
	// digest describes the output. It must be the same after every run.
	digest func(context.Context) (string, error)
	// The first contender is the one that the others are compared with.
	contenders []contender
}

type contender struct {
	name    string
	command func(context.Context) *exec.Cmd
}

// sample measures one whole process, without the servers that it uses.
type sample struct {
	elapsed, cpu time.Duration
	peakBytes    int64
}

type result struct {
	work work
	// samples are by contender, then by round.
	samples [][]sample
}

// race runs the contenders in turn. Round 0 warms the caches and is not counted,
// and each round starts with another contender, so that none always follows the same one.
func (l *lab) race(ctx context.Context, w work, rounds int) (result, error) {
	r := result{w, make([][]sample, len(w.contenders))}
	var agreed string
	for round := range rounds + 1 {
		for turn := range w.contenders {
			i := (round + turn) % len(w.contenders)
			c := w.contenders[i]
			s, digest, err := l.measure(ctx, w, c)
			switch {
			case err != nil:
				return r, err
			case round == 0 && turn == 0:
				agreed = digest
			case digest != agreed:
				return r, fmt.Errorf("the output of %s is %q, but that of %s was %q", c.name, digest, w.contenders[0].name, agreed)
			}
			log.Printf("round %d  %-12s %6.2f s", round, c.name, s.elapsed.Seconds())
			if round > 0 {
				r.samples[i] = append(r.samples[i], s)
			}
		}
	}
	return r, nil
}

func (l *lab) measure(ctx context.Context, w work, c contender) (s sample, digest string, err error) {
	if err := w.reset(ctx); err != nil {
		return s, "", err
	}
	cmd := c.command(ctx)
	cmd.Dir = l.dir
	start := time.Now()
	if _, err := output(cmd); err != nil {
		return s, "", err
	}
	s = sample{elapsed: time.Since(start), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
	s.peakBytes = cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		s.peakBytes *= 1024
	}
	digest, err = w.digest(ctx)
	return s, digest, err
}
