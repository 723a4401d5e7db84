package reconcile_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS8AnOldCheckoutDoesNotEndTheHold(t *testing.T) {
	tell(t, []story{{name: "then the daemon restarts", tell: func(w *world) {
		w.deployed()
		w.pointAt("web:1")
		w.wait(settled)
		w.is(reconcile.CodeManualRollback)
		old := w.otherCopy()
		old.commit("web", "old")
		old.apply(reconcile.ApplyOptions{}) // in sync, so it seems to do nothing
		w.wait(settled)
		w.is(reconcile.CodeManualRollback)
		w.start()
		w.wait(settled)
		w.runs("app:1", "old")
	}}, {name: "nor does a second daemon, and the two do not take turns at the tag", tell: func(w *world) {
		w.deployed()
		w.pointAt("web:1")
		w.wait(settled)
		old := w.otherCopy()
		defer func() { old.kill() }()
		old.commit("web", "old")
		old.start()
		w.wait(time.Hour)
		w.wrote("Tag web", "Deregister web:2", "Tag web", "Tag web")
		w.start()
		w.wait(settled)
		w.is(reconcile.CodeManualRollback)
	}}})
}

func TestS8ACommitFromBeforeTheRollbackDoesNotEndIt(t *testing.T) {
	// web:2 changes V, which is the bad part, and cpu. A later commit tunes cpu, and has not gone out.
	first := func(w *world) {
		w.commit("web", "new", "task: {cpu: 256}")
		w.start()
		w.wait(settled)
	}
	tell(t, []story{
		{name: "that was waiting for CI", tell: func(w *world) {
			first(w)
			w.ci("app:2")
			w.commit("web", "new", "task: {cpu: 512}")
			w.wait(20 * time.Second)
			w.is(reconcile.CodeWaitingForDeployment)
			w.pointAt("web:1")
			w.wait(settled)
			w.runs("app:1", "old")
		}},
		{name: "that had failed", ecs: ecssim.Options{Healthy: func(r ecssim.Revision) bool { return r.Number != 3 }}, tell: func(w *world) {
			first(w)
			w.commit("web", "new", "task: {cpu: 512}")
			w.wait(settled)
			w.is(reconcile.CodeRolledBack)
			w.pointAt("web:1")
			w.wait(settled)
			w.ci("app:2")
			w.wait(settled)
			w.runs("app:2", "old")
		}},
	})
}

func TestS8PartialHistoryIsWaitedFor(t *testing.T) {
	tell(t, []story{{name: "for 30 seconds after a restart, with the released policy", ecs: ecssim.Options{DenyServiceTags: true}, tell: func(w *world) {
		w.deployed()
		w.pointAt("web:1")
		w.wait(settled)
		w.is(reconcile.CodeManualRollback)
		w.always("DescribeServiceRevisions", ecssim.Fault{Kind: ecssim.PartialReply, Message: "web:2"})
		w.start()
		w.wait(30 * time.Second)
		w.sim.SetFault(nil)
		w.wait(settled)
		w.runs("app:1", "old")
	}}})
}

func TestS8ARollbackIsRecordedDespiteAnOldGap(t *testing.T) {
	tell(t, []story{{name: "one record from long before cannot be read", tell: func(w *world) {
		w.ci("app:2")
		w.wait(settled)
		w.ci("app:3")
		w.wait(settled)
		w.ci("app:4")
		w.wait(24 * time.Hour)
		w.always("DescribeServiceRevisions", ecssim.Fault{Kind: ecssim.PartialReply, Message: "web:2"})
		w.commit("web", "new")
		w.start()
		w.wait(settled)
		w.pointAt("web:4")
		w.wait(time.Hour)
		w.is(reconcile.CodeManualRollback)
		w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{FromLatest: true, Edit: ecssim.Edit{Image: "app:5"}})))
		w.wait(settled)
		w.runs("app:5", "old")
	}}})
}

func TestS8ASecondRollbackAddsToTheFirst(t *testing.T) {
	tell(t, []story{{name: "back two steps, and forward one", ecs: ecssim.Options{Quirks: ecssim.Quirks{HideInactiveTags: true}}, tell: func(w *world) {
		w.commit("web", "old", "task: {cpu: 256}")
		w.start()
		w.wait(settled)
		w.ci("app:2") // web:3
		w.wait(settled)
		w.commit("web", "new", "task: {cpu: 256}") // web:4
		w.wait(settled)
		w.pointAt("web:3")
		w.wait(settled)
		w.is(reconcile.CodeManualRollback)
		w.start()
		w.pointAt("web:1")
		w.wait(settled)
		w.pointAt("web:3")
		w.wait(settled)
		w.runs("app:2", "old")
	}}})
}

