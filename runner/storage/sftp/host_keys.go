package sftp

import (
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// hostKeys are those that the server may prove itself with.
type hostKeys struct {
	fingerprints []string
	// algorithms are all that we know, unless each key's type is.
	algorithms []string
}

// parseHostKeys takes a key on each line: from a .pub or known_hosts file, from ssh-keyscan, or as its fingerprint.
func parseHostKeys(text string) (keys hostKeys, _ error) {
	// A key in base64 begins with the length of its type's name.
	wireKey, fingerprint := regexp.MustCompile(`AAAA[A-Za-z0-9+/]{40,}=*`), regexp.MustCompile(`SHA256:[A-Za-z0-9+/]{43}`)
	var types []string
	anyType := false
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		wire, _ := base64.StdEncoding.DecodeString(wireKey.FindString(line)) // What is no key does not parse.
		key, err := ssh.ParsePublicKey(wire)
		switch digest := fingerprint.FindString(line); {
		case line[0] == '@', err != nil && digest == "":
			return keys, fmt.Errorf("line %d of the host key is neither a key, such as ssh-ed25519 AAAA…, nor a fingerprint, such as SHA256:…", i+1)
		case err == nil:
			keys.fingerprints, types = append(keys.fingerprints, ssh.FingerprintSHA256(key)), append(types, key.Type())
		default:
			keys.fingerprints, anyType = append(keys.fingerprints, digest), true
		}
	}
	if keys.fingerprints == nil {
		return keys, errors.New("the server's host key must be given, or anyone could pass for it")
	}
	keys.algorithms = slices.DeleteFunc([]string{
		ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA,
	}, func(algorithm string) bool { return !anyType && !slices.Contains(types, typeOf(algorithm)) })
	if len(keys.algorithms) == 0 {
		return keys, fmt.Errorf("a host key of the type %s is not supported", types[0])
	}
	return keys, nil
}

func typeOf(algorithm string) string {
	if strings.HasPrefix(algorithm, "rsa-") {
		return ssh.KeyAlgoRSA
	}
	return algorithm
}

type wrongHostError struct{ key ssh.PublicKey }

func (e *wrongHostError) Error() string {
	return fmt.Sprintf("the server's %s key is %s, which is not in %s; ask its owner whether the key has changed",
		e.key.Type(), ssh.FingerprintSHA256(e.key), hostKeyVariable)
}

func (k hostKeys) check(key ssh.PublicKey) error {
	if !slices.Contains(k.fingerprints, ssh.FingerprintSHA256(key)) {
		return &wrongHostError{key}
	}
	return nil
}
