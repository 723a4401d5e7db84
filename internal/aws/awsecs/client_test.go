package awsecs_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/internal/aws/awsecs"
	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// nowhere is never dialled: the simulator's client answers every request itself.
const nowhere = "http://127.0.0.1:1"

type fixture struct {
	*testing.T
	sim      *ecssim.Sim
	client   *awsecs.Client
	requests []string
}

// run gives a test, in virtual time, an ECS in which prod/web runs web:1.
func run(t *testing.T, ecs ecssim.Options, opts awsecs.Options, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t, sim: ecssim.New(ecs)}
		var mu sync.Mutex
		opts.OnRequest = func(operation, code string) {
			mu.Lock()
			defer mu.Unlock()
			f.requests = append(f.requests, operation+" "+code)
		}
		f.client = awsecs.New(aws.Config{
			Region: "us-east-1", BaseEndpoint: new(nowhere), HTTPClient: f.sim.HTTPClient(""),
			Credentials: credentials.NewStaticCredentialsProvider("dummy", "dummy", ""),
		}, opts)
		f.create("web")
		test(f)
	})
}

func (f *fixture) create(name string) {
	definition := fmt.Appendf(nil, `{"family": %q, "containerDefinitions": [{"name": "app", "image": "app:1", "memory": 64}]}`, name)
	must(f.sim.CreateService("setup", ecssim.ServiceSpec{Cluster: "prod", Name: name, Definition: definition, Age: time.Hour}))
}

func (f *fixture) web() *reconcile.Service {
	return must(f.client.Services(f.Context(), "prod", []string{"web"}))["web"]
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func failure[T any](_ T, err error) error { return err }

func TestFailures(t *testing.T) {
	calls := map[string]func(*fixture, *reconcile.Service, *reconcile.Revision) error{
		"DescribeServices": func(f *fixture, _ *reconcile.Service, _ *reconcile.Revision) error {
			return failure(f.client.Services(f.Context(), "prod", []string{"web"}))
		},
		"ListServiceDeployments": func(f *fixture, s *reconcile.Service, _ *reconcile.Revision) error {
			return failure(f.client.History(f.Context(), s))
		},
		"RegisterTaskDefinition": func(f *fixture, _ *reconcile.Service, r *reconcile.Revision) error {
			return failure(f.client.Register(f.Context(), r.Definition, func() map[string]string { return nil }))
		},
		"UpdateService": func(f *fixture, s *reconcile.Service, r *reconcile.Revision) error {
			return failure(f.client.Update(f.Context(), s, r.ARN))
		},
	}
	kinds := []error{reconcile.ErrDenied, reconcile.ErrCredentials, reconcile.ErrRefused, reconcile.ErrNoHistory, reconcile.ErrNotFound}
	for _, c := range []struct {
		operation string
		fault     ecssim.FaultKind
		attempts  int
		kind      error
		says      string
	}{
		{"DescribeServices", ecssim.Throttle, 4, nil, "lower apiShare"},
		{"DescribeServices", ecssim.ServerError, 4, nil, "ServerException"},
		{"DescribeServices", ecssim.LostReply, 4, nil, "could not reach ECS"},
		{"DescribeServices", ecssim.Hang, 1, nil, "no answer in 15s"},
		{"DescribeServices", ecssim.Deny, 1, reconcile.ErrDenied, "ecs:DescribeServices was denied"},
		{"DescribeServices", ecssim.ExpiredToken, 1, reconcile.ErrCredentials, "renew them"},
		{"ListServiceDeployments", ecssim.ExpiredToken, 1, reconcile.ErrCredentials, "renew them"},
		{"ListServiceDeployments", ecssim.Deny, 1, errors.Join(reconcile.ErrNoHistory, reconcile.ErrDenied), "denied"},
		{"ListServiceDeployments", ecssim.ServerError, 4, nil, "ServerException"},
		{"RegisterTaskDefinition", ecssim.Throttle, 4, nil, "throttling"},
		{"RegisterTaskDefinition", ecssim.TooManyConcurrent, 4, nil, "Too many concurrent"},
		{"RegisterTaskDefinition", ecssim.ServerError, 1, nil, "ServerException"},
		{"RegisterTaskDefinition", ecssim.LostReply, 1, nil, "could not reach ECS"},
		{"RegisterTaskDefinition", ecssim.Refuse, 1, reconcile.ErrRefused, "ECS refused RegisterTaskDefinition: Not today"},
		{"UpdateService", ecssim.Throttle, 1, nil, "throttling"},
		{"UpdateService", ecssim.ServerError, 1, nil, "ServerException"},
		{"UpdateService", ecssim.LostReply, 1, nil, "could not reach ECS"},
		{"UpdateService", ecssim.Refuse, 1, reconcile.ErrRefused, "Not today"},
	} {
		t.Run(fmt.Sprint(c.operation, " ", c.fault), func(t *testing.T) {
			run(t, ecssim.Options{}, awsecs.Options{}, func(f *fixture) {
				service, revision := f.web(), must(f.client.Revision(f.Context(), "web"))
				f.requests = nil
				f.sim.SetFault(func(ecssim.Request) ecssim.Fault { return ecssim.Fault{Kind: c.fault, Message: "Not\ntoday."} })
				err := calls[c.operation](f, service, revision)
				if err == nil || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "RequestID") || strings.Contains(err.Error(), "prod/web") {
					f.Fatalf("got %v; want it to say %q, and no request id or service", err, c.says)
				}
				f.equal("attempts", len(f.requests), c.attempts)
				for _, kind := range kinds {
					f.equal(fmt.Sprintf("is %q", kind), errors.Is(err, kind), errors.Is(c.kind, kind))
				}
			})
		})
	}
}

