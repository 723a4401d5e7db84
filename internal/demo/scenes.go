package demo

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

var (
	prodAPI         = service{"prod", "api"}
	prodAtlantis    = service{"prod", "atlantis"}
	prodMailer      = service{"prod", "mailer"}
	prodReports     = service{"prod", "reports"}
	prodWorker      = service{"prod", "worker"}
	stagingAPI      = service{"staging", "api"}
	stagingAtlantis = service{"staging", "atlantis"}
)

// Each scene can be played alone.
var scenes = []scene{
	{"Add a sidecar without restating the base container", sidecar,
		"The sidecar runs, and the template's fix reached the container beside it."},
	{"Paste containers of different shapes as JSON", shapes,
		"Each container has its own fields, and nulls and empty lists are no drift."},
	{"Paste requiresAttributes from the console", attributes,
		"The attributes were not sent, and the placement constraint was."},
	{"CI owns the image, and git owns the rest", ownership,
		"CI's image outlived a commit and a repair."},
	{"ECS fills in defaults", defaults,
		"One commit made one revision, and ECS's additions made none."},
	{"A bad commit", badCommit,
		"ECS rolled it back, and it was not sent again."},
	{"Staging goes first", stagingFirst,
		"The bad template never reached production, and the unrelated commit did."},
	{"A new service is one file", newService,
		"The service was created, and a setting that was edited by hand came back without a restart."},
	{"A cron job follows its service", cronJob,
		"The job has the image that rolled out, and never had the one that did not."},
	{"CI deploys in the middle of our update", overtaken,
		"The service runs CI's image with our change on top."},
}

// withoutSidecar returns the specs as they were before the first scene.
func withoutSidecar(specs commit) commit {
	before, _, _ := strings.Cut(specs.text(prodAtlantis.file()), "\n\n")
	return specs.with(prodAtlantis.file(), before)
}

func sidecar(t *tour) {
	hasSidecar := func(r ecssim.Revision) bool {
		base, side := container(r, "atlantis"), container(r, "config")
		return side.Essential != nil && !*side.Essential && len(base.VolumesFrom) == 1 && base.Cpu == 768 && stored(r).CPU == "1024"
	}
	hasFix := func(r ecssim.Revision) bool { return aws.ToInt32(container(r, "atlantis").StopTimeout) == 120 }

	t.narrate("git", "%s gains a sidecar", prodAtlantis.file())
	t.merge(t.head().with(prodAtlantis.file(), t.examples.text(prodAtlantis.file())), prodAtlantis)
	t.awaitRollout(prodAtlantis, "the sidecar", hasSidecar)

	t.narrate("git", "templates/atlantis.yaml, which two services share, gets a fix")
	t.merge(t.edited("templates/atlantis.yaml", "stopTimeout: 60", "stopTimeout: 120"), prodAtlantis, stagingAtlantis)
	t.awaitRollout(stagingAtlantis, "the fix", hasFix)
	t.awaitRollout(prodAtlantis, "the fix and the sidecar", func(r ecssim.Revision) bool { return hasFix(r) && hasSidecar(r) })
}

func shapes(t *tour) {
	t.showSpec(prodWorker, `"Secrets"`)
	t.narrate("git", "the second container gets a new image")
	plan := t.merge(t.edited(prodWorker.file(), "statsd:0.10", "statsd:0.11"), prodWorker)
	t.expect(len(plan.Services) == 1 && len(plan.Services[0].Changes) == 1, "the image is the only change")
	t.awaitRollout(prodWorker, "the new image", func(r ecssim.Revision) bool { return r.Image("statsd") == "example/statsd:0.11" })

	scanner, statsd := container(t.live(prodWorker), "scanner"), container(t.live(prodWorker), "statsd")
	t.expect(scanner.RepositoryCredentials != nil && len(scanner.Secrets) == 1, "scanner has its credentials and its secret")
	t.expect(statsd.RepositoryCredentials == nil && len(statsd.Secrets) == 0, "statsd has neither")
}

