package source

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gliderssh "github.com/gliderlabs/ssh"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/ecsreconciler/ecsreconciler/internal/testing/gittest"
)

func authorized(s ssh.Signer) string { return string(ssh.MarshalAuthorizedKey(s.PublicKey())) }

func TestSSHFailuresNameTheRemedy(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("SSH_AUTH_SOCK", "")
	repo, _ := oneFile(t)
	s := repo.ServeSSH()
	otherKey, other := gittest.NewKey(t)
	host := strings.Fields(s.KnownHosts)[0]
	for phrase, change := range map[string]func(*GitOptions){
		"no host key is known":              func(o *GitOptions) { o.KnownHosts = "" },
		"no host key is known for " + host:  func(o *GitOptions) { o.KnownHosts = "h.test " + authorized(other) },
		"host key not trusted":              func(o *GitOptions) { o.KnownHosts = host + " " + authorized(other) },
		"ECSRECONCILER_GIT_KNOWN_HOSTS":     func(o *GitOptions) { o.KnownHosts += "@revoked " + s.KnownHosts },
		"refused the SSH key":               func(o *GitOptions) { o.SSHKey = otherKey },
		"not a private key":                 func(o *GitOptions) { o.SSHKey = authorized(other) },
		"no SSH key and no agent":           func(o *GitOptions) { o.SSHKey = "" },
		"cannot read source.git.sshKeyFile": func(o *GitOptions) { o.SSHKey, o.SSHKeyFile = "", s.Key },
		"it's absent' does not appear":      func(o *GitOptions) { o.URL += "/it's%20absent" },
	} {
		opts := sshOptions(s)
		change(&opts)
		if text := wantFailure(t, newGit(t, opts), phrase); strings.Contains(text, "PRIVATE KEY") {
			t.Errorf("the key is in %q", text)
		}
	}
}

func TestSSHKeyFilesAndPassphrase(t *testing.T) {
	repo, want := oneFile(t)
	s, dir := repo.ServeSSH(), t.TempDir()
	otherKey, _ := gittest.NewKey(t)
	opts := GitOptions{URL: s.URL, SSHKeyFile: write(t, dir, "key", otherKey), KnownHostsFile: write(t, dir, "hosts", "# none yet")}
	g := newGit(t, opts)
	wantFailure(t, g, "no host key")
	write(t, dir, "hosts", s.KnownHosts)
	wantFailure(t, g, "refused")
	write(t, dir, "key", s.Key)
	wantFiles(t, g, want)

	raw, err := ssh.ParseRawPrivateKey([]byte(s.Key))
	must(t, err)
	block, err := ssh.MarshalPrivateKeyWithPassphrase(raw, "", []byte("right"))
	must(t, err)
	write(t, dir, "key", string(pem.EncodeToMemory(block)))
	wantFailure(t, g, "set ECSRECONCILER_GIT_SSH_KEY_PASSPHRASE")
	opts.SSHKeyPassphrase = "wrong"
	wantFailure(t, newGit(t, opts), "check ECSRECONCILER_GIT_SSH_KEY_PASSPHRASE")
	opts.SSHKeyPassphrase = "right"
	wantFiles(t, newGit(t, opts), want)
}

func TestSSHDefaultsToTheUsersAgentAndKnownHosts(t *testing.T) {
	repo, want := oneFile(t)
	s := repo.ServeSSH()
	home, err := os.MkdirTemp("", "home") // t.TempDir can be too long for a socket.
	must(t, err)
	defer os.RemoveAll(home)
	write(t, home, ".ssh/known_hosts", s.KnownHosts)
	raw, err := ssh.ParseRawPrivateKey([]byte(s.Key))
	must(t, err)
	keyring := agent.NewKeyring()
	must(t, keyring.Add(agent.AddedKey{PrivateKey: raw}))
	l, err := net.Listen("unix", filepath.Join(home, "agent"))
	must(t, err)
	defer l.Close()
	go func() {
		if conn, err := l.Accept(); err == nil {
			defer conn.Close()
			_ = agent.ServeAgent(keyring, conn)
		}
	}()
	t.Setenv("HOME", home)
	t.Setenv("SSH_AUTH_SOCK", l.Addr().String())
	wantFiles(t, newGit(t, GitOptions{URL: s.URL}), want)
}

// The image has no folder to write to.
func TestKnownHostsAsTextNeedNoTemporaryFile(t *testing.T) {
	repo, want := oneFile(t)
	s := repo.ServeSSH()
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	wantFiles(t, newGit(t, sshOptions(s)), want)
}

