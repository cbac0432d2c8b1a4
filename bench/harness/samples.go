package harness

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

// Run is what one run of a benchmark measured.
type Run[T any] struct {
	// Setting names the sizes, the machine and the versions.
	Setting string
	Results T
}

// Archive keeps the runs of a benchmark in a directory, so that one report can cover several.
type Archive[T any] struct{ benchmark, saveIn, reportOn string }

// NewArchive defines the flags -save and -report.
func NewArchive[T any](benchmark string) *Archive[T] {
	a := &Archive[T]{benchmark: benchmark}
	flag.StringVar(&a.saveIn, "save", "", "add a file with this run's samples to this `directory`")
	flag.StringVar(&a.reportOn, "report", "", "run nothing, and report on all the runs that were saved in this `directory`")
	return a
}

// Runs measures a run and saves it, or with -report reads the saved ones. All have the same setting.
// What a run measured before it failed is returned with its error, and is not saved.
func (a *Archive[T]) Runs(measure func() (Run[T], error)) (setting string, results []T, err error) {
	if a.reportOn != "" {
		return a.read()
	}
	run, err := measure()
	if err == nil && a.saveIn != "" {
		err = a.save(run)
	}
	return run.Setting, []T{run.Results}, err
}

func (a *Archive[T]) pattern() string { return a.benchmark + "-*.json" }

func (a *Archive[T]) save(run Run[T]) error {
	if err := os.MkdirAll(a.saveIn, 0o750); err != nil {
		return err
	}
	file, err := os.CreateTemp(a.saveIn, a.pattern())
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(run), file.Close())
}

func (a *Archive[T]) read() (setting string, results []T, err error) {
	paths, _ := filepath.Glob(filepath.Join(a.reportOn, a.pattern()))
	if len(paths) == 0 {
		return "", nil, fmt.Errorf("%s has no file %s", a.reportOn, a.pattern())
	}
	for _, path := range paths {
		var run Run[T]
		text, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(text, &run)
		}
		if err != nil {
			return "", nil, fmt.Errorf("%s: %w", path, err)
		}
		if len(results) > 0 && run.Setting != setting {
			return "", nil, fmt.Errorf("the runs cannot be compared:\n%s: %s\n%s: %s", paths[0], setting, path, run.Setting)
		}
		setting, results = run.Setting, append(results, run.Results)
	}
	return setting, results, nil
}
