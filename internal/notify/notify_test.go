package notify_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/notify"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

var web = []string{"web"}

func TestAWebhookGetsEachEventOnce(t *testing.T) {
	inWorld(t, everyEvent, []string{"web", "api"}, func(w *world) {
		w.rollouts = reconcile.Rollouts{HaltAfterFailures: 1}
		w.start()
		w.told()

		w.commit("new", "web")
		w.told("rollout.started web", "rollout.succeeded web")
		_, err := w.sim.DeployImage("ci", "c", "web", "app", "app:2")
		w.must(err)
		w.told()

		_, err = w.sim.Deploy("console", "c", "web", ecssim.Deploy{Edit: ecssim.Edit{SetVariables: map[string]string{"V": "hunter2"}}})
		w.must(err)
		edit := w.decode(w.told("edited web", "rollout.started web", "rollout.succeeded web")[0])
		w.equal("the edit", []string{edit.Author, fmt.Sprint(edit.Paths)}, []string{"arn:aws:iam::123456789012:user/console", "[containers.app.environment.V]"})

		_, err = w.sim.UpdateService("oncall", "c", "web", "web:1")
		w.must(err)
		w.told("edited web", "contested web")

		w.commit("broken-hunter2", "api")
		post := w.told("rollout.started api", "rollout.failed api")[1]
		failure := w.decode(post)
		w.equal("the cause, and no value", []bool{strings.Contains(failure.Reason, "circuit breaker"), strings.Contains(string(post.body), "hunter2")}, []bool{true, false})
		failure.Reason = ""
		w.equal("the failure", failure, message{
			Type: "rollout.failed", Target: "default", Cluster: "c", Service: "api", Revision: "api:2", Commit: "c3", Author: "a <bot>",
			Code: "RolloutFailed", Paths: []string{"containers.app.environment.V"},
		})
		w.equal("errors in the log", w.logs.FilterLevelExact(zap.ErrorLevel).FilterMessageSnippet("api:2 failed").Len(), 1)

		w.commit("newer", "web")
		w.told("halted web")
		w.sim.SetFault(func(ecssim.Request) ecssim.Fault { return ecssim.Fault{Kind: ecssim.ServerError} })
		w.told()
		w.sim.SetFault(nil)
		w.told()
		w.start()
		w.told()

		w.commit("[a]", "web")
		w.told("invalid web")
		w.commit("{{{", "other")
		w.told("invalid")
		w.commit("{{{ ", "other")
		w.start()
		w.told()
	})
}

func TestAFailureAfterARestartIsNews(t *testing.T) {
	inWorld(t, everyEvent, web, func(w *world) {
		w.commit("broken", "web")
		w.wait(10 * time.Second)
		w.start()
		w.told("rollout.started web", "rollout.failed web")
		w.equal("errors in the log", w.logs.FilterLevelExact(zap.ErrorLevel).Len(), 1)
	})
}

func TestTroubleThatWasOnlyHiddenIsNotToldAgain(t *testing.T) {
	inWorld(t, everyEvent, []string{"web", "api"}, func(w *world) {
		w.rollouts = reconcile.Rollouts{HaltAfterFailures: 1}
		w.start()
		w.commit("broken", "api")
		w.told("rollout.started api", "rollout.failed api")
		w.commit("new", "web")
		w.told("halted web")

		_, err := w.sim.DeployImage("ci", "c", "web", "app", "app:2")
		w.must(err)
		w.told()

		w.must(w.sim.TagService("oncall", "c", "web", map[string]string{reconcile.PauseTag: "true"}))
		w.told()
		w.must(w.sim.UntagService("oncall", "c", "web", reconcile.PauseTag))
		w.told()

		w.commit("[a]", "api")
		w.told("invalid api")
		w.commit("broken", "api")
		w.told()

		// But it is news that the fix is refused.
		w.sim.SetFault(refuseToRegister)
		w.commit("fixed", "api")
		w.told("rollout.failed api")
	})
}

func TestATasksTroubleIsToldUnderItsOwnKey(t *testing.T) {
	inWorld(t, everyEvent, web, func(w *world) {
		w.files["job"] = "{apiVersion: ecsreconciler/v1, kind: Task, metadata: {name: job}, spec: {cluster: c, container: {memory: 64, imageFrom: {service: wbe}}}}"
		w.commit("old")
		w.wait(time.Minute)
		m := w.decode(w.told("invalid")[0])
		w.equal("service, task and code", []string{m.Service, m.Task, m.Code}, []string{"", "job", "ImageSourceNotFound"})
	})
}

