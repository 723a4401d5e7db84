package gittest

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
)

// An HTTPServer is git http-backend behind basic authentication.
type HTTPServer struct {
	// URL is the clone URL, without credentials.
	URL string
	// CAFile holds the certificate of a TLS server.
	CAFile string

	backend           http.Handler
	token             atomic.Pointer[string]
	down              atomic.Bool
	requests, fetches atomic.Int64
}

// ServeHTTP serves the repository over plain HTTP. Clients need token as their
// password, with any user name, or as their user name. An empty token lets
// everyone in.
func (r *Repo) ServeHTTP(token string) *HTTPServer {
	return r.serveHTTP(token, (*httptest.Server).Start)
}

// ServeHTTPS is like ServeHTTP, over TLS.
func (r *Repo) ServeHTTPS(token string) *HTTPServer {
	r.t.Helper()
	caFile := filepath.Join(r.t.TempDir(), "ca.pem")
	s := r.serveHTTP(token, func(server *httptest.Server) {
		server.EnableHTTP2 = true
		server.StartTLS()
		cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		check(r.t, os.WriteFile(caFile, cert, 0o644))
	})
	s.CAFile = caFile
	return s
}

func (r *Repo) serveHTTP(token string, start func(*httptest.Server)) *HTTPServer {
	// Clients that hang up or distrust the certificate are part of the tests.
	quiet := log.New(io.Discard, "", 0)
	s := &HTTPServer{backend: &cgi.Handler{
		Path:   r.git,
		Args:   []string{"http-backend"},
		Env:    append([]string{"GIT_PROJECT_ROOT=" + filepath.Dir(r.Bare), "GIT_HTTP_EXPORT_ALL=1"}, r.env...),
		Logger: quiet,
		Stderr: io.Discard,
	}}
	s.SetToken(token)
	server := httptest.NewUnstartedServer(s)
	server.Config.ErrorLog = quiet
	r.t.Cleanup(server.Close)
	start(server)
	s.URL = server.URL + "/" + filepath.Base(r.Bare)
	return s
}

// ServeHTTP lets a test put its own handler in front of the server.
func (s *HTTPServer) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	s.requests.Add(1)
	user, password, _ := req.BasicAuth()
	switch token := *s.token.Load(); {
	case s.down.Load():
		http.Error(w, "down", http.StatusServiceUnavailable)
	case token != "" && password != token && user != token:
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		http.Error(w, "bad credentials", http.StatusUnauthorized)
	default:
		if req.Method == http.MethodPost {
			s.fetches.Add(1)
		}
		s.backend.ServeHTTP(w, req)
	}
}

// SetToken changes the token that clients need.
func (s *HTTPServer) SetToken(token string) { s.token.Store(&token) }

// SetDown starts or ends an outage, in which every answer is 503.
func (s *HTTPServer) SetDown(down bool) { s.down.Store(down) }

// Requests counts all requests, refused ones too.
func (s *HTTPServer) Requests() int { return int(s.requests.Load()) }

// Fetches counts the requests for objects, as opposed to the list of refs.
func (s *HTTPServer) Fetches() int { return int(s.fetches.Load()) }
