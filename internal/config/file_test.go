package config

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
)

const ordinary = `interval: 1m
rollouts:
  maxConcurrent: 10
targets:
  a: {region: eu-west-1, accountId: 001234567012}
  b: {region: eu-west-1}
`

func inUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

// spellings all say what ordinary says.
var spellings = map[string]string{
	"ordinary":        ordinary,
	"BOM":             "\uFEFF" + ordinary,
	"CRLF":            strings.ReplaceAll(ordinary, "\n", "\r\n"),
	"UTF-16LE":        inUTF16(binary.LittleEndian, ordinary),
	"UTF-16BE":        inUTF16(binary.BigEndian, ordinary),
	"empty documents": "---\n# none\n---\n" + ordinary + "---\n...\n",
	"nulls":           ordinary + "  c:\nmode:\nlisten: ~\nsource: {git: null, path: null}\n",
	"letter case":     strings.NewReplacer("interval", "Interval", "accountId", "accountID").Replace(ordinary) + "mode: Enforce\nlogLevel: INFO",
	"quoted numbers":  strings.NewReplacer("10", `"10"`, "001234567012", "'001234567012'").Replace(ordinary) + `apiShare: "0.5"`,
	"a leading zero":  strings.Replace(ordinary, "10", "010", 1),
	"a block scalar":  strings.Replace(ordinary, "1m", "|\n  1m", 1),
	"anchors":         "interval: 1m\nrollouts: {maxConcurrent: 10}\ntargets:\n  b: &b {region: eu-west-1}\n  a: {<<: *b, accountId: 001234567012}",
	"JSON": "{\n\t\"interval\": \"60s\", \"rollouts\": {\"maxConcurrent\": 10},\n" +
		`"targets": {"a": {"region": "eu-west-1", "accountId": "001234567012", "roleArn": null}, "b": {"region": "eu-west-1", "externalId": ""}}}`,
}

func TestSpellings(t *testing.T) {
	want := Default()
	want.Interval, want.Rollouts.MaxConcurrent = time.Minute, 10
	want.Targets["a"], want.Targets["b"] = Target{Region: "eu-west-1", AccountID: "001234567012"}, Target{Region: "eu-west-1"}
	for name, text := range spellings {
		t.Run(name, func(t *testing.T) { wantConfig(t, want)(load(t, nil, write(t, "c.yml", text))) })
	}
	wantConfig(t, Default())(load(t, nil, write(t, "c.yml", "# nothing yet\n")))
}

func TestALinkedFileIsRead(t *testing.T) {
	write(t, "data/c.yaml", "source: {path: s}")
	if err := os.Symlink("data/c.yaml", "c.yaml"); err != nil {
		t.Fatal(err)
	}
	// A Kubernetes or Docker mount is such a link, and its neighbours are beside it.
	if got, err := load(t, nil, "--config=c.yaml"); err != nil || got.Specs != "s" {
		t.Errorf("got %q, %v", got.Specs, err)
	}
}

// faults has the start of the one error in each file.
var faults = map[string]string{
	"intervall: 1m":                     `1:1: intervall: unknown field; did you mean "interval"?`,
	"api_share: 1":                      `1:1: api_share: unknown field; did you mean "apiShare"?`,
	"replicas:":                         "1:1: replicas: unknown field; use one of source, interval, mode, listen, selector, apiShare, verifyReferences, logLevel, rollouts, targets",
	"specs: s":                          `1:1: specs: unknown field; did you mean "path", in source?`,
	"source:\n  ref: main":              `2:3: source.ref: unknown field; did you mean "ref", in source.git?`,
	"rollouts: {interval: 1m}":          `1:12: rollouts.interval: unknown field; did you mean "interval", in the top level?`,
	"source.path: s":                    `1:1: source.path: unknown field; did you mean "path", in source?`,
	"mode: observe\nmode: enforce":      `2:1: the key "mode" is repeated from line 1`,
	"mode: observe\nMode: enforce":      "2:1: mode: is repeated from line 1",
	"mode: observe\n---\nmode: enforce": "3:1: there is a second document",
	"interval: 30":                      "1:11: interval: has no unit; write 30s for seconds or 30m for minutes",
	"listen: [a]":                       "1:9: listen: is a list or a map; write one value",
	"selector: {team: web}":             "1:11: selector: is a list or a map; write one value",
	"selector: !canary":                 "1:11: YAML tags",
	"source: specs":                     `1:9: source: is not a map; write "key: value" lines with a plain space after the colon, and use one of path, git`,
	"- a":                               "1:1: is not a map",
	"source:\n\tpath: s":                "2:1: a tab",
	"source: {git: {ref: main}}":        "1:21: source.git.ref: there is no repository",

	"source: {git: {token: t}}": "1:23: source.git.token: a secret does not belong in this file; " +
		"set ECSRECONCILER_GIT_TOKEN, or name a file that holds it in source.git.tokenFile",
	"source: {git: {sshKeyPassphrase: p}}": "1:34: source.git.sshKeyPassphrase: a secret does not belong in this file; set ECSRECONCILER_GIT_SSH_KEY_PASSPHRASE",
	`source: {git: {sshKeyFile: "a\nb"}}`:  "1:28: source.git.sshKeyFile: has several lines",

	"targets: [prod]":                             "1:10: targets: is not a map",
	"targets: {a/b: {}}":                          "1:11: targets: a target's name",
	"targets: {a: {role: r}}":                     "1:15: targets.a.role: unknown field; use one of region, roleArn",
	"targets: {a: {region: eu-west-1a}}":          "1:23: targets.a.region: is not a region",
	"targets: {a: {roleArn: r, externalId: id}}":  "1:24: targets.a.roleArn: is not a role's ARN",
	"targets: {a: {accountId: 12345678901}}":      "1:26: targets.a.accountId: is not an account id; write all 12 digits",
	"targets: {a: {accountId: 1.23456789012e11}}": "1:26: targets.a.accountId: is not an account id",
	"targets: {a: {region: eu-west-1,bc}}":        "1:33: targets.a: unknown field",
	"targets: {a: {externalId: id}}":              "1:14: targets.a: externalId is for assuming a role",
	"targets: {a: {accountId: 111111111111, roleArn: 'arn:aws:iam::222222222222:role/r'}}": "1:14: targets.a: roleArn is in another account",
}

