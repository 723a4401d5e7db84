package reconcile_test

import (
	"fmt"
	"slices"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// fleet adds n services, and returns their names.
func (w *world) fleet(n int) []string {
	var names []string
	for i := range n {
		names = append(names, fmt.Sprintf("s%03d", i))
		w.create(names[i], guarded)
	}
	return names
}

func (w *world) commitAll(names []string, value string) {
	daemon := w.daemon
	w.daemon = nil
	for _, name := range names {
		w.commit(name, value)
	}
	if w.daemon = daemon; daemon != nil {
		w.fetch(daemon)
	}
}

// rollouts returns our deployments to some services, oldest first.
func (w *world) rollouts(names []string) []ecssim.Deployment {
	var all []ecssim.Deployment
	for _, name := range names {
		all = append(all, w.sim.Deployments("prod", name)[1:]...)
	}
	slices.SortFunc(all, func(a, b ecssim.Deployment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return all
}

func mostAtOnce(all []ecssim.Deployment) int {
	most := 0
	for _, d := range all {
		overlapping := slices.DeleteFunc(slices.Clone(all), func(o ecssim.Deployment) bool {
			return o.CreatedAt.After(d.CreatedAt) || !o.EndedAt.IsZero() && !o.EndedAt.After(d.CreatedAt)
		})
		most = max(most, len(overlapping))
	}
	return most
}

func inState(statuses []reconcile.Status, state reconcile.State) []reconcile.Status {
	return slices.DeleteFunc(slices.Clone(statuses), func(s reconcile.Status) bool { return s.State != state })
}
