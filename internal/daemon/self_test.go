package daemon

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

const home = "arn:aws:ecs:us-east-1:123456789012:"

// metadataEndpoint returns the URI of a stand-in for ECS's.
func metadataEndpoint(t *testing.T, status int, body string) string {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v4/id/task", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL + "/v4/id"
}

func TestFindSelf(t *testing.T) {
	service := func(scope, cluster, name, revision string) *reconcile.Service {
		return &reconcile.Service{
			ARN: scope + "service/" + cluster + "/" + name, Cluster: cluster, Name: name,
			Deployments: []reconcile.Deployment{{Revision: scope + "task-definition/" + revision}},
		}
	}
	candidates := []*reconcile.Service{
		service(home, "tools", "by-name", "other:1"),
		service(home, "tools", "by-family", "daemon:8"),
		service(home, "tools", "longer-family", "daemon-2:7"),
		service(home, "main", "by-name", "daemon:7"),
		service("arn:aws:ecs:eu-west-1:123456789012:", "tools", "by-name", "daemon:7"),
		service("arn:aws:ecs:us-east-1:210987654321:", "tools", "by-name", "daemon:7"),
		{ARN: home + "service/tools/idle", Cluster: "tools", Name: "idle"},
	}
	for fields, want := range map[string]string{
		`"Cluster": "tools", "ServiceName": "by-name"`:                     "by-name",
		`"Cluster": "` + home + `cluster/tools", "ServiceName": "by-name"`: "by-name",
		`"Cluster": "tools"`: "by-family",
	} {
		body := fmt.Sprintf(`{%s, "TaskARN": "%stask/tools/1", "Family": "daemon", "Revision": "7"}`, fields, home)
		isSelf := findSelf(t.Context(), metadataEndpoint(t, http.StatusOK, body), zap.NewNop())
		var got []string
		for _, s := range candidates {
			if isSelf(s) {
				got = append(got, s.ARN)
			}
		}
		if want := home + "service/tools/" + want; strings.Join(got, " ") != want {
			t.Errorf("with %s it is %q, want %q", fields, got, want)
		}
	}
}

func TestBadMetadataIsAWarning(t *testing.T) {
	for body, status := range map[string]int{`{"Cluster": "tools", "TaskARN": "x"}`: 500, "<html>": 200, "{}": 200} {
		core, logs := observer.New(zap.WarnLevel)
		if isSelf := findSelf(t.Context(), metadataEndpoint(t, status, body), zap.New(core)); isSelf != nil || logs.Len() != 1 {
			t.Errorf("%d %s: recognizes a service: %v; %d warnings, want 1", status, body, isSelf != nil, logs.Len())
		}
	}
}
