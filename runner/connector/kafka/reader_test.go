//go:build services

package kafka_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/internal/podwork"
	broker "github.com/tranche-dev/tranche/internal/testenv/kafka"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/jsonl"
	"github.com/tranche-dev/tranche/runner/connector/kafka"
	"github.com/tranche-dev/tranche/runner/record"
	"github.com/tranche-dev/tranche/runner/runnertest"
)

var boundaryStride = flag.Int("follower-stride", 3, "at every how many boundaries a run dies that another then overtakes")

// follower is a job that follows a topic into a table in memory or, if it has a folder, into files.
type follower struct {
	t       *testing.T
	cluster *kafka.Cluster
	topic   string
	opts    options.KafkaReader
	table   *runnertest.Table[record.Record]
	folder  string
	parted  bool
	inPods  bool
	// ledgers are those of the parts in pods.
	ledgers map[string]runner.Ledger
	// sent are the values of the committed messages, and afterChunk may fail a step or a part.
	sent       []string
	afterChunk func(ctx context.Context) error
}

func newFollower(t *testing.T, partitions int32, settings ...string) *follower {
	f := &follower{t: t, topic: broker.Topic(t, partitions, settings...)}
	f.opts = options.KafkaReader{Topic: options.Template(f.topic), Group: f.topic}
	f.connect(broker.URL(t))
	return f.anew(t, false)
}

func (f *follower) connect(url string) {
	cluster, err := kafka.Open(url)
	require.NoError(f.t, err)
	f.t.Cleanup(func() { assert.NoError(f.t, cluster.Close()) })
	f.cluster = cluster
}

// anew returns the same job with an empty target.
func (f follower) anew(t *testing.T, toFiles bool) *follower {
	f.t, f.table, f.folder = t, runnertest.NewTable[record.Record](&runnertest.Database{}), ""
	if toFiles {
		f.folder = t.TempDir()
		f.opts.Seen = &options.SeenFile{File: options.Path(filepath.Join(f.folder, "seen"))}
	}
	return &f
}

// eachWay runs a test for a table and for files, whole and in parts.
func eachWay(t *testing.T, test func(*testing.T, *follower)) {
	for _, way := range []string{"table", "files", "table in parts", "files in parts"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			f := newFollower(t, 2).anew(t, strings.HasPrefix(way, "files"))
			f.parted = strings.HasSuffix(way, "parts")
			test(t, f)
		})
	}
}

// messages returns so many new ones for each partition.
func (f *follower) messages(counts ...int) (all []*kgo.Record) {
	for partition, count := range counts {
		for range count {
			f.sent = append(f.sent, fmt.Sprint("m", len(f.sent)))
			all = append(all, &kgo.Record{Partition: int32(partition), Value: []byte(f.sent[len(f.sent)-1])})
		}
	}
	return all
}

func (f *follower) send(counts ...int) { broker.Produce(f.t, f.topic, f.messages(counts...)...) }

// settled waits for the markers of ended transactions, which the broker writes after it has answered.
func (f *follower) settled() {
	admin := broker.Admin(f.t)
	require.Eventually(f.t, func() bool {
		ends, err := admin.ListEndOffsets(f.t.Context(), f.topic)
		stable, stableErr := admin.ListCommittedOffsets(f.t.Context(), f.topic)
		return err == nil && stableErr == nil && stable[f.topic][0].Offset == ends[f.topic][0].Offset
	}, time.Minute, 5*time.Millisecond)
}

func (f *follower) deleteBefore(partition int32, offset int64) {
	var before kadm.Offsets
	before.AddOffset(f.topic, partition, offset, -1)
	deleted, err := broker.Admin(f.t).DeleteRecords(f.t.Context(), before)
	require.NoError(f.t, cmp.Or(err, deleted.Error()))
}

func (f *follower) reader() *kafka.Reader {
	reader, err := kafka.NewReader(f.cluster, f.opts, connector.Ends{}, connector.Env{})
	require.NoError(f.t, err)
	return reader
}

