package spec

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
)

// A Set is everything that one load found. It must not be modified.
type Set struct {
	// Services is sorted by key, has each key once, and includes invalid
	// services whose identity is known.
	Services []*Service
	// Tasks is the same for the documents of kind Task.
	Tasks []*Service
	// Problems has every error and warning once, sorted by position.
	Problems []Problem
}

// Load resolves files once.
func Load(files ...File) *Set { return new(Loader).Load(files) }

// A Loader loads a source again and again. Its zero value is ready to use. It
// is not safe for concurrent use.
//
// It parses only the files that changed, and remembers which services each one
// held, so that they turn invalid and do not vanish when it breaks.
type Loader struct {
	files []*parsedFile
	set   *Set
	// all are the set's services and tasks, sorted by key.
	all []*Service
}

// Load resolves files. A service whose file and templates are unchanged since
// the last call is the same pointer as it was then, and so is the Set if no
// file has changed.
func (l *Loader) Load(files []File) *Set {
	if l.set != nil && slices.EqualFunc(l.files, files, func(old *parsedFile, f File) bool { return old.equal(f) }) {
		for i, f := range files {
			l.files[i].File = f // let go of the older copy
		}
		return l.set
	}
	l.parse(files)
	lib := newLibrary(l.files)

	set := &Set{}
	var claims []claim
	for _, f := range l.files {
		claims = append(claims, f.resolve(lib, set)...)
	}
	for _, faults := range lib.faults {
		set.Problems = append(set.Problems, faults...)
	}
	all := set.award(claims)
	set.checkTasks(all)
	if len(all) == 0 && !slices.ContainsFunc(set.Problems, Problem.IsError) {
		set.Problems = append(set.Problems, noService(files))
	}
	set.Problems = slices.Clone(sorted(set.Problems)) // less the room that repeats took
	l.reuse(all)
	for _, s := range all {
		if s.Key.IsTask() {
			set.Tasks = append(set.Tasks, s)
		} else {
			set.Services = append(set.Services, s)
		}
	}
	l.set, l.all = set, all
	return set
}

func (l *Loader) parse(files []File) {
	known := make(map[string]*parsedFile, len(l.files))
	for _, f := range l.files {
		known[f.Name] = f
	}
	l.files = make([]*parsedFile, len(files))
	for i, f := range files {
		switch old := known[f.Name]; {
		case old == nil:
			l.files[i] = parseFile(f)
		case old.equal(f):
			l.files[i], old.File = old, f
		default:
			l.files[i] = parseFile(f)
			l.files[i].services = old.services
		}
		delete(known, f.Name)
	}
}

func noService(files []File) Problem {
	if len(files) == 0 {
		return Problem{Message: "there is no spec; add a .yaml file with a Service to the source, or check its path"}
	}
	return newProblem(Position{files[0].Name, 1, 1}, "", "there is no Service in this file or any other; add a document with kind: Service, or check the source's path")
}

// A claim is a document's claim to an identity. A weak one rests on a guess or
// on memory, and yields to any other.
type claim struct {
	*Service
	weak bool
}

// resolve returns the claims of f's services, and adds its problems to set.
func (f *parsedFile) resolve(lib *library, set *Set) []claim {
	set.Problems = append(set.Problems, f.problems...)
	var claims []claim
	doubts := doubts{any: f.problems}
	for _, d := range f.documents {
		set.Problems = append(set.Problems, d.problems...)
		switch d.kind {
		case kindService, kindTask:
			if r := d.resolved; r == nil || r.unlinked || !lib.current(r.templates) {
				d.resolved = resolve(d, lib)
			}
			s := d.resolved.service
			set.Problems = append(set.Problems, s.Problems...)
			doubts.add(d.resolved.name, s.Problems)
			if s.Key != (Key{}) {
				claims = append(claims, claim{s, d.resolved.guessed})
			}
		case kindTemplate:
		default:
			doubts.add("", d.problems)
		}
	}
	claims = doubts.recall(claims, f.services)
	f.services = make([]*Service, len(claims))
	for i, c := range claims {
		f.services[i] = c.Service
	}
	return claims
}

