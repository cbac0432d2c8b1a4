//go:build chaos

package chaos_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
)

// patience is far more than any trial needs. One that takes longer has hung.
const patience = 2 * time.Minute

const admin = "postgres"

// trial is one seeded job and one fault.
type trial struct {
	operator.Space
	lab   *lab
	seed  int
	fault fault

	in, out         string
	toTable, toFile bool
	target          target
	// sourceTopic, if set, has the input file's records, and the job reads them there.
	sourceTopic string
	// blanks are further columns of the input, all empty.
	blanks []string
	// early is set if the job must write chunks before their turn, and refusedEarly once the table has refused a row of one.
	early        bool
	refusedEarly atomic.Bool

	// The fault strikes at the nth of these events in a process, and may then wait for delay.
	// If after is set, events count only once the process has sent the database that text.
	event, after string
	nth          int
	delay        time.Duration
	// armed is how often it may yet strike.
	armed, strikes atomic.Int64
	failures       []string

	// story takes the trial to its end, and returns what is wrong then.
	story func() (damage []string)
	// served holds the Jobs that have had a pod. The first unharmed of them ran before the fault was due.
	served    map[types.UID]bool
	unharmed  int
	succeeded func()
	// onlyRun, if set, is the one run whose Jobs get pods. There is no garbage collector to remove those of others.
	onlyRun types.UID
	// successor is closed when a later pod is about to commit, and over when the run has ended.
	successor, over chan struct{}
	working         sync.WaitGroup
	log             journal
}

type journal struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (j *journal) Write(text []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(text)
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.String()
}

// newSite returns a trial that has no input, table or job yet.
func (l *lab) newSite(test *testing.T, seed int, fault fault) *trial {
	t := &trial{
		Space: operator.NewSpace(test), lab: l, seed: seed, fault: fault, in: test.TempDir(), out: test.TempDir(),
		target: plainInserts, served: map[types.UID]bool{}, successor: make(chan struct{}), over: make(chan struct{}),
	}
	t.story, t.succeeded = t.run, sync.OnceFunc(func() { close(t.successor) })
	lock := l.alone.RLocker()
	if fault.crashesServer {
		lock = &l.alone
	}
	lock.Lock()
	t.Cleanup(func() { t.working.Wait(); lock.Unlock() })
	return t
}

func (l *lab) newTrial(test *testing.T, seed int, fault fault) *trial {
	t := l.newSite(test, seed, fault)
	random := rand.New(rand.NewPCG(uint64(seed), 8))
	t.toTable = fault.needsTable || random.IntN(4) > 0
	t.toFile = !t.toTable || random.IntN(3) > 0
	t.aim(random)
	t.writeInput(random, math.MaxInt)
	t.shrinkDisk(random)
	t.createUser(t.user())
	t.execAs(t.user(), payments)
	t.createJob(random, "")
	return t
}

func (t *trial) shrinkDisk(random *rand.Rand) {
	if t.fault.smallDisk {
		t.toFile = true
		require.NoError(t, syscall.Mount("tmpfs", t.out, "tmpfs", 0, fmt.Sprintf("size=%dk", 4+4*random.IntN(3))))
		t.Cleanup(func() { t.working.Wait(); assert.NoError(t, syscall.Unmount(t.out, syscall.MNT_DETACH)) })
	}
}

// payments has no key that could hide a repeated row.
const payments = "CREATE TABLE payments (id bigint, amount numeric CHECK (amount < 1000), note text)"

// createUser makes one with a schema. A user of its own tells a trial's sessions apart.
func (t *trial) createUser(name string) {
	t.exec(fmt.Sprintf("CREATE ROLE %[1]s LOGIN; CREATE SCHEMA AUTHORIZATION %[1]s", name))
}

func (t *trial) aim(random *rand.Rand) {
	t.delay, t.nth = time.Duration(random.Float64()*random.Float64()*float64(200*time.Millisecond)), 1
	t.armed.Store(1)
	if t.fault.again {
		t.armed.Add(random.Int64N(3))
	}
	if len(t.fault.events) > 0 {
		t.event = t.fault.events[random.IntN(len(t.fault.events))]
	}
	switch {
	case !slices.Contains(inChunks, t.event):
	case t.toTable:
		t.nth += random.IntN(8)
	default: // Without a table, only the end of the step is sure to commit.
		t.nth += random.IntN(2)
	}
}

// writeInput begins again with the id 0 after so many.
func (t *trial) writeInput(random *rand.Rand, ids int) {
	t.writeRecords(random, 2000+random.IntN(2000), ids)
}

func (t *trial) writeRecords(random *rand.Rand, count, ids int) {
	var input strings.Builder
	fmt.Fprintln(&input, strings.Join(append([]string{"id,amount,note"}, t.blanks...), ","))
	for id := range count {
		amount, note := fmt.Sprintf("%d.%02d", 1+random.IntN(900), random.IntN(100)), []string{"plain", "Zürich", `"a, ""b"""`}[random.IntN(3)]
		if spoilt := []string{"0", "lots", "-1.00", "5000.00"}; random.IntN(150) == 0 || id == 1 {
			amount = spoilt[(id+random.IntN(2))%len(spoilt)]
		}
		fmt.Fprintf(&input, "%d,%s,%s%s\n", id%ids, amount, note, strings.Repeat(",", len(t.blanks)))
	}
	require.NoError(t, os.WriteFile(filepath.Join(t.in, "in.csv"), []byte(input.String()), 0o600))
}

