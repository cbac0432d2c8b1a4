package sftp

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pkg/sftp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

func newKey(t *testing.T) (ed25519.PrivateKey, ssh.Signer) {
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	signer, err := ssh.NewSignerFromKey(key)
	require.NoError(t, err)
	return key, signer
}

func TestMistakesAreNamedWithoutConnecting(t *testing.T) {
	key, signer := newKey(t)
	locked, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("open sesame"))
	require.NoError(t, err)
	host := string(ssh.MarshalAuthorizedKey(signer.PublicKey()))
	const url = "sftp://me@127.0.0.1/in"
	for _, c := range []struct {
		url       string
		variables map[string]string
		want      string
	}{
		{"sftp://127.0.0.1/in", nil, "sftp://user@host"},
		{"sftp://me@127.0.0.1:in", nil, "sftp://user@host"},
		{url + "?insecure=true", nil, "unknown option"},
		{url, map[string]string{passwordVariable: "x"}, "host key must be given"},
		{url, map[string]string{hostKeyVariable: "MD5:aa:bb", passwordVariable: "x"}, "line 1 of the host key"},
		{url, map[string]string{hostKeyVariable: "@revoked * " + host, passwordVariable: "x"}, "line 1 of the host key"},
		{url, map[string]string{hostKeyVariable: host}, "nothing to log in with"},
		{url, map[string]string{hostKeyVariable: host, privateKeyVariable: host}, "holds no private key"},
		{url, map[string]string{hostKeyVariable: host, privateKeyVariable: "PuTTY-User-Key-File-3: ssh-ed25519"}, "puttygen"},
		{url, map[string]string{hostKeyVariable: host, privateKeyVariable: string(pem.EncodeToMemory(locked))}, "has a passphrase"},
	} {
		_, err := Open(c.url, c.variables)
		assert.ErrorContains(t, err, c.want)
	}
	windows := strings.ReplaceAll(string(pem.EncodeToMemory(locked)), "\n", "\r\n")
	_, err = Open(url, map[string]string{hostKeyVariable: host, privateKeyVariable: windows, passphraseVariable: "open sesame\n"})
	assert.NoError(t, err)
}

// listen serves each connection until the test ends.
func listen(t *testing.T, serve func(net.Conn)) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var serving sync.WaitGroup
	t.Cleanup(func() { _ = listener.Close(); serving.Wait() })
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() { serve(conn); _ = conn.Close() })
		}
	})
	return listener.Addr().String()
}

// serveWith is a server that tells what it has heard, and can ask for the password as a question.
func serveWith(config *ssh.ServerConfig) func(net.Conn) {
	return func(conn net.Conn) {
		_, channels, requests, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for asked := range channels {
			channel, requests, _ := asked.Accept()
			_ = (<-requests).Reply(true, nil)
			_ = sftp.NewRequestServer(channel, sftp.InMemHandler()).Serve()
		}
	}
}

func TestAPasswordIsGivenOnlyToTheRightServer(t *testing.T) {
	_, host := newKey(t)
	_, other := newKey(t)
	heard := make(chan string, 10)
	check := func(password string) (*ssh.Permissions, error) {
		if heard <- password; password != "pass word" {
			return nil, errors.New("wrong")
		}
		return &ssh.Permissions{}, nil
	}
	for _, config := range []*ssh.ServerConfig{
		{PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) { return check(string(password)) }},
		{KeyboardInteractiveCallback: func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, _ := ask("", "", []string{"Password:"}, []bool{false})
			return check(strings.Join(answers, ""))
		}},
	} {
		config.AddHostKey(host)
		address := listen(t, serveWith(config))
		try := func(key ssh.Signer, password string) error {
			server, err := Open("sftp://me@"+address+"/", map[string]string{
				hostKeyVariable: ssh.FingerprintSHA256(key.PublicKey()), passwordVariable: password,
			})
			require.NoError(t, err)
			defer server.Close()
			err = server.CheckFolder(t.Context(), storage.Literal("*"))
			assert.False(t, runner.IsTransient(err), "trying again could lock the account")
			return err
		}
		assert.ErrorContains(t, try(other, "pass word"), "which is not in SFTP_HOST_KEY")
		assert.Empty(t, heard)
		assert.ErrorContains(t, try(host, "guess"), "did not let me log in")
		assert.NoError(t, try(host, "pass word\n"))
		assert.Equal(t, []string{"guess", "pass word"}, []string{<-heard, <-heard})
	}
}

func TestASilentServerIsGivenUpOn(t *testing.T) {
	address := listen(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	_, host := newKey(t)
	keys, err := parseHostKeys(ssh.FingerprintSHA256(host.PublicKey()))
	require.NoError(t, err)
	_, err = (&client{address: address, user: "me", hostKeys: keys, patience: 50 * time.Millisecond}).Stat(t.Context(), "a")
	assert.True(t, runner.IsTransient(err), err)
}
