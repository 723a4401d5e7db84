package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"go.uber.org/zap/zapcore"

	"github.com/ecsreconciler/ecsreconciler/internal/source"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// env has variables by their names after the prefix.
type env map[string]string

func load(t testing.TB, variables env, args ...string) (Config, error) {
	t.Helper()
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	AddFlags(flags)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	return Load(flags, func(name string) string {
		if short, ok := strings.CutPrefix(name, "ECSRECONCILER_"); ok {
			return variables[short]
		}
		return ""
	})
}

// write puts a file in a new working directory, and returns the flag that names it.
func write(t *testing.T, name, text string) string {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return "--config=" + name
}

func wantConfig(t *testing.T, want Config) func(Config, error) {
	return func(got Config, err error) {
		t.Helper()
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("error: %v\n got %+v\nwant %+v", err, got, want)
		}
	}
}

func TestNothingGivenIsTheDefault(t *testing.T) {
	wantConfig(t, Default())(load(t, nil))
	wantConfig(t, Default())(Load(pflag.NewFlagSet("none", pflag.ContinueOnError), func(string) string { return "" }))
}

// Users have these keys, variables and flags in their files and scripts. Add to
// them, and never change one.
func TestEverySettingInEveryPlace(t *testing.T) {
	want := Config{
		Specs: "envs/prod",
		Git: source.GitOptions{URL: "https://git.example/r", Ref: "1.10", Path: "envs/prod", Username: "u",
			TokenFile: "/t", SSHKeyFile: "/k", KnownHostsFile: "/h", CAFile: "/c"},
		Interval: time.Minute, Mode: spec.Observe, Listen: ":9", APIShare: 1.5, VerifyReferences: true, LogLevel: zapcore.DebugLevel,
		Selector: Selector{[]term{{label: "a", values: []string{"b"}}}},
		Rollouts: Rollouts{MaxConcurrent: 5, HaltAfterFailures: 7, Timeout: time.Hour}, HaltScope: "change",
		Targets: map[string]Target{"default": {},
			"prod": {Region: "eu-west-1", RoleARN: "arn:aws:iam::012345678901:role/r", ExternalID: "id", AccountID: "012345678901"}},
	}
	const targets = `{"prod": {"region": "eu-west-1", "roleArn": "arn:aws:iam::012345678901:role/r", "externalId": "id", "accountId": 012345678901}}`
	wantConfig(t, want)(load(t, nil, write(t, "etc/c.yaml", `
source:
  path: envs/prod
  git: {url: "https://git.example/r", ref: 1.10, username: u, tokenFile: /t, sshKeyFile: /k, knownHostsFile: /h, caFile: /c}
interval: 1m
mode: observe
listen: :9
selector: a=b
apiShare: 1.5
logLevel: debug
rollouts: {maxConcurrent: 5, haltAfterFailures: 7, haltScope: change, timeout: 1h}
targets: `+targets)))

	want.Git.Token, want.Git.SSHKey, want.Git.SSHKeyPassphrase, want.Git.KnownHosts = "token", "key\n", " pass ", "hosts"
	variables := env{"GIT_USERNAME": "u", "GIT_TOKEN": "token", "GIT_TOKEN_FILE": "/t", "GIT_SSH_KEY": "key\n", "GIT_SSH_KEY_FILE": "/k",
		"GIT_SSH_KEY_PASSPHRASE": " pass ", "GIT_KNOWN_HOSTS": "hosts", "GIT_KNOWN_HOSTS_FILE": "/h", "GIT_CA_FILE": "/c", "TARGETS": targets}
	flags := strings.Fields(`--specs=envs/prod --git-url=https://git.example/r --git-ref=1.10 --interval=1m --mode=observe --listen=:9 --selector=a=b
		--api-share=1.5 --log-level=debug --rollouts-max-concurrent=5 --rollouts-halt-after-failures=7 --rollouts-halt-scope=change --rollouts-timeout=1h`)
	wantConfig(t, want)(load(t, variables, flags...))

	for _, flag := range flags {
		name, value, _ := strings.Cut(flag[2:], "=")
		variables[strings.ToUpper(strings.ReplaceAll(name, "-", "_"))] = value
	}
	wantConfig(t, want)(load(t, variables))
}

func TestPrecedence(t *testing.T) {
	write(t, "c.yaml", "{interval: 1s, mode: observe, listen: ':1', selector: a, apiShare: 1, targets: {old: {}}}")
	want := Default()
	want.Interval, want.Listen, want.APIShare, want.Targets["new"] = 3*time.Second, ":2", 1, Target{}
	variables := env{"CONFIG": "c.yaml", "INTERVAL": "2s", "LISTEN": ":2", "API_SHARE": "", "TARGETS": "new: {}"}
	// A flag wins even when it restates the default.
	wantConfig(t, want)(load(t, variables, "--interval=3s", "--mode=enforce", "--selector="))
}

