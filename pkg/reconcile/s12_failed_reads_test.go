package reconcile_test

import (
	"context"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// blankHistory is an ECS whose oldest record of a deployment names no revision.
type blankHistory struct{ reconcile.ECS }

func (b blankHistory) History(ctx context.Context, s *reconcile.Service) ([]reconcile.Record, error) {
	records, err := b.ECS.History(ctx, s)
	records[0].Revision = ""
	return records, err
}

func TestS12AFailedReadIsNotAnEmptyOne(t *testing.T) {
	unsupported := func(w *world) {
		w.commit("web", "new")
		w.equal("drift", len(w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeUnsupportedController).Changes), 1)
		w.wrote()
	}
	fails := func(operation string) story {
		return story{name: operation + " fails", tell: func(w *world) {
			w.always(operation, ecssim.Fault{Kind: ecssim.ServerError})
			w.commit("web", "new")
			w.start()
			w.wait(time.Hour)
			w.is(reconcile.CodeCallFailed, operation)
			w.wrote()
			w.equal("it backs off", w.sim.Counts()[operation] < 4*45, true)
			w.sim.SetFault(nil)
			w.wait(settled)
			w.runs("app:1", "new")
		}}
	}
	tell(t, []story{
		fails("DescribeServices"), fails("DescribeTaskDefinition"), fails("ListServiceDeployments"), fails("DescribeServiceRevisions"),
		{name: "drift stays what it was last known to be", tell: func(w *world) {
			w.commit("web", "new", "mode: observe")
			w.start()
			w.wait(time.Second)
			before := w.is(reconcile.CodeObserveMode)
			w.always("DescribeServices", ecssim.Fault{Kind: ecssim.Throttle})
			w.wait(settled)
			after := w.is(reconcile.CodeCallFailed, "throttling")
			w.equal("changes", after.Changes, before.Changes)
			w.equal("last check", after.CheckedAt, before.CheckedAt)
		}},
		{name: "a record with no revision is like one whose revision is gone", tell: func(w *world) {
			w.opts.Targets[spec.DefaultTarget] = blankHistory{client(w.sim)}
			w.ci("app:2")
			w.wait(settled)
			w.commit("web", "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.runs("app:2", "new")
		}},
		{name: "a service that does not exist", tell: func(w *world) {
			w.commit("ghost", "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), "ghost", reconcile.CodeServiceNotFound, `"ghost"`)
			w.wrote()
		}},
		{name: "a deleted service", tell: func(w *world) {
			w.must(w.sim.SetServiceStatus("terraform", "prod", "web", "DRAINING"))
			w.commit("web", "new")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeServiceDeleted, "DRAINING")
			w.wrote()
		}},
		{name: "CODE_DEPLOY", service: &ecssim.ServiceSpec{Controller: "CODE_DEPLOY"}, tell: unsupported},
		{name: "EXTERNAL", service: &ecssim.ServiceSpec{Controller: "EXTERNAL"}, tell: unsupported},
	})
}
