package csv_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/csv"
	"github.com/tranche-dev/tranche/runner/connector/jsonl"
	"github.com/tranche-dev/tranche/runner/record"
)

// Rows become structs, and structs become rows of a file that appears whole.
func Example() {
	type Order struct {
		Customer string
		Quantity int
	}
	dir, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(dir) }()
	out := filepath.Join(dir, "orders.csv")

	reader := csv.NewReader(options.CSVReader{Path: "testdata/orders-1.csv"}, connector.Env{})
	writer := csv.NewWriter(options.CSVWriter{Path: options.Path(out)}, record.Struct[Order](), connector.Env{})
	shout := runner.Map(func(order Order) (Order, error) {
		order.Customer = strings.ToUpper(order.Customer)
		return order, nil
	})
	job := runner.Job{Name: "orders", Steps: []runner.Step{{
		Name: "shout",
		Do:   runner.Chunk(record.DecodeReader[Order](reader), shout, record.EncodeWriter[Order](writer)),
	}}}
	result, _ := job.Run(context.Background(), runner.Launch{Logger: slog.New(slog.DiscardHandler)})

	written, _ := os.ReadFile(out)
	fmt.Printf("%s\n%s", result.Status, written)
	// Output:
	// COMPLETED
	// customer,quantity
	// "LOVELACE, A.",3
	// HOPPER,12
}

// A pattern reads several files as one, and bad rows go to a rejects file.
func ExampleNewReader() {
	dir, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(dir) }()
	out, rejects := filepath.Join(dir, "orders.jsonl"), filepath.Join(dir, "rejects.jsonl")

	var env connector.Env
	reader := csv.NewReader(options.CSVReader{
		Path:   "testdata/orders-*.csv",
		Fields: []options.Field{{Name: "customer"}, {Name: "quantity", Type: "int"}},
	}, env)
	job := runner.Job{Name: "orders", Steps: []runner.Step{{
		Name: "convert",
		Do:   runner.Copy(reader, jsonl.NewWriter(options.JSONLWriter{Path: options.Path(out)}, reader, env)).Overlap(),
		Skip: runner.Skip{Limit: 10, Rejects: jsonl.NewRejects(options.Rejects{Path: options.Path(rejects)}, env)},
	}}}
	result, _ := job.Run(context.Background(), runner.Launch{Logger: slog.New(slog.DiscardHandler)})

	written, _ := os.ReadFile(out)
	rejected, _ := os.ReadFile(rejects)
	fmt.Printf("%s\n%s%s", result.Status, written, rejected)
	// Output:
	// COMPLETED
	// {"customer":"Lovelace, A.","quantity":3}
	// {"customer":"Hopper","quantity":12}
	// {"customer":"Zuse","quantity":7}
	// {"phase":"read","source":"testdata/orders-2.csv","line":3,"error":"column \"quantity\": \"many\" is not an int","record":"many;Noether"}
}