func attributes(t *tour) {
	const pasted = "requiresAttributes: [{name: com.amazonaws.ecs.capability.docker-remote-api.1.21}]\n    placementConstraints:"
	t.git.head.Store(new(t.edited(prodReports.file(), "placementConstraints:", pasted)))
	plan := t.showPlan(t.head(), reconcile.InSync, prodReports)
	t.expect(len(plan.Problems()) == 1, "the plan has one warning")

	t.narrate("git", "placementConstraints asks for another instance type")
	t.git.head.Store(new(t.edited(prodReports.file(), "r6i.*", "r7i.*")))
	t.awaitRollout(prodReports, "the new constraint", func(r ecssim.Revision) bool {
		constraints := stored(r).PlacementConstraints
		return len(constraints) == 1 && strings.HasSuffix(aws.ToString(constraints[0].Expression), "r7i.*")
	})
	sent := slices.ContainsFunc(t.sim.Writes(), func(c ecssim.Call) bool { return bytes.Contains(c.Body, []byte("requiresAttributes")) })
	t.expect(!sent, "no request had requiresAttributes")
}

func ownership(t *tour) {
	const image = "example/api:v42"
	isRight := func(r ecssim.Revision) bool {
		return r.Image("api") == image && variable(r, "api", "LOG_LEVEL") == "warn"
	}

	t.narrate("CI", "deploys %s", image)
	t.deploy("ci", prodAPI, ecssim.Edit{Image: image, SetVariables: map[string]string{"GIT_SHA": "8d41e07"}})
	t.showPlan(t.head(), reconcile.InSync, prodAPI)
	t.expectNoWrite(prodAPI)
	t.showMetric("image_deploys_total", 1, prodAPI.labels()...)
	t.showMetric("drift", 0, prodAPI.labels()...)

	t.narrate("git", "changes one variable")
	t.merge(t.edited(prodAPI.file(), "LOG_LEVEL: info", "LOG_LEVEL: warn"), prodAPI)
	t.awaitRollout(prodAPI, "the variable with CI's image", isRight)

	t.narrate("console", "someone doubles the memory by hand")
	t.handEdit(prodAPI, ecssim.Edit{TaskFields: map[string]json.RawMessage{"memory": []byte(`"2048"`)}})
	t.awaitRollout(prodAPI, "the repair", func(r ecssim.Revision) bool { return isRight(r) && stored(r).Memory == "1024" })
	t.showLive(prodAPI, "LOG_LEVEL")
}

func defaults(t *tour) {
	t.showSpec(prodMailer, "capabilities")
	t.narrate("git", "changes one variable")
	t.git.head.Store(new(t.edited(prodMailer.file(), "BATCH_SIZE: 50", "BATCH_SIZE: 100")))
	t.awaitRollout(prodMailer, "the variable", func(r ecssim.Revision) bool { return variable(r, "mailer", "BATCH_SIZE") == "100" })

	filled := []string{`"cpu":0`, `"portMappings":[]`, `"systemControls":[]`, `"capabilities":{"add":[],"drop":[]}`}
	for _, field := range filled {
		t.expect(bytes.Contains(t.live(prodMailer).JSON, []byte(field)), "ECS stored %s", field)
	}
	t.narrate("ECS", "stores %s", strings.ReplaceAll(strings.Join(filled, ", "), `"`, ""))
	t.showPlan(t.head(), reconcile.InSync, prodMailer)
	t.expectNoWrite(prodMailer)
	t.expect(len(t.sim.Revisions(prodMailer.family())) == 2, "the daemon registered one revision")
	t.showMetric("normalization_gaps_total", 0)
}

func badCommit(t *tour) {
	good := t.live(stagingAPI)
	t.narrate("git", "sets a value with which the tasks crash")
	t.merge(t.edited(stagingAPI.file(), "CACHE_HOST: redis", "CACHE_HOST: broken"), stagingAPI)
	t.waitFor("the rollback, and the bad revision to be deregistered", func(metrics scrape) bool {
		bad, _ := t.sim.Revision(stagingAPI.family() + ":2")
		return bad.Status == "INACTIVE" && hasState(metrics, stagingAPI, reconcile.Failed)
	})
	t.expectNoWrite(stagingAPI)
	t.showActions(stagingAPI, reconcile.EventRevisionDeregistered)
	t.showMetric("service_state", 1, stagingAPI.labels(label("state", "failed"))...)
	t.showMetric("drift", 1, stagingAPI.labels()...)

	ours := slices.DeleteFunc(t.sim.Deployments(stagingAPI.cluster, stagingAPI.name), func(d ecssim.Deployment) bool { return d.Caller != daemonCaller })
	t.expect(len(ours) == 1 && ours[0].Outcome == ecssim.RolledBack, "the daemon made one deployment, which was rolled back")
	t.expect(t.live(stagingAPI).ARN == good.ARN, "the service is back on the good revision")
}

