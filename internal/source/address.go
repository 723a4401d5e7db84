package source

import (
	"errors"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

// scpLike matches [user@]host:path.
var scpLike = regexp.MustCompile(`^(?:([^@:/\s]+)@)?(\[[0-9a-fA-F:.]+\]|[\w.-]+):([^@?]+)$`)

// An address is a parsed git URL.
type address struct {
	scheme         string // file, http, https or ssh
	user, password string
	host, port     string
	path           string
	public         string // the URL without credentials
}

func (a address) String() string { return a.public }

// cleartext reports whether others on the network could read a request.
func (a address) cleartext() bool {
	ip, _ := netip.ParseAddr(a.host)
	return a.scheme == "http" && !ip.IsLoopback() && !strings.EqualFold(a.host, "localhost")
}

// parseAddress refuses any URL in which it cannot tell credentials from the
// rest, and its errors quote no part of the URL.
func parseAddress(raw string) (address, error) {
	raw = strings.TrimSpace(raw)
	switch {
	case raw == "":
		return address{}, errors.New("is empty; give the repository's clone URL")
	case strings.Contains(raw, "://"):
		return parseURL(raw)
	case raw[0] == '/' || raw[0] == '.' || !strings.ContainsAny(raw, "@:?"):
		return address{scheme: "file", path: raw, public: raw}, nil
	}
	m := scpLike.FindStringSubmatch(raw)
	if m == nil {
		return address{}, malformedURL()
	}
	return address{scheme: "ssh", user: m[1], host: strings.Trim(m[2], "[]"), path: m[3], public: m[2] + ":" + m[3]}, nil
}

func parseURL(raw string) (address, error) {
	u, err := url.Parse(raw)
	if err != nil {
		return address{}, malformedURL()
	}
	if strings.ContainsAny(raw, "?#") {
		return address{}, errors.New("has a query or fragment; remove it, and use --git-ref for a ref or ECSRECONCILER_GIT_TOKEN for a token")
	}
	a := address{scheme: u.Scheme, user: u.User.Username(), host: u.Hostname(), port: u.Port(), path: u.Path}
	a.password, _ = u.User.Password()
	u.User = nil
	a.public = u.String()

	switch a.scheme {
	case "file":
		if a.path == "" || u.Host != "" && u.Host != "localhost" {
			return address{}, errors.New("is not an absolute file URL; write file:///path/to/repo, or a plain path")
		}
		return a, nil
	case "ssh":
		if a.password != "" {
			return address{}, errors.New("has an SSH password; remove it and set ECSRECONCILER_GIT_SSH_KEY")
		}
		if strings.HasPrefix(a.path, "/~") {
			a.path = a.path[1:]
		}
	case "http", "https":
	default:
		return address{}, errors.New("has an unsupported scheme; use https://, ssh:// or file://")
	}
	// An @ in the path is the end of a credential that has a slash in it.
	if a.host == "" || strings.Contains(u.EscapedPath(), "@") {
		return address{}, malformedURL()
	}
	return a, nil
}

func malformedURL() error {
	return errors.New("is not a valid git URL; write https://host/org/repo.git or git@host:org/repo.git, and put any token in ECSRECONCILER_GIT_TOKEN")
}
