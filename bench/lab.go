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
	l.program, err = trancheProgram()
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
	var sizes []string
	for _, d := range l.dataSets() {
		if err := l.generate(d); err != nil {
			return "", err
		}
		info, err := os.Stat(l.Path(d.file))
		if err != nil {
			return "", err
		}
		sizes = append(sizes, fmt.Sprintf("%d %s, %.1f MB", d.rows, d.name, float64(info.Size())/1e6))
	}
	return strings.Join(append(sizes, versions...), "; "), nil
}

// generate writes a data set's file, unless an earlier work has.
func (l *lab) generate(d dataSet) error {
	if _, err := os.Stat(l.Path(d.file)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	defer syscall.Sync() // or the first runs would share the disk with it
	return d.write(l.Path(d.file), d.rows)
}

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

// values is the digest of a CSV file that programs spell differently, as with t and true. It covers every value, and its row's place.
func (l *lab) values(name string, cs columns) func(context.Context) (string, error) {
	byChecksum := map[string]string{}
	return func(ctx context.Context) (string, error) {
		sum, err := l.checksum(name)(ctx)
		if err == nil && byChecksum[sum] == "" {
			byChecksum[sum], err = l.askDuckDB(ctx,
				"SELECT count(*), sum(hash(place, "+cs.names()+")) FROM (SELECT row_number() OVER () AS place, * FROM "+cs.readCSV(name)+")")
		}
		return byChecksum[sum], err
	}
}
