// Command bench times Tranche beside its peers, on the same data in one run.
// docs/performance.md describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/tranche-dev/tranche/internal/testenv/trades"
)

// works are the rows of the benchmark.
var works = []func(*lab) work{csvToPostgres, upsert, badRows, postgresToCSV}

// lab is what all the works share.
type lab struct {
	// dir is the working directory of every command. It holds trades.csv.
	dir      string
	tranche  string
	postgres database
	rows     int
}

func main() {
	rows := flag.Int("rows", 2_000_000, "the number of trades")
	rounds := flag.Int("rounds", 5, "timed runs of each contender")
	only := flag.String("only", "", "run the works whose names contain this `text`")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*rows, *rounds, *only); err != nil {
		log.Fatal(err)
	}
}

func run(rows, rounds int, only string) (err error) {
	if rows < 1 || rounds < 1 {
		return errors.New("-rows and -rounds must be at least 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l := &lab{rows: rows}
	if l.dir, err = os.MkdirTemp("", "tranche-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(l.dir)
	if l.postgres, err = createDatabase(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.postgres.drop(context.WithoutCancel(ctx))) }()
	if err := l.furnish(ctx); err != nil {
		return err
	}
	var results []result
	for _, define := range works {
		if w := define(l); strings.Contains(w.name, only) {
			r, err := l.race(ctx, w, rounds)
			if err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
			results = append(results, r)
		}
	}
	if len(results) == 0 {
		return fmt.Errorf("no work's name contains %q", only)
	}
	return printTable(os.Stdout, results)
}

// furnish builds the binary, writes the data and says what is being measured.
func (l *lab) furnish(ctx context.Context) error {
	l.tranche = filepath.Join(l.dir, "tranche")
	if _, err := output(exec.CommandContext(ctx, "go", "build", "-o", l.tranche, "github.com/tranche-dev/tranche/cmd/tranche")); err != nil {
		return err
	}
	data := filepath.Join(l.dir, "trades.csv")
	if err := trades.Write(data, l.rows, nil); err != nil {
		return err
	}
	info, err := os.Stat(data)
	if err != nil {
		return err
	}
	server, err := l.postgres.query(ctx, "SHOW server_version")
	if err != nil {
		return err
	}
	fmt.Printf("%d trades, %d MB; %d CPUs, %s/%s, %s; PostgreSQL %s\n\n",
		l.rows, info.Size()/1e6, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version(), server)
	return nil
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