func TestS8ARollbackThatFails(t *testing.T) {
	failed := func(w *world) {
		w.deployed()
		w.pointAt("web:1")
		w.wait(time.Hour)
		w.runs("app:1", "new") // ECS went back to ours
		w.is(reconcile.CodeMatchesSpec)
	}
	ecs := ecssim.Options{Healthy: func(r ecssim.Revision) bool { return r.Number != 1 }}
	tell(t, []story{
		{name: "the service matches the spec, so the hold is over", ecs: ecs, tell: func(w *world) {
			failed(w)
			w.commit("web", "new", "task: {cpu: 512}")
			w.wait(settled)
			w.is(reconcile.CodeMatchesSpec)
		}},
		{name: "what it runs is still ACTIVE", ecs: ecs, tell: func(w *world) {
			failed(w)
			w.equal("status", w.status("web:2"), "ACTIVE")
		}},
	})
}

func TestS8ARollbackHoldsAtAnyMoment(t *testing.T) {
	tell(t, underBothPolicies([]story{
		{name: "in mid-rollout", tell: func(w *world) {
			w.commit("web", "new")
			w.start()
			w.wait(20 * time.Second)
			w.pointAt("web:1")
			w.wait(settled)
			w.ci("app:2")
			w.start()
			w.wait(settled)
			w.runs("app:2", "old")
		}},
		{name: "while paused, with no write", tell: func(w *world) {
			w.deployed()
			w.must(w.sim.TagService("oncall", "prod", "web", map[string]string{"ecsreconciler:paused": "true"}))
			w.pointAt("web:1")
			w.wait(settled)
			w.ci("app:2")
			w.wait(settled)
			w.wrote()
			w.must(w.sim.UntagService("oncall", "prod", "web", "ecsreconciler:paused"))
			w.wait(settled)
			w.is(reconcile.CodeManualRollback)
		}},
		{name: "in observe mode and in a plan, with no write", tell: func(w *world) {
			w.deployed()
			w.commit("web", "new", "mode: observe")
			w.pointAt("web:1")
			w.wait(settled)
			w.kill()
			w.commit("web", "new")
			w.shows(w.plan(), "web", reconcile.CodeManualRollback)
			w.wrote()
		}},
		{name: "of a change of family", tell: func(w *world) {
			w.commit("web", "new", "task: {family: web2}")
			w.start()
			w.wait(settled)
			w.pointAt("web:1")
			w.wait(settled)
			w.ci("app:2")
			w.start()
			w.wait(settled)
			w.runs("app:2", "old")
		}},
		{name: "that our unrelated update overwrote", tell: func(w *world) {
			w.deployed()
			w.race("UpdateService", func() { w.pointAt("web:1") })
			w.commit("web", "new", "task: {cpu: 512}")
			w.wait(settled)
			w.start()
			w.wait(settled)
			w.runs("app:1", "old")
		}},
	}))
}

func TestS8EachOfTwoRollbacksHoldsByItself(t *testing.T) {
	tell(t, []story{{name: "a commit answers only the second", tell: func(w *world) {
		w.deployed()
		w.commit("web", "new", "task: {cpu: 256}")
		w.wait(settled)
		w.pointAt("web:2")
		w.wait(settled)
		w.pointAt("web:1")
		w.wait(settled)
		w.commit("web", "newer", "task: {cpu: 256}")
		w.start()
		w.wait(settled)
		w.is(reconcile.CodeManualRollback)
		w.commit("web", "newer")
		w.wait(settled)
		w.runs("app:1", "newer")
	}}})
}

// deployedVariablesThenCPU rolls out V=new and n more variables as web:2, and then a cpu as web:3.
func (w *world) deployedVariablesThenCPU(n int) {
	var variables string
	for i := range n {
		variables += fmt.Sprintf(", K%d: x", i)
	}
	w.commit("web", "new"+variables)
	w.start()
	w.wait(settled)
	w.commit("web", "new"+variables, "task: {cpu: 256}")
	w.wait(settled)
}