func refuseToRegister(r ecssim.Request) (fault ecssim.Fault) {
	if r.Operation == "RegisterTaskDefinition" {
		fault.Kind = ecssim.Refuse
	}
	return fault
}

func TestARefusalIsToldOnce(t *testing.T) {
	inWorld(t, everyEvent, web, func(w *world) {
		w.sim.SetFault(refuseToRegister)
		w.commit("new", "web")
		w.wait(3 * time.Hour)
		w.equal("code", w.decode(w.told("rollout.failed web")[0]).Code, "RequestRefused")
	})
}

func TestTheDefaultIsFailuresOfTheSelectedServices(t *testing.T) {
	inWorld(t, "[{webhook: {urlEnv: URL}, selector: app=web}]", []string{"web", "api"}, func(w *world) {
		w.commit("new", "web", "api")
		w.told()
		w.commit("broken", "web", "api")
		w.equal("signature", w.told("rollout.failed web")[0].header.Get("Webhook-Signature"), "")
	})
}

func TestAPostIsSignedAndKeepsItsID(t *testing.T) {
	inWorld(t, "[{webhook: {urlEnv: URL, secretEnv: KEY}}]", web, func(w *world) {
		w.answerWith(func(reply http.ResponseWriter, _ *http.Request) { reply.WriteHeader(http.StatusBadGateway) })
		w.commit("broken", "web")
		posts := w.take()
		w.equal("attempts", len(posts), 5)
		for _, post := range posts {
			mac := hmac.New(sha256.New, []byte("a key for the tests"))
			fmt.Fprintf(mac, "%s.%d.%s", posts[0].header.Get("Webhook-Id"), post.at.Unix(), post.body)
			w.equal("signature", post.header.Get("Webhook-Signature"), "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
		}
	})
}

func TestAReceiverInTrouble(t *testing.T) {
	status := func(code int, header, value string) http.HandlerFunc {
		return func(reply http.ResponseWriter, _ *http.Request) {
			reply.Header().Set(header, value)
			reply.WriteHeader(code)
		}
	}
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		// posts are for two events, and gap is between the first two of them.
		posts int
		gap   time.Duration
	}{
		"hangs":          {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, 10, 12 * time.Second},
		"asks for time":  {status(http.StatusTooManyRequests, "Retry-After", "30"), 10, 30 * time.Second},
		"asks for hours": {status(http.StatusTooManyRequests, "Retry-After", "9999"), 10, time.Minute},
		"fails":          {status(http.StatusInternalServerError, "A", "b"), 10, 2 * time.Second},
		"redirects":      {status(http.StatusTemporaryRedirect, "Location", "/elsewhere"), 2, 0},
		"is gone":        {status(http.StatusGone, "A", "b"), 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, everyEvent, web, func(w *world) {
				w.answerWith(c.answer)
				committed := time.Now()
				w.commit("new", "web")
				posts := w.take()
				w.equal("the rollout's delay", w.sim.Deployments("c", "web")[1].CreatedAt.Sub(committed) < time.Second, true)
				w.equal("posts", len(posts), c.posts)
				w.equal("errors in the log", w.logs.FilterMessageSnippet("not delivered").Len(), 1)
				if c.gap > 0 {
					w.equal("gap", posts[1].at.Sub(posts[0].at), c.gap)
				}
			})
		})
	}
}

func TestTwoHundredFailuresMakeOneSlackMessage(t *testing.T) {
	var services []string
	for i := range 200 {
		services = append(services, fmt.Sprint("s", i))
	}
	inWorld(t, "[{slack: {urlEnv: URL}}]", services, func(w *world) {
		w.commit("broken", services...)
		posts := w.take()
		w.equal("messages", len(posts), 1)
		m := w.decode(posts[0])
		lines := strings.Split(m.Text, "\n")
		w.equal("text", []string{lines[0], lines[len(lines)-1]}, []string{
			"Rollout failed: 200 services, at c2, by a &lt;bot&gt; (Tell &lt;!channel&gt; &amp; *all*)", "• and 195 more",
		})
		w.equal("the cause, and no formatting", []bool{strings.Contains(lines[1], "circuit breaker"), *m.Mrkdwn}, []bool{true, false})
	})
}

