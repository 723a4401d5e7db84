package server

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/internal/sourcestatus"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// text returns what a reader sees of a page.
func text(page string) string {
	page = regexp.MustCompile(`</?(dt|dd|td|th)\b[^>]*>`).ReplaceAllString(page, " ")
	return html.UnescapeString(strings.Join(strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, "")), " "))
}

// says checks that a page has each phrase, in order.
func says(t *testing.T, page string, phrases ...string) {
	t.Helper()
	rest := text(page)
	for _, phrase := range phrases {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", phrase, text(page))
		}
	}
}

// listed returns the names of the services on a page.
func listed(page string) []string {
	var names []string
	for _, match := range regexp.MustCompile(`<a href="service[^>]*>([^<]*)`).FindAllStringSubmatch(page, -1) {
		names = append(names, match[1])
	}
	return names
}

// link returns where the link with a text leads.
func link(t *testing.T, page, label string) string {
	t.Helper()
	for _, match := range regexp.MustCompile(`<a [^>]*href="([^"]*)"[^>]*>(.*?)</a>`).FindAllStringSubmatch(page, -1) {
		if text(match[2]) == label {
			return "/" + html.UnescapeString(match[1])
		}
	}
	t.Fatalf("no link %q in:\n%s", label, text(page))
	return ""
}

func TestOverview(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		says(t, get(t, handlerOf(shop()), "/"),
			"2 services need attention", "ecs-config.git", "Revision 4f2a91c07be3 Fetched 14 s ago",
			"24 all 1 failed 1 contested 1 paused 1 drifted 1 rolling out 1 waiting 18 in sync",
			"prod/checkout failed checkout:212 was rolled back", "prod/search contested", "tools/atlantis observe drifted",
			"prod/accounts in sync accounts:23 12 s ago", "1–24 of 24", "v1.0.0")
	})
}

func TestOverviewSaysWhatIsWrong(t *testing.T) {
	for name, tt := range map[string]struct {
		change func(*report.Fleet)
		want   []string
	}{
		"nothing":    {func(*report.Fleet) {}, []string{"Every service is in sync"}},
		"drift":      {func(f *report.Fleet) { f.Services[0].State = reconcile.Drifted }, []string{"0 of 1 service in sync"}},
		"trouble":    {func(f *report.Fleet) { f.Services[0].State = reconcile.Error }, []string{"1 service needs attention"}},
		"cold start": {func(f *report.Fleet) { f.Stats.Services = 40 }, []string{"Checking 40 services", "1 of 40 checked"}},
		"no specs":   {func(f *report.Fleet) { *f = fleetOf() }, []string{"No services to manage", "ecsreconciler import"}},
		"never loaded": {
			func(f *report.Fleet) { *f = report.Fleet{Source: sourcestatus.Status{Error: "no such ref"}} },
			[]string{"could not be fetched: no such ref", "Waiting for the specs", "Fetched never"},
		},
		"outage": {
			func(f *report.Fleet) { f.Source.Error, f.Source.FetchedAt = "timeout", time.Now().Add(-50*time.Hour) },
			[]string{"the last ones stay in force: timeout", "The specs cannot be fetched", "Fetched 2 days ago"},
		},
		"stuck": {func(f *report.Fleet) { f.Stats.Heartbeat = time.Now().Add(-time.Hour) }, []string{"stuck: the loop has not turned", "date. The daemon is stuck"}},
		"CI's deploy failed": {
			func(f *report.Fleet) { f.Services[0].Warnings = []string{"the deployment of web:2 failed"} },
			[]string{"prod/web in sync warning the deployment of web:2 failed"},
		},
		"broken files": {
			func(f *report.Fleet) {
				for i := range 8 {
					at := spec.Position{File: "a.yaml", Line: i + 1, Column: 2}
					f.Source.Problems = append(f.Source.Problems, spec.Problem{Position: at, Message: "bad", Warning: i != 6})
				}
			},
			[]string{"The specs have errors", "error a.yaml:7:2: bad", "prod/web", "warning a.yaml:1:2: bad", "And 2 more"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := fleetOf(status("prod/web", "1", reconcile.InSync, ""))
			tt.change(&f)
			says(t, get(t, handlerOf(f), "/"), tt.want...)
		})
	}
}

func TestFilter(t *testing.T) {
	f := shop()
	h := handlerOf(f)
	for query, want := range map[string][]string{
		"q=CHECKOUT":               {"prod/checkout", "staging/checkout"},
		"q=check+staging":          {"staging/checkout"},
		"q=team%3Dpayments":        {"prod/checkout"},
		"q=team%3D":                {"prod/checkout", "prod/ledger"},
		"q=payments":               {"prod/checkout", "prod/ledger"},
		"q=Failed":                 {"prod/checkout"},
		"q=rolling+out":            {"prod/storefront"},
		"q=in+sync+prod/orders":    {"prod/orders"},
		"q=sync":                   nil,
		"q=atlantis:7":             {"tools/atlantis"},
		"state=paused":             {"prod/ledger"},
		"q=checkout&state=waiting": {"staging/checkout"},
		"q=" + private:             nil,
		"state=unheard-of":         nil,
	} {
		if got := listed(get(t, h, "/?"+query)); !slices.Equal(got, want) {
			t.Errorf("?%s lists %v, want %v", query, got, want)
		}
	}
	if got := listed(get(t, h, link(t, get(t, h, "/?q=none&state=failed"), "Clear the filter"))); len(got) != len(f.Services) {
		t.Errorf("with the filter cleared, %d services are listed", len(got))
	}
}

