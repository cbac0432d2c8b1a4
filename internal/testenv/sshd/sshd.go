// Package sshd gives a test a directory on the OpenSSH server that hack/servers starts.
package sshd

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
)

// Kind is what the server denies. Each also denies what the one before does.
type Kind int

// The kinds.
const (
	Whole Kind = iota
	NoReplace
	NoRenameOrListing
	Blind
	NoLink
)

// Folder is an empty directory on the server, which the test reaches on disk as the server's owner would.
type Folder struct {
	t *testing.T
	// URL has an option for a server that needs one.
	URL string
	Dir string
	// Keys is the directory of host_ed25519.pub, host_rsa.pub, client and password.
	Keys string
	// Variables let a client in.
	Variables map[string]string
}

// New returns a folder on the server on loopback.
func New(t *testing.T, kind Kind) Folder { return At(t, testenv.Server(t, "TRANCHE_TEST_SFTP"), kind) }

// At returns a folder on the server with that URL.
func At(t *testing.T, server string, kind Kind) Folder {
	t.Helper()
	address, err := url.Parse(server)
	require.NoError(t, err)
	f := Folder{t: t, Keys: filepath.Dir(address.Path)}
	f.Dir, err = os.MkdirTemp(address.Path, "") //nolint:usetesting // Its place matters.
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(f.Dir) })
	f.own(f.Dir)
	port, _ := strconv.Atoi(address.Port())
	address.Host, address.Path = net.JoinHostPort(address.Hostname(), strconv.Itoa(port+int(kind))), f.Dir
	if kind == NoLink {
		address.RawQuery = "upload=direct"
	}
	f.URL, f.Variables = address.String(), map[string]string{"SFTP_HOST_KEY": f.Key("host_ed25519.pub"), "SFTP_PRIVATE_KEY": f.Key("client")}
	return f
}

// own gives a path to the server's user.
func (f Folder) own(path string) {
	info, err := os.Stat(f.Keys)
	require.NoError(f.t, err)
	require.NoError(f.t, os.Chown(path, int(info.Sys().(*syscall.Stat_t).Uid), -1))
}

// Key returns one of the files in Keys.
func (f Folder) Key(name string) string {
	text, err := os.ReadFile(filepath.Join(f.Keys, name))
	require.NoError(f.t, err)
	return string(text)
}

// Secret returns the manifest of a Secret with the variables.
func (f Folder) Secret(name string) string {
	data, _ := json.Marshal(f.Variables) //nolint:errchkjson // Strings always encode.
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: %s}\nstringData: %s\n", name, data)
}

// Put writes a file in place.
func (f Folder) Put(name, content string) {
	path := filepath.Join(f.Dir, name)
	require.NoError(f.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(f.t, os.WriteFile(path, []byte(content), 0o600))
	for ; path != f.Dir; path = filepath.Dir(path) {
		f.own(path)
	}
}

// Files returns all that there are, hidden ones too.
func (f Folder) Files() map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(os.DirFS(f.Dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		if content, err := os.ReadFile(filepath.Join(f.Dir, name)); err == nil { // One may have been renamed since.
			files[name] = string(content)
		}
		return nil
	})
	return files
}
