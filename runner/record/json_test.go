package record_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/runner/record"
)

func FuzzDecodeJSON(f *testing.F) {
	for _, seed := range []string{` { "a" : [ 1 , -2.50e1 , {} , [] , null ] , "\u00e9\\" : "\",]}" } `, `[true,false,""]`, `0`, `"é"`, `[1,`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, err := record.DecodeJSON(text)
		if err != nil {
			return
		}
		require.True(t, json.Valid([]byte(text)))
		var want, got any
		if json.Unmarshal([]byte(text), &want) == nil { // A number may be too large for a float.
			require.NoError(t, json.Unmarshal(value.AppendJSON(nil), &got))
			require.Equal(t, want, got)
		}
	})
}

func TestHalfACharacterIsNotReplaced(t *testing.T) {
	text, err := record.UnquoteJSON(`"\ud83d\ude8b \uFFFD ` + "\ufffd" + ` \\ud83d"`)
	require.NoError(t, err)
	require.Equal(t, "🚋 \ufffd \ufffd \\ud83d", text)
	for _, cut := range []string{`"\ud83d"`, `{"\ude8b": 1}`, `["\\ufffd \ud83d."]`} {
		_, err := record.DecodeJSON(cut)
		require.ErrorContains(t, err, "without its other half", cut)
	}
}
