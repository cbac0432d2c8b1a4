package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/fileset"
	"github.com/tranche-dev/tranche/internal/file/typed"
	"github.com/tranche-dev/tranche/runner/connector"
)

// NewReader returns a reader of a file, or of each that a pattern matches. It fetches only the columns that its fields need.
func NewReader(o options.ParquetReader, env connector.Env) *fileset.Reader {
	return typed.NewReader(o.Input, env, typed.Format{Name: "Parquet", Magic: magic, Locked: "PARE", Open: open, GroupEnd: groupEnd})
}

func unsupported(message string, args ...any) error {
	return typed.Unsupported{Err: fmt.Errorf(message, args...)}
}

// table implements [typed.Table].
type table struct {
	// data is the file up to its footer.
	data   *io.SectionReader
	root   *node
	leaves []*leaf
	groups []group
	// ends has the row after each group.
	ends []int64
}

func open(file *io.SectionReader) (typed.Table, error) {
	metadata, data, err := readFooter(file)
	if err != nil {
		return nil, err
	}
	t := &table{data: data, groups: metadata.Groups}
	t.root, t.leaves, err = parseSchema(metadata.Schema)
	if err != nil {
		return nil, err
	}
	var rows int64
	for _, group := range t.groups {
		if rows += group.Rows; group.Rows < 0 || rows < 0 || len(group.Chunks) != len(t.leaves) {
			return nil, errors.New("a row group does not match the schema")
		}
		t.ends = append(t.ends, rows)
	}
	if metadata.Rows != rows && metadata.Rows != 0 { // Some writers leave it out.
		return nil, fmt.Errorf("the footer counts %d rows, and its groups %d", metadata.Rows, rows)
	}
	return t, nil
}

func (t *table) Shape() *typed.Shape { return t.root.shape }

func (t *table) Share(row int64) float64 {
	if len(t.ends) == 0 {
		return 1
	}
	return float64(row) / float64(max(t.ends[len(t.ends)-1], 1))
}

// groupOf returns the group that holds a row, or the number of groups.
func (t *table) groupOf(row int64) int {
	group, _ := slices.BinarySearch(t.ends, row+1)
	return group
}

func groupEnd(opened typed.Table, row int64) int64 {
	t := opened.(*table)
	if group := t.groupOf(row); group < len(t.ends) {
		return t.ends[group]
	}
	return row
}
