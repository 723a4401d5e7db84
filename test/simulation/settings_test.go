package simulation

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

var settingsSeeds = flag.Uint64("settings-seeds", 150, "how many seeds of TestSettings to run")

// TestSettings has git own some settings of one service, and create another. It has a seed's ECS,
// faults and crashes, but actors, random numbers and checks of its own.
func TestSettings(t *testing.T) {
	tuneRuntime(t)
	var seen coverage
	for seed := *firstSeed; seed < *firstSeed+*settingsSeeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newSettingsWorld(t.Context(), seed)
				statuses := w.run()
				seen.add(sawSeed)
				for _, s := range w.services {
					if violations := w.checkSettings(s, statuses, &seen); len(violations) > 0 {
						t.Errorf("seed %d: %s\nrun it again with -run Settings -first %d -settings-seeds 1\n%+v\n%s",
							seed, strings.Join(violations, "; "), seed, w.options.Settings, w.timeline(s.Name))
					}
				}
			})
		})
	}
	t.Log("what happened:\n" + seen.String())
	for _, excess := range seen.overCeiling() {
		t.Error(excess)
	}
	for _, what := range wantedWithSettings {
		if seen.counts[what] == 0 && *settingsSeeds >= 150 {
			t.Errorf("no seed had %s, so the checks of it prove nothing", what)
		}
	}
}

// declared is what a spec says of two settings: one that restarts tasks, and one that does not.
type declared struct {
	restarting string
	minimum    int
}

// A settingsWorld's lock is its world's.
type settingsWorld struct {
	*world
	// restarting is the format of the setting that restarts tasks, in JSON.
	restarting string
	declared   map[string]declared
	// added is created from its spec, once a commit has added that.
	added *service
}

func newSettingsWorld(ctx context.Context, seed uint64) *settingsWorld {
	r := rand.New(rand.NewPCG(seed, 15))
	w := &settingsWorld{world: newWorld(ctx, seed, "new"), declared: map[string]declared{}}
	w.rand, w.atStart, w.options.DenyServiceTags = r, startFault{}, r.IntN(10) == 0
	w.options.Settings = ecssim.SettingsQuirks{ReplaceConfiguration: r.IntN(2) == 0, KeepAfterRollback: r.IntN(2) == 0}
	w.options.Fault = w.beforeSettingsCall
	w.sim = ecssim.New(w.options)
	w.restarting = pick(r, `"serviceRegistries": [{"registryArn": %q}]`, `"capacityProviderStrategy": [{"capacityProvider": %q, "weight": 1}]`,
		`"vpcLatticeConfigurations": [{"portName": "http", "roleArn": "r", "targetGroupArn": %q}]`)

	old := &service{ServiceSpec: ecssim.ServiceSpec{Cluster: cluster, Name: "api", Breaker: true, Rollback: r.IntN(4) > 0}, family: "api"}
	w.added = &service{ServiceSpec: ecssim.ServiceSpec{Cluster: cluster, Name: "new", Breaker: true, Rollback: true}, family: "new"}
	w.services, w.declared[old.Name] = []*service{old, w.added}, declared{"r0", 50}
	old.Settings = []byte("{" + w.inJSON(w.declared[old.Name], old) + "}")
	w.create(old, 24*time.Hour)
	w.commits = []commit{{id: "0", shared: "s0", files: map[string]file{old.Name: {setting: "v0"}}, more: map[string]string{old.Name: w.specLines(old)}}}
	return w
}

// inJSON returns settings. If s is given they include its breaker, which is otherwise undeclared.
func (w *settingsWorld) inJSON(d declared, s *service) string {
	breaker := ""
	if s != nil {
		breaker = fmt.Sprintf(`, "deploymentCircuitBreaker": {"enable": true, "rollback": %t}`, s.Rollback)
	}
	return fmt.Sprintf(w.restarting+`, "deploymentConfiguration": {"minimumHealthyPercent": %d%s}`, d.restarting, d.minimum, breaker)
}

