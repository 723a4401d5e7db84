package reconcile_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/testing/gen"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// cannedECS answers with one description of a service, whose revision is in sync.
type cannedECS struct{ service json.RawMessage }

func (c cannedECS) Do(r *http.Request) (*http.Response, error) {
	reply := `{"taskDefinition": {"taskDefinitionArn": "arn:aws:ecs:us-east-1:123456789012:task-definition/app:1", "family": "app", "status": "ACTIVE",
		"containerDefinitions": [{"name": "app", "image": "app:1", "memory": 256}]}}`
	if strings.HasSuffix(r.Header.Get("X-Amz-Target"), "DescribeServices") {
		reply = fmt.Sprintf(`{"services": [%s]}`, c.service)
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(reply))}, nil
}

func TestServiceCases(t *testing.T) {
	files, _ := filepath.Glob("../../testdata/service-cases/*.json")
	if len(files) < 22 {
		t.Fatalf("found %d cases", len(files))
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			var c struct {
				Verdict, Why  string
				Written, Live json.RawMessage
			}
			var written bytes.Buffer
			data, err := os.ReadFile(file)
			if err != nil || json.Unmarshal(data, &c) != nil || json.Compact(&written, c.Written) != nil {
				t.Fatal("cannot read it", err)
			}
			set := spec.Load(spec.File{Name: "app.yaml", Data: fmt.Appendf(nil,
				"apiVersion: ecsreconciler/v1\nkind: Service\nmetadata: {name: app}\nspec:\n  cluster: main\n  container: {memory: 256}\n  service: %s\n", &written)})
			r := reconcile.New(reconcile.Options{Targets: map[string]reconcile.ECS{spec.DefaultTarget: awsecs.New(aws.Config{
				Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1:1"), HTTPClient: cannedECS{c.Live}, Credentials: aws.AnonymousCredentials{},
			}, awsecs.Options{})}})
			r.SetSpecs(reconcile.Specs{Services: set.Services})
			statuses, err := r.Plan(t.Context())
			want := map[string]reconcile.Code{"same": reconcile.CodeMatchesSpec, "different": reconcile.CodeChangePending}[c.Verdict]
			if err != nil || len(set.Problems) > 0 || statuses[0].Code != want {
				t.Errorf("want %s, because: %s\ngot %+v, %v", want, c.Why, statuses, err)
			}
		})
	}
}

// valueAt returns the JSON at a path of what the simulator stores. What is empty or false counts as absent.
func valueAt(settings, path string) string {
	value := json.RawMessage(settings)
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		_ = json.Unmarshal(value, &object) // nothing is under what is absent
		value = object[key]
	}
	return strings.NewReplacer("[]", "", "false", "").Replace(string(value))
}

func TestGeneratedSettingsConvergeInOneUpdate(t *testing.T) {
	var stories []story
	for seed := range uint64(60) {
		stories = append(stories, story{name: fmt.Sprint(seed), tell: func(w *world) {
			r := rand.New(rand.NewPCG(seed, 0))
			w.networked()
			w.editSettings(`{"forceNewDeployment":true,` + gen.LiveSettings(r)[1:])
			w.wait(settled)
			before, _ := w.sim.Service("prod", "web")
			declared, paths := gen.Settings(r, 1+r.IntN(8))
			w.commit("web", "old", awsvpc, "service: "+declared)
			restarts := slices.ContainsFunc(w.plan()[0].Changes, restartsTasks)

			for range 2 {
				w.equal("warnings of "+declared, len(w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec).Warnings), 0)
			}
			w.equal("at most one update, of "+declared, len(w.sent()) <= 1, true)
			w.equal("it restarts if the plan says so", w.updates() == 1, restarts)
			after, _ := w.sim.Service("prod", "web")
			for _, path := range gen.SettingPaths() {
				if !slices.Contains(paths, path) {
					w.equal(path+", which is not declared", valueAt(after.Settings, path), valueAt(before.Settings, path))
				}
			}
		}})
	}
	tell(t, eitherWay(stories))
}

func restartsTasks(c taskdef.Change) bool {
	setting, _ := taskdef.SettingAt(c.Path)
	return setting.Effect == taskdef.RestartsTasks
}
