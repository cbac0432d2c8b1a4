//go:build services

package sftp

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv/backends"
	"github.com/tranche-dev/tranche/internal/testenv/sshd"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

func open(t *testing.T, folder sshd.Folder) *storage.Server {
	server, err := Open(folder.URL, folder.Variables)
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Close() })
	return server
}

func text(content string) func(io.Writer) error {
	return func(to io.Writer) error {
		_, err := io.WriteString(to, content)
		return err
	}
}

func TestOpenSSHKeepsTheContract(t *testing.T) {
	for kind, refused := range map[sshd.Kind][]string{
		sshd.Whole: nil, sshd.NoReplace: {"updates"}, sshd.NoRenameOrListing: {"updates", "patterns", "staging"},
	} {
		t.Run(fmt.Sprint(kind), func(t *testing.T) {
			t.Parallel()
			backends.Contract(t, func(t *testing.T) storage.Backend { return open(t, sshd.New(t, kind)) }, refused...)
		})
	}
}

func TestWhatAServerDeniesIsNamed(t *testing.T) {
	server := open(t, sshd.New(t, sshd.NoRenameOrListing))
	_, err := server.Glob(t.Context(), storage.Literal("*.csv"))
	assert.ErrorIs(t, err, fs.ErrPermission, "a folder that cannot be listed is not an empty one")
	err = storage.Place{Backend: server, Name: "seen"}.Update(t.Context(), func([]byte) ([]byte, error) { return []byte("x"), nil })
	assert.ErrorContains(t, err, "cannot replace a file in one step")

	folder := sshd.New(t, sshd.NoLink)
	folder.URL = strings.TrimSuffix(folder.URL, "?upload=direct")
	_, err = open(t, folder).Stage(t.Context(), storage.Staged{Target: "out"})
	assert.ErrorContains(t, err, "upload=direct")
	assert.Empty(t, folder.Files())
}

func TestAFileHasItsNameOnlyOnceItIsWhole(t *testing.T) {
	half := strings.Repeat("x", 3<<20)
	for kind := sshd.Whole; kind <= sshd.NoLink; kind++ {
		folder := sshd.New(t, kind)
		server := open(t, folder)
		require.NoError(t, server.Put(t.Context(), "a/b/out", text("old")))
		require.NoError(t, server.Put(t.Context(), "a/b/out", func(to io.Writer) error {
			require.NoError(t, text(half)(to))
			for name, content := range folder.Files() {
				assert.True(t, content == "old" || strings.HasPrefix(name, "a/b/.tranche-"), name)
			}
			return text(half)(to)
		}))
		assert.True(t, maps.Equal(map[string]string{"a/b/out": half + half}, folder.Files()), kind)
	}
}

func TestTheHostKeyAsPeopleAreGivenIt(t *testing.T) {
	folder := sshd.New(t, sshd.Whole)
	address, err := url.Parse(folder.URL)
	require.NoError(t, err)
	run := func(command ...string) string {
		out, err := exec.CommandContext(t.Context(), command[0], command[1:]...).Output()
		require.NoError(t, err)
		return string(out)
	}
	rsa := filepath.Join(folder.Keys, "host_rsa.pub")
	for name, key := range map[string]string{
		"the second type":  folder.Key("host_rsa.pub"),
		"scanned":          run("ssh-keyscan", "-H", "-p", address.Port(), address.Hostname()),
		"a fingerprint":    run("ssh-keygen", "-lf", rsa),
		"old and new":      "# rotation\r\n" + strings.ReplaceAll(folder.Key("client.pub")+folder.Key("host_ed25519.pub"), "\n", "\r\n"),
		"without its type": strings.Fields(folder.Key("host_ed25519.pub"))[1],
	} {
		folder.Variables[hostKeyVariable] = key
		assert.NoError(t, open(t, folder).CheckFolder(t.Context(), storage.Literal("*")), name)
	}
	for _, key := range []string{folder.Key("client.pub"), run("ssh-keygen", "-lf", filepath.Join(folder.Keys, "client.pub"))} {
		folder.Variables[hostKeyVariable] = key
		err := open(t, folder).Put(t.Context(), "out", text("secret"))
		assert.ErrorContains(t, err, "which is not in SFTP_HOST_KEY")
		assert.False(t, runner.IsTransient(err))
	}
	assert.Empty(t, folder.Files())
}

func TestAURLWithoutASlashOrWithATildeStartsAtHome(t *testing.T) {
	folder := sshd.New(t, sshd.Whole)
	server, _, _ := strings.Cut(folder.URL, folder.Dir)
	own := filepath.Base(folder.Dir)
	for address, name := range map[string]string{server: own + "/a", server + "/~/" + own: "b"} {
		folder.URL = address
		require.NoError(t, open(t, folder).Put(t.Context(), name, text("x")))
	}
	assert.Equal(t, map[string]string{"a": "x", "b": "x"}, folder.Files())
}

func TestADownloadSurvivesLostConnectionsAndNeverJoinsTwoVersions(t *testing.T) {
	folder := sshd.New(t, sshd.Whole)
	var content []byte
	for i := range 1_500_000 {
		content = fmt.Appendln(content, i)
	}
	folder.Put("in", string(content))
	address, err := url.Parse(folder.URL)
	require.NoError(t, err)
	var connections atomic.Int32
	behind := address.Host
	address.Host = listen(t, func(conn net.Conn) {
		server, err := new(net.Dialer).DialContext(t.Context(), "tcp", behind)
		if assert.NoError(t, err) {
			connections.Add(1)
			go func() { _, _ = io.Copy(server, conn); _ = server.Close() }()
			_, _ = io.CopyN(conn, server, 3<<20)
		}
	})
	folder.URL = address.String()
	server := open(t, folder)

	file, _, err := server.Open(t.Context(), "in")
	require.NoError(t, err)
	got, err := io.ReadAll(file)
	require.NoError(t, err)
	assert.Zero(t, bytes.Compare(content, got))
	assert.Greater(t, connections.Load(), int32(3))

	file, _, err = server.Open(t.Context(), "in")
	require.NoError(t, err)
	folder.Put("next", string(content)+"more")
	require.NoError(t, os.Rename(filepath.Join(folder.Dir, "next"), filepath.Join(folder.Dir, "in")))
	_, err = io.ReadAll(file)
	assert.ErrorIs(t, err, storage.ErrReplaced)

	file, _, err = server.Open(t.Context(), "in")
	require.NoError(t, err)
	folder.Put("in", "written in place")
	_, err = io.ReadAll(file)
	assert.ErrorIs(t, err, storage.ErrChanging)
}

func TestAPasswordLogsIn(t *testing.T) {
	folder := sshd.New(t, sshd.Whole)
	delete(folder.Variables, privateKeyVariable)
	folder.Variables[passwordVariable] = folder.Key("password")
	assert.NoError(t, open(t, folder).CheckFolder(t.Context(), storage.Literal("*")))
}
