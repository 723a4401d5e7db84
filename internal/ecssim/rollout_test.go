package ecssim_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

const (
	oldOne    = " | ACTIVE web:1 COMPLETED 2/0/2"
	steadyOld = "web:1 | PRIMARY web:1 COMPLETED 2/0/2"
	steadyNew = "web:2 | PRIMARY web:2 COMPLETED 2/0/2"
	justBegun = "web:2 | PRIMARY web:2 IN_PROGRESS 0/0/0" + oldOne
)

func TestHealthyRollout(t *testing.T) {
	run(t, paced(ecssim.Quirks{}), guarded(), func(w *world) {
		equal(w, summary(w.deploy("app:2")), justBegun)
		w.expect(10, "web:2 | PRIMARY web:2 IN_PROGRESS 2/2/0"+oldOne)
		w.expect(50, "web:2 | PRIMARY web:2 IN_PROGRESS 2/1/1"+oldOne)
		w.expect(99, "web:2 | PRIMARY web:2 IN_PROGRESS 2/0/2"+oldOne)
		equal(w, w.statuses(), "IN_PROGRESS SUCCESSFUL")
		w.expect(500, steadyNew)
		equal(w, w.statuses(), "SUCCESSFUL SUCCESSFUL")

		// Noticed at 500 s, but stamped with the time it was due.
		due := w.start.Add(100 * time.Second)
		equal(w, *w.service().Events[0].Message, "(service web) has reached a steady state.")
		equal(w, *w.service().Events[0].CreatedAt, due)
		all := w.sim.Deployments("prod", "web")
		equal(w, all[1], ecssim.Deployment{
			ID: *w.service().Deployments[0].Id, Revision: *w.service().TaskDefinition, Previous: all[0].Revision, PreviousID: all[0].ID,
			Caller: "tester", Healthy: true, Outcome: ecssim.Completed, CreatedAt: w.start, EndedAt: due,
		})
	})
}

func TestZeroTimingIsOverByTheNextCall(t *testing.T) {
	run(t, ecssim.Options{}, guarded(), func(w *world) {
		equal(w, summary(w.deploy("app:2")), justBegun)
		w.expect(0, steadyNew)
		w.deploy("app:broken")
		w.expect(0, steadyNew)
		equal(w, w.statuses(), "ROLLBACK_SUCCESSFUL SUCCESSFUL SUCCESSFUL")
		h := w.history(ecs.ListServiceDeploymentsInput{})
		equal(w, h[0].CreatedAt.After(*h[1].CreatedAt), true)
	})
}

func TestRollbackPhases(t *testing.T) {
	const (
		tripped   = " | PRIMARY web:2 FAILED 2/0/0" + oldOne
		returning = " | PRIMARY web:1 IN_PROGRESS 2/0/2"
		leftover  = " | ACTIVE web:2 FAILED 0/0/0"
	)
	for q, want := range map[ecssim.Quirks][3]string{
		{}:                             {"web:2" + tripped, "web:1" + returning + leftover, "web:1" + returning + leftover},
		{RevertEarly: true}:            {"web:1" + tripped, "web:1" + returning + leftover, "web:1" + returning + leftover},
		{RevertLate: true}:             {"web:2" + tripped, "web:2" + returning + leftover, "web:2" + returning + leftover},
		{FailedEntryLeavesEarly: true}: {"web:2" + tripped, "web:1" + returning + leftover, "web:1" + returning},
	} {
		t.Run(q.String(), func(t *testing.T) {
			run(t, paced(q), guarded(), func(w *world) {
				before := w.service().Deployments[0]
				w.deploy("app:broken")
				check(w.sim.Deregister("ci", "web:1")) // no obstacle to a rollback
				w.expect(99, "web:2 | PRIMARY web:2 IN_PROGRESS 2/2/0"+oldOne)
				w.expect(100, want[0])
				equal(w, w.statuses(), "ROLLBACK_REQUESTED SUCCESSFUL")
				w.expect(125, want[1])
				equal(w, w.statuses(), "ROLLBACK_IN_PROGRESS SUCCESSFUL")
				w.expect(174, want[2])
				w.expect(175, steadyOld)
				equal(w, w.statuses(), "ROLLBACK_SUCCESSFUL SUCCESSFUL")
				equal(w, w.service().Deployments[0].Id, before.Id)
				equal(w, w.service().Deployments[0].CreatedAt, before.CreatedAt)

				d := w.sim.Deployments("prod", "web")[1]
				equal(w, d.Outcome, ecssim.RolledBack)
				equal(w, d.FailedAt, w.start.Add(100*time.Second))
				equal(w, d.RolledBackTo, *before.TaskDefinition)
			})
		})
	}
}

