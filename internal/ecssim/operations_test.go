package ecssim_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

func TestRevisions(t *testing.T) {
	run(t, ecssim.Options{}, guarded(), func(w *world) {
		second, third := w.clone("app:2"), w.clone("app:3")
		gone := must(w.ecs.DeregisterTaskDefinition(w.Context(), &ecs.DeregisterTaskDefinitionInput{TaskDefinition: &third})).TaskDefinition
		equal(w, gone.Status, "INACTIVE")
		equal(w, *gone.DeregisteredAt, w.start)

		for _, ref := range []string{second, "web:2", "web"} {
			got := must(w.definition(ref))
			equal(w, *got.TaskDefinition.TaskDefinitionArn, second)
			equal(w, *got.TaskDefinition.RegisteredBy, "arn:aws:iam::123456789012:user/ci")
			equal(w, len(got.Tags), 1)
		}
		equal(w, len(must(w.ecs.DescribeTaskDefinition(w.Context(), &ecs.DescribeTaskDefinitionInput{TaskDefinition: &second})).Tags), 0)
		refused(w, failure(w.definition("web:9")), "ClientException: Unable to describe task definition.")

		list := func(in ecs.ListTaskDefinitionsInput) []string {
			return must(w.ecs.ListTaskDefinitions(w.Context(), &in)).TaskDefinitionArns
		}
		equal(w, list(ecs.ListTaskDefinitionsInput{FamilyPrefix: new("web"), Sort: "DESC", MaxResults: new(int32(1))}), []string{second})
		equal(w, list(ecs.ListTaskDefinitionsInput{Status: "INACTIVE"}), []string{third})
		equal(w, list(ecs.ListTaskDefinitionsInput{FamilyPrefix: new("we")}), []string{})
		equal(w, short(new(w.clone("app:4"))), "web:4")
	})
}

func (w *world) tag(arn string, pairs ...string) error {
	in := &ecs.TagResourceInput{ResourceArn: &arn}
	for i := 0; i < len(pairs); i += 2 {
		in.Tags = append(in.Tags, types.Tag{Key: &pairs[i], Value: &pairs[i+1]})
	}
	return failure(w.ecs.TagResource(w.Context(), in))
}

func (w *world) tags(arn string) (out string) {
	for _, t := range must(w.ecs.ListTagsForResource(w.Context(), &ecs.ListTagsForResourceInput{ResourceArn: &arn})).Tags {
		out += *t.Key + "=" + *t.Value + ";"
	}
	return out
}

func TestTags(t *testing.T) {
	run(t, ecssim.Options{}, guarded(), func(w *world) {
		var tooMany []string
		for i := range 50 {
			tooMany = append(tooMany, fmt.Sprint(i), "")
		}
		for _, arn := range []string{*w.service().ServiceArn, *w.service().TaskDefinition} {
			check(w.tag(arn, "team", "b", "until", "2030-01-01T00:00:00+01:00"))
			must(w.ecs.UntagResource(w.Context(), &ecs.UntagResourceInput{ResourceArn: &arn, TagKeys: []string{"until"}}))
			for _, bad := range [][]string{{"AWS:x", ""}, {"a", "aws:x"}, {"a", "{}"}, {"a", strings.Repeat("x", 257)}, {"a", "1", "a", "2"}, tooMany} {
				refused(w, w.tag(arn, bad...), "InvalidParameterException")
			}
			refused(w, w.tag(arn+"0", "a", "b"), "InvalidParameterException")
			equal(w, w.tags(arn), "team=b;")
		}
		check(w.sim.TagService("person", "prod", "web", map[string]string{"paused": "true"}))
		check(w.sim.UntagService("person", "prod", "web", "team"))
		equal(w, len(w.service().Tags), 1)
		equal(w, *w.service().Tags[0].Key, "paused")
	})
}

