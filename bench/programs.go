package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tranche-dev/tranche/bench/harness"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

// The names of the rows that targets refer to.
const (
	tranche   = "Tranche"
	psqlCopy  = `psql \copy`
	duckDB    = "DuckDB"
	gnuSort   = "GNU sort"
	spring    = "Spring Batch"
	springJob = "Spring Batch, without JVM start"
)

// tranche runs a manifest, whose connection, if it has one, is called db.
func (l *lab) tranche(manifest string) contender {
	return contender{name: tranche, command: func(ctx context.Context) *exec.Cmd {
		if strings.Contains(manifest, "connections:") {
			return l.runJob(ctx, manifest, "--connection", "db="+l.postgres.url)
		}
		return l.runJob(ctx, manifest)
	}}
}

func (l *lab) runJob(ctx context.Context, manifest string, flags ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, l.program, append([]string{"run", "-f", "-"}, flags...)...)
	cmd.Dir, cmd.Stdin = l.Root, strings.NewReader(manifest)
	return cmd
}

func (l *lab) psql(statements ...string) contender {
	return contender{name: psqlCopy, command: func(ctx context.Context) *exec.Cmd { return psql(ctx, l.postgres.url, statements...) }}
}

func duckDBQuery(query string) contender {
	return contender{name: duckDB, command: func(ctx context.Context) *exec.Cmd {
		return exec.CommandContext(ctx, "duckdb", "-init", os.DevNull, "-bail", "-c", query)
	}}
}

func (l *lab) askDuckDB(ctx context.Context, query string) (string, error) {
	cmd := exec.CommandContext(ctx, "duckdb", "-init", os.DevNull, "-bail", "-csv", "-noheader", "-c", query)
	cmd.Dir = l.Root
	return harness.Output(cmd)
}

func duckDBVersion(ctx context.Context) (string, error) {
	version, err := harness.Output(exec.CommandContext(ctx, "duckdb", "--version"))
	version, _, _ = strings.Cut(strings.TrimPrefix(version, "v"), " ")
	return version, err
}

// springChunk suits both jobs: chunks of 5,000 are slower, and those of 50,000 or 100,000 no faster.
const springChunk = 20_000

// spring runs one of the jobs in spring/src/main/java/tranche/speed.
func (l *lab) spring(job string, d dataSet, chunkSize int) contender {
	return contender{name: spring, innerName: springJob, command: func(ctx context.Context) *exec.Cmd {
		return l.java(ctx, job, d.name, strconv.Itoa(chunkSize))
	}}.cold()
}

func (l *lab) java(ctx context.Context, arguments ...string) *exec.Cmd {
	flags := []string{"-XX:+UseParallelGC", "-Xms1g", "-Xmx1g", "-cp", l.classPath, "tranche.speed.Main"}
	cmd := exec.CommandContext(ctx, "java", append(flags, arguments...)...)
	cmd.Env = append(os.Environ(), "JDBC_URL="+l.postgres.jdbcURL)
	return cmd
}

// buildSpring compiles the jobs and creates their repository.
func (l *lab) buildSpring(ctx context.Context) (version string, err error) {
	root, err := binary.Root()
	if err != nil {
		return "", err
	}
	project := filepath.Join(root, "bench", "spring")
	if log, err := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", "--file", project).CombinedOutput(); err != nil {
		return "", fmt.Errorf("mvn: %w\n%s", err, log)
	}
	l.classPath = fmt.Sprintf("%[1]s/target/classes:%[1]s/target/dependency/*", project)
	return harness.Output(l.java(ctx, "schema"))
}

// jdbcURL moves the user and password to where the JDBC driver wants them.
func jdbcURL(address url.URL) string {
	query := address.Query()
	if address.User != nil {
		password, _ := address.User.Password()
		query.Set("user", address.User.Username())
		query.Set("password", password)
	}
	address.Scheme, address.User, address.RawQuery = "postgresql", nil, query.Encode()
	return "jdbc:" + address.String()
}
