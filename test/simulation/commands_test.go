package simulation

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

var commandSeeds = flag.Uint64("command-seeds", 100, "how many seeds of TestCommands to run")

const (
	commandPrefix  = "cmd"
	commandTimeout = 6 * time.Minute
	// commandsFor is how long commands are started. It is short, so that many are the last word on their service.
	commandsFor = 4 * time.Minute
)

// TestCommands sets `deploy` and `rollback` beside the daemon and each other. It has a seed's ECS,
// services and faults, but actors, random numbers and checks of its own.
func TestCommands(t *testing.T) {
	tuneRuntime(t)
	judged := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*commandSeeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newCommandWorld(t.Context(), seed)
				w.run()
				for _, s := range w.services {
					if violations := w.checkCommands(s, judged); len(violations) > 0 {
						t.Errorf("%s\nrun it again with -run Commands -first %d -command-seeds 1 -policy %s\n%s", strings.Join(violations, "\n"), seed, *policy, w.timeline(s.Name))
					}
				}
			})
		})
	}
	for _, what := range commandChecks {
		if t.Logf("%6d %s", judged[what], what); judged[what] == 0 && *commandSeeds >= 100 {
			t.Errorf("no seed had %s, so the check of it proves nothing", what)
		}
	}
}

// A commandWorld's lock is its world's.
type commandWorld struct {
	*world
	commands []*command
}

// A command is one run of deploy or rollback, in a process of its own.
type command struct {
	name    string
	service *service
	// image is empty for a rollback, which has a plan.
	image            string
	plan             reconcile.RollbackPlan
	withSpec, noWait bool

	ended time.Time
	err   error
}

func isCommand(caller string) bool { return strings.HasPrefix(caller, commandPrefix) }

func newCommandWorld(ctx context.Context, seed uint64) *commandWorld {
	w := &commandWorld{world: newWorld(ctx, seed, *policy)}
	w.rand = rand.New(rand.NewPCG(seed, 12))
	w.ambushes = 0 // this world has its own
	w.sim.SetFault(w.beforeAnyCall)
	w.sim.SetAfter(func(c ecssim.Call) {
		if isUs(c.Caller) {
			w.afterCall(c)
		}
	})
	return w
}

func (w *commandWorld) run() {
	ctx, stop := context.WithCancel(w.ctx)
	w.ctx = ctx
	w.locked(w.startCopy)
	for time.Since(w.began) < commandsFor {
		var pause time.Duration
		w.locked(func() {
			pick(w.rand,
				w.startDeploy, w.startDeploy, w.startDeploy, w.startRollback, w.startRollback, w.goodCommit, w.goodCommit, w.regrettedCommit,
				pick(w.rand, w.badCommit, w.templateCommit, w.deploy, w.handEdit), pick(w.rand, w.restart, w.overlap, w.newDefault),
			)(pick(w.rand, w.services...))
			pause = w.between(0, pick(w.rand, time.Second, 15*time.Second, time.Minute))
		})
		time.Sleep(pause)
	}
	time.Sleep(2 * time.Minute) // for what those set off
	w.locked(func() { w.calm = true })
	time.Sleep(settleFor + 2*w.services[0].extraTime())
	stop()
	w.tasks.Wait()
}

// regrettedCommit is rolled back, in the middle of its rollout or after it.
func (w *commandWorld) regrettedCommit(s *service) {
	w.goodCommit(s)
	w.after(w.between(20*time.Second, 90*time.Second), func() { w.startRollback(s) })
}

func (w *commandWorld) startDeploy(s *service) {
	c := &command{service: s, image: w.imageEdit().Image, withSpec: w.rand.IntN(4) == 0, noWait: w.rand.IntN(5) == 0}
	specs := reconcile.Specs{Services: new(spec.Loader).Load(w.checkout(w.head())).Services, Commit: w.head().id, FetchedAt: time.Now()}
	w.start(c, func(ctx context.Context, r *reconcile.Reconciler, key spec.Key, progress func(string)) error {
		r.SetSpecs(specs)
		_, err := r.Deploy(ctx, key, reconcile.DeployOptions{
			Images: []taskdef.Image{{Container: "app", Ref: c.image}}, WithSpec: c.withSpec, NoWait: c.noWait, OnProgress: progress,
		})
		return err
	})
}

func (w *commandWorld) startRollback(s *service) {
	c := &command{service: s}
	w.start(c, func(ctx context.Context, r *reconcile.Reconciler, key spec.Key, progress func(string)) (err error) {
		if c.plan, err = r.PlanRollback(ctx, key, ""); err == nil {
			_, err = r.Rollback(ctx, key, c.plan, reconcile.RollbackOptions{OnProgress: progress})
		}
		return err
	})
}

func (w *commandWorld) start(c *command, run func(context.Context, *reconcile.Reconciler, spec.Key, func(string)) error) {
	w.commands = append(w.commands, c)
	c.name = fmt.Sprint(commandPrefix, len(w.commands))
	client := awsecs.New(aws.Config{
		Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1:1"), HTTPClient: w.sim.HTTPClient(c.name), Credentials: aws.AnonymousCredentials{},
	}, awsecs.Options{})
	r := reconcile.New(reconcile.Options{Targets: map[string]reconcile.ECS{spec.DefaultTarget: client}, Rollouts: w.limits})
	say := func(text string) { w.locked(func() { w.note(c.service.Name, "   %s says %s", c.name, text) }) }
	w.note(c.service.Name, "%s starts: image %q, with the spec %t, no wait %t", c.name, c.image, c.withSpec, c.noWait)
	w.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(w.ctx, commandTimeout)
		defer cancel()
		c.err = run(ctx, r, spec.Key{Target: spec.DefaultTarget, Cluster: cluster, Name: c.service.Name}, say)
		c.ended = time.Now()
		say(fmt.Sprint("that it ends, with the error ", c.err))
	})
}

// beforeAnyCall gives commands the daemon's faults, but for crashes. It also holds some updates
// up for long enough that someone else's gets in after the last read.
func (w *commandWorld) beforeAnyCall(r ecssim.Request) (fault ecssim.Fault) {
	if isUs(r.Caller) {
		fault = w.beforeCall(r)
	}
	w.locked(w.unlessCalm(func() {
		dice := w.dice(r, "command")
		if isCommand(r.Caller) && dice.Float64() < w.faults {
			fault.Kind = pick(dice, ecssim.Throttle, ecssim.ServerError, ecssim.ExpiredToken, ecssim.LateServerError, ecssim.LostReply, ecssim.Hang, ecssim.Stale, ecssim.Stale)
			fault.Age = time.Duration(dice.Int64N(int64(maxStale)))
		}
		if r.Operation == "UpdateService" && time.Since(w.began) < commandsFor && dice.IntN(4) == 0 {
			pick(dice, w.startDeploy, w.startDeploy, w.startRollback, w.deploy)(w.named(r.Service))
			fault.Delay = maxDelay
		}
	}))
	return fault
}
