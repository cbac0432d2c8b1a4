//go:build chaos

package chaos_test

import (
	"bytes"
	"fmt"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
)

// A fault strikes a process at one of its events, while it waits there.
type fault struct {
	name string
	// events are those to choose from: boundaries, and COPY and COMMIT on their way to the database.
	events []string
	strike func(*process) verdict
	// again lets it strike up to three pods in a row.
	again bool
	// failure is the reason with which the run may fail, and mend what a person then does.
	failure string
	mend    func(*trial, *v1alpha1.BatchJobRun)

	needsTable, twins, rivals, smallDisk, crashesServer bool
}

const backupRestored, killAtRandom = "backup restored", "SIGKILL at random"

var (
	boundaries = []string{"after-claim", "before-commit", "after-commit", "before-publish", "after-publish", "after-discard"}
	commits    = []string{"before-commit", "after-commit"}
	inChunks   = append([]string{"COPY", "COMMIT"}, commits...)
)

var faults = append(kills(),
	fault{name: killAtRandom, events: boundaries[:1], again: true, strike: func(p *process) verdict {
		time.AfterFunc(p.delay, func() { p.signal(syscall.SIGKILL) })
		return pass
	}},
	fault{name: "SIGTERM", events: commits, again: true, strike: func(p *process) verdict { p.signal(syscall.SIGTERM); return pass }},
	fault{name: "frozen in mid-COPY", events: []string{"COPY"}, needsTable: true, strike: freeze},
	fault{name: "frozen at a boundary", events: append(boundaries[:5:5], "after-commit", "after-commit"), strike: freeze},
	fault{name: "two runners at once", twins: true},
	fault{name: "two runs racing", rivals: true},
	fault{name: "COMMIT cut before the server", events: []string{"COMMIT"}, needsTable: true, strike: func(*process) verdict { return cutBefore }},
	fault{name: "COMMIT cut after the server", events: []string{"COMMIT"}, needsTable: true, strike: func(*process) verdict { return cutAfter }},
	fault{
		name: "database crash", events: inChunks, needsTable: true, crashesServer: true,
		strike: func(p *process) verdict {
			p.working.Go(func() { assert.NoError(p, p.lab.control("restart")) })
			time.Sleep(100 * time.Millisecond)
			return pass
		},
		failure: "RetriesExhausted", mend: restart,
	},
	fault{name: "full disk", smallDisk: true, failure: "Error", mend: func(t *trial, run *v1alpha1.BatchJobRun) {
		assert.Contains(t, run.Status.Failure.Message, "no space left on device")
		t.strikes.Add(1)
		assert.NoError(t, syscall.Mount("tmpfs", t.out, "tmpfs", syscall.MS_REMOUNT, "size=16m"))
		restart(t, run)
	}},
	fault{name: "API server out of reach", events: boundaries, strike: func(p *process) verdict {
		p.api.cut()
		time.AfterFunc(time.Second, func() { p.api.down.Store(false) })
		return pass
	}},
	fault{name: "Job deleted", events: boundaries[:5], strike: func(p *process) verdict {
		job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.pod.Labels[batchv1.JobNameLabel]}}
		assert.NoError(p, operator.Server.Delete(p.Context(), job, client.PropagationPolicy(metav1.DeletePropagationBackground)))
		p.forget()
		p.signal(syscall.SIGTERM)
		return pass
	}},
	fault{
		name: "ledger deleted", events: boundaries[:5], failure: "LedgerLost", mend: restart,
		strike: func(p *process) verdict {
			assert.NoError(p, operator.Server.DeleteAllOf(p.Context(), &v1alpha1.BatchLedger{}, client.InNamespace(p.Namespace)))
			return pass
		},
	},
	fault{name: backupRestored, events: []string{"after-commit"}, needsTable: true, strike: restoreBackup, failure: "CheckpointLost", mend: startOver},
)

func kills() (all []fault) {
	for _, boundary := range boundaries {
		all = append(all, fault{name: "SIGKILL " + boundary, events: []string{boundary}, again: true, strike: func(p *process) verdict {
			p.signal(syscall.SIGKILL)
			return pass
		}})
	}
	return all
}

// hearQuery turns what a runner sends to the database into events.
func (p *process) hearQuery(sent []byte) verdict {
	if bytes.Contains(sent, []byte(p.after)) {
		p.begun.Store(true)
	}
	if p.early {
		p.hearEarly(sent)
	}
	switch {
	case bytes.Contains(sent, []byte("PGCOPY")):
		return p.meet("COPY")
	case bytes.Contains(sent, []byte(`{"format":`)): // A checkpoint, with its COMMIT behind it.
		return p.meet("COMMIT")
	}
	return pass
}

// freeze stops a process until its successor is about to commit. It then cannot
// learn from the ledger that it was replaced, until it has had time to do harm.
func freeze(p *process) verdict {
	p.signal(syscall.SIGSTOP)
	p.api.cut()
	p.forget()
	p.working.Go(func() {
		p.awaitSuccessor()
		time.Sleep(p.delay)
		p.signal(syscall.SIGCONT)
		time.Sleep(500 * time.Millisecond)
		p.api.down.Store(false)
	})
	return pass
}

func (t *trial) awaitSuccessor() {
	select {
	case <-t.successor:
	case <-t.over:
	}
}

// restoreBackup copies the database now and puts it back some commits later: under the runner, or after it has been killed.
func restoreBackup(p *process) verdict {
	p.exec("BEGIN ISOLATION LEVEL REPEATABLE READ; CREATE TABLE old_rows AS TABLE payments; CREATE TABLE old_checkpoints AS TABLE tranche_checkpoints; COMMIT")
	p.nth += 2
	p.armed.Store(1)
	p.fault.strike = func(p *process) verdict {
		if p.seed%2 == 0 {
			p.signal(syscall.SIGKILL)
		}
		p.exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = current_schema();
			TRUNCATE payments, tranche_checkpoints; INSERT INTO payments TABLE old_rows; INSERT INTO tranche_checkpoints TABLE old_checkpoints`)
		return pass
	}
	return pass
}

func restart(t *trial, run *v1alpha1.BatchJobRun) {
	assert.NoError(t, t.Patch("BatchJobRun", run.Name, fmt.Sprint("restart: ", run.Spec.Restart+1)))
}

// startOver does what the failure's message says.
func startOver(t *trial, run *v1alpha1.BatchJobRun) {
	assert.Contains(t, run.Status.Failure.Message, "restartFrom: load")
	t.exec("TRUNCATE payments")
	assert.NoError(t, t.Patch("BatchJobRun", run.Name, fmt.Sprint("restartFrom: load, restart: ", run.Spec.Restart+1)))
}
