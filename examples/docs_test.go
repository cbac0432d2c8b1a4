package examples_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The programs are compiled and run, so the page is right if it quotes them.
func TestTheGoPageQuotesTheExamples(t *testing.T) {
	files, err := filepath.Glob("*/*")
	require.NoError(t, err)
	var examples strings.Builder
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		examples.Write(content)
	}
	page, err := os.ReadFile("../docs/go.md")
	require.NoError(t, err)
	blocks := regexp.MustCompile("(?s)```(?:go|yaml)\n(.*?)```").FindAllSubmatch(page, -1)
	require.NotEmpty(t, blocks)
	for _, block := range blocks {
		assert.Contains(t, examples.String(), string(block[1]))
	}
}
