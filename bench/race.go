package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"os/exec"
	"strconv"
	"time"

	"github.com/tranche-dev/tranche/bench/harness"
)

// work is one task that several programs can do.
type work struct {
	// key is what -only and the targets call it.
	key, title string
	// needs is the key of an earlier work that this one is compared with.
	needs string
	// data, if set, is written before the work.
	data *dataSet
	// server, if set, has its processor time measured.
	server server
	// prepare and cleanUp, if set, run once before and after the work. They are not timed.
	prepare, cleanUp func(context.Context) error
	// reset puts the target back as it was. It is not timed.
	reset func(context.Context) error
	// digest describes the output. It must be the same after every run.
	digest func(context.Context) (string, error)
	// The first contender is the one that the others are compared with.
	contenders []contender
	// run, if set, takes the place of a race between contenders.
	run func(ctx context.Context, needed result) ([]row, error)
}

// workOn begins a work that each data set can be given.
func workOn(d dataSet, key, title string, contenders ...contender) work {
	return work{key: key + "/" + d.name, title: title + ", " + d.label, data: &d, contenders: contenders}
}

type contender struct {
	name    string
	command func(context.Context) *exec.Cmd
	// maxRounds is set where a run takes long. There is then no warm-up either.
	maxRounds int
	// innerName is set if the program prints the seconds that its job alone took, and names the row for them.
	innerName string
	// discards is set if it leaves no output to compare.
	discards bool
}

func (c contender) atMost(rounds int) contender {
	c.maxRounds = rounds
	return c
}

// cold is for a program to which a warm-up means little, beside the time that it takes.
func (c contender) cold() contender { return c.atMost(math.MaxInt) }

func (c contender) runsIn(round int) bool {
	return c.maxRounds == 0 || 1 <= round && round <= c.maxRounds
}

// race runs the contenders in turn. Round 0 warms the caches and is not counted. A single round is only a trial, and does without.
func (l *lab) race(ctx context.Context, w work, rounds int) (result, error) {
	r := result{Key: w.key, Title: w.title}
	whole, inner := make([][]harness.Sample, len(w.contenders)), make([][]harness.Sample, len(w.contenders))
	var first string
	for round, i := range harness.Turns(rounds+1, len(w.contenders)) {
		c := w.contenders[i]
		if !c.runsIn(round) || round == 0 && rounds == 1 {
			continue
		}
		o, err := l.try(ctx, w, c)
		switch {
		case err != nil:
			return r, err
		case c.discards:
		case first == "":
			first, r.digest = c.name, o.digest
		case o.digest != r.digest:
			return r, fmt.Errorf("the output of %s is %q, but that of %s was %q", c.name, o.digest, first, r.digest)
		}
		log.Printf("%s, round %d: %s %.2f s", w.key, round, c.name, o.whole.Elapsed.Seconds())
		if round > 0 {
			whole[i], inner[i] = append(whole[i], o.whole), append(inner[i], o.inner)
		}
	}
	for i, c := range w.contenders {
		r.Rows = append(r.Rows, row{c.name, whole[i]})
		if c.innerName != "" {
			r.Rows = append(r.Rows, row{c.innerName, inner[i]})
		}
	}
	return r, nil
}

// outcome is what one run took and left.
type outcome struct {
	whole, inner harness.Sample
	digest       string
}

func (l *lab) try(ctx context.Context, w work, c contender) (o outcome, err error) {
	if err := w.reset(ctx); err != nil {
		return o, err
	}
	var printed string
	before := w.server.cpu()
	o.whole, printed, err = l.Measure(ctx, c.command(ctx))
	if err != nil {
		return o, err
	}
	o.whole.ServerCPU = w.server.cpu() - before
	if c.innerName != "" {
		seconds, err := strconv.ParseFloat(printed, 64)
		if err != nil {
			return o, fmt.Errorf("%s did not print its job's time: %w", c.name, err)
		}
		o.inner.Elapsed = time.Duration(seconds * float64(time.Second))
	}
	if !c.discards {
		o.digest, err = w.digest(ctx)
	}
	return o, err
}
