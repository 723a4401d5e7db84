package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	product "github.com/ecsreconciler/ecsreconciler/internal/daemon"
	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

const (
	cluster       = "prod"
	templatesName = "templates.yaml"
	registry      = "123456789012.dkr.ecr.us-east-1.amazonaws.com/"
)

// fullEventLog is the 100 events that ECS keeps, and sends with every description. A
// service has that many after a few weeks.
var fullEventLog = slices.Repeat([]string{
	"has started 2 tasks: (task 0f6c5a1e9b7d4c3f8a2e6d1b5c9f7a30) (task 7b3e9d2c6a1f4e8b9c5d0a7f3e2b6c14).",
	"has stopped 2 running tasks: (task 5d8a2f7c1e6b4a9d8c3f0e7b2a5d9c61) (task c2e7b4a9f1d64c0e8b5a3d7f9e1c6b28).",
	"(deployment ecs-svc/4710293856102938475) deployment completed.",
	"has reached a steady state.",
}, 25)

// templatesFile has what every service shares: two sidecars, and five of the
// base container's 20 variables.
func templatesFile(version int) spec.File {
	return spec.File{Name: templatesName, Data: fmt.Appendf(nil, `apiVersion: ecsreconciler/v1
kind: Template
metadata: {name: fargate}
spec:
  cluster: %s
  vars: {region: us-east-1}
  task:
    family: $(service.name)
    networkMode: awsvpc
    requiresCompatibilities: [FARGATE]
    cpu: 512
    memory: 1024
    executionRoleArn: ecsTaskExecutionRole
    taskRoleArn: $(service.name)-task
  container:
    name: app
    environment:
      AWS_REGION: $(vars.region)
      SERVICE_NAME: $(service.name)
      LOG_FORMAT: json
      OTEL_EXPORTER_OTLP_ENDPOINT: http://localhost:4317
      PLATFORM_VERSION: %d
---
apiVersion: ecsreconciler/v1
kind: Template
metadata: {name: web}
spec:
  templates: [fargate]
  container:
    portMappings: [{containerPort: 8080}]
    healthCheck: {command: [CMD, /app, healthcheck]}
    dependsOn: [{containerName: collector, condition: START}]
    logConfiguration: &logs
      logDriver: awslogs
      options:
        awslogs-group: /ecs/$(service.name)
        awslogs-region: $(vars.region)
        awslogs-stream-prefix: ecs
  extraContainers:
    - name: proxy
      image: example/proxy:1.27
      portMappings: [{containerPort: 8443}]
      logConfiguration: *logs
    - name: collector
      image: example/collector:0.40
      essential: false
      command: [--config, /etc/collector.yaml]
      logConfiguration: *logs
`, cluster, version)}
}

func serviceName(i int) string { return fmt.Sprintf("service-%05d", i) }

func serviceFile(i, version int) spec.File {
	data := fmt.Appendf(nil, `apiVersion: ecsreconciler/v1
kind: Service
metadata:
  name: %[1]s
  labels: {team: team-%[2]d}
spec:
  templates: [web]
  container:
    image: %[3]s%[1]s:0
    secrets:
      DATABASE_PASSWORD: /prod/%[1]s/database-password
    environment:
      CONFIG_VERSION: %[4]d
`, serviceName(i), i%20, registry, version)
	for v := range 14 {
		data = fmt.Appendf(data, "      SETTING_%02d: value-%d-of-%s\n", v, v, serviceName(i))
	}
	return spec.File{Name: serviceName(i) + ".yaml", Data: data}
}

// A fleet is a folder of specs, and an ECS that starts out in sync with them.
type fleet struct {
	*cloud
	dir     string
	size    int
	git     bool
	version int // of the last edit or deploy
}

func (b *bench) newFleet(ctx context.Context, size int, git bool, opts ecssim.Options) (*fleet, error) {
	dir, err := os.MkdirTemp(b.dir, "specs-")
	if err != nil {
		return nil, err
	}
	f := &fleet{cloud: newCloud(opts), dir: dir, size: size, git: git}
	b.started = append(b.started, f)
	if err := errors.Join(writeFiles(dir, templatesFile(0)), f.runGit(ctx, "init", "--initial-branch=main"), f.each(f.add)); err != nil {
		return nil, err
	}
	return f, f.commit(ctx)
}

// each does something for each service, and stops at the first error.
func (f *fleet) each(do func(i int) error) (err error) {
	for i := 0; i < f.size && err == nil; i++ {
		err = do(i)
	}
	return err
}

// add creates a service in ECS, and its spec.
func (f *fleet) add(i int) error {
	set := spec.Load(templatesFile(0), serviceFile(i, 0))
	if len(set.Problems) > 0 {
		return fmt.Errorf("the generated spec has a problem: %s", set.Problems[0])
	}
	definition, err := set.Services[0].Definition.MarshalJSON()
	if err != nil {
		return err
	}
	_, err = f.sim.CreateService("terraform", ecssim.ServiceSpec{
		Cluster: cluster, Name: serviceName(i), Definition: definition, Breaker: true, Rollback: true, Age: 24 * time.Hour,
		LoadBalancers: []ecssim.LoadBalancer{{ContainerName: "proxy", ContainerPort: 8443}}, Events: fullEventLog,
	})
	return errors.Join(err, writeFiles(f.dir, serviceFile(i, 0)))
}

// edit commits a change to one variable of each service.
func (f *fleet) edit(ctx context.Context, services ...int) error {
	f.version++
	for _, i := range services {
		if err := writeFiles(f.dir, serviceFile(i, f.version)); err != nil {
			return err
		}
	}
	return f.commit(ctx)
}

// editTemplate commits a change to one variable of every service.
func (f *fleet) editTemplate(ctx context.Context) error {
	f.version++
	return errors.Join(writeFiles(f.dir, templatesFile(f.version)), f.commit(ctx))
}

// deployImage plays CI.
func (f *fleet) deployImage(i int) error {
	f.version++
	_, err := f.sim.DeployImage(ciCaller, cluster, serviceName(i), "app", fmt.Sprintf("%s%s:%d", registry, serviceName(i), f.version))
	return err
}

// sourceWait is how long a daemon waits before it acts on a change. It is the
// same at any size, so wall times leave it out.
func (f *fleet) sourceWait() time.Duration {
	if f.git {
		return 0
	}
	return product.FolderWait
}

func (f *fleet) sourceFlags() []string {
	if f.git {
		return []string{"--git-url", "file://" + f.dir, "--specs", "."}
	}
	return []string{"--specs", f.dir}
}

func (f *fleet) commit(ctx context.Context) error {
	return errors.Join(f.runGit(ctx, "add", "--all"), f.runGit(ctx, "commit", "--message=Edit"))
}

func (f *fleet) runGit(ctx context.Context, args ...string) error {
	if !f.git {
		return nil
	}
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"}, args...)...)
	cmd.Dir, cmd.Env = f.dir, []string{"GIT_CONFIG_NOSYSTEM=1"}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("git %s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return nil
}

// writeFiles replaces each file whole, since a daemon may be reading it.
func writeFiles(dir string, files ...spec.File) error {
	for _, file := range files {
		hidden := filepath.Join(dir, ".next")
		if err := errors.Join(os.WriteFile(hidden, file.Data, 0o600), os.Rename(hidden, filepath.Join(dir, file.Name))); err != nil {
			return err
		}
	}
	return nil
}
