package main

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// A cloud is the ECS of one script: us-east-1, and eu-west-1 for a second target.
type cloud struct{ us, eu *ecssim.Sim }

func startCloud(env *testscript.Env) {
	c := cloud{ecssim.New(ecssim.Options{}), ecssim.New(ecssim.Options{Region: "eu-west-1"})}
	server := httptest.NewServer(c)
	env.Defer(server.Close)
	env.Values[cloud{}] = c
	env.Setenv("AWS_ENDPOINT_URL", server.URL)
	env.Setenv("AWS_REGION", "us-east-1")
	env.Setenv("AWS_ACCESS_KEY_ID", "test")
	env.Setenv("AWS_SECRET_ACCESS_KEY", "test")
	env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
}

func cloudOf(ts *testscript.TestScript) cloud { return ts.Value(cloud{}).(cloud) }

func (c cloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") {
		c.eu.ServeHTTP(w, r)
	} else {
		c.us.ServeHTTP(w, r)
	}
}

// command is the verb "ecs". A SERVICE is cluster/name, and "ecs eu VERB" is
// about eu-west-1.
//
//	create SERVICE [CONTROLLER]     run example/NAME:1 with LEVEL=info, as the fixture's specs say
//	deploy-image SERVICE IMAGE      as CI does
//	set-variable SERVICE KEY VALUE  as a person in the console does
//	rule CLUSTER/NAME REVISION      in EventBridge; "schedule" is the same in Scheduler. Commas give a rule more targets
//	register FILE                   a task definition
//	run-exits CODE                  of the tasks that are run from now on
//	put-parameter NAME VALUE        in SSM
//	remove NAME, restore NAME       an image, secret, parameter, role or log group
//	rollouts-take DURATION
//	deny OPERATION, delay DURATION, recover
//	show SERVICE                    print its revision and tags
//	calls, writes                   print those since the last time
func (c cloud) command(ts *testscript.TestScript, verb string, args []string) {
	sim := c.us
	if verb == "eu" {
		sim, verb, args = c.eu, args[0], args[1:]
	}
	args = append(args, "", "")
	cluster, name, _ := strings.Cut(args[0], "/")
	duration, _ := time.ParseDuration(args[0]) // for the verbs that take one
	var err error
	switch verb {
	case "create":
		_, err = sim.CreateService("terraform", ecssim.ServiceSpec{
			Cluster: cluster, Name: name, Controller: args[1], Breaker: args[1] == "", Rollback: true, Age: 24 * time.Hour,
			Definition: fmt.Appendf(nil, `{"family": %q, "memory": "512", "containerDefinitions": [
				{"name": %[1]q, "image": "example/%[1]s:1", "environment": [{"name": "LEVEL", "value": "info"}]}]}`, name),
		})
	case "deploy-image":
		_, err = sim.DeployImage("ci", cluster, name, name, args[1])
	case "set-variable":
		_, err = sim.Deploy("console", cluster, name, ecssim.Deploy{Edit: ecssim.Edit{SetVariables: map[string]string{args[1]: args[2]}}})
	case "rule", "schedule":
		sim.PutSchedule(ecssim.ScheduleSpec{Rule: verb == "rule", Cluster: cluster, Name: name, TaskDefinitions: strings.Split(args[1], ",")})
	case "run-exits":
		code, _ := strconv.Atoi(args[0])
		sim.SetRunOutcome(ecssim.RunOutcome{ExitCode: code})
	case "register":
		_, err = sim.Register("terraform", []byte(ts.ReadFile(args[0])))
	case "put-parameter":
		sim.PutParameter(args[0], args[1])
	case "remove":
		sim.Remove(args[0])
	case "restore":
		sim.Restore(args[0])
	case "rollouts-take":
		sim.SetTiming(ecssim.Timing{Rollout: duration})
	case "deny":
		sim.SetFault(func(r ecssim.Request) ecssim.Fault {
			if r.Operation == args[0] {
				return ecssim.Fault{Kind: ecssim.Deny}
			}
			return ecssim.Fault{}
		})
	case "delay":
		sim.SetFault(func(ecssim.Request) ecssim.Fault { return ecssim.Fault{Delay: duration} })
	case "recover":
		sim.SetFault(nil)
	case "show":
		show(ts, sim, cluster, name)
	case "calls", "writes":
		out := ts.Stdout() // asking for it empties it
		for _, call := range sim.Calls() {
			if !call.Direct && (verb == "calls" || call.IsWrite()) {
				fmt.Fprintln(out, call.Operation, call.Resource)
			}
		}
		sim.ResetCalls()
	default:
		ts.Fatalf("ecs has no verb %q", verb)
	}
	ts.Check(err)
}

func show(ts *testscript.TestScript, sim *ecssim.Sim, cluster, name string) {
	service, ok := sim.Service(cluster, name)
	if !ok {
		ts.Fatalf("there is no service %s/%s", cluster, name)
	}
	live := service.Primary
	level, _ := live.Variable(name, "LEVEL")
	fmt.Fprintf(ts.Stdout(), "%s:%d %s LEVEL=%s\n", live.Family, live.Number, live.Image(name), level)
	for _, key := range slices.Sorted(maps.Keys(service.Tags)) {
		fmt.Fprintf(ts.Stdout(), "tag %s=%s\n", key, service.Tags[key])
	}
}
