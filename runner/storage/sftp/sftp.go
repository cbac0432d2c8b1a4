// Package sftp opens an SFTP server by URL. It alone links the libraries for that.
package sftp

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/tranche-dev/tranche/runner/storage"
)

// The names of a connection's variables.
const (
	hostKeyVariable    = "SFTP_HOST_KEY"
	privateKeyVariable = "SFTP_PRIVATE_KEY"
	passphraseVariable = "SFTP_PASSPHRASE" //nolint:gosec // It is only a name.
	passwordVariable   = "SFTP_PASSWORD"
)

// Open returns the server at sftp://USER@HOST:PORT/DIRECTORY. The variables are the connection's own, such as
// SFTP_HOST_KEY; without any, those of the process apply. It connects to nothing yet, and no error quotes the URL.
func Open(rawURL string, variables map[string]string) (*storage.Server, error) {
	parsed, err := url.Parse(rawURL)
	if err != nil || parsed.Hostname() == "" || parsed.User.Username() == "" || parsed.Fragment != "" {
		return nil, errors.New("write the URL as sftp://user@host, with or without a :port and a /directory")
	}
	query := parsed.Query()
	for name := range query {
		if name != "upload" || query.Get(name) != "direct" {
			return nil, fmt.Errorf("the URL has an unknown option or value at %q; there is upload=direct", name)
		}
	}
	variable := func(name string) string {
		value := variables[name]
		if len(variables) == 0 {
			value = os.Getenv(name)
		}
		return strings.TrimRight(value, "\r\n") // A Secret made from a file ends in a line break.
	}
	port := cmp.Or(parsed.Port(), "22")
	c := &client{address: net.JoinHostPort(strings.ToLower(parsed.Hostname()), port), user: parsed.User.Username(), patience: patience}
	c.hostKeys, err = parseHostKeys(variable(hostKeyVariable))
	if err != nil {
		return nil, fmt.Errorf("%w; ask the server's owner for the key or its fingerprint, and put that under the name %s in a Secret "+
			"that envFrom names", err, hostKeyVariable)
	}
	password, _ := parsed.User.Password()
	c.logins, err = logins(variable(privateKeyVariable), variable(passphraseVariable), cmp.Or(password, variable(passwordVariable)))
	if err != nil {
		return nil, err
	}
	dir := parsed.Path
	if rest, inHome := strings.CutPrefix(dir+"/", "/~/"); inHome {
		dir = path.Clean(rest)
	}
	return storage.NewServer(c, "sftp://"+c.user+"@"+strings.TrimSuffix(c.address, ":22"), dir, query.Has("upload")), nil
}

func logins(privateKey, passphrase, password string) (methods []ssh.AuthMethod, _ error) {
	if privateKey != "" {
		signer, err := parsePrivateKey(privateKey, passphrase)
		if err != nil {
			return nil, err
		}
		methods = append(methods, ssh.PublicKeys(signer))
	}
	if password != "" {
		// Many servers ask for the password as a question.
		methods = append(methods, ssh.Password(password), ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) ([]string, error) {
			if len(questions) > 1 {
				return nil, errors.New("the server asks for more than a password")
			}
			return []string{password}[:len(questions)], nil
		}))
	}
	if methods == nil {
		return nil, fmt.Errorf("there is nothing to log in with; put %s or %s in a Secret that envFrom names", privateKeyVariable, passwordVariable)
	}
	return methods, nil
}

func parsePrivateKey(text, passphrase string) (ssh.Signer, error) {
	key := []byte(strings.TrimPrefix(text, "\ufeff"))
	signer, err := ssh.ParsePrivateKey(key)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		signer, err = ssh.ParsePrivateKeyWithPassphrase(key, []byte(passphrase))
		if err != nil {
			return nil, fmt.Errorf("the key in %s has a passphrase, and %s does not hold it", privateKeyVariable, passphraseVariable)
		}
	}
	switch {
	case err == nil:
		return signer, nil
	case strings.HasPrefix(string(key), "PuTTY"):
		return nil, fmt.Errorf("%s holds a key in PuTTY's format; convert it with puttygen KEY -O private-openssh -o FILE", privateKeyVariable)
	}
	return nil, fmt.Errorf("%s holds no private key; give it the whole file, from its BEGIN line to its END line", privateKeyVariable)
}
