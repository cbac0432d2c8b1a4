package postgres

import (
	"context"
	"math"
	"strconv"

	"github.com/tranche-dev/tranche/runner/connector/sql"
	"github.com/tranche-dev/tranche/runner/record"
)

const (
	maxParams        = math.MaxUint16
	maxRowsPerInsert = 500
)

// inserter loads with INSERT, where COPY cannot.
type inserter struct {
	target string
	fields []field
}

func (in *inserter) Load(ctx context.Context, session sql.Session, items []record.Record) error {
	tx, err := transactionOf(session)
	if err != nil {
		return err
	}
	size := min(maxRowsPerInsert, maxParams/len(in.fields))
	for from := 0; from < len(items); from += size {
		to := min(from+size, len(items))
		values, err := in.values(items[:to], from)
		if err != nil {
			return err
		}
		if _, err := tx.query(ctx, in.statement(to-from), values...); err != nil {
			return err
		}
	}
	return nil
}

func (in *inserter) values(items []record.Record, from int) ([][]byte, error) {
	values := make([][]byte, 0, (len(items)-from)*len(in.fields))
	for index := from; index < len(items); index++ {
		for i := range in.fields {
			text, null, err := in.fields[i].encode([]byte{}, in.fields[i].text, items, index)
			if err != nil {
				return nil, err
			}
			if null {
				text = nil
			}
			values = append(values, text)
		}
	}
	return values, nil
}

// statement writes identity columns as COPY does.
func (in *inserter) statement(rows int) string {
	text := []byte("INSERT INTO " + in.target + " OVERRIDING SYSTEM VALUE VALUES (")
	for i := range rows * len(in.fields) {
		switch {
		case i == 0:
		case i%len(in.fields) == 0:
			text = append(text, "), ("...)
		default:
			text = append(text, ", "...)
		}
		text = strconv.AppendInt(append(text, '$'), int64(i+1), 10)
	}
	return string(text) + ")"
}
