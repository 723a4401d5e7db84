package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ecsreconciler/ecsreconciler/internal/ecssim"
	"github.com/ecsreconciler/ecsreconciler/internal/testing/gen"
	"github.com/ecsreconciler/ecsreconciler/pkg/reconcile"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

// A trial is a service that has just been brought in line with a generated spec.
type trial struct {
	sim        *ecssim.Sim
	request    []byte
	specFile   string
	reconciler *reconcile.Reconciler
}

func forAll(t *testing.T, property func(context.Context, *rapid.T, trial)) {
	gen.Check(t, func(t *rapid.T) {
		request := encode(t, taskdef.New(gen.Accepted().Draw(t, "definition")))
		quirks := ecssim.RandomQuirks(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "quirks"), 0)))
		t.Logf("quirks: %v\nrequest: %s", quirks, request)
		rapid.SyncTest(t, func(t *rapid.T) {
			// Lenient, so that it takes any hand edit.
			sim := ecssim.New(ecssim.Options{Quirks: quirks, Lenient: true, Timing: ecssim.Timing{Rollout: 3 * time.Second}})
			_, err := sim.CreateService("terraform", ecssim.ServiceSpec{
				Cluster: "main", Name: "web", Breaker: true, Rollback: true, Age: time.Hour,
				Definition: []byte(`{"family": "before", "containerDefinitions": [{"name": "old", "image": "old:1", "memory": 64}]}`),
			})
			must(t, err)
			specFile := paste(t, escape(t, request))
			specFile = unprintable.ReplaceAllStringFunc(specFile, func(s string) string { return fmt.Sprintf(`\u%04x`, []rune(s)[0]) })
			r := newReconciler(t, sim, specFile)
			apply(t.Context(), t, r)
			equal(t, "who made the live revision", live(t, sim, "main", "web").Caller, us)
			sim.ResetCalls()
			property(t.Context(), t, trial{sim, request, specFile, r})
		})
	})
}

func TestASecondPassWritesNothing(t *testing.T) {
	forAll(t, func(ctx context.Context, t *rapid.T, tr trial) {
		apply(ctx, t, tr.reconciler)
		apply(ctx, t, newReconciler(t, tr.sim, tr.specFile))
		time.Sleep(2 * time.Hour) // past whatever is remembered for an hour
		apply(ctx, t, tr.reconciler)
		apply(ctx, t, newReconciler(t, tr.sim, tr.specFile))
		wantWrites(t, tr.sim)
	})
}

func TestAChangeToOneFieldIsDriftAndIsRepaired(t *testing.T) {
	forAll(t, func(ctx context.Context, t *rapid.T, tr trial) {
		good := content(t, live(t, tr.sim, "main", "web"))
		request := parse(t, tr.request)
		fields := slices.DeleteFunc(leaves(request, ""), func(l leaf) bool { return mayMeanNothing.MatchString(l.path) })
		// Rapid favours small numbers, which would favour the first fields.
		field := fields[rapid.IntRange(0, 1<<20).Draw(t, "field")*7919%len(fields)]
		t.Logf("editing %s", field.path)
		field.set(field.another())
		edited, err := tr.sim.Register("console", encode(t, request))
		must(t, err)
		_, err = tr.sim.UpdateService("console", "main", "web", edited.ARN)
		must(t, err)
		time.Sleep(time.Minute)

		r := tr.reconciler
		if rapid.Bool().Draw(t, "restart") {
			r = newReconciler(t, tr.sim, tr.specFile)
		}
		status := plan(ctx, t, r)
		equal(t, "state ("+status.Reason+")", status.State, reconcile.Drifted)
		wantWrites(t, tr.sim)
		apply(ctx, t, r)
		equal(t, "the repaired revision", content(t, live(t, tr.sim, "main", "web")), good)
	})
}

var (
	// mayMeanNothing matches tags, which are corrected in place, and the fields that
	// count only beside another.
	mayMeanNothing = regexp.MustCompile(`^/tags/|/(restartAttemptPeriod|ignoredExitCodes/\d+|swappiness|autoprovision)$`)
	// unprintable matches what JSON may hold as it is, and YAML only as an escape.
	unprintable = regexp.MustCompile(`[\x7f-\x9f\x{feff}\x{fffe}\x{ffff}]`)
	reference   = regexp.MustCompile(`\$+\((vars|service)\.`)
)

// escape keeps a request's values from being taken for variables.
func escape(t reporter, request []byte) []byte {
	root := parse(t, request)
	for _, l := range leaves(root, "") {
		if text, ok := l.value.(string); ok {
			l.set(reference.ReplaceAllStringFunc(text, func(s string) string { return strings.ReplaceAll(s, "$", "$$") }))
		}
	}
	return encode(t, root)
}

func parse(t reporter, data []byte) (object map[string]any) {
	must(t, json.Unmarshal(data, &object))
	return object
}

// content is what the simulator stored, less what tells one revision from the next.
func content(t reporter, r ecssim.Revision) map[string]any {
	stored := parse(t, r.JSON)
	for _, key := range []string{"taskDefinitionArn", "revision", "registeredAt"} {
		delete(stored, key)
	}
	return stored
}

// A leaf is a scalar in decoded JSON.
type leaf struct {
	path  string
	value any
	set   func(any)
}

func leaves(node any, path string) (all []leaf) {
	visit := func(key, child any, set func(any)) {
		switch path := fmt.Sprint(path, "/", key); child.(type) {
		case map[string]any, []any:
			all = append(all, leaves(child, path)...)
		default:
			all = append(all, leaf{path, child, set})
		}
	}
	switch node := node.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			visit(key, node[key], func(v any) { node[key] = v })
		}
	case []any:
		for i, item := range node {
			visit(i, item, func(v any) { node[i] = v })
		}
	}
	return all
}

// another returns a value that means something else.
func (l leaf) another() any {
	if strings.HasSuffix(l.path, "/protocol") && l.value != "udp" {
		return "udp" // ECS takes any other word for tcp
	}
	switch value := l.value.(type) {
	case bool:
		return !value
	case float64:
		return 4242
	default:
		return "4242"
	}
}
