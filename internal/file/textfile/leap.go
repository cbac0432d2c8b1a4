package textfile

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/cespare/xxhash/v2"

	"github.com/tranche-dev/tranche/runner/storage"
)

// Foothold implements [fileset.Leaper]. It holds the head's sum, and the digest's state, so that positions after a leap are as they would be without.
func (f *file) Foothold() []byte {
	if f.direct == nil {
		return nil
	}
	f.hash()
	digest, _ := f.digest.MarshalBinary() // It never fails.
	return append(binary.BigEndian.AppendUint64(nil, f.head), digest...)
}

// sumOfRead covers all that has been read, and so all that a decoder can have learnt from.
func (in *Input) sumOfRead() uint64 {
	in.hash()
	digest := in.digest
	_, _ = digest.WriteString(in.Window()) // A hash never fails.
	return digest.Sum64()
}

// leap goes to the offset at which a foothold was taken, if it can, and if the file begins as it did.
func (f *file) leap(offset int64, foothold []byte) {
	var digest xxhash.Digest
	state, sameHead := bytes.CutPrefix(foothold, binary.BigEndian.AppendUint64(nil, f.head))
	if f.direct == nil || !sameHead || offset <= f.Offset()+int64(len(f.Window())) || digest.UnmarshalBinary(state) != nil {
		return
	}
	file, start := f.direct, f.byteOrderMark+offset
	if f.file.Identity() == "" { // It is not on a disk, so each range is a request.
		file = storage.ReadAhead(file, f.file.Size)
	}
	f.read.source, f.read.count = io.NewSectionReader(file, start, f.file.Size-start), start
	*f.Input = Input{source: f.withoutFooter(f.read, f.format.source), offset: offset, digest: digest}
}
