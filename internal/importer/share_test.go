package importer_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/testing/gen"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

var update = flag.Bool("update", false, "rewrite testdata/fleet.txtar")

// newFleet has twelve made-up services in two clusters.
func newFleet(t *testing.T) *fixture {
	f := newFixture(t, t.TempDir())
	f.Clusters = []string{"acme-prod", "acme-staging"}
	var services []struct {
		Cluster, Service string
		LoadBalancer     *ecssim.LoadBalancer
		Definition       json.RawMessage
	}
	f.check(json.Unmarshal(f.sample("fleet.json"), &services))
	for _, s := range services {
		service := ecssim.ServiceSpec{Cluster: s.Cluster, Name: s.Service, Definition: s.Definition}
		if s.LoadBalancer != nil {
			service.LoadBalancers = []ecssim.LoadBalancer{*s.LoadBalancer}
		}
		f.create(service)
	}
	return f
}

func (f *fixture) sample(name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	f.check(err)
	return data
}

// archive returns all the files as one text.
func (f *fixture) archive() string {
	var b strings.Builder
	files := f.files()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&b, "-- %s --\n%s", name, files[name])
	}
	return b.String()
}

func (f *fixture) external(paths ...string) {
	f.External = nil
	for _, text := range paths {
		path, err := taskdef.ParsePath(text)
		f.check(err)
		f.External = append(f.External, path)
	}
}

