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
	var found []candidate
	for _, f := range l.files {
		found = append(found, f.resolve(lib, set)...)
	}
	for _, faults := range lib.faults {
		set.Problems = append(set.Problems, faults...)
	}
	all := set.onePerKey(found)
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

// A candidate is a service as one file has it. Other files may have the same key.
type candidate struct {
	*Service
	// uncertain says that its key is a guess, or from an earlier load.
	uncertain bool
}

// resolve returns f's services, and adds its problems to set.
func (f *parsedFile) resolve(lib *library, set *Set) []candidate {
	set.Problems = append(set.Problems, f.problems...)
	var found []candidate
	errorsByName := map[string][]Problem{"": f.problems}
	for _, d := range f.documents {
		set.Problems = append(set.Problems, d.problems...)
		name, problems := "", d.problems
		switch d.kind {
		case kindTemplate:
			continue
		case kindService, kindTask:
			if r := d.resolved; r == nil || r.unlinked || !lib.current(r.templates) {
				d.resolved = resolve(d, lib)
			}
			s := d.resolved.service
			name, problems = d.resolved.name, s.Problems
			set.Problems = append(set.Problems, problems...)
			if s.Key != (Key{}) {
				found = append(found, candidate{s, d.resolved.guessed})
			}
		}
		if errorsByName[name] == nil && slices.ContainsFunc(problems, Problem.IsError) {
			errorsByName[name] = problems
		}
	}
	found = keepHidden(found, f.services, errorsByName)
	f.services = make([]*Service, len(found))
	for i, c := range found {
		f.services[i] = c.Service
	}
	return found
}

// onePerKey returns a service for each key, sorted. Two that certainly have one key are an error.
func (set *Set) onePerKey(found []candidate) (all []*Service) {
	slices.SortStableFunc(found, func(a, b candidate) int { return a.Key.Compare(b.Key) })
	for len(found) > 0 {
		count := 1
		for count < len(found) && found[count].Key == found[0].Key {
			count++
		}
		s := found[0].Service
		certain := slices.DeleteFunc(found[:count], func(c candidate) bool { return c.uncertain })
		if len(certain) > 0 {
			s = certain[0].Service
		}
		if len(certain) > 1 {
			s = s.invalidated(duplicates(certain))
			set.Problems = append(set.Problems, s.Problems...)
		}
		all, found = append(all, s), found[count:]
	}
	return all
}

func duplicates(sameKey []candidate) []Problem {
	var problems []Problem
	for i, c := range sameKey {
		other := sameKey[0]
		if i == 0 {
			other = sameKey[1]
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
