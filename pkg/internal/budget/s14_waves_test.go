package budget_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ecsreconciler/ecsreconciler/pkg/internal/budget"
	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
)

// A template that puts $(service.name) in a key gives each service a path of its own.
func TestAFinishedChangeCostsOnlyTheServicesThatItHeld(t *testing.T) {
	const pairs = 100
	var woken []string
	looks := 0 // the window is looked at once no earlier wave holds a service
	b := budget.New(budget.Options{
		Limits: budget.Limits{MaxConcurrent: 1, HaltAfterFailures: 1, Timeout: timeout},
		Waves:  []budget.Wave{{}, {NextWindow: func(t time.Time) time.Time { looks++; return t.Add(time.Hour) }}, {}},
		OnSlot: func(key spec.Key) { woken = append(woken, key.Name) },
	})
	defer b.Stop()
	var members []budget.Member
	for i := range 2*pairs + 1 {
		members = append(members, budget.Member{Spec: &spec.Service{Key: spec.Key{Name: fmt.Sprint(i)}}, Wave: i / pairs})
	}
	b.Update(members, nil, "")
	path := func(i int) []string { return []string{fmt.Sprint("containers.*.dockerLabels.", i%pairs)} }
	end := func(p *budget.Pass, unfinished []string) {
		p.End(budget.Outcome{Compared: true, Progress: &budget.Progress{Unfinished: unfinished}})
	}
	for i, m := range members[:pairs] {
		end(b.BeginPass(m.Spec), path(i))
	}
	for _, m := range members[pairs:] {
		end(b.BeginPass(m.Spec), nil)
	}
	for i, m := range members[pairs:] {
		request := budget.RolloutRequest{Spec: m.Spec, Paths: path(i)}
		if m.Wave == 2 {
			request.Paths = []string{"containers.*"}
		}
		p := b.BeginPass(m.Spec)
		if hold, err := p.MayRollOut(request); hold == nil || err != nil {
			t.Fatalf("%s is not held: %v", m.Spec.Key.Name, err)
		}
		end(p, nil)
	}

	for i, m := range members[:pairs] {
		if end(b.BeginPass(m.Spec), nil); (len(woken) > 0) != (i == pairs-1) {
			t.Fatalf("after %d of %d had finished, woke %v", i+1, pairs, woken)
		}
	}
	if looks != pairs {
		t.Errorf("looked at the second wave's services %d times; want %d", looks, pairs)
	}
}

func TestServicesThatHaveTheirSlotsAreNotLookedAtAgain(t *testing.T) {
	const services = 100
	looks := 0
	b := budget.New(budget.Options{
		Limits: budget.Limits{MaxConcurrent: 2 * services, HaltAfterFailures: 1, Timeout: timeout},
		Waves:  []budget.Wave{{}, {NextWindow: func(t time.Time) time.Time { looks++; return t }}},
		OnSlot: func(spec.Key) {},
	})
	defer b.Stop()
	var members []budget.Member
	for i := range 1 + services {
		members = append(members, budget.Member{Spec: &spec.Service{Key: spec.Key{Name: fmt.Sprint(i)}}, Wave: min(i, 1)})
	}
	b.Update(members, nil, "")
	canary, later, paths := members[0].Spec, members[1:], []string{"task.cpu"}
	for _, m := range members {
		b.BeginPass(m.Spec).End(budget.Outcome{Compared: true, Progress: &budget.Progress{Unfinished: paths}})
	}
	allAsk := func(wantHeld bool) {
		for _, m := range later {
			p := b.BeginPass(m.Spec)
			hold, err := p.MayRollOut(budget.RolloutRequest{Spec: m.Spec, Paths: paths})
			if (hold != nil) != wantHeld || err != nil {
				t.Fatalf("%s: got %v, %v", m.Spec.Key.Name, hold, err)
			}
			p.End(budget.Outcome{Compared: true, RollingOut: hold == nil})
		}
	}

	allAsk(true)
	b.BeginPass(canary).End(budget.Outcome{Compared: true, Progress: &budget.Progress{}})
	allAsk(false)
	if looks > 3*services {
		t.Errorf("looked at %d services %d times", services, looks)
	}
}

func TestARolloutCountsInTheWaveThatItsServiceHasMovedTo(t *testing.T) {
	b := budget.New(budget.Options{
		Limits: budget.Limits{MaxConcurrent: 3, HaltAfterFailures: 1, Timeout: timeout},
		Waves:  []budget.Wave{{MaxConcurrent: 1}, {MaxConcurrent: 1}},
	})
	defer b.Stop()
	moved, first, second := &spec.Service{Key: spec.Key{Name: "moved"}}, &spec.Service{Key: spec.Key{Name: "first"}}, &spec.Service{Key: spec.Key{Name: "second"}}
	b.Update([]budget.Member{{Spec: moved}, {Spec: first}, {Spec: second, Wave: 1}}, nil, "")
	for _, s := range []*spec.Service{moved, first, second} {
		b.BeginPass(s).End(budget.Outcome{Compared: true, RollingOut: s == moved, Progress: &budget.Progress{}})
	}

	b.Update([]budget.Member{{Spec: moved, Wave: 1}}, nil, "")
	for s, wantHeld := range map[*spec.Service]bool{first: false, second: true} {
		if hold, err := b.BeginPass(s).MayRollOut(budget.RolloutRequest{Spec: s}); (hold != nil) != wantHeld || err != nil {
			t.Errorf("%s: got %v, %v", s.Key.Name, hold, err)
		}
	}
}
