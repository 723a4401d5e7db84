//go:build integration

package e2e

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
)

const motoNewService = `apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: search}
spec:
  cluster: main
  create: true
  container: {image: example/search:1, memory: 256}
  service: {desiredCount: 2, launchType: EC2, placementConstraints: [{type: distinctInstance}], propagateTags: SERVICE}
`

func TestCreationAndSettingsAgainstMoto(t *testing.T) {
	m, sh := startMoto(t)
	wantSearch := func(propagateTags string) {
		t.Helper()
		out, err := m.api.DescribeServices(t.Context(), &ecs.DescribeServicesInput{Cluster: new("main"), Services: []string{"search"}})
		must(t, err)
		s := out.Services[0]
		equal(t, "count, constraints and propagateTags", []any{s.DesiredCount, len(s.PlacementConstraints), string(s.PropagateTags)}, []any{int32(2), 1, propagateTags})
		contains(t, aws.ToString(s.TaskDefinition), "search:1")
		plan, _ := sh.run(0, "plan", "search")
		contains(t, plan, "No changes")
	}
	sh.write("specs/search.yaml", motoNewService)
	sh.run(2, "plan")
	sh.run(0, "apply")
	wantSearch("SERVICE")

	sh.edit("specs/search.yaml", "propagateTags: SERVICE", "propagateTags: TASK_DEFINITION")
	sh.run(2, "plan")
	sh.run(0, "apply")
	wantSearch("TASK_DEFINITION")

	_, err := m.api.DeleteService(t.Context(), &ecs.DeleteServiceInput{Cluster: new("main"), Service: new("search"), Force: new(true)})
	must(t, err)
	out, _ := sh.run(1, "apply")
	contains(t, out, "apply main/search")
}
