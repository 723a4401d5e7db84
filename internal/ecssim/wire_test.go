package ecssim_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

func always(f ecssim.Fault) func(ecssim.Request) ecssim.Fault {
	return func(ecssim.Request) ecssim.Fault { return f }
}

func httpStatus(err error) int {
	var e *smithyhttp.ResponseError
	if !errors.As(err, &e) {
		return 0
	}
	return e.HTTPStatusCode()
}

func TestRefusingFaultsHaveNoEffect(t *testing.T) {
	run(t, ecssim.Options{}, guarded(), func(w *world) {
		w.sim.SetAfter(func(c ecssim.Call) { w.Errorf("after hook called for %s", c) })
		for _, tt := range []struct {
			kind   ecssim.FaultKind
			status int
			want   string
		}{
			{ecssim.Throttle, 400, "ThrottlingException: Rate exceeded"},
			{ecssim.ServerError, 500, "ServerException"},
			{ecssim.Deny, 400, "AccessDeniedException: User: arn:aws:iam::123456789012:user/tester is not authorized to perform: ecs:UpdateService"},
			{ecssim.ExpiredToken, 400, "ExpiredTokenException"},
			{ecssim.Refuse, 400, "InvalidParameterException: no"},
			{ecssim.TooManyConcurrent, 400, "ClientException: Too many concurrent attempts"},
		} {
			w.sim.SetFault(always(ecssim.Fault{Kind: tt.kind, Message: "no"}))
			err := failure(w.update(w.clone("app:2")))
			refused(w, err, tt.want)
			equal(w, httpStatus(err), tt.status)
		}
		equal(w, len(w.outcomes()), 0)
	})
}

func TestLostReplyTakesEffect(t *testing.T) {
	run(t, ecssim.Options{Fault: always(ecssim.Fault{Kind: ecssim.LostReply})}, guarded(), func(w *world) {
		_, lost := errors.AsType[*smithyhttp.RequestSendError](failure(w.update(w.clone("app:2"))))
		equal(w, lost, true)
		equal(w, w.outcomes(), []ecssim.Outcome{ecssim.Completed})
	})
}

func TestLateServerErrorTakesEffect(t *testing.T) {
	run(t, ecssim.Options{Fault: always(ecssim.Fault{Kind: ecssim.LateServerError})}, guarded(), func(w *world) {
		equal(w, httpStatus(failure(w.update(w.clone("app:2")))), 500)
		equal(w, w.outcomes(), []ecssim.Outcome{ecssim.Completed})
	})
}

func TestPartialReply(t *testing.T) {
	run(t, ecssim.Options{}, guarded(), func(w *world) {
		w.deploy("app:2")
		var in ecs.DescribeServiceRevisionsInput
		for _, d := range w.history(ecs.ListServiceDeploymentsInput{}) {
			in.ServiceRevisionArns = append(in.ServiceRevisionArns, *d.TargetServiceRevisionArn)
		}
		w.sim.SetFault(always(ecssim.Fault{Kind: ecssim.PartialReply, Message: "web:2"}))
		out := must(w.ecs.DescribeServiceRevisions(w.Context(), &in))
		equal(w, []int{len(out.ServiceRevisions), len(out.Failures)}, []int{1, 1})
		equal(w, *out.Failures[0].Arn, in.ServiceRevisionArns[0])

		w.sim.SetFault(always(ecssim.Fault{Kind: ecssim.PartialReply}))
		equal(w, len(must(w.ecs.DescribeServiceRevisions(w.Context(), &in)).Failures) > 0, true)
	})
}

func TestDenyServiceTags(t *testing.T) {
	run(t, ecssim.Options{DenyServiceTags: true}, guarded(), func(w *world) {
		svc, tags := w.service(), []types.Tag{{Key: new("k"), Value: new("v")}}
		refused(w, failure(w.ecs.TagResource(w.Context(), &ecs.TagResourceInput{ResourceArn: svc.ServiceArn, Tags: tags})), "AccessDeniedException")
		refused(w, failure(w.ecs.UntagResource(w.Context(), &ecs.UntagResourceInput{ResourceArn: svc.ServiceArn, TagKeys: []string{"k"}})), "AccessDeniedException")
		must(w.ecs.TagResource(w.Context(), &ecs.TagResourceInput{ResourceArn: svc.TaskDefinition, Tags: tags}))
		check(w.sim.TagService("oncall", "prod", "web", map[string]string{"k": "v"}))
	})
}