func (f *follower) job(run string) *runner.Job {
	work := func(part runner.Part) (runner.PartWork, error) {
		reader := f.reader()
		if f.folder == "" {
			return runner.PartWork{Do: runner.Copy[record.Record](reader, f.table)}, nil
		}
		var file options.JSONLWriter
		file.Path = options.Path(filepath.Join(f.folder, run+"-"+part.Name+".jsonl"))
		return runner.PartWork{Do: runner.Copy[record.Record](reader, jsonl.NewWriter(file, reader, connector.Env{}))}, nil
	}
	whole, _ := work(runner.Part{})
	step := runner.Step{
		Name: "follow", Do: whole.Do, ChunkSize: 2, Retry: runner.Retry{Backoff: time.Millisecond},
		Listeners: []runner.Listener{{AfterChunk: f.afterChunk}},
	}
	if f.parted {
		step.Do = runner.Partition(runner.Partitioning{Work: work, Parallelism: 1, InPods: f.inPods})
	}
	return &runner.Job{Name: "follower", Steps: []runner.Step{step}}
}

// launch is that of a new instance.
func (f *follower) launch() runner.Launch {
	launch := runnertest.Launch(f.t)
	launch.Instance, launch.Token = launch.Name, ""
	return launch
}

func (f *follower) run(launch runner.Launch) runner.Instance {
	f.t.Helper()
	if f.inPods {
		cluster := &partPods{follower: f, Ledger: launch.Ledger}
		launch.Ledger, launch.Cluster = cluster, cluster
	}
	result, err := f.job(launch.Instance).Run(f.t.Context(), launch)
	require.NoError(f.t, err)
	return result
}

// partPods runs each part as its pod would: on a ledger of its own, knowing only what the run has saved.
type partPods struct {
	*follower
	runner.Ledger
	mu    sync.Mutex
	saved runner.Instance
	parts []runner.Instance
}

func (p *partPods) Save(ctx context.Context, instance runner.Instance) error {
	p.mu.Lock()
	p.saved = instance
	p.mu.Unlock()
	return p.Ledger.Save(ctx, instance)
}

func (p *partPods) Await(ctx context.Context, work ledger.PodWork, _ podwork.Show) (podwork.Result, error) {
	for i := range work.Parts {
		launch, name := p.launch(), fmt.Sprint(work.ID, i)
		launch.Ledger = cmp.Or(p.ledgers[name], launch.Ledger)
		p.ledgers[name] = launch.Ledger
		p.mu.Lock()
		run := p.saved
		p.mu.Unlock()
		part, err := p.job(work.Instance).RunPart(ctx, launch, &run, work, i, 0)
		if err != nil {
			return podwork.Result{}, err
		}
		p.parts = append(p.parts, part)
	}
	return podwork.Result{}, nil
}

func (p *partPods) Part(_ context.Context, _ ledger.PodWork, index int) (runner.Instance, error) {
	return p.parts[index], nil
}

func (f *follower) completes(launch runner.Launch) runner.Instance {
	f.t.Helper()
	result := f.run(launch)
	require.Equal(f.t, runner.Completed, result.Status, "%v", result.Failure)
	return result
}

// catchesUp does a new run, after which the target has every message once. It returns how many that run has read.
func (f *follower) catchesUp() int64 {
	f.t.Helper()
	result := f.completes(f.launch())
	require.ElementsMatch(f.t, f.sent, f.landed())
	return result.Counts().Read
}

// asks requires that a run fails with a question, and writes nothing. It returns the launch that answers it.
func (f *follower) asks(launch runner.Launch, question string) runner.Launch {
	f.t.Helper()
	before, result := f.landed(), f.run(launch)
	require.Equal(f.t, runner.Failed, result.Status)
	require.Contains(f.t, result.Failure.Message, question)
	require.NotEmpty(f.t, result.Failure.Confirm)
	require.Equal(f.t, before, f.landed())
	launch.Confirm = result.Failure.Confirm
	return launch
}

// breaksOff leaves a run unfinished, with a chunk of each part done.
func (f *follower) breaksOff() runner.Launch {
	launch := f.launch()
	f.afterChunk = func(context.Context) error { return errors.New("broken") }
	require.Equal(f.t, runner.Failed, f.run(launch).Status)
	f.afterChunk = nil
	return launch
}

func (f *follower) files() []string {
	files, err := filepath.Glob(filepath.Join(f.folder, "[a-z0-9]*.jsonl"))
	require.NoError(f.t, err)
	return files
}

func (f *follower) landed() (values []string) {
	for _, row := range f.table.Rows() {
		values = append(values, row.Values[0].Text())
	}
	for _, file := range f.files() {
		text, err := os.ReadFile(file)
		require.NoError(f.t, err)
		for line := range strings.Lines(string(text)) {
			var item struct{ Body string }
			require.NoError(f.t, json.Unmarshal([]byte(line), &item))
			values = append(values, item.Body)
		}
	}
	return values
}

