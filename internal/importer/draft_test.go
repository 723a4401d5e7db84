package importer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

func TestSpecReadsAsIfWrittenByHand(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.create(ecssim.ServiceSpec{Name: "shop", Definition: []byte(`{
		"family": "prod-shop", "cpu": "0.5 vCPU", "memory": "1024", "networkMode": "awsvpc", "requiresCompatibilities": ["FARGATE"],
		"executionRoleArn": "exec", "volumes": [{"name": "data", "host": {}}],
		"tags": [{"key": "team", "value": "sales"}, {"key": "gitCommit", "value": "main"}, {"key": "ecsreconciler:service", "value": "x"}],
		"containerDefinitions": [
			{"name": "proxy", "image": "nginx:1.27", "cpu": 0, "essential": true, "environment": []},
			{"name": "migrate", "image": "` + ecr + `shop:3", "essential": false, "command": ["sh", "-c", "set -e\n./migrate\n"]},
			{"name": "shop", "image": "` + ecr + `shop:3", "portMappings": [{"containerPort": 8080}],
			 "environment": [{"name": "V", "value": "1.10"}, {"name": "DEBUG", "value": "no"}, {"name": "PATTERN", "value": "$(vars.x)"}],
			 "secrets": [{"name": "DB_PASSWORD", "valueFrom": "/shop/db"}],
			 "healthCheck": {"command": ["CMD", "/check"], "retries": 5},
			 "mountPoints": [{"sourceVolume": "data", "containerPath": "/data", "readOnly": false}]}]}`)})
	f.check(f.live())
	want := map[string]string{"main/shop.yaml": `apiVersion: ecsreconciler/v1
kind: Service
metadata:
  name: shop
spec:
  cluster: main
  task:
    family: prod-shop
    cpu: 512
    memory: 1024
    networkMode: awsvpc
    requiresCompatibilities: [FARGATE]
    executionRoleArn: arn:aws:iam::123456789012:role/exec
    volumes:
      - {name: data}
    tags:
      team: sales
  container: # no image: CI deploys it
    portMappings:
      - {containerPort: 8080}
    environment:
      DEBUG: "no"
      PATTERN: $$(vars.x)
      V: "1.10"
    secrets:
      DB_PASSWORD: /shop/db
    mountPoints:
      - {sourceVolume: data, containerPath: /data}
    healthCheck:
      command: [CMD, /check]
      retries: 5
  extraContainers:
    - name: migrate
      imageOwner: ci
      essential: false
      command:
        - sh
        - -c
        - |
          set -e
          ./migrate
    - name: proxy
      image: nginx:1.27
`}
	if diff := cmp.Diff(want, f.files()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	wantText(t, f.output.String(), "will be left alone: gitCommit\n", "!warning")
	f.wantInSync(1)
}

func TestBaseContainer(t *testing.T) {
	const router, setup = `router, "firelensConfiguration": {"type": "fluentbit"}`, `setup, "essential": false`
	for name, test := range map[string]struct {
		containers, balanced []string
		want                 string
	}{
		"load-balanced":            {[]string{"a", "web", "z"}, []string{"z"}, "z"},
		"one of two load-balanced": {[]string{"a", "m", "web"}, []string{"m", "web"}, "web"},
		"named like the service":   {[]string{"a", "web"}, nil, "web"},
		"first essential":          {[]string{router, setup, "z", "a"}, nil, "z"},
		"a router alone":           {[]string{router}, nil, "router"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, t.TempDir())
			service := ecssim.ServiceSpec{Name: "web"}
			var containers []string
			for i, c := range test.containers {
				name, _, _ := strings.Cut(c, ",")
				containers = append(containers, fmt.Sprintf(`{"name": %q, "image": "x", "portMappings": [{"containerPort": %d}]%s}`, name, 80+i, c[len(name):]))
				if slices.Contains(test.balanced, name) {
					service.LoadBalancers = append(service.LoadBalancers, ecssim.LoadBalancer{ContainerName: name, ContainerPort: 80 + i})
				}
			}
			service.Definition = fmt.Appendf(nil, `{"family": "f", "containerDefinitions": [%s]}`, strings.Join(containers, ","))
			f.create(service)
			f.check(f.live())
			if got := f.load().Services[0].Definition.Images()[0].Container; got != test.want {
				t.Errorf("the base is %s, want %s", got, test.want)
			}
		})
	}
}

