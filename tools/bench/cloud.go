package main

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
)

const (
	latency = 20 * time.Millisecond

	ourCaller, planCaller, ciCaller = "reconciler", "plan", "ci"

	describeServices   = "DescribeServices"
	describeDefinition = "DescribeTaskDefinition"
	register           = "RegisterTaskDefinition"
	update             = "UpdateService"
)

// A cloud is the simulator on a loopback port, and a tally of the binary's calls.
type cloud struct {
	sim      *ecssim.Sim
	server   *httptest.Server
	inFlight atomic.Int32

	mu    sync.Mutex
	tally tally
}

type tally struct {
	caller           string
	calls            map[string]int // by operation, failed ones included
	described        int            // services named in those calls
	firstWrite, last time.Time
}

func newCloud(opts ecssim.Options) *cloud {
	c := &cloud{}
	opts.NoCallLog, opts.Fault = true, c.count
	c.sim = ecssim.New(opts)
	c.reset()
	c.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.inFlight.Add(1)
		defer c.inFlight.Add(-1)
		c.sim.ServeHTTP(w, r)
	}))
	return c
}

func (c *cloud) stop() { c.server.Close() }

func (c *cloud) count(r ecssim.Request) ecssim.Fault {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := &c.tally; r.Caller == t.caller {
		t.calls[r.Operation]++
		t.last = time.Now()
		if r.Operation == describeServices {
			t.described += len(r.Services)
		}
		if r.IsWrite() && t.firstWrite.IsZero() {
			t.firstWrite = t.last
		}
	}
	return ecssim.Fault{}
}

func (c *cloud) reset() { c.resetFor(ourCaller) }

// resetFor starts a tally of one caller's calls.
func (c *cloud) resetFor(caller string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tally = tally{caller: caller, calls: map[string]int{}}
}

// seen returns the tally since the last reset.
func (c *cloud) seen() tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.tally
	t.calls = maps.Clone(t.calls)
	return t
}

// environment is all that the binary gets, so it can reach nothing but the simulator.
func (c *cloud) environment() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + c.server.URL, "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=" + ourCaller, "AWS_SECRET_ACCESS_KEY=dummy",
		"AWS_CONFIG_FILE=/dev/null", "AWS_SHARED_CREDENTIALS_FILE=/dev/null",
	}
}

// batches is how many calls it takes to describe a cluster's services.
func batches(services int) int { return (services + 9) / 10 }
