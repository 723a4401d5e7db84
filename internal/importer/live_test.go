package importer_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/internal/console"
	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/importer"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestPagesThroughALargeCluster(t *testing.T) {
	f := newFixture(t, t.TempDir())
	for i := range 235 {
		f.add(fmt.Sprint("service-", i), agent)
	}
	f.check(f.live())
	// The simulator's pages are half as long as asked.
	if diff := cmp.Diff(map[string]int{"ListServices": 5, "DescribeServices": 24, "DescribeTaskDefinition": 235}, f.sim.Counts()); diff != "" {
		t.Errorf("calls (-want +got):\n%s", diff)
	}
	wantText(t, f.output.String(), "Imported 235 services and 1 template")
	f.wantInSync(235)
}

func TestUnreadableServicesDoNotLoseTheOthers(t *testing.T) {
	f := newFixture(t, t.TempDir())
	for _, name := range []string{"api", "hidden", "secret", "web"} {
		f.add(name)
	}
	f.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
		if slices.Contains(r.Services, "hidden") || strings.Contains(r.Resource, "secret") {
			return ecssim.Fault{Kind: ecssim.Deny}
		}
		return ecssim.Fault{}
	})
	if err := f.live(); !errors.Is(err, console.ErrFailed) {
		t.Errorf("got %v, want a failure", err)
	}
	wantText(t, f.output.String(), "could not import hidden: ecs:DescribeServices was denied", "could not import secret: ecs:DescribeTaskDefinition was denied")
	f.wantInSync(2)
}

func TestServicesThatCannotBeManaged(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.create(ecssim.ServiceSpec{Name: "blue", Controller: "CODE_DEPLOY", Definition: registration("prod-blue")})
	f.add("old")
	f.check(f.sim.SetServiceStatus("terraform", "main", "old", "INACTIVE"))
	f.check(f.live())
	wantText(t, f.output.String(), "Cannot be managed:\n  blue: deployed by the CODE_DEPLOY controller")
	wantText(t, f.files()["main/blue.yaml"], "family: prod-blue")

	if err := f.live("old", "typo"); !errors.Is(err, console.ErrFailed) || len(f.files()) != 1 {
		t.Errorf("got %v and %v, want a failure and no new file", err, f.files())
	}
	wantText(t, f.output.String(), "could not import old, typo: cluster main has no such service", "!Next:")
}

func TestInterruptWritesNothing(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.add("api")
	f.add("web")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f.sim.SetAfter(func(c ecssim.Call) {
		if strings.Contains(c.Resource, "web") {
			cancel()
		}
	})
	wantError(t, f.Live(ctx, f.client), "interrupted")
	wantPaths(t, f)
}

func TestBadIdentities(t *testing.T) {
	for _, test := range []struct{ target, cluster, name, want string }{
		{"default", "../main", "web", "not a cluster's name"},
		{"../prod", "main", "web", "not a target's name"},
		{"default", "main", "..", "not a service's name"},
		{"default", "main", "other/web", "not in cluster main"},
		{"default", "default", "", "has no services"},
		{"default", "typo", "", `no cluster "typo"`},
	} {
		f := newFixture(t, t.TempDir())
		f.Target, f.Clusters[0] = test.target, test.cluster
		wantError(t, f.live(strings.Fields(test.name)...), test.want)
		wantPaths(t, f)
	}
}

// ECS is not known to store either of these.
func TestUntrueSpecIsAFailure(t *testing.T) {
	for container, want := range map[string]string{
		`{"image": "x"}`: "containers.web: could not be written as it is",
		`{"name": "web", "image": "x", "dockerLabels": {"": "x"}}`: "a name is empty",
	} {
		f := newFixture(t, t.TempDir())
		f.create(ecssim.ServiceSpec{Name: "web", Definition: []byte(`{"family": "web", "containerDefinitions": [` + container + `]}`)})
		if err := f.live(); !errors.Is(err, console.ErrFailed) {
			t.Errorf("got %v, want a failure", err)
		}
		wantText(t, f.output.String(), want)
	}
}

func TestNamesAmongSeveralClusters(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.Clusters = []string{"main", "other"}
	for _, key := range [][2]string{{"main", "api"}, {"main", "jobs"}, {"main", "web"}, {"other", "api"}, {"other", "web"}} {
		f.create(ecssim.ServiceSpec{Cluster: key[0], Name: key[1], Definition: registration(key[1])})
	}
	if err := f.live("web", "jobs", "other/api", "other/jobs", "typo"); !errors.Is(err, console.ErrFailed) {
		t.Errorf("got %v, want a failure", err)
	}
	wantPaths(t, f, "main/jobs.yaml", "main/web.yaml", "other/api.yaml", "other/web.yaml")
	wantText(t, f.output.String(), "other/jobs: cluster other has no such", "typo: cluster main or other has no such")
	wantRefusal(t, f, "name them: main/api")
	wantError(t, f.file(registration("web")), "one --cluster")
}

// shortARNs is an ECS whose services are from before ARNs had the cluster in them.
type shortARNs struct{ importer.ECS }

func (e shortARNs) Services(ctx context.Context, cluster string, names []string) (map[string]*reconcile.Service, error) {
	services, err := e.ECS.Services(ctx, cluster, names)
	for _, s := range services {
		s.ARN = strings.Replace(s.ARN, "/"+cluster+"/", "/", 1)
	}
	return services, err
}

func TestUnusualServicesAreFlagged(t *testing.T) {
	f := newFixture(t, t.TempDir())
	f.add("api")
	f.create(ecssim.ServiceSpec{Name: "web", Express: true, Definition: registration("web")})
	f.check(f.live())
	wantText(t, f.output.String(), "web.yaml:1:1: warning: this is an Express Mode service", "!also in", "!short ARN")
	f.Force = true
	f.check(f.Live(t.Context(), shortARNs{f.client}))
	wantText(t, f.output.String(), "api.yaml:1:1: warning: this service has a short ARN", "(also in web)")
}
