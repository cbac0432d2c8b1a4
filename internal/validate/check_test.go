package validate_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/catalog"
	"github.com/tranche-dev/tranche/internal/validate"
	"github.com/tranche-dev/tranche/internal/view"
)

func job(t *testing.T, name, spec string) *v1alpha1.BatchJob {
	t.Helper()
	job := &v1alpha1.BatchJob{}
	job.Name = name
	require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &job.Spec))
	return job
}

// Abbreviations for the parts of a job that a case is not about.
var parts = strings.NewReplacer(
	"TASK", "exec: {command: [date]}",
	"READ", "reader: {csv: {path: in.csv, fields: [{name: id, type: int}, {name: price, type: decimal}]}}",
	"LOG", "writers: [{log: {}}]",
	"FOLLOWS", "reader: {changes: {connection: db, table: t}}",
	"CHANGES", "{sql: {connection: db, query: q, keys: [k], incremental: {cursor: c}}}",
	"UPSERT", "writers: [{sql: {connection: db, table: t, mode: Upsert}}]",
	"]PG", "]\nconnections: [{name: db, url: 'postgres://host/db'}]",
	"]DB", "]\nconnections: [{name: db, url: 'sqlite:db'}]",
)

func TestEachMistakeIsNamedWithItsField(t *testing.T) {
	for _, c := range []struct{ spec, field, says string }{
		{`steps: [{name: a, TASK}, {name: a, TASK}]`, "steps[1].name", "another step"},
		{`steps: [{name: load, TASK, transitions: [{exitCode: "*", to: lod}]}]`, "steps[0].transitions[0].to", `did you mean "load"`},
		{`steps: [{name: a, TASK, transitions: [{exitCode: "*", end: Complete}]}, {name: b, TASK}]`, "steps[1].name", "nothing leads"},
		{`steps: [{name: a, TASK, transitions: [{exitCode: X, end: Fail}, {exitCode: X, end: Stop}]}]`, "steps[0].transitions[1].exitCode", "earlier"},
		{`steps: [{name: a, TASK, transitions: [{exitCode: X, to: a, jobExitCode: Z}]}]`, "steps[0].transitions[0].jobExitCode", "without end"},
		{`steps: [{name: a, decide: "'X'"}]`, "steps[0].transitions", "needs transitions"},
		{`steps: [{name: a, decide: "1 > 0", transitions: [{exitCode: X, end: Fail}]}]`, "steps[0].decide", "must give a string"},
		{`steps: [{name: s, split: [{steps: [a]}, {steps: [a]}]}, {name: a, TASK}]`, "steps[0].split[1].steps[0]", "one flow"},
		{`steps: [{name: s, split: [{steps: [a]}]}, {name: a, TASK, transitions: [{exitCode: "*", to: s}]}]`, "steps[1].transitions[0].to", "another flow"},
		{`steps: [{name: a, TASK, skip: {limit: 1}}]`, "steps[0].skip", "does nothing in a tasklet"},
		{`steps: [{name: s, startLimit: 2, split: [{steps: [a]}]}, {name: a, TASK}]`, "steps[0].startLimit", "does nothing in a split"},

		{`steps: [{name: a, READ, LOG, processors: [{keep: "item.prise > 0"}]}]`, "steps[0].processors[0].keep", "price"},
		{`steps: [{name: a, READ, LOG, processors: [{keep: "item.price"}]}]`, "steps[0].processors[0].keep", "must give a bool"},
		{`steps: [{name: a, READ, LOG, processors: [{set: [{name: x, expr: item.z}, {name: z, expr: "1"}]}]}]`, "steps[0].processors[0].set[0].expr", `z`},
		{`steps: [{name: a, READ, LOG, assert: [{rule: "item.id > 0"}]}]`, "steps[0].assert[0].rule", "item"},
		{`steps: [{name: a, READ, writers: [{csv: {path: o, fields: [id, total]}}]}]`, "steps[0].writers[0].csv.fields[1]", `no field "total"`},
		{`steps: [{name: a, READ, writers: [{xlsx: {path: o}}, {xlsx: {path: o, sheet: SHEET1}}]}]`, "steps[0].writers[1].xlsx", "another sheet named"},
		{`steps: [{name: a, READ, writers: [{xlsx: {path: o, maxItems: 2}}, {xlsx: {path: o, sheet: B}}]}]`, "steps[0].writers[1].xlsx", "maxItems"},
		{`steps: [{name: a, READ, writers: [{csv: {path: "$(item.id).csv"}}]}]`, "steps[0].writers[0].csv.path", "item"},
		{`steps: [{name: a, READ, writers: [{text: {path: o, line: x, footer: "$(item.id)"}}]}]`, "steps[0].writers[0].text.footer", "item"},
		{`steps: [{name: a, READ, writers: [{csv: {path: o}}, {jsonl: {path: ./o}}]}]`, "steps[0].writers[1].jsonl.path", "same file"},
		{`steps: [{name: a, READ, LOG, skip: {limit: 1, rejects: {path: in.csv}}}]`, "steps[0].skip.rejects.path", "reader.csv.path names the same file"},
		{`steps: [{name: a, reader: {csv: {path: "$(params.day)"}}, LOG}]`, "steps[0].reader.csv.path", "day"},
		{`steps: [{name: a, reader: {csv: {path: i, encoding: klingon}}, LOG}]`, "steps[0].reader.csv", "klingon"},

		{`steps: [{name: a, reader: {sql: {connection: db, query: q, incremental: {cursor: c}}}, UPSERT}]DB`, "steps[0].reader.sql.incremental", "keys"},
		{`steps: [{name: a, reader: {sql: {connection: db, query: q, keys: [k], incremental: {cursor: c, from: today}}}, UPSERT}]DB`, "steps[0].reader.sql.incremental", "from must be"},
		{`steps: [{name: a, reader: CHANGES, writers: [{sql: {connection: db, table: t, mode: Replace}}]}]DB`, "steps[0].writers[0].sql.mode", "only what is new since the last run"},
		{`steps: [{name: a, reader: CHANGES, writers: [{csv: {path: out/o.csv}}]}]DB`, "steps[0].writers[0].csv.path", "$(run.name)"},
		{`steps: [{name: a, FOLLOWS, UPSERT, sort: [{field: k}]}]PG`, "steps[0].sort", "an earlier version of a row"},
		{`steps: [{name: a, FOLLOWS, UPSERT, distinct: {keys: [k]}}]PG`, "steps[0].distinct", "keep: Last"},
		{`steps: [{name: a, FOLLOWS, UPSERT, join: {reader: {csv: {path: b.csv}}, keys: [k]}}]PG`, "steps[0].join", "use a lookup"},
		{`steps: [{name: a, reader: CHANGES, LOG}]DB`, "steps[0].reader.sql.incremental", "in seen"},
		{`steps: [{name: a, reader: {sql: {connection: db, query: q, keys: [k], incremental: {cursor: c, seen: {file: f}}}}, UPSERT}]DB`, "steps[0].reader.sql.incremental.seen", "does nothing"},
		{`steps: [{name: a, reader: {sql: {connection: db, query: q, keys: [k], incremental: {cursor: c, seen: {file: $(run.date)}}}}, LOG}]DB`, "steps[0].reader.sql.incremental.seen.file", "same file"},
		{`steps: [{name: a, reader: CHANGES, partition: {range: {key: k, count: 2}}, UPSERT}]DB`, "steps[0].reader.sql.incremental", "partitioned"},
		{`steps: [{name: a, reader: CHANGES, groupBy: {keys: [k], into: rows}, UPSERT}]DB`, "steps[0].groupBy", "only those of its rows"},
		{`steps: [{name: a, READ, join: {reader: CHANGES, keys: [id], into: m}, UPSERT}]DB`, "steps[0].join.reader.sql.incremental", "all of its second input"},
		{`steps: [{name: a, reader: CHANGES, join: {READ, kind: Full, keys: [id], into: m}, UPSERT}]DB`, "steps[0].join.kind", "unmatched"},

		{`steps: [{name: a, READ, LOG, skip: {limit: 1, rejects: {path: r}}}, {name: b, READ, LOG, skip: {limit: 1, rejects: {path: r}}}]`, "steps[1].skip.rejects.path", "replace the other's"},
		{
			`steps: [{name: s, split: [{steps: [a]}, {steps: [t]}]}, {name: t, split: [{steps: [b]}]}, {name: a, READ, writers: [{csv: {path: o}}]}, {name: b, READ, writers: [{csv: {path: o}}]}]`,
			"steps[3].writers[0].csv.path", "replace the other's",
		},

		{`steps: [{name: a, READ, writers: [{csv: {path: o}}], partition: {files: {}}}]`, "steps[0].writers[0].csv.path", "all parts would write"},
		{`steps: [{name: a, READ, LOG, skip: {limit: 1, rejects: {path: r}}, partition: {lines: {count: 2}}}]`, "steps[0].skip.rejects.path", "all parts would write"},
		{`steps: [{name: a, READ, LOG, partition: {values: [EU, US]}}]`, "steps[0].partition", "the same work"},
		{`steps: [{name: a, READ, LOG, partition: {range: {key: id, count: 2}}}]`, "steps[0].partition.range", "needs an sql reader"},
		{`steps: [{name: a, READ, processors: [{set: [{name: p, expr: step.partition}]}], LOG, partition: {values: [EU]}}]`, "steps[0].partition", "the same work"},
		{
			`{connections: [{name: db, url: "sqlite:x"}], steps: [{name: a, reader: {sql: {connection: db, query: SELECT 1, keys: [id]}}, LOG, partition: {range: {key: k, count: 2}}}]}`,
			"steps[0].partition.range.key", "would move to another part",
		},
		{`steps: [{name: a, READ, writers: [{csv: {path: $(step.partition)}}], assert: [{rule: "true"}], partition: {files: {}}}]`, "steps[0].assert", "staging folder"},
		{`steps: [{name: a, TASK, partition: {files: {}}}]`, "steps[0].partition", "a reader of files"},
		{`steps: [{name: a, READ, LOG, partition: {files: {}, parallelism: 33}}]`, "steps[0].partition.parallelism", "mode: Pods"},
		{`steps: [{name: a, reader: {csv: {path: "*.csv", files: {onlyNew: true}}}, LOG, partition: {files: {}}}]`, "steps[0].reader.csv.files", "drop folder"},
		{`steps: [{name: a, reader: {csv: {path: "*.csv", files: {moveTo: done/}}}, writers: [{csv: {path: "$(run.date)/run.name"}}]}]`, "steps[0].writers[0].csv.path", "put $(run.name)"},
		{`steps: [{name: a, reader: {text: {path: "*", files: {onlyNew: true}}}, writers: [{csv: {path: "$(run.date)/run-name.csv"}}]}]`, "steps[0].writers[0].csv.path", "put $(run.name)"},
		{`steps: [{name: a, reader: {text: {path: "*", files: {onlyNew: true}}}, writers: [{csv: {path: "$(size(run.name)).csv"}}]}]`, "steps[0].writers[0].csv.path", "put $(run.name)"},
		{`steps: [{name: a, reader: {text: {path: "*", files: {onlyNew: true}}}, writers: [{csv: {path: "$(run.name)/../a.csv"}}]}]`, "steps[0].writers[0].csv.path", "put $(run.name)"},
		{`{connections: [{name: q, url: "amqp://h"}, {name: db, url: "sqlite:db"}], steps: [{name: a, reader: {amqp: {connection: q, queue: q}},
			writers: [{sql: {connection: db, table: t, mode: Replace}}]}]}`, "steps[0].writers[0].sql.mode", "only copy"},
		{`{concurrencyPolicy: Allow, connections: [{name: q, url: "amqp://h"}], steps: [{name: a, reader: {amqp: {connection: q, queue: q}}, writers: [{csv: {path: a.csv}}]}]}`, "steps[0].writers[0].csv.path", "have left the queue"},
		{`steps: [{name: a, reader: {text: {path: "*", files: {onlyNew: true}}}, writers: [{csv: {path: "$(run.date).csv"}}]}]`, "steps[0].writers[0].csv.path", "put $(run.name)"},
		{`steps: [{name: a, READ, writers: [{csv: {path: step-partition.csv}}], partition: {files: {}}}]`, "steps[0].writers[0].csv.path", "all parts"},
		{`steps: [{name: a, reader: {csv: {path: "$('step.partition')"}}, LOG, partition: {values: [EU]}}]`, "steps[0].partition", "the same work"},
		{
			`steps: [{name: a, READ, LOG, skip: {limit: 1, rejects: {path: step.name}}}, {name: b, READ, LOG, skip: {limit: 1, rejects: {path: step.name}}}]`,
			"steps[1].skip.rejects.path", "replace the other's",
		},
		{`steps: [{name: a, READ, writers: [{csv: {path: o, maxItems: 2, footer: ["step['counts'].write"]}}]}]`, "steps[0].writers[0].csv.footer[0]", "one file"},
		{`steps: [{name: a, READ, writers: [{csv: {path: o, fields: [id, id]}}]}]`, "steps[0].writers[0].csv.fields[1]", "listed twice"},
		{`steps: [{name: a, READ, writers: [{fixed: {path: o, fields: [{name: ide, width: 3}]}}]}]`, "steps[0].writers[0].fixed.fields[0].name", "no field"},
		{`steps: [{name: a, READ, LOG, concurrency: 2}]`, "steps[0].concurrency", "without processors"},
		{`steps: [{name: a, container: {image: "$(params.x)"}}]`, "steps[0].container.image", "must not choose"},
		{`steps: [{name: a, container: {image: i, args: ["$(params.x)"]}}]`, "steps[0].container.args[0]", "x"},
		{`steps: [{name: a, container: {image: i}, retry: {maxAttempts: 2}}]`, "steps[0].retry", "does nothing in a container step"},

		{`{schedule: {cron: "0 0 31 2 *"}, steps: [{name: a, TASK}]}`, "schedule.cron", "never fires"},
		{`{schedule: {cron: "@daily", timeZone: Berlin}, steps: [{name: a, TASK}]}`, "schedule.timeZone", "IANA"},
		{`{schedule: {cron: "@daily", catchUp: All}, concurrencyPolicy: Replace, steps: [{name: a, TASK}]}`, "schedule.catchUp", "the one before"},
		{`{schedule: {cron: "@daily"}, parameters: [{name: day}], steps: [{name: a, TASK}]}`, "parameters[0]", "needs a default"},
		{`{dueWithin: 0s, steps: [{name: a, TASK}]}`, "dueWithin", "every run would be late"},
		{`{autoRestart: {limit: 1}, restartable: false, steps: [{name: a, TASK}]}`, "autoRestart", "refuses every restart"},

		{`steps: [{name: a, READ, writers: [{sql: {connection: db, table: t}}]}]`, "steps[0].writers[0].sql.connection", `no "db"`},
		{`{connections: [{name: db, url: "smtp://h"}], steps: [{name: a, sql: {connection: db, statements: [{text: x}]}}]}`, "steps[0].sql.connection", "postgres:"},
		{`{connections: [{name: db, url: "jdbc:postgresql://h"}], steps: [{name: a, sql: {connection: db, statements: [{text: x}]}}]}`, "steps[0].sql.connection", "JDBC"},

		{`steps: [{name: a, TASK, listeners: [{events: [afterJob], log: {}}]}]`, "steps[0].listeners[0].events[0]", "spec.listeners"},
		{`steps: [{name: a, TASK, listeners: [{events: [afterRead], log: {}}]}]`, "steps[0].listeners[0].events[0]", "never happens"},
		{`steps: [{name: a, TASK, listeners: [{events: [beforeStep], setExitCode: X}]}]`, "steps[0].listeners[0].events[0]", "only in afterStep"},
		{`steps: [{name: a, READ, LOG, listeners: [{events: [afterRead], when: "item.prise > 1", log: {}}]}]`, "steps[0].listeners[0].when", "price"},
		{`steps: [{name: a, READ, LOG, listeners: [{events: [afterWrite], log: {message: "$(item.id)"}}]}]`, "steps[0].listeners[0].log.message", "has no item"},

		{`{parameters: [{name: size, type: int, default: many}], steps: [{name: a, TASK}]}`, "parameters[0].default", "many"},
		{`{parameters: [{name: p, enum: [a], default: b}], steps: [{name: a, TASK}]}`, "parameters[0].default", "not allowed"},
		{`{parameters: [{name: p, pattern: "a)(b"}], steps: [{name: a, TASK}]}`, "parameters[0].pattern", "regexp"},
		{`{parameters: [{name: p, default: "$(params.q)"}, {name: q}], steps: [{name: a, TASK}]}`, "parameters[0].default", "q"},
		{`{parameters: [{name: p, default: "$(step.name)"}], steps: [{name: a, TASK}]}`, "parameters[0].default", "only run"},
		{`{pod: {volumeMounts: [{name: data, mountPath: /data}]}, steps: [{name: a, TASK}]}`, "pod.volumeMounts[0].name", `no "data"`},
	} {
		problems := validate.Job(job(t, "job", parts.Replace(c.spec)))
		if assert.Len(t, problems, 1, c.spec) {
			assert.Equal(t, "spec."+c.field, problems[0].Field, c.spec)
			assert.Contains(t, problems[0].Message, c.says, c.spec)
		}
	}
}