func (w *settingsWorld) specLines(s *service) string {
	if s != w.added {
		return "  service: {" + w.inJSON(w.declared[s.Name], nil) + "}\n"
	}
	return "  create: true\n  service: {desiredCount: 2, " + w.inJSON(w.declared[s.Name], s) + "}\n"
}

// beforeSettingsCall lets only CI get in ahead of our writes.
func (w *settingsWorld) beforeSettingsCall(r ecssim.Request) ecssim.Fault {
	w.locked(w.unlessCalm(func() {
		if r.Operation == "UpdateService" && w.dice(r, "ambush").IntN(6) == 0 {
			w.deployImage(w.named(r.Service))
		}
	}))
	return w.beforeCall(r)
}

func (w *settingsWorld) run() (statuses []reconcile.Status) {
	ctx, stop := context.WithCancel(w.ctx)
	w.ctx, w.ambushes = ctx, 0
	w.locked(w.startCopy)
	for time.Since(w.began) < busyFor {
		var pause time.Duration
		w.locked(func() {
			pick(w.rand,
				w.commitSettings, w.commitSettings, w.commitSettings, w.deployImage, w.deployImage, w.editSettings,
				pick(w.rand, w.restart, w.overlap, w.overlap, w.gitOutage, w.rollBack, w.deleteAdded),
			)(pick(w.rand, w.services[0], w.services[0], w.added))
			pause = w.between(0, pick(w.rand, 2*time.Second, 30*time.Second, 90*time.Second, 3*time.Minute))
		})
		time.Sleep(pause)
	}
	w.locked(func() { w.calm = true })
	time.Sleep(settleFor)
	w.locked(func() { statuses = w.running()[0].reconciler.Statuses() })
	stop()
	w.tasks.Wait()
	return statuses
}

// commitSettings changes one setting or both, and perhaps the task definition too. The first for a service adds its file.
func (w *settingsWorld) commitSettings(s *service) {
	d, f := cmp.Or(w.declared[s.Name], declared{"r0", 50}), cmp.Or(w.head().files[s.Name], file{setting: "v0"})
	switch w.rand.IntN(5) {
	case 0:
		d.minimum = w.rand.IntN(100)
	case 1:
		d.restarting = w.unique("broken")
	case 2:
		d.restarting, f.setting = w.unique(pick(w.rand, "r", "r", "broken")), w.unique(pick(w.rand, "v", "v", "broken"))
	default:
		d.restarting = w.unique("r")
	}
	w.declared[s.Name] = d
	w.push(s.Name, fmt.Sprint(d, " SETTING=", f.setting), func(c *commit) { c.files[s.Name], c.more[s.Name] = f, w.specLines(s) })
}

func (w *settingsWorld) exists(s *service) bool {
	live, _ := w.sim.Service(cluster, s.Name)
	return live.Status == "ACTIVE"
}

func (w *settingsWorld) deployImage(s *service) {
	if w.exists(s) {
		_, err := w.sim.Deploy(byCI, cluster, s.Name, ecssim.Deploy{Edit: w.imageEdit()})
		w.tried(s, err)
	}
}

func (w *settingsWorld) editSettings(s *service) {
	if w.exists(s) {
		w.tried(s, w.sim.SetSettings(byHand, cluster, s.Name, []byte(`{"forceNewDeployment": true, `+w.inJSON(declared{w.unique("h"), 100}, s)+"}")))
	}
}

// deleteAdded deletes the service that we created. ECS may forget it some minutes later.
func (w *settingsWorld) deleteAdded(*service) {
	if !w.exists(w.added) {
		return
	}
	w.added.deletions = []span{{from: time.Now()}}
	w.tried(w.added, w.sim.SetServiceStatus(byOnCall, cluster, w.added.Name, "INACTIVE"))
	w.after(w.between(time.Minute, 30*time.Minute), func() { w.sim.ForgetService(cluster, w.added.Name) })
}
