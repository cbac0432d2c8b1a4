package json

import (
	stdjson "encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/file/textfile"
	"github.com/tranche-dev/tranche/internal/file/tree"
	"github.com/tranche-dev/tranche/internal/jsonstring"
	"github.com/tranche-dev/tranche/runner/record"
)

const nested = ` { "a" : [ 1 , -2.50e+1 , {} , [] , null ] , "\u00e9\\" : "\",]}", "b": [{"c": [true]}, {"c": [false, 0E0], "": ""}] } `

func FuzzParser(f *testing.F) {
	for _, seed := range []string{
		nested, `0`, `"é"`, `[1,]`, `{"a":1,}`, `{"a"}`, `{1:2}`, `[1}`, `01`, `-`, `1.`, `.5`, `1e`, `1e-`, `nul`, `truex`, `[1 2]`, `{} {}`, "", "\"\t\"",
		"[1]\x00", `["\ud83d"]`, `["\ud83d",]`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Count(text, "[")+strings.Count(text, "{") > record.MaxDepth || len(text) > textfile.MaxValues {
			return
		}
		var parser Parser
		_, _ = parser.Parse(nested[:len(text)%len(nested)]) // What it was in the middle of must leave no trace.
		node, err := parser.Parse(text)
		_, broken := errors.AsType[SyntaxError](err)
		require.Equal(t, !stdjson.Valid([]byte(text)), broken)
		if broken || errors.Is(err, jsonstring.ErrHalfCharacter) {
			return
		}
		require.NoError(t, err)
		if strings.ToValidUTF8(text, "") == text { // Readers refuse any other.
			tokens := stdjson.NewDecoder(strings.NewReader(text))
			tokens.UseNumber()
			require.Equal(t, standardNode(t, tokens), *node)
		}
		if whole := strings.TrimSpace(text); node.Kind == tree.Object || node.Kind == tree.Array {
			checkEnd(t, &parser, whole)
		}
	})
}

// checkEnd holds the two ways of finding an element's end to each other, wherever a window stops.
func checkEnd(t *testing.T, parser *Parser, element string) {
	text := element + `,"]}`
	for cut := range min(len(text), 200) {
		var value extent
		length, ended, _ := value.feed(text[:cut])
		_, end := parser.first(text[:cut])
		require.Equal(t, ended, end != failed)
		if !ended {
			length, _, _ = value.feed(text[cut:])
			length, end = cut+length, len(element)
		}
		require.Equal(t, [2]int{len(element), len(element)}, [2]int{length, end})
	}
}

func standardNode(t *testing.T, tokens *stdjson.Decoder) (node tree.Node) {
	token, err := tokens.Token()
	require.NoError(t, err)
	switch token := token.(type) {
	case string:
		return tree.Node{Kind: tree.String, Text: token, Quoted: true}
	case stdjson.Number:
		return tree.Node{Kind: tree.Number, Text: token.String()}
	case bool:
		return tree.Node{Kind: tree.Bool, Text: record.BoolValue(token).Text()}
	case nil:
		return tree.Node{Text: "null"}
	}
	node.Kind = tree.Array
	if token == stdjson.Delim('{') {
		node.Kind = tree.Object
	}
	for tokens.More() {
		var name string
		if node.Kind == tree.Object {
			name = standardNode(t, tokens).Text
		}
		child := standardNode(t, tokens)
		child.Name = name
		node.Children = append(node.Children, child)
	}
	_, err = tokens.Token()
	require.NoError(t, err)
	return node
}

func TestTheLimitsAreExactAndBrokenSyntaxComesFirst(t *testing.T) {
	deep := func(levels int) string { return strings.Repeat("[", levels) + "1" + strings.Repeat("]", levels) }
	many := func(values int) string { return "[" + strings.Repeat("0,", values-2) + "0]" }
	var parser Parser
	for text, want := range map[string]error{
		deep(record.MaxDepth): nil, deep(record.MaxDepth + 1): tree.ErrTooDeep,
		many(textfile.MaxValues): nil, many(textfile.MaxValues + 1): textfile.ErrTooManyValues,
	} {
		_, err := parser.Parse(text)
		require.Equal(t, want, err)
		_, err = parser.Parse(text + "]")
		require.ErrorAs(t, err, &SyntaxError{})
	}
}

func TestParsingAllocatesNothing(t *testing.T) {
	var parser Parser
	require.Zero(t, testing.AllocsPerRun(100, func() { _, _ = parser.Parse(nested) }))
}