func TestSoundJobsPass(t *testing.T) {
	for _, spec := range []string{
		`steps: [{name: a, reader: {csv: {path: "*.csv", files: {moveTo: done/}}}, writers: [{csv: {path: "$('in-' + run.name)/out"}}], skip: {limit: 1, rejects: {path: "$(run.instance).bad"}}}]`,
		`steps: [{name: a, reader: {csv: {path: "*.csv", files: {minAge: 2m, onlyNew: false}}}, writers: [{csv: {path: out}}], skip: {limit: 1, rejects: {path: bad}}}]`,
		`steps: [{name: a, reader: {csv: {path: in.csv}}, processors: [{keep: "item.any != ''"}], writers: [{csv: {path: in.csv, fields: [any]}}]}]`,
		`steps: [{name: a, READ, processors: [{custom: {name: tax}}, {keep: "item.tax > 0"}], LOG}]`,
		`steps: [{name: a, READ, processors: [{set: [{name: x, expr: "item.price * 1.19"}]}], LOG, listeners: [{events: [afterProcess], when: "item.x > 1", log: {}}]}]`,
		`steps: [{name: a, TASK, transitions: [{exitCode: "*", end: Stop}]}, {name: b, TASK}]`,
		`steps: [{name: a, TASK, transitions: [{exitCode: AGAIN, to: a}, {exitCode: "*", end: Complete}]}]`,
		`steps: [{name: a, reader: {csv: {path: "step/partition/*.csv"}}, LOG, partition: {files: {}}}]`,
		`steps: [{name: a, READ, writers: [{text: {path: o, line: x, maxItems: 2, header: see step.counts}}]}]`,
		`steps: [{name: a, READ, writers: [{fixed: {path: o, fields: [{name: id, width: 3}, {name: id, width: 5}]}}]}]`,
		`steps: [{name: s, split: [{steps: [b, a]}]}, {name: a, TASK}, {name: b, TASK}, {name: last, TASK}]`,
	} {
		assert.Empty(t, validate.Job(job(t, "job", parts.Replace(spec))), spec)
	}
}

