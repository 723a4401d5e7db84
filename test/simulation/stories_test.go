package simulation

import (
	"time"
)

// A story is a sequence that the actors would too seldom make by chance. They go on
// acting during it, so no two seeds play it alike.

func (w *world) chooseStory() func(*service) {
	if w.services[0].Timing != nil {
		return func(*service) { w.commitDuringSlowDeploy(w.services[0]) }
	}
	return pick(w.rand, nil, nil, nil, nil, nil,
		w.rollBackAndCarryOn, w.rollBackAndCarryOn, w.goBackAfterManyDeploys, w.deployDuringHalt, w.typoAcrossRestart,
		w.twoSources, w.newerCopyDuringOutage, w.cloneInMidRollout, w.deleteAndCreate, w.registerSlowly,
	)
}

func (w *world) playStory() {
	if w.story != nil {
		w.wait(w.between(time.Second, 3*time.Minute))
		w.story(pick(w.rand, w.services...))
	}
}

// wait lets the others act for a while. The lock is held before and after.
func (w *world) wait(d time.Duration) {
	w.mu.Unlock()
	defer w.mu.Lock()
	time.Sleep(d)
}

// waitForRollout waits, though not for long, until the service's target is what git says.
func (w *world) waitForRollout(s *service) {
	for range 45 {
		if live, _ := w.sim.Service(cluster, s.Name); w.contentOf(live.Primary.ARN).owned == w.head().wants(s.Name) {
			return
		}
		w.wait(2 * time.Second)
	}
}

func (w *world) commitDuringSlowDeploy(s *service) {
	pick(w.rand, w.deploy, w.deploy, w.goodCommit)(s)
	w.wait(w.between(time.Second, time.Minute))
	w.goodCommit(pick(w.rand, s, s, w.services[1]))
}

func (w *world) rollBackAndCarryOn(s *service) {
	pick(w.rand, w.goodCommit, w.goodCommit, w.badCommit)(s)
	w.waitForRollout(s)
	w.wait(w.between(time.Second, timeout*3/2))
	w.rollBack(s)
	for range 2 {
		w.wait(w.between(time.Second, time.Minute))
		pick(w.rand, w.deploy, w.restart, func(*service) { w.setShared(w.unique("s")) })(s)
	}
}

// goBackAfterManyDeploys pushes our rollout out of the history that is read, and then returns to its revision.
func (w *world) goBackAfterManyDeploys(s *service) {
	w.goodCommit(s)
	w.waitForRollout(s)
	w.wait(2 * rollout)
	before, _ := w.sim.Service(cluster, s.Name)
	for range historyRead + 2 {
		_, err := w.sim.DeployImage(byCI, cluster, s.Name, "app", w.unique("app:"))
		w.tried(s, err)
		w.wait(w.between(100*time.Millisecond, time.Second))
	}
	w.wait(2 * rollout)
	pick(w.rand, w.restart, func(*service) {})(s)
	_, err := w.sim.UpdateService(byOnCall, cluster, s.Name, before.Primary.ARN)
	w.tried(s, err)
}

func (w *world) causeHalt() {
	w.setShared(w.unique("broken"))
	w.wait(w.between(timeout, 2*timeout))
}

func (w *world) deployDuringHalt(s *service) {
	w.causeHalt()
	w.deploy(s)
}

func (w *world) typoAcrossRestart(s *service) {
	w.causeHalt()
	w.push("", "a typo in the template", func(c *commit) { c.typo = true })
	w.restart(s)
	w.wait(w.between(time.Minute, 2*time.Minute))
	w.push("", "the typo is fixed", func(c *commit) { c.typo = false })
}

// twoSources runs a copy that has another spec for one service. Both fetch often, or each would
// mostly be waiting for specs newer than the other's revision. The actors may rest, since
// a commit starts the count of repairs again.
func (w *world) twoSources(s *service) {
	source := commit{id: "other", shared: w.head().shared, files: map[string]file{s.Name: {setting: "other"}}}
	other := w.startCopyOf(&source)
	w.note(s.Name, "%s has another source", other.name)
	w.fetchEvery, w.actorsRest = interval/6, w.rand.IntN(2) == 0
	w.wait(w.between(4*time.Minute, 8*time.Minute))
	w.fetchEvery, w.actorsRest = interval, false
	w.crash(other)
}

func (w *world) newerCopyDuringOutage(s *service) {
	w.gitOutage(s)
	w.goodCommit(s)
	w.overlap(s)
}

func (w *world) cloneInMidRollout(s *service) {
	pick(w.rand, w.badCommit, w.badCommit, w.goodCommit)(s)
	w.waitForRollout(s)
	w.wait(w.between(time.Second, rollout/2))
	w.deploy(s)
}

// deleteAndCreate can be over between two looks at the service.
func (w *world) deleteAndCreate(s *service) {
	w.wait(w.between(time.Second, 4*time.Minute))
	now, gone := time.Now(), w.between(time.Second, 2*interval)
	w.tried(s, w.sim.SetServiceStatus(byTerraform, cluster, s.Name, "INACTIVE"))
	s.deletions = append(s.deletions, span{now, now.Add(gone)})
	for i, p := range s.pauses {
		if p.to.IsZero() || p.to.After(now) {
			s.pauses[i].to = now
		}
	}
	w.wait(gone)
	w.create(s, 0)
}

func (w *world) registerSlowly(s *service) {
	w.slowRegistrations = 3
	w.goodCommit(s)
}
