package server

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/report"
	"github.com/ecsreconciler/ecsreconciler/internal/sourcestatus"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// private is in every value of every change.
const private = "s3cr3t"

func status(name, revision string, state reconcile.State, reason string) reconcile.Status {
	cluster, service, _ := strings.Cut(name, "/")
	return reconcile.Status{
		Key:  spec.Key{Target: spec.DefaultTarget, Cluster: cluster, Name: service},
		Mode: spec.Enforce, Position: spec.Position{File: name + ".yaml", Line: 1, Column: 1},
		Revision: service + ":" + revision, State: state, Reason: reason,
		Compared: true, CheckedAt: time.Now().Add(-12 * time.Second),
	}
}

func fleetOf(services ...reconcile.Status) report.Fleet {
	slices.SortFunc(services, func(a, b reconcile.Status) int { return a.Key.Compare(b.Key) })
	return report.Fleet{
		Source: sourcestatus.Status{
			Name:      "https://github.com/example/ecs-config.git (main)",
			Revision:  "4f2a91c07be35d18a6c0e94b7d21f3a85c6e0b97",
			FetchedAt: time.Now().Add(-14 * time.Second),
		},
		Services: services,
		Stats:    reconcile.Stats{Services: len(services), Checked: len(services), ReadECS: true, Heartbeat: time.Now()},
	}
}

// checkout has something to say in every part of its page.
func checkout() reconcile.Status {
	const registry = "123456789012.dkr.ecr.eu-west-1.amazonaws.com/"
	s := status("prod/checkout", "211", reconcile.Failed,
		"checkout:212 was rolled back (tasks failed to start); change the spec, or run `ecsreconciler apply --retry prod/checkout`")
	s.Code = reconcile.CodeRolledBack
	s.Labels = map[string]string{"team": "payments", "tier": "1"}
	s.Changes = []taskdef.Change{
		{Path: "task.memory", Op: taskdef.OpChange, Live: private, Desired: private},
		{Path: "containers.checkout.environment.LEGACY_CART", Op: taskdef.OpRemove, Live: private},
		{Path: "containers.otel", Op: taskdef.OpAdd, Fields: []taskdef.Change{
			{Path: "containers.otel.command", Op: taskdef.OpAdd, Desired: private},
		}},
	}
	s.DriftSince = time.Now().Add(-21 * time.Minute)
	s.Images = []reconcile.Image{
		{Container: "checkout", Live: registry + "checkout:9c41e07", Declared: registry + "checkout:seed", CIOwned: true},
		{Container: "otel", Declared: "public.ecr.aws/aws-observability/aws-otel-collector:v0.43.3"},
	}
	s.Attributes = []string{"com.amazonaws.ecs.capability.ecr-auth", "ecs.capability.task-eni", "ecs.capability.container-ordering"}
	s.Warnings = []string{"prod/checkout-canary runs the same family."}
	s.Actions = []reconcile.Event{
		{Time: time.Now().Add(-21 * time.Minute), Text: "registered checkout:212"},
		{Time: time.Now().Add(-20 * time.Minute), Text: "deployed checkout:212"},
		{Time: time.Now().Add(-9 * time.Minute), Text: "the rollout of checkout:212 failed: tasks failed to start"},
	}
	return s
}

// pastDeployments is checkout's history, which every service has but the awkward one.
func pastDeployments(_ context.Context, key spec.Key, _ int) (reconcile.History, error) {
	if key.Target == markup {
		return reconcile.History{Warning: markup, Deployments: []reconcile.HistoryEntry{{
			Revision: markup, By: markup, Commit: markup, Result: markup, Reason: markup, Paths: []string{markup}, Images: []taskdef.Image{{Container: markup, Ref: markup}},
		}}}, nil
	}
	const role = "arn:aws:sts::123456789012:assumed-role/"
	image := func(tag string) []taskdef.Image {
		return []taskdef.Image{{Container: "checkout", Ref: "123456789012.dkr.ecr.eu-west-1.amazonaws.com/checkout:" + tag}}
	}
	return reconcile.History{Deployments: []reconcile.HistoryEntry{
		{
			Time: time.Now().Add(-20 * time.Minute), Revision: "checkout:212", Result: "rolled_back", Reason: "tasks failed to start", Images: image("9c41e07"),
			By: role + "ecsreconciler-task/7f3c", Commit: "4f2a91c07be35d18a6c0e94b7d21f3a85c6e0b97",
			Previous: "checkout:211", Paths: []string{"containers.checkout.environment.LEGACY_CART", "containers.otel", "task.memory"},
		},
		{
			Time: time.Now().Add(-26 * time.Hour), Revision: "checkout:211", Result: "succeeded", Images: image("9c41e07"),
			By: role + "ci/GitHubActions", Previous: "checkout:210", Paths: []string{"containers.checkout.image"},
		},
	}}, nil
}

