//go:build deploy

package deploy

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"flumetail/internal/testkit"
)

func TestEveryAlertPassesItsTest(t *testing.T) {
	run(t, "", "promtool", "check", "rules", "--lint-fatal", "prometheus/alerts.yml")
	run(t, "", "promtool", "test", "rules", "prometheus/alerts_test.yml")
	for _, alert := range regexp.MustCompile(`- alert: (\w+)`).FindAllStringSubmatch(read(t, "prometheus/alerts.yml"), -1) {
		if !strings.Contains(read(t, "prometheus/alerts_test.yml"), "- alertname: "+alert[1]+"\n") {
			t.Errorf("%s has no test", alert[1])
		}
		if !strings.Contains(read(t, "../docs/metrics.md"), alert[1]) {
			t.Errorf("%s is not in the manual", alert[1])
		}
	}
}

func TestPrometheusAnswersEveryQuery(t *testing.T) {
	h := testkit.NewHost(t, testkit.Taildir, testkit.Under("a1.sources.r2",
		"type = spooldir", "channels = c1", "spoolDir = @DIR/logs", "includePattern = .*[.]avro", "deserializer = AVRO"),
		"a1.sources = r1 r2")
	// A failure has no series before it has happened: bring about one of each kind.
	h.Write("damaged.avro", "not Avro")
	lines := h.Append("a.log", testkit.Lines("a", 100))
	h.Start()
	h.WaitFor("a failed call", func() bool { n, _ := h.Metric("flumetail_sink_failures_total"); return n > 0 })
	h.Collector.Up().Await(lines)
	run(t, testkit.Get(h.WebPort, "/metrics"), "promtool", "check", "metrics")

	port := startPrometheus(t, h.WebPort)
	for _, query := range slices.Concat(dashboardQueries(t), alertMetrics(t)) {
		var answer string
		if !testkit.Eventually(func() bool {
			h.Append("a.log", lines[:1]) // quantiles need calls between scrapes
			answer = testkit.Get(port, "/api/v1/query?query="+url.QueryEscape(query))
			return strings.Contains(answer, `"value":`) && !strings.Contains(answer, `"NaN"`)
		}) {
			t.Fatalf("%s: %s", query, answer)
		}
	}
}

func startPrometheus(t *testing.T, agentPort int) (port int) {
	dir, port := t.TempDir(), testkit.FreePort(t)
	rules, err := filepath.Abs("prometheus/alerts.yml")
	testkit.Must(t, err)
	conf := write(t, filepath.Join(dir, "prometheus.yml"), fmt.Sprintf(`
global: {scrape_interval: 500ms}
rule_files: [%q]
scrape_configs: [{job_name: agents, static_configs: [{targets: [%q]}]}]`, rules, testkit.Address(agentPort)))
	start(t, dir, nil, "prometheus", "--config.file="+conf, "--storage.tsdb.path="+dir, "--web.listen-address="+testkit.Address(port))
	return port
}

// dashboardQueries returns the queries as Grafana sends them with all agents selected.
func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	testkit.Must(t, json.Unmarshal([]byte(read(t, "grafana/dashboard.json")), &dashboard))
	expand := strings.NewReplacer("$job", ".+", "$instance", ".+", "$__rate_interval", "1m", "$__range", "6h")
	for _, panel := range dashboard.Panels {
		if len(panel.Targets) == 0 {
			t.Errorf("panel %q has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			queries = append(queries, expand.Replace(target.Expr))
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard is empty")
	}
	return queries
}

// alertMetrics returns the names in the rules, which their unit tests only invent series for.
func alertMetrics(t *testing.T) []string {
	return regexp.MustCompile(`\b(flumetail|process)_\w+`).FindAllString(read(t, "prometheus/alerts.yml"), -1)
}
