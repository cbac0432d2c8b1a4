package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"strings"
	"sync"

	"github.com/tranche-dev/tranche/bench/harness"
)

const (
	pgloader = "pgloader"
	sling    = "Sling"
)

// pgloader has a reading and a writing worker for each table that it is copying.
func (c *tableCopy) pgloader() contender {
	return contender{name: pgloader, command: func(ctx context.Context) *exec.Cmd {
		script := fmt.Sprintf("LOAD DATABASE FROM %s INTO %s WITH workers = %d, concurrency = 1", c.source, c.target.url, 2*tablesAtOnce)
		if strings.HasPrefix(c.source, "mysql:") {
			script += fmt.Sprintf(" ALTER SCHEMA '%s' RENAME TO 'public'", path.Base(c.source))
		}
		return runPgloader(ctx, script)
	}}
}

// pgloaderLoad has a reader and two writers, and keeps the table's key in place as the other programs do.
func (l *lab) pgloaderLoad(d dataSet) contender {
	return contender{name: pgloader, command: func(ctx context.Context) *exec.Cmd {
		return runPgloader(ctx, fmt.Sprintf(`LOAD CSV FROM '%s' WITH ENCODING UTF-8 INTO %s TARGET TABLE %s
			WITH skip header = 1, fields optionally enclosed by '"', fields escaped by double-quote, fields terminated by ',',
			workers = 4, concurrency = 2`, l.Path(d.file), l.postgres.url, d.name))
	}}.cold()
}

func runPgloader(ctx context.Context, script string) *exec.Cmd {
	// With its default heap of 1 GB, it may run out of memory.
	const run = `cat >copy.load && exec pgloader --dynamic-space-size 4096 --quiet --on-error-stop --root-dir "$PWD/pgloader/" copy.load`
	cmd := exec.CommandContext(ctx, "sh", "-c", run)
	cmd.Stdin = strings.NewReader(script + ";\n")
	return cmd
}

func pgloaderVersion(ctx context.Context) (string, error) {
	printed, err := harness.Output(exec.CommandContext(ctx, "pgloader", "--version"))
	_, version, _ := strings.Cut(printed, `"`)
	version, _, _ = strings.Cut(version, `"`)
	return version, err
}

// sling runs as several processes that each take a share of the tables, since only its paid edition has threads.
func (c *tableCopy) sling() contender {
	return contender{name: sling, command: func(ctx context.Context) *exec.Cmd {
		schema := "public"
		if strings.HasPrefix(c.source, "mysql:") {
			schema = path.Base(c.source)
		}
		var replications []string
		for share := range tablesAtOnce {
			var streams []string
			for i := share; i < tableCount; i += tablesAtOnce {
				streams = append(streams, fmt.Sprintf(`"%s.%s": {}`, schema, tableName(i)))
			}
			replications = append(replications, `{"source": "SOURCE", "target": "TARGET", "streams": {`+strings.Join(streams, ", ")+`},
				"defaults": {"mode": "full-refresh", "object": "public.{stream_table}", "target_options": {"table_keys": {"primary": ["id"]}}}}`)
		}
		const script = `for replication; do
			n=$((n + 1)) && echo "$replication" >sling-$n.json
			SLING_HOME_DIR=$PWD/sling-$n sling run --replication sling-$n.json & started="$started $!"
		done
		for process in $started; do wait $process || failed=1; done; exit $failed`
		cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", script, "sh"}, replications...)...)
		cmd.Env = append(c.slingEnv(), "SOURCE="+c.source, "TARGET="+c.target.url)
		return cmd
	}}
}

// slingLoad lets it guess the types from its first rows: with --columns, it inserts values into the wrong ones.
// The database is known only once the work is prepared.
func (l *lab) slingLoad(d dataSet, into func() (url, schema string)) contender {
	return contender{name: sling, command: func(ctx context.Context) *exec.Cmd {
		url, schema := into()
		return l.runSling(ctx, url, "--src-stream", "file://"+l.Path(d.file), "--src-options", `{"empty_as_null": true}`,
			"--tgt-conn", "DB", "--tgt-object", schema+"."+d.name, "--mode", "truncate")
	}}.cold()
}

func (l *lab) slingExport(d dataSet) contender {
	return contender{name: sling, command: func(ctx context.Context) *exec.Cmd {
		return l.runSling(ctx, l.postgres.url, "--src-conn", "DB", "--src-stream", d.inOrder(), "--tgt-object", "file://"+l.Path(exportedFile),
			"--tgt-options", `{"datetime_format": "YYYY-MM-DD HH:mm:ss"}`)
	}}.cold()
}

func (l *lab) runSling(ctx context.Context, url string, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sling", append([]string{"run"}, arguments...)...)
	cmd.Env = append(l.slingEnv(), "DB="+url)
	return cmd
}

// refusingProxy keeps Sling from asking GitHub for a newer version, which no setting switches off.
var refusingProxy = sync.OnceValue(func() string { return httptest.NewServer(http.NotFoundHandler()).URL })

// slingEnv has nothing of the user's but the path: Sling takes every URL among the variables for a connection.
func (l *lab) slingEnv() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + l.Root, "SLING_DISABLE_TELEMETRY=true",
		"HTTPS_PROXY=" + refusingProxy(), "HTTP_PROXY=" + refusingProxy(),
		"SLING_DIRECT_INSERT=true", "SLING_LOADED_AT_COLUMN=false", // Or it would go by way of a temporary table, and add a column.
	}
}

func (l *lab) slingVersion(ctx context.Context) (string, error) {
	cmd := exec.CommandContext(ctx, "sling", "--version")
	cmd.Env = l.slingEnv()
	printed, err := harness.Output(cmd)
	return strings.TrimPrefix(printed, "Version: "), err
}
