package compile_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/scratch"
	"github.com/tranche-dev/tranche/internal/validate"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/manifest"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

const (
	leftFile  = `reader: {csv: {path: DIR/left.csv, fields: [{name: k, type: int}, {name: g}, {name: v, type: decimal}]}}`
	rightFile = `reader: {csv: {path: DIR/right.csv, fields: [{name: k, type: decimal}, {name: w, type: int}]}}`
	toLines   = `writers: [{jsonl: {path: DIR/out}}]`
)

// sortingSite has two inputs with a bad record each, and spills every few records.
func sortingSite(t *testing.T) *site {
	s := newSite(t)
	s.sortMemory = 300
	s.write("left.csv", "k,g,v\n3,a,1.5\n1,b,2\n,a,4\n3,b,8\n2,c,x\n4,a,16\n1,b,32\n")
	s.write("right.csv", "k,w\n3.0,1\n5,2\n,3\n3.00,4\n1,y\n1,5\n")
	return s
}

func oneStep(fields ...string) string {
	return "steps: [{name: s, " + strings.Join(fields, ", ") + "}]"
}

func items(result runner.Instance) runner.Counts {
	counts := result.Counts()
	counts.Commit, counts.Rollback = 0, 0
	return counts
}

func TestEachStageSurvivesAnyCrashOrFreeze(t *testing.T) {
	const join = "join: {kind: %s, keys: [k], into: r, " + rightFile + "}"
	for name, c := range map[string]struct {
		stages, line, want, rejects string
		counts                      runner.Counts
	}{
		"sort": {
			"sort: [{field: k, order: Descending}]", "$(item.v)@$(source.line)", "16@7 1.5@2 8@5 2@3 32@8 4@4", "left.csv:6",
			runner.Counts{Read: 6, Write: 6, ReadSkip: 1},
		},
		"distinct": {
			"distinct: {keys: [k], keep: Last}", "$(item.v)@$(source.line)", "32@8 8@5 16@7 4@4", "left.csv:6",
			runner.Counts{Read: 6, Write: 4, Filter: 2, ReadSkip: 1},
		},
		"inner join": {
			fmt.Sprintf(join, "Inner"), "$(item.v):$(item.r.w)", "2:5 32:5 1.5:1 1.5:4 8:1 8:4", "right.csv:6 left.csv:6",
			runner.Counts{Read: 8, Write: 6, Filter: 2, ReadSkip: 2},
		},
		"groups": {
			"groupBy: {keys: [g], totals: [{name: t, sum: item.v}, {name: m, min: item.k}]}", "$(item.g)$(item.t),$(item.m)@$(source.line)",
			"a21.5,3@2 b42,1@3", "left.csv:6",
			runner.Counts{Read: 2, Write: 2, ReadSkip: 1},
		},
		"all": {
			"distinct: {keys: [k]}, " + fmt.Sprintf(join, "Full") + `, sort: [{field: t, order: Descending}],
			groupBy: {keys: [g], into: rows, totals: [{name: t, sum: "item.r.?w"}]}`,
			"$(item.g)$(item.t),$(size(item.rows))", "a5,4 b5,1 5,2", "right.csv:6 left.csv:6",
			runner.Counts{Read: 5, Write: 3, Filter: 2, ReadSkip: 2},
		},
	} {
		job := oneStep(leftFile, c.stages, "chunkSize: 3, skip: {limit: 2, rejects: {path: DIR/rejects}}",
			`writers: [{text: {path: DIR/out, line: "`+c.line+`"}}]`)
		trial := func(t *testing.T) runnertest.Trial {
			s := sortingSite(t)
			return runnertest.Trial{
				Job: func() *runner.Job { return s.job(job) },
				Check: func(result runner.Instance) {
					require.Equal(t, runner.Completed, result.Status, "%v", result.Failure)
					assert.Equal(t, c.want, strings.Join(strings.Fields(s.read("out")), " "))
					assert.Equal(t, c.counts, items(result))
					places := strings.NewReplacer(":", `","line":`, " ", `,.*\n.*`).Replace(c.rejects)
					assert.Regexp(t, `^.*`+places+`,.*\n$`, s.read("rejects"))
				},
			}
		}
		t.Run(name+" crashes", func(t *testing.T) { t.Parallel(); runnertest.CrashEverywhere(t, trial) })
		t.Run(name+" freezes", func(t *testing.T) { t.Parallel(); runnertest.FreezeEverywhere(t, trial) })
	}
}

