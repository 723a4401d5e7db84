package simulation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/targets"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// Tasks have a world of their own, so that the seeds of services stay as they are. It has one template,
// the service web, the Task follower, which takes its image, and the Task own, whose image CI registers.

const (
	taskInterval = time.Minute
	// People and faults are at work for taskBusyTime. taskCalmTime outlasts the limit on repairs.
	taskBusyTime, taskCalmTime = 40 * time.Minute, 75 * time.Minute
)

const taskWorldSpecs = `{apiVersion: ecsreconciler/v1, kind: Template, metadata: {name: app}, spec: {cluster: prod, container: {name: app, memory: 256, environment: {V: %s}}}}
---
{apiVersion: ecsreconciler/v1, kind: Service, metadata: {name: web}, spec: {templates: [app]}}
---
{apiVersion: ecsreconciler/v1, kind: Task, metadata: {name: follower}, spec: {templates: [app], container: {imageFrom: {service: web}}, schedules: [{rule: follower}]}}
---
{apiVersion: ecsreconciler/v1, kind: Task, metadata: {name: own}, spec: {templates: [app], schedules: [{schedule: own}]}}
`

type taskWorld struct {
	ctx     context.Context
	sim     *ecssim.Sim
	running sync.WaitGroup

	// mu guards the rest.
	mu   sync.Mutex
	dice *rand.Rand
	busy bool
	// counter makes each image and value new. value is the template's, and ownImage CI's last for own.
	counter         int
	value, ownImage string
	// schedules are as a person last left them, by family, and scheduleFields is their other fields then.
	schedules      map[string]ecssim.ScheduleSpec
	scheduleFields map[string]string
	copies         map[string]*taskCopy
	// err is the first that an actor met.
	err error
}

type taskCopy struct {
	*reconcile.Reconciler
	kill context.CancelFunc
}

func newTaskWorld(ctx context.Context, seed uint64) *taskWorld {
	w := &taskWorld{
		ctx: ctx, dice: rand.New(rand.NewPCG(seed, 0x7a5c)), busy: true, value: "v0", ownImage: "app:0",
		schedules: map[string]ecssim.ScheduleSpec{}, scheduleFields: map[string]string{}, copies: map[string]*taskCopy{},
	}
	w.sim = ecssim.New(ecssim.Options{Seed: seed, Latency: 40 * time.Millisecond, Timing: ecssim.Timing{Rollout: time.Minute}, Fault: w.fault, After: w.afterCall})
	definition := func(family string) []byte {
		return fmt.Appendf(nil, `{"family": %q, "containerDefinitions": [{"name": "app", "image": "app:0", "memory": 256, "environment": [{"name": "V", "value": "v0"}]}]}`, family)
	}
	w.did(w.sim.CreateService("terraform", ecssim.ServiceSpec{Cluster: "prod", Name: "web", Definition: definition("web"), Breaker: true, Rollback: true, Age: time.Hour}))
	for _, family := range []string{"follower", "own"} {
		w.did(w.sim.Register("terraform", definition(family)))
		w.putSchedule(ecssim.ScheduleSpec{Rule: family == "follower", Name: family, Cluster: "prod", TaskDefinitions: []string{family + ":1"}, Disabled: true})
	}
	return w
}

func (w *taskWorld) did(_ any, err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *taskWorld) putSchedule(s ecssim.ScheduleSpec) {
	w.sim.PutSchedule(s)
	w.schedules[s.Name], w.scheduleFields[s.Name] = s, w.sim.Schedule(s).Rest
}

func (w *taskWorld) next(prefix string, brokenOneIn int) string {
	if w.counter++; brokenOneIn > 0 && w.dice.IntN(brokenOneIn) == 0 {
		prefix += "broken"
	}
	return fmt.Sprint(prefix, w.counter)
}

// run returns the statuses of the Tasks at the end, by one of the copies.
func (w *taskWorld) run() []reconcile.Status {
	locked := func(act func()) {
		w.mu.Lock()
		defer w.mu.Unlock()
		act()
	}
	locked(func() {
		for range 1 + w.dice.IntN(2) {
			w.startCopy()
		}
	})
	for end := time.Now().Add(taskBusyTime); time.Now().Before(end); {
		var pause time.Duration
		locked(func() { w.act(); pause = time.Duration(w.dice.Int64N(int64(150 * time.Second))) })
		time.Sleep(pause)
	}
	locked(w.calmDown)
	time.Sleep(taskCalmTime)

	var statuses []reconcile.Status
	locked(func() {
		for _, c := range w.copies {
			statuses = c.TaskStatuses()
			c.kill()
		}
	})
	w.running.Wait()
	return statuses
}

