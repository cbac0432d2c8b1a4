package envelope_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1/options"
	"github.com/tranche-dev/tranche/internal/file/envelope"
	"github.com/tranche-dev/tranche/internal/scratch"
	"github.com/tranche-dev/tranche/internal/testenv/gnupg"
	"github.com/tranche-dev/tranche/runner/connector"
	"github.com/tranche-dev/tranche/runner/storage"
)

func TestAMessageIsHeldToItsBudgetAndToTheScratchSpace(t *testing.T) {
	const size = 1 << 20
	home := gnupg.New(t)
	opener, err := envelope.NewOpener(t.Context(), connector.Env{}, options.ReadPGP{DecryptWith: options.Template(home.Key(t, "ours", "").Secret)})
	require.NoError(t, err)
	message := home.Run(t, strings.Repeat("0", size), "-r", "ours@example.com", "--encrypt")
	open := func(budget envelope.Budget) error {
		held, err := opener.Open(t.Context(), strings.NewReader(message), storage.File{}, budget)
		if err == nil {
			assert.EqualValues(t, size, held.File.Size)
			held.Close()
		}
		return err
	}
	assert.ErrorContains(t, open(size-1), "unpacks to more than the limit")
	t.Setenv(scratch.LimitVariable, "1048576")
	assert.NoError(t, open(size), "the refused one has freed its space")
	t.Setenv(scratch.LimitVariable, "1048575")
	assert.ErrorContains(t, open(size), "the file needs scratch space")
}