func TestInactiveRevisions(t *testing.T) {
	for _, on := range []bool{false, true} {
		q := ecssim.Quirks{HideInactiveTags: on, FreezeInactiveTags: on, ForgetUnusedInactive: on}
		run(t, ecssim.Options{Quirks: q}, guarded(), func(w *world) {
			arn := *w.service().TaskDefinition
			check(w.sim.Deregister("ci", arn))
			equal(w, len(must(w.definition(arn)).Tags) == 0, on)
			equal(w, w.tag(arn, "a", "b") != nil, on)
			w.deploy("app:2")
			equal(w, failure(w.definition(arn)) != nil, on)
		})
	}
}

func TestDescribeAndListServices(t *testing.T) {
	run(t, ecssim.Options{}, guarded(), func(w *world) {
		var names []string
		for i := range 11 {
			names = append(names, fmt.Sprint("svc", i))
			must(w.ecs.CreateService(w.Context(), &ecs.CreateServiceInput{
				Cluster: new("prod"), ServiceName: &names[i], TaskDefinition: new("web"), DesiredCount: new(int32(3)),
			}))
		}
		out := must(w.describe("nothing", "svc0", *w.service().ServiceArn))
		equal(w, summary(out.Services[0]), "web:1 | PRIMARY web:1 COMPLETED 3/0/3")
		equal(w, *out.Services[1].ServiceName, "web")
		equal(w, *out.Failures[0].Arn+" "+*out.Failures[0].Reason, "arn:aws:ecs:us-east-1:123456789012:service/prod/nothing MISSING")
		refused(w, failure(w.describe(names...)), "InvalidParameterException")
		refused(w, failure(w.ecs.DescribeServices(w.Context(), &ecs.DescribeServicesInput{Cluster: new("other"), Services: names[:1]})), "ClusterNotFoundException")

		var sizes []int
		for pages := ecs.NewListServicesPaginator(w.ecs, &ecs.ListServicesInput{Cluster: new("prod")}); pages.HasMorePages(); {
			sizes = append(sizes, len(must(pages.NextPage(w.Context())).ServiceArns))
		}
		equal(w, sizes, []int{10, 2})

		must(w.ecs.UpdateService(w.Context(), &ecs.UpdateServiceInput{Cluster: new("prod"), Service: new("web"), DesiredCount: new(int32(5))}))
		w.expect(0, "web:1 | PRIMARY web:1 COMPLETED 5/0/5")
	})
}

func TestLoadKeepsADefinitionAsItIs(t *testing.T) {
	const described = `{"taskDefinitionArn": "arn:aws:ecs:us-east-1:123456789012:task-definition/old:7", "family": "old", "revision": 7,
		"cpu": "1 vCPU", "registeredAt": "2025-01-15T10:00:00.500000+00:00", "containerDefinitions": [{"name": "app", "image": "app:1"}]}`
	run(t, ecssim.Options{}, guarded(), func(w *world) {
		r := must(w.sim.Load(json.RawMessage(described), map[string]string{"a": "b"}))
		svc := must(w.sim.CreateService("setup", ecssim.ServiceSpec{Name: "old", TaskDefinition: r.ARN}))
		equal(w, svc.Steady, true)
		equal(w, svc.Primary.Image("app"), "app:1")

		got := must(w.definition("old"))
		equal(w, *got.TaskDefinition.Cpu, "1 vCPU")
		equal(w, got.TaskDefinition.ContainerDefinitions[0].Essential, nil)
		equal(w, *got.TaskDefinition.RegisteredAt, time.Date(2025, 1, 15, 10, 0, 0, 5e8, time.UTC))
		equal(w, w.tags(r.ARN), "a=b;")
		equal(w, failure(w.sim.Load(json.RawMessage(described), nil)) != nil, true)
		equal(w, must(w.sim.Clone("ci", "old", ecssim.Edit{})).Number, 8)
	})
}

