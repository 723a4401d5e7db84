package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	gliderssh "github.com/gliderlabs/ssh"
	"go.uber.org/goleak"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/ecsreconciler/ecsreconciler/internal/testing/gittest"
)

func oneFile(t *testing.T) (*gittest.Repo, files) {
	t.Helper()
	repo, want := gittest.New(t), files{"a.yaml": "a"}
	repo.Commit(want)
	return repo, want
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func withUser(rawURL string, user *url.Userinfo) string {
	return strings.Replace(rawURL, "://", "://"+user.String()+"@", 1)
}

func TestHTTPSCredentials(t *testing.T) {
	repo, want := oneFile(t)
	s := repo.ServeHTTPS(token)
	open := func(url, token string) *Git { return newGit(t, GitOptions{URL: url, Token: token, CAFile: s.CAFile}) }
	wantFiles(t, open(withUser(s.URL, url.User(token)), ""), want)
	wantFiles(t, open(withUser(s.URL, url.UserPassword("u", token))+"/", ""), want)
	wantFiles(t, open(withUser(s.URL, url.UserPassword("u", "stale")), token), want)
	wantFailure(t, open(s.URL, ""), "401", "set ECSRECONCILER_GIT_TOKEN")
	wantFailure(t, open(s.URL, "wrong"), "401", "ECSRECONCILER_GIT_USERNAME")
	wantFailure(t, open(s.URL+"x", token), "404", "--git-url")
	wantFailure(t, newGit(t, GitOptions{URL: s.URL}), "certificate", "source.git.caFile")
	wantFailure(t, newGit(t, GitOptions{URL: s.URL, CAFile: write(t, t.TempDir(), "ca", "junk")}), "no certificate")
}

func TestHTTPUsername(t *testing.T) {
	var got atomic.Value
	base := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		user, _, _ := r.BasicAuth()
		got.Store(user)
	})
	for want, opts := range map[string]GitOptions{
		"x-access-token": {URL: base, Token: token},
		"typed":          {URL: withUser(base, url.User("typed")), Token: token},
		"set":            {URL: withUser(base, url.User("typed")), Token: token, Username: "set"},
	} {
		wantFailure(t, newGit(t, opts), "smart HTTP")
		if got.Load() != want {
			t.Errorf("signed in as %q, want %q", got.Load(), want)
		}
	}
}

func TestTokenRotationAndOutage(t *testing.T) {
	repo, want := oneFile(t)
	s, dir := repo.ServeHTTP("first"), t.TempDir()
	g := newGit(t, GitOptions{URL: s.URL, TokenFile: dir + "/token"})
	wantFailure(t, g, "source.git.tokenFile", "no such file")
	write(t, dir, "token", "\n")
	wantFailure(t, g, "source.git.tokenFile", "empty")
	write(t, dir, "token", "first\n")
	wantFiles(t, g, want)
	s.SetToken("second")
	wantFailure(t, g, "401")
	write(t, dir, "token", "second")
	wantFiles(t, g, want)

	s.SetDown(true)
	want["a.yaml"] = "pushed in the outage"
	id := repo.Commit(want)
	wantFailure(t, g, "503")
	s.SetDown(false)
	wantCommit(t, g, id, want)
}

func TestBrokenDownloadIsTriedAgain(t *testing.T) {
	repo, want := oneFile(t)
	backend := repo.ServeHTTP("")
	var percent atomic.Int64
	g := newGit(t, GitOptions{URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		whole := httptest.NewRecorder()
		backend.ServeHTTP(whole, r)
		if r.Method == http.MethodPost {
			whole.Body.Truncate(whole.Body.Len() * int(percent.Load()) / 100)
		}
		w.Header().Set("Content-Type", whole.Header().Get("Content-Type"))
		_, _ = whole.Body.WriteTo(w)
	}) + "/repo.git"})
	for ; percent.Load() < 100; percent.Add(10) {
		wantFailure(t, g, "cannot download")
	}
	wantFiles(t, g, want)
}

func TestRedirects(t *testing.T) {
	repo, want := oneFile(t)
	backend := repo.ServeHTTP(token)
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		to, ok := map[string]string{
			"/old/info/refs":   "/repo.git/info/refs",
			"/away/info/refs":  backend.URL + "/info/refs",
			"/loop/info/refs":  "/loop/info/refs",
			"/login/info/refs": "/sign-in",
		}[r.URL.Path]
		if !ok {
			backend.ServeHTTP(w, r)
			return
		}
		http.Redirect(w, r, to+"?"+r.URL.RawQuery, http.StatusMovedPermanently)
	})
	for _, path := range []string{"/away", "/loop", "/login"} {
		wantFailure(t, newGit(t, GitOptions{URL: base + path, Token: token}), "redirects")
	}
	if n := backend.Requests(); n != 0 {
		t.Errorf("%d requests followed a refused redirect", n)
	}
	wantFiles(t, newGit(t, GitOptions{URL: base + "/old", Token: token}), want)
}

