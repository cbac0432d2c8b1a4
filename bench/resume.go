package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os/exec"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	wholeJob    = "Tranche, the whole job"
	firstCommit = "Tranche, to the first new commit"
)

// resume kills the tenfold load at 90%, and times the same command until it commits again.
// The uninterrupted load gives the whole job's time, and the rows that must be there in the end.
func (l *lab) resume() work {
	return work{
		key: "resume", title: "Resuming that load at 90%", needs: "load-10x",
		prepare: l.emptyTrades,
		run: func(ctx context.Context, uninterrupted result) ([]row, error) {
			conn, err := pgx.Connect(ctx, l.postgres.url)
			if err != nil {
				return nil, err
			}
			defer conn.Close(ctx)
			job := l.tranche(loadJob(tenfoldFile))
			committed, err := killAt(ctx, conn, job.command(ctx), 9*l.rows+1)
			if err != nil {
				return nil, err
			}
			elapsed, err := timeUntilRow(ctx, conn, job.command(ctx), committed+1)
			if err != nil {
				return nil, err
			}
			digest, err := l.tradesDigest(10 * l.rows)(ctx)
			if err != nil {
				return nil, err
			}
			if digest != uninterrupted.digest {
				return nil, fmt.Errorf("the resumed load left %q, but the whole one %q", digest, uninterrupted.digest)
			}
			log.Printf("resume: %d of %d rows were committed before the kill", committed, 10*l.rows)
			whole, _ := uninterrupted.row(tranche)
			return []row{{wholeJob, whole.samples}, {firstCommit, []sample{{elapsed: elapsed}}}}, nil
		},
	}
}

// killAt kills a load when it reaches an id, and returns how many rows it had committed.
// An open transaction holds that id, so the load cannot get past it, however fast it is.
func killAt(ctx context.Context, conn *pgx.Conn, cmd *exec.Cmd, id int) (committed int, err error) {
	if _, err := conn.Exec(ctx, fmt.Sprintf("BEGIN; INSERT INTO trades (id) VALUES (%d)", id)); err != nil {
		return 0, err
	}
	load, err := start(cmd)
	if err != nil {
		return 0, err
	}
	err = load.await(ctx, conn, 50*time.Millisecond,
		"SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))")
	load.kill()
	if err != nil {
		return 0, err
	}
	// The lock waits for the dead load's transaction to end.
	if _, err := conn.Exec(ctx, "ROLLBACK; BEGIN; LOCK trades IN SHARE MODE; COMMIT"); err != nil {
		return 0, err
	}
	if err := conn.QueryRow(ctx, "SELECT coalesce(max(id), 0) FROM trades").Scan(&committed); err != nil {
		return 0, err
	}
	if committed == 0 {
		return 0, errors.New("nothing was committed before the kill, so there is nothing to resume; raise -rows")
	}
	return committed, nil
}

// timeUntilRow runs a load to its end, and returns how long after its start an id became visible.
func timeUntilRow(ctx context.Context, conn *pgx.Conn, cmd *exec.Cmd, id int) (time.Duration, error) {
	began := time.Now()
	load, err := start(cmd)
	if err != nil {
		return 0, err
	}
	defer load.kill()
	if err := load.await(ctx, conn, 5*time.Millisecond, fmt.Sprintf("SELECT EXISTS (SELECT FROM trades WHERE id = %d)", id)); err != nil {
		return 0, err
	}
	elapsed := time.Since(began)
	<-load.ended
	return elapsed, load.err
}

// process is a command in the background. err is set when ended is closed.
type process struct {
	cmd   *exec.Cmd
	ended chan struct{}
	err   error
}

func start(cmd *exec.Cmd) (*process, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		if err := cmd.Wait(); err != nil {
			p.err = fmt.Errorf("%w\n%s", err, stderr.String())
		}
	}()
	return p, nil
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // It may have ended.
	<-p.ended
}

// await asks until the answer is true, or is still false after the process has ended.
func (p *process) await(ctx context.Context, conn *pgx.Conn, interval time.Duration, question string) error {
	for ended := false; !ended; {
		select {
		case <-p.ended:
			ended = true
		case <-time.After(interval):
		}
		var yes bool
		if err := conn.QueryRow(ctx, question).Scan(&yes); err != nil || yes {
			return err
		}
	}
	return errors.Join(fmt.Errorf("the load ended before this was true: %s", question), p.err)
}
