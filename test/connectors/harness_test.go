//go:build services

package connectors_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "9") // The tests mostly wait, each for its own server.
	binary.Main(m)
}

// server is one of those that hack/servers/run starts. Its tests take turns, as one of them kills it.
type server struct{ name, url string }

func named(t *testing.T, name string) server {
	t.Helper()
	return server{name, testenv.Server(t, "TRANCHE_TEST_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_")))}
}

func (s server) control(t *testing.T, action string) {
	t.Helper()
	launcher := testenv.Root(t, "hack", "servers", "run")
	out, err := exec.CommandContext(context.WithoutCancel(t.Context()), launcher, "--"+action, s.name).CombinedOutput()
	require.NoError(t, err, string(out))
}

func (s server) kill(t *testing.T) (revive func()) {
	s.control(t, "stop")
	return func() { s.control(t, "start") }
}

func (s server) changed(t *testing.T, change func(*url.URL)) server {
	u, err := url.Parse(s.url)
	require.NoError(t, err)
	change(u)
	return server{s.name, u.String()}
}

func (s server) password(t *testing.T) (password string) {
	s.changed(t, func(u *url.URL) { password, _ = u.User.Password() })
	return password
}

func unique() string { return "t" + strings.ToLower(rand.Text()[:10]) }

// job is a job of one step, with the server as its connection s.
type job struct {
	binary.Dir
	t         *testing.T
	server    server
	args, env []string
}

// job takes the step's fields as lines of YAML.
func (s server) job(t *testing.T, step ...string) job {
	j := job{Dir: binary.In(t), t: t, server: s, args: []string{"run", "-f", "job.yaml", "-o", "json", "--connection", "s=" + s.url}}
	text := strings.Join(step, "\n      ")
	if strings.Contains(text, " queue: ") {
		text = strings.NewReplacer("out.jsonl", "$(run.name)/out.jsonl", "rejects.jsonl", "$(run.name)/rejects.jsonl").Replace(text)
	}
	j.Write("job.yaml", `apiVersion: tranche.dev/v1alpha1
kind: BatchJob
metadata: {name: `+unique()+`}
spec:
  connections:
    - {name: s, urlFrom: {secretKeyRef: {name: s, key: url}}}
    - {name: gate, url: "http://127.0.0.1"}
  steps:
    - name: step
      `+text+"\n")
	return j
}

func (j job) command() *binary.Process {
	p := j.Command(j.args...)
	p.Env = append(p.Environ(), j.env...)
	return p
}

func (j job) succeeds() *binary.Process {
	j.t.Helper()
	return j.command().Exits(0)
}

// fails requires a prompt failure with a message that matches, and without the password.
func (j job) fails(pattern string) {
	j.t.Helper()
	began := time.Now()
	run := j.command().Exits(1)
	all := run.Out.String() + run.Log.String()
	assert.Regexp(j.t, pattern, all)
	if password := j.server.password(j.t); password != "" {
		assert.NotContains(j.t, all, password)
	}
	assert.Less(j.t, time.Since(began), time.Minute)
}

// lines are those of a file, which a queue's step keeps in a folder named after its run.
func (j job) lines(name string) []string {
	if found := must(fs.Glob(os.DirFS(j.Path), "*/"+name)); len(found) > 0 {
		name = found[0]
	}
	return strings.FieldsFunc(j.Read(name), func(r rune) bool { return r == '\n' })
}

// rejects returns each as "record: error".
func (j job) rejects() (rejects []string) {
	for _, line := range j.lines("rejects.jsonl") {
		var reject struct {
			Record json.RawMessage
			Error  string
		}
		require.NoError(j.t, json.Unmarshal([]byte(line), &reject))
		rejects = append(rejects, fmt.Sprintf("%s: %s", reject.Record, reject.Error))
	}
	return rejects
}

func (j job) rejected(patterns ...string) {
	j.t.Helper()
	rejects := j.rejects()
	require.Len(j.t, rejects, len(patterns))
	for i, pattern := range patterns {
		assert.Regexp(j.t, pattern, rejects[i])
	}
}

const (
	toFile   = "writers: [{jsonl: {path: out.jsonl}}]"
	skipping = "skip: {limit: 10, rejects: {path: rejects.jsonl}}"
	idField  = "fields: [{name: id, type: int}]"
)

func from(items string) string     { return "reader: {list: {items: [" + items + "]}}" }
func reading(reader string) string { return "reader: {" + reader + "}" }
func to(writer string) string      { return "writers: [{" + writer + "}]" }

// read returns all that a reader yields, as JSON.
func (s server) read(t *testing.T, reader string) []string {
	t.Helper()
	j := s.job(t, reading(reader), toFile)
	j.succeeds()
	return j.lines("out.jsonl")
}

// sample runs a file of config/samples with the server as one of its connections.
// A dry run comes first, which must not change what holds describes.
func (s server) sample(t *testing.T, name, connection string, holds ...func() string) *binary.Process {
	t.Helper()
	binary.In(t).RehearseSample(name, []string{"--connection", connection + "=" + s.url}, holds...)
	return binary.In(t).Command("run", "-f", testenv.Root(t, "config", "samples", name+".yaml"), "-o", "json", "--connection", connection+"="+s.url).Exits(0)
}

// refusesBadConnections checks a wrong password, a closed port and an unknown certificate.
func (s server) refusesBadConnections(t *testing.T, writer, refusal string) {
	step := []string{from("{id: 1}"), to(writer)}
	brief := append([]string{"retry: {maxAttempts: 1}"}, step...)
	t.Run("a wrong password", func(t *testing.T) {
		j := s.changed(t, func(u *url.URL) { u.User = url.UserPassword(u.User.Username(), "n0t-the-password") }).job(t, step...)
		j.fails(refusal)
		assert.NotContains(t, j.command().Exits(1).Log.String(), "retrying")
	})
	t.Run("a wrong address", func(t *testing.T) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		require.NoError(t, listener.Close())
		s.changed(t, func(u *url.URL) { u.Host = listener.Addr().String() }).job(t, brief...).fails("connection refused")
	})
	if s.name != "mail" && s.name != "http" {
		t.Run("an unknown certificate", func(t *testing.T) {
			j := s.changed(t, func(u *url.URL) {
				query := u.Query()
				query.Del("cacertfile")
				query.Del("tlsCAFile")
				u.RawQuery = query.Encode()
			}).job(t, brief...)
			j.env = []string{"SSL_CERT_FILE="}
			j.fails("unknown authority")
		})
	}
}
