package server

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
)

func TestProbes(t *testing.T) {
	for name, tt := range map[string]struct {
		change         func(*report.Fleet)
		healthy, ready bool
	}{
		"running":          {func(*report.Fleet) {}, true, true},
		"just started":     {func(f *report.Fleet) { *f = report.Fleet{} }, true, false},
		"never loaded":     {func(f *report.Fleet) { f.Source.FetchedAt = time.Time{} }, true, false},
		"ECS never read":   {func(f *report.Fleet) { f.Stats.ReadECS = false }, true, false},
		"nothing to read":  {func(f *report.Fleet) { f.Stats.ReadECS, f.Stats.Services = false, 0 }, true, true},
		"git down for now": {func(f *report.Fleet) { f.Source.Error = "timeout" }, true, true},
		"slow loop":        {func(f *report.Fleet) { f.Stats.Heartbeat = time.Now().Add(-3 * time.Minute) }, true, true},
		"stuck loop":       {func(f *report.Fleet) { f.Stats.Heartbeat = time.Now().Add(-181 * time.Second) }, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := shop()
				tt.change(&f)
				for path, ok := range map[string]bool{"/healthz": tt.healthy, "/readyz": tt.ready} {
					want := http.StatusServiceUnavailable
					if ok {
						want = http.StatusOK
					}
					if reply := request(handlerOf(f), http.MethodGet, path); reply.Code != want {
						t.Errorf("%s: %d %s, want %d", path, reply.Code, reply.Body, want)
					}
				}
			})
		})
	}
}

func TestRoutesAreReadOnlyAndCarryNoValues(t *testing.T) {
	h := handlerOf(shop())
	for path, contentType := range map[string]string{
		"/":                           "text/html",
		"/service?name=prod/checkout": "text/html",
		"/static/status.css":          "text/css",
		"/static/status.js":           "javascript",
		"/static/icon.svg":            "image/svg+xml",
		"/api/v1/services":            "application/json",
		"/metrics":                    "text/plain",
		"/healthz":                    "text/plain",
		"/readyz":                     "text/plain",
	} {
		if strings.Contains(get(t, h, path), private) {
			t.Errorf("%s shows a value", path)
		}
		header := request(h, http.MethodGet, path).Header()
		if got := header.Get("Content-Type"); !strings.Contains(got, contentType) {
			t.Errorf("%s is %s, want %s", path, got, contentType)
		}
		if policy := header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s has the policy %q", path, policy)
		}
		for method, want := range map[string]int{"HEAD": 200, "POST": 405, "PUT": 405, "PATCH": 405, "DELETE": 405} {
			if got := request(h, method, path).Code; got != want {
				t.Errorf("%s %s: %d, want %d", method, path, got, want)
			}
		}
	}
}

func TestNotFound(t *testing.T) {
	for _, path := range []string{"/nowhere", "/static/", "/static/none.css", "/service", "/service?name=prod/none"} {
		if got := request(handlerOf(shop()), http.MethodGet, path).Code; got != http.StatusNotFound {
			t.Errorf("%s: %d, want 404", path, got)
		}
	}
}

func TestAPI(t *testing.T) {
	type change struct{ Path, Op string }
	var reply struct {
		Services []struct {
			Service, State, Code string
			Changes              []change
		}
	}
	if err := json.Unmarshal([]byte(get(t, handlerOf(fleetOf(checkout())), "/api/v1/services")), &reply); err != nil {
		t.Fatal(err)
	}
	if s := reply.Services; len(s) != 1 || s[0].Service != "checkout" || s[0].State != "failed" || s[0].Code != "RolledBack" ||
		s[0].Changes[0] != (change{"task.memory", "change"}) {
		t.Errorf("got %+v", s)
	}
}

// A stalledClient reads nothing until resume is closed.
type stalledClient struct {
	*httptest.ResponseRecorder
	resume chan struct{}
}

func (c stalledClient) Write(p []byte) (int, error) {
	<-c.resume
	return c.ResponseRecorder.Write(p)
}

func TestSlowReadersQueueAndProbesDoNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		snapshots := make(chan struct{}, 100)
		h := Handler(func() report.Fleet { snapshots <- struct{}{}; return shop() }, pastDeployments, http.NotFoundHandler(), "")
		resume := make(chan struct{})
		read := func(ctx context.Context) {
			h.ServeHTTP(stalledClient{httptest.NewRecorder(), resume}, httptest.NewRequestWithContext(ctx, http.MethodGet, "/api/v1/services", nil))
		}
		for range maxSnapshots + 3 {
			go read(t.Context())
		}
		synctest.Wait()
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		read(impatient)
		if len(snapshots) != maxSnapshots {
			t.Errorf("%d snapshots are held, want %d", len(snapshots), maxSnapshots)
		}

		get(t, h, "/healthz")
		close(resume)
		synctest.Wait()
		if want := maxSnapshots + 3 + 1; len(snapshots) != want {
			t.Errorf("%d requests were served, want %d", len(snapshots), want)
		}
	})
}

func TestDocsListEveryRoute(t *testing.T) {
	doc, err := os.ReadFile("../../docs/metrics.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := map[string]bool{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(/[a-z0-9/]*)").FindAllSubmatch(doc, -1) {
		documented[string(row[1])] = true
	}
	served := map[string]bool{}
	for pattern := range newServer(shop, nil, "").routes(nil) {
		path, _, _ := strings.Cut(pattern, "{")
		served[path] = true
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(served)), slices.Sorted(maps.Keys(documented))); diff != "" {
		t.Errorf("docs/metrics.md (-served +documented):\n%s", diff)
	}
}

func BenchmarkRoutes5000(b *testing.B) {
	h := handlerOf(large(5000))
	for name, path := range map[string]string{
		"overview": "/", "filter": "/?q=team=team-7", "service": "/service?name=prod/svc-4999", "api": "/api/v1/services",
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				reply := &httptest.ResponseRecorder{} // it keeps no body
				h.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
				if reply.Code != http.StatusOK {
					b.Fatal(reply.Code)
				}
			}
		})
	}
}
