package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// newReconciler returns one with an empty memory, which reaches sim through the
// real SDK and no socket, so that it can run in virtual time.
func newReconciler(t reporter, sim *ecssim.Sim, specFile string) *reconcile.Reconciler {
	t.Helper()
	set := new(spec.Loader).Load([]spec.File{{Name: "spec.yaml", Data: []byte(specFile)}})
	for _, p := range set.Problems {
		if p.IsError() {
			t.Fatalf("%v\n%s", p, specFile)
		}
	}
	client := awsecs.New(aws.Config{
		Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1"), HTTPClient: sim.HTTPClient(us),
		Credentials: credentials.NewStaticCredentialsProvider(us, us, ""),
	}, awsecs.Options{})
	r := reconcile.New(reconcile.Options{Targets: map[string]reconcile.ECS{spec.DefaultTarget: client}})
	r.SetSpecs(reconcile.Specs{Services: set.Services, FetchedAt: time.Now()})
	return r
}

// plan returns the status of r's only service.
func plan(ctx context.Context, t reporter, r *reconcile.Reconciler) reconcile.Status {
	t.Helper()
	statuses, err := r.Plan(ctx)
	must(t, err)
	equal(t, "services", len(statuses), 1)
	return statuses[0]
}

// apply must leave r's only service in sync.
func apply(ctx context.Context, t reporter, r *reconcile.Reconciler) {
	t.Helper()
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	statuses, err := r.Apply(ctx, reconcile.ApplyOptions{})
	must(t, err)
	if s := statuses[0]; s.State != reconcile.InSync {
		t.Fatalf("after apply it is %s: %s\n%+v", s.State, s.Reason, s.Changes)
	}
}

// paste returns a spec for main/web that has a registration's fields as they
// were written, with every image owned by git.
func paste(t reporter, registration []byte) string {
	t.Helper()
	var task map[string]json.RawMessage
	var containers []map[string]json.RawMessage
	must(t, json.Unmarshal(registration, &task))
	for key, value := range task {
		if strings.EqualFold(key, "containerDefinitions") {
			must(t, json.Unmarshal(value, &containers))
			delete(task, key)
		}
	}
	containers[0]["imageOwner"] = []byte(`"git"`)
	return fmt.Sprintf(`apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: web}
spec:
  cluster: main
  ignoreChecks: [service-settings] # a pasted definition may be for any kind of service
  task: %s
  container: %s
  extraContainers: %s
`, encode(t, task), encode(t, containers[0]), encode(t, containers[1:]))
}

func encode(t reporter, v any) []byte {
	t.Helper()
	data, err := json.Marshal(v)
	must(t, err)
	return data
}
