package charset_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/file/charset"
)

func TestAVendorsAdditionsAreWrittenOnlyIfTheNameAsksForThem(t *testing.T) {
	for _, test := range []struct{ name, has, lacks, larger string }{
		{"shift_jis", "a日本ｱ", "①", "windows-31j"},
		{"shift_jis", "熙", "髙", "windows-31j"},
		{"euc-jp", "a日本ｱ", "①", ""},
		{"iso-2022-jp", "a日本", "ｱ", ""},
		{"euc-kr", "a한국", "똠", "windows-949"},
		{"gb2312", "a中文", "镕", "gbk"},
		{"gb2312", "齄", "€", "gbk"},
		{"big5", "a中文", "①", "big5-hkscs"},
	} {
		encoder, err := charset.NewEncoder(test.name)
		require.NoError(t, err)
		_, err = encoder.Append(nil, []byte(test.has))
		require.NoError(t, err, test.name)
		_, err = encoder.Append(nil, []byte(test.has+test.lacks+"a"))
		assert.ErrorContains(t, err, "'"+test.lacks+"' in", test.name)
		if test.larger != "" {
			encoder, err = charset.NewEncoder(test.larger)
			require.NoError(t, err)
			_, err = encoder.Append(nil, []byte(test.lacks))
			assert.NoError(t, err, test.larger)
		}
	}
}
