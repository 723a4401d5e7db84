package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ecsreconciler/ecsreconciler/internal/config"
	"github.com/ecsreconciler/ecsreconciler/internal/daemon"
	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
)

// tourRollout is long enough for a rollout to have phases. Nothing depends on seeing one.
const tourRollout = 400 * time.Millisecond

type scene struct {
	title string
	play  func(*tour)
	// moral is printed only if every check of the scene held.
	moral string
}

// A tour is a stage with a script. The first step that fails sets err, and the
// later ones then do nothing, so that a scene reads as its story.
type tour struct {
	*stage
	screen
	err    error
	config config.Config

	// examples are the specs as they are in the repository, and git is what the daemon reads.
	examples commit
	git      branch

	mu      sync.Mutex
	actions []reconcile.Event // the daemon's, not yet shown
}

// Tour plays every scene. It fails at the first that does not happen as told.
func Tour(ctx context.Context, opts Options) error {
	t, err := newTour(ctx, opts)
	if err != nil {
		return err
	}
	defer t.close()
	t.printf("%s", t.paint(bold, "Git owns what an ECS task looks like. CI owns which image it runs."))
	t.printf("This is the real daemon, with the specs of examples/ and a simulated ECS. Nothing reaches AWS.")
	if err := t.play(scenes); err != nil {
		if ctx.Err() != nil {
			return errors.New("the demo was interrupted")
		}
		return err
	}
	t.printf("\nAll %d scenes happened, by the simulator's own record. Your turn: %s", len(scenes), t.paint(bold, "ecsreconciler demo --serve"))
	return nil
}

func newTour(ctx context.Context, opts Options) (*tour, error) {
	specs, err := exampleSpecs()
	if err != nil {
		return nil, err
	}
	staging, err := config.ParseSelector("env=staging")
	if err != nil {
		return nil, err
	}
	stage, err := newStage(ctx)
	if err != nil {
		return nil, err
	}
	stage.sim.SetTiming(ecssim.Timing{Rollout: tourRollout})
	t := &tour{stage: stage, screen: screen{opts.Out, opts.Color}, examples: specs}
	t.git.head.Store(new(withoutSidecar(specs)))

	// The scenes set the pace: the daemon sweeps when await wakes it.
	t.config = config.Default()
	t.config.Interval, t.config.Waves = time.Hour, config.Waves{{Name: "staging", Selector: staging}, {Name: "prod"}}
	if err := t.startDaemon(opts, daemon.Options{Config: t.config, Source: &t.git, OnEvent: t.hear}); err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *tour) play(scenes []scene) error {
	if t.expectNoWrite(prodAtlantis); t.err != nil {
		return fmt.Errorf("the daemon did not start as it should: %w", t.err)
	}
	for i, s := range scenes {
		t.printf("\n%s %s", t.paint(cyan, fmt.Sprintf("%d/%d", i+1, len(scenes))), t.paint(bold, s.title))
		if s.play(t); t.err != nil {
			t.printf("  %s", t.paint(red, "✗ This scene did not end as it should."))
			return fmt.Errorf("scene %d: %w", i+1, t.err)
		}
		t.printf("  %s", t.paint(green, "✓ "+s.moral))
	}
	return nil
}

func (t *tour) hear(e reconcile.Event) {
	if e.Kind != reconcile.EventStateChanged {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.actions = append(t.actions, e)
	}
}

// showActions prints what the daemon has done to a service since the last time. Events
// can arrive after the metrics have moved on, so it first waits for the last of them.
func (t *tour) showActions(s service, last reconcile.EventKind) {
	t.waitFor(fmt.Sprintf("the event %s of %s", last, s), func(scrape) bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		return slices.ContainsFunc(t.actions, func(e reconcile.Event) bool { return e.Kind == last && serviceOf(e) == s })
	})
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines []string
	var others []reconcile.Event
	for _, e := range t.actions {
		if serviceOf(e) == s {
			lines = append(lines, e.Text)
		} else {
			others = append(others, e)
		}
	}
	t.actions = others
	t.say("daemon", joinSteps(lines)...)
}

func serviceOf(e reconcile.Event) service { return service{e.Key.Cluster, e.Key.Name} }

// joinSteps puts the steps that befell one revision on one line, so that
// "registered web:2" and "deployed web:2" become "registered, deployed web:2".
func joinSteps(steps []string) []string {
	var lines []string
	for _, step := range steps {
		revision := step[strings.LastIndex(step, " ")+1:]
		if last := len(lines) - 1; last >= 0 && strings.Contains(revision, ":") {
			if verbs, ok := strings.CutSuffix(lines[last], " "+revision); ok {
				lines[last] = verbs + ", " + step
				continue
			}
		}
		lines = append(lines, step)
	}
	return lines
}
