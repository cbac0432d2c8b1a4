package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	magic          = "PAR1"
	maxFooterBytes = 64 << 20
)

// footer is the little that reading needs of [format.FileMetaData], most of which is statistics.
type footer struct {
	Schema []format.SchemaElement `thrift:"2,required"`
	Rows   int64                  `thrift:"3,required"`
	Groups []group                `thrift:"4,required"`
}

type group struct {
	Chunks []chunk `thrift:"1,required"`
	Rows   int64   `thrift:"3,required"`
}

// chunk is one column of a row group.
type chunk struct {
	File      string                `thrift:"1,optional"`
	Pages     thrift.Null[pages]    `thrift:"3,optional"`
	Encrypted thrift.Null[struct{}] `thrift:"8,optional"`
}

type pages struct {
	Type             format.Type             `thrift:"1,required"`
	Codec            format.CompressionCodec `thrift:"4,required"`
	Values           int64                   `thrift:"5,required"`
	Size             int64                   `thrift:"7,required"`
	DataOffset       int64                   `thrift:"9,required"`
	DictionaryOffset int64                   `thrift:"11,optional"`
}

// readFooter also returns the part of the file before it.
func readFooter(file *io.SectionReader) (f footer, data *io.SectionReader, _ error) {
	const usual, trailer = 64 << 10, 8
	tail, err := readEnd(file, min(file.Size(), usual))
	if err != nil {
		return f, nil, err
	}
	if len(tail) < len(magic)+trailer || string(tail[len(tail)-len(magic):]) != magic {
		return f, nil, errors.New("it has no footer")
	}
	size := int64(binary.LittleEndian.Uint32(tail[len(tail)-trailer:])) + trailer
	switch {
	case size > file.Size():
		err = errors.New("the footer is longer than the file")
	case size > maxFooterBytes:
		err = unsupported("the footer is larger than the limit of %d MiB; have the file written with fewer row groups, or as several",
			maxFooterBytes>>20)
	case size > int64(len(tail)):
		tail, err = readEnd(file, size)
	}
	if err != nil {
		return f, nil, err
	}
	if _, err := decodeThrift(tail[len(tail)-int(size):len(tail)-trailer], &f); err != nil {
		return f, nil, fmt.Errorf("in the footer: %w", err)
	}
	data = io.NewSectionReader(file, 0, file.Size()-size)
	return f, data, f.checkAlone(data)
}

// checkAlone refuses files in a row, as an upload that was appended leaves them. The last footer would point into the first's pages.
// What it leaves unexplained is then the earlier files, and its own indexes.
func (f *footer) checkAlone(data *io.SectionReader) error {
	const longestIndexes = 1 << 20
	var explained int64
	for _, group := range f.Groups {
		for _, chunk := range group.Chunks {
			explained += chunk.Pages.V.Size
		}
	}
	rest := data.Size() - explained
	if rest <= explained/2 {
		return nil
	}
	from := max(rest-longestIndexes, 0)
	near, err := io.ReadAll(io.NewSectionReader(data, from, rest-from+int64(len(magic))))
	if seam := bytes.LastIndex(near, []byte(magic+magic)); seam >= 4 && int64(binary.LittleEndian.Uint32(near[seam-4:])) < from+int64(seam) &&
		bytes.HasSuffix(near[:seam-4], []byte{0}) { // Before it are the length of a footer, and that footer's last byte.
		return unsupported("the file holds one Parquet file after another, as if an upload was appended; have each sent by itself")
	}
	return err
}

func readEnd(file *io.SectionReader, size int64) ([]byte, error) {
	end := make([]byte, size)
	if n, err := file.ReadAt(end, file.Size()-size); n < len(end) {
		return nil, fmt.Errorf("reading the footer: %w", err)
	}
	return end, nil
}

// createdBy is in the form that Java's readers parse. It names no release, which would change the bytes.
const createdBy = "tranche version 1.0.0"

// footerWriter keeps the row groups encoded, as which they take far less memory.
type footerWriter struct {
	groups      []byte
	count, rows int64
}

func (w *footerWriter) add(group format.RowGroup) error {
	group.Ordinal = int16(w.count)
	encoded, err := thrift.Marshal(&protocol, &group)
	w.groups, w.count, w.rows = append(w.groups, encoded...), w.count+1, w.rows+group.NumRows
	return err
}

// encode returns the end of the file. It puts the row groups in the place of an empty list.
func (w *footerWriter) encode(schema []format.SchemaElement, columns int) ([]byte, error) {
	before, err := thrift.Marshal(&protocol, &struct {
		Version int32                  `thrift:"1,required"`
		Schema  []format.SchemaElement `thrift:"2,required"`
		Rows    int64                  `thrift:"3,required"`
	}{1, schema, w.rows})
	if err != nil {
		return nil, err
	}
	all, err := thrift.Marshal(&protocol, &format.FileMetaData{
		Version: 1, Schema: schema, NumRows: w.rows, CreatedBy: createdBy,
		ColumnOrders: slices.Repeat([]format.ColumnOrder{{Value: &format.TypeDefinedOrder{}}}, columns),
	})
	if err != nil {
		return nil, err
	}
	// Where before ends with a byte, all has one that begins the next field. The list's one byte follows.
	var list bytes.Buffer
	err = protocol.NewWriter(&list).WriteList(thrift.List{Size: int32(w.count), Type: thrift.STRUCT})
	all = slices.Concat(all[:len(before)], list.Bytes(), w.groups, all[len(before)+1:])
	return append(binary.LittleEndian.AppendUint32(all, uint32(len(all))), magic...), err
}