func TestBaseIsTheApplication(t *testing.T) {
	for _, test := range []struct{ balanced, other, want string }{
		{"nginx:1.27", `"image": "` + ecr + `shop:1"`, "other"},
		{"public.ecr.aws/appmesh/aws-appmesh-envoy:v1", `"image": "example/shop:1"`, "other"},
		{ecr + "shop-nginx:1", `"image": "` + ecr + `shop:1"`, "other"},
		{"nginx:1.27", `"image": "public.ecr.aws/datadog/agent:7"`, "web"},
		{"nginx:1.27", `"image": "example/assets:1", "essential": false`, "web"},
		{ecr + "site-nginx:1", `"image": "vendor/sensor:1"`, "web"},
		{ecr + "nginx-admin:1", `"image": "` + ecr + `jobs:1"`, "web"},
	} {
		f := newFixture(t, t.TempDir())
		f.create(ecssim.ServiceSpec{Name: "web", LoadBalancers: []ecssim.LoadBalancer{{ContainerName: "web", ContainerPort: 80}}, Definition: fmt.Appendf(nil,
			`{"family": "web", "containerDefinitions": [{"name": "web", "image": %q, "portMappings": [{"containerPort": 80}]}, {"name": "other", %s}]}`,
			test.balanced, test.other)})
		f.check(f.live())
		if got := f.load().Services[0].Definition.Images()[0].Container; got != test.want {
			t.Errorf("%+v gave the base %s", test, got)
		}
		f.wantInSync(1)
	}
}

func TestVariablesOfADeployAreFlagged(t *testing.T) {
	flagged := strings.Fields("BUILD_NUMBER GIT_SHA GITHUB_RUN_ID CI_COMMIT_SHA buildId DEPLOYED_AT APP_VERSION VERSION SENTRY_RELEASE IMAGE_TAG")
	var pairs []string
	for _, name := range append(strings.Fields("PYTHON_VERSION KAFKA_AUTO_COMMIT API_VERSION BUILD_DIR RUN_MODE"), flagged...) {
		pairs = append(pairs, name, "7")
	}
	f := newFixture(t, t.TempDir())
	f.NoTemplates = true
	for _, name := range []string{"api", "jobs", "web"} {
		f.create(ecssim.ServiceSpec{Name: name, Definition: []byte(strings.Replace(string(withEnvironment(name, pairs...)), `"app"`, `"`+name+`"`, 1))})
	}
	f.check(f.live())
	for _, name := range flagged {
		wantText(t, f.output.String(), "containers.*.environment."+name+": looks as if it describes one deploy")
	}
	if got := f.output.String(); strings.Count(got, "warning") != len(flagged) || strings.Count(got, "(also in jobs, web)") != len(flagged) {
		t.Errorf("want one warning for each of %v:\n%s", flagged, got)
	}
}

func TestImageOwners(t *testing.T) {
	for _, test := range []struct {
		base, extra  string
		byCI, warned bool
	}{
		{ecr + "web:1", ecr + "other:1", true, false},
		{ecr + "web:1", "840364872350.dkr.ecr.us-east-1.amazonaws.com/envoy:1", false, false},
		{ecr + "web:1", "datadog/agent:7", false, false},
		{"example/web:1", "docker.io/example/jobs:1", true, false},
		{"localhost/web", "web:1.2", false, false},
		{"example/web:1", ecr + "app:1", false, true},
		{"example/web:1", "nginx:1.27", false, false},
		{"example/web:latest", "redis:latest", false, false},
		{ecr + "web:3f2a9c1", ecr + "platform/nginx:1.27-3", false, true},
		{ecr + "web:3f2a9c1", ecr + "web-nginx:77e0b1d", true, false},
		{ecr + "web:12", ecr + "web-nginx:12", true, false},
		{"ghcr.io/acme/web:12", "ghcr.io/acme/web-nginx:7", false, true},
		{"registry.acme.example/web:12", "registry.acme.example/platform/envoy:7", false, true},
		{"acme/web:12", "acme/invoice-exporter:7", false, true},
		{"acme/web:12", "prom/statsd-exporter:v0.27", false, false},
		{"web:12", "nginx:1.27", false, false},
		{"public.ecr.aws/acme/web:12", "public.ecr.aws/nginx/nginx:1.27", false, false},
		{ecr + "web:12", "ghcr.io/acme/jobs:sha-77e0b1d", false, true},
		{ecr + "web:12", "vendor/sensor:2.32.20241210", false, false},
		{ecr + "web:12", "amazon/cloudwatch-agent:1.247350.0b251780", false, false},
	} {
		f := newFixture(t, t.TempDir())
		f.create(ecssim.ServiceSpec{Name: "web", Definition: fmt.Appendf(nil,
			`{"family": "web", "containerDefinitions": [{"name": "web", "image": %q}, {"name": "extra", "image": %q}]}`, test.base, test.extra)})
		f.check(f.live())
		s := f.load().Services[0]
		images := s.Definition.Images()
		warned := strings.Contains(f.output.String(), "set imageOwner: ci")
		if slices.Contains(s.CIOwned, "extra") != test.byCI || images[0].Ref != "" || (images[1].Ref == "") != test.byCI || warned != test.warned {
			t.Errorf("%+v gave CI %v, the images %v and:\n%s", test, s.CIOwned, images, &f.output)
		}
	}
}