func TestAHalfDoneSortNamesWhatHasChanged(t *testing.T) {
	job := func(order, rule string) string {
		return oneStep(leftFile, "join: {keys: [k], into: r, "+rightFile+"}, sort: [{field: r.w, order: "+order+"}, {field: v}]",
			"chunkSize: 1, skip: {limit: 2}, processors: [{validate: {rule: "+rule+"}}]", `writers: [{text: {path: DIR/out, line: $(item.v)}}]`)
	}
	s := sortingSite(t)
	s.run(job("Ascending", "item.v != 32"), runner.Failed)
	for file, says := range map[string]string{"left.csv": "the step's reader has changed", "right.csv": "the join's reader has changed"} {
		before := s.read(file)
		for _, edited := range []string{strings.Replace(before, "4\n", "7\n", 1), before + before[strings.LastIndex(before, "\n1,")+1:]} {
			s.write(file, edited)
			failure := s.run(job("Ascending", "item.v > 0"), runner.Failed).Failure
			assert.Equal(t, runner.ReasonInputChanged, failure.Reason)
			assert.Contains(t, failure.Message, says)
		}
		s.write(file, before)
	}
	assert.Contains(t, s.run(job("Descending", "item.v > 0"), runner.Failed).Failure.Message, "sort[0].order has changed")
	s.run(job("Ascending", "item.v > 0"), runner.Completed)
	assert.Equal(t, "1.5 8 1.5 8 2 32 4 16", strings.Join(strings.Fields(s.read("out")), " "))
}

func TestBadRecordsFailAStepWhileItsInputCanStillBeMended(t *testing.T) {
	for _, stage := range []string{"sort: [{field: k}]", "groupBy: {keys: [g]}", "groupBy: {keys: [g], into: rows}"} {
		s, job := sortingSite(t), oneStep(leftFile, stage, "chunkSize: 1", toLines)
		assert.EqualValues(t, 6, s.run(job, runner.Failed).Failure.Line)
		s.write("left.csv", strings.Replace(s.read("left.csv"), "x", "0", 1))
		s.run(job, runner.Completed)
	}
}

func TestAQueryThatComesInAnotherOrderResumes(t *testing.T) {
	const query = `reader: {sql: {connection: db, query: "SELECT k, v FROM t%s"}}`
	unordered := fmt.Sprintf(query, "")
	run := func(stages string, killed bool) (*site, string) {
		s := newSite(t)
		s.query("CREATE TABLE t AS SELECT 1 AS k, 1 AS v UNION ALL VALUES (1, 2), (1, 3), (2, 4), (2, 5), (3, 6), (1, 7), (3, 8)")
		job := func(rule string) string {
			return oneStep(stages, "chunkSize: 1, processors: [{validate: {rule: "+rule+"}}]", toLines)
		}
		if killed {
			s.run(job("step.counts.read < 2"), runner.Failed)
			s.query("UPDATE t SET rowid = -rowid")
		}
		return s, job("step.counts.read < 99")
	}
	for _, stages := range []string{
		unordered + ", sort: [{field: k}]",
		unordered + ", distinct: {keys: [k]}",
		unordered + ", groupBy: {keys: [k], into: rows}",
		unordered + ", groupBy: {keys: [k], totals: [{name: v, max: item.v}]}",
		unordered + ", join: {keys: [k], into: r, " + unordered + "}",
	} {
		unbroken, job := run(stages, false)
		unbroken.run(job, runner.Completed)
		broken, job := run(stages, true)
		broken.run(job, runner.Completed)
		assert.Equal(t, unbroken.read("out"), broken.read("out"), stages)
	}
	s, job := run(fmt.Sprintf(query, " ORDER BY k")+", sort: [{field: k}]", true)
	assert.Contains(t, s.run(job, runner.Failed).Failure.Message, "ORDER BY leaves ties")
}

