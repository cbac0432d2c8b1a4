package record_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"io"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

type audit struct{ CreatedAt time.Time }

type line struct {
	SKU    string
	Amount record.Dec
}

type invoice struct {
	audit
	InvoiceID int32
	Customer  string    `tranche:"who"`
	Due       time.Time `tranche:",date"`
	Terms     time.Duration
	Discount  *record.Dec
	Lines     []line
	OrderIDs  []uint8
	IPAddress netip.Addr
	Extra     json.RawMessage
	Anything  record.Value
	Paid      bool
	Weight    float64
	Scratch   chan int `tranche:"-"`
}

type stock struct {
	UnitCount uint8
	Price     *record.Dec
	Day       time.Time `tranche:",date,optional"`
}

func object(t *testing.T, text string) record.Record { return parsed(t, record.Object, text).Object() }

func TestAStructSurvivesARoundTrip(t *testing.T) {
	in := invoice{
		audit: audit{time.Date(2024, 1, 2, 3, 4, 5, 6, time.UTC)}, InvoiceID: 7, Customer: " ", Due: time.Date(2024, 2, 1, 0, 0, 0, 0, time.UTC),
		Terms: time.Minute, Lines: []line{{"a", record.NewDec(150, 2)}}, OrderIDs: []byte("hi"), IPAddress: netip.MustParseAddr("192.0.2.1"),
		Extra: json.RawMessage(`{"a":1}`), Anything: record.IntValue(1), Paid: true, Weight: 0.5,
	}
	r, err := record.Encode(in)
	require.NoError(t, err)
	assert.JSONEq(t, `{"created_at":"2024-01-02T03:04:05.000000006Z","invoice_id":7,"who":" ","due":"2024-02-01","terms":"60s","discount":null,
		"lines":[{"sku":"a","amount":1.50}],"order_ids":"aGk=","ip_address":"192.0.2.1","extra":{"a":1},"anything":1,"paid":true,"weight":0.5}`, r.String())
	assert.Same(t, record.Struct[invoice]().Schema(), r.Schema)
	out, err := record.Decode[invoice](r)
	require.NoError(t, err)
	assert.Equal(t, in, out)
}

func TestDecodeReadsCellsAsPeopleNameThem(t *testing.T) {
	for _, text := range []string{`{"Unit Count":" 3","PRICE":"","other":1}`, `{"price":null,"day":"","unitCount":3.0}`} {
		got, err := record.Decode[stock](object(t, text))
		require.NoError(t, err)
		assert.Equal(t, stock{UnitCount: 3}, got)
	}
}

func TestDecodeSkipsOnlyForTheRecordsOwnFault(t *testing.T) {
	for _, c := range []struct {
		text, want string
		skippable  bool
	}{
		{`{"unit_count":256,"price":1}`, `field "unit_count": 256 does not fit in uint8`, true},
		{`{"unit_count":-1,"price":1}`, "does not fit", true},
		{`{"unit_count":1.5,"price":1}`, "cannot be held exactly", true},
		{`{"unit_count":"","price":1}`, "it is null", true},
		{`{"unit_count":1,"price":"free"}`, `"free" is not a decimal`, true},
		{`{"unit_count":1,"price":1,"day":"01/02/2024"}`, "ambiguous", false},
		{`{"unit_count":1,"prize":1}`, `stock.Price: no field "price" (did you mean "prize"?)`, false},
		{`{"unitCount":1,"Unit Count":2,"price":1}`, `both "unitCount" and "Unit Count" match`, false},
	} {
		_, err := record.Decode[stock](object(t, c.text))
		require.ErrorContains(t, err, c.want)
		assert.Equal(t, c.skippable, runner.IsBadItem(err), c.text)
	}
}

func refusal[T any]() error {
	_, err := record.SchemaOf[T]()
	return err
}

func TestUnfitTypesAreRefused(t *testing.T) {
	type tree struct{ Children []tree }
	type twice struct {
		line
		Code string `tranche:"sku"`
	}
	type misspelt struct {
		A int `tranche:",optinal"`
	}
	assert.ErrorContains(t, refusal[int](), "not a struct")
	assert.ErrorContains(t, refusal[time.Time](), "no exported fields")
	assert.ErrorContains(t, refusal[tree](), "contains itself")
	assert.ErrorContains(t, refusal[twice](), `two fields are named "sku"`)
	assert.ErrorContains(t, refusal[misspelt](), `did you mean "optional"`)
	assert.ErrorContains(t, refusal[struct{ A map[string]int }](), "field A: a record cannot hold")
	assert.ErrorContains(t, refusal[struct{ A sql.NullString }](), "use a pointer")
	_, err := record.Encode(struct{ A uint64 }{1 << 63})
	assert.ErrorContains(t, err, "does not fit")
}

func TestAdaptersKeepThePositionOfWhatTheyWrap(t *testing.T) {
	lines := []line{{SKU: "a"}, {SKU: "b"}}
	reader := record.DecodeReader[line](record.EncodeReader(runner.Slice(lines)))
	stream, ok := runner.As[runner.Stream](reader)
	require.True(t, ok)
	require.NoError(t, stream.Open(t.Context(), runner.State("1")))
	got, err := reader.Read(t.Context())
	require.NoError(t, err)
	assert.Equal(t, lines[1], got)
	_, err = reader.Read(t.Context())
	assert.Same(t, io.EOF, err)
}

func TestWriterAdaptersKeepWhatTheyWrap(t *testing.T) {
	var written []line
	inner := runner.WriterFunc[line](func(_ context.Context, items []line) error {
		written = append(written, items...)
		return nil
	})
	writer := record.EncodeWriter[line](record.DecodeWriter(inner))
	require.NoError(t, writer.Write(t.Context(), []line{{SKU: "a"}}))
	assert.Equal(t, []line{{SKU: "a"}}, written)
	_, ok := runner.As[runner.WriterFunc[line]](writer)
	assert.True(t, ok)
}
