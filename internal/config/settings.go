package config

import (
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"strings"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

const envPrefix = "ECSRECONCILER_"

// A setting is one value, with its name in each place where it can be given.
type setting struct {
	env  string // after envPrefix
	flag string
	key  string // in the file
	// secret says that the file refuses the key, since files get committed.
	secret bool
	// usage is the flag's help. Its word in backquotes stands for the value.
	usage string
	field
}

// A field reads and writes one part of a Config as text.
type field struct {
	get func() string
	set func(text string) error
	// isPath says that a relative value in the file starts at the file's folder.
	isPath bool
}

// configFile is the setting that names the file, and so is read before it.
func configFile(name *string) setting {
	return setting{env: "CONFIG", flag: "config", field: path(name), usage: "read settings from this YAML `file`"}
}

// settings returns the table of settings, bound to the fields of c.
func (c *Config) settings() []setting {
	return []setting{
		{env: "SPECS", flag: "specs", key: "source.path", field: path(&c.Specs),
			usage: "`path` of a folder or file of specs; with --git-url, in the repository, whose root is then the default"},
		{env: "GIT_URL", flag: "git-url", key: "source.git.url", field: text(&c.Git.URL),
			usage: "read the specs from the git repository at this `URL`"},
		{env: "GIT_REF", flag: "git-ref", key: "source.git.ref", field: text(&c.Git.Ref),
			usage: "the `ref` to read: a branch, tag or full commit id (default the remote's HEAD)"},
		{env: "GIT_USERNAME", key: "source.git.username", field: text(&c.Git.Username)},
		{env: "GIT_TOKEN", key: "source.git.token", secret: true, field: text(&c.Git.Token)},
		{env: "GIT_TOKEN_FILE", key: "source.git.tokenFile", field: path(&c.Git.TokenFile)},
		{env: "GIT_SSH_KEY", key: "source.git.sshKey", secret: true, field: text(&c.Git.SSHKey)},
		{env: "GIT_SSH_KEY_FILE", key: "source.git.sshKeyFile", field: path(&c.Git.SSHKeyFile)},
		{env: "GIT_SSH_KEY_PASSPHRASE", key: "source.git.sshKeyPassphrase", secret: true, field: text(&c.Git.SSHKeyPassphrase)},
		{env: "GIT_KNOWN_HOSTS", field: text(&c.Git.KnownHosts)},
		{env: "GIT_KNOWN_HOSTS_FILE", key: "source.git.knownHostsFile", field: path(&c.Git.KnownHostsFile)},
		{env: "GIT_CA_FILE", key: "source.git.caFile", field: path(&c.Git.CAFile)},
		{env: "SOURCE_INTERVAL", flag: "source-interval", key: "source.interval", field: duration(&c.SourceInterval),
			usage: "`duration` between checks of the source (default the interval)"},

		{env: "INTERVAL", flag: "interval", key: "interval", field: duration(&c.Interval),
			usage: "`duration` between checks of ECS"},
		{env: "MODE", flag: "mode", key: "mode", field: bind(&c.Mode, parseMode),
			usage: "`mode`: enforce, or observe to write nothing whatever the specs say"},
		{env: "LISTEN", flag: "listen", key: "listen", field: bind(&c.Listen, parseAddress),
			usage: "`host:port` of the metrics, health checks and status page"},
		{env: "SELECTOR", flag: "selector", key: "selector", field: bind(&c.Selector, ParseSelector),
			usage: "manage only the specs with these `labels`, such as team=platform"},
		{env: "API_SHARE", flag: "api-share", key: "apiShare", field: bind(&c.APIShare, parseShare),
			usage: "`fraction` of ECS's default API quotas to use"},
		{env: "VERIFY_REFERENCES", key: "verifyReferences", field: bind(&c.VerifyReferences, parseSwitch)},
		{env: "LOG_LEVEL", flag: "log-level", key: "logLevel", field: bind(&c.LogLevel, parseLevel),
			usage: "`level` of the logs: debug, info, warn or error"},

		{env: "ROLLOUTS_MAX_CONCURRENT", flag: "rollouts-max-concurrent", key: "rollouts.maxConcurrent",
			field: bind(&c.Rollouts.MaxConcurrent, parseCount), usage: "run at most `N` rollouts at once"},
		{env: "ROLLOUTS_HALT_AFTER_FAILURES", flag: "rollouts-halt-after-failures", key: "rollouts.haltAfterFailures",
			field: bind(&c.Rollouts.HaltAfterFailures, parseCount), usage: "start no rollout while those of `N` services have failed"},
		{env: "ROLLOUTS_HALT_SCOPE", flag: "rollouts-halt-scope", key: "rollouts.haltScope", field: bind(&c.HaltScope, parseHaltScope),
			usage: "`scope` of a halt: all, or change to hold only what is like the changes that failed"},
		{env: "ROLLOUTS_TIMEOUT", flag: "rollouts-timeout", key: "rollouts.timeout",
			field: duration(&c.Rollouts.Timeout), usage: "`duration` after which a rollout counts as stalled"},
	}
}

// bind makes a field of *p. Space around a value is no part of it.
func bind[T any](p *T, parse func(string) (T, error)) field {
	return field{
		get: func() string { return fmt.Sprint(*p) },
		set: func(text string) error {
			value, err := parse(strings.TrimSpace(text))
			if err == nil {
				*p = value
			}
			return err
		},
	}
}

// text takes a value exactly as it is given, as a passphrase needs.
func text(p *string) field {
	return field{get: func() string { return *p }, set: func(text string) error { *p = text; return nil }}
}

func path(p *string) field {
	f := bind(p, parsePath)
	f.isPath = true
	return f
}

func duration(p *time.Duration) field {
	f := bind(p, parseDuration)
	f.get = func() string {
		if *p == 0 { // it is not set
			return ""
		}
		return strings.Replace(p.String(), "m0s", "m", 1)
	}
	return f
}

// parsePath keeps a URL or a key out of the "no such file" that would follow.
func parsePath(text string) (string, error) {
	switch {
	case strings.Contains(text, "://"):
		return "", errors.New("is a URL; give a path here, and a repository in --git-url (source.git.url)")
	case strings.Contains(text, "\n"):
		return "", errors.New("has several lines; give the path of a file, not its content")
	}
	return text, nil
}

func parseDuration(text string) (time.Duration, error) {
	if n, err := strconv.ParseUint(text, 10, 16); err == nil && n > 0 {
		return 0, fmt.Errorf("has no unit; write %ds for seconds or %[1]dm for minutes", n)
	}
	d, err := time.ParseDuration(text)
	switch {
	case err != nil:
		return 0, errors.New("is not a duration; write it like 30s, 15m or 1h30m")
	case d < time.Second:
		return 0, errors.New("is too short; use 1s or more")
	}
	return d, nil
}

func parseMode(text string) (spec.Mode, error) {
	mode := spec.Mode(strings.ToLower(text))
	if mode != spec.Enforce && mode != spec.Observe {
		return "", errors.New("is not a mode; use enforce or observe")
	}
	return mode, nil
}

func parseAddress(text string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || strings.ContainsAny(host, "/@ ") {
		return "", errors.New("is not a host and port; write it like 127.0.0.1:8080, or :8080 for all addresses")
	}
	return text, nil
}

func parseShare(text string) (float64, error) {
	share, err := strconv.ParseFloat(text, 64)
	if err != nil || share <= 0 || math.IsNaN(share) || math.IsInf(share, 0) {
		return 0, errors.New("is not a number above 0; write 0.5 for half of ECS's default quotas")
	}
	return share, nil
}

func parseLevel(text string) (zapcore.Level, error) {
	level, err := zapcore.ParseLevel(strings.ToLower(text))
	if err != nil || level > zapcore.ErrorLevel {
		return 0, errors.New("is not a log level; use debug, info, warn or error")
	}
	return level, nil
}

func parseSwitch(text string) (bool, error) {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, errors.New("is neither true nor false")
	}
	return on, nil
}

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, errors.New("is not a count; write a whole number, 1 or more")
	}
	return n, nil
}