func TestKeysThatOnlyTheInputShowsToBeUnlikeFailAJoin(t *testing.T) {
	const job = `steps: [{name: s, reader: {%s}, join: {kind: Inner, keys: [k], into: r, reader: {%s}}, writers: [{text: {path: DIR/out, line: x}}]}]`
	const text, json, other = "csv: {path: DIR/text}", "jsonl: {path: DIR/json}", "jsonl: {path: DIR/other}"
	const times = "jsonl: {path: DIR/%s, fields: [{name: k, type: timestamp}]}"
	for _, c := range []struct{ left, right, json, other, says string }{
		{text, json, `{"k":1}`, "", `the key "k" is "1" (string) at DIR/text:2 of the step's reader, but 1 (int) at DIR/json:1`},
		{json, other, `{"k":1}` + "\n" + `{"k":"2"}`, `{"k":2}`, `"2" (string) at DIR/json:2`},
		{text, `sql: {connection: db, query: SELECT 1 AS k}`, "", "", "could never match"},
		{text, json, `{"key":"1"}`, "", `in the join's reader: no field "k"`},
		{json, other, `{"k":1.00}` + "\n" + `{"k":null}`, `{"k":1}` + "\n" + `{"k":null}`, ""},
		{fmt.Sprintf(times, "json"), fmt.Sprintf(times, "other"), `{"k":"2026-01-01T12:00:00Z"}`, `{"k":"2026-01-01T13:00:00+01:00"}`, ""},
		{fmt.Sprintf(times, "json"), fmt.Sprintf(times, "other"), `{"k":"2026-01-01T12:00:00Z"}`, `{"k":"2026-01-01T12:00:00"}`, "without a zone"},
	} {
		s := newSite(t)
		s.write("text", "k,n\n1,1\n")
		s.write("json", c.json+"\n")
		s.write("other", c.other+"\n")
		if c.says == "" {
			assert.EqualValues(t, 1, s.run(fmt.Sprintf(job, c.left, c.right), runner.Completed).Steps[0].Counts.Write)
		} else {
			assert.Contains(t, s.run(fmt.Sprintf(job, c.left, c.right), runner.Failed).Failure.Message, strings.ReplaceAll(c.says, "DIR", s.dir))
		}
	}
}

func TestAnInputWithoutFieldsIsJustEmpty(t *testing.T) {
	const empty, some = "reader: {jsonl: {path: DIR/empty}}", "reader: {list: {items: [{k: 1, v: 2}]}}"
	for stages, want := range map[string]string{
		empty + ", distinct: {keys: [a]}, sort: [{field: b}]":                                        "",
		empty + ", groupBy: {keys: [a], totals: [{name: t, sum: item.b}]}, sort: [{field: t}]":       "",
		empty + ", groupBy: {keys: [a], into: rows}":                                                 "",
		empty + ", join: {kind: Full, keys: [k], into: r, " + some + "}, sort: [{field: r.v}]":       `{"k":1,"r":{"k":1,"v":2}}`,
		some + ", join: {keys: [k], into: r, " + empty + "}, processors: [{keep: '!has(item.r.v)'}]": `{"k":1,"v":2,"r":null}`,
	} {
		s := newSite(t)
		s.write("empty", "")
		s.run(oneStep(stages, toLines), runner.Completed)
		assert.Equal(t, want, strings.TrimSpace(s.read("out")), stages)
	}
}

