package definition

import (
	"path"
	"strings"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/api/v1alpha1/options"
)

// Bookmark is where the options of a reader that goes on from its step's last run say so.
type Bookmark struct {
	// Field leads to them from the reader.
	Field string
	// Seen points at their option of that name.
	Seen **options.SeenFile
}

// BookmarkOf returns nil for a reader that reads all of its input in each run.
func BookmarkOf(reader *v1alpha1.Reader) *Bookmark {
	switch {
	case reader == nil:
	case reader.SQL != nil && reader.SQL.Incremental != nil:
		return &Bookmark{"sql.incremental", &reader.SQL.Incremental.Seen}
	case reader.Changes != nil:
		return &Bookmark{"changes", &reader.Changes.Seen}
	case reader.Kafka != nil:
		return &Bookmark{"kafka", &reader.Kafka.Seen}
	}
	return nil
}

// OutputFolder returns a folder that is the same in every run, and holds the files of one of the step's writers.
func OutputFolder(step *v1alpha1.Step) (connection options.Name, folder string, found bool) {
	for _, output := range WriterFiles("", step) {
		if fixed, _, _ := strings.Cut(output.Path, "$("); fixed != "" || output.Connection != "" {
			folder, _ = path.Split(fixed)
			return output.Connection, folder, true
		}
	}
	return "", "", false
}
