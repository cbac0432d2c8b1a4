package output

import (
	"bufio"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/tranche-dev/tranche/internal/dryrun"
	"github.com/tranche-dev/tranche/internal/file/envelope"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/storage"
)

// A PGP message cannot be resumed, so it is made as the file is published. What waits beside the target until then
// is encrypted with a key that only the checkpoint holds. Each frame has a nonce of its own, as a chunk that is
// rewound or repeated puts other bytes at the same offset.

const (
	keyBytes   = 32
	frameBytes = 256 << 10
	// lengthBytes begin a frame.
	lengthBytes = 4
)

// stage also finds out, before any work is done, whether the file could be encrypted and signed.
func (w *Writer[T]) stage(ctx context.Context, backend storage.Backend, staged storage.Staged) (storage.Output, error) {
	wrapper, err := envelope.NewWrapper(ctx, w.env, staged.Target, w.target.PGP)
	if err != nil {
		return nil, err
	}
	if dryrun.On(ctx) {
		return nowhere{staged}, nil
	}
	if w.IsVolatile() { // What it stages has no name, and goes with the process.
		if sender := w.sender(ctx, backend, staged); sender != nil {
			sender.Own()
		}
		output, err := backend.Stage(ctx, staged)
		return output, w.explainLoss(err)
	}
	if wrapper.Encrypts() && staged.Length() == 0 {
		staged.Key = make([]byte, keyBytes)
		_, _ = rand.Read(staged.Key) // It never fails.
	}
	if staged.Key == nil {
		return backend.Stage(ctx, staged)
	}
	aead, err := newAEAD(staged.Key)
	if err != nil {
		return nil, err
	}
	output, err := backend.Stage(ctx, staged)
	if err != nil {
		return nil, err
	}
	return &concealed{Output: output, aead: aead}, nil
}

func newAEAD(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

type concealed struct {
	storage.Output
	aead  cipher.AEAD
	frame []byte
}

func (c *concealed) Write(data []byte) (n int, _ error) {
	for piece := range slices.Chunk(data, frameBytes) {
		c.frame = binary.BigEndian.AppendUint32(c.frame[:0], uint32(len(piece)+c.aead.Overhead()))
		c.frame = c.aead.Seal(c.frame, nil, piece, nil) // It makes its own nonce.
		if _, err := c.Output.Write(c.frame); err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}

// reveal returns what was written, given what was staged.
func reveal(staged io.Reader, key []byte) (io.Reader, error) {
	if key == nil {
		return staged, nil
	}
	aead, err := newAEAD(key)
	return &revealed{staged: bufio.NewReaderSize(staged, 2*frameBytes), aead: aead}, err
}

type revealed struct {
	staged        *bufio.Reader
	aead          cipher.AEAD
	plain, unread []byte
}

var errFrame = runner.WithReason(runner.ReasonCheckpointLost,
	errors.New("the unfinished output is damaged; put it back, or set restartFrom to this step to write the file anew"))

func (r *revealed) Read(into []byte) (int, error) {
	if len(r.unread) == 0 {
		if err := r.nextFrame(); err != nil {
			return 0, err
		}
	}
	n := copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *revealed) nextFrame() error {
	frame, err := r.staged.Peek(lengthBytes)
	if err == nil {
		frame, err = r.staged.Peek(lengthBytes + int(min(binary.BigEndian.Uint32(frame), 2*frameBytes)))
	}
	if errors.Is(err, bufio.ErrBufferFull) || errors.Is(err, io.EOF) && len(frame) > 0 {
		return errFrame
	} else if err != nil {
		return err
	}
	r.plain, err = r.aead.Open(r.plain[:0], nil, frame[lengthBytes:], nil)
	if err != nil {
		return errFrame
	}
	r.unread = r.plain
	_, err = r.staged.Discard(len(frame))
	return err
}
