package schedule_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/runner/schedule"
)

func parse(t *testing.T, expression, zone string) *schedule.Schedule {
	t.Helper()
	location, err := schedule.Zone(zone)
	require.NoError(t, err)
	s, err := schedule.Parse(expression, location)
	require.NoError(t, err)
	return s
}

func ticks(t *testing.T, s *schedule.Schedule, from string, count int) (all []string) {
	t.Helper()
	at, err := time.Parse(time.RFC3339, from)
	require.NoError(t, err)
	for range count {
		at = s.Next(at)
		all = append(all, at.Format(time.RFC3339))
	}
	return all
}

func TestSpringsOwnCases(t *testing.T) {
	var cases struct {
		Cron []struct {
			ID, Expression, Zone, From string
			Next                       []string
		}
	}
	text, err := os.ReadFile(testenv.Shared(t, "reference/cases.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &cases))
	require.NotEmpty(t, cases.Cron)
	for _, c := range cases.Cron {
		t.Run(c.ID, func(t *testing.T) {
			switch c.ID { // The differences that docs/spring-batch.md lists.
			case "five-fields-rejected":
				c.From, c.Next = "2026-01-01T00:00:00Z", []string{"2026-01-01T00:01:00Z"}
			case "dst-gap-is-skipped":
				c.Next = append([]string{"2013-03-31T03:00:00+02:00"}, c.Next...)
			case "never-fires":
				_, err := schedule.Parse(c.Expression, time.UTC)
				require.ErrorContains(t, err, "never fires")
				return
			}
			require.NotEmpty(t, c.Next)
			assert.Equal(t, c.Next, ticks(t, parse(t, c.Expression, c.Zone), c.From, len(c.Next)))
		})
	}
}

func TestEachDialectKeepsItsMeaning(t *testing.T) {
	for expression, days := range map[string]string{ // 1 March 2026 is a Sunday.
		"0 0 13 * FRI":      "03-06 03-13 03-20",
		"0 0 0 13 * FRI":    "03-13 11-13",
		"0 0 */10 * MON":    "03-01 03-02 03-09 03-11",
		"0 0 * * */2":       "03-01 03-03 03-05 03-07 03-08",
		"0 0 0 * * */2":     "03-01 03-02 03-04 03-06 03-08",
		"0 0 * * 1/2":       "03-02 03-04 03-06 03-09",
		"0 0 ? * wed":       "03-04 03-11",
		"0 0 1 jul *":       "07-01",
		"0 0 0 * * SAT-SUN": "03-01 03-07 03-08",
		"0 0 0 * * 7":       "03-01 03-08",
		"0 0 0 * * fril,1L": "03-27 03-30 04-24",
		"0 0 0 L-3 * *":     "03-28 04-27",
		"0 0 0 1,L * *":     "03-01 03-31 04-01",
		"0 0 0 31W * *":     "03-31 05-29",
		" @Weekly\n":        "03-01 03-08",
	} {
		var want []string
		for day := range strings.FieldsSeq(days) {
			want = append(want, "2026-"+day+"T00:00:00Z")
		}
		assert.Equal(t, want, ticks(t, parse(t, expression, ""), "2026-02-28T12:00:00Z", len(want)), expression)
	}
	assert.Equal(t, []string{"2044-02-29T00:00:00+01:00"}, ticks(t, parse(t, "0 0 0 29 2 MON", "Europe/Berlin"), "2016-03-01T00:00:00Z", 1))
}

func TestWhenTheClocksChange(t *testing.T) {
	const berlin, losAngeles, lordHowe = "Europe/Berlin", "America/Los_Angeles", "Australia/Lord_Howe"
	for _, c := range []struct{ cron, zone, from, want string }{
		{"0 2 * * *", berlin, "2023-10-28T12:00:00Z", "2023-10-29T02:00:00+02:00 2023-10-30T02:00:00+01:00"},
		{"30 2 * * *", berlin, "2023-10-29T02:10:00+01:00", "2023-10-30T02:30:00+01:00"},
		{"30 2 * * *", berlin, "2023-03-25T12:00:00Z", "2023-03-26T03:00:00+02:00 2023-03-27T02:30:00+02:00"},
		{"*/20 2 * * *", berlin, "2023-03-26T01:59:59+01:00", "2023-03-26T03:00:00+02:00 2023-03-27T02:00:00+02:00"},
		{"30 2 * * *", losAngeles, "2020-03-08T00:00:00Z", "2020-03-08T03:00:00-07:00 2020-03-09T02:30:00-07:00"},
		{"30 1 * * *", losAngeles, "2020-11-01T00:00:00Z", "2020-11-01T01:30:00-07:00 2020-11-02T01:30:00-08:00"},
		{"15 2 * * *", lordHowe, "2026-10-03T00:00:00Z", "2026-10-04T02:30:00+11:00 2026-10-05T02:15:00+11:00"},
		{"45 1 * * *", lordHowe, "2026-04-04T00:00:00Z", "2026-04-05T01:45:00+11:00 2026-04-06T01:45:00+10:30"},
		{"30 * * * *", berlin, "2023-10-29T00:00:00Z", "2023-10-29T02:30:00+02:00 2023-10-29T02:30:00+01:00 2023-10-29T03:30:00+01:00"},
		{"30 * * * *", berlin, "2023-03-26T00:00:00Z", "2023-03-26T01:30:00+01:00 2023-03-26T03:30:00+02:00"},
	} {
		want := strings.Fields(c.want)
		assert.Equal(t, want, ticks(t, parse(t, c.cron, c.zone), c.from, len(want)), c)
	}
}

// Santiago changes at midnight, and 2040 is a leap year beyond the zones' tables.
func TestADailyScheduleFiresOnceEveryDay(t *testing.T) {
	for _, zone := range []string{"Europe/Berlin", "America/Los_Angeles", "Australia/Lord_Howe", "America/Santiago"} {
		for _, expression := range []string{"0 0 * * *", "45 1 * * *", "0 2 * * *", "15 2 * * *", "0 3 * * *", "30 23 * * *"} {
			for _, year := range []int{2026, 2040} {
				s := parse(t, expression, zone)
				at := s.Next(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC))
				for range 400 {
					tomorrow := time.Date(at.Year(), at.Month(), at.Day()+1, 0, 0, 0, 0, time.UTC)
					at = s.Next(at)
					require.Equal(t, tomorrow.Format(time.DateOnly), at.Format(time.DateOnly), "%s in %s", expression, zone)
				}
			}
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for expression, want := range map[string]string{
		"":                      "this has 0",
		"0 0 0 * * * 2027":      "this has 7",
		"0 0 30 2 *":            "never fires",
		"0 0 0 1 * FRI#2":       "never fires",
		"0 0 L * *":             "six fields",
		"0 0 * * 5L":            "six fields",
		"0 24 * * *":            "not a cron expression",
		"*/0 * * * *":           "not a cron expression",
		", * * * *":             "never fires",
		"@every 10s":            "the macros are",
		"CRON_TZ=UTC 0 0 * * *": "on its own",
	} {
		_, err := schedule.Parse(expression, time.UTC)
		assert.ErrorContains(t, err, want, expression)
	}
	for _, name := range []string{"Local", "CEST", "../etc/passwd"} {
		_, err := schedule.Zone(name)
		assert.ErrorContains(t, err, "IANA", name)
	}
}