// calmDown leaves git and CI with something that works. ECS may have nothing to roll a bad image back to.
func (w *taskWorld) calmDown() {
	w.busy, w.value = false, w.next("v", 0)
	if web, _ := w.sim.Service("prod", "web"); strings.Contains(web.Primary.Image("app"), "broken") {
		w.did(w.sim.DeployImage("ci", "prod", "web", "app", w.next("app:", 0)))
	}
}

// act is one step by CI or a person.
func (w *taskWorld) act() {
	switch w.dice.IntN(8) {
	case 0, 1:
		w.did(w.sim.DeployImage("ci", "prod", "web", "app", w.next("app:", 3)))
	case 2, 3:
		w.value = w.next("v", 4)
	case 4:
		w.registerOwn()
	case 5:
		w.did(w.sim.Clone("console", "follower", ecssim.Edit{SetVariables: map[string]string{"V": "edited"}}))
	case 6: // on-call rolls the service back to its first revision
		w.did(w.sim.UpdateService("oncall", "prod", "web", "web:1"))
	case 7: // Terraform, which does not ignore the revision, turns a schedule on or off
		s := w.schedules[[]string{"follower", "own"}[w.dice.IntN(2)]]
		s.Disabled = !s.Disabled
		w.putSchedule(s)
	}
}

func (w *taskWorld) registerOwn() {
	w.ownImage = w.next("app:", 0)
	w.did(w.sim.Clone("ci", "own", ecssim.Edit{Image: w.ownImage, DropTags: w.dice.IntN(2) == 0}))
}

func (w *taskWorld) fault(r ecssim.Request) ecssim.Fault {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.busy && r.Operation == "RegisterTaskDefinition" && r.Family == "own" && w.dice.IntN(3) == 0 {
		w.registerOwn() // between our read and our write
	}
	oneIn := 12
	if r.IsWrite() {
		oneIn = 4
	}
	if !w.busy || w.dice.IntN(oneIn) > 0 {
		return ecssim.Fault{}
	}
	kinds := []ecssim.FaultKind{ecssim.Throttle, ecssim.ServerError, ecssim.LateServerError, ecssim.LostReply, ecssim.Stale, ecssim.PartialReply}
	return ecssim.Fault{Kind: kinds[w.dice.IntN(len(kinds))], Age: 20 * time.Second}
}

// afterCall kills a copy just after some of its writes, and starts another.
func (w *taskWorld) afterCall(c ecssim.Call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if victim := w.copies[c.Caller]; victim != nil && w.busy && c.IsWrite() && w.dice.IntN(4) == 0 {
		victim.kill()
		delete(w.copies, c.Caller)
		w.startCopy()
	}
}

func (w *taskWorld) startCopy() {
	name := w.next(copyPrefix, 0)
	client := awsecs.New(aws.Config{
		Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1:1"), HTTPClient: w.sim.HTTPClient(name), Credentials: aws.AnonymousCredentials{},
	}, awsecs.Options{})
	r := reconcile.New(reconcile.Options{Targets: map[string]reconcile.ECS{spec.DefaultTarget: targets.FullClient(client, 0.5)}, Interval: taskInterval})
	ctx, kill := context.WithCancel(w.ctx)
	w.copies[name] = &taskCopy{r, kill}
	w.running.Go(func() { r.Run(ctx) })
	w.running.Go(func() {
		var loader spec.Loader
		for ctx.Err() == nil {
			w.mu.Lock()
			value := w.value
			w.mu.Unlock()
			set := loader.Load([]spec.File{{Name: "specs.yaml", Data: fmt.Appendf(nil, taskWorldSpecs, value)}})
			r.SetSpecs(reconcile.Specs{Services: set.Services, Tasks: set.Tasks, Commit: value, FetchedAt: time.Now()})
			select {
			case <-time.After(taskInterval):
			case <-ctx.Done():
			}
		}
	})
}