// told returns the group's offset in each partition.
func (f *follower) told() (offsets []int64) {
	found, err := broker.Admin(f.t).FetchOffsets(f.t.Context(), f.opts.Group)
	require.NoError(f.t, err)
	for _, offset := range found.Sorted() {
		offsets = append(offsets, offset.At)
	}
	return offsets
}

func TestTheReaderResumesAfterAnyMessage(t *testing.T) {
	t.Parallel()
	f := newFollower(t, 3).anew(t, true)
	f.send(2, 0, 2)
	abort := broker.Begin(t, f.topic, kgo.StringRecord("aborted"))
	commit := broker.Begin(t, f.topic, f.messages(2)...)
	abort(false)
	commit(true)
	f.settled()
	items := runnertest.Reader(t, func() runner.Reader[record.Record] { return f.reader() })
	assert.Equal(t, "m0 m1 m4 m5 m2 m3", strings.NewReplacer(`{"body":"`, "", `"}`, "", "[", "", "]", "").Replace(fmt.Sprint(items)))
}

func TestAFollowerSurvivesAFaultAnywhere(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, f *follower) {
		f.send(3, 1)
		setUp := func(t *testing.T) runnertest.Trial {
			f := f.anew(t, f.folder != "")
			return runnertest.Trial{
				Job:   func() *runner.Job { return f.job("first") },
				Check: func(runner.Instance) { assert.Zero(t, f.catchesUp()) },
			}
		}
		t.Run("crash", func(t *testing.T) { runnertest.CrashEverywhere(t, setUp) })
		t.Run("freeze", func(t *testing.T) { runnertest.FreezeEverywhere(t, setUp) })
	})
}

// The run that comes next is another instance's, with or without parts. The one that died is restarted after it.
func TestAnyRunGoesOnFromOneThatDiedAnywhere(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, first *follower) {
		first.send(3, 1)
		for i, parted := range []bool{false, true} {
			for boundary, struck := 1+i%*boundaryStride, true; struck; boundary += *boundaryStride {
				f := first.anew(t, first.folder != "")
				launch := f.launch()
				struck = runnertest.Crash(t, f.job(launch.Instance), launch, boundary)
				f.parted = parted
				f.catchesUp()
				f.parted = first.parted
				f.completes(launch)
				require.Zero(t, f.catchesUp(), "boundary %d", boundary)
			}
		}
	})
}

func TestAPartThatBeginsAfterItsRunWasOvertakenWritesNothing(t *testing.T) {
	t.Parallel()
	for _, toFiles := range []bool{false, true} {
		f := newFollower(t, 2).anew(t, toFiles)
		f.send(1, 3)
		other := *f
		f.parted = true
		launch := f.launch()
		claims := 0
		launch.AtBoundary = func(at runner.Boundary) {
			if at == "after-claim" {
				if claims++; claims == 2 { // The first part has its row, and has not looked where to begin.
					other.catchesUp()
				}
			}
		}
		_, _ = f.job(launch.Instance).Run(t.Context(), launch) // In a table it is fenced, and in files it finds nothing to do.
		require.GreaterOrEqual(t, claims, 2)
		require.ElementsMatch(t, f.sent, f.landed())
	}
}

func TestPartsMayBeSwitchedOnAndOffWhileTheTopicGrows(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, f *follower) {
		f.send(3, 1)
		assert.EqualValues(t, 4, f.catchesUp())
		files := f.files()
		assert.Zero(t, f.catchesUp())
		assert.Equal(t, files, f.files(), "a run without messages writes no file")

		added, err := broker.Admin(t).UpdatePartitions(t.Context(), 3, f.topic)
		require.NoError(t, cmp.Or(err, added.Error()))
		require.Eventually(t, func() bool {
			ends, err := broker.Admin(t).ListEndOffsets(t.Context(), f.topic)
			return err == nil && ends.Error() == nil && len(ends[f.topic]) == 3
		}, time.Minute, 5*time.Millisecond)
		for range 3 {
			f.send(0, 3, 3)
			f.breaksOff()
			f.parted = !f.parted
			f.send(1)
			f.catchesUp()
		}
		assert.Equal(t, []int64{6, 10, 9}, f.told())
	})
}