func TestClockOffset(t *testing.T) {
	run(t, ecssim.Options{ClockOffset: -2 * time.Minute}, guarded(), func(w *world) {
		shown := w.start.Add(-2 * time.Minute)
		out := must(w.update(w.clone("app:2")))
		date, _ := awsmiddleware.GetServerTime(out.ResultMetadata)
		registered := must(w.definition("web:2")).TaskDefinition.RegisteredAt
		for _, got := range []time.Time{date, *registered, *out.Service.Deployments[0].CreatedAt, *w.service().Events[0].CreatedAt, out.Service.CreatedAt.Add(time.Hour)} {
			equal(w, got, shown)
		}
		recent := w.history(ecs.ListServiceDeploymentsInput{CreatedAt: &types.CreatedAt{After: &shown, Before: new(shown.Add(time.Second))}})
		equal(w, len(recent), 1)
		equal(w, recent[0].CreatedAt.Truncate(time.Second), shown)

		equal(w, w.sim.Deployments("prod", "web")[1].CreatedAt, w.start)
		equal(w, w.sim.Revisions("web")[1].RegisteredAt, w.start)
	})
}

func TestSlowCallsEndWithTheirContext(t *testing.T) {
	for _, f := range []ecssim.Fault{{Kind: ecssim.Hang}, {Delay: time.Hour}} {
		run(t, ecssim.Options{Fault: always(f)}, guarded(), func(w *world) {
			ctx, cancel := context.WithTimeout(w.Context(), time.Minute)
			defer cancel()
			_, err := w.ecs.UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: new("prod"), Service: new("web"), ForceNewDeployment: true})
			equal(w, errors.Is(err, context.DeadlineExceeded), true)
			equal(w, time.Since(w.start), time.Minute)
			equal(w, len(w.outcomes()), 0)
			equal(w, w.sim.Writes()[0].Code, "Canceled")
		})
	}
}

func TestLatencyAndDelay(t *testing.T) {
	run(t, ecssim.Options{Latency: 2 * time.Second, Fault: always(ecssim.Fault{Delay: 5 * time.Second})}, guarded(), func(w *world) {
		equal(w, *w.deploy("app:2").Deployments[0].CreatedAt, w.start.Add(6*time.Second))
		equal(w, time.Since(w.start), 7*time.Second)
	})
}

func TestStaleReads(t *testing.T) {
	run(t, paced(ecssim.Quirks{}), guarded(), func(w *world) {
		w.sim.SetFault(always(ecssim.Fault{Kind: ecssim.Stale, Age: 30 * time.Second}))
		equal(w, summary(w.deploy("app:2")), justBegun)
		w.expect(29, steadyOld)
		equal(w, w.statuses(), "SUCCESSFUL")
		w.expect(30, justBegun)
		w.at(129)
		equal(w, w.statuses(), "IN_PROGRESS SUCCESSFUL")
		w.expect(130, steadyNew)
		equal(w, w.sim.Calls()[2].String(), "00:00:29.000 tester DescribeServices web (stale by 30s)")
	})
}

func TestHooksMayUseTheSim(t *testing.T) {
	run(t, paced(ecssim.Quirks{}), guarded(), func(w *world) {
		w.sim.SetFault(func(r ecssim.Request) ecssim.Fault {
			equal(w, []string{r.Caller, r.Operation, r.Cluster, r.Service, r.Family}, []string{"tester", "UpdateService", "prod", "web", "web"})
			must(w.sim.DeployImage("ci", r.Cluster, r.Service, "app", "app:ci"))
			return ecssim.Fault{}
		})
		var after string
		w.sim.SetAfter(func(c ecssim.Call) {
			svc, _ := w.sim.Service(c.Cluster, c.Service)
			after = svc.Listed[0].ID
			equal(w, c.Deployment, after)
		})
		reply := w.deploy("app:2")
		equal(w, summary(reply), "web:2 | PRIMARY web:2 IN_PROGRESS 0/0/0 | ACTIVE web:3 IN_PROGRESS 0/0/0"+oldOne)
		equal(w, after, *reply.Deployments[0].Id)
	})
}

func TestQuotasAreShared(t *testing.T) {
	run(t, ecssim.Options{Quotas: true}, guarded(), func(w *world) {
		for range 20 {
			post(w.sim, "RegisterTaskDefinition", webDefinition)
		}
		other := ecs.NewFromConfig(config(nowhere, "dummy", w.sim.HTTPClient("other")))
		deregister := func() error {
			return failure(other.DeregisterTaskDefinition(w.Context(), &ecs.DeregisterTaskDefinitionInput{TaskDefinition: new("web:2")}))
		}
		refused(w, deregister(), "ThrottlingException")
		must(w.definition(w.clone("app:2"))) // neither a Go method nor a read draws on that bucket
		w.at(1)
		check(deregister())
		refused(w, deregister(), "ThrottlingException")
	})
}

