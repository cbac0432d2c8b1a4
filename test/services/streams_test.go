//go:build services

package services_test

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"strings"
	"testing"

	"github.com/gomodule/redigo/redis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
	"github.com/tranche-dev/tranche/internal/testenv/kafka"
)

func TestTheExampleOfStreamsTakesWhatIsNewInEachRun(t *testing.T) {
	dir, shop, db, cache := binary.In(t), postgresWitness(t), postgresWitness(t), testenv.Server(t, "TRANCHE_TEST_VALKEY")
	payments, orders, sku := kafka.Topic(t, 2), kafka.Topic(t, 1), rand.Text()
	// The broker is shared, so the job and its topics get names of their own.
	own := strings.NewReplacer("topic: payments", "topic: "+payments, "topic: orders", "topic: "+orders, "name: streams", "name: s"+strings.ToLower(sku))
	dir.Write("job.yaml", own.Replace(testenv.ReadFile(t, testenv.Shared(t, "examples/streams.yaml"))))
	run := func() {
		dir.Command("run", "-f", "job.yaml", "--connection", "events="+kafka.URL(t), "--connection", "shop="+shop.url,
			"--connection", "db="+db.url, "--connection", "cache="+cache).Exits(0)
	}
	shop.exec("CREATE TABLE orders (id int PRIMARY KEY, total numeric)", "INSERT INTO orders VALUES (1, 2.50)")
	db.exec("CREATE TABLE payments (id int, amount numeric)", "CREATE TABLE prices AS SELECT '"+sku+"' AS sku, 1.10 AS price")
	kafka.Produce(t, payments, kgo.StringRecord(`{"id": 1, "amount": 0.01}`))
	run()
	shop.exec("UPDATE orders SET total = 3", "DELETE FROM orders")
	db.exec("UPDATE prices SET price = 1.20")
	kafka.Produce(t, payments, kgo.StringRecord(`{"id": 2, "amount": 0.02}`))
	run()
	run()

	assert.Equal(t, []string{"1|0.01", "2|0.02"}, db.rows("payments"))
	assert.Equal(t, []string{
		`{"id":1,"total":2.50,"operation":"insert"}`, `{"id":1,"total":3,"operation":"update"}`, `{"id":1,"total":null,"operation":"delete"}`,
	}, kafka.Values(kafka.Committed(t, orders)))
	address, authority, _ := strings.Cut(cache, "?cacertfile=")
	trusted := x509.NewCertPool()
	require.True(t, trusted.AppendCertsFromPEM([]byte(testenv.ReadFile(t, authority))))
	server, err := redis.DialURLContext(t.Context(), address, redis.DialTLSConfig(&tls.Config{RootCAs: trusted, MinVersion: tls.VersionTLS12}))
	require.NoError(t, err)
	defer server.Close()
	price, err := redis.String(server.Do("GET", "price:"+sku))
	require.NoError(t, err)
	assert.JSONEq(t, `{"sku":"`+sku+`","price":1.20}`, price)
}