func TestPartsInPodsGoOnAndAskAsOthersDo(t *testing.T) {
	t.Parallel()
	for _, toFiles := range []bool{false, true} {
		f := newFollower(t, 2).anew(t, toFiles)
		f.send(1, 1)
		f.catchesUp()
		f.parted, f.inPods, f.ledgers = true, true, map[string]runner.Ledger{}
		f.send(3, 3)
		f.breaksOff()
		f.catchesUp()

		f.send(4)
		launch := f.breaksOff()
		f.deleteBefore(0, 7)
		f.sent = slices.Delete(f.sent, 10, 11)
		f.completes(f.asks(launch, "offsets 6 to 6 of partition 0 were deleted"))
		assert.Equal(t, []int64{8, 4}, f.told())
		f.parted, f.inPods = false, false
		assert.Zero(t, f.catchesUp())
	}
}

func TestARunEndsWhereTheTopicDidWhenItBegan(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, f *follower) {
		f.send(3, 3)
		launch := f.breaksOff()
		f.send(2, 2)
		result := f.completes(launch)
		assert.EqualValues(t, 6, result.Counts().Read)
		assert.Equal(t, []int64{3, 3}, f.told())
		assert.EqualValues(t, 4, f.catchesUp())
	})
}

func TestOnlyCommittedMessagesAreRead(t *testing.T) {
	t.Parallel()
	f := newFollower(t, 1)
	client := broker.Client(t, kgo.DefaultProduceTopic(f.topic), kgo.TransactionalID(f.topic))
	for _, commit := range []bool{false, true, false, false, true, false} { // One producer's, so only the markers tell them apart.
		messages := []*kgo.Record{kgo.StringRecord("aborted")}
		if commit {
			messages = f.messages(1)
		}
		require.NoError(t, client.BeginTransaction())
		require.NoError(t, client.ProduceSync(t.Context(), messages...).FirstErr())
		require.NoError(t, client.EndTransaction(t.Context(), kgo.TransactionEndTry(commit)))
	}
	f.settled()
	assert.EqualValues(t, 2, f.catchesUp())
	assert.Equal(t, []int64{12}, f.told(), "the position is past the last marker, so there is no lag")
	f.deleteBefore(0, 12)

	commit := broker.Begin(t, f.topic, f.messages(1)...)
	f.send(1)
	result := f.completes(f.launch())
	assert.Zero(t, result.Counts().Read, "an open transaction holds back what follows it")
	commit(true)
	f.settled()
	assert.EqualValues(t, 2, f.catchesUp())
}

func TestDeletedOffsetsAreNeverPassedSilently(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, f *follower) {
		f.send(2, 1)
		f.deleteBefore(0, 1)
		f.sent[0] = f.sent[2]
		f.sent = f.sent[:2]
		f.catchesUp() // The first run begins at the oldest message.

		f.send(4)
		f.deleteBefore(0, 3)
		answer := f.asks(f.launch(), "offsets 2 to 2 of partition 0 were deleted before they were read")
		f.deleteBefore(0, 4) // Retention does not wait for the answer.
		result := f.completes(answer)
		assert.Contains(t, fmt.Sprint(result.Steps[0].Notes), "offsets 2 to 3 of partition 0 were deleted")
		assert.ElementsMatch(t, []string{"m1", "m2", "m4", "m5"}, f.landed())

		f.send(2)
		f.deleteBefore(0, 7)
		next := f.launch()
		next.Confirm = answer.Confirm
		f.asks(next, "offsets 6 to 6")
	})
}

func TestOffsetsThatAreDeletedUnderAnUnfinishedRunFailIt(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, f *follower) {
		f.send(4, 4)
		launch := f.breaksOff()
		f.deleteBefore(0, 3)
		f.deleteBefore(1, 3)
		f.completes(f.asks(launch, "offsets 2 to 2 of partition 0 were deleted"))
		assert.Subset(t, f.landed(), []string{"m0", "m1", "m3", "m7"})
		assert.NotContains(t, f.landed(), "m2")
	})
}

func TestOffsetsThatAreDeletedInMidRunFailIt(t *testing.T) {
	t.Parallel()
	f := newFollower(t, 3)
	f.send(3, 1, 2)
	f.afterChunk = func(context.Context) error { f.deleteBefore(2, 1); return nil } // The reader is one fetch ahead.
	result := f.run(f.launch())
	require.Equal(t, runner.Failed, result.Status)
	assert.Contains(t, result.Failure.Message, "offsets 0 to 0 of partition 2 were deleted")
}