func TestRollbackOff(t *testing.T) {
	for redeploy, want := range map[bool]int{false: 1, true: 2} {
		run(t, paced(ecssim.Quirks{RedeployFailedPrimary: redeploy}), ecssim.ServiceSpec{Breaker: true}, func(w *world) {
			w.deploy("app:broken")
			w.expect(9999, "web:2 | PRIMARY web:2 FAILED 2/0/0"+oldOne)
			last := w.history(ecs.ListServiceDeploymentsInput{})[0]
			equal(w, last.Status, "STOPPED")
			equal(w, strings.Contains(*last.StatusReason, "circuit breaker"), true)
			must(w.update("web:2"))
			equal(w, len(w.outcomes()), want)
		})
	}
}

func TestNoBreakerStaysInProgress(t *testing.T) {
	run(t, paced(ecssim.Quirks{}), ecssim.ServiceSpec{}, func(w *world) {
		w.deploy("app:broken")
		w.expect(99999, "web:2 | PRIMARY web:2 IN_PROGRESS 2/2/0"+oldOne)
		equal(w, w.statuses(), "IN_PROGRESS SUCCESSFUL")
	})
}

func TestUpdateDuringRollbackLeavesNothingToReturnTo(t *testing.T) {
	for fails, status := range map[bool]string{false: "STOPPED", true: "ROLLBACK_FAILED"} {
		run(t, paced(ecssim.Quirks{InterruptedRollbackFails: fails}), guarded(), func(w *world) {
			w.deploy("app:broken")
			w.at(130)
			w.deploy("app:broken-too")
			w.expect(9999, "web:3 | PRIMARY web:3 FAILED 2/0/0 | ACTIVE web:1 IN_PROGRESS 2/0/2")
			equal(w, w.statuses(), "ROLLBACK_FAILED "+status+" SUCCESSFUL")
			equal(w, w.outcomes(), []ecssim.Outcome{ecssim.Failed, ecssim.Failed})
			equal(w, short(&w.sim.Deployments("prod", "web")[2].Previous), "web:1")
		})
	}
}

func TestUpdateMidRollout(t *testing.T) {
	for drop, replaced := range map[bool]string{false: " | ACTIVE web:2 IN_PROGRESS 0/0/0", true: ""} {
		run(t, paced(ecssim.Quirks{DropIdleDeployments: drop}), guarded(), func(w *world) {
			w.deploy("app:2")
			equal(w, summary(w.deploy("app:3")), "web:3 | PRIMARY web:3 IN_PROGRESS 0/0/0"+replaced+oldOne)
			equal(w, w.statuses(), "IN_PROGRESS STOP_REQUESTED SUCCESSFUL")
			w.expect(100, "web:3 | PRIMARY web:3 COMPLETED 2/0/2")
			equal(w, w.statuses(), "SUCCESSFUL STOPPED SUCCESSFUL")
			equal(w, strings.Contains(*w.history(ecs.ListServiceDeploymentsInput{})[1].StatusReason, "superseded"), true)
			equal(w, w.outcomes(), []ecssim.Outcome{ecssim.Superseded, ecssim.Completed})
			all := w.sim.Deployments("prod", "web")
			equal(w, all[2].CreatedAt.After(all[1].CreatedAt), true)
		})
	}
}