func TestPagesReachEveryMatchOnce(t *testing.T) {
	h := handlerOf(large(5000))
	page := get(t, h, "/")
	if got := listed(page); len(got) != pageSize || got[0] != "prod/svc-4999" || len(page) > 64<<10 {
		t.Errorf("the first page has %d bytes and lists %v", len(page), got)
	}

	page = get(t, h, "/?q=team=team-7")
	got := listed(page)
	for strings.Contains(page, `rel="next"`) {
		page = get(t, h, link(t, page, "Next"))
		got = append(got, listed(page)...)
	}
	var want []string
	for i := 7; i < 5000; i += 20 {
		want = append(want, fmt.Sprintf("prod/svc-%04d", i))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the pages list %v", got)
	}
	says(t, get(t, h, link(t, page, "Previous")), "101–200 of 250")

	for number, want := range map[string]string{"-1": "1–100", "x": "1–100", "99999999999999999999": "4901–5000"} {
		says(t, get(t, h, "/?page="+number), want+" of 5000")
	}
}

func TestAWarningIsOnTheFirstPage(t *testing.T) {
	f := large(500)
	f.Services[300].Warnings = []string{"the deployment of svc-0300:2 failed"}
	says(t, get(t, handlerOf(f), "/"), "prod/svc-0499 missing", "prod/svc-0300 in sync warning", "prod/svc-0000")
}

func TestRefreshCanBeStopped(t *testing.T) {
	h := handlerOf(shop())
	refreshers := regexp.MustCompile(`<script|http-equiv="refresh"`)
	page := get(t, h, "/?q=checkout")
	stopped := get(t, h, link(t, page, "Stop refreshing"))
	if len(refreshers.FindAllString(page, -1)) != 2 || refreshers.MatchString(stopped) || len(listed(stopped)) != 2 {
		t.Errorf("before:\n%s\nafter:\n%s", page, stopped)
	}
}

func TestServicePage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := handlerOf(shop())
		says(t, get(t, h, link(t, get(t, h, "/"), "prod/checkout")),
			"prod/checkout failed", "run ecsreconciler apply --retry prod/checkout", "Drift first seen 21 min ago", "prod/checkout.yaml:1", "team=payments",
			"warning prod/checkout-canary", "change task.memory", "add containers.otel", "plan default/prod/checkout",
			"History checkout:212 rolled back Fri 31 Dec 23:40 UTC (20 min ago) Why tasks failed to start", "containers.otel, task.memory", "ecsreconciler-task", "4f2a91c07be3",
			"checkout:211 succeeded", "containers.checkout.image", "ci/GitHubActions",
			"checkout CI", "checkout:9c41e07 Kept, though the spec has", "otel git None: the container is new",
			"9 min ago the rollout of checkout:212 failed", "21 min ago registered checkout:212", "ecs.capability.task-eni")
		says(t, get(t, h, "/service?name=prod/accounts"), "None: the live revision matched", "None since the daemon started")

		unread := status("prod/web", "", reconcile.Error, "denied")
		unread.Compared, unread.CheckedAt = false, time.Time{}
		says(t, get(t, handlerOf(fleetOf(unread)), "/service?name=prod/web"), "Checked never", "Unknown: it has not been compared")
	})
}

func TestWaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := handlerOf(inWaves())
		page := get(t, h, "/")
		says(t, page, "Waves staging 1 waiting 9 in sync", "Soaking until 00:08 UTC (in 8 min)",
			"prod 1 failed", "Held by an earlier wave", "Window opens 19:30 UTC (in 19 h)", "tools 1 drifted", "soaking on staging/orders until 00:08 UTC (in 8 min)")
		if got := listed(get(t, h, link(t, page, "tools"))); !slices.Equal(got, []string{"tools/atlantis"}) {
			t.Errorf("the wave tools lists %v", got)
		}
		says(t, get(t, h, "/service?name=prod/pricing"), "Wave prod Held until 19:30 UTC (in 19 h)")
		for _, path := range []string{"/", "/service?name=prod/pricing"} {
			if page := text(get(t, handlerOf(shop()), path)); strings.Contains(page, "Wave") {
				t.Errorf("without waves:\n%s", page)
			}
		}
	})
}

func TestMarkupStaysText(t *testing.T) {
	f := awkward()
	h := handlerOf(f)
	overview := get(t, h, "/")
	service := get(t, h, link(t, overview, report.Clean(f.Services[0].Key.String())))
	says(t, service, slices.Repeat([]string{report.Clean(markup)}, 24)...)
	for _, page := range []string{overview, service, get(t, h, "/?q=%22><img+src=x&state=%22><img+src=x&page=%22><img+src=x")} {
		for _, raw := range []string{"<script>", "<img src=x", "\x1b", "\u202e"} {
			if strings.Contains(page, raw) {
				t.Errorf("%q got into:\n%s", raw, page)
			}
		}
	}
}