// doubts are the errors that may hide a file's services: any of them, or those
// of one name.
type doubts struct {
	any    []Problem
	byName map[string][]Problem
}

func (d *doubts) add(name string, problems []Problem) {
	switch {
	case !slices.ContainsFunc(problems, Problem.IsError):
	case name != "":
		if d.byName == nil {
			d.byName = map[string][]Problem{}
		}
		d.byName[name] = problems
	case d.any == nil:
		d.any = problems
	}
}

// recall adds to a file's claims the services that it held before and that an
// error may hide. They replace guesses, and keep their labels, so that a
// selector still finds them.
func (d *doubts) recall(claims []claim, before []*Service) []claim {
	if d.any == nil && d.byName == nil {
		return claims
	}
	held, recalled := map[Key]bool{}, map[string]bool{}
	for _, c := range claims {
		held[c.Key] = held[c.Key] || !c.weak
	}
	var remembered []claim
	for _, s := range before {
		problems := d.byName[s.Key.Name]
		if problems == nil {
			problems = d.any
		}
		if problems != nil && !held[s.Key] {
			remembered = append(remembered, claim{s.invalidated(problems), true})
			held[s.Key], recalled[s.Key.Name] = true, true
		}
	}
	return append(slices.DeleteFunc(claims, func(c claim) bool { return c.weak && recalled[c.Key.Name] }), remembered...)
}

// invalidated returns a service with the identity of s and other problems.
func (s *Service) invalidated(problems []Problem) *Service {
	return &Service{Key: s.Key, Labels: s.Labels, Mode: s.Mode, Position: s.Position, Problems: problems}
}

// award returns one service for each key that is claimed, sorted.
func (set *Set) award(claims []claim) (all []*Service) {
	slices.SortStableFunc(claims, func(a, b claim) int { return a.Key.Compare(b.Key) })
	for len(claims) > 0 {
		count := 1
		for count < len(claims) && claims[count].Key == claims[0].Key {
			count++
		}
		winner := claims[0].Service
		rivals := slices.DeleteFunc(claims[:count], func(c claim) bool { return c.weak })
		if len(rivals) > 0 {
			winner = rivals[0].Service
		}
		if len(rivals) > 1 {
			winner = winner.invalidated(duplicates(rivals))
			set.Problems = append(set.Problems, winner.Problems...)
		}
		all, claims = append(all, winner), claims[count:]
	}
	return all
}

func duplicates(rivals []claim) []Problem {
	var problems []Problem
	for i, c := range rivals {
		other := rivals[0]
		if i == 0 {
			other = rivals[1]
		}
		problems = append(append(problems, c.Problems...), newProblem(c.Position, "metadata.name",
			fmt.Sprintf("the service %s is also defined at %s; delete one, or change its name, cluster or target", c.Key, other.Position)))
	}
	return sorted(problems)
}

// reuse swaps each service that came out as it was for the earlier pointer,
// which is how callers know that they need not look at it again.
func (l *Loader) reuse(all []*Service) {
	replaced := map[*Service]*Service{}
	for i, s := range all {
		j, found := slices.BinarySearchFunc(l.all, s.Key, func(s *Service, key Key) int { return s.Key.Compare(key) })
		if found && l.all[j] != s && reflect.DeepEqual(l.all[j], s) {
			all[i], replaced[s] = l.all[j], l.all[j]
		}
	}
	for _, f := range l.files {
		for i, s := range f.services {
			f.services[i] = cmp.Or(replaced[s], s)
		}
		for _, d := range f.documents {
			if r := d.resolved; r != nil {
				r.service = cmp.Or(replaced[r.service], r.service)
			}
		}
	}
}
