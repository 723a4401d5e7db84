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
		f.Target, f.Cluster = test.target, test.cluster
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
