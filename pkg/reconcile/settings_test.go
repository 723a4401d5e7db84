package reconcile_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

const awsvpc = "task: {networkMode: awsvpc}"

// networked replaces web with one in awsvpc that has a subnet, a security group and a breaker.
func (w *world) networked() {
	w.Helper()
	w.must(w.sim.SetServiceStatus("terraform", "prod", "web", "INACTIVE"))
	service := guarded
	service.Cluster, service.Name, service.Age = "prod", "web", 24*time.Hour
	service.Definition = []byte(`{"family": "net", "networkMode": "awsvpc", "containerDefinitions": [{"name": "app", "image": "app:1", "memory": 256,
		"portMappings": [{"name": "http", "containerPort": 80}], "environment": [{"name": "V", "value": "old"}]}]}`)
	service.Settings = []byte(`{"networkConfiguration": {"awsvpcConfiguration": {"subnets": ["a"], "securityGroups": ["sg"]}}}`)
	w.must(second(w.sim.CreateService("terraform", service)))
	w.declare("old", "")
}

// declare sets web's variable V, and its settings.
func (w *world) declare(value, settings string, more ...string) {
	w.commit("web", value, append(more, awsvpc, "service: {"+settings+"}")...)
}

func subnets(list string) string {
	return "networkConfiguration: {awsvpcConfiguration: {subnets: [" + list + "]}}"
}

// has checks that web's settings, as ECS has them, contain some JSON.
func (w *world) has(parts ...string) {
	w.Helper()
	s, _ := w.sim.Service("prod", "web")
	for _, part := range parts {
		if !strings.Contains(s.Settings, part) {
			w.Fatalf("the settings lack %s: %s", part, s.Settings)
		}
	}
}

// sent returns the keys of each of our updates.
func (w *world) sent() (updates []string) {
	for _, c := range w.sim.Writes() {
		if c.Operation == "UpdateService" && c.Caller == "us" {
			var body map[string]json.RawMessage
			w.must(json.Unmarshal(c.Body, &body))
			delete(body, "cluster")
			delete(body, "service")
			updates = append(updates, strings.Join(slices.Sorted(maps.Keys(body)), " "))
		}
	}
	return updates
}

func (w *world) editSettings(settings string) {
	w.Helper()
	w.must(w.sim.SetSettings("console", "prod", "web", []byte(settings)))
}

func (w *world) restartsFor(d time.Duration) {
	for range d / (40 * time.Second) {
		w.start()
		w.wait(40 * time.Second)
	}
}

// eitherWay returns each story twice, since it is not known how ECS merges settings or rolls them back.
func eitherWay(stories []story) []story {
	for _, s := range stories {
		s.name += ", the other way"
		q := &s.ecs.Settings
		q.ReplaceConfiguration, q.MergeNetwork, q.KeepAfterRollback, q.SwapTargetGroups = true, true, true, true
		stories = append(stories, s)
	}
	return stories
}

