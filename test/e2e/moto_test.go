//go:build integration

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/internal/testing/mototest"
)

const motoSpec = `apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: web}
spec:
  cluster: main
  task:
    networkMode: awsvpc
    requiresCompatibilities: [FARGATE]
    cpu: 256
    memory: 512
    tags: {team: shop}
  container:
    portMappings: [{containerPort: 80}]
    environment: {LEVEL: info}
`

// A motoService is main/web in moto, as the other actors see it.
type motoService struct {
	t   *testing.T
	api *ecs.Client
}

// web is what the tests vary in a revision.
type web struct{ Image, Level, Memory, Team string }

func startMoto(t *testing.T) (motoService, *shell) {
	t.Parallel()
	url := mototest.Start(t)
	m := motoService{t, ecs.New(ecs.Options{
		Region: "us-east-1", BaseEndpoint: &url, HTTPClient: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
		Credentials: credentials.NewStaticCredentialsProvider("ci", "ci", ""),
	})}
	_, err := m.api.CreateCluster(t.Context(), &ecs.CreateClusterInput{ClusterName: new("main")})
	must(t, err)
	_, err = m.api.CreateService(t.Context(), &ecs.CreateServiceInput{
		Cluster: new("main"), ServiceName: new("web"), DesiredCount: new(int32(1)),
		TaskDefinition: m.register(web{"example/web:1", "info", "512", "shop"}),
	})
	must(t, err)
	sh := newShell(t, url)
	sh.write("specs/web.yaml", motoSpec)
	return m, sh
}

func (m motoService) register(w web) (arn *string) {
	m.t.Helper()
	in := &ecs.RegisterTaskDefinitionInput{
		Family: new("web"), NetworkMode: "awsvpc", RequiresCompatibilities: []types.Compatibility{"FARGATE"}, Cpu: new("256"), Memory: &w.Memory,
		ContainerDefinitions: []types.ContainerDefinition{{
			Name: new("web"), Image: &w.Image,
			PortMappings: []types.PortMapping{{ContainerPort: new(int32(80))}},
			Environment:  []types.KeyValuePair{{Name: new("LEVEL"), Value: &w.Level}},
		}},
	}
	if w.Team != "" {
		in.Tags = []types.Tag{{Key: new("team"), Value: &w.Team}}
	}
	out, err := m.api.RegisterTaskDefinition(m.t.Context(), in)
	must(m.t, err)
	return out.TaskDefinition.TaskDefinitionArn
}

func (m motoService) deploy(w web) {
	m.t.Helper()
	_, err := m.api.UpdateService(m.t.Context(), &ecs.UpdateServiceInput{Cluster: new("main"), Service: new("web"), TaskDefinition: m.register(w)})
	must(m.t, err)
}

// live returns the number and content of the revision that the service runs.
func (m motoService) live() (int, web) {
	m.t.Helper()
	services, err := m.api.DescribeServices(m.t.Context(), &ecs.DescribeServicesInput{Cluster: new("main"), Services: []string{"web"}})
	must(m.t, err)
	out, err := m.api.DescribeTaskDefinition(m.t.Context(), &ecs.DescribeTaskDefinitionInput{
		TaskDefinition: services.Services[0].TaskDefinition, Include: []types.TaskDefinitionField{"TAGS"},
	})
	must(m.t, err)
	c := out.TaskDefinition.ContainerDefinitions[0]
	w := web{Image: *c.Image, Level: *c.Environment[0].Value, Memory: *out.TaskDefinition.Memory}
	for _, tag := range out.Tags {
		if aws.ToString(tag.Key) == "team" {
			w.Team = *tag.Value
		}
	}
	return int(out.TaskDefinition.Revision), w
}

// want checks what the service runs, and that no revision has been registered since.
func (m motoService) want(revision int, content web) {
	m.t.Helper()
	number, got := m.live()
	equal(m.t, "the live revision", got, content)
	equal(m.t, "its number", number, revision)
	all, err := m.api.ListTaskDefinitions(m.t.Context(), &ecs.ListTaskDefinitionsInput{})
	must(m.t, err)
	equal(m.t, "revisions", len(all.TaskDefinitionArns), revision)
}

const noHistory = "deployment history is unavailable"

func TestPlanAndApplyAgainstMoto(t *testing.T) {
	m, sh := startMoto(t)
	sh.run(0, "plan")

	m.deploy(web{"example/web:2", "info", "512", "shop"})
	sh.run(0, "plan")
	sh.run(0, "apply")
	m.want(2, web{"example/web:2", "info", "512", "shop"})

	sh.edit("specs/web.yaml", "LEVEL: info", "LEVEL: warn")
	plan, _ := sh.run(2, "plan")
	contains(t, plan, "containers.web.environment.LEVEL: info -> warn")
	_, log := sh.run(0, "apply")
	equal(t, "warnings about history", strings.Count(log, noHistory), 1)
	m.want(3, web{"example/web:2", "warn", "512", "shop"})

	m.deploy(web{"example/web:2", "warn", "1024", "shop"})
	plan, _ = sh.run(2, "plan")
	contains(t, plan, "task.memory: 1024 -> 512")
	sh.run(0, "apply")
	m.want(5, web{"example/web:2", "warn", "512", "shop"})

	m.deploy(web{"example/web:3", "warn", "512", ""})
	sh.run(2, "plan")
	sh.run(0, "apply")
	sh.run(0, "plan")
	m.want(6, web{"example/web:3", "warn", "512", "shop"})
}

func TestRunAgainstMoto(t *testing.T) {
	m, sh := startMoto(t)
	d := sh.startDaemon()
	settles := func(revision int, content web) {
		t.Helper()
		d.awaitState(fmt.Sprint("web:", revision), "in_sync")
		d.awaitSweeps(2)
		m.want(revision, content)
	}
	settles(1, web{"example/web:1", "info", "512", "shop"})

	m.deploy(web{"example/web:2", "info", "512", ""}) // CI drops the tag
	settles(2, web{"example/web:2", "info", "512", "shop"})

	sh.edit("specs/web.yaml", "LEVEL: info", "LEVEL: warn")
	settles(3, web{"example/web:2", "warn", "512", "shop"})

	m.deploy(web{"example/web:2", "warn", "1024", "shop"})
	settles(5, web{"example/web:2", "warn", "512", "shop"})

	sh.run(0, "healthcheck", "--listen", d.address)
	equal(t, "exit status", d.stop(syscall.SIGTERM), 0)
	equal(t, "warnings about history", strings.Count(d.log(), noHistory), 1)
}