func TestFleet(t *testing.T) {
	f := newFleet(t)
	f.check(f.live())
	got := f.archive()
	if *update {
		f.check(os.WriteFile("testdata/fleet.txtar", []byte(got), 0o600))
	}
	if diff := cmp.Diff(string(f.sample("fleet.txtar")), got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if lines := strings.Count(got, "\n") - len(f.files()); lines > 500 {
		t.Errorf("the specs have %d lines, want at most 500", lines)
	}
	for _, sidecar := range []string{"nginx", "datadog-agent", "log_router"} {
		if n := strings.Count(got, "- name: "+sidecar+"\n"); n != 1 {
			t.Errorf("%s is written %d times", sidecar, n)
		}
	}
	if n := strings.Count(f.output.String(), "warning"); n != 3 {
		t.Errorf("got %d warnings, want one for each version and one for nginx:\n%s", n, &f.output)
	}
	f.wantInSync(12)

	f.Force = true
	f.check(f.live())
	if diff := cmp.Diff(got, f.archive()); diff != "" {
		t.Errorf("a second import changed the specs:\n%s", diff)
	}
}

func TestExternalFieldsAreLeftOut(t *testing.T) {
	f := newFleet(t)
	f.external("containers.*.environment.DD_VERSION", "containers.*.dockerLabels.com.datadoghq.tags.v*",
		"containers.nginx.image", "containers.log_router", "task.tags.Managed*")
	f.check(f.live())
	wantText(t, f.archive(), "!c41d7e0", "!1.27-3", "!fluent", "!terraform")
	wantText(t, f.files()["templates/nginx.yaml"], "externalFields: [containers.nginx.image]")
	wantText(t, f.files()["templates/common.yaml"], "- containers.*.environment.DD_VERSION\n", "!nginx")
	wantText(t, f.output.String(), "!warning")
	f.wantInSync(12)

	f.Out = t.TempDir()
	f.external("containers.ngnix.image")
	wantRefusal(t, f, "containers.ngnix.image names a container that none")
	f.external("containers.*")
	wantRefusal(t, f, "no container")
}

func TestLaterServiceUsesTheTemplates(t *testing.T) {
	f := newFleet(t)
	f.check(f.live("shop-web", "shop-worker", "orders", "cms", "notifier"))
	before := len(f.files())
	f.check(f.live("acme-prod/payments"))
	wantText(t, f.files()["acme-prod/payments.yaml"], "templates: [datadog-agent, log_router, common, acme-prod]", "Team: pay", "!DD_", "!taskRoleArn")
	if added := len(f.files()) - before; added != 1 {
		t.Errorf("%d files were added, want 1", added)
	}
	f.wantInSync(11)
}

func TestProductionDoesNotInheritFromStaging(t *testing.T) {
	f := newFleet(t)
	for _, cluster := range []string{"acme-staging", "acme-prod"} {
		f.Clusters = []string{cluster}
		f.check(f.live())
	}
	for _, s := range f.load().Services {
		for _, o := range s.Explain() {
			if text := f.files()["templates/"+o.Template+".yaml"]; s.Key.Cluster == "acme-prod" && strings.Contains(text, "staging") {
				t.Fatalf("%s uses:\n%s", s.Key, text)
			}
		}
	}
	f.wantInSync(12)
}

// withEnvironment has one container, with the given names and values.
func withEnvironment(family string, pairs ...string) json.RawMessage {
	var entries []string
	for pair := range slices.Chunk(pairs, 2) {
		entries = append(entries, fmt.Sprintf(`{"name": %q, "value": %q}`, pair[0], pair[1]))
	}
	return fmt.Appendf(nil, `{"family": %q, "cpu": "256", "memory": "512", "networkMode": "awsvpc",
		"containerDefinitions": [{"name": "app", "image": "example/app:1", "environment": [%s]}]}`, family, strings.Join(entries, ","))
}

func TestVariablesStandOnlyForWhatDiffers(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.Clusters = []string{"blue", "green"}
	for cluster, stage := range map[string]string{"blue": "test", "green": "live"} {
		for _, name := range []string{"api", "web"} {
			f.create(ecssim.ServiceSpec{Cluster: cluster, Name: name + "-" + stage, Definition: withEnvironment(name+"-"+stage,
				"STAGE", stage, "DB", "db."+stage+".internal", "PEER", "api-live", "COLOUR", "blue", "SELF", cluster+"/"+name+"-"+stage,
				"PRICE", "$"+stage, "WORD", stage+"ly")})
		}
	}
	f.check(f.live())
	wantText(t, f.files()["templates/common.yaml"], "DB: db.$(vars.env).internal", "PEER: api-live", "COLOUR: blue",
		"SELF: $(service.cluster)/$(service.name)", "!PRICE", "!WORD")
	wantText(t, f.files()["templates/green.yaml"], "env: live", "PRICE: $live", "WORD: lively")
	f.wantInSync(4)
}

// The services of a fleet are one definition, with pieces of text that tempt an
// import to write a variable. Some are imported later than the others.
func TestGeneratedFleetsAreInSync(outer *testing.T) {
	gen.Check(outer, func(t *rapid.T) {
		f := newFixture(t, outer.TempDir())
		f.Clusters = rapid.SampledFrom([][]string{{"web"}, {"prod", "test"}, {"a-prod", "a-test"}, {"a", "a-prod", "vars"}}).Draw(t, "clusters")
		pieces := rapid.SampledFrom([]string{"NAME", "CLUSTER", "ENV", "RANDOM", "web", "prod", "-", "/", "$", "$(", "$(vars.", ".x)", "long-enough", "1"})
		patterns := rapid.SliceOfN(rapid.SliceOfN(pieces, 0, 3), 4, 4).Draw(t, "patterns")
		var all, first []string
		for _, cluster := range f.Clusters {
			for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"web", "web-prod", "prod", "service", "common", "1"}), 1, 4, rapid.ID).Draw(t, "names") {
				value := func(i int) string {
					return strings.NewReplacer("NAME", name, "CLUSTER", cluster, "ENV", strings.TrimPrefix(cluster, "a-"),
						"RANDOM", rapid.SampledFrom([]string{name, name, "web", ""}).Draw(t, "random")).Replace(strings.Join(patterns[i], ""))
				}
				container := func(name string) string {
					return fmt.Sprintf(`{"name": %q, "image": %q, "command": ["run", %q], %s,
						"logConfiguration": {"logDriver": %q, "options": {"tag": %q, "mode": "non-blocking"}}}`,
						name, name+":1", value(0), rapid.SampledFrom([]string{
							fmt.Sprintf(`"environment": [{"name": "A", "value": %q}, {"name": "B", "value": %q}]`, value(1), value(2)),
							fmt.Sprintf(`"environment": [{"name": "B", "value": %q}], "secrets": [{"name": "A", "valueFrom": %q}]`, value(2), "/"+value(1)),
						}).Draw(t, "variables"), rapid.SampledFrom([]string{"fluentd", "fluentd", "splunk"}).Draw(t, "driver"), value(3))
				}
				containers := container(rapid.SampledFrom([]string{"app", name}).Draw(t, "base"))
				if rapid.IntRange(0, 3).Draw(t, "sidecar") < 3 {
					containers += "," + container("envoy")
				}
				f.create(ecssim.ServiceSpec{Cluster: cluster, Name: name,
					Definition: fmt.Appendf(nil, `{"family": "%s-%s", "memory": "512", "containerDefinitions": [%s]}`, cluster, name, containers)})
				if all = append(all, cluster+"/"+name); rapid.Bool().Draw(t, "first") {
					first = append(first, cluster+"/"+name)
				}
			}
		}
		f.check(f.live(first...))
		f.Force = true
		f.check(f.live())
		f.wantInSync(len(all))
	})
}
