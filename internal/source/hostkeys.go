package source

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

const hostKeyRemedy = "put the server's published host keys in ECSRECONCILER_GIT_KNOWN_HOSTS or source.git.knownHostsFile"

var errHostKey = errors.New("host key not trusted")

// hostKeys is what a known_hosts file says about one server. The knownhosts
// packages of x/crypto and skeema read only from files, and there may be
// nowhere to write one. They also match host names by case, and refuse a
// certificate whose key is listed but whose authority is not.
type hostKeys struct {
	trusted, authorities, revoked []ssh.PublicKey
}

func loadHostKeys(opts GitOptions, hostPort string) (hostKeys, error) {
	text, err := textOrFile(opts.KnownHosts, opts.KnownHostsFile, "source.git.knownHostsFile")
	if err != nil {
		return hostKeys{}, err
	}
	if home, err := os.UserHomeDir(); err == nil && text == "" {
		// Without this file no host is known, which is reported below.
		data, _ := os.ReadFile(filepath.Join(home, ".ssh", "known_hosts"))
		text = string(data)
	}
	host := strings.ToLower(knownhosts.Normalize(hostPort))
	keys := parseHostKeys(text, host)
	if len(keys.trusted)+len(keys.authorities) == 0 {
		return hostKeys{}, fmt.Errorf("no host key is known for %s; %s", host, hostKeyRemedy)
	}
	return keys, nil
}

// parseHostKeys skips lines that it cannot read, as OpenSSH does.
func parseHostKeys(text, host string) hostKeys {
	var keys hostKeys
	for line := range strings.Lines(text) {
		// The parser refuses a comment of several words.
		fields := strings.Fields(line)
		width := 3
		if len(fields) > 0 && fields[0][0] == '@' {
			width++
		}
		marker, patterns, key, _, _, err := ssh.ParseKnownHosts([]byte(strings.Join(fields[:min(width, len(fields))], " ")))
		switch {
		case err != nil:
		case marker == "revoked":
			keys.revoked = append(keys.revoked, key)
		case !matchHost(patterns, host):
		case marker == "cert-authority":
			keys.authorities = append(keys.authorities, key)
		case marker == "":
			keys.trusted = append(keys.trusted, key)
		}
	}
	return keys
}

func matchHost(patterns []string, host string) bool {
	matched := false
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if matchPattern(pattern, host) {
			if negated {
				return false
			}
			matched = true
		}
	}
	return matched
}

func matchPattern(pattern, host string) bool {
	if hashed, ok := strings.CutPrefix(pattern, "|1|"); ok {
		encodedSalt, sum, _ := strings.Cut(hashed, "|")
		salt, err := base64.StdEncoding.DecodeString(encodedSalt)
		mac := hmac.New(sha1.New, salt)
		mac.Write([]byte(host))
		return err == nil && sum == base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	// Only * and ? are wildcards: brackets belong to [host]:port.
	ok, _ := path.Match(strings.NewReplacer("[", `\[`, "]", `\]`).Replace(strings.ToLower(pattern)), host)
	return ok
}

// algorithms puts the kinds of key that can be verified first, since a server
// has several and shows the one that the client prefers.
func (k hostKeys) algorithms() []string {
	var known, others []string
	for _, algorithm := range ssh.SupportedAlgorithms().HostKeys {
		isKind := func(key ssh.PublicKey) bool {
			return key.Type() == algorithm ||
				key.Type() == ssh.KeyAlgoRSA && (algorithm == ssh.KeyAlgoRSASHA256 || algorithm == ssh.KeyAlgoRSASHA512)
		}
		if slices.ContainsFunc(k.trusted, isKind) || len(k.authorities) > 0 && strings.Contains(algorithm, "-cert-") {
			known = append(known, algorithm)
		} else {
			others = append(others, algorithm)
		}
	}
	return append(known, others...)
}

func (k hostKeys) verify(hostPort string, remote net.Addr, key ssh.PublicKey) error {
	if cert, ok := key.(*ssh.Certificate); ok {
		checker := ssh.CertChecker{
			IsHostAuthority: func(ca ssh.PublicKey, _ string) bool { return hasKey(k.authorities, ca) },
			IsRevoked:       func(c *ssh.Certificate) bool { return hasKey(k.revoked, c.Key) || hasKey(k.revoked, c.SignatureKey) },
		}
		if checker.CheckHostKey(hostPort, remote, cert) == nil {
			return nil
		}
		key = cert.Key
	}
	if hasKey(k.trusted, key) && !hasKey(k.revoked, key) {
		return nil
	}
	return fmt.Errorf("%w: the server showed %s %s; if it really changed its key, %s", errHostKey, key.Type(), ssh.FingerprintSHA256(key), hostKeyRemedy)
}

func hasKey(keys []ssh.PublicKey, key ssh.PublicKey) bool {
	return slices.ContainsFunc(keys, func(k ssh.PublicKey) bool { return bytes.Equal(k.Marshal(), key.Marshal()) })
}