func TestSettings(t *testing.T) {
	const grace = "healthCheckGracePeriodSeconds: 30"
	tell(t, eitherWay([]story{
		{name: "without any, an update carries only the revision", tell: func(w *world) {
			w.deployed()
			w.equal("updates", w.sent(), []string{"taskDefinition"})
		}},
		{name: "one that needs no restart causes none, and keeps the rest", tell: func(w *world) {
			w.networked()
			w.declare("old", "desiredCount: 9, deploymentConfiguration: {maximumPercent: 150, deploymentCircuitBreaker: {enable: true}}")
			w.equal("changes", len(w.shows(w.plan(), "web", reconcile.CodeChangePending, "1 setting").Changes), 1)
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.restartsFor(settled)
			w.wrote("Tag web", "Update", "Tag web")
			w.equal("updates and deployments", []any{w.sent(), w.updates()}, []any{[]string{"deploymentConfiguration"}, 0})
			w.has(`"maximumPercent":150`, `"rollback":true`)
		}},
		{name: "a subnet restarts once, registers nothing and keeps the security group", tell: func(w *world) {
			w.networked()
			w.declare("old", subnets("b, c"))
			w.start()
			w.wait(30 * time.Second)
			w.is(reconcile.CodeRolloutInProgress, "subnets")
			w.restartsFor(settled)
			w.is(reconcile.CodeMatchesSpec)
			w.equal("updates, deployments and revisions", []any{w.sent(), w.updates(), len(w.sim.Revisions("net"))}, []any{[]string{"networkConfiguration"}, 1, 1})
			w.has(`"subnets":["c","b"]`, `"securityGroups":["sg"]`)
		}},
		{name: "one update carries the revision and the settings", tell: func(w *world) {
			w.networked()
			w.declare("new", subnets("b")+", enableExecuteCommand: false, "+grace)
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.equal("updates", w.sent(), []string{"healthCheckGracePeriodSeconds networkConfiguration taskDefinition"})
		}},
		{name: "a capacity provider strategy is forced", tell: func(w *world) {
			w.commit("web", "old", "service: {capacityProviderStrategy: [{capacityProvider: spot, weight: 1}]}")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.equal("updates", w.sent(), []string{"capacityProviderStrategy forceNewDeployment"})
		}},
		{name: "a port and its load balancer move together", service: &ecssim.ServiceSpec{LoadBalancers: []ecssim.LoadBalancer{{ContainerName: "app", ContainerPort: 80}}}, tell: func(w *world) {
			w.commit("web", "old", "service: {loadBalancers: [{targetGroupArn: tg, containerName: app, containerPort: 81}]}")
			w.write("web", strings.Replace(w.files["web"], "containerPort: 80", "containerPort: 81", 1))
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeMatchesSpec)
			w.equal("updates", w.sent(), []string{"loadBalancers taskDefinition"})
		}},
		{name: "what ECS cannot update is reported, and the rest goes ahead", tell: func(w *world) {
			w.commit("web", "new", "service: {launchType: FARGATE, "+grace+"}")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeSettingsNotUpdatable, "service.launchType")
			w.equal("updates", w.sent(), []string{"healthCheckGracePeriodSeconds taskDefinition"})
		}},
		{name: "so is what is only observed", tell: func(w *world) {
			w.commit("web", "new", "service: {"+grace+"}", "serviceMode: observe")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeSettingsObserved, "healthCheckGracePeriodSeconds")
			w.wrote("Register web:2", "Update web:2")
		}},
		{name: "and what cannot be recorded", ecs: ecssim.Options{DenyServiceTags: true}, tell: func(w *world) {
			w.commit("web", "new", "service: {"+grace+"}")
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeSettingsNotRecorded, "ecs:TagResource")
			w.equal("updates", w.sent(), []string{"taskDefinition"})
		}},
		{name: "a refusal lasts until the settings change", tell: func(w *world) {
			w.editSettings(`{"availabilityZoneRebalancing": "ENABLED"}`)
			w.commit("web", "old", "service: {deploymentConfiguration: {maximumPercent: 100}}")
			w.start()
			w.wait(settled)
			w.is(reconcile.CodeRequestRefused, "Rebalancing")
			w.commit("web", "old", "service: {deploymentConfiguration: {maximumPercent: 100}, availabilityZoneRebalancing: DISABLED}")
			w.wait(time.Second)
			w.is(reconcile.CodeMatchesSpec)
			w.equal("updates", len(w.sent()), 2)
		}},
		{name: "a refusal quotes no value", tell: func(w *world) {
			w.commit("web", "old", "service: {serviceConnectConfiguration: {enabled: true, logConfiguration: {logDriver: splunk, options: {splunk-token: hunter2222}}}}")
			w.always("UpdateService", ecssim.Fault{Kind: ecssim.Refuse, Message: "Invalid option hunter2222"})
			w.shows(w.apply(reconcile.ApplyOptions{}), "web", reconcile.CodeRequestRefused, "options.splunk-token")
		}},
		{name: "a form that is not foreseen causes no loop", ecs: ecssim.Options{Settings: ecssim.SettingsQuirks{NamespaceAsARN: true}}, tell: func(w *world) {
			const connect = "serviceConnectConfiguration: {enabled: true, namespace: shop}"
			w.commit("web", "old", "service: {"+connect+"}")
			w.restartsFor(settled)
			w.commit("web", "old", "service: {"+connect+", "+grace+"}")
			w.restartsFor(2 * time.Hour / 10)
			w.equal("warnings", len(w.is(reconcile.CodeMatchesSpec).Warnings), 1)
			w.equal("updates", w.sent(), []string{"serviceConnectConfiguration", "healthCheckGracePeriodSeconds"})
			w.editSettings(`{"serviceConnectConfiguration": {"enabled": false}}`)
			w.wait(settled)
			w.has(`"enabled":true`)
		}},
		{name: "three repairs an hour", tell: func(w *world) {
			w.commit("web", "old", "service: {enableExecuteCommand: false}")
			w.start()
			for range 6 {
				w.wait(time.Minute)
				w.editSettings(`{"enableExecuteCommand": true}`)
				w.wait(time.Minute)
				w.start()
			}
			w.wait(time.Minute)
			w.is(reconcile.CodeRepairLimitReached, "enableExecuteCommand")
			w.equal("updates", len(w.sent()), 3)
			w.wait(time.Hour)
			w.is(reconcile.CodeMatchesSpec)
		}},
		{name: "also if each is taken back before it has rolled out", tell: func(w *world) {
			w.networked()
			w.declare("old", subnets("b"))
			w.start()
			w.wait(20 * time.Second)
			for range 6 {
				w.editSettings(`{"networkConfiguration": {"awsvpcConfiguration": {"subnets": ["a"], "securityGroups": ["sg"]}}}`)
				w.wait(100 * time.Second)
			}
			w.restartsFor(settled)
			w.is(reconcile.CodeRepairLimitReached, "subnets")
			w.equal("deployments", w.updates(), 1+3)
		}},
		{name: "it waits for CI's deploy", tell: func(w *world) {
			w.networked()
			w.ci("app:2")
			w.declare("old", subnets("b"))
			w.start()
			w.wait(30 * time.Second)
			w.is(reconcile.CodeWaitingForDeployment)
			w.wait(settled)
			w.runs("app:2", "old")
			w.has(`["b"]`)
		}},
		{name: "also for one that landed just before a write that restarts nothing", tell: func(w *world) {
			w.commit("web", "old", "service: {"+grace+"}")
			w.race("UpdateService", func() { w.ci("app:2") })
			w.start()
			w.wait(10 * time.Second)
			w.commit("web", "new", "service: {"+grace+"}")
			w.wait(10 * time.Second)
			w.is(reconcile.CodeWaitingForDeployment)
		}},
		{name: "and for one that brought the same settings just before our write", tell: func(w *world) {
			w.networked()
			w.declare("old", subnets("b"))
			w.race("UpdateService", func() {
				w.must(second(w.sim.Clone("ci", "net:1", ecssim.Edit{Image: "app:2"})))
				w.editSettings(`{"taskDefinition": "net:2", "networkConfiguration": {"awsvpcConfiguration": {"subnets": ["b"], "securityGroups": ["sg"]}}}`)
			})
			w.start()
			w.wait(10 * time.Second)
			w.declare("old", subnets("c"))
			w.wait(10 * time.Second)
			w.is(reconcile.CodeWaitingForDeployment)
		}},
		{name: "a description from before their deployment does not have them sent again", tell: func(w *world) {
			w.networked()
			w.declare("old", subnets("b"))
			w.start()
			w.wait(rolloutTakes + 10*time.Second)
			w.always("DescribeServices", ecssim.Fault{Kind: ecssim.Stale, Age: settled})
			w.wait(time.Minute)
			w.is(reconcile.CodeStaleRead)
			w.equal("updates", len(w.sent()), 1)
		}},
		{name: "a revert does not wait for the deployment that it takes back", tell: func(w *world) {
			w.networked()
			w.declare("old", subnets("b"))
			w.start()
			w.wait(20 * time.Second)
			w.declare("old", subnets("a"))
			w.wait(5 * time.Second)
			w.equal("deployments", w.updates(), 2)
			w.wait(settled)
			w.is(reconcile.CodeMatchesSpec)
		}},
		{name: "old specs do not undo another copy's write", tell: func(w *world) {
			w.commit("web", "old", "service: {healthCheckGracePeriodSeconds: 0}")
			w.start()
			w.wait(time.Minute)
			w.gitDown = true
			other := w.otherCopy()
			other.commit("web", "old", "service: {"+grace+"}")
			other.apply(reconcile.ApplyOptions{})
			w.wait(settled)
			w.is(reconcile.CodeOutdatedSpecs)
		}},
		{name: "waves apply, with their soak", tell: func(w *world) {
			prod := w.staged()
			for _, name := range []string{"web", prod} {
				w.commit(name, "old", "service: {"+grace+"}")
			}
			w.restartsFor(soak)
			w.held(prod, "soaking")
			w.equal("updates", len(w.sent()), 1)
			w.wait(time.Minute)
			w.shows(w.daemon.Statuses(), prod, reconcile.CodeMatchesSpec)
		}},
	}))
}

