package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// The callers other than the reconciler.
const (
	byCI        = "ci"
	byHand      = "hand"
	byOnCall    = "oncall"
	byTerraform = "terraform"
)

// act has someone do something to a service. The actors all hold the world's lock.
func (w *world) act() {
	pick(w.rand,
		w.goodCommit, w.goodCommit, w.goodCommit, w.badCommit, w.revert, w.templateCommit, w.unparsableCommit,
		w.deploy, w.deploy, w.deploy, w.slowDeploy, w.handEdit, w.rollBack, w.rollBack,
		pick(w.rand, w.pause, w.pause, w.stubbornEdit, w.forceDeployment), w.promote,
		pick(w.rand, w.restart, w.overlap, w.overlap, w.gitOutage, w.newDefault),
	)(pick(w.rand, w.services...))
}

// ambush has someone get in just ahead of a write of ours.
func (w *world) ambush(s *service) {
	pick(w.rand, w.deploy, w.deploy, w.deploy, w.deploy, w.handEdit, w.rollBack, w.pause)(s)
}

func (w *world) unique(prefix string) string {
	w.serial++
	return fmt.Sprint(prefix, w.serial)
}

func (w *world) setSetting(s *service, value string) {
	w.push(s.Name, "SETTING="+value, func(c *commit) { c.files[s.Name] = file{setting: value} })
}

func (w *world) goodCommit(s *service) { w.setSetting(s, w.unique("v")) }

func (w *world) badCommit(s *service) { w.setSetting(s, w.unique("broken")) }

// revert goes back to any earlier value, which may be one that failed.
func (w *world) revert(s *service) { w.setSetting(s, pick(w.rand, w.commits...).files[s.Name].setting) }

func (w *world) setShared(value string) {
	w.push("", "SHARED="+value, func(c *commit) { c.shared = value })
}

func (w *world) templateCommit(*service) {
	before, value := w.head().shared, w.unique(pick(w.rand, "s", "s", "broken"))
	w.setShared(value)
	if value[0] == 'b' && w.rand.IntN(4) > 0 {
		w.after(w.between(time.Second, 4*time.Minute), w.unlessCalm(func() { w.setShared(before) }))
	}
}

func (w *world) unparsableCommit(s *service) {
	mark := func(broken bool) {
		w.push(s.Name, fmt.Sprint("unparsable=", broken), func(c *commit) { c.files[s.Name] = file{c.files[s.Name].setting, broken} })
	}
	mark(true)
	w.after(w.between(time.Second, 3*time.Minute), w.unlessCalm(func() { mark(false) }))
}

func (w *world) unlessCalm(f func()) func() {
	return func() {
		if !w.calm {
			f()
		}
	}
}

func (w *world) imageEdit() ecssim.Edit {
	return ecssim.Edit{Image: w.unique(pick(w.rand, "app:", "app:", "app:", "app:", "app:", "app:broken")), DropTags: w.rand.IntN(2) == 0}
}

// tried notes an actor's failure. ECS refuses, for one, a revision that was just deregistered.
func (w *world) tried(s *service, err error) {
	if err != nil {
		w.note(s.Name, "an actor fails: %v", err)
	}
}

func (w *world) deploy(s *service) {
	_, err := w.sim.Deploy(byCI, cluster, s.Name, ecssim.Deploy{Edit: w.imageEdit(), FromLatest: w.rand.IntN(3) == 0, DeregisterPrevious: w.rand.IntN(4) == 0})
	w.tried(s, err)
}

// promote gives a service's revision to the others of its family.
func (w *world) promote(s *service) {
	live, _ := w.sim.Service(cluster, s.Name)
	for _, other := range w.services {
		if other != s && other.family == s.family {
			_, err := w.sim.UpdateService(byCI, cluster, other.Name, live.Primary.ARN)
			w.tried(other, err)
		}
	}
}

