package page_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/web/page"
	"github.com/tranche-dev/tranche/runner"
)

var now = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

const byDay = `parameters: [{name: day, type: date, default: "$(run.date)"}]`

// history takes the fields of a spec, as in a YAML flow mapping.
func history(t *testing.T, spec string, entries ...page.Entry) *page.History {
	job := &v1alpha1.BatchJob{ObjectMeta: metav1.ObjectMeta{Name: "load"}}
	require.NoError(t, yaml.UnmarshalStrict([]byte("{"+spec+"}"), &job.Spec))
	return &page.History{Ref: page.Ref{Job: job.Name}, Definition: job, Entries: entries}
}

// ran is an instance for a day of March.
func ran(day int, result page.Result) page.Entry {
	at := time.Date(2026, 3, day, 2, 0, 0, 0, time.UTC)
	parameters := runner.Parameters{{Name: "day", Type: "date", Value: at.Format(time.DateOnly)}}
	e := page.NewEntry(fmt.Sprint(day, result), "", at, parameters, "", &v1alpha1.Report{})
	e.Instance, e.Result, e.Ended = true, result, at.Add(time.Minute)
	return e
}

// with gives an instance one more parameter.
func with(e page.Entry, name, value string) page.Entry {
	parameters := runner.Parameters{{Name: "day", Type: "date", Value: e.Time.Format(time.DateOnly)}, {Name: name, Value: value}}
	other := page.NewEntry(e.ID+value, "", e.Time, parameters, "", &v1alpha1.Report{})
	other.Instance, other.Result, other.Ended = e.Instance, e.Result, e.Ended
	return other
}

func screen(h *page.History) *page.Job {
	return page.NewJob(h.Ref, []*page.History{h}, page.Filter{}, page.Rights{}, now)
}

func grid(h *page.History) string {
	var days []string
	for _, day := range screen(h).Days {
		days = append(days, day.Day[len("2026-03-"):]+" "+string(day.Result))
	}
	return strings.Join(days, ", ")
}

func TestTheGridOfDays(t *testing.T) {
	pruned := history(t, byDay+`, schedule: {cron: "0 2 * * *"}`, ran(3, page.Loaded), ran(9, page.Loaded))
	pruned.Forgotten = time.Date(2026, 3, 8, 0, 0, 0, 0, time.UTC)
	refused := ran(8, page.Failed)
	refused.Instance = false
	const twiceADay = `parameters: [{name: at, type: timestamp, default: "$(run.time)"}], schedule: {cron: "0 2,14 * * *"}`
	const byRegion = `parameters: [{name: day, type: date}, {name: region}]`
	tick := func(day, hour int) page.Entry { return with(ran(day, page.Loaded), "at", fmt.Sprint(hour)) }
	north, south := with(ran(5, page.Loaded), "region", "north"), with(ran(5, page.Abandoned), "region", "south")
	for name, c := range map[string]struct {
		history *page.History
		want    string
	}{
		"a tick without a run is missing, but a weekend is not": {
			history(t, byDay+`, schedule: {cron: "0 2 * * 1-5"}`, ran(5, page.Loaded), ran(9, page.Noop)), "05 loaded, 06 missing, 09 noop, 10 missing",
		},
		"a tick that is yet to come is not":         {history(t, byDay+`, schedule: {cron: "0 22 * * *"}`, ran(9, page.Loaded)), "09 loaded"},
		"without a schedule, only gaps are":         {history(t, byDay, ran(5, page.Loaded), ran(7, page.Loaded)), "05 loaded, 06 missing, 07 loaded"},
		"a day that history may have pruned is not": {pruned, "03 loaded, 08 missing, 09 loaded, 10 missing"},
		"a day is missing if one of its instances is": {
			history(t, twiceADay, tick(8, 2), tick(8, 14), tick(9, 2), tick(10, 2)), "08 loaded, 09 missing, 10 loaded",
		},
		"a tick that ran again with a key does not stand in for another": {
			history(t, twiceADay, tick(9, 2), tick(9, 2), tick(10, 2)), "09 missing, 10 loaded",
		},
		"other work does not hide what was abandoned": {history(t, byRegion, north, south), "05 abandoned"},
		"the same work with a new key does": {
			history(t, byRegion, north, south, with(ran(5, page.Loaded), "region", "south")), "05 loaded",
		},
		"ticks with the same parameters need one": {history(t, byDay+`, schedule: {cron: "* * * * *"}`, ran(9, page.Loaded), ran(10, page.Loaded)), "09 loaded, 10 loaded"},
		"a later success does not hide a day whose run was refused": {
			history(t, byDay+`, schedule: {cron: "0 2 * * *"}`, refused, ran(9, page.Loaded), ran(10, page.Loaded)), "08 failed, 09 loaded, 10 loaded",
		},
		"nor does that of another instance of the day": {
			history(t, byRegion, with(refused, "region", "south"), with(ran(8, page.Loaded), "region", "north"), with(ran(9, page.Loaded), "region", "north")),
			"08 failed, 09 loaded",
		},
		"but that of its own does":             {history(t, byDay, refused, ran(8, page.Loaded), ran(9, page.Loaded)), "08 loaded, 09 loaded"},
		"and a misspelt parameter is forgiven": {history(t, byDay, with(refused, "dya", "8"), ran(9, page.Loaded)), "09 loaded"},
		"a day shows the worst of its instances": {
			history(t, byDay, ran(5, page.Loaded), ran(5, page.Failed), ran(6, page.Loaded), ran(6, page.WithRejects)), "05 failed, 06 rejects",
		},
	} {
		assert.Equal(t, c.want, grid(c.history), name)
	}
}

