// Package harness is how every benchmark runs and measures programs.
package harness

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"iter"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

// Dir is the working directory of the programs, which holds their data.
type Dir struct{ Root, meter string }

// Main runs a benchmark in a temporary directory, until it ends or is interrupted.
func Main(run func(context.Context, Dir) error) {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	root, err := os.MkdirTemp("", "tranche-bench-")
	dir, buildErr := In(root)
	err = cmp.Or(err, buildErr)
	if err == nil {
		err = run(ctx, dir)
	}
	stop()
	if err := errors.Join(err, os.RemoveAll(root)); err != nil {
		log.Fatal(err)
	}
}

// In builds ../meter, for measuring programs in a directory.
func In(root string) (Dir, error) {
	meter, err := binary.Build("bench/meter")
	return Dir{root, meter}, err
}

// Tranche returns a function that gives the program to time, after the flags are parsed.
func Tranche() func() (path string, err error) {
	program := flag.String("program", "", "time the tranche at this `path`, instead of building it")
	return func() (string, error) {
		if *program != "" {
			return filepath.Abs(*program)
		}
		return binary.Build("cmd/tranche")
	}
}

// Path returns that of a file in the directory.
func (d Dir) Path(name string) string { return filepath.Join(d.Root, name) }

// Machine describes where the figures come from.
func Machine() string {
	return fmt.Sprintf("%d CPUs, %s/%s; %s", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
}

// Sample measures one process.
// A sample of part of a process's life has only the elapsed time.
type Sample struct {
	Elapsed, CPU time.Duration
	PeakBytes    int64
	// ServerCPU is what a server took meanwhile, if the benchmark knows.
	ServerCPU time.Duration
}

// Megabytes is the peak memory.
func (s Sample) Megabytes() float64 { return float64(s.PeakBytes) / 1e6 }

// Measure runs a program to its end, or kills it when ctx ends. It also returns what the program printed.
func (d Dir) Measure(ctx context.Context, program *exec.Cmd) (s Sample, printed string, err error) {
	cmd := exec.CommandContext(ctx, d.meter, append([]string{"usage"}, program.Args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = d.Root, program.Env, program.Stdin, program.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	printed, err = Output(cmd)
	if err != nil && !errors.Is(err, context.Canceled) {
		return s, "", err
	}
	usage, err := os.ReadFile(d.Path("usage"))
	if err == nil {
		_, err = fmt.Sscan(string(usage), &s.Elapsed, &s.CPU, &s.PeakBytes)
	}
	return s, printed, cmp.Or(err, ctx.Err())
}

// During runs a program beside work, and then kills it. The context of work ends if the program does.
func (d Dir) During(ctx context.Context, program *exec.Cmd, work func(context.Context) error) (s Sample, err error) {
	running, stop := context.WithCancel(ctx)
	var measuring sync.WaitGroup
	var exit error
	measuring.Go(func() { s, _, exit = d.Measure(running, program); stop() })
	err = work(running)
	stop()
	measuring.Wait()
	if errors.Is(exit, context.Canceled) {
		exit = ctx.Err()
	}
	return s, errors.Join(err, exit)
}

// Output runs a command, and puts its standard error into any error.
func Output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = io.MultiWriter(&stderr, cmp.Or(cmd.Stderr, io.Discard))
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}

// Turns yields each round with each contender. Every round starts with another, so that none always follows the same one.
func Turns(rounds, contenders int) iter.Seq2[int, int] {
	return func(yield func(round, contender int) bool) {
		for n := range rounds * contenders {
			if round := n / contenders; !yield(round, (round+n)%contenders) {
				return
			}
		}
	}
}

// Median is the middle value, or the mean of the middle two.
func Median[T float64 | time.Duration](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Verdict is the word for whether a target was reached.
func Verdict(met bool) string {
	if met {
		return "met"
	}
	return "missed"
}
