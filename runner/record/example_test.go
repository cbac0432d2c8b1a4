package record_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/record"
)

func ExampleDec() {
	price := record.NewDec(1999, 2)
	gross, _ := price.Mul(record.NewDec(119, 2))
	rounded, _ := gross.Round(2, record.HalfEven)
	fmt.Println(gross, rounded)
	// Output: 23.7881 23.79
}

func ExampleParse() {
	fmt.Println(record.Parse(record.Date, "15 Mar 2024"))
	_, err := record.Parse(record.Date, "01/02/2024")
	fmt.Println(err)
	// Output:
	// 2024-03-15 <nil>
	// "01/02/2024" is ambiguous: the day or the month may come first; set format to dd/MM/yyyy or MM/dd/yyyy
}

func ExampleDecode() {
	type Trade struct {
		StockName string
		Price     record.Dec
		Day       time.Time `tranche:"traded,date"`
		Fee       *record.Dec
	}
	row, _ := record.DecodeJSON(`{"Stock Name": "ACME", "price": "19.90", "traded": "15.03.2024", "fee": ""}`)
	trade, err := record.Decode[Trade](row.Object())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(trade.StockName, trade.Price, trade.Day.Weekday(), trade.Fee == nil)
	fmt.Println(record.Encode(trade))
	// Output:
	// ACME 19.90 Friday true
	// {"stock_name":"ACME","price":19.90,"traded":"2024-03-15","fee":null} <nil>
}

func ExampleProcess() {
	type Order struct{ Quantity int }
	type Shipment struct{ Boxes int }
	pack := record.Process(runner.Map(func(o Order) (Shipment, error) { return Shipment{(o.Quantity + 11) / 12}, nil }))

	order, _ := record.Encode(Order{Quantity: 25})
	fmt.Println(pack(context.Background(), order))
	// Output: {"boxes":3} true <nil>
}
