package envelope

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp/packet"
	openpgp "github.com/ProtonMail/go-crypto/openpgp/v2"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/storage"
)

// passphraseVariable starts the name of each variable that may hold a secret key's passphrase.
const passphraseVariable = "PGP_PASSPHRASE" //nolint:gosec // It is only a name.

// settings make messages that GnuPG 2.2 reads, and take the older kinds of key that it does.
func settings() *packet.Config {
	return &packet.Config{
		DefaultCipher:                       packet.CipherAES256,
		RejectPublicKeyAlgorithms:           map[packet.PublicKeyAlgorithm]bool{},
		InsecureAllowAllKeyFlagsWhenMissing: true,
		// Some senders' programs encrypt to the primary key, whatever its flags say.
		InsecureAllowDecryptionWithSigningKeys: true,
	}
}

// readKeys returns all the keys in some files. Check, if set, looks at those of each file.
func readKeys(ctx context.Context, env connector.Env, option string, check func(openpgp.EntityList) error, paths ...options.Template) (
	all openpgp.EntityList, _ error,
) {
	for _, path := range paths {
		name, err := env.Name(ctx, env.Volumes, options.Path(path))
		if err != nil {
			return nil, fmt.Errorf("pgp.%s: %w", option, err)
		}
		if strings.Contains(name, "-----BEGIN") {
			return nil, fmt.Errorf("pgp.%s takes the path of a key's file, not the key; mount it from a Secret", option)
		}
		content, _, err := storage.Place{Backend: env.Volumes, Name: name}.Content(ctx)
		if err != nil {
			return nil, fmt.Errorf("pgp.%s: %w", option, err)
		}
		keys, err := parseKeys(content)
		if err == nil && check != nil {
			err = check(keys)
		}
		if err != nil {
			return nil, fmt.Errorf("pgp.%s: %s: %w", option, name, err)
		}
		all = append(all, keys...)
	}
	return all, nil
}

// parseKeys takes what gpg exports, with or without armor, and several such exports in a row.
func parseKeys(content []byte) (keys openpgp.EntityList, err error) {
	if content == nil {
		return nil, errors.New("there is no such file; mount it from a Secret, with spec.pod.volumes and spec.pod.volumeMounts")
	}
	blocks := bytes.Split(content, []byte(armorStart))
	if len(blocks) == 1 {
		keys, err = openpgp.ReadKeyRing(bytes.NewReader(content))
	}
	for _, block := range blocks[1:] {
		more, blockErr := openpgp.ReadArmoredKeyRing(bytes.NewReader(slices.Concat([]byte(armorStart), block)))
		keys, err = append(keys, more...), errors.Join(err, blockErr)
	}
	if err != nil || len(keys) == 0 {
		return nil, errors.New("the file holds no PGP key, or a damaged one; make it with gpg --armor --export, or --export-secret-keys")
	}
	return keys, nil
}

func passphrases() (all [][]byte) {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, passphraseVariable) {
			all = append(all, []byte(strings.TrimRight(value, "\r\n"))) // A Secret made from a file ends in a line break.
		}
	}
	return all
}

// unlock readies secret keys for use.
func unlock(keys openpgp.EntityList) error {
	for _, key := range keys {
		if key.PrivateKey == nil {
			return fmt.Errorf("the key %s is a public one; export yours with gpg --export-secret-keys", describe(key))
		}
		secrets := []*packet.PrivateKey{key.PrivateKey}
		for _, subkey := range key.Subkeys {
			secrets = append(secrets, subkey.PrivateKey)
		}
		for _, secret := range secrets {
			opens := func(passphrase []byte) bool { return secret.Decrypt(passphrase) == nil }
			if secret != nil && !secret.Dummy() && secret.Encrypted && !slices.ContainsFunc(passphrases(), opens) {
				return fmt.Errorf("the key %s has a passphrase, and no variable whose name starts with %s holds it; "+
					"set one from a Secret, in spec.pod.env", describe(key), passphraseVariable)
			}
		}
	}
	return nil
}

func describe(key *openpgp.Entity) string { return keyID(key.PrimaryKey.KeyId) }

// keyID is spelled as gpg --keyid-format long does.
func keyID(id uint64) string { return fmt.Sprintf("%016X", id) }