func (f *follower) recreate(partitions int32) {
	admin := broker.Admin(f.t)
	_, err := admin.DeleteTopic(f.t.Context(), f.topic)
	require.NoError(f.t, err)
	require.Eventually(f.t, func() bool {
		topics, err := broker.Admin(f.t).ListTopics(f.t.Context())
		return err == nil && !topics.Has(f.topic)
	}, time.Minute, 5*time.Millisecond)
	broker.Create(f.t, f.topic, partitions)
}

func TestAnotherTopicDoesNotGetTheOffsets(t *testing.T) {
	t.Parallel()
	eachWay(t, func(t *testing.T, f *follower) {
		f.send(2, 1)
		f.catchesUp()
		f.recreate(1)
		f.send(3)
		f.completes(f.asks(f.launch(), "was deleted and created again"))
		assert.Zero(t, f.catchesUp())

		f.topic = broker.Topic(t, 2)
		f.opts.Topic = options.Template(f.topic)
		f.send(4, 4)
		f.completes(f.asks(f.launch(), "not in "+f.topic))
		assert.Zero(t, f.catchesUp())

		f.send(4, 4)
		launch := f.breaksOff()
		f.recreate(1)
		f.sent = nil
		broker.Produce(t, f.topic, kgo.StringRecord("new"))
		f.completes(f.asks(launch, "was deleted and created again"))
		f.completes(f.launch())
		landed := f.landed()
		assert.Contains(t, landed, "new")
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(landed))), len(landed))
	})
}

// One broker cannot lose an election, so the position is edited to be what a lost leader or another cluster would have left.
func TestAPositionThatTheLogNeverReachedIsRefused(t *testing.T) {
	t.Parallel()
	first := newFollower(t, 1)
	first.send(3)
	for _, edit := range []struct {
		from, to, question string
		read               int64
	}{
		{`"next":[3]`, `"next":[5]`, "partition 0 was cut back to offset 3 after the step had read up to 4", 0},
		{`"epochs":[0]`, `"epochs":[7]`, "partition 0 has gone back to a time before the step read it", 3},
		{`"clusterId":"`, `"clusterId":"other`, "the step's position is in the cluster other", 3},
	} {
		f := first.anew(t, true)
		f.catchesUp()
		seen, err := os.ReadFile(string(f.opts.Seen.File))
		require.NoError(t, err)
		require.Contains(t, string(seen), edit.from)
		require.NoError(t, os.WriteFile(string(f.opts.Seen.File), []byte(strings.Replace(string(seen), edit.from, edit.to, 1)), 0o600))
		result := f.completes(f.asks(f.launch(), edit.question))
		assert.Equal(t, edit.read, result.Counts().Read)
	}
}

func TestFromSaysWhereToBegin(t *testing.T) {
	t.Parallel()
	f := newFollower(t, 2, "retention.ms=-1")
	messages := f.messages(3, 1)
	for i, day := range []int{1, 2, 3, 1} {
		messages[i].Timestamp = time.Date(2020, 1, day, 0, 0, 0, 0, time.UTC)
	}
	broker.Produce(t, f.topic, messages...)
	f.opts.From = "2999-01-01"
	early := f.run(f.launch())
	require.Equal(t, runner.Failed, early.Status)
	assert.Contains(t, early.Failure.Message, "from: 2999-01-01 has yet to come")
	f.opts.From = "2020-01-02"
	f.completes(f.launch())
	f.completes(f.launch())
	assert.Equal(t, []string{"m1", "m2"}, f.landed())
	f.opts.From = "2020-01-03T00:00:00Z"
	f.completes(f.asks(f.launch(), "from has a new value"))
	f.opts.From = ""
	f.completes(f.launch())
	assert.Equal(t, []string{"m1", "m2", "m2"}, f.landed())
}