func TestS8ARollbackHoldsThoughALaterOneFillsTheTag(t *testing.T) {
	rollBackTwice := func(w *world) {
		w.deployedVariablesThenCPU(40)
		w.pointAt("web:2")
		w.wait(settled)
		w.pointAt("web:1")
		w.wait(settled)
		w.commit("web", "newer", "task: {cpu: 256}")
		w.start()
		w.wait(settled)
		w.is(reconcile.CodeManualRollback)
	}
	tell(t, []story{{name: "until apply --retry", tell: func(w *world) {
		rollBackTwice(w)
		w.apply(reconcile.ApplyOptions{Retry: true})
		w.wait(settled)
		w.is(reconcile.CodeMatchesSpec)
	}}, {name: "until git agrees with the service", tell: func(w *world) {
		rollBackTwice(w)
		w.commit("web", "old")
		w.wait(settled)
		w.commit("web", "newest")
		w.wait(settled)
		w.runs("app:1", "newest")
	}}})
}

func TestS8ACommitEndsTheHoldOfOneLargeRollback(t *testing.T) {
	tell(t, []story{{name: "past an edit and two revisions of ours", tell: func(w *world) {
		w.deployedVariablesThenCPU(20)
		w.must(second(w.sim.Deploy("oncall", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{SetVariables: map[string]string{"DEBUG": "1"}}})))
		w.wait(10 * time.Second)
		w.pointAt("web:1")
		w.wait(settled)
		w.is(reconcile.CodeManualRollback)
		w.commit("web", "newer")
		w.wait(settled)
		w.runs("app:1", "newer")
	}}})
}

func TestS8TwoRollbacksThatNobodySawBothHold(t *testing.T) {
	pointAtEach := func(w *world, revisions ...string) {
		w.deployed()
		w.commit("web", "new", "task: {cpu: 256}")
		w.wait(settled)
		w.kill()
		w.commit("web", "new", "task: {cpu: 256, memory: 1024}") // so that no revision matches the spec
		for _, revision := range revisions {
			w.pointAt(revision)
			w.wait(settled)
		}
		w.start()
		w.wait(settled)
		w.is(reconcile.CodeManualRollback)
	}
	tell(t, underBothPolicies([]story{{name: "someone deploys only what the second undid", tell: func(w *world) {
		pointAtEach(w, "web:2", "web:1")
		w.must(second(w.sim.Deploy("oncall", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{SetVariables: map[string]string{"V": "new"}}})))
		w.wait(settled)
		w.is(reconcile.CodeManualRollback)
	}}, {name: "a commit answers only the second", tell: func(w *world) {
		pointAtEach(w, "web:2", "web:1")
		w.commit("web", "newer", "task: {cpu: 256, memory: 1024}")
		w.wait(settled)
		w.is(reconcile.CodeManualRollback)
		w.commit("web", "newer")
		w.wait(settled)
		w.runs("app:1", "newer")
	}}, {name: "until a deploy has answered one, and a commit the other", tell: func(w *world) {
		pointAtEach(w, "web:2", "web:1")
		w.must(second(w.sim.Deploy("oncall", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{SetVariables: map[string]string{"V": "new"}}})))
		w.wait(settled)
		w.commit("web", "new", "task: {cpu: 512, memory: 1024}")
		w.wait(settled)
		w.is(reconcile.CodeMatchesSpec)
	}}, {name: "but not one whose change has run again since", tell: func(w *world) {
		pointAtEach(w, "web:2", "web:1", "web:3", "web:2")
		w.commit("web", "new", "task: {cpu: 512, memory: 1024}")
		w.wait(settled)
		w.is(reconcile.CodeMatchesSpec)
	}}}))
}

func TestS8ARollbackPastAFailedRollout(t *testing.T) {
	ecs := ecssim.Options{History: ecssim.HistoryDenied, Quirks: ecssim.Quirks{HideInactiveTags: true}}
	tell(t, []story{{name: "from a revision that CI has deregistered", ecs: ecs, tell: func(w *world) {
		w.deployed()
		w.commit("web", "new", "extraContainers: [{name: side, image: broken, memory: 64}]")
		w.wait(settled)
		w.commit("web", "new")
		w.ci("app:2")
		w.wait(settled)
		w.must(w.sim.Deregister("ci", "web:2"))
		w.wait(settled)
		w.pointAt("web:1")
		w.wait(settled)
		w.is(reconcile.CodeManualRollback)
	}}})
}

func TestS8AFurtherRollbackHoldsByItself(t *testing.T) {
	tell(t, underBothPolicies([]story{{name: "after a deploy, and a commit answers only the first", tell: func(w *world) {
		w.deployed()
		w.ci("app:2") // web:3
		w.wait(settled)
		w.commit("web", "new", "task: {cpu: 256}")
		w.wait(settled)
		w.pointAt("web:3")
		w.wait(settled)
		w.ci("app:3")
		w.wait(settled)
		w.pointAt("web:1")
		w.wait(settled)
		w.commit("web", "new", "task: {cpu: 512}")
		w.wait(settled)
		w.runs("app:1", "old")
		w.commit("web", "newer", "task: {cpu: 512}")
		w.wait(settled)
		w.runs("app:1", "newer")
	}}}))
}

