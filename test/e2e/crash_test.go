package e2e

import (
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// crashAfter runs the daemon until ECS has carried out an operation, and kills
// it before the reply is sent.
func crashAfter(t *testing.T, sim *ecssim.Sim, sh *shell, operation string) {
	t.Helper()
	reached, killed := make(chan struct{}), make(chan struct{})
	defer close(killed)
	arrive := sync.OnceFunc(func() { close(reached) })
	sim.SetAfter(func(c ecssim.Call) {
		if c.Operation == operation {
			arrive()
			<-killed
		}
	})
	d := sh.startDaemon("--selector=team=shop")
	select {
	case <-reached:
	case <-time.After(patience):
		t.Fatalf("the daemon never called %s", operation)
	}
	equal(t, "exit status", d.stop(syscall.SIGKILL), -1)
}

func TestTheNextStartFinishesAfterSIGKILL(t *testing.T) {
	for _, operation := range []string{register, update} {
		t.Run("after "+operation, func(t *testing.T) {
			sim, sh := example(t)
			sim.SetTiming(ecssim.Timing{Rollout: time.Second})
			sh.edit("specs/prod/api.yaml", "LOG_LEVEL: info", "LOG_LEVEL: warn")
			crashAfter(t, sim, sh, operation)
			equal(t, "last write before the crash", sim.Writes()[len(sim.Writes())-1].Operation, operation)

			d := sh.startDaemon("--selector=team=shop")
			d.awaitState("prod-api:2", "in_sync")
			d.awaitSweeps(2)
			equal(t, "LOG_LEVEL", apiVariable(live(t, sim, "prod", "api"), "LOG_LEVEL"), "warn")
			wantWrites(t, sim, register, update) // between the two processes
		})
	}
}

// The reply that would have shown the overwritten deploy dies with the process.
func TestADeployOverwrittenJustBeforeSIGKILLIsPutBack(t *testing.T) {
	sim, sh := example(t)
	ci := sync.OnceValues(func() (ecssim.Deployment, error) {
		return sim.DeployImage("ci", "prod", "api", "api", "example/api:v42")
	})
	sim.SetFault(func(r ecssim.Request) ecssim.Fault {
		if r.Operation == update {
			_, _ = ci() // checked below
		}
		return ecssim.Fault{}
	})
	sh.edit("specs/prod/api.yaml", "LOG_LEVEL: info", "LOG_LEVEL: warn")
	crashAfter(t, sim, sh, update)
	equal(t, "image after the crash", live(t, sim, "prod", "api").Image("api"), "example/api:v41")

	sh.startDaemon("--selector=team=shop").awaitState("prod-api:4", "in_sync")
	theirs, err := ci()
	must(t, err)
	r := live(t, sim, "prod", "api")
	equal(t, "the live revision", []string{r.Image("api"), apiVariable(r, "LOG_LEVEL")}, []string{"example/api:v42", "warn"})
	deployments := sim.Deployments("prod", "api")
	restored := slices.ContainsFunc(deployments, func(d ecssim.Deployment) bool { return d.Caller == us && d.Revision == theirs.Revision })
	equal(t, "CI's revision was put back", restored, true)
}