// createJob takes more options for the sql writer.
func (t *trial) createJob(random *rand.Rand, options string) {
	size, partition := 60+random.IntN(100), []string{"", "", "partition: {lines: {count: 3}, parallelism: 2},"}[random.IntN(3)]
	t.createLoad(fmt.Sprintf("chunkSize: %d, %s", size, partition), options)
}

// createLoad takes more settings for the step, each with a comma after it.
func (t *trial) createLoad(settings, options string) {
	var blanks strings.Builder
	for _, name := range t.blanks {
		fmt.Fprintf(&blanks, ", {name: %s}", name)
	}
	var writers []string
	if t.toTable {
		writers = append(writers, `{sql: {connection: db, table: payments, `+options+`}}`)
	}
	if t.toFile {
		writers = append(writers, `{csv: {path: "`+t.out+`/out$(step.partition).csv"}}`)
	}
	t.Create("BatchJob", "load", fmt.Sprintf(`concurrencyPolicy: Allow, parameters: [{name: batch, default: "1"}],
		connections: [{name: db, urlFrom: {secretKeyRef: {name: db, key: uri}}}],
		pod: {volumes: [{name: out, persistentVolumeClaim: {claimName: out}}], volumeMounts: [{name: out, mountPath: %[2]s}]},
		steps: [{name: load, %[3]s retry: {backoff: 100ms},
			reader: {csv: {path: %[1]s/in.csv, fields: [{name: id, type: int}, {name: amount, type: decimal}, {name: note}%[4]s]}},
			processors: [{keep: item.amount != 0}, {validate: {rule: item.amount > 0}}], writers: [%[5]s],
			skip: {limit: 1000, rejects: {path: "%[2]s/rejects$(step.partition).jsonl"}}}]`,
		t.in, t.out, settings, &blanks, strings.Join(writers, ", ")))
}

func (t *trial) user() string { return strings.ReplaceAll(t.Namespace, "-", "_") }

func (t *trial) url(address string) string {
	return fmt.Sprintf("postgres://%s@%s/postgres?sslmode=disable", t.user(), address)
}

func (t *trial) connect() *pgx.Conn { return t.connectAs(admin) }

// connectAs waits for a server that has been crashed.
func (t *trial) connectAs(user string) (conn *pgx.Conn) {
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		var err error
		conn, err = pgx.Connect(t.Context(), fmt.Sprintf("postgres://%s@%s/postgres?sslmode=disable&search_path=$user,%s", user, t.lab.postgres, t.user()))
		assert.NoError(c, err)
	}, patience, 50*time.Millisecond)
	return conn
}

func (t *trial) exec(statements string) { t.execAs(admin, statements) }

func (t *trial) execAs(user, statements string) {
	conn := t.connectAs(user)
	defer conn.Close(context.Background())
	_, err := conn.Exec(t.Context(), statements)
	assert.NoError(t, err)
}

// run takes the job to its end, mending the failures that its fault may cause, and returns what is wrong then.
func (t *trial) run() (damage []string) {
	t.Create("BatchJobRun", "a", "jobName: load")
	if t.fault.rivals {
		t.Create("BatchJobRun", "b", "jobName: load")
		t.strikes.Add(1)
	}
	result, damage := t.await()
	close(t.over)
	if damage == nil && t.target.afterwards != nil {
		damage = t.target.afterwards()
	}
	if damage != nil {
		return damage
	}
	gone := make(chan struct{})
	go func() { t.working.Wait(); close(gone) }()
	select {
	case <-gone:
	case <-time.After(patience):
		return []string{"a runner hangs after its run has ended"}
	}
	return t.check(result)
}

func (t *trial) await() (result *v1alpha1.BatchJobRun, damage []string) {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(40 * time.Millisecond) {
		t.serve()
		var runs v1alpha1.BatchJobRunList
		require.NoError(t, operator.Server.List(t.Context(), &runs, client.InNamespace(t.Namespace)))
		ended := 0
		for i := range runs.Items {
			switch run, status := &runs.Items[i], &runs.Items[i].Status; {
			case status.ObservedGeneration != run.Generation || !meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionFinished):
			case status.BatchStatus == v1alpha1.Completed:
				ended++
				if result == nil || result.Status.Counts.Read == 0 {
					result = run
				}
			case t.fault.rivals && status.Failure.Reason == "AlreadyRunning":
				ended++
			case status.BatchStatus == v1alpha1.Failed && status.Failure.Reason == t.fault.failure && len(t.failures) < 3:
				t.failures = append(t.failures, status.Failure.Reason)
				t.fault.mend(t, run)
			default:
				return nil, []string{fmt.Sprintf("run %s is %s: %+v", run.Name, status.BatchStatus, status.Failure)}
			}
		}
		if ended == len(runs.Items) && result != nil {
			return result, nil
		}
	}
	return nil, []string{"the run hangs"}
}