func TestS8ARollbackToARevisionThatECSHasForgotten(t *testing.T) {
	ecs := ecssim.Options{DenyServiceTags: true, Quirks: ecssim.Quirks{ForgetUnusedInactive: true}}
	backTo := func(w *world, revision string) {
		w.kill()
		w.pointAt(revision)
		w.wait(settled)
		w.ci("app:2")
		w.must(w.sim.Deregister("ci", revision))
		w.wait(settled)
	}
	tell(t, []story{
		{name: "does not take a later edit for a part of the rollback", ecs: ecs, tell: func(w *world) {
			w.deployed()
			backTo(w, "web:1")
			w.must(second(w.sim.Deploy("terraform", "prod", "web", ecssim.Deploy{
				Edit: ecssim.Edit{SetVariables: map[string]string{"V": "new", "EXTRA": "1"}}, DeregisterPrevious: true,
			})))
			w.wait(settled)
			w.commit("web", "newer")
			w.start()
			w.wait(settled)
			w.runs("app:2", "newer")
		}},
		{name: "holds all that it undid, and ends at any of those paths", ecs: ecs, tell: func(w *world) {
			w.deployed()
			w.commit("web", "new", "task: {cpu: 256}")
			w.wait(settled)
			backTo(w, "web:1")
			w.start()
			w.wait(settled)
			w.is(reconcile.CodeManualRollback)
			w.commit("web", "newer", "task: {cpu: 256}")
			w.wait(settled)
			w.runs("app:2", "newer")
		}},
		{name: "is not ended by a commit to a path that it left alone", ecs: ecs, tell: func(w *world) {
			w.commit("web", "old", "task: {cpu: 256}")
			w.start()
			w.wait(settled)
			w.commit("web", "new", "task: {cpu: 256}")
			w.wait(settled)
			backTo(w, "web:2")
			w.commit("web", "new")
			w.start()
			w.wait(settled)
			w.is(reconcile.CodeManualRollback)
		}},
		{name: "holds an earlier change of ours, when the last only took one back", ecs: ecs, tell: func(w *world) {
			w.deployed()
			w.commit("web", "new", "task: {cpu: 256}")
			w.wait(settled)
			w.commit("web", "new")
			w.wait(settled)
			backTo(w, "web:1")
			w.start()
			w.wait(settled)
			w.runs("app:2", "old")
		}},
		{name: "is over once what it left runs again", ecs: ecs, tell: func(w *world) {
			w.deployed()
			w.kill()
			w.must(second(w.sim.Deploy("terraform", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{SetVariables: map[string]string{"X": "1"}}})))
			w.wait(settled)
			w.pointAt("web:1")
			w.wait(settled)
			w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{FromLatest: true, DeregisterPrevious: true, Edit: ecssim.Edit{Image: "app:2"}})))
			w.wait(settled)
			w.start()
			w.wait(settled)
			w.is(reconcile.CodeMatchesSpec)
		}},
		{name: "holds nothing if it went back past a repair and its edit", ecs: ecs, tell: func(w *world) {
			w.handEdit()
			w.start()
			w.wait(settled)
			backTo(w, "web:1")
			w.handEdit()
			w.commit("web", "old", "task: {cpu: 256}")
			w.start()
			w.wait(settled)
			w.runs("app:2", "old")
		}},
		{name: "does not take in a later edit", ecs: ecs, tell: func(w *world) {
			w.deployed()
			w.commit("web", "new", "task: {cpu: 256}")
			w.wait(settled)
			backTo(w, "web:2")
			w.commit("web", "new", "task: {cpu: 512}")
			w.pointAt("web:3")
			w.must(second(w.sim.Deploy("terraform", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{SetVariables: map[string]string{"X": "1"}}})))
			w.start()
			w.wait(2 * settled)
			w.is(reconcile.CodeMatchesSpec)
		}},
	})
}

func TestS8ACloneThatDoesNotCompleteEndsNoHold(t *testing.T) {
	tell(t, []story{{name: "though a new process first finds it in sync", ecs: ecssim.Options{DenyServiceTags: true}, tell: func(w *world) {
		w.deployed()
		w.kill()
		w.pointAt("web:1")
		w.wait(settled)
		w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{FromLatest: true, Edit: ecssim.Edit{Image: "broken", DropTags: true}})))
		w.start()
		w.wait(2 * settled)
		w.runs("app:1", "old")
	}}})
}

