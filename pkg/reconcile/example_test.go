package reconcile_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

func ExampleReconciler_Apply() {
	// Here the service runs app:2, which CI deployed, with LOG_LEVEL=info.
	ecs := exampleECS()

	set := spec.Load(spec.File{Name: "web.yaml", Data: []byte(`
apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: web}
spec:
  cluster: prod
  container: {memory: 256, environment: {LOG_LEVEL: debug}}
`)})
	r := reconcile.New(reconcile.Options{Targets: map[string]reconcile.ECS{spec.DefaultTarget: ecs}})
	r.SetSpecs(reconcile.Specs{Services: set.Services, FetchedAt: time.Now()})

	statuses, err := r.Apply(context.Background(), reconcile.ApplyOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range statuses {
		fmt.Println(s.Key, s.State, s.Revision, s.Images[0].Live)
	}
	// Output: default/prod/web in_sync web:2 app:2
}
