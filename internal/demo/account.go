package demo

import (
	"embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

const region = "us-east-1"

// unmanagedCluster has no specs, so that there is something to import.
const unmanagedCluster = "legacy"

// registrations has a file for each cluster, with each service's task
// definition, and one for the cron job. They are not rendered from the specs, so that a service being in
// sync proves something.
//
//go:embed account
var registrations embed.FS

// NewAccount returns a simulated ECS that runs the services of examples/specs,
// as another tool created them. All are in sync but prod/atlantis, which lacks
// its sidecar.
func NewAccount() (*ecssim.Sim, error) {
	sim := ecssim.New(ecssim.Options{Region: region})
	for _, cluster := range []string{"prod", "staging", unmanagedCluster} {
		if err := createCluster(sim, cluster); err != nil {
			return nil, fmt.Errorf("simulating the cluster %s: %w", cluster, err)
		}
	}
	if err := createCronJob(sim); err != nil {
		return nil, fmt.Errorf("simulating the cron job: %w", err)
	}
	sim.ResetCalls()
	return sim, nil
}

func createCluster(sim *ecssim.Sim, cluster string) error {
	data, err := registrations.ReadFile("account/" + cluster + ".json")
	if err != nil {
		return err
	}
	var definitions map[string]json.RawMessage
	if err := json.Unmarshal(data, &definitions); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		_, err := sim.CreateService("terraform", ecssim.ServiceSpec{
			Cluster: cluster, Name: name, Definition: definitions[name], Breaker: true, Rollback: true, Age: 72 * time.Hour,
		})
		if err != nil {
			return err
		}
	}
	return nil
}
