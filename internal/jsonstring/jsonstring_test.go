package jsonstring_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/jsonstring"
)

var seeds = []string{
	"", "plain and longer than a word", `\"\\\/\b\f\n\r\t`, `\u00e9\u20AC\ud83d\ude8b`, `\ud83d`, `\ude8b\ud83d`, `\ufffd \\ud83d`, `\u12`, `\x`, `\`,
	"K\xf6ln\\n", "\ufffd\u2028\u2029\n", "\u2028", "<&>\x7f\x00\x1f\b\f", `seven b"ytes`,
}

func FuzzRead(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, inside string) {
		quoted := `"` + inside + `"`
		content, length, err := jsonstring.Read(nil, quoted)
		if err == nil {
			quoted = quoted[:length]
		}
		var want string
		if json.Unmarshal([]byte(quoted), &want) != nil {
			require.Error(t, err)
			return
		}
		spelt := strings.NewReplacer(`\\`, "", `\ufffd`, "\ufffd").Replace(strings.ToLower(quoted))
		replaced := strings.Count(want, "\ufffd") > strings.Count(spelt, "\ufffd")
		require.Equal(t, replaced, errors.Is(err, jsonstring.ErrHalfCharacter))
		if !replaced {
			require.NoError(t, err)
			require.Equal(t, want, string([]rune(string(content))))
		}
	})
}

func FuzzAppend(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var want bytes.Buffer
		encoder := json.NewEncoder(&want)
		encoder.SetEscapeHTML(false)
		require.NoError(t, encoder.Encode(text))
		got := string(jsonstring.Append(nil, text))
		if utf8.ValidString(text) && !strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c == '"' || c == '\\' }) {
			require.Equal(t, `"`+text+`"`, got, "U+2028 alone is no reason to escape")
		} else {
			require.Equal(t, want.String(), got+"\n")
		}
	})
}