func TestADayIsMissingUntilItFollowsEveryInstanceBeforeIt(t *testing.T) {
	const byRegion = `parameters: [{name: day, type: date}, {name: region}]`
	in := func(day int, region string, result page.Result) page.Entry {
		return with(ran(day, result), "region", region)
	}
	before := history(t, byRegion, in(6, "north", page.Loaded), in(6, "south", page.Failed), in(7, "north", page.Loaded))
	before.Job = "fetch"
	results := func(h *page.History) (all []page.Result) {
		for _, day := range page.NewJob(h.Ref, []*page.History{before, h}, page.Filter{}, page.Rights{}, now).Days {
			all = append(all, day.Result)
		}
		return all
	}
	each := history(t, byRegion+`, after: [{job: fetch}]`, in(5, "north", page.Loaded), in(6, "north", page.Loaded), in(7, "north", page.Loaded))
	assert.Equal(t, []page.Result{page.Loaded, page.Missing, page.Loaded}, results(each))
	whole := history(t, `parameters: [{name: day, type: date}], after: [{job: fetch}]`, ran(5, page.Loaded), ran(6, page.Loaded))
	assert.Equal(t, []page.Result{page.Loaded, page.Loaded, page.Missing}, results(whole))
}

func TestAFailureOfLongAgoStillNeedsAPerson(t *testing.T) {
	h := history(t, byDay, ran(1, page.Stopped), ran(9, page.Loaded))
	for day := 2; day <= 6; day++ {
		h.Entries = append(h.Entries, ran(day, page.Failed))
	}
	var got []string
	for _, c := range page.NewOverview([]*page.History{h}, now).Concerns {
		got = append(got, fmt.Sprint(c.Label, " ", c.Result, " +", c.More))
	}
	assert.Equal(t, []string{"day=2026-03-06 failed +0", "day=2026-03-05 failed +0", "day=2026-03-04 failed +2", "day=2026-03-01 stopped +0"}, got)
}

func TestANightWithoutARunNeedsAPerson(t *testing.T) {
	concerns := screen(history(t, byDay+`, schedule: {cron: "0 2 * * *"}`, ran(9, page.Loaded))).Concerns
	require.Len(t, concerns, 1)
	assert.Equal(t, "2026-03-10 missing", concerns[0].Label+" "+string(concerns[0].Result))
	assert.Empty(t, screen(history(t, byDay+`, schedule: {cron: "0 2 * * *", suspend: true}`, ran(9, page.Loaded))).Concerns)
}

func TestAManifestShowsNoSecret(t *testing.T) {
	h := history(t, `connections: [
		{name: a, url: "postgres://app:hunter2@db/shop"}, {name: b, url: "postgres://db/shop?password=hunter2&sslmode=require"},
		{name: c, url: "https://hunter2@api.example.com"}, {name: d, url: "https://hooks.example.com/hunter2hunter2hunter2"},
		{name: e, urlFrom: {secretKeyRef: {name: warehouse, key: uri}}}],
	pod: {env: [{name: ANY, value: hunter2}]},
	steps: [
		{name: a, exec: {command: [tool, --password, hunter2, --token=hunter2, -H, "Authorization: Bearer hunter2hunter2"], env: [{name: K, value: hunter2}]}},
		{name: b, sql: {connection: a, statements: [{text: "CREATE USER u PASSWORD 'hunter2'"}, {text: "ALTER LOGIN u WITH PASSWORD = N'hunter2'"}]}},
		{name: c, exec: {command: [curl, -u, "app:hunter2", -H, "X-Api-Key: hunter2", -d, '{"password": "a hunter2"}']}},
		{name: d, exec: {command: [sh, -c, 'tool --password hunter2 --verbose; curl --user app:hunter2; PGPASSWORD="a hunter2" psql']}},
		{name: e, exec: {command: [tool, "Server=db;Uid=app;Pwd=hunter2", "app:hunter2@tcp(db)/shop", "AWS_SECRET_KEY=hunter2", -phunter2, "mysql -phunter2"]}}]`)
	h.Definition.Annotations = map[string]string{"kubectl.kubernetes.io/last-applied-configuration": "hunter2"}
	text := screen(h).Manifest
	assert.NotContains(t, text, "hunter2")
	for _, kept := range []string{"postgres://app:***@db/shop", "sslmode=require", "name: warehouse", "name: ANY", "CREATE USER u", "--verbose", "psql"} {
		assert.Contains(t, text, kept)
	}
}

func TestOnlyWhatFitsAndIsAllowedIsOffered(t *testing.T) {
	job := history(t, byDay).Definition
	verbs := func(result page.Result, rights page.Rights) (offered []page.Verb) {
		run := page.Run{Entry: ran(1, result)}
		run.Written = 5
		run.Finish(job, rights)
		for _, offer := range run.Offers {
			offered = append(offered, offer.Verb)
		}
		return offered
	}
	for result, want := range map[page.Result][]page.Verb{
		page.Running: {page.Stop}, page.Failed: {page.Restart, page.Abandon, page.Undo}, page.Loaded: {page.Undo}, page.Undone: {page.Restart},
	} {
		assert.Equal(t, want, verbs(result, page.Rights{Launch: true, Steer: true}), result)
		assert.Empty(t, verbs(result, page.Rights{Launch: true, Logs: true}), result)
	}
}

func TestARejectKeepsItsDigitsAndTheOrderOfItsFields(t *testing.T) {
	rejects, err := page.NewRejects([]byte(`{"phase":"write","error":"no","record":{"z":12345678901234567.890,"a":"007"}}`+"\n"), "")
	require.NoError(t, err)
	assert.Equal(t, []page.Field{{Name: "z", JSON: "12345678901234567.890"}, {Name: "a", JSON: `"007"`}}, rejects.Causes[0].Rejects[0].Fields)
}
