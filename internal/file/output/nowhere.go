package output

import (
	"context"

	"github.com/tranche-dev/tranche/runner/storage"
)

// nowhere is the output of a dry run, which spells every item and keeps none.
type nowhere struct{ staged storage.Staged }

func (nowhere) Write(text []byte) (int, error)                 { return len(text), nil }
func (nowhere) Mark()                                          {}
func (nowhere) Rewind() error                                  { return nil }
func (n nowhere) Save(context.Context) (storage.Staged, error) { return n.staged, nil }
func (nowhere) Close() error                                   { return nil }
