package status

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func definition(t *testing.T, text string) taskdef.Definition {
	t.Helper()
	d, problems := spec.ReadDefinition(spec.File{Data: []byte(text)})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return d
}

func TestHideValuesInEachPlace(t *testing.T) {
	d := definition(t, `
tags: {owner: tag-1}
proxyConfiguration: {containerName: web, properties: {P: proxy-1}}
volumes: [{name: data, dockerVolumeConfiguration: {driverOpts: {o: driver-1}, labels: {l: volume-1}}}]
containerDefinitions:
  - name: web
    command: [run, --password=command-1]
    entryPoint: [sh, -c, exec app entry-1]
    healthCheck: {command: [CMD, health-1]}
    environment: {A: variable-1}
    secrets: {B: secret-1}
    dockerLabels: {a.b: label-1}
    repositoryCredentials: {credentialsParameter: registry-1}
    firelensConfiguration: {type: fluentbit, options: {k: firelens-1}}
    logConfiguration: {logDriver: splunk, options: {k: option-1}, secretOptions: {k: option-2}}`)
	for value, path := range map[string]string{
		"tag-1":                    "task.tags.owner",
		"proxy-1":                  "task.proxyConfiguration.properties.P",
		"driver-1":                 "task.volumes.data.dockerVolumeConfiguration.driverOpts.o",
		"volume-1":                 "task.volumes.data.dockerVolumeConfiguration.labels.l",
		"command-1":                "containers.web.command",
		"run --password=command-1": "containers.web.command",
		"sh, -c, exec app entry-1": "containers.web.entryPoint",
		"entry-1":                  "containers.web.entryPoint",
		"health-1":                 "containers.web.healthCheck.command",
		"variable-1":               "containers.web.environment.A",
		"secret-1":                 "containers.web.secrets.B",
		"label-1":                  "containers.web.dockerLabels.a.b",
		"registry-1":               "containers.web.repositoryCredentials.credentialsParameter",
		"firelens-1":               "containers.web.firelensConfiguration.options.k",
		"option-1":                 "containers.web.logConfiguration.options.k",
		"option-2":                 "containers.web.logConfiguration.secretOptions.k",
	} {
		got := HideValues(fmt.Errorf("bad %s here", value), taskdef.Definition{}, d).Error()
		if want := "bad <" + path + "> here"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestHideValuesAsECSMayQuoteThem(t *testing.T) {
	// In a message, «» is around what must be hidden.
	for _, c := range [][2]string{
		{"hunter2", "«hunter2» is not «hunter2»."},
		{"swordfish", "bad value «swordfish» here"},
		{"abc", `'«abc»', "«abc»", [«abc»], X=«abc» and this: «abc»`},
		{"abc", "the value «abc» of DB_PASSWORD is bad"},
		{"open\n  the\tdoor ", "bad value «open the door»."},
		{"open\n  the door", `bad value "«open\n the door»"`},
		{`a"b\c<d/é`, `«a\"b\\c\u003cd/é» «a\"b\\c<d\/\u00e9» «a%22b%5Cc%3Cd%2F%C3%A9» «a&#34;b\c&lt;d/é»`},
		{"correcthorsebatterystaple", "'«correcthorseb»...' is too long"},
		{"hunter2", "no access to arn:aws:ssm:us-east-1:123456789012:parameter/«hunter2»"},
		{"web-hunter2", "container web has «web-hunter2»"},

		{"", "nothing is ''"},
		{" ", "nothing is hidden"},
		{"1", "there must be at least 1 container, and at most 10"},
		{"on", "it depends on a container"},
		{"No", "ECS refused RegisterTaskDefinition: No Fargate configuration exists"},
		{"ecs", "ecs:RegisterTaskDefinition was denied"},
		{"web", "container 'web' is invalid"},
		{"memory", "Invalid 'memory' setting"},
		{"production", "family shop-production is busy"},
		{"the container is ready", "the container is invalid"},
		{"us-east-1", "no access to arn:aws:ssm:us-east-1:123456789012:parameter/a"},
		{"payments", "no access to arn:aws:ecs:us-east-1:123456789012:service/payments/web"},
	} {
		d := definition(t, fmt.Sprintf(`{family: shop-production, containerDefinitions: [{name: web, memory: 64, environment: {DB_PASSWORD: %q}}]}`, c[0]))
		message, want := strings.NewReplacer("«", "", "»", "").Replace(c[1]), ""
		for part := range strings.SplitSeq(c[1], "»") {
			before, _, hidden := strings.Cut(part, "«")
			if want += before; hidden {
				want += "<containers.web.environment.DB_PASSWORD>"
			}
		}
		if got := HideValues(errors.New(message), d).Error(); got != want {
			t.Errorf("with the value %q\n got %s\nwant %s", c[0], got, want)
		}
	}
}

func TestHideValuesKeepsTheKindOfError(t *testing.T) {
	if err := HideValues(nil); err != nil {
		t.Errorf("nil became %v", err)
	}
	err := HideValues(&fs.PathError{Err: fs.ErrNotExist})
	if _, ok := errors.AsType[*fs.PathError](err); !ok || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%#v has lost its cause", err)
	}
}
