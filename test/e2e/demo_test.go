package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// misled returns a shell whose every setting points somewhere that the demo must not go.
func misled(t *testing.T) *shell {
	t.Parallel()
	trap := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("the demo followed a setting of the user's: %s %s", r.Method, r.URL)
	}))
	t.Cleanup(trap.Close)
	sh := newShell(t, trap.URL)
	sh.env = append(sh.env, "AWS_PROFILE=absent", "AWS_REGION=eu-west-1", "AWS_USE_FIPS_ENDPOINT=true",
		"ECSRECONCILER_MODE=observe", "ECSRECONCILER_CONFIG=absent.yaml", "ECSRECONCILER_LISTEN=nonsense")
	for _, name := range []string{
		"AWS_ENDPOINT_URL_ECS", "AWS_ENDPOINT_URL_SSM", "AWS_ENDPOINT_URL_ECR", "AWS_ENDPOINT_URL_SECRETS_MANAGER", "AWS_ENDPOINT_URL_IAM", "AWS_ENDPOINT_URL_CLOUDWATCH_LOGS",
		"AWS_ENDPOINT_URL_EVENTBRIDGE", "AWS_ENDPOINT_URL_SCHEDULER",
		"HTTP_PROXY", "HTTPS_PROXY", "ECSRECONCILER_GIT_URL", "ECS_CONTAINER_METADATA_URI_V4",
	} {
		sh.env = append(sh.env, name+"="+trap.URL)
	}
	return sh
}

func TestTheDemoNeedsNoSettingsAndNoDisk(t *testing.T) {
	sh := misled(t)
	sh.env = append(sh.env, "TMPDIR="+filepath.Join(sh.dir, "absent"))
	out, errOut := sh.run(0, "demo")
	equal(t, "scenes that happened", strings.Count(out, "✓"), 10)
	contains(t, out, "~ containers.api.environment.LOG_LEVEL: info -> warn", `ecsreconciler_drift{cluster="staging",service="api",target="default"} 1`)
	equal(t, "stderr", errOut, "")
	equal(t, "colour in a pipe", strings.Contains(out, "\x1b"), false)
	written, err := os.ReadDir(sh.dir)
	must(t, err)
	equal(t, "files written", len(written), 0)
}

func TestAnUnfinishedDemoExitsOne(t *testing.T) {
	p := start(t, misled(t).command("demo"))
	p.awaitLog(`1/\d`)
	equal(t, "exit status", p.stop(syscall.SIGINT), 1)
	contains(t, p.log(), "interrupted")
}

func TestOtherCommandsCanJoinAServedDemo(t *testing.T) {
	host := misled(t)
	host.env = append(host.env, "TMPDIR="+host.dir)
	p := start(t, host.command("demo", "--serve", "--listen=127.0.0.1:0"))
	p.awaitLog("Ctrl-C")
	d := daemon{p, p.awaitLog(`Status page +http://(\S+)/`)}
	contains(t, get(t, "http://"+d.address+"/"), "atlantis")

	guest := &shell{t: t, dir: p.awaitLog(`Specs +(\S+)`)}
	for _, export := range regexp.MustCompile(`(?m)^ *export (.*)`).FindAllStringSubmatch(p.log(), -1) {
		guest.env = append(guest.env, strings.Fields(strings.ReplaceAll(export[1], "'", ""))...)
	}
	contains(t, strings.Join(guest.env, " "), "AWS_ENDPOINT_URL=http://127.0.0.1:", "AWS_EC2_METADATA_DISABLED=true")
	guest.run(0, "plan")

	guest.run(0, "pause", "prod/api")
	d.awaitState("prod-api:1", "paused")
	guest.edit("prod/api.yaml", "LOG_LEVEL: info", "LOG_LEVEL: warn")
	// One reference of each kind, so that every client is used.
	guest.edit("prod/api.yaml", "  task: {cpu: 512, memory: 1024}\n", `  task: {cpu: 512, memory: 1024, taskRoleArn: api}
  extraContainers:
    - name: proxy
      image: 123456789012.dkr.ecr.eu-west-1.amazonaws.com/proxy:1
      secrets: {A: /prod/a, B: 'arn:aws:secretsmanager:eu-west-1:123456789012:secret:b-AbCdEf'}
      logConfiguration: {logDriver: awslogs, options: {awslogs-group: proxy, awslogs-region: eu-west-1, awslogs-stream-prefix: ecs}}
`)
	guest.run(2, "plan")
	guest.run(0, "resume", "prod/api")
	p.awaitLog("deployed prod-api:2")
	for _, operation := range []string{"DescribeImages", "DescribeSecret", "DescribeParameters", "GetRole", "DescribeLogGroups"} {
		contains(t, d.metrics(), `code="OK",operation="`+operation+`"`)
	}

	equal(t, "exit status", p.stop(syscall.SIGINT), 0)
	left, err := os.ReadDir(host.dir)
	must(t, err)
	equal(t, "files left behind", len(left), 0)
}
