//go:build integration

package importer_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/testing/mototest"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

func TestMotoIsInSync(t *testing.T) {
	config := awsConfig(mototest.Start(t))
	api := ecs.NewFromConfig(config)
	f := newFixture(t, t.TempDir())
	f.client = awsecs.New(config, awsecs.Options{OnRequest: func(operation, _ string) {
		if !strings.HasPrefix(operation, "List") && !strings.HasPrefix(operation, "Describe") {
			t.Errorf("%s was called", operation)
		}
	}})
	_, err := api.CreateCluster(t.Context(), &ecs.CreateClusterInput{ClusterName: &f.Clusters[0]})
	f.check(err)

	const services = 12
	for i := range services + 1 {
		name := fmt.Sprint("service-", i)
		value, _ := json.Marshal(awkward[i*2])
		definition, _ := spec.ReadDefinition(spec.File{Data: fmt.Appendf(nil, `{"family": %q, "cpu": "0.25 vCPU", "memory": "512",
			"executionRoleArn": "exec", "tags": {"team": "web"}, "containerDefinitions": [%s,
			{"name": "app", "image": "%sapp:1", "portMappings": [{"containerPort": 80}], "environment": {"VALUE": %s}}]}`, name, agent, ecr, value)})
		registered, err := api.RegisterTaskDefinition(t.Context(), definition.Input())
		f.check(err)
		_, err = api.CreateService(t.Context(), &ecs.CreateServiceInput{
			Cluster: &f.Clusters[0], ServiceName: &name, TaskDefinition: registered.TaskDefinition.TaskDefinitionArn, DesiredCount: new(int32(0)),
		})
		f.check(err)
	}
	// moto goes on listing a deleted service.
	_, err = api.DeleteService(t.Context(), &ecs.DeleteServiceInput{Cluster: &f.Clusters[0], Service: new("service-0")})
	f.check(err)

	f.check(f.live())
	wantText(t, f.output.String(), "Imported 12 services and 2 templates", "service-0: deleted")
	f.wantInSync(services)
}
