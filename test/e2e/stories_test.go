package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/examples"
	"github.com/ecsreconciler/ecsreconciler/internal/demo"
	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// example returns the demo's account, and a shell in a copy of examples/.
func example(t *testing.T) (*ecssim.Sim, *shell) {
	t.Parallel()
	sim, err := demo.NewAccount()
	must(t, err)
	sh := newShell(t, serve(t, sim))
	must(t, os.CopyFS(sh.dir, examples.FS))
	return sim, sh
}

func TestTheExamplesAreValid(t *testing.T) {
	sim, sh := example(t)
	sh.dir = "../.."
	sh.run(0, "validate", "--specs", "examples/specs")
	sh.run(0, "validate", "--config", "config.example.yaml")
	equal(t, "calls", sim.Counts(), nil)
}

func TestASidecarIsAddedAndATemplateFixStillArrives(t *testing.T) {
	sim, sh := example(t)
	check := func(stopTimeout int32) {
		t.Helper()
		task := decode(t, live(t, sim, "prod", "atlantis"))
		equal(t, "containers", len(task.ContainerDefinitions), 2)
		base, sidecar := task.ContainerDefinitions[0], task.ContainerDefinitions[1]
		equal(t, "task CPU", task.CPU, "1024")
		equal(t, "container CPU", []int32{base.Cpu, sidecar.Cpu}, []int32{768, 128})
		equal(t, "essential", []bool{*base.Essential, *sidecar.Essential}, []bool{true, false})
		equal(t, "image", *base.Image, "example/atlantis:0.35")
		equal(t, "volumes from", *base.VolumesFrom[0].SourceContainer, *sidecar.Name)
		equal(t, "start condition", base.DependsOn[0].Condition, "SUCCESS")
		equal(t, "stop timeout", *base.StopTimeout, stopTimeout)
	}

	sh.run(2, "plan")
	wantWrites(t, sim)
	sh.run(0, "apply")
	wantWrites(t, sim, register, update)
	check(60)

	sh.edit("specs/templates/atlantis.yaml", "stopTimeout: 60", "stopTimeout: 120")
	sh.run(0, "apply")
	check(120)
	staging := decode(t, live(t, sim, "staging", "atlantis")).ContainerDefinitions
	equal(t, "staging's containers", len(staging), 1)
	equal(t, "staging's stop timeout", *staging[0].StopTimeout, 120)
	equal(t, "writes", len(sim.Writes()), 4)
	sh.run(0, "plan")
}

func TestContainersOfDifferentShapes(t *testing.T) {
	for cluster, form := range map[string]string{"prod": "pasted JSON", "staging": "one JSON string"} {
		t.Run(form, func(t *testing.T) {
			sim, sh := example(t)
			name := cluster + "/worker"
			sh.run(0, "apply", name)
			wantWrites(t, sim)

			sh.edit("specs/"+name+".yaml", "statsd:0.10", "statsd:0.11")
			sh.run(0, "apply", name)
			sh.run(0, "apply", name)
			wantWrites(t, sim, register, update)

			containers := decode(t, live(t, sim, cluster, "worker")).ContainerDefinitions
			scanner, statsd := containers[1], containers[2]
			contains(t, *scanner.RepositoryCredentials.CredentialsParameter, ":secret:registry-")
			equal(t, "scanner's secret", *scanner.Secrets[0].ValueFrom, "/"+cluster+"/scanner/license")
			equal(t, "statsd's image", *statsd.Image, "example/statsd:0.11")
			if statsd.RepositoryCredentials != nil || len(statsd.Secrets)+len(statsd.Command)+len(statsd.PortMappings) > 0 {
				t.Errorf("statsd has fields that it was not given: %+v", statsd)
			}
		})
	}
}

