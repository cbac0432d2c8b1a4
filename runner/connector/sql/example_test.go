package sql_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector/sql/sqlite"
)

// Your own SQL commits with the step's checkpoint, so each payment is booked
// exactly once. One that breaks a constraint is skipped like any bad item.
// With PostgreSQL, use postgres.Open, postgres.Writer and postgres.Tasklet.
func Example_ownWriter() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	db := sqlite.Open(filepath.Join(dir, "bank.db"))
	defer db.Close()

	open := sqlite.Tasklet(db, func(ctx context.Context, tx sqlite.Tx) (bool, error) {
		_, err := tx.ExecContext(ctx, "CREATE TABLE account (cents INTEGER CHECK (cents >= 0)); INSERT INTO account VALUES (1000)")
		return true, err
	})
	pay := sqlite.Writer(db, func(ctx context.Context, tx sqlite.Tx, payments []int) error {
		for _, cents := range payments {
			if _, err := tx.ExecContext(ctx, "UPDATE account SET cents = cents - ?", cents); err != nil {
				return err
			}
		}
		return nil
	})
	var balance int
	read := sqlite.Tasklet(db, func(ctx context.Context, tx sqlite.Tx) (bool, error) {
		return true, tx.QueryRowContext(ctx, "SELECT cents FROM account").Scan(&balance)
	})

	job := runner.Job{Name: "payments", Steps: []runner.Step{
		{Name: "open", Do: runner.Task(open)},
		{Name: "pay", Do: runner.Copy(runner.Slice([]int{300, 900, 200}), pay), Skip: runner.Skip{Limit: 1}},
		{Name: "read", Do: runner.Task(read)},
	}}
	result, err := job.Run(context.Background(), runner.Launch{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Status, result.Steps[1].Guarantee, "skipped:", result.Counts().WriteSkip, "balance:", balance)
	// Output: COMPLETED ExactlyOnce skipped: 1 balance: 500
}
