package envelope

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp/armor"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	openpgp "github.com/ProtonMail/go-crypto/openpgp/v2"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/storage"
)

const (
	armorStart = "-----BEGIN PGP "
	headBytes  = 4096
)

// Opener decrypts and verifies PGP messages.
type Opener struct{ own, signers openpgp.EntityList }

// NewOpener reads the keys.
func NewOpener(ctx context.Context, env connector.Env, o options.ReadPGP) (_ *Opener, err error) {
	opener := &Opener{}
	if o.DecryptWith == "" && len(o.SignedBy) == 0 {
		return nil, errors.New("pgp needs decryptWith, signedBy or both")
	}
	if o.DecryptWith != "" {
		opener.own, err = readKeys(ctx, env, "decryptWith", unlock, o.DecryptWith)
		if err != nil {
			return nil, err
		}
	}
	opener.signers, err = readKeys(ctx, env, "signedBy", nil, o.SignedBy...)
	return opener, err
}

// Open reads a whole message, since only its end shows whether it may be believed. What it holds goes to scratch space.
func (o *Opener) Open(ctx context.Context, message io.Reader, file storage.File, budget Budget) (*Held, error) {
	held := &Held{File: storage.File{Name: file.Name, Modified: file.Modified}}
	source := &watched{ctx: ctx, source: message}
	err := o.read(bufio.NewReaderSize(source, 256<<10), func(plain io.Reader) error {
		err := spool(&held.copy, &watched{ctx: ctx, source: io.LimitReader(plain, int64(budget)+1)})
		if err != nil && !isOurs(err) {
			return damaged(err)
		} else if held.copy.Size() > int64(budget) {
			return errExpansion
		}
		return err
	})
	if err := cmp.Or(source.err, err); err != nil {
		held.Close()
		return nil, err
	}
	held.File.Size = held.copy.Size()
	held.open = func() (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(&held.copy, 0, held.File.Size)), nil
	}
	held.ranges = func() (io.ReaderAt, error) { return &held.copy, nil }
	return held, nil
}

func damaged(err error) error {
	return fmt.Errorf("the PGP message is damaged, cut short or altered (%s); have it sent again", plainly(err))
}

func plainly(err error) string { return strings.TrimPrefix(err.Error(), "openpgp: ") }

var errSeveral = errors.New("more follows the PGP message, such as a second one; have each sent in a file of its own")

func (o *Opener) read(file *bufio.Reader, keep func(io.Reader) error) error {
	head, _ := file.Peek(headBytes) // The caller watches for errors.
	head = bytes.Clone(head)
	packets, armored, err := unarmor(file, head)
	if err != nil {
		return err
	}
	message, err := openpgp.ReadMessage(packets, slices.Concat(o.own, o.signers), nil, settings())
	switch {
	case errors.Is(err, pgperrors.ErrKeyIncorrect):
		return o.wrongKey(head)
	case err != nil && strings.Contains(err.Error(), "not integrity protected"):
		return errors.New("the PGP message has no checksum (MDC), so a change to it would not show; have the sender turn that on")
	case err != nil:
		return damaged(err)
	case o.own != nil && !message.IsEncrypted:
		return errors.New("the PGP message is not encrypted; if that is agreed, leave out pgp.decryptWith")
	case o.signers != nil && !message.IsSigned:
		return errors.New("the PGP message is not signed; have the sender sign it, or leave out pgp.signedBy")
	}
	if err := keep(body(message)); err != nil {
		return err
	}
	if more, err := io.Copy(io.Discard, packets); err != nil {
		return damaged(err)
	} else if more > 0 || armored && holdsArmor(file) {
		return errSeveral
	}
	return o.checkSignature(message)
}

// unarmor returns the packets of a file that begins with head.
func unarmor(file *bufio.Reader, head []byte) (packets io.Reader, armored bool, _ error) {
	start := bytes.Index(head, []byte(armorStart))
	switch {
	case len(head) > 0 && head[0]&0x80 != 0 && !bytes.HasPrefix(head, []byte("\ufeff")):
		return file, false, nil
	case start < 0:
		return nil, false, errors.New("this is no PGP message, and the reader takes no other while it has the option pgp")
	case !bytes.HasPrefix(head[start:], []byte(armorStart+"MESSAGE")):
		return nil, false, errors.New("this is a PGP key, signature or signed text, not a message; have it made with gpg --encrypt or --sign")
	}
	_, _ = file.Discard(start) // It has been peeked at.
	block, err := armor.Decode(file)
	if err != nil {
		return nil, false, damaged(err)
	}
	return block.Body, true, nil
}

func holdsArmor(rest *bufio.Reader) bool {
	for {
		line, err := rest.ReadSlice('\n')
		if bytes.Contains(line, []byte(armorStart)) {
			return true
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return false
		}
	}
}

// wrongKey names the keys that a message is for.
func (o *Opener) wrongKey(head []byte) error {
	var ids []string
	if packets, _, err := unarmor(bufio.NewReader(bytes.NewReader(head)), head); err == nil {
		for {
			next, _ := packet.Read(packets) // The list ends at the first packet of another kind.
			key, ok := next.(*packet.EncryptedKey)
			if !ok {
				break
			}
			ids = append(ids, keyID(key.KeyId))
		}
	}
	switch {
	case ids == nil:
		return errors.New("the PGP message is encrypted with a password; have it encrypted to your public key")
	case o.own == nil:
		return fmt.Errorf("the PGP message is encrypted to the key %s; set pgp.decryptWith", strings.Join(ids, " and "))
	}
	return fmt.Errorf("the PGP message is encrypted to the key %s, and no key in pgp.decryptWith opens it", strings.Join(ids, " and "))
}

// checkSignature takes a good signature by any of the signers. The library would also take one by our own key.
func (o *Opener) checkSignature(message *openpgp.MessageDetails) error {
	if o.signers == nil {
		return nil
	}
	var others []string
	var bad error
	for _, signature := range message.SignatureCandidates {
		agreed := signature.SignedByEntity != nil && slices.ContainsFunc(o.signers, func(signer *openpgp.Entity) bool {
			return bytes.Equal(signer.PrimaryKey.Fingerprint, signature.SignedByEntity.PrimaryKey.Fingerprint)
		})
		switch {
		case !agreed:
			others = append(others, keyID(signature.IssuerKeyId))
		case signature.SignatureError == nil && signature.SignedBy != nil:
			return nil
		default:
			bad = fmt.Errorf("the PGP signature by the key %s does not hold (%s); ask the sender about the file",
				keyID(signature.IssuerKeyId), plainly(cmp.Or(signature.SignatureError, pgperrors.ErrUnknownIssuer)))
		}
	}
	return cmp.Or(bad, fmt.Errorf("the PGP message is signed by the key %s, which is not in pgp.signedBy", strings.Join(others, " and ")))
}
