package localstate

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// A command that works on an instance locks one more file beside its ledger. Others can try that lock without making
// a command fail, as trying the ledger's would, and they ask the command to stop by creating another file.
const (
	presenceSuffix = ".work"
	stopSuffix     = ".stop"
	logSuffix      = ".log"
	stopPoll       = 200 * time.Millisecond
	// maxLogBytes bounds what one command adds to an instance's log, and a log that is four times as long begins anew.
	maxLogBytes = 128 << 10
)

// Presence is a command's sign that it works on an instance.
type Presence struct {
	// Stop is closed once the command has been asked to stop.
	Stop <-chan struct{}
	Log  *Log
	path string
	lock *flock.Flock
	left chan struct{}
}

// Attend shows that the command is at work. Signalled is the command's own request to stop.
func (s *State) Attend(signalled <-chan struct{}) (*Presence, error) {
	path, stop := ledgerPath(s.dir, s.Instance), make(chan struct{})
	p := &Presence{Stop: stop, Log: &Log{path: path + logSuffix}, path: path, lock: flock.New(path + presenceSuffix), left: make(chan struct{})}
	// A command that was killed may have left a request.
	if err := errors.Join(removeIfThere(path+stopSuffix), p.lock.Lock()); err != nil {
		return nil, err
	}
	go p.awaitStop(signalled, stop)
	return p, nil
}

func (p *Presence) awaitStop(signalled <-chan struct{}, stop chan<- struct{}) {
	ticks := time.NewTicker(stopPoll)
	defer ticks.Stop()
	for asked := false; !asked; {
		select {
		case <-p.left:
			return
		case <-signalled:
			asked = true
		case <-ticks.C:
			_, err := os.Stat(p.path + stopSuffix)
			asked = err == nil
		}
	}
	close(stop)
}

// Close ends the presence.
func (p *Presence) Close() error {
	close(p.left)
	return errors.Join(p.Log.close(), p.lock.Close(), os.Remove(p.lock.Path()), removeIfThere(p.path+stopSuffix))
}

// AtWork reports whether a process works on the instance.
func (e *Entry) AtWork() bool {
	probe := flock.New(e.path+presenceSuffix, flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}

// AskToStop makes the process that works on the instance stop at its next commit.
func (e *Entry) AskToStop() error {
	if !e.AtWork() {
		return fmt.Errorf("no process works on the instance %s", e.ID)
	}
	return os.WriteFile(e.path+stopSuffix, nil, 0o600)
}

// Log returns what the commands that worked on the instance have logged.
func (e *Entry) Log() (string, error) {
	text, err := os.ReadFile(e.path + logSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(text), err
}

// Log keeps a command's lines beside its ledger. It is a convenience, so failing to write it fails nothing.
type Log struct {
	path    string
	mu      sync.Mutex
	file    *os.File
	written int
}

// Full reports whether the log takes no more lines.
func (l *Log) Full() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.written >= maxLogBytes
}

func (l *Log) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.written >= maxLogBytes {
		return len(line), nil
	}
	if l.file == nil {
		flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
		if info, err := os.Stat(l.path); err == nil && info.Size() > 4*maxLogBytes {
			flags |= os.O_TRUNC
		}
		l.file, _ = os.OpenFile(l.path, flags, 0o600)
	}
	_, _ = l.file.Write(line)
	if l.written += len(line); l.written >= maxLogBytes {
		_, _ = io.WriteString(l.file, "The rest of this command's log went to its standard error alone.\n")
	}
	return len(line), nil
}

func (l *Log) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.written = maxLogBytes; l.file == nil {
		return nil
	}
	return l.file.Close()
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
