package e2e

import (
	"encoding/json"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestEachCaseGetsItsVerdict(t *testing.T) {
	files, err := filepath.Glob("../../testdata/cases/*.json")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no cases: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { judge(t, file) })
		})
	}
}

func judge(t *testing.T, file string) {
	var c struct {
		Verdict, Why  string
		Written, Live json.RawMessage
		LiveTags      []struct{ Key, Value string }
	}
	must(t, json.Unmarshal([]byte(read(t, file)), &c))
	tags := map[string]string{}
	for _, tag := range c.LiveTags {
		tags[tag.Key] = tag.Value
	}
	sim := ecssim.New(ecssim.Options{})
	revision, err := sim.Load(c.Live, tags)
	must(t, err)
	_, err = sim.CreateService("terraform", ecssim.ServiceSpec{Cluster: "main", Name: "web", TaskDefinition: revision.ARN})
	must(t, err)

	specFile := paste(t, c.Written)
	want := map[string]reconcile.State{"same": reconcile.InSync, "different": reconcile.Drifted}[c.Verdict]
	if got := plan(t.Context(), t, newReconciler(t, sim, specFile)); got.State != want {
		t.Fatalf("got %s (%s), want %s: %s\n%+v", got.State, got.Reason, c.Verdict, c.Why, got.Changes)
	}

	// The verdict must hold for writes too, and a repair must be the last.
	apply(t.Context(), t, newReconciler(t, sim, specFile))
	if want == reconcile.Drifted {
		wantWrites(t, sim, register, update)
		apply(t.Context(), t, newReconciler(t, sim, specFile))
	}
	wantWrites(t, sim)
}
