//go:build integration

package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/examples"
	"github.com/ecsreconciler/ecsreconciler/internal/demo"
	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/testing/gittest"
)

// TestFromACommitToAnAlert has only one stand-in, ECS.
func TestFromACommitToAnAlert(t *testing.T) {
	t.Parallel()
	const token, prodAPI = "token-for-the-test", "specs/prod/api.yaml"
	files := exampleFiles(t)
	files["specs/staging/api.yaml"] += "  mode: observe\n"
	repo := gittest.New(t)
	repo.Commit(files)

	sim, err := demo.NewAccount()
	must(t, err)
	sh := newShell(t, serve(t, sim))
	sh.env = append(sh.env, "ECSRECONCILER_GIT_TOKEN="+token)
	d := sh.startDaemon("--git-url", repo.ServeHTTP(token).URL, "--git-ref=main", "--specs=specs")
	prom := startPrometheus(t, d.address)
	d.awaitState("prod-atlantis:2", "in_sync")

	// A commit goes live, and can be traced.
	commit := repo.Commit(map[string]string{prodAPI: replace(t, files[prodAPI], "LOG_LEVEL: info", "LOG_LEVEL: warn")})
	d.awaitState("prod-api:2", "in_sync")
	r := live(t, sim, "prod", "api")
	equal(t, "LOG_LEVEL", apiVariable(r, "LOG_LEVEL"), "warn")
	equal(t, "the revision's commit", r.Tags["ecsreconciler:commit"], commit)
	d.awaitLog(`"deployed prod-api:2".*"commit":"` + commit)
	prom.awaitData(`ecsreconciler_source_info{revision="` + commit + `"}`)

	// A hand edit of an observed service raises the alert, and is left alone.
	equal(t, "drift alerts before the edit", prom.query(`ALERTS{alertname="EcsReconcilerDrift", cluster="staging"}`), nil)
	sim.ResetCalls()
	_, err = sim.Deploy("console", "staging", "api", ecssim.Deploy{Edit: ecssim.Edit{SetVariables: map[string]string{"LOG_LEVEL": "trace"}}})
	must(t, err)
	firing := prom.awaitData(`ALERTS{alertname="EcsReconcilerDrift", alertstate="firing", cluster="staging"}`)
	equal(t, "the alert's service and team", []string{firing[0].Metric["service"], firing[0].Metric["team"]}, []string{"api", "shop"})

	// Some panels are empty without drift, so this is their moment.
	for _, query := range dashboardQueries(t) {
		prom.awaitData(query)
	}
	promtool := exec.CommandContext(t.Context(), "promtool", "check", "metrics")
	promtool.Stdin = strings.NewReader(d.metrics())
	if out, err := promtool.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("promtool check metrics: %v\n%s", err, out)
	}

	// Committing the edit resolves it.
	repo.Commit(map[string]string{"specs/staging/api.yaml": replace(t, files["specs/staging/api.yaml"], "LOG_LEVEL: debug", "LOG_LEVEL: trace")})
	eventually(t, "the alert to resolve", func() bool { return len(prom.query(`ALERTS{alertname="EcsReconcilerDrift"}`)) == 0 })
	wantWrites(t, sim)
	equal(t, "the token shows", strings.Contains(d.log()+d.metrics(), token), false)
}

func exampleFiles(t *testing.T) map[string]string {
	files := map[string]string{}
	names, err := fs.Glob(examples.FS, "specs/*/*.yaml")
	must(t, err)
	for _, name := range names {
		data, err := examples.FS.ReadFile(name)
		must(t, err)
		files[name] = string(data)
	}
	return files
}

// dashboardQueries returns those of every panel and variable, as Grafana would send them for "All".
func dashboardQueries(t *testing.T) (queries []string) {
	expand := strings.NewReplacer("$job", ".*", "$cluster", ".*", "$__rate_interval", "1m")
	labelValues := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`)
	for _, l := range leaves(parse(t, []byte(read(t, "../../deploy/grafana/dashboard.json"))), "") {
		switch text, _ := l.value.(string); {
		case strings.HasSuffix(l.path, "/expr"):
			queries = append(queries, expand.Replace(text))
		case labelValues.MatchString(text):
			// vector(1) has no labels, so this keeps the series that have that one.
			queries = append(queries, labelValues.ReplaceAllString(expand.Replace(text), `group by ($2) ($1) unless on ($2) vector(1)`))
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	return queries
}

type prometheus struct {
	t   *testing.T
	url string
}

// startPrometheus scrapes a daemon, with the shipped rules but for the drift alert's delay.
func startPrometheus(t *testing.T, target string) prometheus {
	sh := &shell{t: t, dir: t.TempDir()}
	rules := read(t, "../../deploy/prometheus/alerts.yaml")
	delay := regexp.MustCompile(`(?s)(alert: EcsReconcilerDrift\n.*?\sfor: )\w+`)
	sh.write("alerts.yaml", delay.ReplaceAllString(rules, "${1}2s"))
	sh.write("prometheus.yaml", fmt.Sprintf(`global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [alerts.yaml]
scrape_configs: [{job_name: ecsreconciler, static_configs: [{targets: [%q]}]}]
`, target))
	p := start(t, exec.Command("prometheus", "--web.listen-address=127.0.0.1:0",
		"--config.file="+filepath.Join(sh.dir, "prometheus.yaml"), "--storage.tsdb.path="+filepath.Join(sh.dir, "data")))
	address := p.awaitLog(`Listening on.* address=(127\.0\.0\.1:[1-9]\d*)\s`)
	p.awaitLog("Server is ready")
	return prometheus{t, "http://" + address}
}

type sample struct {
	Metric map[string]string
	Value  [2]any // time, text
}

func (p prometheus) query(expr string) []sample {
	p.t.Helper()
	var reply struct {
		Error string
		Data  struct{ Result []sample }
	}
	must(p.t, json.Unmarshal([]byte(get(p.t, p.url+"/api/v1/query?query="+url.QueryEscape(expr))), &reply))
	equal(p.t, "the error of "+expr, reply.Error, "")
	return reply.Data.Result
}

func (p prometheus) awaitData(expr string) (samples []sample) {
	p.t.Helper()
	eventually(p.t, "data from "+expr, func() bool {
		samples = p.query(expr)
		return len(samples) > 0 && samples[0].Value[1] != "NaN"
	})
	return samples
}