func TestPastedAttributesAreExplainedAndNotSent(t *testing.T) {
	sim, sh := example(t)
	sh.edit("specs/prod/reports.yaml", "placementConstraints:",
		"requiresAttributes: [{name: com.amazonaws.ecs.capability.docker-remote-api.1.21}]\n    placementConstraints:")
	plan, _ := sh.run(0, "plan", "reports")
	contains(t, plan, "reports.yaml:", "task.requiresAttributes", "ECS infers", "placementConstraints")

	sh.edit("specs/prod/reports.yaml", "r6i", "r7i")
	sh.run(0, "apply", "reports")
	if request := string(sim.Writes()[0].Body); strings.Contains(request, "requiresAttributes") || strings.Contains(request, "docker-remote-api") {
		t.Errorf("the attributes were sent: %s", request)
	}
	task := decode(t, live(t, sim, "prod", "reports"))
	equal(t, "constraint", task.PlacementConstraints[0].Expression, "attribute:ecs.instance-type =~ r7i.*")
	equal(t, "ECS inferred attributes", len(task.RequiresAttributes) > 0, true)
	sh.run(0, "apply", "reports")
	wantWrites(t, sim, register, update)
}

func TestCIOwnsTheImageAndGitTheRest(t *testing.T) {
	sim, sh := example(t)
	deploy := func(caller string, edit ecssim.Edit) {
		_, err := sim.Deploy(caller, "prod", "api", ecssim.Deploy{Edit: edit})
		must(t, err)
	}
	check := func() {
		t.Helper()
		r := live(t, sim, "prod", "api")
		got := []string{r.Caller, r.Image("api"), apiVariable(r, "GIT_SHA"), apiVariable(r, "LOG_LEVEL"), decode(t, r).Memory}
		equal(t, "the live revision", got, []string{us, "example/api:v42", "8d41e07", "warn", "1024"})
		wantWrites(t, sim, register, update)
	}
	d := sh.startDaemon("--selector=team=shop")
	d.awaitState("prod-api:1", "in_sync")

	deploy("ci", ecssim.Edit{Image: "example/api:v42", SetVariables: map[string]string{"GIT_SHA": "8d41e07"}})
	d.awaitSweeps(3)
	d.awaitState("prod-api:2", "in_sync")
	contains(t, d.metrics(), `ecsreconciler_image_deploys_total{cluster="prod",service="api",target="default"} 1`)
	sh.run(0, "plan", "prod/api")
	wantWrites(t, sim)

	// The family's latest revision is not what the service runs, so its image must not be taken.
	_, err := sim.Clone("ci", "prod-api", ecssim.Edit{Image: "example/api:never-deployed"})
	must(t, err)
	sh.edit("specs/prod/api.yaml", "LOG_LEVEL: info", "LOG_LEVEL: warn")
	d.awaitState("prod-api:4", "in_sync")
	check()

	deploy("console", ecssim.Edit{TaskFields: map[string]json.RawMessage{"memory": []byte(`"2048"`)}})
	d.awaitState("prod-api:6", "in_sync")
	check()
	contains(t, d.log(), "change task.memory")
	equal(t, "exit status", d.stop(syscall.SIGTERM), 0)
}

func TestWhatECSFillsInIsNoDrift(t *testing.T) {
	sim, sh := example(t)
	sh.run(0, "apply", "mailer")
	wantWrites(t, sim)

	sh.edit("specs/prod/mailer.yaml", "BATCH_SIZE: 50", "BATCH_SIZE: 100")
	sh.run(0, "apply", "mailer")
	wantWrites(t, sim, register, update)
	r := live(t, sim, "prod", "mailer")
	contains(t, string(r.JSON), `"cpu":0`, `"portMappings":[]`, `"systemControls":[]`, `"capabilities":{"add":[],"drop":[]}`)

	// Without our tags, only the comparison can find it in sync.
	for key := range r.Tags {
		must(t, sim.UntagRevision("ci", r.ARN, key))
	}
	d := sh.startDaemon("--selector=team=shop")
	d.awaitSweeps(3)
	d.awaitState("prod-mailer:2", "in_sync")
	sh.run(0, "plan", "mailer")
	wantWrites(t, sim)
	equal(t, "revisions", len(sim.Revisions("prod-mailer")), 2)
}