func TestAGroupWithATermThatCannotBeAddedIsRejected(t *testing.T) {
	s := newSite(t)
	s.write("in.csv", "k,n\na,1\nb,2\na,many\nb,\nc,\nb,0.50\n")
	s.run(oneStep("reader: {csv: {path: DIR/in.csv}}, groupBy: {keys: [k], totals: [{name: t, sum: item.n}]}",
		"skip: {limit: 1, rejects: {path: DIR/rejects}}", toLines), runner.Completed)
	assert.Equal(t, []string{`{"k":"b","t":2.50}`, `{"k":"c","t":null}`}, strings.Fields(s.read("out")))
	assert.Regexp(t, `"line":4,"error":"total t: .*, so the group of k = \\"a\\" is incomplete","record":{"k":"a","rows":\[{"k":"a","n":"many"}]}`, s.read("rejects"))
}

func TestPartsSortTheirOwnInputsAndShareNoKey(t *testing.T) {
	s := newSite(t)
	job := oneStep(`partition: {values: [a, b]}, reader: {csv: {path: "DIR/$(step.partition).csv"}}, distinct: {keys: [k]}`,
		`join: {kind: Inner, keys: [k], into: r, reader: {csv: {path: "DIR/$(step.partition).csv"}}}`,
		`writers: [{text: {path: "DIR/$(step.partition).txt", line: $(item.k)$(item.r.n)}}]`)
	s.write("a.csv", "k,n\ny,1\nx,2\ny,3\n")
	s.write("b.csv", "k,n\nz,1\ny,1\n")
	assert.Contains(t, s.run(job, runner.Failed).Failure.Message, `distinct: k = "y" is also at`)
	s.write("b.csv", "k,n\nz,1\n")
	assert.Equal(t, runner.Counts{Read: 5, Write: 4, Filter: 1}, items(s.run(job, runner.Completed)))
	assert.Equal(t, "x2\ny1\ny3\n", s.read("a.txt"))
}

func TestASortShowsItsProgressAndStopsWhenAsked(t *testing.T) {
	s, stop := newSite(t), make(chan struct{})
	s.components = []manifest.Component{manifest.Reader("endless", func(manifest.Setup, struct{}) (runner.Reader[struct{ K int }], error) {
		return runner.ReaderFunc[struct{ K int }](func(context.Context) (struct{ K int }, error) { return struct{ K int }{1}, nil }), nil
	})}
	s.launch.Stop = stop
	ask := sync.OnceFunc(func() { close(stop) })
	s.launch.Observe = func(instance runner.Instance) {
		if len(instance.Steps) > 0 && instance.Steps[0].Progress.Sorting > 0 {
			ask()
		}
	}
	result := s.run(oneStep("reader: {custom: {name: endless}}, groupBy: {keys: [k]}", toLines), runner.Stopped)
	assert.Zero(t, result.Steps[0].Progress)
}

