// Package binary runs the tranche command as its users do.
package binary

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
)

var built string

const module = "github.com/tranche-dev/tranche"

// Root returns the repository's directory.
func Root() (string, error) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	return strings.TrimSpace(string(dir)), err
}

// Build returns the program of a main package, such as cmd/tranche. All test packages
// and benchmarks share one copy in bin/, which go links again only if its source has changed.
func Build(name string) (path string, err error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	lock, err := os.Open(root)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	path = filepath.Join(root, "bin", "built", filepath.Base(name))
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, module+"/"+name)
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // also under the race detector
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, out)
	}
	return path, nil
}

// Main builds the command, and runs a package's tests.
func Main(m *testing.M) { With(func() { m.Run() }) }

// With is [Main] for tests that need more around them.
func With(tests func()) {
	var err error
	built, err = Build("cmd/tranche")
	if err != nil {
		log.Fatal(err)
	}
	tests()
}

// Dir is the working directory of a test's commands.
type Dir struct {
	t       *testing.T
	Path    string
	program string
}

// In returns a new, empty directory.
func In(t *testing.T) Dir { return Dir{t, t.TempDir(), built} }

// Inside returns a new directory within this one, for a subtest.
func (d Dir) Inside(t *testing.T) Dir {
	t.Helper()
	path, err := os.MkdirTemp(d.Path, "") //nolint:usetesting // its place matters
	require.NoError(t, err)
	return Dir{t, path, d.program}
}

// Write writes a file of the directory.
func (d Dir) Write(name, text string) {
	d.t.Helper()
	require.NoError(d.t, os.WriteFile(filepath.Join(d.Path, name), []byte(text), 0o600))
}

// Read reads one.
func (d Dir) Read(name string) string {
	d.t.Helper()
	text, err := os.ReadFile(filepath.Join(d.Path, name))
	require.NoError(d.t, err)
	return string(text)
}

// Process is one tranche command. Read Out after it has ended, and Log at any time.
type Process struct {
	*exec.Cmd
	t   *testing.T
	Out strings.Builder
	Log Log
}

// Log is text that one goroutine writes while others read it.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *Log) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(text)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Using returns the same directory for the commands of another build.
func (d Dir) Using(program string) Dir {
	d.program = program
	return d
}

// Command prepares a command, which is killed if it outlives the test.
func (d Dir) Command(args ...string) *Process {
	p := &Process{Cmd: exec.CommandContext(d.t.Context(), d.program, args...), t: d.t}
	p.Dir, p.Stdout, p.Stderr = d.Path, &p.Out, &p.Log
	return p
}

// Exits starts the process if need be, and requires that it ends with this code.
func (p *Process) Exits(code int) *Process {
	p.t.Helper()
	if p.Process == nil {
		require.NoError(p.t, p.Start())
	}
	_ = p.Wait() // The code says more, also of a process that has ended before.
	require.Equal(p.t, code, p.ProcessState.ExitCode(), p.Out.String()+p.Log.String())
	return p
}

// Status decodes what -o json printed.
func (p *Process) Status() v1alpha1.BatchJobRunStatus {
	p.t.Helper()
	var run v1alpha1.BatchJobRun
	require.NoError(p.t, json.Unmarshal([]byte(p.Out.String()), &run), p.Log.String())
	return run.Status
}

// Items returns the counts that do not depend on where chunks were cut.
func (p *Process) Items() v1alpha1.Counts {
	p.t.Helper()
	counts := *p.Status().Counts
	counts.Commit, counts.Rollback = 0, 0
	return counts
}