func TestWhatDoesNotExist(t *testing.T) {
	run(t, ecssim.Options{}, awsecs.Options{}, func(f *fixture) {
		f.equal("services", len(must(f.client.Services(f.Context(), "prod", []string{"ghost", "web"}))), 1)
		f.equal("services of no cluster", len(must(f.client.Services(f.Context(), "nowhere", []string{"web"}))), 0)
		f.equal("no revision", errors.Is(failure(f.client.Revision(f.Context(), "ghost")), reconcile.ErrNotFound), true)
		f.equal("requests", f.requests, []string{"DescribeServices OK", "DescribeServices ClusterNotFoundException", "DescribeTaskDefinition ClientException"})
	})
}

func TestAnInactiveRevisionIsNoVerdictOnItsContent(t *testing.T) {
	run(t, ecssim.Options{}, awsecs.Options{}, func(f *fixture) {
		spare := must(f.sim.Clone("ci", "web", ecssim.Edit{}))
		f.equal("deregistering", f.client.Deregister(f.Context(), spare.ARN), nil)
		err := failure(f.client.Update(f.Context(), f.web(), spare.ARN))
		f.equal("failed, and refused", []bool{err != nil, errors.Is(err, reconcile.ErrRefused)}, []bool{true, false})
	})
}

func TestHistoryIsTheLatestInOrder(t *testing.T) {
	for _, quirks := range []ecssim.Quirks{{}, {HistoryOldestFirst: true, ShortPages: true}} {
		run(t, ecssim.Options{Quirks: quirks}, awsecs.Options{}, func(f *fixture) {
			var want []string
			for i := range 1000 {
				want = append(want, must(f.sim.DeployImage("ci", "prod", "web", "app", fmt.Sprint("app:", i+2))).Revision)
				time.Sleep(time.Second)
			}
			var got []string
			for _, record := range must(f.client.History(f.Context(), f.web())) {
				got = append(got, record.Revision)
			}
			f.equal("revisions", got, want[960:])
			f.equal("at most three pages", f.sim.Counts()["ListServiceDeployments"] <= 3, true)
		})
	}
}

func TestARecordThatCannotBeReadNamesNoRevision(t *testing.T) {
	run(t, ecssim.Options{}, awsecs.Options{}, func(f *fixture) {
		deployed := must(f.sim.DeployImage("ci", "prod", "web", "app", "app:2"))
		f.sim.SetFault(func(ecssim.Request) ecssim.Fault { return ecssim.Fault{Kind: ecssim.PartialReply, Message: "web:1"} })
		records := must(f.client.History(f.Context(), f.web()))
		f.equal("revisions", []string{records[0].Revision, records[1].Revision}, []string{"", deployed.Revision})
	})
}

func TestTheClockOffsetIsNeverTooSmall(t *testing.T) {
	for _, offset := range []time.Duration{0, -120300 * time.Millisecond, 120300 * time.Millisecond} {
		run(t, ecssim.Options{ClockOffset: offset, Latency: 70 * time.Millisecond}, awsecs.Options{}, func(f *fixture) {
			for _, within := range []time.Duration{1100 * time.Millisecond, 200 * time.Millisecond} {
				f.web()
				if got := f.client.ClockOffset(); got < offset || got > offset+within || offset == 0 && got != 0 {
					f.Errorf("got %s, want %s or up to %s more", got, offset, within)
				}
				for range 20 {
					f.web()
				}
			}
		})
	}
}

func TestARoleIsAssumedAgainBeforeItsCredentialsExpire(t *testing.T) {
	run(t, ecssim.Options{}, awsecs.Options{RoleARN: "arn:aws:iam::123456789012:role/reconciler"}, func(f *fixture) {
		f.web()
		time.Sleep(time.Hour - 30*time.Second)
		f.web()
		f.equal("calls of AssumeRole", f.sim.Counts()["AssumeRole"], 2)
	})
}

