package ecssim_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

// nowhere is never dialled: the in-process client answers every request itself.
const nowhere = "http://127.0.0.1:1"

const webDefinition = `{"family": "web", "tags": [{"key": "team", "value": "a"}], "containerDefinitions": [{
	"name": "app", "image": "app:1", "memory": 256,
	"environment": [{"name": "MODE", "value": "a"}],
	"portMappings": [{"name": "http", "containerPort": 80}]}]}`

// paced has rollouts of 100 s. A bad one fails at 100 s, is rolled back from
// 125 s, and is gone at 175 s.
func paced(q ecssim.Quirks) ecssim.Options {
	return ecssim.Options{Timing: ecssim.Timing{Rollout: 100 * time.Second}, Quirks: q}
}

func guarded() ecssim.ServiceSpec { return ecssim.ServiceSpec{Breaker: true, Rollback: true} }

type world struct {
	*testing.T
	sim   *ecssim.Sim
	ecs   *ecs.Client
	start time.Time
}

func config(endpoint, key string, client *http.Client) aws.Config {
	return aws.Config{
		Region: "us-east-1", BaseEndpoint: &endpoint, HTTPClient: client,
		Credentials: credentials.NewStaticCredentialsProvider(key, "dummy", ""),
		Retryer:     func() aws.Retryer { return aws.NopRetryer{} },
	}
}

// run gives a test, in virtual time, a simulator in which prod/web runs web:1.
func run(t *testing.T, opts ecssim.Options, spec ecssim.ServiceSpec, test func(*world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		sim := ecssim.New(opts)
		spec.Cluster, spec.Name, spec.Definition, spec.Age = "prod", "web", json.RawMessage(webDefinition), time.Hour
		must(sim.CreateService("setup", spec))
		sim.ResetCalls()
		test(&world{t, sim, ecs.NewFromConfig(config(nowhere, "dummy", sim.HTTPClient("tester"))), time.Now()})
	})
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func failure[T any](_ T, err error) error { return err }

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// refused checks that err's "Code: message" starts with want.
func refused(t testing.TB, err error, want string) {
	t.Helper()
	e, ok := errors.AsType[smithy.APIError](err)
	if !ok || !strings.HasPrefix(e.ErrorCode()+": "+e.ErrorMessage(), want) {
		t.Errorf("got error %v, want %s", err, want)
	}
}

// post sends JSON that the SDK's types cannot express, and returns the reply as it is.
func post(sim *ecssim.Sim, operation, body string) string {
	req := must(http.NewRequest(http.MethodPost, nowhere, strings.NewReader(body)))
	req.Header.Set("X-Amz-Target", "AmazonEC2ContainerServiceV20141113."+operation)
	resp, err := sim.HTTPClient("tester").Do(req)
	check(err)
	defer resp.Body.Close()
	return string(must(io.ReadAll(resp.Body)))
}

func (w *world) at(seconds int) {
	time.Sleep(time.Until(w.start.Add(time.Duration(seconds) * time.Second)))
}

func (w *world) clone(image string) string {
	return must(w.sim.Clone("ci", "web:1", ecssim.Edit{Image: image})).ARN
}

func (w *world) update(ref string) (*ecs.UpdateServiceOutput, error) {
	return w.ecs.UpdateService(w.Context(), &ecs.UpdateServiceInput{Cluster: new("prod"), Service: new("web"), TaskDefinition: &ref})
}

func (w *world) deploy(image string) types.Service { return *must(w.update(w.clone(image))).Service }

func (w *world) describe(names ...string) (*ecs.DescribeServicesOutput, error) {
	return w.ecs.DescribeServices(w.Context(), &ecs.DescribeServicesInput{
		Cluster: new("prod"), Services: names, Include: []types.ServiceField{types.ServiceFieldTags},
	})
}

func (w *world) service() types.Service { return must(w.describe("web")).Services[0] }

func (w *world) definition(ref string) (*ecs.DescribeTaskDefinitionOutput, error) {
	return w.ecs.DescribeTaskDefinition(w.Context(), &ecs.DescribeTaskDefinitionInput{
		TaskDefinition: &ref, Include: []types.TaskDefinitionField{types.TaskDefinitionFieldTags},
	})
}

func (w *world) history(in ecs.ListServiceDeploymentsInput) []types.ServiceDeploymentBrief {
	in.Cluster, in.Service = new("prod"), new("web")
	var all []types.ServiceDeploymentBrief
	for {
		page := must(w.ecs.ListServiceDeployments(w.Context(), &in))
		all = append(all, page.ServiceDeployments...)
		if in.NextToken = page.NextToken; in.NextToken == nil {
			return all
		}
	}
}

func (w *world) statuses() string {
	var out []string
	for _, d := range w.history(ecs.ListServiceDeploymentsInput{}) {
		out = append(out, string(d.Status))
	}
	return strings.Join(out, " ")
}

// expect checks the service's summary at a time.
func (w *world) expect(seconds int, want string) {
	w.Helper()
	w.at(seconds)
	equal(w, summary(w.service()), want)
}

func (w *world) outcomes() (out []ecssim.Outcome) {
	for _, d := range w.sim.Deployments("prod", "web")[1:] {
		out = append(out, d.Outcome)
	}
	return out
}

func short(arn *string) string {
	s := aws.ToString(arn)
	return s[strings.LastIndex(s, "/")+1:]
}

// summary gives the service's definition, then each deployment with its desired/pending/running counts.
func summary(s types.Service) string {
	out := short(s.TaskDefinition)
	for _, d := range s.Deployments {
		out += fmt.Sprintf(" | %s %s %s %d/%d/%d", *d.Status, short(d.TaskDefinition), d.RolloutState, d.DesiredCount, d.PendingCount, d.RunningCount)
	}
	return out
}
