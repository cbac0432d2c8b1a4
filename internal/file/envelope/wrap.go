package envelope

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp/armor"
	openpgp "github.com/ProtonMail/go-crypto/openpgp/v2"
	"github.com/klauspost/compress/flate"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/filename"
	"github.com/tranche-dev/tranche/runner/connector"
)

// Wrapper puts around a file what its name and options ask for: first compression or a zip archive, then PGP.
type Wrapper struct {
	name                string
	recipients, signers openpgp.EntityList
}

// NewWrapper reads the keys, if there are options, and refuses those that could not be used now.
func NewWrapper(ctx context.Context, env connector.Env, name string, o *options.WritePGP) (_ *Wrapper, err error) {
	w := &Wrapper{name: name}
	switch {
	case o == nil && filename.PromisesPGP(name):
		return nil, fmt.Errorf("%s would be written as clear text; set pgp.encryptTo, or give it another ending", name)
	case o == nil:
		return w, nil
	case o.SignWith == "" && len(o.EncryptTo) == 0:
		return nil, errors.New("pgp needs encryptTo, signWith or both")
	}
	w.recipients, err = readKeys(ctx, env, "encryptTo", canEncrypt, o.EncryptTo...)
	if err == nil && o.SignWith != "" {
		w.signers, err = readKeys(ctx, env, "signWith", canSign, o.SignWith)
	}
	return w, err
}

func canEncrypt(keys openpgp.EntityList) error {
	for _, key := range keys {
		if _, err := key.EncryptionKeyWithError(time.Now(), settings()); err != nil {
			return fmt.Errorf("the key %s has expired, is revoked, or is not fit for encrypting (%s); ask its owner for the current one",
				describe(key), plainly(err))
		}
	}
	return nil
}

func canSign(keys openpgp.EntityList) error {
	if len(keys) > 1 {
		return fmt.Errorf("the file holds %d keys; export only the one to sign with", len(keys))
	}
	if err := unlock(keys); err != nil {
		return err
	}
	if key, ok := keys[0].SigningKey(time.Now(), settings()); !ok || key.PrivateKey == nil || key.PrivateKey.Dummy() {
		return fmt.Errorf("the key %s has expired, is revoked, or has no secret part that may sign; renew it and export it again", describe(keys[0]))
	}
	return nil
}

// Encrypts reports whether the file is for its recipients' eyes only.
func (w *Wrapper) Encrypts() bool { return w.recipients != nil }

// Wrap fills the file with what write gives. The extension is for an archive's entry, if the file's name has none.
func (w *Wrapper) Wrap(file io.Writer, extension string, write func(io.Writer) error) error {
	pack := func(to io.Writer) error { return filename.Compress(w.name, to, write) }
	if filename.IsZip(w.name) {
		stem, format, _ := filename.Split(path.Base(w.name))
		pack = func(to io.Writer) error { return writeZip(to, stem+cmp.Or(format, extension), write) }
	}
	switch {
	case w.recipients == nil && w.signers == nil:
		return pack(file)
	case !filename.IsArmored(w.name):
		return w.writeMessage(file, pack)
	}
	text, err := armor.Encode(file, openpgp.MessageType, nil)
	if err == nil {
		err = cmp.Or(w.writeMessage(text, pack), text.Close())
	}
	if err == nil {
		_, err = io.WriteString(file, "\n")
	}
	return err
}

func writeZip(file io.Writer, name string, write func(io.Writer) error) error {
	archive := zip.NewWriter(file)
	archive.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) { return flate.NewWriter(to, flate.DefaultCompression) })
	// With a fixed time, every attempt makes the same bytes.
	entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)})
	if err == nil {
		err = filename.Compress(name, entry, write)
	}
	if err != nil {
		return err
	}
	return archive.Close()
}

func (w *Wrapper) writeMessage(file io.Writer, write func(io.Writer) error) (err error) {
	hints := &openpgp.FileHints{FileName: path.Base(filename.Decrypted(w.name))}
	var plain io.WriteCloser
	if w.Encrypts() {
		plain, err = openpgp.Encrypt(file, w.recipients, nil, w.signers, hints, settings())
	} else {
		plain, err = openpgp.Sign(file, w.signers, hints, settings())
	}
	if err == nil {
		err = write(plain)
	}
	if err != nil {
		return err // Closing would sign a part of the file.
	}
	return plain.Close()
}