func TestSameRevisionAgain(t *testing.T) {
	run(t, paced(ecssim.Quirks{}), guarded(), func(w *world) {
		equal(w, summary(*must(w.update("web:1")).Service), steadyOld)
		in := &ecs.UpdateServiceInput{Cluster: new("prod"), Service: new("web"), ForceNewDeployment: true}
		equal(w, summary(*must(w.ecs.UpdateService(w.Context(), in)).Service), "web:1 | PRIMARY web:1 IN_PROGRESS 0/0/0"+oldOne)
		must(w.sim.ForceDeployment("person", "prod", "web"))
		equal(w, len(w.outcomes()), 2)
	})
}

func TestHealth(t *testing.T) {
	outcome := func(opts ecssim.Options, spec ecssim.ServiceSpec, mode string) (got ecssim.Outcome) {
		run(t, opts, spec, func(w *world) {
			must(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{SetVariables: map[string]string{"MODE": mode}}}))
			got = w.outcomes()[0]
		})
		return got
	}
	equal(t, outcome(ecssim.Options{}, guarded(), "is-broken"), ecssim.RolledBack)
	equal(t, outcome(ecssim.Options{}, ecssim.ServiceSpec{ScaledToZero: true}, "is-broken"), ecssim.Completed)
	onlyA := func(r ecssim.Revision) bool { mode, _ := r.Variable("app", "MODE"); return mode == "a" }
	equal(t, outcome(ecssim.Options{Healthy: onlyA}, guarded(), "b"), ecssim.RolledBack)
}

func TestTrafficShiftingTakesLonger(t *testing.T) {
	for _, strategy := range []string{"BLUE_GREEN", "LINEAR", "CANARY"} {
		run(t, paced(ecssim.Quirks{}), ecssim.ServiceSpec{Strategy: strategy}, func(w *world) {
			equal(w, string(w.deploy("app:2").DeploymentConfiguration.Strategy), strategy)
			w.expect(499, "web:2 | PRIMARY web:2 IN_PROGRESS 2/0/2"+oldOne)
			w.expect(500, steadyNew)
		})
	}
}

func TestHookThenSlowRolloutThenBake(t *testing.T) {
	timing := ecssim.Timing{Hook: 1000 * time.Second, Rollout: 1000 * time.Second, Bake: 1000 * time.Second}
	run(t, ecssim.Options{}, ecssim.ServiceSpec{Hooks: true, DesiredCount: 10, Timing: &timing}, func(w *world) {
		equal(w, len(w.deploy("app:2").DeploymentConfiguration.LifecycleHooks), 1)
		const begun, old = "web:2 | PRIMARY web:2 IN_PROGRESS ", " | ACTIVE web:1 COMPLETED 10/0/10"
		w.expect(1099, begun+"0/0/0"+old)
		w.expect(1165, begun+"10/9/1"+old)
		w.expect(1230, begun+"10/8/2"+old)
		w.expect(2999, begun+"10/0/10"+old)
		w.expect(3000, "web:2 | PRIMARY web:2 COMPLETED 10/0/10")
	})
}

func TestServiceCreatedAgain(t *testing.T) {
	run(t, paced(ecssim.Quirks{}), ecssim.ServiceSpec{Tags: map[string]string{"k": "v"}}, func(w *world) {
		w.deploy("app:2")
		check(w.sim.SetServiceStatus("terraform", "prod", "web", "INACTIVE"))
		w.at(10)
		must(w.sim.CreateService("terraform", ecssim.ServiceSpec{Cluster: "prod", Name: "web", TaskDefinition: "web:1"}))
		equal(w, *w.service().CreatedAt, time.Now())
		equal(w, len(w.service().Tags), 0)
		equal(w, w.statuses(), "SUCCESSFUL")
		equal(w, w.outcomes(), []ecssim.Outcome{ecssim.Superseded, ecssim.Completed})
	})
}

