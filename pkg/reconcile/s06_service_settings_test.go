package reconcile_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

func TestS06ServiceSettingsRuleASpecOut(t *testing.T) {
	const task = `"taskRoleArn": "role", "networkMode": "awsvpc", "requiresCompatibilities": ["FARGATE"], "cpu": "256", "memory": "512",
		"volumes": [{"name": "data", "configuredAtLaunch": true}]`
	const container = `"name": "app", "image": "app:1", "portMappings": [{"name": "http", "containerPort": 80, "appProtocol": "http"}]`
	service := ecssim.ServiceSpec{
		Cluster: "prod", Name: "api", Definition: []byte(`{"family": "api", ` + task + `, "containerDefinitions": [{` + container + `}]}`),
		Exec: true, EBSVolumes: []string{"data"}, ServiceConnectPorts: []string{"http"}, LoadBalancers: []ecssim.LoadBalancer{{ContainerName: "app", ContainerPort: 80}},
	}
	edited := func(w *world, more string, edits ...string) {
		w.write("api", strings.NewReplacer(edits...).Replace(`{"apiVersion": "ecsreconciler/v1", "kind": "Service", "metadata": {"name": "api"},
			"spec": {"cluster": "prod", `+more+` "task": {`+task+`}, "container": {`+container+`}}}`))
	}
	ruledOut := func(words string, edits ...string) func(*world) {
		return func(w *world) {
			w.must(second(w.sim.CreateService("terraform", service)))
			edited(w, "", edits...)
			w.shows(w.apply(reconcile.ApplyOptions{}), "api", reconcile.CodeIncompatibleWithService, words, "[service-settings]")
			w.wrote()
			edited(w, `"ignoreChecks": ["service-settings"],`, edits...)
			w.shows(w.plan(), "api", reconcile.CodeChangePending)
		}
	}
	const fargate = `"requiresCompatibilities": ["FARGATE"],`
	tell(t, []story{
		{name: "ECS Exec", tell: ruledOut("needs task.taskRoleArn", `"taskRoleArn": "role",`, "")},
		{name: "Service Connect", tell: ruledOut("the same protocol and appProtocol", `"appProtocol": "http"`, `"appProtocol": "grpc"`)},
		{name: "an EBS volume", tell: ruledOut(`configuredAtLaunch on the volume "data"`, `, "configuredAtLaunch": true`, "")},
		{name: "a load balancer", tell: ruledOut("for one protocol only", `"http"}]`, `"http"}, {"containerPort": 80, "protocol": "udp"}]`)},
		{name: "a setting that Fargate lacks", tell: ruledOut("containers.app.privileged", `"image"`, `"privileged": true, "image"`)},
		{name: "a size that Fargate lacks", tell: ruledOut("task.memory", fargate, "", `"512"`, `"600"`)},
		{name: "leaving awsvpc", tell: ruledOut("needs the network mode awsvpc", fargate, "", "awsvpc", "bridge")},
		{name: "entering awsvpc", tell: func(w *world) {
			w.commit("web", "old", "task: {networkMode: awsvpc}")
			w.shows(w.plan(), "web", reconcile.CodeIncompatibleWithService, "no network configuration")
		}},
		{name: "a running daemon sees that the service has been changed to suit", tell: func(w *world) {
			w.must(second(w.sim.CreateService("terraform", service)))
			edited(w, "", `"taskRoleArn": "role",`, "")
			w.start()
			w.wait(time.Minute)
			w.wrote()
			w.must(w.sim.SetSettings("terraform", "prod", "api", []byte(`{"enableExecuteCommand": false}`)))
			w.wait(10 * time.Minute)
			w.wrote("Register api:2", "Update api:2")
		}},
		{name: "a change that suits them all", tell: func(w *world) {
			w.must(second(w.sim.CreateService("terraform", service)))
			edited(w, "", `"role"`, `"other"`, `"512"`, `"1024"`)
			w.shows(w.apply(reconcile.ApplyOptions{}), "api", reconcile.CodeMatchesSpec)
			w.wrote("Register api:2", "Update api:2")
		}},
	})
}
