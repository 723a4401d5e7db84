package source

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
)

const (
	// defaultUsername suits GitHub, and GitLab ignores it for access tokens.
	defaultUsername = "x-access-token"
	refsPath        = "/info/refs"
	maxRedirects    = 5
)

var errRedirected = errors.New("the server redirects to another site or a sign-in page; set --git-url to the repository's own clone URL, and check ECSRECONCILER_GIT_TOKEN")

// httpSession speaks git's smart HTTP protocol. go-git's HTTP transport is not
// used because it unescapes the path, which breaks a URL with %2F or %23 in it,
// and reads error pages of any size into memory.
type httpSession struct {
	ctx           context.Context
	client        *http.Client
	base          string
	authorization string
	body          io.ReadCloser // of the last response
}

func httpConnector(addr address, opts GitOptions, secrets *redactor) (connector, error) {
	auth, err := authorization(addr, opts, secrets)
	if err != nil {
		return nil, err
	}
	roots, err := trustedRoots(opts.CAFile)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (session, error) {
		transport := &http.Transport{
			Proxy:             http.ProxyFromEnvironment,
			TLSClientConfig:   &tls.Config{RootCAs: roots},
			ForceAttemptHTTP2: true,
			DialContext: func(_ context.Context, network, addr string) (net.Conn, error) {
				return dial(ctx, network, addr)
			},
		}
		client := &http.Client{Transport: transport, CheckRedirect: checkRedirect}
		return &httpSession{ctx: ctx, client: client, base: strings.TrimRight(addr.public, "/"), authorization: auth, body: http.NoBody}, nil
	}, nil
}

// authorization returns the Authorization header, or "" without credentials.
func authorization(addr address, opts GitOptions, secrets *redactor) (string, error) {
	token, err := textOrFile(opts.Token, opts.TokenFile, "source.git.tokenFile")
	if err != nil {
		return "", err
	}
	user, password := cmp.Or(opts.Username, addr.user, defaultUsername), cmp.Or(token, addr.password)
	if password == "" {
		if addr.user == "" {
			return "", nil
		}
		// https://TOKEN@host
		user = addr.user
		secrets.add(user)
	}
	basic := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	secrets.add(password)
	secrets.add(strings.TrimRight(basic, "="))
	return "Basic " + basic, nil
}

// trustedRoots returns nil, meaning the system's, if there is no CA file.
func trustedRoots(caFile string) (*x509.CertPool, error) {
	pem, err := textOrFile("", caFile, "source.git.caFile")
	if pem == "" {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM([]byte(pem)) {
		return nil, errors.New("source.git.caFile holds no certificate; set it to a PEM file")
	}
	return roots, nil
}

// checkRedirect follows a repository that has moved within its server, and
// keeps the credentials from going anywhere else.
func checkRedirect(req *http.Request, via []*http.Request) error {
	from, to := via[0].URL, req.URL
	if len(via) > maxRedirects || to.Scheme != from.Scheme || !strings.EqualFold(to.Host, from.Host) || !strings.HasSuffix(to.Path, refsPath) {
		return errRedirected
	}
	return nil
}

func (s *httpSession) refs() (io.Reader, error) {
	req, err := http.NewRequestWithContext(s.ctx, http.MethodGet, s.base+refsPath+"?service=git-upload-pack", nil)
	if err != nil {
		return nil, err
	}
	return s.do(req, "application/x-git-upload-pack-advertisement")
}

func (s *httpSession) request(body []byte) (io.Reader, error) {
	req, err := http.NewRequestWithContext(s.ctx, http.MethodPost, s.base+"/git-upload-pack", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/x-git-upload-pack-request")
	req.Header.Set("Accept", "application/x-git-upload-pack-result")
	return s.do(req, "application/x-git-upload-pack-result")
}

func (s *httpSession) do(req *http.Request, wantType string) (io.Reader, error) {
	// Some hosts serve git only to agents named git/…
	req.Header.Set("User-Agent", "git/2 (ecsreconciler; "+capability.DefaultAgent()+")")
	if s.authorization != "" {
		req.Header.Set("Authorization", s.authorization)
	}
	_ = s.body.Close()
	resp, err := s.client.Do(req) //nolint:bodyclose // The session closes it.
	if err != nil {
		return nil, connectionError(err)
	}
	s.body = resp.Body
	if resp.StatusCode != http.StatusOK {
		return nil, s.statusError(resp.StatusCode)
	}
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), wantType) {
		return nil, errors.New("the answer is not git's smart HTTP protocol; set --git-url to the repository's clone URL, and check ECSRECONCILER_GIT_TOKEN")
	}
	// A redirect of the ref list says where the request goes, too.
	if final := resp.Request.URL; req.Method == http.MethodGet {
		s.base = final.Scheme + "://" + final.Host + strings.TrimSuffix(final.EscapedPath(), refsPath)
	}
	return resp.Body, nil
}

func connectionError(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	switch {
	case errors.Is(err, errRedirected):
		return err
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fmt.Errorf("%w; if the server uses a private CA, set source.git.caFile", err)
	default:
		return fmt.Errorf("%w; check --git-url, and that this network can reach the server", err)
	}
}

// statusError ignores the response's own words, which may echo the credentials.
func (s *httpSession) statusError(code int) error {
	denied := code == http.StatusUnauthorized || code == http.StatusForbidden
	remedy := "if this lasts, check the server"
	switch {
	case denied && s.authorization == "":
		remedy = "set ECSRECONCILER_GIT_TOKEN or source.git.tokenFile"
	case denied:
		remedy = "check that the token (ECSRECONCILER_GIT_TOKEN or source.git.tokenFile) is current and may read the repository, and whether it needs ECSRECONCILER_GIT_USERNAME"
	case code == http.StatusNotFound:
		remedy = "check --git-url, and for a private repository that ECSRECONCILER_GIT_TOKEN may read it"
	}
	return fmt.Errorf("the server answered %d %s; %s", code, http.StatusText(code), remedy)
}

func (*httpSession) explain(err error) error { return err }

func (s *httpSession) close() {
	_ = s.body.Close()
	s.client.CloseIdleConnections()
}
