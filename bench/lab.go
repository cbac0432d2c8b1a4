package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/tranche-dev/tranche/internal/testenv/trades"
)

const (
	module = "github.com/tranche-dev/tranche"

	tradesFile  = "trades.csv"
	tenfoldFile = "tenfold.csv"
)

// lab is what all the works share.
type lab struct {
	// dir is the working directory of every command. It holds the data and the binaries.
	dir       string
	postgres  database
	rows      int
	classPath string
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

// furnish builds the programs that the works need, writes the data and says what is being measured.
func (l *lab) furnish(ctx context.Context, works []work) (string, error) {
	if err := l.build(ctx, "cmd/tranche", "bench/meter"); err != nil {
		return "", err
	}
	server, err := l.postgres.query(ctx, "SHOW server_version")
	if err != nil {
		return "", err
	}
	versions := []string{runtime.Version(), "PostgreSQL " + server}
	for _, peer := range []struct {
		name  string
		ready func(context.Context) (version string, err error)
	}{{duckDB, duckDBVersion}, {spring, l.buildSpring}} {
		if !slices.ContainsFunc(works, func(w work) bool {
			return slices.ContainsFunc(w.contenders, func(c contender) bool { return c.name == peer.name })
		}) {
			continue
		}
		version, err := peer.ready(ctx)
		if err != nil {
			return "", fmt.Errorf("%w\n-without %q leaves that peer out", err, peer.name)
		}
		versions = append(versions, peer.name+" "+version)
	}
	if err := l.generate(tradesFile, l.rows); err != nil {
		return "", err
	}
	info, err := os.Stat(l.path(tradesFile))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d trades, %d MB; %d CPUs, %s/%s; %s",
		l.rows, info.Size()/1e6, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, strings.Join(versions, "; ")), nil
}

func (l *lab) build(ctx context.Context, packages ...string) error {
	args := []string{"build", "-o", l.dir}
	for _, name := range packages {
		args = append(args, module+"/"+name)
	}
	_, err := output(exec.CommandContext(ctx, "go", args...))
	return err
}

// generate writes a file of trades, unless an earlier work has.
func (l *lab) generate(name string, rows int) error {
	if _, err := os.Stat(l.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	defer syscall.Sync() // or the first runs would share the disk with it
	return trades.Write(l.path(name), rows, nil)
}

func (l *lab) generateTenfold(context.Context) error { return l.generate(tenfoldFile, 10*l.rows) }

// removing is the reset of a work that writes a file.
func (l *lab) removing(name string) func(context.Context) error {
	return func(context.Context) error { return os.RemoveAll(l.path(name)) }
}

// checksum is the digest of a work that writes a file.
func (l *lab) checksum(name string) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		return output(exec.CommandContext(ctx, "cksum", l.path(name)))
	}
}

// output runs a command, and puts its standard error into any error.
func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}
