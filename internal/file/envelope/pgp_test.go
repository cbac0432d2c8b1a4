package envelope_test

import (
	"io"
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

func TestTextModeLeavesNoTraceInAValue(t *testing.T) {
	home := gnupg.New(t)
	key := home.Key(t, "ours", "")
	opener, err := envelope.NewOpener(t.Context(), connector.Env{},
		options.ReadPGP{DecryptWith: options.Template(key.Secret), SignedBy: []options.Template{options.Template(key.Public)}})
	require.NoError(t, err)
	open := func(message string) (string, error) {
		held, err := opener.Open(t.Context(), strings.NewReader(message), storage.File{}, envelope.BudgetOf(0))
		if err != nil {
			return "", err
		}
		defer held.Close()
		content, _, err := held.Open(t.Context(), "")
		require.NoError(t, err)
		text, err := io.ReadAll(content)
		return string(text), err
	}
	for _, test := range []struct{ mode, text string }{
		{"--textmode", "1,\"a\nb\"\n"}, {"--textmode", strings.Repeat("a\n", 100_000)}, {"--no-textmode", "a\r\nb\r\n"},
	} {
		message := home.Run(t, test.text, test.mode, "-z", "0", "-r", "ours@example.com", "--sign", "--encrypt")
		got, err := open(message)
		require.NoError(t, err)
		assert.Equal(t, test.text, got, test.mode)
		_, err = open(message[:len(message)-1] + string([]byte{message[len(message)-1] ^ 1}))
		assert.ErrorContains(t, err, "damaged", test.mode)
	}
}