func TestWhatCannotBeRightIsRefused(t *testing.T) {
	const table = "reader: {sql: {connection: db, query: SELECT * FROM t, keys: [k, g]}}"
	const ranges, join = table + ", partition: {range: {key: k, count: 2}}", "join: {keys: [k], into: r, " + rightFile + "}"
	for step, want := range map[string]string{
		leftFile + ", sort: [{field: kk}]":                                                                      `sort: no field "kk"`,
		leftFile + ", sort: [{field: k}, {field: k}]":                                                           "listed twice",
		leftFile + ", distinct: {keys: [z]}":                                                                    `distinct.keys: no field "z"`,
		leftFile + ", join: {keys: [k], into: v, " + rightFile + "}":                                            `already has a field "v"`,
		leftFile + ", join: {keys: [g], into: r, " + rightFile + "}":                                            `in the join's reader: no field "g"`,
		leftFile + ", join: {keys: [k], into: r, reader: {csv: {path: r, fields: [{name: k}]}}}":                "type int in the step's reader, and string",
		leftFile + ", join: {keys: [k], into: r, reader: {csv: {path: r, files: {onlyNew: true}}}}":             "cannot be a drop folder",
		leftFile + ", join: {keys: [k], into: r, reader: {amqp: {connection: db, queue: q}}}":                   "cannot be read again",
		leftFile + ", " + join + ", processors: [{keep: has(item.r.v)}]":                                        `item.r has no field "v"`,
		leftFile + ", " + join + ", processors: [{keep: item.r.w == 'a'}]":                                      "processors[0].keep",
		leftFile + ", " + join + ", sort: [{field: r.v}]":                                                       `r has no field "v"`,
		leftFile + ", " + join + ", skip: {limit: 1, rejects: {path: DIR/right.csv}}":                           "names the same file",
		leftFile + ", groupBy: {keys: [g], totals: [{name: g, sum: item.v}]}":                                   "one of the keys",
		leftFile + ", groupBy: {keys: [g], totals: [{name: t, sum: item.v > 1}]}":                               "must give a decimal",
		leftFile + ", groupBy: {keys: [g], totals: [{name: t, sum: step.counts.read}]}":                         "before anything is counted",
		leftFile + ", groupBy: {keys: [g], totals: [{name: t, max: item.g}]}, processors: [{keep: item.t > 1}]": "processors[0].keep",
		leftFile + ", groupBy: {keys: [g]}, sort: [{field: v}]":                                                 `sort: no field "v"`,
		leftFile + ", partition: {lines: {count: 2}}, sort: [{field: k}]":                                       "sort would see only a part",
		leftFile + ", partition: {files: {}}, " + join:                                                          "the same records of the join",
		ranges + ", distinct: {keys: [g]}":                                                                      "one of distinct's keys",
		ranges + ", sort: [{field: g}]":                                                                         "sorted by itself",
		ranges + ", groupBy: {keys: [g]}":                                                                       "would cut groups in two",
		"reader: {amqp: {connection: db, queue: q}}, sort: [{field: body}]":                                     "cannot be read again",
		"reader: {sql: {connection: db, query: TABLE t}}, distinct: {keys: [k], keep: Last}":                    "no first or last row",
	} {
		_, err := validate.Resolve(newSite(t).parse("job", oneStep(step, "writers: [{log: {}}]")), nil)
		assert.ErrorContains(t, err, want, step)
	}
}

func TestAnIncrementalReaderIsSortedARunAtATime(t *testing.T) {
	edits := []string{"chunkSize: 2", `chunkSize: 2
    join: {keys: [id], into: r, reader: {list: {items: [{id: 1}]}}}
    sort: [{field: id, order: Descending}]`}
	forEach(t, appending, func(t *testing.T, writer string) {
		runnertest.CrashEverywhere(t, func(t *testing.T) runnertest.Trial {
			f := newFollower(t, writer)
			return runnertest.Trial{
				Job: func() *runner.Job { return f.job(f.spec(edits...)) },
				Check: func(result runner.Instance) {
					require.Equal(t, runner.Counts{Read: 3, Write: 3}, items(result), "%v", result.Failure)
					assert.Equal(t, "1a 2a 3a", f.written())
				},
			}
		})
		f := newFollower(t, writer)
		assert.Equal(t, []int{3, 0}, []int{f.sync(edits...), f.sync(edits...)})
		f.query("INSERT INTO t VALUES (4, 'a', '2020-01-04 00:00:00')")
		assert.Equal(t, []int{1, 0}, []int{f.sync(edits...), f.sync()})
	})
}

