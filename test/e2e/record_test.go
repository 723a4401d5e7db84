package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// A reporter is a *testing.T or a *rapid.T.
type reporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

func equal[T any](t reporter, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("no %q in:\n%s", part, text)
		}
	}
}

// wantWrites checks which writes were tried on the wire since the last check.
func wantWrites(t reporter, sim *ecssim.Sim, want ...string) {
	t.Helper()
	var got []string
	for _, call := range sim.Writes() {
		got = append(got, call.Operation)
	}
	equal(t, "writes", got, want)
	sim.ResetCalls()
}

const register, update = "RegisterTaskDefinition", "UpdateService"

func live(t reporter, sim *ecssim.Sim, cluster, name string) ecssim.Revision {
	t.Helper()
	service, ok := sim.Service(cluster, name)
	if !ok || !service.Steady {
		t.Fatalf("%s/%s is missing or not steady: %+v", cluster, name, service.Listed)
	}
	return service.Primary
}

// A definition is the part of a stored revision that the stories are about.
type definition struct {
	CPU, Memory          string
	PlacementConstraints []struct{ Type, Expression string }
	RequiresAttributes   []struct{ Name string }
	ContainerDefinitions []types.ContainerDefinition
}

func decode(t *testing.T, r ecssim.Revision) (d definition) {
	t.Helper()
	must(t, json.Unmarshal(r.JSON, &d))
	return d
}

func apiVariable(r ecssim.Revision, name string) string {
	value, _ := r.Variable("api", name)
	return value
}