func TestFaults(t *testing.T) {
	for text, want := range faults {
		_, err := load(t, nil, write(t, "c.yaml", text))
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "c.yaml:"+want) || strings.Contains(got, "\n") {
			t.Errorf("%q:\n got %s\nwant c.yaml:%s", text, got, want)
		}
	}
}

func TestAllErrorsComeInOneReport(t *testing.T) {
	file := write(t, "c.yaml", "interval: 30\nrollouts:\n  maxConcurent: 1\nlisten: :1\nlisten: :2")
	_, err := load(t, env{"MODE": "x", "TARGETS": "a: {region: x}"}, file, "--interval=1m", "--api-share=x")
	const want = `c.yaml:1:11: interval: has no unit; write 30s for seconds or 30m for minutes
c.yaml:3:3: rollouts.maxConcurent: unknown field; did you mean "maxConcurrent"?
c.yaml:5:1: the key "listen" is repeated from line 4; keep one of the two
ECSRECONCILER_MODE: is not a mode; use enforce or observe
--api-share: is not a number above 0; write 0.5 for half of ECS's default quotas
ECSRECONCILER_TARGETS:1:13: targets.a.region: is not a region; write it like eu-west-1`
	if got := fmt.Sprint(err); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestLimits(t *testing.T) {
	aliases, keys := "l0: &l0 x\n", ""
	for i := range 60 {
		aliases += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d]\n", i+1, i)
		keys += fmt.Sprintf("k%d: 1\n", i)
	}
	for want, text := range map[string]string{
		"4 MiB":                        strings.Repeat("#", 4<<20+1),
		"64 deep":                      "targets: " + strings.Repeat("[", 64) + strings.Repeat("]", 64),
		"1,000,000":                    aliases,
		"10 more errors are not shown": keys,
	} {
		if _, err := load(t, nil, write(t, "c.yaml", text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %.200v, want %q", err, want)
		}
	}
	wantConfig(t, Default())(load(t, nil, write(t, "c.yaml", strings.Repeat("#", 4<<20))))
}

func FuzzLoad(f *testing.F) {
	for _, text := range spellings {
		f.Add(text, "a=b,c notin (d,e)")
	}
	for text := range faults {
		f.Add(text, "!a")
	}
	file := filepath.Join(f.TempDir(), "c.yaml")
	located := regexp.MustCompile(`^(` + regexp.QuoteMeta(file) + `(:\d+:\d+: |: \d+ more)|ECSRECONCILER_SELECTOR: )\PC+$`)
	f.Fuzz(func(t *testing.T, text, selector string) {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := load(t, env{"CONFIG": file, "SELECTOR": selector})
		if err != nil {
			for line := range strings.SplitSeq(err.Error(), "\n") {
				if !located.MatchString(line) {
					t.Errorf("not a place and plain text: %q", line)
				}
			}
			return
		}
		_, hasDefault := c.Targets["default"]
		if !hasDefault || c.Specs == "" || min(c.Interval, c.Rollouts.Timeout) < time.Second || !(c.APIShare > 0) || c.Rollouts.MaxConcurrent < 1 {
			t.Errorf("accepted %+v", c)
		}
		if again, err := ParseSelector(c.Selector.String()); err != nil || again.String() != c.Selector.String() {
			t.Errorf("the selector %q reads back as %q, %v", c.Selector, again, err)
		}
	})
}