func TestABareServerErrorMeansNoHistoryOnlyIfThereNeverWasAny(t *testing.T) {
	run(t, ecssim.Options{History: ecssim.HistoryMissing}, awsecs.Options{}, func(f *fixture) {
		missing := func() bool { return errors.Is(failure(f.client.History(f.Context(), f.web())), reconcile.ErrNoHistory) }
		f.equal("at first", missing(), true)
		f.sim.SetHistory(ecssim.HistoryAvailable)
		f.equal("when it answers", missing(), false)
		f.sim.SetHistory(ecssim.HistoryMissing)
		f.equal("after that", missing(), false)
	})
}

func TestItKeepsToItsShareOfTheQuota(t *testing.T) {
	for share, want := range map[float64]time.Duration{0.25: 35 * time.Second, 0.5: 15 * time.Second, 2: 0} {
		run(t, ecssim.Options{}, awsecs.Options{APIShare: share}, func(f *fixture) {
			began := time.Now()
			for range 200 { // ECS allows 100 at once, and then 20 a second
				f.web()
			}
			f.equal(fmt.Sprint("time at a share of ", share), time.Since(began).Round(time.Second), want)
		})
	}
}

func TestWaitingForATokenEndsWithTheContext(t *testing.T) {
	run(t, ecssim.Options{}, awsecs.Options{APIShare: 0.001}, func(f *fixture) {
		ctx, cancel := context.WithTimeout(f.Context(), time.Second)
		defer cancel()
		f.equal("the first", f.client.ReserveUpdate(ctx), nil)
		f.equal("the second", errors.Is(f.client.ReserveUpdate(ctx), context.DeadlineExceeded), true)
	})
}

func TestTargetInAnotherAccount(t *testing.T) {
	const role = "arn:aws:iam::123456789012:role/reconciler"
	run(t, ecssim.Options{}, awsecs.Options{RoleARN: role, ExternalID: "tenant-1", AccountID: "123456789012"}, func(f *fixture) {
		f.web()
		f.web()
		var got []string
		for _, c := range slices.DeleteFunc(f.sim.Calls(), func(c ecssim.Call) bool { return c.Direct }) {
			got = append(got, strings.TrimSpace(c.Operation+" "+c.Role+" "+c.ExternalID))
		}
		f.equal("calls", got, []string{"AssumeRole " + role + " tenant-1", "DescribeServices " + role, "DescribeServices " + role})
	})

	refused := func(f *fixture, says string) {
		f.Helper()
		err := failure(f.client.Services(f.Context(), "prod", []string{"web"}))
		if !errors.Is(err, reconcile.ErrDenied) || !strings.Contains(err.Error(), says) {
			f.Errorf("got %v; want a denial that says %q", err, says)
		}
	}
	run(t, ecssim.Options{}, awsecs.Options{AccountID: "999999999999"}, func(f *fixture) { refused(f, "accountId is 999999999999") })
	for _, kind := range []ecssim.FaultKind{ecssim.Deny, ecssim.Hang} {
		fault := func(ecssim.Request) ecssim.Fault { return ecssim.Fault{Kind: kind} }
		run(t, ecssim.Options{Fault: fault}, awsecs.Options{RoleARN: role}, func(f *fixture) { refused(f, "cannot assume "+role) })
	}
}

func TestPauseAndResume(t *testing.T) {
	run(t, ecssim.Options{}, awsecs.Options{}, func(f *fixture) {
		f.equal("pausing", f.client.Pause(f.Context(), f.web(), time.Now().Add(2*time.Hour), ""), nil)
		f.equal("tag", f.web().Tags[reconcile.PauseTag], "2000-01-01T02:00:00Z")
		f.equal("resuming", f.client.Resume(f.Context(), f.web()), nil)
		f.equal("tags", len(f.web().Tags), 0)
	})
}

func TestPauseOfAShortARNHasARemedy(t *testing.T) {
	run(t, ecssim.Options{}, awsecs.Options{}, func(f *fixture) {
		long, short := f.web(), f.web()
		short.ARN = strings.Replace(short.ARN, "/prod/", "/", 1)
		f.sim.SetFault(func(ecssim.Request) ecssim.Fault { return ecssim.Fault{Kind: ecssim.Refuse, Message: "no"} })
		for service, want := range map[*reconcile.Service]bool{long: false, short: true} {
			f.equal(service.ARN, strings.Contains(f.client.Pause(f.Context(), service, time.Time{}, "").Error(), "mode: observe"), want)
		}
	})
}
