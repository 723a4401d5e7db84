package metrics

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/internal/sourcestatus"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func key(name string) spec.Key { return spec.Key{Target: "default", Cluster: "prod", Name: name} }

func sample() report.Fleet {
	shared := spec.Problem{Position: spec.Position{File: "template.yaml", Line: 3}, Message: "bad"}
	return report.Fleet{
		Source: sourcestatus.Status{Revision: "4f2a91c", FetchedAt: time.Unix(900, 5e8), Problems: []spec.Problem{shared, {Message: "no spec"}}},
		Services: []reconcile.Status{{
			Key: key("api"), Mode: spec.Enforce, State: reconcile.InSync, Revision: "api:7", Labels: map[string]string{"team": "core"},
			Compared: true, CheckedAt: time.Unix(1000, 0), DriftSince: time.Unix(1, 0), ImageDeploys: 4,
		}, {
			Key: key("new"), Mode: spec.Enforce, State: reconcile.Invalid,
			Problems: []spec.Problem{shared, {Message: "its own"}, {Message: "unwise", Warning: true}},
		}, {
			Key: key("web"), Mode: spec.Observe, State: reconcile.Waiting, Revision: "web:2", Code: reconcile.CodeHeldByWave, Wave: "prod", EarlierWaveStuck: true,
			Compared: true, CheckedAt: time.Unix(1001, 0), DriftSince: time.Unix(700, 0),
			Changes: []taskdef.Change{{Path: "task.cpu", Live: "s3cr3t"}, {Path: "task.memory", Desired: "s3cr3t"}},
		}, {
			Key: key("task:web"), Mode: spec.Enforce, State: reconcile.Drifted, Compared: true, Changes: []taskdef.Change{{Path: "task.cpu"}},
		}},
		Stats: reconcile.Stats{Registered: 6, Gaps: 1, Succeeded: 3, Failed: 2},
	}
}

// busy returns metrics in which every family has a series.
func busy(f report.Fleet) *Metrics {
	m := New("v1.2.3", func() report.Fleet { return f })
	m.ObserveRequest("DescribeServices", "OK")
	m.ObserveRequest("DescribeServices", "OK")
	m.ObserveRequest("UpdateService", "ThrottlingException")
	m.ObserveSweep("default", 1500*time.Millisecond)
	return m
}

func scrapeRequest() *http.Request { return httptest.NewRequest(http.MethodGet, "/metrics", nil) }

// scrape returns the exposition, once it has parsed and passed the linter.
func scrape(t *testing.T, m *Metrics) string {
	t.Helper()
	reply := httptest.NewRecorder()
	m.Handler().ServeHTTP(reply, scrapeRequest())
	body := reply.Body.String()
	if problems, err := promlint.New(reply.Body).Lint(); reply.Code != http.StatusOK || err != nil || len(problems) > 0 {
		t.Fatalf("status %d, %v, %v in:\n%s", reply.Code, err, problems, body)
	}
	return body
}

// series returns our own samples, less the prefix and a histogram's buckets.
func series(body string) string {
	var b strings.Builder
	for line := range strings.Lines(body) {
		if line, ok := strings.CutPrefix(line, prefix); ok && !strings.Contains(line, "_bucket{") {
			b.WriteString(strings.Replace(line, runtime.Version(), "GO", 1))
		}
	}
	return b.String()
}