func stagingFirst(t *tour) {
	before := len(t.sim.Revisions(prodAtlantis.family()))
	t.narrate("git", "templates/atlantis.yaml gets a value with which the tasks crash")
	t.merge(t.edited("templates/atlantis.yaml", "ATLANTIS_PORT: 4141", "ATLANTIS_PORT: broken"), prodAtlantis, stagingAtlantis)
	t.waitFor("the rollout to fail in staging", func(metrics scrape) bool { return hasState(metrics, stagingAtlantis, reconcile.Failed) })
	t.showActions(stagingAtlantis, reconcile.EventRevisionDeregistered)
	t.showMetric("service_held", 1, prodAtlantis.labels(label("by", "stuck_wave"))...)

	t.narrate("git", "changes a variable of %s", prodWorker)
	t.git.head.Store(new(t.edited(prodWorker.file(), "QUEUE: orders", "QUEUE: orders-v2")))
	t.awaitRollout(prodWorker, "the variable", func(r ecssim.Revision) bool { return variable(r, "worker", "QUEUE") == "orders-v2" })
	t.expectNoWrite(prodAtlantis)
	t.expect(len(t.sim.Revisions(prodAtlantis.family())) == before && variable(t.live(prodAtlantis), "atlantis", "ATLANTIS_PORT") == "4141",
		"%s has no new revision", prodAtlantis)
}

const searchSpec = `apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: search, labels: {team: shop, env: prod}}
spec:
  cluster: prod
  templates: [fargate]
  create: true
  container: {image: example/search:v1}
  service:
    launchType: FARGATE
    networkConfiguration: {awsvpcConfiguration: {subnets: [subnet-a, subnet-b]}}
    deploymentConfiguration: {deploymentCircuitBreaker: {enable: true, rollback: true}}
`

func newService(t *tour) {
	search := service{"prod", "search"}
	t.narrate("git", "adds %s", search.file())
	t.git.head.Store(new(append(slices.Clip(t.head()), spec.File{Name: search.file(), Data: []byte(searchSpec)})))
	t.showSpec(search, "create", "image", "Configuration")
	t.awaitRollout(search, "its first revision", func(r ecssim.Revision) bool { return r.Image("search") == "example/search:v1" })

	t.narrate("console", "someone turns its circuit breaker off")
	if t.err == nil {
		t.err = t.sim.SetSettings("console", search.cluster, search.name, []byte(`{"deploymentConfiguration": {"deploymentCircuitBreaker": {"enable": false}}}`))
	}
	t.showActions(search, reconcile.EventServiceUpdated)
	t.waitFor("the breaker to be on", func(scrape) bool {
		found, _ := t.sim.Service(search.cluster, search.name)
		return strings.Contains(found.Settings, `"enable":true`)
	})
	t.expect(len(t.sim.Deployments(search.cluster, search.name)) == 1, "the service has had one deployment")
}

func overtaken(t *tour) {
	const image = "example/api:v43"
	// The hook runs after the daemon's last read and before its update takes
	// effect, which is the one moment that no check of its own can cover.
	ci := sync.OnceValues(func() (ecssim.Deployment, error) {
		return t.sim.DeployImage("ci", prodAPI.cluster, prodAPI.name, "api", image)
	})
	t.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
		if r.Caller == daemonCaller && r.Operation == "UpdateService" {
			_, _ = ci() // checked below
		}
		return ecssim.Fault{}
	})

	t.narrate("git", "changes one variable")
	t.merge(t.edited(prodAPI.file(), "POOL_SIZE: 10", "POOL_SIZE: 20"), prodAPI)
	t.narrate("CI", "deploys %s between the daemon's last read and its update", image)
	t.awaitRollout(prodAPI, "the variable with CI's image", func(r ecssim.Revision) bool {
		return r.Image("api") == image && variable(r, "api", "POOL_SIZE") == "20"
	})
	theirs, err := ci()
	overwritten := slices.ContainsFunc(t.sim.Deployments(prodAPI.cluster, prodAPI.name), func(d ecssim.Deployment) bool {
		r, _ := t.sim.Revision(d.Revision)
		return d.PreviousID == theirs.ID && r.Image("api") != image
	})
	t.expect(err == nil && overwritten, "our update overwrote CI's deploy")
	t.showLive(prodAPI, "POOL_SIZE")
}
