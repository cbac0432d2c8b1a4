//go:build services

package operate_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/tranche-dev/tranche/api/v1alpha1"
	"github.com/tranche-dev/tranche/internal/ledger"
	"github.com/tranche-dev/tranche/internal/testenv"
	"github.com/tranche-dev/tranche/internal/testenv/operator"
	"github.com/tranche-dev/tranche/runner"
)

func readConfig[T any](t *testing.T, path string) (value T, text string) {
	content, err := os.ReadFile(testenv.Root(t, "config", path))
	require.NoError(t, err)
	require.NoError(t, yaml.Unmarshal(content, &value))
	return value, string(content)
}

// startPrometheus has a real one scrape the operator and evaluate the shipped rules.
func (d desk) startPrometheus() (query func(require.TestingT, string) []string) {
	rules, _ := readConfig[struct{ Spec json.RawMessage }](d.T, "prometheus/rules.yaml")
	d.dir.Write("rules.yaml", string(rules.Spec))
	d.dir.Write("prometheus.yaml", fmt.Sprintf(`{global: {scrape_interval: 500ms, evaluation_interval: 500ms}, rule_files: [rules.yaml],
  scrape_configs: [{job_name: tranche, static_configs: [{targets: [%q]}]}]}`, operator.Metrics))
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(d, err)
	require.NoError(d, free.Close())
	server := exec.CommandContext(d.Context(), "prometheus",
		"--config.file=prometheus.yaml", "--log.level=error", "--web.listen-address="+free.Addr().String())
	server.Dir, server.Stderr = d.dir.Path, d.Output()
	require.NoError(d, server.Start())
	d.Cleanup(func() { _ = server.Wait() })

	return func(t require.TestingT, expression string) (values []string) {
		answer, err := http.PostForm("http://"+free.Addr().String()+"/api/v1/query",
			url.Values{"query": {strings.NewReplacer("$namespace", d.Namespace, "$batchjob", ".*").Replace(expression)}})
		require.NoError(t, err)
		defer answer.Body.Close()
		var body struct {
			Error string
			Data  struct {
				Result []struct{ Value [2]json.Number }
			}
		}
		require.NoError(t, json.NewDecoder(answer.Body).Decode(&body))
		require.Empty(t, body.Error, expression)
		for _, series := range body.Data.Result {
			values = append(values, series.Value[1].String())
		}
		return values
	}
}

func TestPrometheusSeesWhatTheRulesAndTheDashboardAskFor(t *testing.T) {
	d := newDesk(t)
	query := d.startPrometheus()
	job := d.Create("BatchJob", "load", operator.OneStep, `schedule: {cron: "* * * * * *"}`, "dueWithin: 1s")
	first := d.Schedule(1)
	first.Slots = []ledger.Slot{
		{Name: "tranche_full", HeldBytes: 6 << 30, Time: time.Now()}, {Name: "tranche_unread", HeldBytes: 1, Time: time.Now().Add(-2 * time.Hour)},
	}
	require.NoError(t, first.Record(runner.Started, 1))
	d.Await(first.Ledger.Spec.Holder.Name, v1alpha1.Started, "Running")
	d.Eventually(func(c *assert.CollectT) {
		assert.NotEmpty(c, query(c, `ALERTS{namespace="$namespace",alertname="TrancheTicksMissed",alertstate="firing"}`))
		assert.NotEmpty(c, query(c, `ALERTS{namespace="$namespace",alertname="TrancheScheduleHeld"}`))
		assert.NotEmpty(c, query(c, `ALERTS{namespace="$namespace",alertname="TrancheJobLate",alertstate="firing"}`))
	})
	require.NoError(t, first.Record(runner.Completed, 4))
	second := d.Schedule(1)
	require.NoError(t, d.Patch("BatchJob", "load", `schedule: {suspend: true}`))
	require.NoError(t, second.Record(runner.Failed, 1))

	dashboard, _ := readConfig[struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}](t, "grafana/dashboard.json")
	require.NotEmpty(t, dashboard.Panels)
	_, rules := readConfig[struct{}](t, "prometheus/rules.yaml")
	d.Eventually(func(c *assert.CollectT) {
		for expression, want := range map[string]string{
			`tranche_items_total{namespace="$namespace",outcome="written"}`:                   "45",
			`tranche_items_total{namespace="$namespace",outcome="skipped"}`:                   "5",
			`tranche_executions_total{namespace="$namespace",status="completed"}`:             "1",
			`tranche_executions_total{namespace="$namespace",status="failed"}`:                "1",
			`tranche_schedule_delay_seconds_count{namespace="$namespace"}`:                    "2",
			`ALERTS{namespace="$namespace",alertname="TrancheRunFailed",alertstate="firing"}`: "1",
			`ALERTS{namespace="$namespace",alertname="TrancheInstanceUnfinished"}`:            "1",
		} {
			assert.Equal(c, []string{want}, query(c, expression), expression)
		}
		for alert, slot := range map[string]string{"TrancheSlotHoldsMuchLog": "tranche_full", "TrancheSlotUnread": "tranche_unread"} {
			selector := `ALERTS{namespace="$namespace",step="copy",alertname="` + alert + `",slot`
			assert.NotEmpty(c, query(c, selector+`="`+slot+`"}`), alert)
			assert.Empty(c, query(c, selector+`!="`+slot+`"}`), alert)
		}
		for _, panel := range dashboard.Panels {
			assert.NotEmpty(c, query(c, "count("+panel.Targets[0].Expr+")"), panel.Targets[0].Expr)
		}
		for _, name := range regexp.MustCompile(`tranche_\w+`).FindAllString(rules, -1) {
			if name != "tranche_namespace_unserved" { // This operator serves all; test/confined has the other kind.
				assert.NotEmpty(c, query(c, "count(count_over_time("+name+"[1h]))"), name)
			}
		}
	})

	require.NoError(t, operator.Server.Delete(t.Context(), job))
	d.Eventually(func(c *assert.CollectT) {
		assert.Empty(c, query(c, `{__name__=~"tranche_.*",namespace="$namespace"}`), "a job's series go with it")
	})
}
