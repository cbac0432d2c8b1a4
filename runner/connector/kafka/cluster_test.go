package kafka

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAURLNamesSeveralBrokers(t *testing.T) {
	cluster, err := Open("kafkas://me:p%40ss,word@one,two:9,[::1]/?mechanism=plain\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"one:9093", "two:9", "[::1]:9093"}, cluster.brokers)
}

func TestABadURLIsRefusedAndNotQuoted(t *testing.T) {
	for address, want := range map[string]string{
		"kafka://me:hunter2@localhost,broker?mechanism=PLAIN": "would send the password in clear to broker; use kafkas://",
		"kafkas://me:hunter2@one,":                            "must be",
		"kafkas://me:hunter2/@one":                            "percent-encoded",
		"kafkas://me:hunter2@one/topic":                       "must be",
		"kafkas://me:hunter2@one?mechanism=GSSAPI":            "must be SCRAM-SHA-512",
		"kafkas://me@one?password=hunter2":                    "only options",
		"kafkas://one?mechanism=PLAIN":                        "needs a user and a password",
	} {
		_, err := Open(address)
		require.ErrorContains(t, err, want, address)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func FuzzOpen(f *testing.F) {
	f.Add("kafkas://me:secret@one:1,two?mechanism=PLAIN")
	f.Fuzz(func(t *testing.T, address string) {
		if cluster, err := Open(address); err == nil {
			assert.NotEmpty(t, cluster.brokers)
		}
	})
}