// serveSSH runs server on loopback, and returns options that lack only KnownHosts.
func serveSSH(t *testing.T, server *gliderssh.Server) GitOptions {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	go func() { _ = server.Serve(l) }()
	key, _ := gittest.NewKey(t)
	return GitOptions{URL: "ssh://" + l.Addr().String() + "/repo.git", SSHKey: key}
}

func TestEveryLineOfTheServersRefusalIsShown(t *testing.T) {
	_, host := gittest.NewKey(t)
	opts := serveSSH(t, &gliderssh.Server{
		HostSigners: []gliderssh.Signer{host},
		Handler: func(s gliderssh.Session) {
			fmt.Fprint(s.Stderr(), "Welcome\n\nThis deploy key has expired.\n")
		},
	})
	opts.KnownHosts = "* " + authorized(host)
	wantFailure(t, newGit(t, opts), "the server said: Welcome This deploy key has expired.")
}

func TestServerThatShowsOnlyACertificate(t *testing.T) {
	caKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	ca, err := ssh.NewSignerFromKey(caKey)
	must(t, err)
	_, host := gittest.NewKey(t)
	cert := &ssh.Certificate{Key: host.PublicKey(), CertType: ssh.HostCert, ValidPrincipals: []string{"127.0.0.1"}, ValidBefore: ssh.CertTimeInfinity}
	must(t, cert.SignCert(rand.Reader, ca))
	signer, err := ssh.NewCertSigner(cert, host)
	must(t, err)
	opts := serveSSH(t, &gliderssh.Server{
		HostSigners: []gliderssh.Signer{signer},
		Handler:     func(s gliderssh.Session) { fmt.Fprint(s.Stderr(), "connected") },
	})
	address := knownhosts.Normalize(strings.Split(opts.URL, "/")[2])
	for name, line := range map[string]string{
		"authority with another type of key": "@cert-authority " + address + " " + authorized(ca),
		"the certified key":                  address + " " + authorized(host),
	} {
		t.Run(name, func(t *testing.T) {
			opts.KnownHosts = line
			wantFailure(t, newGit(t, opts), "the server said: connected")
		})
	}
}

func TestKnownHostsPatterns(t *testing.T) {
	_, key := gittest.NewKey(t)
	for _, tt := range []struct {
		patterns, host string
		want           bool
	}{
		{"a.test,Git.Test", "git.test", true},
		{"git.test", "[git.test]:2222", false},
		{"[git.test]:2222", "[git.test]:2222", true},
		{"[git.test]:2222", "g:2222", false},
		{"[git.test]:*", "[git.test]:2222", true},
		{"*", "[git.test]:2222", true},
		{"*.test", "[git.test]:2222", false},
		{"*.te?t", "git.test", true},
		{"*.test,!git.test", "git.test", false},
		{"git.test", "git.test.other", false},
		{"# git.test", "git.test", false},
		{"@unknown git.test", "git.test", false},
		{"@cert-authority git.test", "git.test", false},
		{knownhosts.HashHostname("git.test"), "git.test", true},
		{knownhosts.HashHostname("a.test"), "git.test", false},
	} {
		text := "not a line\r\n\r\n" + tt.patterns + " " + strings.TrimSpace(authorized(key)) + " added by the platform team\r\n"
		if got := parseHostKeys(text, tt.host).verify(tt.host, nil, key.PublicKey()) == nil; got != tt.want {
			t.Errorf("%q trusts %q: %t", tt.patterns, tt.host, got)
		}
	}
}

func TestHostCertificates(t *testing.T) {
	_, ca := gittest.NewKey(t)
	_, host := gittest.NewKey(t)
	cert := &ssh.Certificate{Key: host.PublicKey(), CertType: ssh.HostCert, ValidPrincipals: []string{"git.test"}, ValidBefore: ssh.CertTimeInfinity}
	must(t, cert.SignCert(rand.Reader, ca))
	trustCA := "@cert-authority *.test " + authorized(ca)
	for _, tt := range []struct {
		text, host string
		want       bool
	}{
		{trustCA, "git.test", true},
		{trustCA, "other.test", false},
		{trustCA + "@revoked * " + authorized(ca), "git.test", false},
		{trustCA + "@revoked * " + authorized(host), "git.test", false},
		{"git.test " + authorized(ca), "git.test", false},
		{"git.test " + authorized(host), "git.test", true},
	} {
		if got := parseHostKeys(tt.text, tt.host).verify(tt.host+":22", nil, cert) == nil; got != tt.want {
			t.Errorf("%q trusts %q: %t", tt.text, tt.host, got)
		}
	}
}