func TestSlackIsToldAtShutdown(t *testing.T) {
	inWorld(t, "[{slack: {urlEnv: URL}}]", web, func(w *world) {
		w.commit("[a]", "web")
		w.wait(time.Second)
		w.stop()
		w.equal("messages", len(w.take()), 1)
	})
}

func TestGitHubGetsTheCommitsStatus(t *testing.T) {
	const github = "[{github: {repository: example/config, tokenEnv: TOKEN, apiUrl: 'http://127.0.0.1:1/api/v3/'}}]"
	inWorld(t, github, []string{"web", "api"}, func(w *world) {
		posted := func(want ...string) (last message) {
			w.Helper()
			var got []string
			for _, post := range w.take() {
				last = w.decode(post)
				w.equal("token and name", []string{post.header.Get("Authorization"), last.Context}, []string{"Bearer hunter2", "ecsreconciler"})
				got = append(got, strings.TrimPrefix(post.path, "/api/v3/repos/example/config/statuses/")+" "+last.State)
			}
			w.equal("statuses", got, want)
			return last
		}
		posted("c1 success")
		w.commit("new", "web")
		posted("c2 pending", "c2 success")
		w.commit("broken", "web")
		w.equal("description", posted("c3 pending", "c3 failure").Description, "c/web is failed")

		// A service that has yet to be read with its new spec is not in sync with it.
		w.sim.SetFault(func(ecssim.Request) ecssim.Fault { return ecssim.Fault{Delay: 12 * time.Second} })
		w.commit("new", "web", "api")
		w.wait(11 * time.Second)
		w.sim.SetFault(nil)
		w.commit("newer", "api")
		posted("c4 pending", "c4 pending", "c5 pending", "c5 success")

		// Nor is one that is paused, but drift that is never written holds nothing.
		w.must(w.sim.TagService("oncall", "c", "api", map[string]string{reconcile.PauseTag: "true"}))
		w.commit("newest", "api", "missing")
		posted("c6 pending")
		w.must(w.sim.UntagService("oncall", "c", "api", reconcile.PauseTag))
		posted("c6 success")

		w.answerWith(func(reply http.ResponseWriter, _ *http.Request) { reply.WriteHeader(http.StatusUnauthorized) })
		w.commit("[a]", "web")
		posted("c7 failure", "c7 failure")
	})
}

func TestPausingARolloutIsNoSuccess(t *testing.T) {
	inWorld(t, "[{github: {repository: a/b, tokenEnv: TOKEN, apiUrl: 'http://127.0.0.1:1'}}]", web, func(w *world) {
		w.take()
		w.commit("broken", "web")
		w.wait(10 * time.Second)
		w.must(w.sim.TagService("oncall", "c", "web", map[string]string{reconcile.PauseTag: "true"}))
		for _, post := range w.take() {
			w.equal("status", w.decode(post).State, "pending")
		}
	})
}

func TestAVariableThatIsWrongIsAnErrorAtTheStart(t *testing.T) {
	for text, want := range map[string]string{
		"[{slack: {urlEnv: UNSET}}]":                     "NOTIFICATIONS:1:19: notifications[0].slack.urlEnv: the variable UNSET is not set",
		"[{slack: {urlEnv: WORDS}}]":                     "the variable WORDS holds no URL",
		"[{webhook: {urlEnv: URL, secretEnv: UNSET}}]":   "webhook.secretEnv: the variable UNSET is not set",
		"[{webhook: {urlEnv: URL, secretEnv: WORDS}}]":   "the variable WORDS holds no key in base64",
		"[{github: {repository: a/b, tokenEnv: UNSET}}]": "github.tokenEnv: the variable UNSET is not set",
	} {
		_, err := notify.New(notify.Options{Config: load(t, text), Getenv: getenv(""), Logger: zap.NewNop()})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
	cfg := load(t, "[{github: {repository: a/b, tokenEnv: TOKEN}}]")
	cfg.Git.URL = ""
	if _, err := notify.New(notify.Options{Config: cfg, Getenv: getenv(""), Logger: zap.NewNop()}); err == nil || !strings.Contains(err.Error(), "no commit to report on") {
		t.Errorf("with a folder: got %v", err)
	}
}