func TestDeployers(t *testing.T) {
	run(t, ecssim.Options{}, guarded(), func(w *world) {
		describe := func(d ecssim.Deployment) string {
			r, _ := w.sim.Revision(d.Revision)
			mode, _ := r.Variable("app", "MODE")
			return fmt.Sprintf("%s %s MODE=%s %v by %s", short(&r.ARN), r.Image("app"), mode, r.Tags, r.Caller)
		}
		must(w.sim.Clone("person", "web:1", ecssim.Edit{SetVariables: map[string]string{"MODE": "undeployed"}}))
		equal(w, describe(must(w.sim.DeployImage("ci", "prod", "web", "app", "app:2"))), "web:3 app:2 MODE=a map[team:a] by ci")

		must(w.sim.Clone("person", "web:1", ecssim.Edit{UnsetVariables: []string{"MODE"}, TaskFields: map[string]json.RawMessage{"cpu": []byte(`"512"`)}}))
		d := must(w.sim.Deploy("ci", "prod", "web", ecssim.Deploy{Edit: ecssim.Edit{Image: "app:3", DropTags: true}, FromLatest: true, DeregisterPrevious: true}))
		equal(w, describe(d), "web:5 app:3 MODE= map[] by ci")
		equal(w, *must(w.definition("web:5")).TaskDefinition.Cpu, "512")
		equal(w, w.sim.Revisions("web")[2].Status, "INACTIVE")
		equal(w, failure(w.sim.DeployImage("ci", "prod", "web", "typo", "app:4")).Error(), `editing web:5: no container "typo"`)
	})
}

func TestAServiceMadeAndScaledOnTheWire(t *testing.T) {
	run(t, paced(ecssim.Quirks{}), guarded(), func(w *world) {
		in := &ecs.CreateServiceInput{
			Cluster: new("new"), ServiceName: new("api"), TaskDefinition: new("web"), DesiredCount: new(int32(1)),
			DeploymentConfiguration: &types.DeploymentConfiguration{
				DeploymentCircuitBreaker: &types.DeploymentCircuitBreaker{Enable: true, Rollback: true},
			},
		}
		refused(w, failure(w.ecs.CreateService(w.Context(), in)), "ClusterNotFoundException")
		must(w.ecs.CreateCluster(w.Context(), &ecs.CreateClusterInput{ClusterName: in.Cluster}))
		created := must(w.ecs.CreateService(w.Context(), in)).Service
		equal(w, summary(*created), "web:1 | PRIMARY web:1 IN_PROGRESS 0/0/0")
		equal(w, created.DeploymentConfiguration.DeploymentCircuitBreaker.Rollback, true)
		refused(w, failure(w.ecs.CreateService(w.Context(), in)), "InvalidParameterException: Creation of service was not idempotent.")

		scale := func(n int32) string {
			out := must(w.ecs.UpdateService(w.Context(), &ecs.UpdateServiceInput{Cluster: in.Cluster, Service: in.ServiceName, DesiredCount: &n}))
			return summary(*out.Service)
		}
		w.at(10)
		equal(w, scale(3), "web:1 | PRIMARY web:1 IN_PROGRESS 3/1/0")
		w.at(100)
		equal(w, scale(5), "web:1 | PRIMARY web:1 COMPLETED 5/0/5")
		equal(w, len(w.sim.Deployments("new", "api")), 1)
	})
}

func TestBadServicesAreRefused(t *testing.T) {
	run(t, ecssim.Options{}, guarded(), func(w *world) {
		for want, spec := range map[string]ecssim.ServiceSpec{
			`Invalid service name "a/b".`:           {Name: "a/b"},
			"desiredCount cannot be negative.":      {Name: "a", DesiredCount: -1},
			`Unknown deployment strategy "canary".`: {Name: "a", Strategy: "canary"},
			`Unknown deployment controller "ecs".`:  {Name: "a", Controller: "ecs"},
		} {
			spec.TaskDefinition = "web"
			equal(w, fmt.Sprint(failure(w.sim.CreateService("setup", spec))), "InvalidParameterException: "+want)
		}
	})
}

func TestAnActorRetagsARevision(t *testing.T) {
	run(t, ecssim.Options{}, guarded(), func(w *world) {
		arn := w.sim.Revisions("web")[0].ARN
		check(w.sim.TagRevision("person", arn, map[string]string{"b": "1"}))
		check(w.sim.UntagRevision("person", arn, "team"))
		equal(w, w.tags(arn), "b=1;")
		equal(w, len(w.sim.Writes()), 0)
	})
}