// inWaves is the shop with staging soaking, and production waiting for that and for its window.
func inWaves() report.Fleet {
	f := shop()
	soakEnds, opens := time.Now().Add(8*time.Minute+30*time.Second), time.Now().Add(19*time.Hour+30*time.Minute).UTC()
	for i := range f.Services {
		s := &f.Services[i]
		s.Wave, s.WaveNumber = s.Key.Cluster, 1+slices.Index([]string{"staging", "prod", "tools"}, s.Key.Cluster)
		switch report.Name(s.Key) {
		case "staging/orders":
			s.SoakUntil = soakEnds
		case "prod/orders":
			s.State, s.Code, s.HeldUntil = reconcile.Waiting, reconcile.CodeHeldByWave, soakEnds.UTC()
			s.Reason = "a change to the same field is soaking on staging/orders until " + soakEnds.UTC().Format(time.RFC3339)
		case "prod/pricing":
			s.State, s.Code, s.HeldUntil, s.Reason = reconcile.Waiting, reconcile.CodeHeldByWindow, opens, "the wave prod is outside its windows"
		}
	}
	return f
}

// shop is a fleet on an ordinary bad day.
func shop() report.Fleet {
	observed := status("tools/atlantis", "7", reconcile.Drifted,
		"atlantis:7 differs from the spec in 1 field; the mode is observe, so update the spec to accept that, or enforce it")
	observed.Mode = spec.Observe
	paused := status("prod/ledger", "54", reconcile.Paused, "the tag ecsreconciler:paused stops all writes until "+
		time.Now().Add(95*time.Minute+30*time.Second).UTC().Format(time.RFC3339)+"; run `ecsreconciler resume prod/ledger` to lift it sooner")
	paused.Labels, paused.Changes = map[string]string{"team": "payments-ledger"}, checkout().Changes[:2]
	services := []reconcile.Status{
		checkout(), observed, paused,
		status("prod/search", "88", reconcile.Contested, "someone rolled the service back from our search:89 to search:88, so it is left there; "+
			"change the spec, or run `ecsreconciler apply --retry prod/search`"),
		status("prod/storefront", "340", reconcile.RollingOut, "storefront:340 is rolling out, with 4 of 6 tasks running"),
		status("staging/checkout", "615", reconcile.Waiting, "someone else's deployment of checkout:615 is rolling out; this goes ahead when that is over"),
	}
	for i, name := range strings.Fields("accounts catalog gateway images inventory mailer orders pricing reviews") {
		services = append(services,
			status("prod/"+name, fmt.Sprint(23+i*37%150), reconcile.InSync, "It matches the spec."),
			status("staging/"+name, fmt.Sprint(160+i*53%300), reconcile.InSync, "It matches the spec."))
	}
	return fleetOf(services...)
}

// large is n services in sync, but for the last.
func large(n int) report.Fleet {
	services := make([]reconcile.Status, n)
	for i := range services {
		services[i] = status(fmt.Sprintf("prod/svc-%04d", i), "1", reconcile.InSync, "")
		services[i].Labels = map[string]string{"team": fmt.Sprint("team-", i%20)}
	}
	services[n-1].State = reconcile.Missing
	return fleetOf(services...)
}

const markup = "\"'><script>document.title='ran'</script><img src=x id=planted>&amp;\n\x1b[2J\u202e"

// awkward has markup wherever a user or AWS chooses the text.
func awkward() report.Fleet {
	s := status("c/s", markup, reconcile.Drifted, markup)
	s.Key = spec.Key{Target: markup, Cluster: "../" + markup, Name: "?#%" + markup}
	s.Labels = map[string]string{markup: markup}
	s.Position.File, s.Wave, s.WaveNumber = markup, markup, 1
	s.Problems = []spec.Problem{{Position: s.Position, Path: markup, Message: markup}}
	s.Warnings, s.Attributes = []string{markup}, []string{markup}
	s.Images = []reconcile.Image{{Container: markup, Live: markup, Declared: markup + "2"}}
	s.Changes = []taskdef.Change{{Path: markup, Op: taskdef.OpAdd}}
	s.Actions = []reconcile.Event{{Text: markup}}
	f := fleetOf(s)
	f.Source.Name, f.Source.Revision, f.Source.Error = markup, markup, markup
	return f
}

func handlerOf(f report.Fleet) http.Handler {
	metrics := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "up 1\n") })
	return Handler(func() report.Fleet { return f }, pastDeployments, metrics, "v1.0.0")
}

func request(h http.Handler, method, target string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	h.ServeHTTP(reply, httptest.NewRequest(method, target, nil))
	return reply
}

// get returns a page that must be there.
func get(t testing.TB, h http.Handler, target string) string {
	t.Helper()
	reply := request(h, http.MethodGet, target)
	if reply.Code != http.StatusOK {
		t.Fatalf("GET %s: %d %s", target, reply.Code, reply.Body)
	}
	return reply.Body.String()
}