func TestScrape(t *testing.T) {
	const want = `aws_requests_total{code="OK",operation="DescribeServices"} 2
aws_requests_total{code="ThrottlingException",operation="UpdateService"} 1
build_info{goversion="GO",version="v1.2.3"} 1
drift{cluster="prod",service="api",target="default"} 0
drift{cluster="prod",service="web",target="default"} 1
drift_fields{cluster="prod",service="api",target="default"} 0
drift_fields{cluster="prod",service="web",target="default"} 2
drift_since_timestamp_seconds{cluster="prod",service="web",target="default"} 700
image_deploys_total{cluster="prod",service="api",target="default"} 4
image_deploys_total{cluster="prod",service="new",target="default"} 0
image_deploys_total{cluster="prod",service="web",target="default"} 0
last_check_timestamp_seconds{cluster="prod",service="api",target="default"} 1000
last_check_timestamp_seconds{cluster="prod",service="web",target="default"} 1001
normalization_gaps_total 1
revisions_registered_total 6
rollouts_total{result="failed"} 2
rollouts_total{result="succeeded"} 3
rollouts_total{result="superseded"} 0
service_held{by="stuck_wave",cluster="prod",service="web",target="default",wave="prod"} 1
service_info{cluster="prod",label_team="core",mode="enforce",revision="api:7",service="api",target="default"} 1
service_info{cluster="prod",mode="enforce",revision="",service="new",target="default"} 1
service_info{cluster="prod",mode="observe",revision="web:2",service="web",target="default"} 1
service_state{cluster="prod",service="api",state="in_sync",target="default"} 1
service_state{cluster="prod",service="new",state="invalid",target="default"} 1
service_state{cluster="prod",service="web",state="waiting",target="default"} 1
source_info{revision="4f2a91c"} 1
source_last_success_timestamp_seconds 900.5
spec_errors 3
sweep_duration_seconds_sum{target="default"} 1.5
sweep_duration_seconds_count{target="default"} 1
task_drift{cluster="prod",target="default",task="web"} 1
task_state{cluster="prod",state="drifted",target="default",task="web"} 1
`
	body := scrape(t, busy(sample()))
	if diff := cmp.Diff(want, series(body)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	for _, name := range []string{"go_goroutines", "process_cpu_seconds_total"} {
		if !strings.Contains(body, "\n"+name+" ") {
			t.Errorf("%s is missing", name)
		}
	}
}

func TestNothingOutlivesTheSnapshot(t *testing.T) {
	const atStart = `build_info{goversion="GO",version="dev"} 1
normalization_gaps_total 0
revisions_registered_total 0
rollouts_total{result="failed"} 0
rollouts_total{result="succeeded"} 0
rollouts_total{result="superseded"} 0
source_last_success_timestamp_seconds 0
spec_errors 0
`
	f := sample()
	m := New("dev", func() report.Fleet { return f })
	scrape(t, m)
	f = report.Fleet{}
	if diff := cmp.Diff(atStart, series(scrape(t, m))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func awkward() report.Fleet {
	f := sample()
	f.Services[0].Labels = map[string]string{
		"cost-center": "a", "cost.center": "b", "costCenter": "c", "cost_center": "d", "cost_center_2": "e",
		"app.kubernetes.io/name": "f", "équipe": "é", "service": "g", "": "h", "\xff": "\xfe", "note": "\"\\\n} 1",
	}
	f.Services[1].Key.Name, f.Services[2].Key.Name = "\xff", "\xfe"
	return f
}

func TestAwkwardLabels(t *testing.T) {
	m := busy(awkward())
	m.ObserveRequest("DescribeServices", "\xff")
	body := scrape(t, m)
	for _, want := range []string{
		`{cluster="prod",label_="h",label__="\\xfe",label__quipe="é",label_app_kubernetes_io_name="f",` +
			`label_cost_center="d",label_cost_center_2="e",label_cost_center_3="a",label_cost_center_4="b",label_cost_center_5="c",` +
			`label_note="\"\\\n} 1",label_service="g",mode="enforce",revision="api:7",service="api",target="default"} 1`,
		`service="\\xff"`, `service="\\xfe"`, `code="\\xff"`,
	} {
		if !strings.Contains(body, want) {
			t.Errorf("%s is missing from:\n%s", want, series(body))
		}
	}
}

func TestScrapesAreLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resume := make(chan struct{})
		m := New("dev", func() report.Fleet { <-resume; return sample() })
		for range maxScrapes {
			go m.Handler().ServeHTTP(httptest.NewRecorder(), scrapeRequest())
		}
		synctest.Wait()
		reply := httptest.NewRecorder()
		m.Handler().ServeHTTP(reply, scrapeRequest())
		if reply.Code != http.StatusServiceUnavailable {
			t.Errorf("one scrape too many got %d", reply.Code)
		}
		close(resume)
		synctest.Wait()
		scrape(t, m)
	})
}

