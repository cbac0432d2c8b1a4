package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os/exec"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tranche-dev/tranche/bench/harness"
)

const (
	wholeJob    = "Tranche, the whole job"
	firstCommit = "Tranche, to the first new commit"
)

// resume kills the tenfold load at 90%, and times the same command until it commits again.
// The uninterrupted load gives the whole job's time, and the rows that must be there in the end.
func (l *lab) resume() work {
	d := l.trades().tenfold()
	return work{
		key: "resume", title: "Resuming that load at 90%", needs: "load-10x/trades",
		prepare: l.emptying(d),
		run: func(ctx context.Context, uninterrupted result) ([]row, error) {
			conn, err := pgx.Connect(ctx, l.postgres.url)
			if err != nil {
				return nil, err
			}
			defer conn.Close(ctx)
			job := l.tranche(d.loadJob())
			committed, err := l.killAt(ctx, conn, job.command(ctx), 9*l.rows+1)
			if err != nil {
				return nil, err
			}
			elapsed, err := l.timeUntilRow(ctx, conn, job.command(ctx), committed+1)
			if err != nil {
				return nil, err
			}
			digest, err := l.tableDigest(d)(ctx)
			if err != nil {
				return nil, err
			}
			if digest != uninterrupted.digest {
				return nil, fmt.Errorf("the resumed load left %q, but the whole one %q", digest, uninterrupted.digest)
			}
			log.Printf("resume: %d of %d rows were committed before the kill", committed, d.rows)
			return []row{{wholeJob, uninterrupted.row(tranche).Samples}, {firstCommit, []harness.Sample{{Elapsed: elapsed}}}}, nil
		},
	}
}

// killAt kills a load when it reaches an id, and returns how many rows it had committed.
// An open transaction holds that id, so the load cannot get past it, however fast it is.
func (l *lab) killAt(ctx context.Context, conn *pgx.Conn, cmd *exec.Cmd, id int) (committed int, err error) {
	if _, err := conn.Exec(ctx, fmt.Sprintf("BEGIN; INSERT INTO trades (id) VALUES (%d)", id)); err != nil {
		return 0, err
	}
	_, err = l.During(ctx, cmd, func(running context.Context) error {
		return await(running, conn, 50*time.Millisecond,
			"SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))")
	})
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
func (l *lab) timeUntilRow(ctx context.Context, conn *pgx.Conn, cmd *exec.Cmd, id int) (elapsed time.Duration, err error) {
	began := time.Now()
	_, err = l.During(ctx, cmd, func(running context.Context) error {
		err := await(running, conn, 5*time.Millisecond, fmt.Sprintf("SELECT EXISTS (SELECT FROM trades WHERE id = %d)", id))
		elapsed = time.Since(began)
		if err == nil {
			<-running.Done()
		}
		return err
	})
	return elapsed, err
}

// await asks until the answer is true, or is still false after the load has ended.
func await(running context.Context, conn *pgx.Conn, interval time.Duration, question string) error {
	for ended := false; !ended; {
		select {
		case <-running.Done():
			ended = true
		case <-time.After(interval):
		}
		var yes bool
		if err := conn.QueryRow(context.WithoutCancel(running), question).Scan(&yes); err != nil || yes {
			return err
		}
	}
	return fmt.Errorf("the load ended before this was true: %s", question)
}
