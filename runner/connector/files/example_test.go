package files_test

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/runner"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/connector/files"
	"github.com/tranche-dev/tranche/runner/storage"
)

func ExampleNewTasklet() {
	dir, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(dir) }()
	_ = os.WriteFile(filepath.Join(dir, "orders.csv"), nil, 0o600)

	env := connector.Env{Volumes: storage.Volumes{Mounts: []storage.Mount{{Name: "data", Path: "/data", Dir: dir}}}}
	archive := files.NewTasklet([]options.FileOperation{{Move: &options.Transfer{From: "/data/*.csv", To: "/data/archive/"}}}, env)
	job := runner.Job{Name: "tidy", Steps: []runner.Step{{Name: "archive", Do: runner.Task(archive)}}}
	result, _ := job.Run(context.Background(), runner.Launch{Logger: slog.New(slog.DiscardHandler)})

	moved, _ := fs.Glob(os.DirFS(dir), "*/*")
	fmt.Println(result.Status, moved)
	// Output: COMPLETED [archive/orders.csv]
}
