package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// dayLongBake outlasts the run.
const dayLongBake = 24 * time.Hour

type service struct {
	ecssim.ServiceSpec
	family    string
	observed  bool
	pauses    []span
	deletions []span // each until it is created again
}

// create makes the service as Terraform does. If its family has a first revision that is still ACTIVE, it runs that.
func (w *world) create(s *service, age time.Duration) {
	spec := s.ServiceSpec
	spec.Age = age
	if first, _ := w.sim.Revision(s.family + ":1"); first.Status == "ACTIVE" {
		spec.TaskDefinition = first.ARN
	} else {
		spec.Definition = fmt.Appendf(nil, `{"family": %q, "containerDefinitions": [{"name": "app", "image": "app:0", "memory": 256,
			"environment": [{"name": "SETTING", "value": "v0"}, {"name": "SHARED", "value": "s0"}]}]}`, s.family)
	}
	if _, err := w.sim.CreateService(byTerraform, spec); err != nil {
		panic(err)
	}
}

// pausedOver reports whether one pause lasted from before from until after to.
func (s *service) pausedOver(from, to time.Time) bool {
	return slices.ContainsFunc(s.pauses, func(p span) bool { return p.covers(from, to) })
}

func (s *service) pausedBetween(from, to time.Time) bool {
	return slices.ContainsFunc(s.pauses, func(p span) bool { return p.overlaps(from, to) })
}

func (s *service) deletedBetween(from, to time.Time) bool {
	return slices.ContainsFunc(s.deletions, func(d span) bool { return d.overlaps(from, to) })
}

func (s *service) canStall() bool { return s.Strategy == "" && !s.Hooks }

// timeToFullCount is how long a healthy deployment takes to have all its tasks.
func (s *service) timeToFullCount() time.Duration {
	if s.Timing == nil {
		return rollout * 3 / 4
	}
	return s.Timing.Hook + s.Timing.Rollout*3/4
}

func (s *service) timePerTask() time.Duration {
	return s.timeToFullCount() / time.Duration(cmp.Or(s.DesiredCount, 2))
}

// timeToStop is how long after a deployment is replaced history says that it has stopped.
func (s *service) timeToStop() time.Duration {
	if s.Timing == nil {
		return rollout / 10
	}
	return s.Timing.Rollout / 10
}

// extraTime is how much longer than usual one of its deployments can hold things up.
func (s *service) extraTime() time.Duration {
	if s.Timing == nil {
		return 0
	}
	return s.Timing.Hook + s.Timing.Rollout - rollout + min(s.Timing.Bake, timeout*3/2)
}