func TestSettingsThatFail(t *testing.T) {
	failsOnce := func(value string, begin func(*world)) func(*world) {
		return func(w *world) {
			w.networked()
			w.declare(value, subnets("broken"))
			begin(w)
			w.restartsFor(settled)
			w.is(reconcile.CodeSettingsFailed, "subnets", "apply --retry prod/web")
			w.declare(value, subnets("broken")+", propagateTags: SERVICE")
			w.restartsFor(settled)
			w.is(reconcile.CodeSettingsFailed)
			w.equal("deployments", w.updates(), 1)

			w.shows(w.apply(reconcile.ApplyOptions{Retry: true}), "web", reconcile.CodeSettingsFailed)
			w.equal("deployments", w.updates(), 2)

			w.declare(value, subnets("b"))
			w.restartsFor(settled)
			w.is(reconcile.CodeMatchesSpec)
			w.runs("app:1", value)
			w.equal("deployments", w.updates(), 3)
		}
	}
	watched := func(w *world) { w.start(); w.wait(settled) }
	unseen := func(w *world) { w.crashAfter("UpdateService"); w.wait(settled) }
	// overtakes has CI deploy in the instant before our update.
	overtakes := func(value string, begin func(*world)) func(*world) {
		return func(w *world) {
			w.networked()
			w.declare(value, subnets("broken"))
			w.race("UpdateService", func() { w.ci("app:2") })
			begin(w)
			w.restartsFor(2 * settled)
			s, _ := w.sim.Service("prod", "web")
			w.equal("CI's deploy has rolled out", s.Steady, true)
			w.runs("app:2", "old")
			w.is(reconcile.CodeSettingsFailed)
		}
	}
	// editedOverCI has someone's bad settings supersede CI's deploy, just after we died.
	editedOverCI := func(lastCall string) func(*world) {
		return func(w *world) {
			w.commit("web", "old", "service: {serviceRegistries: [{registryArn: broken}]}")
			w.crashAfter(lastCall)
			w.wait(time.Second)
			w.ci("app:2")
			w.wait(time.Second)
			w.editSettings(`{"serviceRegistries": [{"registryArn": "broken-too"}]}`)
			w.wait(settled)
			w.sim.ResetCalls()
			w.restartsFor(settled)
			w.equal("updates", w.sent(), []string{"serviceRegistries"}) // ours had yet to be tried
			w.is(reconcile.CodeSettingsFailed)
		}
	}
	// recordedOver has a copy with older specs record a write of its own just after our update. It sends nothing.
	recordedOver := func(otherLives time.Duration) func(*world) {
		return func(w *world) {
			other := w.otherCopy()
			other.declare("old", subnets("b"))
			w.race("ListServiceDeployments", func() {
				w.race("DescribeTaskDefinition", func() { // its last call before it records
					w.sim.SetFault(nil)
					w.start()
					time.Sleep(400 * time.Millisecond)
				})
			})
			ctx, cancel := context.WithTimeout(w.Context(), 10*time.Second)
			defer cancel()
			w.sim.SetAfter(func(c ecssim.Call) {
				if w.updates() > 0 && strings.Contains(string(c.Body), " sending ") {
					time.AfterFunc(otherLives, cancel)
				}
			})
			other.fresh().Run(ctx)
			w.sim.SetAfter(nil)
			w.equal("the other copy recorded a write", errors.Is(ctx.Err(), context.Canceled), true)
			w.wait(settled)
		}
	}
	tell(t, eitherWay([]story{
		{name: "after another copy recorded a write and died", tell: failsOnce("old", recordedOver(0))},
		{name: "after another copy recorded a write and dropped it", tell: failsOnce("old", recordedOver(5*time.Second))},
		{name: "alone", tell: failsOnce("old", watched)},
		{name: "with a revision", tell: failsOnce("new", watched)},
		{name: "alone and unseen", tell: failsOnce("old", unseen)},
		{name: "with a revision and unseen", tell: failsOnce("new", unseen)},
		{name: "after a crash before the update", tell: failsOnce("old", func(w *world) { w.crashAfter("TagResource") })},
		{name: "after a lost reply", tell: failsOnce("old", func(w *world) {
			w.before("UpdateService", func() ecssim.Fault { return ecssim.Fault{Kind: ecssim.LostReply} })
			watched(w)
		})},
		{name: "without history", ecs: ecssim.Options{History: ecssim.HistoryDenied}, tell: failsOnce("old", watched)},
		{name: "a deploy that they superseded is put back", tell: overtakes("old", watched)},
		{name: "by the next process too", tell: overtakes("old", unseen)},
		{name: "and one that they overwrote, with a revision", tell: overtakes("new", watched)},
		{name: "or that another copy, a moment behind, took for never sent", tell: overtakes("old", func(w *world) {
			w.start()
			w.wait(time.Second)
			s, _ := w.sim.Service("prod", "web")
			record := strings.Replace(s.Tags["ecsreconciler:settings"], " deploying ", " undone ", 1)
			w.equal("the record", strings.Contains(record, " undone "), true)
			w.must(w.sim.TagService("other", "prod", "web", map[string]string{"ecsreconciler:settings": record}))
			w.wait(settled)
		})},
		{name: "someone's later change of settings is not taken for ours", tell: editedOverCI("UpdateService")},
		{name: "no deploy is put back with the settings that it failed with", service: noRollback, tell: editedOverCI("TagResource")},
		{name: "CI's next image does not send them again", tell: func(w *world) {
			w.networked()
			w.declare("old", subnets("broken"))
			watched(w)
			w.ci("app:2")
			w.restartsFor(settled)
			w.equal("deployments", w.updates(), 1)
		}},
		{name: "another setting that restarts tasks may be what they lacked, and earns one try", tell: func(w *world) {
			w.networked()
			w.declare("old", subnets("broken"))
			watched(w)
			w.declare("old", "networkConfiguration: {awsvpcConfiguration: {subnets: [broken], assignPublicIp: ENABLED}}")
			w.restartsFor(2 * settled)
			w.is(reconcile.CodeSettingsFailed, "assignPublicIp")
			w.equal("deployments", w.updates(), 2)
		}},
		{name: "but not if only the live one has changed", tell: func(w *world) {
			w.networked()
			w.declare("old", "platformVersion: LATEST, "+subnets("broken"))
			watched(w)
			w.editSettings(`{"platformVersion": "1.3.0", "networkConfiguration": {"awsvpcConfiguration": {"subnets": ["a"]}}}`)
			w.restartsFor(2 * settled)
			w.equal("deployments", w.updates(), 1)
		}},
		{name: "once they are only observed, they hold no revision", tell: func(w *world) {
			w.networked()
			w.declare("old", subnets("broken"))
			watched(w)
			w.editSettings(`{"networkConfiguration": {"awsvpcConfiguration": {"subnets": ["a"], "securityGroups": ["sg"]}}}`)
			w.declare("new", subnets("broken"), "serviceMode: observe")
			w.restartsFor(settled)
			w.is(reconcile.CodeSettingsObserved)
			w.runs("app:1", "new")
		}},
		{name: "their failure is not put down to someone else", service: noRollback, tell: func(w *world) {
			w.commit("web", "old", "service: {serviceRegistries: [{registryArn: broken}]}")
			watched(w)
			w.equal("warnings", len(w.is(reconcile.CodeSettingsFailed).Warnings), 0)
		}},
		{name: "a revert frees the revision that failed with them", tell: func(w *world) {
			w.networked()
			w.declare("new", subnets("broken"))
			watched(w)
			w.declare("new", subnets("a"))
			w.restartsFor(2 * settled)
			w.is(reconcile.CodeMatchesSpec)
		}},
		{name: "but only once, if the revision was at fault", tell: func(w *world) {
			w.networked()
			w.declare("broken", subnets("b"))
			watched(w)
			w.declare("broken", "")
			w.restartsFor(4 * settled)
			w.is(reconcile.CodeRolledBack)
			w.equal("deployments", w.updates(), 2)
		}},
		{name: "an edited setting earns a failed revision no try", tell: func(w *world) {
			w.commit("web", "broken", "service: {enableExecuteCommand: false}")
			watched(w)
			w.editSettings(`{"enableExecuteCommand": true}`)
			w.wait(settled)
			w.equal("deployments", w.updates(), 1)
		}},
		{name: "they count towards a halt", tell: func(w *world) {
			w.opts.Rollouts.HaltAfterFailures = 1
			other := w.fleet(1)[0]
			w.networked()
			w.declare("old", subnets("broken"))
			watched(w)
			w.commit(other, "new")
			w.restartsFor(settled)
			w.shows(w.daemon.Statuses(), other, reconcile.CodeHeldByHalt)
		}},
	}))
}

