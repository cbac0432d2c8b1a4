//go:build e2e

package e2e

import (
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/smtp"
)

func (s space) sample(name string) string {
	return s.read(testenv.Root(s, "config", "samples", name+".yaml"))
}

func TestFootball(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	db, data := s.newDatabase(), s.newVolume("data")
	for _, name := range []string{"player.csv", "games.csv"} {
		data.put(name, s.read(testenv.Shared(t, "data/spring-batch/football/"+name)))
	}
	s.apply(s.read("testdata/football.yaml"))
	s.start("football")
	assert.EqualValues(t, 4320+56377, s.awaitEnding("football", v1alpha1.Completed).Counts.Write)
	assert.Equal(t, "(4320,4320,8451374,5)",
		db.row("SELECT count(*), count(DISTINCT id), sum(birth_year), count(*) FILTER (WHERE position = '') FROM players"))
	assert.Equal(t, "(56377,1320538,12707,1428,4151)", db.row(`SELECT count(*), sum(passing_yards), sum(total_td),
		count(*) FILTER (WHERE receptions IS NULL), count(*) FILTER (WHERE opponent = '') FROM games`))
	assert.Equal(t, "(5939)", db.row("SELECT count(*) FROM summary"))

	s.kubectl("delete", "batchjobrun", "football")
	s.start("football")
	assert.Equal(t, "NOOP", s.awaitEnding("football", v1alpha1.Completed).ExitStatus.Code)
	assert.Equal(t, "(56377)", db.row("SELECT count(*) FROM games"))
}

func TestHello(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.apply(s.sample("hello"))
	s.start("hello")
	assert.EqualValues(t, 4, s.awaitEnding("hello", v1alpha1.Completed).Counts.Write)
	assert.Regexp(t, `(?s)status=STARTED.*ZERO.*ONE.*TWO.*THREE.*status=COMPLETED`, s.logs("hello"))
}

func TestDomains(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.apply(strings.Replace(s.sample("domains"), "  schedule:\n", "  schedule:\n    suspend: true\n", 1))
	s.start("domains")
	assert.EqualValues(t, 3, s.awaitEnding("domains", v1alpha1.Completed).Counts.Write)
	assert.Regexp(t, `(?s)example\.com.*example\.org.*example\.net`, s.logs("domains"))
}

func TestStockPrices(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	socket, err := net.Listen("unix", testenv.Server(t, "TRANCHE_E2E_SMTP_LISTEN"))
	require.NoError(t, err)
	mail := smtp.Serve(t, socket, smtp.Config{})
	data := s.newVolume("stocks")
	data.put("stocks.csv", "stockName,stockPrice,quantity,market\nInfosys,1780.98,6000,BSE\nInfosys,1781.10,20,NSE\nWipro,412.50,9000,NSE\n")
	before, after, found := strings.Cut(s.sample("stock-prices"), `"smtp://mail:25"`)
	require.True(t, found, "the sample names another server")
	s.apply(before + testenv.Server(t, "TRANCHE_E2E_SMTP") + after)
	s.start("stock-prices")
	s.awaitEnding("stock-prices", v1alpha1.Completed)

	assert.Regexp(t, `^Infosys is trading at 1780.98 on BSE at .+!\nInfosys is trading at 1781.10 on NSE at .+!\nWipro .+!\n$`, data.get("output.txt"))
	messages := mail.Messages()
	require.Len(t, messages, 1)
	assert.Equal(t, []string{"desk@example.com"}, messages[0].To)
	assert.Equal(t, "Large order: 6000 Infosys", messages[0].Subject)
}