// catalog returns each of our metrics as "type label label", by its name less the prefix.
func catalog(t *testing.T) map[string]string {
	t.Helper()
	families, err := busy(sample()).gather()
	if err != nil {
		t.Fatal(err)
	}
	metrics := map[string]string{}
	for _, family := range families {
		if name, ok := strings.CutPrefix(family.GetName(), prefix); ok {
			metrics[name] = strings.ToLower(family.GetType().String())
			for _, pair := range family.Metric[0].Label {
				metrics[name] += " " + strings.Replace(pair.GetName(), "label_team", "label_*", 1)
			}
		}
	}
	return metrics
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile("../../" + file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestDocsListEveryMetric(t *testing.T) {
	doc := read(t, "docs/metrics.md")
	documented := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `"+prefix+"(\\w+)` \\| (\\w+) \\|([^|]*)\\|").FindAllStringSubmatch(doc, -1) {
		labels := strings.Fields(strings.NewReplacer("`", "", ",", "", "★", "target cluster service").Replace(row[3]))
		slices.Sort(labels)
		documented[row[1]] = strings.Join(append(row[2:3], labels...), " ")
	}
	if diff := cmp.Diff(catalog(t), documented); diff != "" {
		t.Errorf("docs/metrics.md (-served +documented):\n%s", diff)
	}
	for _, state := range reconcile.States() {
		if !strings.Contains(doc, "`"+string(state)+"`") {
			t.Errorf("docs/metrics.md lacks the state %s", state)
		}
	}
}

func TestQueriesAskForWhatIsServed(t *testing.T) {
	metrics := catalog(t)
	selector := regexp.MustCompile(`\b` + prefix + `(\w+?)(?:_bucket)?\b(?:\{([^}]*)\})?`)
	matcher := regexp.MustCompile(`(\w+)[=!]~?\\?"`)
	for _, file := range []string{"deploy/prometheus/alerts.yaml", "deploy/grafana/dashboard.json", "docs/metrics.md"} {
		uses := selector.FindAllStringSubmatch(read(t, file), -1)
		if len(uses) == 0 {
			t.Errorf("%s uses no metric", file)
		}
		for _, use := range uses {
			if metrics[use[1]] == "" {
				t.Errorf("%s uses %s; there are only %v", file, use[0], slices.Sorted(maps.Keys(metrics)))
			}
			for _, name := range matcher.FindAllStringSubmatch(use[2], -1) {
				if !slices.Contains(strings.Fields(metrics[use[1]]+" job"), name[1]) {
					t.Errorf("%s uses %s, which has no label %s", file, use[0], name[1])
				}
			}
		}
	}
}

// BenchmarkScrape has every service drifted, which gives the most series. What
// it allocates bounds what a scrape adds to the heap.
func BenchmarkScrape(b *testing.B) {
	for _, n := range []int{500, 5000} {
		f := sample()
		f.Services = slices.Repeat(f.Services[2:], n)
		for i := range f.Services {
			f.Services[i].Key = key(fmt.Sprint("service-", i))
			f.Services[i].Labels = map[string]string{"team": fmt.Sprint("team-", i%20), "cost-center": "42"}
		}
		handler := busy(f).Handler()
		request := scrapeRequest()
		request.Header.Set("Accept-Encoding", "gzip")
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				handler.ServeHTTP(&httptest.ResponseRecorder{}, request) // it keeps no body
			}
		})
	}
}

func TestWhatHoldsAService(t *testing.T) {
	for want, s := range map[string]reconcile.Status{
		"wave":   {Code: reconcile.CodeHeldByWave},
		"soak":   {Code: reconcile.CodeHeldByWave, HeldUntil: time.Unix(1, 0)},
		"window": {Code: reconcile.CodeHeldByWindow, HeldUntil: time.Unix(1, 0)},
		"":       {Code: reconcile.CodeHeldByHalt},
	} {
		if got := heldBy(&s); got != want {
			t.Errorf("%s until %v is held by %q, want %q", s.Code, s.HeldUntil, got, want)
		}
	}
}