func TestAMistakeInAWriterOrProcessorShowsBeforeTheSort(t *testing.T) {
	for rest, says := range map[string]string{
		"writers: [{sql: {connection: db, table: absent}}]": "absent",
		"processors: [{keep: item.m > 1}], " + toLines:      `no field "m"`,
	} {
		s := newSite(t)
		s.sortMemory = 1
		t.Setenv(scratch.LimitVariable, "1") // So a sort would fail.
		s.write("in.csv", "k,n\n"+strings.Repeat("1,1\n", 9))
		assert.Contains(t, s.run(oneStep("reader: {csv: {path: DIR/in.csv}}, sort: [{field: k}]", rest), runner.Failed).Failure.Message, says)
	}
}

// flaky gives the keys 2 and 1, but fails before the second if it has failures left.
type flaky struct{ at, failures int }

func (f *flaky) Open(context.Context, runner.State) error { f.at = 0; return nil }
func (*flaky) Save(context.Context) (runner.State, error) { return nil, nil }
func (*flaky) Close() error                               { return nil }

func (f *flaky) Read(context.Context) (item struct{ K int }, _ error) {
	f.at++
	switch {
	case f.at > 2:
		return item, io.EOF
	case f.at == 2 && f.failures > 0:
		f.failures--
		return item, runner.Transient(errors.New("the line is down"))
	}
	return struct{ K int }{3 - f.at}, nil
}

func TestASortIsRetriedOnlyIfItsInputsCanBeReadAgain(t *testing.T) {
	for second, status := range map[string]runner.BatchStatus{"again": runner.Completed, "once": runner.Failed} {
		s := newSite(t)
		for name, reader := range map[string]runner.Reader[struct{ K int }]{
			"flaky": &flaky{failures: 1}, "again": &flaky{}, "once": runner.ReaderFunc[struct{ K int }](new(flaky).Read),
		} {
			s.components = append(s.components,
				manifest.Reader(name, func(manifest.Setup, struct{}) (runner.Reader[struct{ K int }], error) { return reader, nil }))
		}
		result := s.run(oneStep("reader: {custom: {name: flaky}}, join: {keys: [k], into: r, reader: {custom: {name: "+second+"}}}",
			"retry: {backoff: 1ms}", `writers: [{text: {path: DIR/out, line: "$(item.k):$(item.r.?k)"}}]`), status)
		if status == runner.Completed {
			assert.Equal(t, "1:1\n2:2\n", s.read("out"))
		} else {
			assert.Contains(t, result.Failure.Message, "the line is down")
		}
	}
}

func TestTheGreatestOfNumbersThatAreTextIsNotGuessed(t *testing.T) {
	job := func(total string) string {
		return oneStep("reader: {csv: {path: DIR/in.csv}}, groupBy: {keys: [k], totals: [{name: t, "+total+"}]}",
			`writers: [{text: {path: DIR/out, line: $(item.t)}}]`)
	}
	for total, want := range map[string]string{
		"max: item.n": "", `min: "item['n']"`: "", "max: decimal(item.n)": "100.00", "max: string(item.n)": "9.50",
		"max: item.day": "2026-10-01", "min: item.code": "007",
	} {
		s := newSite(t)
		s.write("in.csv", "k,n,day,code\na,9.50,2026-10-01,010\na,100.00,2026-09-01,007\n")
		if want == "" {
			assert.Contains(t, s.run(job(total), runner.Failed).Failure.Message, "give the field a type")
		} else {
			s.run(job(total), runner.Completed)
			assert.Equal(t, want+"\n", s.read("out"))
		}
	}
}

func TestAGroupOfVeryManyBadRowsNamesTheFirst(t *testing.T) {
	s := newSite(t)
	s.sortMemory = 0
	s.write("in.csv", "k,n\n"+strings.Repeat("a,"+strings.Repeat("x", 100_000)+"\n", 140))
	job := oneStep("reader: {csv: {path: DIR/in.csv}}, groupBy: {keys: [k], totals: [{name: t, sum: item.n}]}", toLines)
	failure := s.run(job, runner.Failed).Failure
	assert.Equal(t, runner.ReasonBadItem, failure.Reason)
	assert.EqualValues(t, 2, failure.Line)
}
