package formats_test

import (
	"bytes"
	"cmp"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

// pair is a row of the files that the libraries write for these tests.
type pair struct {
	Name string `parquet:"name" avro:"name"`
	Num  string `parquet:"num"  avro:"num"`
}

// parquetOf begins a row group after every two rows.
func parquetOf[T any](rows ...T) string {
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(2), parquet.SkipPageBounds("name"), parquet.DataPageStatistics(false)); err != nil {
		panic(err)
	}
	return file.String()
}

// avroOf begins a block after every two records.
func avroOf[T any](schema string, rows ...T) string {
	var file bytes.Buffer
	writer, err := ocf.NewWriter(&file, avro.MustParse(schema), ocf.WithBlockCount(2), ocf.WithSyncMarker([16]byte{1, 2, 3}))
	for i := 0; i < len(rows) && err == nil; i++ {
		err = writer.Encode(rows[i])
	}
	if err := cmp.Or(err, writer.Close()); err != nil {
		panic(err)
	}
	return file.String()
}

const pairSchema = `{"type": "record", "name": "pair", "fields": [{"name": "name", "type": "string"}, {"name": "num", "type": "string"}]}`

// lakeFormats make files of pairs.
var lakeFormats = map[string]func(...pair) string{
	"parquet": parquetOf[pair],
	"avro":    func(rows ...pair) string { return avroOf(pairSchema, rows...) },
}

var pairs = []pair{{"é", "1"}, {"x", "y"}, {"b", "2"}}
