// Command library totals orders.csv into totals.csv, with no manifest.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/csv"
	"github.com/tranche-dev/tranche/runner/record"
)

type order struct {
	ID       int
	Price    record.Dec
	Quantity int64
}

type total struct {
	ID    int
	Total record.Dec
}

func main() {
	orders := record.DecodeReader[order](csv.NewReader(options.CSVReader{Path: "orders.csv"}, connector.Env{}))
	multiply := runner.Map(func(o order) (total, error) {
		amount, err := o.Price.Mul(record.NewDec(o.Quantity, 0))
		return total{o.ID, amount}, runner.BadItem(err)
	})
	totals := record.EncodeWriter[total](csv.NewWriter(options.CSVWriter{Path: "totals.csv"}, record.Struct[total](), connector.Env{}))

	job := runner.Job{Name: "totals", Steps: []runner.Step{
		{Name: "multiply", Do: runner.Chunk(orders, multiply, totals), Skip: runner.Skip{Limit: 10}},
	}}
	result, err := job.Run(context.Background(), runner.Launch{})
	if err != nil {
		log.Fatal(err)
	}
	if result.Failure != nil {
		log.Fatal(result.Failure)
	}
	fmt.Println(result.Status, result.Counts().Write, "written,", result.Counts().Skipped(), "skipped")
}
