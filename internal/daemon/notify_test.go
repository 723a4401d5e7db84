package daemon

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
)

// The tests of package notify go into what is sent, and when. This one has real sockets.
func TestReceiversInTroubleDelayNothing(t *testing.T) {
	heard := make(chan string, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch strings.TrimPrefix(r.URL.Path, "/hunter2/") {
		case "hangs":
			<-r.Context().Done()
		case "throttles":
			w.WriteHeader(http.StatusTooManyRequests)
		case "fails":
			w.WriteHeader(http.StatusInternalServerError)
		default:
			heard <- string(body)
		}
	}))
	t.Cleanup(receiver.Close)
	gone := httptest.NewServer(nil)
	gone.Close()

	core, logs := observer.New(zap.DebugLevel)
	t.Cleanup(func() { // after the daemon has stopped
		if text := fmt.Sprint(logs.AllUntimed()); strings.Contains(text, "hunter2") || logs.FilterMessageSnippet("not delivered").Len() != 4 {
			t.Errorf("the log should have four losses, and no URL:\n%s", text)
		}
	})
	sim, repo := simulate(t, "web"), &repository{}
	repo.commit("a", "{memory: 128}")
	opts := options(t, sim, repo)
	opts.Logger, opts.Getenv = zap.New(core), func(address string) string { return address }
	for _, address := range []string{gone.URL + "/hunter2", "hangs", "throttles", "fails", "accepts"} {
		if !strings.HasPrefix(address, "http") {
			address = receiver.URL + "/hunter2/" + address
		}
		opts.Config.Notifications = append(opts.Config.Notifications, config.Notification{
			Kind: config.Webhook, Fields: map[string]config.Field{"urlEnv": {Value: address}}, Events: []config.EventType{config.RolloutStarted, config.RolloutSucceeded},
		})
	}
	awaitPage(t, start(t, opts), "/metrics", `state="in_sync"`)
	for _, want := range []string{"rollout.started", "rollout.succeeded"} {
		select {
		case body := <-heard:
			if !strings.Contains(body, want) {
				t.Errorf("got %s, want %s", body, want)
			}
		case <-time.After(time.Minute):
			t.Fatalf("no %s", want)
		}
	}
}
