package podwork_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tranche-dev/tranche/internal/podwork"
)

func TestLastOutputIsMaskedBeforeItIsCut(t *testing.T) {
	mask, long := strings.NewReplacer("open-sesame", "***").Replace, strings.Repeat("x", 1494)
	for output, want := range map[string]string{
		"":                       "",
		"one\nopen-sesame\n":     "one\n***",
		long + long + "\nlast":   "last",
		"key open-sesame" + long: "ey ***" + long,
	} {
		assert.Equal(t, want, podwork.Result{Output: output}.LastOutput(mask))
	}
}
