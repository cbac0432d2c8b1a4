// Package spill sorts and stores more records than memory holds. A record is two strings of bytes: a key and a value.
package spill

import (
	"errors"
	"fmt"
	"os"

	"github.com/tranche-dev/tranche/internal/scratch"
)

func explain(err error) error {
	if err == nil {
		return nil
	}
	if full, ok := errors.AsType[*scratch.Error](err); ok {
		err = full.Cause
	}
	return fmt.Errorf("sorting needs scratch space in %s, up to three times the size of the input: %w; %s", os.TempDir(), err, scratch.Advice)
}

func appendTo(file *scratch.File, data []byte) error {
	_, err := file.Write(data)
	return explain(err)
}
