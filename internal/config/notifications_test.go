package config

import (
	"slices"
	"strings"
	"testing"
)

func TestNotifications(t *testing.T) {
	file := write(t, "c.yaml", `notifications:
  - {slack: {urlEnv: SLACK_URL}, selector: env=prod}
  - {webhook: {urlEnv: HOOK_URL, secretEnv: HOOK_SECRET}, events: [rollout.succeeded, edited]}
  - {github: {repository: example/ecs-config, tokenEnv: GITHUB_TOKEN}}
`)
	cfg, err := load(t, nil, file)
	if err != nil || len(cfg.Notifications) != 3 {
		t.Fatalf("%+v, %v", cfg.Notifications, err)
	}
	slack, hook := cfg.Notifications[0], cfg.Notifications[1]
	if url := slack.Fields["urlEnv"]; slack.Kind != Slack || slack.Selector.String() != "env=prod" || url.Value != "SLACK_URL" ||
		!strings.HasSuffix(url.Place, "c.yaml:2:22: notifications[0].slack.urlEnv") || !slices.Equal(slack.Events, []EventType{RolloutFailed, Contested, Halted, Invalid}) {
		t.Errorf("got %+v", slack)
	}
	if !slices.Equal(hook.Events, []EventType{RolloutSucceeded, Edited}) {
		t.Errorf("got %+v", hook)
	}
	if cfg, err = load(t, env{"NOTIFICATIONS": "[]"}, file); err != nil || len(cfg.Notifications) > 0 {
		t.Errorf("with the variable: %+v, %v", cfg.Notifications, err)
	}
}

func TestNotificationFaults(t *testing.T) {
	const slack, secret = "slack: {urlEnv: U}", "https://hooks.example.com/hunter2"
	for text, want := range map[string]string{
		"{" + slack + "}":                                                          "1:1: notifications: is not a list",
		"[{selector: a=b}]":                                                        "1:2: notifications[0]: does not say whom to tell",
		"[{slack: {}}]":                                                            "notifications[0].slack: has no urlEnv",
		"[{slack: {urlEnv: '" + secret + "'}}]":                                    "notifications[0].slack.urlEnv: is not the name of a variable",
		"[{slack: {url: '" + secret + "'}}]":                                       "notifications[0].slack.url: unknown field",
		"[{slack: '" + secret + "'}]":                                              "notifications[0].slack: is not a map",
		"[{" + slack + ", webhook: {urlEnv: U}}]":                                  "notifications[0].webhook: this entry has slack already",
		"[{" + slack + ", selector: 'a:b'}]":                                       "notifications[0].selector: term 1 is not a label test",
		"[{" + slack + ", events: [halt]}]":                                        `notifications[0].events: unknown event; did you mean "halted"?`,
		"[{" + slack + ", events: halted}]":                                        "notifications[0].events: is not a list",
		"[{github: {repository: a, tokenEnv: T}}]":                                 "notifications[0].github.repository: is not a repository",
		"[{github: {repository: a/b, tokenEnv: ghp_hunter2}}]":                     "github.tokenEnv: is not the name of a variable",
		"[{github: {repository: a/b, tokenEnv: T, apiUrl: 'http://example.com'}}]": "github.apiUrl: is not an https:// URL",
		"[{github: {repository: a/b, tokenEnv: T}, events: [halted]}]":             "notifications[0].events: GitHub gets a commit's status",
	} {
		_, err := load(t, env{"NOTIFICATIONS": text})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s:\n got %v\nwant %s", text, err, want)
		}
	}
}
