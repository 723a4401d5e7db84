package budget_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/status"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

const timeout = 15 * time.Minute

// The answers to a request that have no code.
const (
	started       status.Code = "started"
	heldAtStartup status.Code = "held at startup"
)

// A fleet plays the passes of some services, with one slot and a halt after two failures.
type fleet struct {
	*budget.Budget
	t     *testing.T
	specs map[string]*spec.Service
	woken chan string
}

// withFleet takes names such as "a", or "eu/a" for another target.
func withFleet(t *testing.T, names string, test func(*fleet)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fleet{t: t, specs: map[string]*spec.Service{}, woken: make(chan string, 10)}
		wake := func(key spec.Key) { f.woken <- key.Name }
		f.Budget = budget.New(budget.Options{
			Limits: budget.Limits{MaxConcurrent: 1, HaltAfterFailures: 2, Timeout: timeout},
			OnSlot: wake, OnUnreadable: func([]string) {},
			Waves: []budget.Wave{{}},
			OnPassesDue: func(keys []spec.Key) {
				for _, key := range keys {
					wake(key)
				}
			},
		})
		defer f.Stop()
		for name := range strings.FieldsSeq(names) {
			f.commit(name)
		}
		f.TargetAnswered("")
		test(f)
	})
}

func (f *fleet) commit(name string) {
	f.specs[name] = &spec.Service{Key: spec.Key{Target: name[:max(0, strings.IndexByte(name, '/'))], Name: name}}
	f.Update([]budget.Member{{Spec: f.specs[name]}}, nil, "")
}

// pass makes a pass that asks for nothing, for each of some services.
func (f *fleet) pass(names string, o budget.Outcome) {
	for name := range strings.FieldsSeq(names) {
		f.BeginPass(f.specs[name]).End(o)
	}
}

// asks makes a pass that wants to roll out, and checks the answer.
func (f *fleet) asks(name string, r budget.RolloutRequest, want status.Code) {
	f.t.Helper()
	p := f.BeginPass(f.specs[name])
	r.Spec, r.Paths = f.specs[name], []string{"task.cpu"}
	hold, err := p.MayRollOut(r)
	p.End(budget.Outcome{Compared: true, RollingOut: hold == nil})
	got := started
	if hold != nil {
		if got = hold.Verdict.Code; hold.Verdict.IsZero() {
			got = heldAtStartup
		}
	}
	if got != want || err != nil {
		f.t.Fatalf("%s: got %s, %v; want %s", name, got, err, want)
	}
}

// woke checks which services were woken since it was last called.
func (f *fleet) woke(want ...string) {
	f.t.Helper()
	synctest.Wait()
	var got []string
	for len(f.woken) > 0 {
		got = append(got, <-f.woken)
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("woke %q, want %q", got, want)
	}
}

var (
	change = budget.RolloutRequest{}
	inSync = budget.Outcome{Compared: true}
	failed = budget.Outcome{Compared: true, Failed: true}
	unread = budget.Outcome{Err: errors.New("no answer"), ErrorsInARow: 1}
)

func TestSlotsGoToWhoeverWaitedLongest(t *testing.T) {
	withFleet(t, "a b c", func(f *fleet) {
		f.pass("a b c", inSync)
		f.asks("a", change, started)
		f.asks("c", change, status.HeldByLimit)
		f.asks("b", change, status.HeldByLimit)
		f.woke()
		f.pass("a", inSync)
		f.woke("c")
		f.asks("b", change, status.HeldByLimit)
		f.asks("c", change, started)
	})
}

func TestARolloutThatCannotBeReadKeepsItsSlotUntilTheTimeout(t *testing.T) {
	withFleet(t, "a b", func(f *fleet) {
		f.pass("a b", inSync)
		f.asks("a", change, started)
		f.asks("b", change, status.HeldByLimit)
		time.Sleep(timeout - time.Second)
		f.pass("a", unread)
		f.woke()
		time.Sleep(time.Second)
		f.pass("a", unread)
		f.woke("b")
	})
}

func TestARemovedServiceGivesUpItsSlot(t *testing.T) {
	withFleet(t, "a b", func(f *fleet) {
		f.pass("a b", inSync)
		f.asks("a", change, started)
		f.asks("b", change, status.HeldByLimit)
		f.Update(nil, []spec.Key{f.specs["a"].Key}, "")
		f.woke("b")
	})
}

func TestAHaltHoldsAllButFixes(t *testing.T) {
	withFleet(t, "a b c d", func(f *fleet) {
		f.pass("a b c", failed)
		f.pass("d", inSync)
		f.asks("d", change, status.HeldByHalt)
		f.asks("a", budget.RolloutRequest{HasFailed: true}, started)
		f.pass("a", inSync)
		f.pass("b", unread) // which says nothing of its failure
		f.woke()
		f.pass("b", inSync)
		f.woke("d")
	})
}

func TestOurOwnServiceGoesLast(t *testing.T) {
	withFleet(t, "a self", func(f *fleet) {
		f.pass("a self", inSync)
		f.commit("a")
		f.asks("self", budget.RolloutRequest{IsSelf: true}, status.HeldUntilLast)
		f.asks("a", change, started)
		f.woke()
		f.pass("a", inSync)
		f.woke("self")
	})
}

func TestNothingIsWrittenUntilAllIsRead(t *testing.T) {
	withFleet(t, "a b", func(f *fleet) {
		f.asks("a", change, heldAtStartup)
		f.pass("b", unread)
		time.Sleep(time.Minute)
		f.woke()
		f.pass("b", inSync)
		f.woke("a")
		f.asks("a", change, started)
	})
}

func TestASilentTargetHoldsTheOthersForThreeSeconds(t *testing.T) {
	withFleet(t, "a eu/b", func(f *fleet) {
		f.BeginPass(f.specs["eu/b"])
		f.asks("a", change, heldAtStartup)
		time.Sleep(3*time.Second - time.Millisecond)
		f.woke()
		time.Sleep(time.Millisecond)
		f.woke("a")
	})
}

func TestAPassWithAnOldSpecMayNotWrite(t *testing.T) {
	withFleet(t, "a", func(f *fleet) {
		f.pass("a", inSync)
		p := f.BeginPass(f.specs["a"])
		f.commit("a")
		if _, err := p.MayWrite(); !errors.Is(err, budget.ErrSpecChanged) {
			f.t.Errorf("got %v, want %v", err, budget.ErrSpecChanged)
		}
	})
}
