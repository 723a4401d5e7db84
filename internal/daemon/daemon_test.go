package daemon

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"go.uber.org/goleak"
	"go.uber.org/zap/zaptest"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/source"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// simulate returns an ECS whose cluster "main" has services with 64 MiB each.
func simulate(t *testing.T, names ...string) *ecssim.Sim {
	t.Helper()
	sim := ecssim.New(ecssim.Options{})
	for _, name := range names {
		definition := fmt.Appendf(nil, `{"family": %q, "containerDefinitions": [{"name": %[1]q, "image": "app:1", "memory": 64}]}`, name)
		if _, err := sim.CreateService("terraform", ecssim.ServiceSpec{Cluster: "main", Name: name, Definition: definition, Age: time.Hour}); err != nil {
			t.Fatal(err)
		}
	}
	return sim
}

func options(t *testing.T, sim *ecssim.Sim, src source.Source) Options {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	cfg := config.Default()
	cfg.Interval = 50 * time.Millisecond
	return Options{
		Config: cfg, Source: src, Listener: listener, Logger: zaptest.NewLogger(t),
		Connect: func(onRequest func(operation, code string)) (map[string]reconcile.ECS, error) {
			client := awsecs.New(aws.Config{
				Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1"), HTTPClient: sim.HTTPClient("daemon"),
				Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
			}, awsecs.Options{OnRequest: onRequest, APIShare: 100})
			return map[string]reconcile.ECS{spec.DefaultTarget: client}, nil
		},
	}
}

// start runs a daemon until the test ends, and returns its address.
func start(t *testing.T, opts Options) string {
	t.Helper()
	ended := make(chan error)
	go func() { ended <- Run(t.Context(), opts) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Errorf("Run: %v", err)
		}
	})
	return opts.Listener.Addr().String()
}

// awaitPage waits until the status and body of a page contain want.
func awaitPage(t *testing.T, address, path, want string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		resp, err := get(t.Context(), "http://"+address+path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		if page := resp.Status + "\n" + string(body); strings.Contains(page, want) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("%s lacks %q:\n%s", path, want, page)
		}
	}
}

func TestOutlastsOutagesAtTheStart(t *testing.T) {
	sim, repo := simulate(t, "web"), &repository{}
	repo.fail("git is down")
	sim.SetFault(func(ecssim.Request) ecssim.Fault { return ecssim.Fault{Kind: ecssim.Deny} })
	address := start(t, options(t, sim, repo))
	awaitPage(t, address, "/", "git is down")
	awaitPage(t, address, "/healthz", "200 OK")

	repo.commit("a", "{memory: 128}")
	awaitPage(t, address, "/metrics", `state="error"`)
	if err := CheckHealth(t.Context(), address); err == nil || !strings.Contains(err.Error(), "readyz") {
		t.Errorf("before ECS has answered, the health check says %v", err)
	}

	sim.SetFault(nil)
	awaitPage(t, address, "/metrics", `state="in_sync"`)
	awaitPage(t, address, "/metrics", `operation="UpdateService"} 1`)
	_, port, _ := net.SplitHostPort(address)
	for _, host := range []string{"127.0.0.1", "", "0.0.0.0", "::"} {
		if err := CheckHealth(t.Context(), net.JoinHostPort(host, port)); err != nil {
			t.Errorf("host %q: %v", host, err)
		}
	}
}

func TestRepairsDriftWhileTheSourceIsDown(t *testing.T) {
	sim, repo := simulate(t, "web"), &repository{}
	repo.commit("a", "{memory: 64}")
	address := start(t, options(t, sim, repo))
	awaitPage(t, address, "/metrics", `state="in_sync"`)

	repo.fail("git is down")
	awaitPage(t, address, "/", "git is down")
	if _, err := sim.Deploy("console", "main", "web", ecssim.Deploy{Edit: ecssim.Edit{SetVariables: map[string]string{"A": "1"}}}); err != nil {
		t.Fatal(err)
	}
	awaitPage(t, address, "/metrics", `revision="web:3"`)
}

func TestUpdatesItsOwnServiceLast(t *testing.T) {
	names, dir := []string{"a", "b", "c"}, t.TempDir()
	for _, name := range names {
		text := "{apiVersion: ecsreconciler/v1, kind: Service, metadata: {name: " + name + "}, spec: {cluster: main, container: {memory: 128}}}"
		if err := os.WriteFile(filepath.Join(dir, name+".yaml"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	sim := simulate(t, names...)
	opts := options(t, sim, source.NewFolder(dir))
	opts.MetadataURI = metadataEndpoint(t, http.StatusOK, `{"Cluster": "main", "ServiceName": "a", "TaskARN": "`+home+`task/main/1"}`)
	awaitPage(t, start(t, opts), "/metrics", `operation="UpdateService"} 3`)

	updates := slices.DeleteFunc(sim.Writes(), func(c ecssim.Call) bool { return c.Operation != "UpdateService" })
	if updates[2].Service != "a" {
		t.Errorf("the updates were %v; want a last", updates)
	}
}

func TestFailsWithoutItsFolderOrListener(t *testing.T) {
	opts := options(t, simulate(t), source.NewFolder(filepath.Join(t.TempDir(), "nowhere")))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := Run(ctx, opts); err == nil || !strings.Contains(err.Error(), "nowhere") {
		t.Errorf("without its folder: %v", err)
	}
	// That closed the listener.
	opts.Source = &repository{}
	if err := Run(ctx, opts); err == nil || !strings.Contains(err.Error(), "serving HTTP") {
		t.Errorf("without its listener: %v", err)
	}
}

func TestNoAnswerIsUnhealthy(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	if err := CheckHealth(t.Context(), server.Listener.Addr().String()); err == nil || !strings.Contains(err.Error(), "no answer") {
		t.Errorf("the health check says %v", err)
	}
}

func TestFindsACommitAtTheSourcesOwnInterval(t *testing.T) {
	sim, repo := simulate(t, "web"), &repository{}
	repo.commit("a", "{memory: 64}")
	opts := options(t, sim, repo)
	opts.Config.Interval, opts.Config.SourceInterval = time.Hour, 50*time.Millisecond
	address := start(t, opts)
	awaitPage(t, address, "/metrics", `state="in_sync"`)

	repo.commit("b", "{memory: 128}")
	awaitPage(t, address, "/metrics", `operation="UpdateService"} 1`)
}