func TestSplitsThatHoldEachOtherAreRefused(t *testing.T) {
	assert.Len(t, validate.Job(job(t, "job", `steps: [{name: a, split: [{steps: [b]}]}, {name: b, split: [{steps: [a]}]}]`)), 2)
}

func TestAWrongURLIsNeverQuoted(t *testing.T) {
	_, err := catalog.Scheme("hunter2:hunter2@host", "sql")
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestGraph(t *testing.T) {
	drawn := view.Graph(job(t, "job", parts.Replace(`
steps:
  - {name: end, TASK, transitions: [{exitCode: "*", to: which}, {exitCode: 'A "B"', end: Stop, to: both}]}
  - {name: which, decide: "'X'", transitions: [{exitCode: X, to: both}, {exitCode: Z, end: Fail, jobExitCode: LATE}]}
  - {name: both, split: [{steps: [other]}]}
  - {name: other, job: {name: child}}
`)))
	assert.Equal(t, `flowchart TD
  start((start)) --> s0
  s0["end"]
  s1{"which"}
  subgraph s2 ["both"]
    s3[["other: child"]]
    s2_0_end0(["Complete"])
    s3 --> s2_0_end0
  end
  s0 -->|"#42;"| s1
  job_end0(["Stop"])
  job_end0 -.->|restart| s2
  s0 -->|"A #34;B#34;"| job_end0
  s1 -->|"X"| s2
  job_end1(["Fail LATE"])
  s1 -->|"Z"| job_end1
  job_end2(["Complete"])
  s2 --> job_end2
`, drawn)
}