func TestEscapesInThePathAreKept(t *testing.T) {
	repo, want := oneFile(t)
	backend := repo.ServeHTTP("")
	for _, folder := range []string{"/my%20team", "/group%2Fteam", "/c%23", "/100%25"} {
		base := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if rest, ok := strings.CutPrefix(r.RequestURI, "/old/"); ok {
				http.Redirect(w, r, folder+"/"+rest, http.StatusMovedPermanently)
			} else if strings.HasPrefix(r.RequestURI, folder+"/") {
				r.URL.Path, _, _ = strings.Cut(strings.TrimPrefix(r.RequestURI, folder), "?")
				backend.ServeHTTP(w, r)
			} else {
				http.NotFound(w, r)
			}
		})
		for name, path := range map[string]string{"typed": folder, "redirected": "/old"} {
			t.Run(name+folder, func(t *testing.T) {
				wantFiles(t, newGit(t, GitOptions{URL: base + path + "/repo.git"}), want)
			})
		}
	}
}

func TestUserAgentIsGit(t *testing.T) {
	repo, want := oneFile(t)
	backend := repo.ServeHTTP("")
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.UserAgent(), "git/") {
			t.Errorf("%s came from %q", r.Method, r.UserAgent())
		}
		backend.ServeHTTP(w, r)
	})
	wantFiles(t, newGit(t, GitOptions{URL: base + "/repo.git"}), want)
}

func TestErrorPageThatNeverEnds(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusBadGateway)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	wantFailure(t, newGit(t, GitOptions{URL: base}), "502")
}

func TestEchoedCredentialsAreHidden(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		echo := fmt.Sprintf("%s %s\n\x1b[31m%s %s", user, password, url.QueryEscape(password), r.Header.Get("Authorization"))
		w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
		switch strings.Split(r.URL.Path, "/")[1] {
		case "status":
			http.Error(w, echo, http.StatusForbidden)
		case "packet":
			fmt.Fprintf(w, "%04xERR %s", len(echo)+8, echo)
		case "long":
			echo = strings.Repeat(echo, 200)
			fmt.Fprintf(w, "%04x%s", len(echo)+4, echo)
		case "location":
			w.Header().Set("Location", "/%zz"+user+password)
			w.WriteHeader(http.StatusFound)
		}
	})
	for _, path := range []string{"/status", "/packet", "/long", "/location"} {
		for _, opts := range []GitOptions{
			{URL: base + path, Token: token},
			{URL: base + path, TokenFile: write(t, t.TempDir(), "token", token)},
			{URL: base + path, TokenFile: token},
			{URL: withUser(base+path, url.User("s3cret"))},
			{URL: withUser(base+path, url.UserPassword("u", token))},
			{URL: withUser(base+path, url.UserPassword(token, "x-oauth-basic"))},
		} {
			g := newGit(t, opts)
			text := wantFailure(t, g) + g.String()
			if strings.Contains(text, "s3cret") || len(text) > 700 {
				t.Errorf("%+v: %s", opts, text)
			}
			if path == "/packet" && opts.TokenFile != token && !strings.Contains(text, "Basic ***") {
				t.Errorf("the header is not hidden: %s", text)
			}
		}
	}
}

// Each server calls hang at the point where it goes silent, which cancels the
// Fetch, and then waits for the client to hang up.
func TestHungServers(t *testing.T) {
	key, signer := gittest.NewKey(t)
	listen := func(t *testing.T, handle func(net.Conn)) string {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		go func() {
			defer l.Close()
			if conn, err := l.Accept(); err == nil {
				defer conn.Close()
				handle(conn)
			}
		}()
		return l.Addr().String()
	}
	silent := func(scheme string) func(*testing.T, func()) string {
		return func(t *testing.T, hang func()) string {
			return scheme + listen(t, func(conn net.Conn) {
				_, _ = conn.Read(make([]byte, 1))
				hang()
				_, _ = io.Copy(io.Discard, conn)
			})
		}
	}
	repo, _ := oneFile(t)
	backend := repo.ServeHTTP("")
	for name, start := range map[string]func(*testing.T, func()) string{
		"HTTP response": silent("http://"),
		"TLS handshake": silent("https://"),
		"SSH handshake": silent("ssh://"),
		"HTTP download": func(t *testing.T, hang func()) string {
			return serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodGet {
					backend.ServeHTTP(w, r)
					return
				}
				_, _ = io.Copy(io.Discard, r.Body)
				w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
				fmt.Fprint(w, "00000008NAK\n0100\x01PACK")
				w.(http.Flusher).Flush()
				hang()
				<-r.Context().Done()
			})
		},
		"SSH command": func(t *testing.T, hang func()) string {
			server := &gliderssh.Server{
				HostSigners:     []gliderssh.Signer{signer},
				ChannelHandlers: gliderssh.DefaultChannelHandlers,
				Handler:         func(s gliderssh.Session) { hang(); <-s.Context().Done() },
			}
			return "ssh://" + listen(t, server.HandleConn)
		},
	} {
		t.Run(name, func(t *testing.T) {
			before := goleak.IgnoreCurrent()
			t.Cleanup(func() { goleak.VerifyNone(t, before) })
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			base := start(t, cancel)
			_, host, _ := strings.Cut(base, "://")
			g := newGit(t, GitOptions{URL: base + "/repo.git", SSHKey: key, KnownHosts: knownhosts.Line([]string{host}, signer.PublicKey())})
			if _, err := g.Fetch(ctx); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
		})
	}
}
