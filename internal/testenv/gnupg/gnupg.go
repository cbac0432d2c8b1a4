// Package gnupg is the other side of a PGP exchange: the gpg program, with a home of its own.
package gnupg

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Home is a key ring.
type Home struct{ Dir string }

// New returns an empty key ring, whose agent ends with the test.
func New(t *testing.T) Home {
	t.Helper()
	dir, err := os.MkdirTemp("", "gpg") //nolint:usetesting // The path of the agent's socket must be short.
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "gpg-agent.conf"), []byte("s2k-count 65536\n"), 0o600))
	t.Cleanup(func() {
		_ = exec.Command("gpgconf", "--homedir", dir, "--kill", "gpg-agent").Run() //nolint:noctx // The test's has ended.
		_ = os.RemoveAll(dir)
	})
	return Home{dir}
}

// Try runs gpg, and returns its output and its status lines.
func (h Home) Try(t *testing.T, input string, args ...string) (output, status string, _ error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "gpg", append([]string{
		"--homedir", h.Dir, "--batch", "--status-fd", "2", "--trust-model", "always", "--pinentry-mode", "loopback", "--disable-dirmngr",
	}, args...)...)
	var out, log bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &log
	err := cmd.Run()
	return out.String(), log.String(), err
}

// Run is [Home.Try] for a command that must succeed.
func (h Home) Run(t *testing.T, input string, args ...string) string {
	t.Helper()
	output, status, err := h.Try(t, input, args...)
	require.NoError(t, err, status)
	return output
}

// Key is a pair of files.
type Key struct{ Public, Secret string }

// Key makes a key for NAME@example.com that signs and encrypts. Options come before gpg's command.
func (h Home) Key(t *testing.T, name, passphrase string, options ...string) Key {
	t.Helper()
	h.Run(t, "", append(options, "--passphrase", passphrase, "--quick-generate-key", name+"@example.com", "future-default", "default", "1y")...)
	return h.Export(t, name, passphrase)
}

// Export writes a key to files.
func (h Home) Export(t *testing.T, name, passphrase string) Key {
	t.Helper()
	key := Key{filepath.Join(h.Dir, name+".asc"), filepath.Join(h.Dir, name+"-secret.asc")}
	h.Run(t, "", "--armor", "--output", key.Public, "--export", name+"@example.com")
	h.Run(t, "", "--armor", "--output", key.Secret, "--passphrase", passphrase, "--export-secret-keys", name+"@example.com")
	return key
}

// Open decrypts a message, which must have a good signature by that key.
func (h Home) Open(t *testing.T, message, signer string) string {
	t.Helper()
	plain, status, err := h.Try(t, message, "--decrypt")
	require.NoError(t, err, status)
	require.Regexp(t, `GOODSIG \w+ `+signer+"@example.com", status)
	require.Contains(t, status, "DECRYPTION_OKAY")
	return plain
}
