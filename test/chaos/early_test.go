//go:build chaos

package chaos_test

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var earlyTrials = flag.Int("early", 1000, "how many seeded trials to run of loads that write a chunk before the last has committed")

const (
	earlyBegin = "early BEGIN"
	lateBegin  = "frozen with an early BEGIN on its way"
)

// earlyFaults are two of their own, and all that can strike between a step's first commit and its last.
func earlyFaults() []fault {
	all := []fault{
		{name: "COPY cut", events: []string{"COPY"}, strike: func(*process) verdict { return cutBefore }},
		// A claim ends the transactions that are open. Only the fence stops one that begins after it.
		{name: lateBegin, events: []string{earlyBegin}, strike: func(p *process) verdict {
			freeze(p)
			p.awaitSuccessor()
			return pass
		}},
	}
	for _, f := range faults {
		if f.name == killAtRandom {
			f.events = commits
		}
		f.events = slices.DeleteFunc(slices.Clone(f.events), func(event string) bool { return !slices.Contains(inChunks, event) })
		if len(f.events) > 0 {
			all = append(all, f)
		}
	}
	return all
}

// newEarlyTrial leaves the chunks to the runner. Blank columns make many of them out of a small file.
func (l *lab) newEarlyTrial(test *testing.T, seed int, fault fault) *trial {
	t := l.newSite(test, seed, fault)
	random := rand.New(rand.NewPCG(uint64(seed), 22))
	t.toTable, t.early = true, true
	t.aim(random)
	if t.nth = 1 + random.IntN(3); fault.name == backupRestored || fault.name == lateBegin {
		t.nth = 1
	}
	if fault.name == lateBegin && seed%2 == 0 {
		t.succeeded = func() {} // The frozen runner sleeps until the run has ended.
	}
	t.createUser(t.user())
	for i := range 60 {
		t.blanks = append(t.blanks, fmt.Sprint("blank", i))
	}
	t.execAs(t.user(), payments+"; ALTER TABLE payments ADD "+strings.Join(t.blanks, " text, ADD ")+" text")
	t.writeRecords(random, 20_000+random.IntN(4000), math.MaxInt)
	t.createLoad("", "")
	t.target.afterwards = func() []string {
		assert.True(t, t.refusedEarly.Load(), "no early transaction had a row refused")
		return nil
	}
	return t
}

// hearEarly follows the early transactions of a process, by statements that no other sends.
func (p *process) hearEarly(sent []byte) {
	switch {
	case bytes.Contains(sent, []byte("BEGIN")) && bytes.Contains(sent, []byte("SAVEPOINT")):
		p.meet(earlyBegin)
	case bytes.Contains(sent, []byte("ROLLBACK TO tranche\x00")):
		p.refusedEarly.Store(true)
	case bytes.Contains(sent, []byte("RELEASE tranche; SAVEPOINT")):
		// Until the fault strikes, the server is so slow that the next chunk catches up. The last has none to wait for.
		for limit := time.Now().Add(5 * time.Second); p.awaitsFault() && len(p.writers()) < 2 && time.Now().Before(limit); {
			time.Sleep(10 * time.Millisecond)
		}
	}
}

func (p *process) awaitsFault() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.number == 0 && p.seen[p.event] < p.nth
}

// overlooks keeps an early trial's fault for a moment when the server has rows of a transaction without the fence.
func (p *process) overlooks(event string) bool {
	return p.early && event == p.event && event != earlyBegin && p.armed.Load() > 0 && !slices.Contains(p.writers(), "early")
}

// writers asks the server for the open transactions that have written to the table, and whether each has locked the checkpoint.
// A server that has just been crashed has none.
func (t *trial) writers() []string {
	found, _ := t.ask(`SELECT CASE WHEN bool_or(relation = to_regclass('tranche_checkpoints') AND mode = 'RowShareLock') THEN 'fenced' ELSE 'early' END
		FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE usename = current_schema() AND backend_xid IS NOT NULL
		GROUP BY pid HAVING bool_or(relation = 'payments'::regclass AND mode = 'RowExclusiveLock')`)
	return found
}
