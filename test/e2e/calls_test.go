package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// The fleet has clusters of 25, 10 and 1 services. The ten share one revision.
const (
	fleetBatches   = 3 + 1 + 1
	fleetRevisions = 25 + 1 + 1
)

func newFleet(t *testing.T) (sim *ecssim.Sim, specFile string) {
	sim = ecssim.New(ecssim.Options{})
	var documents []string
	for cluster, n := range map[string]int{"big": 25, "shared": 10, "small": 1} {
		for i := range n {
			service := ecssim.ServiceSpec{Cluster: cluster, Name: fmt.Sprint(cluster, i), Age: time.Hour}
			if cluster == "shared" && i > 0 {
				service.TaskDefinition = "shared0:1"
			} else {
				service.Definition = fmt.Appendf(nil, `{"family": %q, "containerDefinitions": [{"name": "app", "image": "app:1", "memory": 64}]}`, service.Name)
			}
			_, err := sim.CreateService("terraform", service)
			must(t, err)
			documents = append(documents, fmt.Sprintf(
				"{apiVersion: ecsreconciler/v1, kind: Service, metadata: {name: %s}, spec: {cluster: %s, container: {name: app, memory: 64}}}",
				service.Name, cluster))
		}
	}
	sim.ResetCalls()
	return sim, strings.Join(documents, "\n---\n")
}

func wantCalls(t *testing.T, sim *ecssim.Sim, when string, services, revisions int) {
	t.Helper()
	want := map[string]int{"DescribeServices": services}
	if revisions > 0 {
		want["DescribeTaskDefinition"] = revisions
	}
	equal(t, "calls of "+when, sim.Counts(), want)
	sim.ResetCalls()
}

func TestAColdPlanReadsEachRevisionOnce(t *testing.T) {
	t.Parallel()
	sim, specFile := newFleet(t)
	sh := newShell(t, serve(t, sim))
	sh.write("specs/fleet.yaml", specFile)
	sh.run(0, "plan")
	wantCalls(t, sim, "a cold plan", fleetBatches, fleetRevisions)
}

func TestAQuietSweepOnlyDescribesServices(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const interval = 30 * time.Second // the default
		sim, specFile := newFleet(t)
		r := newReconciler(t, sim, specFile)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go r.Run(ctx)

		time.Sleep(interval / 2)
		wantCalls(t, sim, "the first sweep", fleetBatches, fleetRevisions)
		time.Sleep(interval)
		wantCalls(t, sim, "a quiet sweep", fleetBatches, 0)

		sim.SetTiming(ecssim.Timing{Rollout: 2 * interval})
		_, err := sim.DeployImage("ci", "big", "big7", "app", "app:2")
		must(t, err)
		time.Sleep(interval)
		wantCalls(t, sim, "the sweep after an image deploy", fleetBatches, 1)

		const sweeps = 250 // past whatever is remembered for an hour
		time.Sleep(sweeps * interval)
		wantCalls(t, sim, "two quiet hours", sweeps*fleetBatches, 0)
	})
}
