package deploy

import (
	"maps"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/spf13/pflag"
	"gopkg.in/yaml.v3"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func TestSelfSpecLoads(t *testing.T) {
	const name = "self/ecsreconciler.yaml"
	set := new(spec.Loader).Load([]spec.File{{Name: name, Data: readFile(t, name)}})
	if len(set.Problems) > 0 || len(set.Services) != 1 {
		t.Fatalf("got %d services and the problems %v", len(set.Services), set.Problems)
	}
	service := set.Services[0]
	equal(t, "images that CI owns", len(service.CIOwned), 0)
	if problems := taskdef.Validate(service.Definition.WithFamily(service.Key.Name)); len(problems) > 0 {
		t.Errorf("ECS would object: %v", problems)
	}

	containers := service.Definition.Input().ContainerDefinitions
	if len(containers) != 2 {
		t.Fatalf("got %d containers, want the daemon and its collector", len(containers))
	}
	checkSettingsLoad(t, variables(containers[0]))

	var collector struct {
		Exporters map[string]struct{ Endpoint string }
	}
	must(t, yaml.Unmarshal([]byte(variables(containers[1])["AOT_CONFIG_CONTENT"]), &collector))
	const want = "https://aps-workspaces.us-east-1.amazonaws.com/workspaces/ws-"
	if got := collector.Exporters["prometheusremotewrite"].Endpoint; !strings.HasPrefix(got, want) {
		t.Errorf("the collector writes to %q, want %s…", got, want)
	}
}

// checkSettingsLoad checks that the daemon reads every one of these variables, and accepts its value.
func checkSettingsLoad(t *testing.T, env map[string]string) {
	t.Helper()
	flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	config.AddFlags(flags)
	unread := maps.Clone(env)
	_, err := config.Load(flags, func(name string) string {
		delete(unread, name)
		return env[name]
	})
	must(t, err)
	equal(t, "variables that the daemon ignores", unread, map[string]string{})
}

func variables(c types.ContainerDefinition) map[string]string {
	values := map[string]string{}
	for _, v := range c.Environment {
		values[*v.Name] = *v.Value
	}
	return values
}
