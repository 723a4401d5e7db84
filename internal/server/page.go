package server

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/internal/sourcestatus"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

//go:embed static templates
var files embed.FS

func serveStatic(w http.ResponseWriter, r *http.Request) {
	http.ServeFileFS(w, r, files, "static/"+r.PathValue("file"))
}

// parsePages returns the templates. They escape HTML by themselves; clean also
// shows the characters that would hide in a line or reorder it.
func parsePages() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"age":        age,
		"clean":      report.Clean,
		"clock":      clock,
		"result":     resultOf,
		"splitTimes": splitTimes,
		"list":       report.List,
		"count":      report.Count,
		"name":       report.Name,
		"phrases":    report.Phrases,
		"severity":   report.SeverityOf,
		"state":      report.StateName,
		"utc":        func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	}).ParseFS(files, "templates/*.html"))
}

// A frame is what every page has. Its links are relative, so the pages work
// under any prefix that a proxy gives them.
type frame struct {
	Title, Version string
	Source         sourcestatus.Status
	// Stuck is why /healthz fails, if it does.
	Stuck string

	query url.Values
}

func (s *server) frame(title string, r *http.Request, f report.Fleet) frame {
	return frame{Title: title, Version: s.version, Source: f.Source, Stuck: unhealthy(f), query: r.URL.Query()}
}

// Refreshes reports whether the page keeps itself up to date.
func (f frame) Refreshes() bool { return f.query.Get("refresh") != "off" }

// With returns a link to this page with pairs of parameters set, or removed
// where the value is empty.
func (f frame) With(pairs ...string) string {
	query := url.Values{}
	for _, name := range []string{"name", "q", "state", "page", "refresh"} {
		value := f.query.Get(name)
		for pair := range slices.Chunk(pairs, 2) {
			if pair[0] == name {
				value = pair[1]
			}
		}
		if value != "" {
			query.Set(name, value)
		}
	}
	return "?" + query.Encode()
}

// ServiceLink returns a link to a service's page. It carries the filter, for the way back.
func (f frame) ServiceLink(key spec.Key) string { return "service" + f.With("name", key.String()) }

// render sends a whole page or an error, never half of one.
func (s *server) render(w http.ResponseWriter, status int, name string, page any) {
	var body bytes.Buffer
	if err := s.pages.ExecuteTemplate(&body, name, page); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // it fails only when the client has gone
}

type servicePage struct {
	frame
	*reconcile.Status
	// Recent is Actions, newest first.
	Recent  []reconcile.Event
	History shownHistory
}

// A result is how a deployment's result is shown.
type result struct {
	Name     string
	Severity report.Severity
}

func resultOf(d reconcile.HistoryEntry) result {
	r := result{strings.ReplaceAll(string(d.Result), "_", " "), report.Notice}
	switch d.Result {
	case reconcile.ResultSucceeded:
		r.Severity = report.Fine
	case reconcile.ResultInProgress:
		r.Severity = report.Moving
	case reconcile.ResultFailed, reconcile.ResultRolledBack:
		r.Severity = report.Trouble
	}
	return r
}

func (s *server) service(w http.ResponseWriter, r *http.Request, f report.Fleet) {
	name := r.URL.Query().Get("name")
	i := slices.IndexFunc(f.Services, func(s reconcile.Status) bool { return s.Key.String() == name || report.Name(s.Key) == name })
	if i < 0 {
		s.render(w, http.StatusNotFound, "unknown.html", s.frame("No such service", r, f))
		return
	}
	status := &f.Services[i]
	page := servicePage{s.frame(report.Name(status.Key), r, f), status, slices.Clone(status.Actions), shownHistory{}}
	if !status.Key.IsTask() {
		page.History = s.histories.get(r.Context(), status)
	}
	slices.Reverse(page.Recent)
	s.render(w, http.StatusOK, "service.html", page)
}
