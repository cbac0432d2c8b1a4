// Package trades makes up the file that the benchmark and the kill tests load.
package trades

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"
)

// Columns defines a table for the file, with no key.
const Columns = `id bigint NOT NULL, account integer, symbol text, name text, side text,
	price numeric(12,2), quantity integer, traded_on date`

// Fields declares the file's columns to a reader, in YAML.
const Fields = `[{name: id, type: int, required: true}, {name: account, type: int}, {name: symbol}, {name: name}, ` +
	`{name: side}, {name: price, type: decimal}, {name: quantity, type: int}, {name: traded_on, type: date}]`

// The names are as CSV spells them.
var companies = []struct{ symbol, name string }{
	{"nrdw", "Nordwind Energie"},
	{"crml", "Crème Laitière"},
	{"hbrs", `"Harbour, Stone"`},
	{"zrch", "Zürcher Seilbahn"},
	{"oakf", "Oakfield Mills"},
	{"pnsl", "Península Fría"},
	{"bigt", `"The ""Big"" Tent"`},
	{"kwst", "Kite West"},
}

// Trade is one row. Its values are text, so that a test can spoil them.
type Trade struct {
	ID              int
	Price, Quantity string
}

// Write writes the same trades each time, with ids from 1 to rows. Each passes
// through spoil first, unless that is nil.
func Write(path string, rows int, spoil func(*Trade)) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	var days [365]string
	for i := range days {
		days[i] = time.Date(2026, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // made-up data
	out := bufio.NewWriterSize(file, 1<<20)
	fmt.Fprintln(out, "id,account,symbol,name,side,price,quantity,traded_on")
	for id := 1; id <= rows; id++ {
		trade := Trade{id, fmt.Sprintf("%d.%02d", 1+random.IntN(2000), random.IntN(100)), fmt.Sprint(1 + random.IntN(5000))}
		if spoil != nil {
			spoil(&trade)
		}
		company := companies[random.IntN(len(companies))]
		fmt.Fprintf(out, "%d,%d,%s,%s,%s,%s,%s,%s\n", trade.ID, 10000+random.IntN(90000), company.symbol, company.name,
			[]string{"BUY", "SELL"}[random.IntN(2)], trade.Price, trade.Quantity, days[random.IntN(len(days))])
	}
	return errors.Join(out.Flush(), file.Close())
}