func TestHistoryDeniedOrMissing(t *testing.T) {
	run(t, ecssim.Options{History: ecssim.HistoryDenied}, guarded(), func(w *world) {
		in := &ecs.ListServiceDeploymentsInput{Service: w.service().ServiceArn}
		refused(w, failure(w.ecs.ListServiceDeployments(w.Context(), in)), "AccessDeniedException")
		w.sim.SetHistory(ecssim.HistoryMissing)
		equal(w, httpStatus(failure(w.ecs.ListServiceDeployments(w.Context(), in))), 500)
		equal(w, json.Valid([]byte(post(w.sim, "DescribeServiceRevisions", `{}`))), false)
		w.sim.SetHistory(ecssim.HistoryAvailable)
		equal(w, len(must(w.ecs.ListServiceDeployments(w.Context(), in)).ServiceDeployments), 1)
	})
}

func TestCallLog(t *testing.T) {
	for _, off := range []bool{false, true} {
		run(t, ecssim.Options{NoCallLog: off}, guarded(), func(w *world) {
			w.service()
			w.deploy("app:2")
			equal(w, w.sim.Counts(), map[string]int{"DescribeServices": 1, "UpdateService": 1})
			calls := w.sim.Calls()
			if off {
				equal(w, len(calls), 0)
				return
			}
			equal(w, calls[0].Body, nil)
			equal(w, calls[1].String(), "00:00:00.000 ci RegisterTaskDefinition web:2")
			equal(w, strings.Contains(string(calls[2].Body), `"service":"web"`), true)
			equal(w, w.sim.Writes(), calls[2:])
		})
	}
}

func TestOverHTTPWithAnAssumedRole(t *testing.T) {
	const role = "arn:aws:iam::123456789012:role/deployer"
	sim := ecssim.New(ecssim.Options{})
	server := httptest.NewServer(sim)
	defer server.Close()

	cfg := config(server.URL, "AKIAPERSON", server.Client())
	tokens := sts.NewFromConfig(cfg)
	equal(t, *must(tokens.GetCallerIdentity(t.Context(), nil)).Arn, "arn:aws:iam::123456789012:user/AKIAPERSON")
	refused(t, failure(tokens.AssumeRole(t.Context(), &sts.AssumeRoleInput{RoleArn: new("x"), RoleSessionName: new("s")})), "ValidationError")
	sim.SetFault(always(ecssim.Fault{Kind: ecssim.Deny}))
	refused(t, failure(tokens.AssumeRole(t.Context(), &sts.AssumeRoleInput{RoleArn: new(role), RoleSessionName: new("s")})), "AccessDenied: ")
	sim.SetFault(nil)
	sim.ResetCalls()

	cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(tokens, role, func(o *stscreds.AssumeRoleOptions) { o.ExternalID = new("id-1") }))
	client := ecs.NewFromConfig(cfg)
	var in ecs.RegisterTaskDefinitionInput
	check(json.Unmarshal([]byte(webDefinition), &in))
	out := must(client.RegisterTaskDefinition(t.Context(), &in))
	equal(t, *out.TaskDefinition.RegisteredBy, "arn:aws:sts::123456789012:assumed-role/deployer/AKIAPERSON")
	calls := sim.Calls()
	equal(t, []string{calls[0].Caller, calls[0].Role, calls[0].ExternalID, calls[1].Role}, []string{"AKIAPERSON", role, "id-1", role})

	sim.SetFault(always(ecssim.Fault{Kind: ecssim.LostReply}))
	_, lost := errors.AsType[*smithyhttp.RequestSendError](failure(client.RegisterTaskDefinition(t.Context(), &in)))
	equal(t, lost, true)
	equal(t, len(sim.Revisions("web")), 2)
}

// The cost of a call should not depend on the size of the fleet.
func BenchmarkDescribeServices(b *testing.B) {
	for _, n := range []int{10, 5000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			sim := ecssim.New(ecssim.Options{NoCallLog: true})
			for i := range n {
				must(sim.CreateService("setup", ecssim.ServiceSpec{Name: fmt.Sprint(i), Definition: json.RawMessage(webDefinition)}))
			}
			for b.Loop() {
				post(sim, "DescribeServices", `{"services":["0","1","2","3","4","5","6","7","8","9"]}`)
			}
		})
	}
}

func BenchmarkDeployImage(b *testing.B) {
	sim := ecssim.New(ecssim.Options{NoCallLog: true})
	var name string
	for i := 0; b.Loop(); i++ {
		if i%100 == 0 { // keeps a service's past to a likely length
			name = fmt.Sprint(i)
			must(sim.CreateService("setup", ecssim.ServiceSpec{Name: name, Definition: json.RawMessage(webDefinition)}))
		}
		must(sim.DeployImage("ci", "", name, "app", fmt.Sprint("app:", i)))
	}
}
