package spec

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ecsreconciler/ecsreconciler/internal/suggest"
	"github.com/ecsreconciler/ecsreconciler/pkg/internal/tree"
)

// A library is the templates of one load.
type library struct {
	byName map[string]*document
	names  []string
	// faults are what is wrong with a template given the others: a namesake, a
	// cycle, or the use of one that is missing.
	faults map[*document][]Problem
	// broken is a file that may hold a template which seems to be missing.
	broken   string
	remedies map[string]string // for missing templates, by name
}

func newLibrary(files []*parsedFile) *library {
	lib := &library{byName: map[string]*document{}, faults: map[*document][]Problem{}, remedies: map[string]string{}}
	for _, f := range files {
		if len(f.problems) > 0 && lib.broken == "" {
			lib.broken = f.Name
		}
		for _, d := range f.documents {
			lib.add(d)
		}
	}
	lib.names = slices.Sorted(maps.Keys(lib.byName))
	depths := map[*document]int{}
	for _, name := range lib.names {
		lib.inspect(lib.byName[name], nil, depths)
	}
	return lib
}

func (lib *library) add(d *document) {
	switch first := lib.byName[d.template]; {
	case d.template == "":
	case first == nil:
		lib.byName[d.template] = d
	default:
		lib.faults[first] = append(lib.faults[first], newProblem(d.position(d.at), "metadata.name",
			fmt.Sprintf("the template %.80q is also defined at %s; rename or delete one", d.name, first.position(first.at))))
	}
}

// inspect finds the cycles and missing templates that d leads to. depths has
// the place in trail, from 1, of each template on it, and -1 for those done.
func (lib *library) inspect(d *document, trail []string, depths map[*document]int) {
	if depths[d] != 0 {
		return
	}
	trail = append(trail, d.name)
	depths[d] = len(trail)
	for _, use := range d.templates {
		switch next := lib.byName[use.Text]; {
		case next == nil:
			lib.faults[d] = append(lib.faults[d], lib.missing(d, use))
		case depths[next] > 0:
			lib.faults[d] = append(lib.faults[d], newProblem(d.position(use.Pos), "spec.templates",
				fmt.Sprintf("templates use each other (%s); remove one of these uses", describeCycle(trail[depths[next]-1:]))))
		default:
			trail = slices.Grow(trail, 1) // once, and not for each use
			lib.inspect(next, trail, depths)
		}
	}
	depths[d] = -1
}

func describeCycle(names []string) string {
	if len(names) > 6 {
		names = slices.Concat(names[:3], []string{"…"}, names[len(names)-2:])
	}
	return strings.Join(names, " -> ") + " -> " + names[0]
}

func (lib *library) missing(d *document, use *tree.Node) Problem {
	remedy, known := lib.remedies[use.Text]
	switch {
	case lib.broken != "":
		remedy = "if it is in " + lib.broken + ", fix that file"
	case known:
	case len(lib.remedies) < maxProblems && len(lib.names) > 0: // a suggestion reads every name
		remedy = suggest.For(use.Text, lib.names)
		lib.remedies[use.Text] = remedy
	default:
		remedy = "add a document with kind: Template and that name"
	}
	return newProblem(d.position(use.Pos), "spec.templates", fmt.Sprintf("there is no template %q; %s", use.Text, remedy))
}

// current reports whether templates are still the sound ones of their names.
func (lib *library) current(templates []*document) bool {
	return !slices.ContainsFunc(templates, func(t *document) bool { return lib.byName[t.name] != t || len(lib.faults[t]) > 0 })
}

// What templates and variables may add to one service, in bytes. ECS takes
// 64 KiB at most; without a bound, a few lines could ask for gigabytes.
const (
	budget       = 256 << 10
	templateCost = 16 // for each use, so that a long chain of empty ones ends too
	overBudget   = "templates and variables add over 256 KiB to this service, and ECS allows 64 KiB in all; use fewer or smaller ones"
)

// linearize appends d's templates and then d to the layers. A template that is
// reached twice keeps its first place.
func (r *resolver) linearize(lib *library, d *document, seen map[*document]bool) {
	for _, use := range d.templates {
		next := lib.byName[use.Text]
		switch r.budget -= templateCost; {
		case r.budget < 0:
		case next == nil && d == r.doc:
			r.add(lib.missing(d, use))
			r.unlinked = true
		case next != nil && !seen[next]:
			seen[next] = true
			if r.budget -= next.body.Size(); r.budget >= 0 {
				r.linearize(lib, next, seen)
			}
		}
	}
	faults := lib.faults[d]
	r.add(faults[:min(len(faults), maxProblems)]...)
	r.unlinked = r.unlinked || len(faults) > 0 || d.partial
	r.addLayer(d)
}

func (r *resolver) addLayer(d *document) {
	r.add(d.problems...)
	r.scope.layers = append(r.scope.layers, d)
	r.report.layers = append(r.report.layers, d.source)
}