func TestARNsInStatusReason(t *testing.T) {
	run(t, paced(ecssim.Quirks{ARNsInStatusReason: true}), guarded(), func(w *world) {
		w.deploy("app:2")
		arn := *w.deploy("app:3").ServiceArn
		equal(w, strings.Contains(*w.history(ecs.ListServiceDeploymentsInput{})[1].StatusReason, arn), true)
	})
}

func TestKindsOfService(t *testing.T) {
	run(t, paced(ecssim.Quirks{NoHistoryWithoutRolloutState: true}), ecssim.ServiceSpec{NoRolloutState: true}, func(w *world) {
		equal(w, summary(w.deploy("app:2")), "web:2 | PRIMARY web:2  0/0/0 | ACTIVE web:1  2/0/2")
		w.expect(100, "web:2 | PRIMARY web:2  2/0/2")
		equal(w, w.statuses(), "")
	})
	run(t, ecssim.Options{}, ecssim.ServiceSpec{Express: true}, func(w *world) {
		equal(w, w.deploy("app:2").ResourceManagementType, "ECS")
		w.expect(0, " | PRIMARY web:2 COMPLETED 2/0/2")
	})
	for controller, named := range map[string]string{"CODE_DEPLOY": "web:2", "EXTERNAL": ""} {
		run(t, paced(ecssim.Quirks{}), ecssim.ServiceSpec{Controller: controller}, func(w *world) {
			refused(w, failure(w.update(w.clone("app:2"))), "InvalidParameterException: Unable to update task definition")
			must(w.sim.UpdateService("controller", "prod", "web", "web:2"))
			w.expect(0, named)
			equal(w, string(w.service().DeploymentController.Type), controller)
			equal(w, short(w.service().TaskSets[0].TaskDefinition), "web:2")
		})
	}
}

func TestDeletedServices(t *testing.T) {
	for _, status := range []string{"DRAINING", "INACTIVE"} {
		run(t, ecssim.Options{}, guarded(), func(w *world) {
			check(w.sim.SetServiceStatus("person", "prod", "web", status))
			equal(w, *w.service().Status, status)
			refused(w, failure(w.update("web:1")), "ServiceNotActiveException")
			equal(w, len(must(w.ecs.ListServices(w.Context(), &ecs.ListServicesInput{Cluster: new("prod")})).ServiceArns), 0)
			_, err := w.sim.CreateService("person", ecssim.ServiceSpec{Cluster: "prod", Name: "web", TaskDefinition: "web:1"})
			equal(w, err == nil, status == "INACTIVE")
		})
	}
	run(t, ecssim.Options{Quirks: ecssim.Quirks{UpdateWhileDraining: true}}, guarded(), func(w *world) {
		check(w.sim.SetServiceStatus("person", "prod", "web", "DRAINING"))
		equal(w, short(w.deploy("app:2").TaskDefinition), "web:2")
	})
}

