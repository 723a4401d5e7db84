package spec_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/ecsreconciler/ecsreconciler/pkg/spec"
	"github.com/ecsreconciler/ecsreconciler/pkg/taskdef"
)

func wantWellFormed(t *testing.T, problems []spec.Problem) {
	t.Helper()
	for _, p := range problems {
		if p.Position.File == "" || p.Position.Line < 1 || p.Position.Column < 1 || p.Message == "" || strings.ContainsFunc(p.Path+p.Message, unicode.IsControl) {
			t.Errorf("malformed problem %#v", p)
		}
	}
}

// usable returns all that a caller can learn from the valid services of a set.
func usable(t *testing.T, set *spec.Set) map[spec.Key][]spec.Origin {
	t.Helper()
	wantWellFormed(t, set.Problems)
	valid := map[spec.Key][]spec.Origin{}
	for i, s := range set.Services {
		if i > 0 && set.Services[i-1].Key.Compare(s.Key) >= 0 {
			t.Errorf("%s is out of order", s.Key)
		}
		if s.Invalid() {
			if s.Definition != (taskdef.Definition{}) || !slices.ContainsFunc(set.Problems, spec.Problem.IsError) {
				t.Errorf("%s is invalid, yet has a definition or the set has no error", s.Key)
			}
			continue
		}
		if _, err := json.Marshal(s.Definition); err != nil || !slices.Contains([]spec.Mode{spec.Enforce, spec.Observe, spec.Manual}, s.Mode) {
			t.Errorf("%s has the mode %q, and as JSON %v", s.Key, s.Mode, err)
		}
		s.Definition.Input()
		wantWellFormed(t, s.CheckOffline())
		wantWellFormed(t, s.Check(s.Definition.Adopt(s.Definition, s.External, taskdef.Scope{}), s.Definition))
		valid[s.Key] = s.Explain()
	}
	return valid
}

// FuzzLoad edits one file beside another. What a loader remembers may keep a
// service from vanishing, but must never change a valid one.
func FuzzLoad(f *testing.F) {
	user := service("web", "templates: [t]", "remove: [containers.x, task.cpu]", "externalFields: [containers.*.user]")
	f.Add(template("t", removable), user, template("t", "templates: [t]"))
	f.Add(read(f, "testdata/atlantis.yaml"), read(f, "testdata/pasted.yaml"), "a: [")
	f.Add(user, template("t", removable), service("web", "container: &c {cpu: $(vars.a)}", "vars: {a: 1}", "extraContainers: [{<<: *c, name: x}]"))
	f.Fuzz(func(t *testing.T, before, other, after string) {
		var loader spec.Loader
		usable(t, loader.Load(files(before, other)))
		if diff := cmp.Diff(usable(t, load(after, other)), usable(t, loader.Load(files(after, other)))); diff != "" {
			t.Errorf("a reload differs from a first load (-first +reload):\n%s", diff)
		}
	})
}
