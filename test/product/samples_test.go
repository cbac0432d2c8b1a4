// Package product_test runs the built command, with no server but those that it starts itself.
package product_test

import (
	"database/sql"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/binary"
	"github.com/tranche-dev/tranche/internal/testenv/smtp"
)

func TestMain(m *testing.M) { binary.Main(m) }

func sample(t *testing.T, name string) string {
	return testenv.Root(t, "config", "samples", name+".yaml")
}

// column joins the values that a query returns.
func column(t *testing.T, database, query string) (values string) {
	t.Helper()
	db, err := sql.Open("sqlite", database)
	require.NoError(t, err)
	defer db.Close()
	require.NoError(t, db.QueryRowContext(t.Context(), "WITH q(v) AS ("+query+") SELECT coalesce(group_concat(v, '; '), '') FROM q").Scan(&values))
	return values
}

func TestQuickstart(t *testing.T) {
	dir := binary.In(t)
	for range 2 {
		dir.RehearseSample("quickstart", nil)
		run := dir.Command("run", "-f", sample(t, "quickstart")).Exits(0)
		assert.Regexp(t, `load +COMPLETED +9 +6 +1 +3 \(1 read, 1 process, 1 write\)`, run.Out.String())
		assert.Equal(t, `1 Kettle 34.90; 2 Mug, blue 26.10; 3 Crêpe pan 55.00; 6 Tea towel 0.30; 8 Baking tin, 9" 11.75; 9 Pepper mill 39.98`,
			column(t, dir.Path+"/quickstart.db", "SELECT concat_ws(' ', id, product, total) FROM orders"))
	}
	type reject struct {
		Phase, Source string
		Line          int
	}
	var rejects []reject
	for line := range strings.Lines(dir.Read("quickstart-rejects.jsonl")) {
		rejects = append(rejects, reject{})
		require.NoError(t, json.Unmarshal([]byte(line), &rejects[len(rejects)-1]))
	}
	const source = "/input/orders.csv"
	assert.Equal(t, []reject{{"read", source, 5}, {"process", source, 8}, {"write", source, 9}}, rejects)
}

func TestHello(t *testing.T) {
	binary.In(t).RehearseSample("hello", nil)
	run := binary.In(t).Command("run", "-f", sample(t, "hello"), "-o", "json").Exits(0)
	assert.Regexp(t, `(?s)msg="status=STARTED".*ZERO.*ONE.*TWO.*THREE.*msg="status=COMPLETED"`, run.Log.String())
	assert.EqualValues(t, 4, run.Status().Counts.Write)
}

func TestDomains(t *testing.T) {
	binary.In(t).RehearseSample("domains", nil)
	run := binary.In(t).Command("run", "-f", sample(t, "domains"), "-o", "json").Exits(0)
	assert.Regexp(t, `100.*example.com.*\n.*200.*example.org.*\n.*300.*example.net`, run.Log.String())
	assert.Equal(t, v1alpha1.Counts{Read: 3, Write: 3}, run.Items())
}

func TestStockPricesSendsItsMail(t *testing.T) {
	dir, server := binary.In(t), smtp.Start(t, smtp.Config{})
	dir.Write("stocks.csv", "stockName,stockPrice,quantity,market\nInfosys,1520.50,6000,NSE\nInfosys,1519.00,10,BSE\nWipro,402.10,9000,NSE\n")
	dir.RehearseSample("stock-prices", []string{"--volume", "data=.", "--connection", "smtp=" + server.URL()})
	require.Empty(t, server.Messages())
	dir.Command("run", "-f", sample(t, "stock-prices"), "--volume", "data=.", "--connection", "smtp="+server.URL()).Exits(0)
	assert.Regexp(t, `^Infosys is trading at 1520.50 on NSE at 20.*!\nInfosys .*\nWipro is trading at 402.10 on NSE at .*!\n$`, dir.Read("output.txt"))
	mail := server.Messages()
	require.Len(t, mail, 1)
	assert.Equal(t, "Large order: 6000 Infosys", mail[0].Subject)
	assert.Equal(t, []string{"desk@example.com"}, mail[0].To)
}

// The test of recipes rehearses those that a recipe links to, and that of queues one for each broker.
func TestEverySampleIsRehearsedByATest(t *testing.T) {
	var texts strings.Builder
	for _, pattern := range []string{"docs/recipes/*.md", "test/*/*_test.go"} {
		paths, _ := filepath.Glob(testenv.Root(t, pattern))
		for _, path := range paths {
			texts.WriteString(testenv.ReadFile(t, path))
		}
	}
	samples, _ := filepath.Glob(sample(t, "*"))
	require.NotEmpty(t, samples)
	for _, path := range samples {
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		rehearsed := regexp.MustCompile(`\]\(\S*/samples/` + name + `\.yaml\)|(RehearseSample\(|\.sample\(t, )"` + name + `"`)
		assert.True(t, name == "amqp" || name == "jms" || rehearsed.MatchString(texts.String()), name)
	}
}
