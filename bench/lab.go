package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/tranche-dev/tranche/bench/harness"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
	"github.com/tranche-dev/tranche/internal/testenv/trades"
)

const (
	tradesFile  = "trades.csv"
	tenfoldFile = "tenfold.csv"
)

// lab is what all the works share.
type lab struct {
	harness.Dir
	// program is the tranche command.
	program   string
	postgres  database
	rows      int
	classPath string
}

// setUp builds the programs that the works need, writes the data and says what is being measured.
func (l *lab) setUp(ctx context.Context, works []work) (_ string, err error) {
	l.program, err = binary.Build("cmd/tranche")
	if err != nil {
		return "", err
	}
	server, err := l.postgres.query(ctx, "SHOW server_version")
	if err != nil {
		return "", err
	}
	versions := []string{harness.Machine(), "PostgreSQL " + server}
	for _, peer := range []struct {
		name  string
		ready func(context.Context) (version string, err error)
	}{
		{duckDB, duckDBVersion},
		{gnuSort, gnuSortVersion},
		{spring, l.buildSpring},
		{pgloader, pgloaderVersion},
		{sling, l.slingVersion},
		{kafkaProducer, kafkaVersion},
	} {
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
	info, err := os.Stat(l.Path(tradesFile))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d trades, %d MB; %s", l.rows, info.Size()/1e6, strings.Join(versions, "; ")), nil
}

// generate writes a file of trades, unless an earlier work has.
func (l *lab) generate(name string, rows int) error {
	if _, err := os.Stat(l.Path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	defer syscall.Sync() // or the first runs would share the disk with it
	return trades.Write(l.Path(name), rows, nil)
}

func (l *lab) generateTenfold(context.Context) error { return l.generate(tenfoldFile, 10*l.rows) }

// removing is the reset of a work that writes a file.
func (l *lab) removing(name string) func(context.Context) error {
	return func(context.Context) error { return os.RemoveAll(l.Path(name)) }
}

// checksum is the digest of a work that writes a file.
func (l *lab) checksum(name string) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		return harness.Output(exec.CommandContext(ctx, "cksum", l.Path(name)))
	}
}