func TestCreation(t *testing.T) {
	const file = `apiVersion: ecsreconciler/v1
kind: Service
metadata: {name: new}
spec:
  cluster: prod
  create: true
  task: {networkMode: awsvpc, taskRoleArn: app}
  container: {name: app, image: app:1, memory: 256}
  service: {desiredCount: 3, deploymentConfiguration: {deploymentCircuitBreaker: {enable: true, rollback: true}}, ` + "SUBNETS}\n"
	add := func(w *world, replace ...string) {
		w.write("new", strings.NewReplacer(append(replace, "SUBNETS", subnets("a"))...).Replace(file))
	}
	created := func(w *world, times, revisions int) ecssim.Service {
		w.Helper()
		s, _ := w.sim.Service("prod", "new")
		w.equal("creations and revisions", []int{len(w.sim.Deployments("prod", "new")), len(w.sim.Revisions("new"))}, []int{times, revisions})
		return s
	}
	survives := func(mishap func(*world)) func(*world) {
		return func(w *world) {
			add(w)
			mishap(w)
			w.start()
			w.wait(settled)
			w.shows(w.daemon.Statuses(), "new", reconcile.CodeMatchesSpec)
			w.equal("count", created(w, 1, 1).DesiredCount, 3)
			w.equal("gaps", w.daemon.Stats().Gaps, 0)
		}
	}
	lost := func(operation string) func(*world) {
		return func(w *world) {
			w.before(operation, func() ecssim.Fault { return ecssim.Fault{Kind: ecssim.LostReply} })
		}
	}
	refused := func(words string, replace ...string) func(*world) {
		return func(w *world) {
			add(w, replace...)
			w.shows(w.apply(reconcile.ApplyOptions{}), "new", reconcile.CodeCannotCreate, words)
			w.wrote()
		}
	}
	tell(t, underBothPolicies([]story{
		{name: "one file", tell: survives(func(w *world) {
			w.equal("it has changes", len(w.shows(w.plan(), "new", reconcile.CodeCreationPending).Changes) > 1, true)
			w.wrote()
			w.shows(w.apply(reconcile.ApplyOptions{}), "new", reconcile.CodeMatchesSpec)
			s, _ := w.sim.Service("prod", "new")
			w.equal("it has rolled out", s.Steady, true)
		})},
		{name: "a crash after registering", tell: survives(func(w *world) { w.crashAfter("RegisterTaskDefinition") })},
		{name: "a crash after creating", tell: survives(func(w *world) { w.crashAfter("CreateService") })},
		{name: "a lost registration", tell: survives(lost("RegisterTaskDefinition"))},
		{name: "a lost creation", tell: survives(lost("CreateService"))},
		{name: "without an image", tell: refused("containers.app.image", "image: app:1, ", "")},
		{name: "without a network", tell: refused("subnets", "SUBNETS", "launchType: EC2")},
		{name: "its failure is failed", tell: func(w *world) {
			add(w, "app:1", "app:broken")
			w.equal("failed", len(inState(w.apply(reconcile.ApplyOptions{}), reconcile.Failed)), 1)
			w.restartsFor(settled)
			w.shows(w.daemon.Statuses(), "new", reconcile.CodeRolloutFailed)
			created(w, 1, 1)

			// There is no rollback to wait for.
			add(w, "app:1", "app:broken, cpu: 128")
			w.wait(time.Second)
			created(w, 2, 2)
		}},
		{name: "not in observe mode, nor without create", tell: func(w *world) {
			for _, line := range []string{"create: false", "create: true\n  mode: " + string(spec.Observe)} {
				add(w, "create: true", line)
				w.shows(w.apply(reconcile.ApplyOptions{}), "new", reconcile.CodeServiceNotFound)
			}
			w.wrote()
		}},
		{name: "not in a family that someone has used", tell: func(w *world) {
			w.must(second(w.sim.Register("terraform", []byte(`{"family": "new", "containerDefinitions": [{"name": "app", "image": "app:7", "memory": 256}]}`))))
			w.must(w.sim.Deregister("terraform", "new:1"))
			add(w)
			w.shows(w.apply(reconcile.ApplyOptions{}), "new", reconcile.CodeServiceNotFound, "apply prod/new")
			w.wrote()
		}},
		{name: "a deleted one comes back only when it is named, with CI's image", tell: func(w *world) {
			add(w)
			w.apply(reconcile.ApplyOptions{})
			w.must(second(w.sim.DeployImage("ci", "prod", "new", "app", "app:2")))
			w.must(w.sim.SetServiceStatus("oncall", "prod", "new", "INACTIVE"))
			w.restartsFor(settled)
			w.shows(w.daemon.Statuses(), "new", reconcile.CodeServiceDeleted, "apply prod/new")
			w.opts.Named = true
			w.shows(w.apply(reconcile.ApplyOptions{}), "new", reconcile.CodeMatchesSpec)
			w.equal("image", created(w, 3, 3).Primary.Image("app"), "app:2")
		}},
		{name: "even once ECS has forgotten it", tell: func(w *world) {
			add(w)
			w.apply(reconcile.ApplyOptions{})
			w.sim.ForgetService("prod", "new")
			w.sim.ResetCalls()
			w.restartsFor(settled)
			w.shows(w.daemon.Statuses(), "new", reconcile.CodeServiceNotFound, "apply prod/new")
			w.wrote()
		}},
		{name: "even if its creator died, and the next process saw it only deleted", tell: func(w *world) {
			add(w)
			w.crashAfter("CreateService")
			w.must(w.sim.SetServiceStatus("oncall", "prod", "new", "INACTIVE"))
			w.restartsFor(settled)
			w.sim.ForgetService("prod", "new")
			w.restartsFor(settled)
			w.shows(w.daemon.Statuses(), "new", reconcile.CodeServiceNotFound, "apply prod/new")
		}},
		{name: "it waits for an earlier wave's creation", tell: func(w *world) {
			w.opts.Waves = []reconcile.Wave{{Name: "staging", Includes: func(s *spec.Service) bool { return s.Key.Name == "new" }}}
			add(w, "app:1", "app:broken")
			w.write("later", strings.Replace(w.files["new"], "name: new", "name: later", 1))
			w.commit("web", "new")
			statuses := w.apply(reconcile.ApplyOptions{})
			w.shows(statuses, "later", reconcile.CodeHeldByWave, "prod/new (failed)")
			w.shows(statuses, "web", reconcile.CodeMatchesSpec)
		}},
	}))
}