// slowDeploy registers now and updates later, so ours can come between.
func (w *world) slowDeploy(s *service) {
	live, _ := w.sim.Service(cluster, s.Name)
	r, err := w.sim.Clone(byCI, live.Primary.ARN, w.imageEdit())
	if w.tried(s, err); err == nil {
		w.after(w.between(time.Second, time.Minute), w.unlessCalm(func() {
			_, err := w.sim.UpdateService(byCI, cluster, s.Name, r.ARN)
			w.tried(s, err)
		}))
	}
}

func (w *world) handEdit(s *service) {
	edit := ecssim.Edit{SetVariables: map[string]string{"HAND": w.unique("h")}, DropTags: w.rand.IntN(2) == 0}
	_, err := w.sim.Deploy(byHand, cluster, s.Name, ecssim.Deploy{Edit: edit})
	w.tried(s, err)
}

// stubbornEdit is another tool that puts its value back whenever it is gone.
func (w *world) stubbornEdit(s *service) {
	for i := range 24 {
		w.after(time.Duration(i)*25*time.Second, w.unlessCalm(func() {
			if live, _ := w.sim.Service(cluster, s.Name); live.Steady && w.contentOf(live.Primary.ARN).hand == "" {
				w.handEdit(s)
			}
		}))
	}
}

// rollBack points the service at one of the last revisions that ran well.
func (w *world) rollBack(s *service) {
	live, _ := w.sim.Service(cluster, s.Name)
	good := slices.DeleteFunc(w.sim.Deployments(cluster, s.Name), func(d ecssim.Deployment) bool {
		r, _ := w.sim.Revision(d.Revision)
		return d.Outcome != ecssim.Completed || s.deletedBetween(d.CreatedAt, time.Now()) || r.Status != "ACTIVE" || r.Number >= live.Primary.Number
	})
	if len(good) > 0 {
		_, err := w.sim.UpdateService(byOnCall, cluster, s.Name, pick(w.rand, good[max(0, len(good)-2):]...).Revision)
		w.tried(s, err)
	}
}

func (w *world) forceDeployment(s *service) {
	_, err := w.sim.ForceDeployment(byHand, cluster, s.Name)
	w.tried(s, err)
}

// pause is lifted by hand, or runs out, or is forgotten.
func (w *world) pause(s *service) {
	now := time.Now()
	if s.pausedOver(now.Add(time.Nanosecond), now) || s.deletedBetween(now, now.Add(time.Nanosecond)) {
		return
	}
	value, p := "true", span{from: now}
	switch length := w.between(10*time.Second, 4*time.Minute); w.rand.IntN(5) {
	case 0:
	case 1, 2:
		p.to = now.Add(length).Truncate(time.Second)
		value = p.to.UTC().Format(time.RFC3339)
	default:
		p.to = now.Add(length)
		w.after(length, func() {
			if !s.deletedBetween(now, p.to) {
				w.tried(s, w.sim.UntagService(byOnCall, cluster, s.Name, reconcile.PauseTag))
			}
		})
	}
	s.pauses = append(s.pauses, p)
	w.note(s.Name, "paused: %s", value)
	w.tried(s, w.sim.TagService(byOnCall, cluster, s.Name, map[string]string{reconcile.PauseTag: value}))
}

func (w *world) restart(*service) {
	if running := w.running(); len(running) > 0 {
		w.crash(running[0])
	}
}

// overlap runs a second copy beside the first for a while, as a self-update does.
func (w *world) overlap(*service) {
	if running := w.running(); len(running) == 1 {
		w.startCopy()
		w.after(w.between(30*time.Second, 4*time.Minute), func() { w.crash(running[0]) })
	}
}

// gitOutage cuts off the copies that are running. One that starts later can fetch.
func (w *world) gitOutage(*service) {
	for _, c := range w.running() {
		c.cutOffUntil = time.Now().Add(w.between(time.Minute, 4*time.Minute))
		w.note("", "%s cannot fetch", c.name)
	}
}

func (w *world) newDefault(*service) {
	w.note("", "ECS starts to fill in a default")
	w.sim.SetUnknownDefault(ecssim.DefaultStopTimeout)
}
