// Package server serves the daemon's HTTP routes: metrics, health, the API and
// the status page. All are read-only, and none shows the values of a change.
package server

import (
	"fmt"
	"html/template"
	"net/http"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
)

const (
	// heartbeatLimit is three of the loop's slowest turns.
	heartbeatLimit = 3 * time.Minute
	// writeLimit ends a reply to a client that has stopped reading, which
	// would otherwise hold a snapshot and its place in a queue for ever.
	writeLimit = 30 * time.Second
	// maxSnapshots is how many pages and API replies are made at once.
	maxSnapshots = 4
)

type server struct {
	fleet     func() report.Fleet
	histories *historyCache
	version   string
	slots     chan struct{}
	pages     *template.Template
}

func newServer(fleet func() report.Fleet, history HistoryFunc, version string) *server {
	return &server{fleet: fleet, histories: newHistoryCache(history), version: version, slots: make(chan struct{}, maxSnapshots), pages: parsePages()}
}

// Handler returns every route. It calls fleet once for each request that needs it.
func Handler(fleet func() report.Fleet, history HistoryFunc, metrics http.Handler, version string) http.Handler {
	s := newServer(fleet, history, version)
	mux := http.NewServeMux()
	for pattern, handler := range s.routes(metrics) {
		mux.Handle("GET "+pattern, handler)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Only a test's recorder has no deadline to set.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeLimit))
		header := w.Header()
		header.Set("Cache-Control", "no-store")
		header.Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "+
			"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		mux.ServeHTTP(w, r)
	})
}

func (s *server) routes(metrics http.Handler) map[string]http.Handler {
	return map[string]http.Handler{
		"/{$}":             s.queued(s.overview),
		"/service":         s.queued(s.service),
		"/static/{file}":   http.HandlerFunc(serveStatic),
		"/api/v1/services": s.queued(s.services),
		"/api/v1/tasks":    s.queued(s.tasks),
		"/metrics":         metrics,
		"/healthz":         s.probe(unhealthy),
		"/readyz":          s.probe(unready),
	}
}

// queued bounds the memory that readers can take. Probes and scrapes never
// wait behind them.
func (s *server) queued(serve func(http.ResponseWriter, *http.Request, report.Fleet)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case s.slots <- struct{}{}:
			defer func() { <-s.slots }()
			serve(w, r, s.fleet())
		case <-r.Context().Done():
		}
	})
}

func (s *server) services(w http.ResponseWriter, _ *http.Request, f report.Fleet) {
	w.Header().Set("Content-Type", "application/json")
	_ = report.JSONWithoutValues(w, f) // it fails only when the client has gone
}

func (s *server) tasks(w http.ResponseWriter, _ *http.Request, f report.Fleet) {
	w.Header().Set("Content-Type", "application/json")
	_ = report.TasksJSON(w, f) // likewise
}

// probe answers "ok", or 503 with what check finds wrong.
func (s *server) probe(check func(report.Fleet) string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if fault := check(s.fleet()); fault != "" {
			http.Error(w, fault, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
}

// unhealthy ignores AWS and git, since a restart would fix neither.
func unhealthy(f report.Fleet) string {
	if beat := f.Stats.Heartbeat; !beat.IsZero() && time.Since(beat) > heartbeatLimit {
		return fmt.Sprintf("the loop has not turned for %s", time.Since(beat).Round(time.Second))
	}
	return ""
}

func unready(f report.Fleet) string {
	switch {
	case f.Source.FetchedAt.IsZero():
		return "the specs have not been loaded yet"
	case !f.Stats.ReadECS && f.Managed() > 0:
		return "ECS has not answered yet"
	default:
		return ""
	}
}