func TestWhereTheSpecsAre(t *testing.T) {
	const url = "git@git.example:r"
	for _, c := range []struct{ file, flag, want string }{ // want is Specs, URL, Git.Path and TokenFile
		{"", "--mode=enforce", "specs|||"},
		{"path: ../s", "--mode=enforce", "s|||"},
		{"path: /s", "--mode=enforce", "/s|||"},
		{"path: s", "--specs=mine", "mine|||"},
		{"path: s", "--git-url=" + url, "s|" + url + "|s|"},
		{"git: {url: '" + url + "', tokenFile: t}", "--mode=enforce", ".|" + url + "|.|etc/t"},
		{"git: {url: repo}", "--specs=s", "s|etc/repo|s|"},
		{"path: s, git: {url: repo, ref: main}", "--git-url=", "etc/s|||"},
	} {
		got, err := load(t, nil, write(t, "etc/c.yaml", "source: {"+c.file+"}"), c.flag)
		if places := strings.Join([]string{got.Specs, got.Git.URL, got.Git.Path, got.Git.TokenFile}, "|"); err != nil || places != c.want {
			t.Errorf("{%s} %s: got %s, %v; want %s", c.file, c.flag, places, err, c.want)
		}
	}
}

func TestPathsFromAPipeStartAtTheWorkingDirectory(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	fmt.Fprint(w, "source: {path: s}")
	w.Close()
	if got, err := load(t, nil, fmt.Sprint("--config=/dev/fd/", r.Fd())); err != nil || got.Specs != "s" {
		t.Errorf("got %q, %v", got.Specs, err)
	}
}

func TestBadFlagsAndVariablesAreNamed(t *testing.T) {
	for arg, want := range map[string]string{
		"--interval=30":                    "has no unit; write 30s for seconds or 30m for minutes",
		"--interval=999ms":                 "use 1s or more",
		"--interval=0":                     "use 1s or more",
		"--rollouts-timeout=1d":            "is not a duration",
		"--mode=dry-run":                   "use enforce or observe",
		"--listen=8080":                    ":8080 for all addresses",
		"--listen=:65536":                  "is not a host and port",
		"--api-share=0":                    "above 0",
		"--api-share=NaN":                  "above 0",
		"--api-share=Inf":                  "above 0",
		"--api-share=50%":                  "write 0.5 for half",
		"--log-level=fatal":                "use debug, info, warn or error",
		"--rollouts-max-concurrent=0":      "1 or more",
		"--rollouts-halt-after-failures=x": "1 or more",
		"--selector=a=b,":                  "term 2",
		"--git-ref=main":                   "set --git-url",
		"--specs=https://git.example/r":    "is a URL",
		"--config=none.yaml":               `cannot read "none.yaml": no such file or directory`,
		"--config=.":                       "is a directory; give the path of a YAML file",
	} {
		flag, value, _ := strings.Cut(arg, "=")
		variable := strings.ToUpper(strings.ReplaceAll(flag[2:], "-", "_"))
		_, fromFlag := load(t, nil, arg)
		_, fromVariable := load(t, env{variable: value})
		for name, err := range map[string]error{flag: fromFlag, "ECSRECONCILER_" + variable: fromVariable} {
			if got := fmt.Sprint(err); !strings.HasPrefix(got, name+": ") || !strings.Contains(got, want) || strings.Contains(got, "\n") {
				t.Errorf("%s=%s: got %q, want %q", name, value, got, want)
			}
		}
	}
}

func TestErrorsHoldNoCredential(t *testing.T) {
	const url = "https://user:hunter2@git.example/r"
	failures := 0
	check := func(_ Config, err error) {
		t.Helper()
		if err == nil {
			return
		}
		if failures++; strings.Contains(err.Error(), "hunter2") {
			t.Error(err)
		}
	}
	for _, s := range append(new(Config).settings(), configFile(new(string)), setting{env: "TARGETS"}) {
		check(load(t, env{s.env: url}))
	}
	for _, file := range []string{
		"%s", "source: %s", "source: {git: %s}", "source: {git: {url:%s}}", "source: {git: {url:%s, url:%[1]s}}",
		"source: {git: {url: [%s]}}", "source: {git: {url: '%s}}", "source: {git: {token: '%s'}}", "source: {git: {hunter2, x: '%s'}}",
		"targets: {'%s': {}}", "targets: {a: {roleArn: '%s'}}", "source: {git: {url: '%s'}}\ninterval: *hunter2",
	} {
		before := failures
		if check(load(t, nil, write(t, "c.yaml", fmt.Sprintf(file, url)))); failures == before {
			t.Errorf("%s was accepted", file)
		}
	}
}