func TestACompactedTopicIsReadPastItsGaps(t *testing.T) {
	t.Parallel()
	f := newFollower(t, 1, "cleanup.policy=compact", "segment.ms=1", "min.cleanable.dirty.ratio=0")
	broker.Produce(t, f.topic, kgo.KeyStringRecord("kept", "first"))
	f.completes(f.launch())
	broker.Produce(t, f.topic, kgo.KeyStringRecord("a", "old"), kgo.KeyStringRecord("b", "old"), kgo.KeyStringRecord("a", "new"))
	broker.Produce(t, f.topic, kgo.KeyStringRecord("b", "new"))
	require.Eventually(t, func() bool {
		broker.Produce(t, f.topic, kgo.KeyStringRecord("filler", "filler")) // The last segment is never compacted.
		return !slices.Contains(broker.Values(broker.Committed(t, f.topic)), "old")
	}, time.Minute, 100*time.Millisecond)
	f.completes(f.launch())
	assert.Equal(t, []string{"first", "new", "new"}, slices.DeleteFunc(f.landed(), func(value string) bool { return value == "filler" }))
}

func TestTheGroupIsToldAndNeverAsked(t *testing.T) {
	t.Parallel()
	f := newFollower(t, 1)
	f.send(3)
	var ahead kadm.Offsets
	ahead.AddOffset(f.topic, 0, 2, -1)
	require.NoError(t, broker.Admin(t).CommitAllOffsets(t.Context(), f.opts.Group, ahead))
	f.breaksOff()
	f.send(1)
	f.catchesUp()
	assert.Equal(t, []int64{4}, f.told())

	f.connect(strings.Replace(broker.SecureURL(t), "tester", "guest", 1))
	assert.Contains(t, f.run(f.launch()).Failure.Message, "the user needs the right to read the topic")
	_, err := broker.Admin(t).CreateACLs(t.Context(), kadm.NewACLs().Allow("User:guest").AllowHosts().Topics(f.topic).
		ResourcePatternType(kadm.ACLPatternLiteral).Operations(kadm.OpRead))
	require.NoError(t, err)
	f.send(1)
	var result runner.Instance
	require.Eventually(t, func() bool { result = f.run(f.launch()); return result.Status == runner.Completed }, time.Minute, 10*time.Millisecond)
	assert.Contains(t, fmt.Sprint(result.Steps[0].Notes), "the user may not read that group")
	assert.Equal(t, f.sent, f.landed())
	assert.Equal(t, []int64{4}, f.told())
}

func TestAMissingTopicIsNamedAndNotCreated(t *testing.T) {
	t.Parallel()
	f := newFollower(t, 1)
	f.opts.Topic += "-slip"
	for range 2 {
		assert.Contains(t, f.run(f.launch()).Failure.Message, `has no topic "`+f.topic+`-slip"`)
	}
}

// It measures the heap, so it runs by itself.
func TestBatchesThatExpandHugelyTakeLittleMemory(t *testing.T) {
	const each, size = 400, 100 << 10
	codecs := []kgo.CompressionCodec{kgo.ZstdCompression(), kgo.GzipCompression(), kgo.Lz4Compression(), kgo.SnappyCompression()}
	f := newFollower(t, int32(len(codecs)), "max.message.bytes=100000000").anew(t, true)
	value, sent := []byte(strings.Repeat("x", size)), 0
	for i, codec := range codecs {
		client := broker.Client(t, kgo.DefaultProduceTopic(f.topic), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ManualFlushing(),
			kgo.ProducerBatchCompression(codec), kgo.ProducerBatchMaxBytes(90<<20))
		count := each
		if codec == kgo.SnappyCompression() { // So few fill a fetch.
			count = each / 4
		}
		for range count {
			client.Produce(t.Context(), &kgo.Record{Partition: int32(i), Value: value}, func(_ *kgo.Record, err error) { assert.NoError(t, err) })
		}
		require.NoError(t, client.Flush(t.Context()))
		client.Close()
		sent += count
	}
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // The first only empties the pools.
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before, reader := heap(), f.reader()
	require.NoError(t, reader.Open(t.Context(), nil))
	defer func() { assert.NoError(t, reader.Close()) }()
	for read := range sent {
		item, err := reader.Read(t.Context())
		require.NoError(t, err)
		require.Len(t, item.Values[0].Text(), size)
		if read%each == 100 {
			assert.Less(t, heap()-before, int64(25<<20), "a batch has 40 MB")
			done, total := reader.Progress()
			assert.Equal(t, []int{read + 1, sent}, []int{int(done), int(total)})
		}
	}
	_, err := reader.Read(t.Context())
	assert.Equal(t, io.EOF, err)
}
