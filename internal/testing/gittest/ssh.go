package gittest

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gliderlabs/ssh"
	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// An SSHServer runs git-upload-pack for the holder of one key.
type SSHServer struct {
	// URL is the clone URL.
	URL string
	// Key is the private key that the server accepts, in OpenSSH format.
	Key string
	// KnownHosts is a known_hosts line with the server's Ed25519 key. Like a
	// real server it has another, of a kind that clients may prefer.
	KnownHosts string
}

// ServeSSH serves the repository over SSH.
func (r *Repo) ServeSSH() *SSHServer {
	r.t.Helper()
	key, client := NewKey(r.t)
	_, host := NewKey(r.t)
	ecdsaKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(r.t, err)
	otherHost, err := gossh.NewSignerFromKey(ecdsaKey)
	check(r.t, err)

	server := &ssh.Server{
		Handler:          r.uploadPack,
		HostSigners:      []ssh.Signer{otherHost, host},
		PublicKeyHandler: func(_ ssh.Context, k ssh.PublicKey) bool { return ssh.KeysEqual(k, client.PublicKey()) },
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(r.t, err)
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = server.Serve(listener)
	}()
	r.t.Cleanup(func() {
		_ = listener.Close()
		<-done
		_ = server.Close()
	})
	addr := listener.Addr().String()
	return &SSHServer{
		URL:        "ssh://git@" + addr + "/" + filepath.Base(r.Bare),
		Key:        key,
		KnownHosts: knownhosts.Line([]string{addr}, host.PublicKey()) + "\n",
	}
}

func (r *Repo) uploadPack(s ssh.Session) {
	args := s.Command()
	if len(args) != 2 || args[0] != "git-upload-pack" {
		_ = s.Exit(1)
		return
	}
	cmd := exec.CommandContext(s.Context(), r.git, "upload-pack", filepath.Join(filepath.Dir(r.Bare), filepath.Base(args[1])))
	cmd.Env, cmd.Stdout, cmd.Stderr = r.env, s, s.Stderr()
	// With cmd.Stdin, Run would wait for the client even after git has ended.
	stdin, err := cmd.StdinPipe()
	if err == nil {
		go func() {
			_, _ = io.Copy(stdin, s)
			_ = stdin.Close()
		}()
		err = cmd.Run()
	}
	if err != nil {
		_ = s.Exit(1)
	}
}

// NewKey returns a new Ed25519 private key, in OpenSSH format and as a signer.
func NewKey(t testing.TB) (string, gossh.Signer) {
	t.Helper()
	_, key, err := ed25519.GenerateKey(rand.Reader)
	check(t, err)
	block, err := gossh.MarshalPrivateKey(key, "")
	check(t, err)
	signer, err := gossh.NewSignerFromKey(key)
	check(t, err)
	return string(pem.EncodeToMemory(block)), signer
}