func TestS8AChangeThatRunsAgainEndsTheHold(t *testing.T) {
	tell(t, []story{{name: "though it was deployed in the instant after the rollback", tell: func(w *world) {
		w.deployed()
		w.pointAt("web:1")
		w.wait(100 * time.Millisecond)
		w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{FromLatest: true, Edit: ecssim.Edit{Image: "app:2"}})))
		w.commit("web", "new", "task: {cpu: 256}")
		w.wait(2 * settled)
		w.is(reconcile.CodeMatchesSpec)
	}}})
}

func TestS8ARollbackOfACloneOfOurUndeployedRevision(t *testing.T) {
	cloned := func(w *world, dropTags bool) {
		w.commit("web", "new")
		w.sim.SetAfter(func(c ecssim.Call) {
			if c.Operation == "RegisterTaskDefinition" && c.Caller == "us" {
				w.sim.SetAfter(nil)
				w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{FromLatest: true, Edit: ecssim.Edit{Image: "app:2", DropTags: dropTags}})))
			}
		})
		w.start()
		w.wait(20 * time.Second)
		w.runs("app:2", "new")
	}
	tell(t, underBothPolicies([]story{
		{name: "in mid-rollout", tell: func(w *world) {
			cloned(w, true)
			w.pointAt("web:1")
			w.wait(settled)
			w.is(reconcile.CodeManualRollback)
		}},
		{name: "but putting back a deploy that we overwrote is none", tell: func(w *world) {
			images := []string{"app:2", "app:3"}
			w.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
				if r.Operation == "UpdateService" && len(images) > 0 {
					w.must(second(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{Image: images[0]}})))
					images = images[1:]
				}
				return ecssim.Fault{}
			})
			w.commit("web", "new")
			w.start()
			w.wait(10 * time.Second)
			w.commit("web", "new", "task: {cpu: 256}")
			w.wait(10 * time.Second)
			w.is(reconcile.CodeWaitingForDeployment)
		}},
		{name: "later, if it has our tags", tell: func(w *world) {
			cloned(w, false)
			w.wait(settled)
			w.pointAt("web:1")
			w.start()
			w.wait(settled)
			w.is(reconcile.CodeManualRollback)
		}},
	}))
}

func TestS8GoingBackFurtherSettlesNothing(t *testing.T) {
	tell(t, []story{{name: "to a revision of ours whose first deployment is out of view", ecs: ecssim.Options{DenyServiceTags: true}, tell: func(w *world) {
		w.deployed()
		w.commit("web", "newer")
		w.wait(settled)
		for i := range 42 {
			w.ci(fmt.Sprint("app:", i+2))
		}
		w.wait(settled)
		w.commit("web", "newest")
		w.wait(settled)
		w.kill()
		w.pointAt("web:3")
		w.wait(settled)
		w.pointAt("web:2")
		w.start()
		w.wait(settled)
		w.runs("app:1", "new")
	}}})
}

func TestS8ARollbackToARevisionThatRanBeforeHistoryBegins(t *testing.T) {
	tell(t, []story{{name: "and is newer than the one that we built on", tell: func(w *world) {
		for i := range 43 {
			w.ci(fmt.Sprint("app:", i+2))
			w.wait(time.Second)
		}
		w.pointAt("web:1")
		w.wait(settled)
		w.commit("web", "new")
		w.start()
		w.wait(settled)
		w.pointAt("web:2")
		w.wait(settled)
		w.is(reconcile.CodeManualRollback)
	}}})
}

func TestS8ARollbackThatNobodySawOutlastsADenialOfHistory(t *testing.T) {
	tell(t, []story{{name: "if no rollout is due until that is over", ecs: ecssim.Options{Quirks: ecssim.Quirks{HideInactiveTags: true}}, tell: func(w *world) {
		w.deployed()
		w.kill()
		w.pointAt("web:1")
		w.wait(settled)
		w.commit("web", "new", "mode: manual")
		w.sim.SetHistory(ecssim.HistoryDenied)
		w.start()
		w.wait(settled)
		w.is(reconcile.CodeManualMode)
		w.equal("the revision that shows it", w.status("web:2"), "ACTIVE")
		w.sim.SetHistory(ecssim.HistoryAvailable)
		w.commit("web", "new")
		w.wait(settled)
		w.is(reconcile.CodeManualRollback)
	}}})
}
