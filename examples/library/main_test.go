package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTotals(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("orders.csv", []byte("Id,Price,Quantity\n1,0.10,3\n2,free,1\n3,19.99,2\n"), 0o600))
	main()
	totals, err := os.ReadFile("totals.csv")
	require.NoError(t, err)
	assert.Equal(t, "id,total\n1,0.30\n3,39.98\n", string(totals))
}
