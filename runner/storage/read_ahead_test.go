package storage_test

import (
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner/storage"
)

type countingRanges struct {
	io.ReaderAt
	requests, bytes int
}

func (c *countingRanges) ReadAt(into []byte, offset int64) (int, error) {
	c.requests, c.bytes = c.requests+1, c.bytes+len(into)
	return c.ReaderAt.ReadAt(into, offset)
}

func TestSmallReadsInOrderShareRequestsAndAJumpFetchesLittle(t *testing.T) {
	content := bytes.Repeat([]byte("0123456789a"), 1<<19)
	object := &countingRanges{ReaderAt: bytes.NewReader(content)}
	file := storage.ReadAhead(object, int64(len(content)))
	var got bytes.Buffer
	_, err := io.CopyBuffer(struct{ io.Writer }{&got}, io.NewSectionReader(file, 0, 2*int64(len(content))), make([]byte, 4001))
	require.NoError(t, err)
	assert.Zero(t, bytes.Compare(content, got.Bytes()))
	assert.Equal(t, 6, object.requests)

	_, err = file.ReadAt(make([]byte, 1), 5)
	require.NoError(t, err)
	assert.Equal(t, len(content)+64<<10, object.bytes)
}
