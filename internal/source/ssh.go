package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// sshSession is git-upload-pack running on the server. go-git's SSH transport
// is not used because it cannot interrupt a handshake, reports only the first
// line of the server's error, and reads ~/.ssh/config unless a global is changed.
type sshSession struct {
	client         *ssh.Client
	stdin          io.Writer
	stdout, stderr io.Reader
	requested      bool
}

func sshConnector(addr address, opts GitOptions) (connector, error) {
	hostPort := net.JoinHostPort(addr.host, cmp.Or(addr.port, "22"))
	keys, err := loadHostKeys(opts, hostPort)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (session, error) {
		auth, err := sshAuth(ctx, opts)
		if err != nil {
			return nil, err
		}
		client, err := sshDial(ctx, hostPort, &ssh.ClientConfig{
			User:              cmp.Or(addr.user, opts.Username, "git"),
			Auth:              []ssh.AuthMethod{auth},
			HostKeyCallback:   keys.verify,
			HostKeyAlgorithms: keys.algorithms(),
		})
		if err != nil {
			return nil, err
		}
		s := &sshSession{client: client}
		if err := s.start(addr.path); err != nil {
			return nil, fmt.Errorf("cannot start git-upload-pack: %w; check that --git-url names a git server", err)
		}
		return s, nil
	}, nil
}

func sshAuth(ctx context.Context, opts GitOptions) (ssh.AuthMethod, error) {
	key, err := textOrFile(opts.SSHKey, opts.SSHKeyFile, "source.git.sshKeyFile")
	if err != nil {
		return nil, err
	}
	if key != "" {
		signer, err := parseKey([]byte(key), opts.SSHKeyPassphrase)
		return ssh.PublicKeys(signer), err
	}
	const remedy = "set ECSRECONCILER_GIT_SSH_KEY or source.git.sshKeyFile"
	socket := os.Getenv("SSH_AUTH_SOCK")
	if socket == "" {
		return nil, errors.New("there is no SSH key and no agent; " + remedy)
	}
	conn, err := dial(ctx, "unix", socket)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the SSH agent: %w; start it, or %s", err, remedy)
	}
	return ssh.PublicKeysCallback(agent.NewClient(conn).Signers), nil
}

func parseKey(key []byte, passphrase string) (ssh.Signer, error) {
	signer, err := ssh.ParsePrivateKey(key)
	switch {
	case err == nil:
		return signer, nil
	case !errors.As(err, new(*ssh.PassphraseMissingError)):
		return nil, errors.New("the SSH key is not a private key; give the whole key file, line breaks included, in ECSRECONCILER_GIT_SSH_KEY or source.git.sshKeyFile")
	case passphrase == "":
		return nil, errors.New("the SSH key is encrypted; set ECSRECONCILER_GIT_SSH_KEY_PASSPHRASE")
	}
	signer, err = ssh.ParsePrivateKeyWithPassphrase(key, []byte(passphrase))
	if err != nil {
		return nil, fmt.Errorf("cannot decrypt the SSH key: %w; check ECSRECONCILER_GIT_SSH_KEY_PASSPHRASE", err)
	}
	return signer, nil
}

func sshDial(ctx context.Context, hostPort string, config *ssh.ClientConfig) (*ssh.Client, error) {
	conn, err := dial(ctx, "tcp", hostPort)
	if err != nil {
		return nil, connectionError(err)
	}
	sshConn, channels, requests, err := ssh.NewClientConn(conn, hostPort, config)
	switch {
	case err == nil:
		return ssh.NewClient(sshConn, channels, requests), nil
	case errors.Is(err, errHostKey):
		return nil, err
	case strings.Contains(err.Error(), "unable to authenticate"): // It has no type.
		return nil, errors.New("the server refused the SSH key; add its public half as a deploy key, or change ECSRECONCILER_GIT_SSH_KEY or source.git.sshKeyFile")
	default:
		return nil, connectionError(err)
	}
}

func (s *sshSession) start(repoPath string) error {
	cmd, err := s.client.NewSession()
	if err != nil {
		return err
	}
	if s.stdin, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if s.stdout, err = cmd.StdoutPipe(); err != nil {
		return err
	}
	if s.stderr, err = cmd.StderrPipe(); err != nil {
		return err
	}
	// The server gives the command to a shell.
	return cmd.Start("git-upload-pack '" + strings.ReplaceAll(repoPath, "'", `'\''`) + "'")
}

func (s *sshSession) refs() (io.Reader, error) { return s.stdout, nil }

func (s *sshSession) request(body []byte) (io.Reader, error) {
	s.requested = true
	if _, err := s.stdin.Write(body); err != nil {
		return nil, connectionError(s.explain(err))
	}
	return s.stdout, nil
}

func (s *sshSession) explain(err error) error {
	// Closing first makes the read return what has arrived, without waiting.
	_ = s.client.Close()
	said, _ := io.ReadAll(io.LimitReader(s.stderr, 4<<10))
	if said = bytes.TrimSpace(said); len(said) > 0 && !refused(err) {
		return fmt.Errorf("the server said: %s", said)
	}
	return err
}

func (s *sshSession) close() {
	if !s.requested {
		// Say that nothing is wanted, or the server logs a broken connection.
		_, _ = s.stdin.Write(pktline.FlushPkt)
	}
	_ = s.client.Close()
}