// If import takes the wrong container for the application, git owns the image that CI deploys.
func TestDoubtfulOwnersAreFlagged(t *testing.T) {
	const router = `, "firelensConfiguration": {"type": "fluentbit"}`
	for _, test := range []struct{ front, other, more, warned string }{
		{"ghcr.io/acme/site-nginx:12", "vendor/sensor:1", "", "front"},
		{ecr + "mirror/nginx:1.27", "ghcr.io/acme/shop:12", "", "other"},
		{ecr + "shop:12", ecr + "fluent-bit:7", router, "other"},
		{"acme/shop:12", "906394416424.dkr.ecr.us-east-1.amazonaws.com/aws-for-fluent-bit:stable", router, ""},
		{"nginx:1.27", "ghcr.io/acme/shop:12", "", ""},
		{"envoyproxy/envoy:v1.31", ecr + "shop:12", "", ""},
		{ecr + "site-nginx:12", "datadog/agent:7", "", ""},
	} {
		f := newFixture(t, t.TempDir())
		f.create(ecssim.ServiceSpec{Name: "web", LoadBalancers: []ecssim.LoadBalancer{{ContainerName: "front", ContainerPort: 80}}, Definition: fmt.Appendf(nil,
			`{"family": "web", "containerDefinitions": [{"name": "front", "image": %q, "portMappings": [{"containerPort": 80}]}, {"name": "other", "image": %q%s}]}`,
			test.front, test.other, test.more)})
		f.check(f.live())
		for _, name := range []string{"front", "other"} {
			if strings.Contains(f.output.String(), name+".image: is owned by git") != (name == test.warned) {
				t.Errorf("%+v gave:\n%s", test, &f.output)
			}
		}
	}
}

func TestTagsOfADeployAreNotDeclared(t *testing.T) {
	kept := map[string]string{"team": "web", "CostCenter": "4711001", "Environment": "prod", "runtime": "go", "ManagedBy": "terraform"}
	f := newFixture(t, t.TempDir())
	arn := f.add("web").Primary.ARN
	f.check(f.sim.TagRevision("terraform", arn, kept))
	f.check(f.sim.TagRevision("ci", arn, map[string]string{
		"BuildNumber": "7", "deployed-by": "someone", "source": "3f2a9c1", "app": "v1.2.3", "at": "2024-01-02T10:00:00Z", "ecsreconciler:x": "1",
	}))
	f.check(f.live())
	if diff := cmp.Diff(kept, f.load().Services[0].Definition.Tags()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	wantText(t, f.output.String(), "BuildNumber, app, at, deployed-by, source\n")

	f.Force = true
	f.check(f.file([]byte(`{"family": "web", "containerDefinitions": [{"name": "web"}],
		"tags": {"commit": "abc", "aws:cloudformation:stack-name": "x", "ecsreconciler:x": "1"}}`)))
	wantText(t, f.files()["main/web.yaml"], "commit: abc", "!aws:", "!ecsreconciler:")
	wantText(t, f.output.String(), "task.tags.commit: looks as if it describes one deploy")
}

func TestWarningsNameVariablesAndHideValues(t *testing.T) {
	f := newFixture(t, t.TempDir())
	for _, name := range []string{"api", "web"} {
		f.add(name, `{"name": "agent", "image": "agent:7", "environment": [{"name": "API_KEY\u001b[2J", "value": "hunter2"}]}`)
	}
	f.add("jobs", `{"name": "worker", "image": "`+ecr+`worker:3f2a9c1", "command": ["run", "--password=hunter2"], "environment": [
		{"name": "DB", "value": "postgres://u:hunter2@db/x"}, {"name": "GIT_SHA", "value": "3f2a9c1"}, {"name": "LEVEL", "value": "info"}]}`)
	f.check(f.live())
	wantText(t, f.output.String(), "environment.DB: looks like a secret", "worker.command: looks like a secret",
		"environment.GIT_SHA: holds the image's tag", "!hunter2", "!3f2a9c1", "!LEVEL", "!\x1b")
	if n := strings.Count(f.output.String(), "API_KEY"); n != 1 {
		t.Errorf("a template's secret was named %d times, want once", n)
	}
}

func TestUnfinishedRolloutIsFlagged(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.sim.SetTiming(ecssim.Timing{Rollout: time.Hour})
	f.add("web")
	_, err := f.sim.DeployImage("ci", "main", "web", "web", ecr+"app:2")
	f.check(err)
	f.check(f.live())
	wantText(t, f.output.String(), "a deployment that is IN_PROGRESS")
}

func TestFileNamesItsService(t *testing.T) {
	for _, test := range []struct{ family, container, given, want, wantFamily string }{
		{"web", "app", "", "web", ""},
		{"web", "app", "main/shop", "shop", "web"},
		{"../<family>", "app", "", "app", "../<family>"},
		{"", "<name>", "", "service", ""},
	} {
		f := newFixture(t, t.TempDir())
		f.check(f.file(fmt.Appendf(nil, `{"family": %q, "containerDefinitions": [{"name": %q}]}`, test.family, test.container), strings.Fields(test.given)...))
		if s := f.load().Services[0]; s.Key.Name != test.want || s.Definition.Family() != test.wantFamily {
			t.Errorf("%+v gave %v", test, f.files())
		}
	}
}