func TestRefusedUpdates(t *testing.T) {
	spec := ecssim.ServiceSpec{LoadBalancers: []ecssim.LoadBalancer{{ContainerName: "app", ContainerPort: 80}}, ServiceConnectPorts: []string{"http"}}
	run(t, ecssim.Options{}, spec, func(w *world) {
		with := func(field, value string) error {
			edit := ecssim.Edit{ContainerFields: map[string]json.RawMessage{field: json.RawMessage(value)}}
			return failure(w.update(must(w.sim.Clone("ci", "web:1", edit)).ARN))
		}
		refused(w, with("name", `"other"`), "InvalidParameterException: The container app does not exist in the task definition.")
		refused(w, with("portMappings", `null`), "InvalidParameterException: The container app did not have a container port 80 defined.")
		refused(w, with("portMappings", `[{"containerPort":80}]`), "InvalidParameterException: portName(http)")
		refused(w, failure(w.update("web:99")), "ClientException: TaskDefinition not found.")
		gone := w.clone("app:2")
		check(w.sim.Deregister("ci", gone))
		refused(w, failure(w.update(gone)), "ClientException: TaskDefinition is inactive")
		w.expect(0, steadyOld)
		equal(w, *w.service().LoadBalancers[0].ContainerPort, 80)
		equal(w, *w.service().Deployments[0].ServiceConnectConfiguration.Services[0].PortName, "http")
	})
	run(t, ecssim.Options{Quirks: ecssim.Quirks{InactiveCheckLags: true}}, guarded(), func(w *world) {
		check(w.sim.Deregister("ci", w.clone("app:2")))
		must(w.update("web:2"))
		w.at(600)
		refused(w, failure(w.update("web:2")), "ClientException: TaskDefinition is inactive")
	})
}

func TestHistory(t *testing.T) {
	for _, flip := range []bool{false, true} {
		q := ecssim.Quirks{HistoryOldestFirst: flip, HistoryCreatedFirst: flip, ShortPages: flip, RevisionIDMatchesDeployment: flip}
		run(t, ecssim.Options{Quirks: q}, guarded(), func(w *world) {
			for i := range 60 {
				w.at(i * 10)
				w.deploy("app:2")
			}
			equal(w, len(w.service().Events), 100)
			equal(w, len(w.history(ecs.ListServiceDeploymentsInput{})), 61)
			equal(w, len(w.history(ecs.ListServiceDeploymentsInput{Status: []types.ServiceDeploymentStatus{"STOPPED"}})), 0)
			equal(w, len(w.history(ecs.ListServiceDeploymentsInput{CreatedAt: &types.CreatedAt{Before: new(w.start.Add(5 * time.Second))}})), 2)

			recent := w.history(ecs.ListServiceDeploymentsInput{CreatedAt: &types.CreatedAt{After: new(w.start.Add(575 * time.Second))}})
			equal(w, len(recent), 2)
			newest, primary := recent[0], w.service().Deployments[0]
			if flip {
				newest = recent[1]
			}
			equal(w, w.service().CurrentServiceDeployment, newest.ServiceDeploymentArn)
			equal(w, newest.CreatedAt.Before(*primary.CreatedAt), flip)
			equal(w, newest.CreatedAt.After(*primary.CreatedAt), !flip)
			equal(w, short(newest.TargetServiceRevisionArn) == short(primary.Id), flip)

			out := must(w.ecs.DescribeServiceRevisions(w.Context(), &ecs.DescribeServiceRevisionsInput{
				ServiceRevisionArns: []string{"unknown", *newest.TargetServiceRevisionArn},
			}))
			equal(w, short(out.ServiceRevisions[0].TaskDefinition), "web:61")
			equal(w, *out.Failures[0].Reason, "MISSING")

			w.at(91 * 24 * 3600)
			equal(w, w.statuses(), "")
		})
	}
}

func TestSeedDecidesIdentifiers(t *testing.T) {
	id := func(seed uint64) (id string) {
		run(t, ecssim.Options{Seed: seed}, guarded(), func(w *world) { id = *w.deploy("app:2").Deployments[0].Id })
		return id
	}
	equal(t, id(1), id(1))
	equal(t, id(1) == id(2), false)
}

func TestSetTimingSparesTheRolloutUnderWay(t *testing.T) {
	run(t, paced(ecssim.Quirks{}), guarded(), func(w *world) {
		w.deploy("app:2")
		w.sim.SetTiming(ecssim.Timing{Rollout: time.Second})
		w.at(99)
		equal(w, w.outcomes(), []ecssim.Outcome{ecssim.InProgress})
		w.at(100)
		w.deploy("app:3")
		w.at(101)
		equal(w, w.outcomes(), []ecssim.Outcome{ecssim.Completed, ecssim.Completed})
	})
}
